"""An article: starting its notebook on a reader's logs, and writing it out as a Markdown post."""

import base64
import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from cpulab.files.bundled import bundled
from cpulab.files.writing import write_whole
from cpulab.reproduce.executing import execute, read_notebook
from cpulab.text.language import catalogue

_LEFT_OUT_TAG = "remove-cell"  # as in nbconvert and Jupyter Book
_BETWEEN_PARAGRAPHS = re.compile(r"(\n\s*\n)")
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


def write_post(notebook: NotebookNode, path: Path, lang: str) -> None:
    """Write a notebook without its code, beside the `figures` and `tables` that it exported."""
    parts = []
    for cell in notebook.cells:
        if _LEFT_OUT_TAG in cell.metadata.get("tags", []):
            continue
        if cell.cell_type == "markdown":
            parts.append(_prose(cell, path.parent, lang))
        parts += [_output(output, path.parent) for output in cell.get("outputs", [])]
    text = "\n\n".join(part.strip("\n") for part in parts if part.strip())
    write_whole(path, f"{text}\n".encode())


def _prose(cell: NotebookNode, folder: Path, lang: str) -> str:
    """A Markdown cell, with each paragraph that the catalogues have in that language."""
    entries, paragraphs = catalogue(lang), _BETWEEN_PARAGRAPHS.split(cell.source)
    text = "".join(entries.get(" ".join(part.split()), part) for part in paragraphs)
    for name, pasted in cell.get("attachments", {}).items():
        text = text.replace(f"attachment:{name}", _picture(pasted, folder) or name)
    return text


def _output(output: NotebookNode, folder: Path) -> str:
    """An output's Markdown. Printed text and plain values are the notebook's workings."""
    data, mark = output.get("data", {}), output.get("metadata", {}).get("cpulab")
    if mark or "text/markdown" in data:
        return mark["markdown"] if mark else data["text/markdown"]
    if picture := _picture(data, folder):
        return f"![]({picture})"
    return f"```\n{data['text/plain']}\n```" if "<table" in data.get("text/html", "") else ""


def _picture(data: dict[str, str], folder: Path) -> str | None:
    """The address of a picture that has no name, which is saved under its checksum."""
    for suffix in ("png", "jpeg", "gif"):
        if content := base64.b64decode(data.get(f"image/{suffix}", "")):
            address = f"figures/{hashlib.sha256(content).hexdigest()[:12]}.{suffix}"
            write_whole(folder / address, content)
            return address
    return None
