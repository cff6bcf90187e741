"""The executed notebooks as pages, a front page, and the index from the articles.

nbconvert's own pages need the network; these need neither that nor a script.
"""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
from markdown_it import MarkdownIt
from markupsafe import Markup
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from cpulab.data import store
from cpulab.export import pages
from cpulab.export.saving import FORMATS, save_every_format
from cpulab.files.bundled import bundled
from cpulab.files.writing import write_whole
from cpulab.study.catalogue import ARTICLES
from cpulab.study.coverage import coverage
from cpulab.text.appearance import current


def write_site(folder: Path, notebooks: Mapping[str, NotebookNode], exhibits: pd.DataFrame) -> None:
    """Write the pages, the notebooks and the study's tables, beside the exports in `folder`."""
    store.write_store(bundled("data/raw"), folder / "parsed")
    index = coverage(exhibits)
    save_every_format(index, folder, "coverage")
    site = [_page(name, notebooks[name], exhibits) for name in sorted(notebooks)]
    code_colours = HtmlFormatter(style="github-dark" if current().style == "dark" else "default")

    def write(path: str, template: str, **context: Any) -> None:
        root = "../" * path.count("/")
        context |= {"files": partial(exported, folder), "markdown": partial(_markdown, root=root)}
        text = pages.render(__package__, template, site=site, root=root, **context)
        write_whole(folder / path, text.encode())

    code = {
        "highlight": lambda source: Markup(highlight(source, PythonLexer(), code_colours)),
        "code_style": Markup("\n".join(code_colours.get_token_style_defs(".highlight"))),
    }
    for page, (name, notebook) in zip(site, sorted(notebooks.items()), strict=True):
        write_whole(folder / "notebooks" / name, (nbformat.writes(notebook) + "\n").encode())
        write(f"notebooks/{page['stem']}.html", "notebook.html", page=page, **code)
    with_rows = (path for path in folder.glob("parsed/*.csv") if path.read_bytes().count(b"\n") > 1)
    write("index.html", "index.html", parsed=sorted(path.name for path in with_rows))
    write("figures.html", "figures.html")
    rows = index.astype(object).fillna("").to_dict("records")
    marks = {f"{mark['kind']}s/{mark['name']}": mark for mark in exhibits.to_dict("records")}
    write("articles.html", "articles.html", articles=ARTICLES, coverage=rows, marks=marks)


def _page(name: str, notebook: NotebookNode, exhibits: pd.DataFrame) -> dict[str, Any]:
    """A notebook's page. `topic` is from its name, `question` and `answer` from its first cell."""
    stem = Path(name).stem
    words = re.sub(r"^\d+-", "", stem).replace("-", " ")
    topic = re.sub(r"\b(numa|smt)\b|^.", lambda letters: letters[0].upper(), words)
    opening = re.match(r"# (.+)\s*((?s:.*))", notebook.cells[0].source) if notebook.cells else None
    question, answer = opening.groups() if opening else (name, "")
    shown = exhibits[exhibits["notebook"] == name].to_dict("records")
    page = {"stem": stem, "topic": topic, "question": question, "answer": answer}
    return page | {"cells": notebook.cells, "exhibits": shown}


def exported(folder: Path, kind: str, name: str) -> dict[str, str]:
    """The exports of a figure or a table that exist, by suffix."""
    paths = {suffix: f"{kind}s/{name}.{suffix}" for suffix in FORMATS[kind]}
    return {suffix: path for suffix, path in paths.items() if (folder / path).exists()}


def _markdown(source: str, root: str) -> Markup:
    """The HTML, in which links between notebooks lead to their pages and wide tables scroll."""
    text = MarkdownIt().enable(["table", "strikethrough"]).render(source)
    text = re.sub(r'href="([\w-]+)\.ipynb', rf'href="{root}notebooks/\1.html', text)
    return Markup(re.sub(r"(?s)<table>.*?</table>", r'<div class="scroll">\g<0></div>', text))
