"""An executed notebook as a Markdown post: its prose, figures and tables, without its code."""

import base64
import hashlib
import re
from pathlib import Path

from nbformat import NotebookNode

from cpulab.files.writing import write_whole
from cpulab.text.language import catalogue

_LEFT_OUT_TAG = "remove-cell"  # as in nbconvert and Jupyter Book
_BETWEEN_PARAGRAPHS = re.compile(r"(\n\s*\n)")


def write_post(notebook: NotebookNode, path: Path, lang: str) -> None:
    """Write the post, beside the `figures` and `tables` that running the notebook exported."""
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
