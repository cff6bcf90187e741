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

from cpulab.export import pages
from cpulab.study.catalogue import ARTICLES
from cpulab.text.appearance import current

FORMATS = {"figure": ("svg", "png", "pdf", "csv"), "table": ("csv", "md")}
_FRONT_TAG = "front"  # on the first notebook's cells whose outputs the front page shows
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


def write_site(
    folder: Path,
    notebooks: Mapping[str, NotebookNode],
    exhibits: pd.DataFrame,
    coverage: pd.DataFrame,
) -> None:
    """Write the pages and the notebooks beside the exports that are already in `folder`."""
    (folder / "notebooks").mkdir()
    site = [_page(name, notebooks[name], exhibits) for name in sorted(notebooks)]
    code_colours = HtmlFormatter(style="github-dark" if current().style == "dark" else "default")

    def write(path: str, template: str, **context: Any) -> None:
        root = "../" * path.count("/")
        text = pages.render(
            __package__,
            template,
            site=site,
            root=root,
            files=partial(_files, folder),
            markdown=partial(_markdown, root=root),
            **context,
        )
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
    write("index.html", "index.html", front=_front(site[0]), parsed=parsed)
    write("figures.html", "figures.html")
    write("articles.html", "articles.html", articles=_articles(coverage, exhibits))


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


def _front(overview: Page) -> list[NotebookNode]:
    """The outputs that open the site."""
    code = [cell for cell in overview.cells if cell.cell_type == "code"]
    tagged = [cell for cell in code if _FRONT_TAG in cell.metadata.get("tags", [])]
    return [output for cell in tagged for output in cell.outputs]


def _files(folder: Path, kind: str, name: str) -> dict[str, str]:
    """The exports of a figure or a table that exist, by suffix."""
    paths = {suffix: f"{kind}s/{name}.{suffix}" for suffix in FORMATS[kind]}
    return {suffix: path for suffix, path in paths.items() if (folder / path).exists()}


def _articles(coverage: pd.DataFrame, exhibits: pd.DataFrame) -> list[dict[str, Any]]:
    """Each article with its rows of `coverage`, by kind. A row's `places` are its exhibits."""
    by_file = {f"{mark['kind']}s/{mark['name']}": mark for mark in exhibits.to_dict("records")}
    rows = [
        row | {"places": [by_file[file] for file in row["shown_in"].split("; ") if file]}
        for row in coverage.astype(object).fillna("").to_dict("records")
    ]
    return [
        {
            "id": article,
            "title": title,
            "subject": subject,
            "kinds": {
                kind: [r for r in rows if r["kind"] == kind and article in r["article"].split(";")]
                for kind in ("table", "image", "claim")
            },
        }
        for article, (title, subject) in ARTICLES.items()
    ]


def _markdown(source: str, root: str) -> Markup:
    """Links between notebooks become links between their pages, and wide tables scroll."""
    text = re.sub(
        r'href="([\w-]+)\.ipynb', rf'href="{root}notebooks/\1.html', markdown2html(source)
    )
    return Markup(re.sub(r"(?s)<table>.*?</table>", r'<div class="scroll">\g<0></div>', text))
