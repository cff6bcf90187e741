"""Signs in the logs that a number is not what it seems. docs/pitfalls.md lists them."""

# Importing a module of rules declares its pitfalls.
from cpulab.pitfalls import (  # noqa: F401
    attempts,
    bindings,
    collections,
    counting,
    left_out,
    likeness,
    load,
    memory,
    ratios,
    steadiness,
    topology,
)
from cpulab.pitfalls.flags import beside
from cpulab.pitfalls.rules import find
from cpulab.pitfalls.summaries import check_summary

__all__ = ["beside", "check_summary", "find"]
