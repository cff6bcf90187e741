"""Like with like: each run's result, and each machine or set-up against a baseline.

docs/your-machines.md gives the method and its limits.
"""

from cpulab.compare.frames import measurements, versus
from cpulab.compare.setup_rows import setups

__all__ = ["measurements", "setups", "versus"]
