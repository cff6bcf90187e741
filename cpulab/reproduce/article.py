"""Starting an article: the bundled notebook, set to a reader's logs and run."""

import os
from collections.abc import Mapping
from pathlib import Path

import nbformat

from cpulab.files.bundled import bundled
from cpulab.files.writing import write_whole
from cpulab.reproduce.executing import execute, read_notebook

_SETTINGS = """\
LOGS = {logs!r}  # a folder of logs, from this notebook's folder
READING = {reading!r}  # options of cpulab.load, such as names
MACHINES = []  # the ids to write about; [] is all"""


def start_article(path: Path, logs: Path, reading: Mapping[str, str]) -> None:
    """Write the notebook with its outputs, against which nbval then checks the logs."""
    path, notebook = path.resolve(), read_notebook(bundled("notebooks") / "article.ipynb")
    [settings] = (cell for cell in notebook.cells if "settings" in cell.metadata.get("tags", []))
    relative = os.path.relpath(logs.expanduser().resolve(), path.parent)
    settings.source = _SETTINGS.format(logs=relative, reading=reading)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, f"{nbformat.writes(execute(path, notebook))}\n".encode())
