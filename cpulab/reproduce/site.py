"""The executed notebooks as pages, a front page, and the index from the articles.

nbconvert's own pages need the network; these need neither that nor a script.
"""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import pandas as pd
from markupsafe import Markup
from nbconvert.filters import markdown2html
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from cpulab.data import store
from cpulab.export import pages
from cpulab.export.saving import save_every_format
from cpulab.export.tables import scrolling
from cpulab.files.bundled import bundled
from cpulab.study.catalogue import ARTICLES
from cpulab.study.coverage import coverage
from cpulab.text.appearance import current

_FORMATS = {"figure": ("svg", "png", "pdf", "csv"), "table": ("csv", "md")}
# The parts of the contents, by the number of each one's first notebook.
_PARTS = {
    "00": "The study's measurements",
    "10": "Its three models, and its claims",
    "14": "Your own machines",
    "15": "At scale, on public cloud servers",
}


class Page(NamedTuple):
    """A notebook. `topic` is from its file's name, `question` and `answer` from its first cell."""

    stem: str
    part: str
    topic: str
    question: str
    answer: str
    cells: list[NotebookNode]
    exhibits: list[dict[str, Any]]


def write_site(folder: Path, notebooks: Mapping[str, NotebookNode], exhibits: pd.DataFrame) -> None:
    """Write the pages, the notebooks and the study's tables, beside the exports in `folder`."""
    store.write_store(bundled("data/raw"), folder / "parsed")
    index = coverage(exhibits)
    save_every_format(index, folder, "coverage")
    (folder / "notebooks").mkdir()
    site = [_page(name, notebooks[name], exhibits) for name in sorted(notebooks)]
    code_colours = HtmlFormatter(style="github-dark" if current().style == "dark" else "default")

    def write(path: str, template: str, **context: Any) -> None:
        root = "../" * path.count("/")
        context |= {"files": partial(exported, folder), "markdown": partial(_markdown, root=root)}
        text = pages.render(__package__, template, site=site, root=root, **context)
        (folder / path).write_text(text, "utf-8")

    for position, page in enumerate(site):
        text = nbformat.writes(notebooks[f"{page.stem}.ipynb"])
        (folder / "notebooks" / f"{page.stem}.ipynb").write_text(text + "\n", "utf-8")
        write(
            f"notebooks/{page.stem}.html",
            "notebook.html",
            page=page,
            following=site[position + 1 : position + 2],
            highlight=lambda source: Markup(highlight(source, PythonLexer(), code_colours)),
            code_style=Markup("\n".join(code_colours.get_token_style_defs(".highlight"))),
        )
    parsed = sorted(path.name for path in folder.glob("parsed/*.csv"))
    write("index.html", "index.html", parsed=parsed)
    write("figures.html", "figures.html")
    rows = index.astype(object).fillna("").to_dict("records")
    marks = {f"{mark['kind']}s/{mark['name']}": mark for mark in exhibits.to_dict("records")}
    write("articles.html", "articles.html", articles=ARTICLES, coverage=rows, marks=marks)


def _page(name: str, notebook: NotebookNode, exhibits: pd.DataFrame) -> Page:
    stem = Path(name).stem
    words = re.sub(r"^\d+-", "", stem).replace("-", " ")
    topic = re.sub(r"\b(numa|smt)\b", lambda word: word[0].upper(), words)
    opening = re.match(r"# (.+)\s*((?s:.*))", notebook.cells[0].source) if notebook.cells else None
    question, answer = opening.groups() if opening else (name, "")
    own = exhibits[exhibits["notebook"] == name].to_dict("records")
    parts = [part for first, part in _PARTS.items() if stem[:2].isdecimal() and first <= stem]
    part = parts[-1] if parts else "Other notebooks"
    return Page(stem, part, topic[:1].upper() + topic[1:], question, answer, notebook.cells, own)


def exported(folder: Path, kind: str, name: str) -> dict[str, str]:
    """The exports of a figure or a table that exist, by suffix."""
    paths = {suffix: f"{kind}s/{name}.{suffix}" for suffix in _FORMATS[kind]}
    return {suffix: path for suffix, path in paths.items() if (folder / path).exists()}


def _markdown(source: str, root: str) -> Markup:
    """Links between notebooks become links between their pages, and wide tables scroll."""
    text = re.sub(
        r'href="([\w-]+)\.ipynb', rf'href="{root}notebooks/\1.html', markdown2html(source)
    )
    return Markup(re.sub(r"(?s)<table>.*?</table>", scrolling(r"\g<0>"), text))
