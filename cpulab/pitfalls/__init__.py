"""Signs in the logs that a number is not what it seems. docs/pitfalls.md lists them."""

# ruff: noqa: F401
# Importing a module of rules declares them.
from cpulab.pitfalls import attempts, bindings, counting, likeness, load, memory, steadiness
from cpulab.pitfalls.flags import beside
from cpulab.pitfalls.rules import find
from cpulab.pitfalls.summaries import check_summary

__all__ = ["beside", "check_summary", "find"]
