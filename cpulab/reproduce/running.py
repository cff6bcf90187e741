"""Running notebooks side by side, and reading what they displayed."""

import gc
import multiprocessing
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

import pandas as pd
from nbformat import NotebookNode
from nbformat.v4 import new_notebook

from cpulab.export.notebook import EXPORT_VARIABLE
from cpulab.files.bundled import notebook_paths
from cpulab.files.signals import start_worker
from cpulab.reproduce.executing import NotebookError, execute
from cpulab.text.appearance import use

_MAX_WORKERS = 4
_MARKS = ["notebook", "kind", "name", "title", "note", "covers", "label_faults", "messages", "csv"]
# A forked process starts with all that its parent has loaded. Elsewhere than Linux it is not safe.
_FORKS = sys.platform == "linux"
_PRELOADED = (
    "cpulab.cloud.findings",
    "cpulab.compare",
    "cpulab.models",
    "cpulab.study.claims",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "scipy.stats",
)


def chosen_notebooks(names: Sequence[str]) -> list[Path]:
    """The notebooks that these numbers, names or paths mean; with none, all that are bundled.

    A path is run as it is, so that a changed copy can take the place of a bundled notebook.
    """
    bundled = notebook_paths()
    chosen: dict[str, Path] = {}
    for name in names:
        paths = [p for p in bundled if name.zfill(2) in (p.name, p.stem, *p.stem.split("-", 1))]
        if name.endswith(".ipynb") and Path(name).is_file():
            paths = [Path(name).resolve()]
        if not paths:
            known = f"give a file's path, or one of {', '.join(path.stem for path in bundled)}"
            raise NotebookError(f"there is no notebook {name!r}; {known}")
        chosen |= {path.name: path for path in paths}
    return [chosen[name] for name in sorted(chosen)] or bundled


def run_all(
    paths: Sequence[Path], style: str, lang: str, export_to: Path | None = None
) -> Iterator[tuple[Path, NotebookNode]]:
    """Each notebook as it finishes. Several run at once, each in a process of its own."""
    context: Any = multiprocessing.get_context("fork" if _FORKS else "spawn")
    if _FORKS and len(paths) > 1:  # do once what each notebook would do again
        for module in _PRELOADED:
            import_module(module)
        new_notebook()  # compiles nbformat's schema
        import_module("cpulab.study").load()
    waiting = sorted(paths, key=lambda path: path.stat().st_size)  # the largest starts first
    running: dict[Any, tuple[Path, Any]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < min(os.cpu_count() or 1, _MAX_WORKERS):
                path, (receiver, sender) = waiting.pop(), context.Pipe(duplex=False)
                task = (path.resolve(), style, lang, export_to, sender, os.getpid())
                process = context.Process(target=_run, args=task)
                process.start()
                running[receiver] = path, process
                sender.close()
            finished: Any = wait(list(running))[0]
            path, process = running[finished]
            answer = NotebookError(f"{path}: the process that ran it died")
            with finished, suppress(EOFError):
                answer = finished.recv()
            if isinstance(answer, NotebookError):
                raise answer
            process.join()
            del running[finished]
            yield path, answer
    finally:
        for _, process in running.values():
            process.kill()
            process.join()


def _run(
    path: Path, style: str, lang: str, export_to: Path | None, reply: Connection, parent: int
) -> None:
    start_worker(parent)
    gc.freeze()  # or every collection would walk through all that was imported
    use(style=style, lang=lang)
    if export_to:
        os.environ[EXPORT_VARIABLE] = str(export_to)
    try:
        reply.send(execute(path))
    except NotebookError as error:
        reply.send(error)
    os._exit(0)  # nothing is left to write, and freeing every figure takes time


def outputs(notebook: NotebookNode) -> list[NotebookNode]:
    """All that the notebook displayed, less what it printed."""
    every = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [output for output in every if "data" in output]


def exhibits(notebooks: Mapping[str, NotebookNode]) -> pd.DataFrame:
    """A row for each figure and table that `show` marked in these notebooks, by file name."""
    marks = [
        {"notebook": name, "png": output.data.get("image/png"), **output.metadata["cpulab"]}
        for name, notebook in sorted(notebooks.items())
        for output in outputs(notebook)
        if "cpulab" in output.metadata
    ]
    return pd.DataFrame(marks, columns=[*_MARKS, "png"])
