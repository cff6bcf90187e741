"""The folder that `cpulab parse -o` writes and `cpulab.load` opens.

Logs are always parsed into Parquet parts in a staging folder (`parts`, `executors`). From there
they are printed, or converted (`formats`) and moved into place (`folder`).
"""

from cpulab.data.store.folder import is_store, open_store, write_store

__all__ = ["is_store", "open_store", "write_store"]
