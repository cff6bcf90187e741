"""Figures derived from the tidy tables: perf's ratios, and where a run was placed."""

from cpulab.metrics.counters import perf
from cpulab.metrics.placements import placement

__all__ = ["perf", "placement"]
