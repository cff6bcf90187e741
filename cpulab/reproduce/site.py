"""The executed notebooks as pages, and their index. nbconvert's own pages need the network."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup
from nbconvert.filters import Highlight2HTML, markdown2html
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

from cpulab.export import pages


def write_site(folder: Path, notebooks: Mapping[str, NotebookNode], exhibits: pd.DataFrame) -> None:
    """Write `index.html` and `notebooks/*.html` beside the exports that are already in `folder`."""
    (folder / "notebooks").mkdir()
    highlighter, index = Highlight2HTML("python"), []
    for name, notebook in sorted(notebooks.items()):
        stem, title = Path(name).stem, _title(notebook) or name
        page = pages.render(
            __package__,
            "notebook.html",
            title=title,
            cells=_joined(notebook.cells),
            markdown=_markdown,
            highlight=lambda source: Markup(highlighter(source)),
            code_style=Markup("\n".join(HtmlFormatter().get_token_style_defs(".highlight"))),
        )
        (folder / "notebooks" / f"{stem}.html").write_text(page, "utf-8")
        own = exhibits[exhibits["notebook"] == name].to_dict("records")
        index.append({"stem": stem, "title": title, "exhibits": own})
    parsed = sorted(path.name for path in folder.glob("parsed/*.csv"))
    page = pages.render(__package__, "index.html", pages=index, parsed=parsed)
    (folder / "index.html").write_text(page, "utf-8")


def _joined(cells: list[NotebookNode]) -> list[dict[str, Any]]:
    """The page folds code away, so a cell that shows nothing goes with the code after it."""
    joined: list[dict[str, Any]] = []
    for cell in cells:
        follows_silent_code = joined and joined[-1].get("outputs") == []
        if follows_silent_code and cell.cell_type == "code":
            joined[-1] = {**cell, "source": f"{joined[-1]['source']}\n\n{cell.source}"}
        else:
            joined.append(dict(cell))
    return joined


def _title(notebook: NotebookNode) -> str:
    heading = re.match(r"# (.+)", notebook.cells[0].source) if notebook.cells else None
    return heading[1] if heading else ""


def _markdown(source: str) -> Markup:
    """Links between notebooks become links between their pages."""
    return Markup(re.sub(r'(href="[\w-]+)\.ipynb', r"\1.html", markdown2html(source)))
