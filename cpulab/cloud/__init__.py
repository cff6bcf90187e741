"""Benchmarks of 3,614 public cloud server types, and predictions from them.

The data is by Spare Cores, under CC BY-SA 4.0; `data/raw/cloud/README.md` describes it.
"""

from cpulab.cloud.prediction import explain, predict
from cpulab.cloud.public import servers

__all__ = ["explain", "predict", "servers"]
