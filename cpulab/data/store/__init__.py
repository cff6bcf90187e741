"""The folder that `cpulab parse -o` writes and `cpulab.load` opens.

Logs are always parsed into Parquet parts in a staging folder (`parts`, `executors`). From there
they are printed, or converted (`text`) and moved into place (`writing`).
"""

from cpulab.data.store.marker import is_store
from cpulab.data.store.opening import open_store
from cpulab.data.store.writing import write_store

__all__ = ["is_store", "open_store", "write_store"]
