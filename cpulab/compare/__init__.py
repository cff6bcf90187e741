"""Like with like: each run's result, and each machine or set-up against a baseline.

docs/your-machines.md gives the method and its limits.
"""

from cpulab.compare.ratios import versus
from cpulab.compare.results import measurements

__all__ = ["measurements", "versus"]
