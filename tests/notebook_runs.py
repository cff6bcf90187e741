"""Run a notebook's cells in this process, with other settings and without rendering figures."""

import ast
import json
import os
import re
from dataclasses import dataclass, field
from functools import cache
from types import SimpleNamespace
from unittest import mock

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest
from IPython.display import Markdown

import cpulab
from cpulab import plots, study
from cpulab.cloud import findings
from cpulab.files.bundled import notebook_paths
from cpulab.reproduce.running import exhibits

# No notebook changes these, so all runs share them and what is worked out from them.
_study, _rules = cache(study.load), cache(findings.rules)


SLOW = pytest.mark.skipif(
    os.environ.get("CPULAB_SLOW_TESTS") != "1",
    reason="is slow: set CPULAB_SLOW_TESTS=1",
)
_SUGGESTION = re.compile(r"^(\w+) = .*#.*?\btry (adding )?(.*)", re.MULTILINE)
_LITERAL = re.compile(r'"[^"]*"|\[.*?]|\(.*?\)|\{.*?}|\b(?:True|False|None|\d[\d_]*(?:\.\d+)?)\b')


@dataclass
class Run:
    """`run["fit"]` is a variable as the last cell left it, and `shown` holds exhibits by name."""

    variables: dict = field(default_factory=dict)
    shown: dict = field(default_factory=dict)  # each has `title`, `subtitle`, `note` and `table`
    sentences: list = field(default_factory=list)
    prose: str = ""

    def __getitem__(self, name):
        return self.variables[name]

    @property
    def text(self):
        """Every computed sentence."""
        return "\n".join(self.sentences)

    @property
    def output(self):
        """Every computed sentence, caption and table, as text."""
        parts = [part for exhibit in self.shown.values() for part in vars(exhibit).values()]
        texts = [p.to_csv() if hasattr(p, "to_csv") else p for p in parts if p is not None]
        return "\n".join([self.text, *texts])

    def says(self, words):
        """Whether a Markdown cell holds these words, so that a guard cannot outlive its sentence."""
        return words in self.prose


def run(number, **settings):
    """Run notebook `number`, such as "11", with these values in place of its settings."""
    return _run(number, settings) if settings else _as_stored(number)


@cache
def stored_exhibits():
    """The figures and tables of all the notebooks, as they are stored."""
    texts = {path.name: json.loads(path.read_bytes()) for path in notebook_paths()}
    return exhibits({name: nbformat.from_dict(text) for name, text in texts.items()})


def suggestions(*numbers):
    """(number, setting, value) for each value after "try" in the comment on a notebook's setting."""
    found = []
    for number in numbers:
        [source] = ("".join(cell["source"]) for cell in _cells(number) if _is_settings(cell))
        exec(source, stored := {})
        for name, adding, words in _SUGGESTION.findall(source):
            values = [ast.literal_eval(literal) for literal in _LITERAL.findall(words)]
            assert values, f"notebook {number} suggests no Python value for {name}"
            found += [(number, name, [*stored[name], v] if adding else v) for v in values]
    return found


def check_suggestion(number, setting, value):
    """The run with this one value changed, which must change the output and put no gap in it."""
    changed = run(number, **{setting: value})
    assert changed.output != run(number).output
    assert not re.search(r"\b(nan|inf)\b|<NA>", changed.output)
    return changed


def _cells(number):
    [path] = (path for path in notebook_paths() if path.name.startswith(number))
    return json.loads(path.read_text(encoding="utf-8"))["cells"]


def _is_settings(cell):
    return "parameters" in cell["metadata"].get("tags", [])


@cache
def _as_stored(number):
    return _run(number, {})


def _run(number, settings):
    cells = _cells(number)
    prose = " ".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    result, unused = Run(prose=" ".join(prose.split())), dict(settings)

    def show(thing, name, third=None, *, title=None, subtitle=None, note=None, **_):
        title = title or third  # study.show takes the title there, and cpulab.show what it covers
        is_table = isinstance(thing, pd.DataFrame | pd.Series)
        exhibit = result.shown.setdefault(name, SimpleNamespace(title=None, table=None))
        if is_table:
            exhibit.table = thing
        else:
            labels = (text.get_text() for ax in thing.figure.axes for text in ax.texts)
            exhibit.labels = " ".join(labels)
        if not is_table or exhibit.title is None:  # a figure and its table may share a name
            exhibit.title, exhibit.subtitle, exhibit.note = title, subtitle, note

    def load():
        plots.use_machines(_study().machines)
        return _study()

    with (
        mock.patch.multiple(study, show=show, load=load),
        mock.patch.object(cpulab, "show", show),
        mock.patch.object(findings, "rules", _rules),
    ):
        for position, cell in enumerate(cells):
            if cell["cell_type"] != "code":
                continue
            value = _execute("".join(cell["source"]), f"notebook {number}, cell {position}", result)
            plt.close("all")
            if isinstance(value, Markdown):
                result.sentences.append(value.data)
            if _is_settings(cell):
                result.variables |= {n: unused.pop(n) for n in settings if n in result.variables}
    assert not unused, f"notebook {number} has no setting {min(unused)}"
    return result


def _execute(source, where, result):
    """Run a cell, and return the value of its last line as Jupyter would."""
    tree = ast.parse(source, where)
    last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.Constant(None)
    exec(compile(tree, where, "exec"), result.variables)
    expression = ast.fix_missing_locations(ast.Expression(last))
    return eval(compile(expression, where, "eval"), result.variables)
