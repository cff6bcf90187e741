"""Running notebooks, and reading what they displayed."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import nbformat
import pandas as pd
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbconvert.filters import strip_ansi
from nbformat import NotebookNode

from cpulab.files.bundled import notebook_paths

_MOST_KERNELS = 4
_MARKS = ["notebook", "kind", "name", "title", "note", "covers", "label_faults", "messages", "csv"]


class NotebookError(RuntimeError):
    """A notebook stopped; the message names it and the cell."""


def chosen_notebooks(names: Sequence[str]) -> list[Path]:
    """The notebooks that these numbers, names or paths mean; with none, all that are bundled."""
    bundled = notebook_paths()
    chosen = set()
    for name in names:
        wanted = Path(name).stem.zfill(2)
        found = [path for path in bundled if wanted in (path.stem, *path.stem.split("-", 1))]
        if not found:
            known = ", ".join(path.stem for path in bundled)
            raise NotebookError(f"there is no notebook {name!r}; there are {known}")
        chosen.update(found)
    return sorted(chosen) or bundled


def run_all(
    paths: Sequence[Path], variables: Mapping[str, str] | None = None
) -> Iterator[tuple[Path, NotebookNode]]:
    """Run each notebook in a fresh kernel, several at once, and yield each as it finishes."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_KERNELS))
    try:
        running = {pool.submit(_run, path, variables or {}): path for path in paths}
        for finished in as_completed(running):
            yield running[finished], finished.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _run(path: Path, variables: Mapping[str, str]) -> NotebookNode:
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory(prefix="cpulab-") as scratch:
        # With no kernel folders to search, "python3" can only be this interpreter.
        kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        if os.name == "posix":
            kernel.transport, kernel.ip = "ipc", f"{scratch}/kernel"  # no ports to race for
        client = NotebookClient(notebook, km=kernel, record_timing=False, coalesce_streams=True)
        try:
            client.execute(cwd=path.parent, env={**os.environ, **variables}, cleanup_kc=True)
        except (CellExecutionError, DeadKernelError) as error:
            raise NotebookError(f"{path}: {strip_ansi(str(error))}") from None
    return notebook


def exhibits(notebooks: Mapping[str, NotebookNode]) -> pd.DataFrame:
    """A row for each figure and table that `show` marked in these notebooks, by file name."""
    marks = [
        {"notebook": name, **output.metadata["cpulab"]}
        for name, notebook in sorted(notebooks.items())
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "cpulab" in output.get("metadata", {})
    ]
    return pd.DataFrame(marks, columns=_MARKS)
