"""The report as one HTML page that needs no network and no script."""

import base64
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from markupsafe import Markup, escape

from cpulab.compare import wording
from cpulab.export import pages, saving, tables
from cpulab.report import words
from cpulab.report.blocks import Plot, Section, Table, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.sections import comparison, warnings
from cpulab.results import Repeats, grouped, records
from cpulab.text import Message, appearance, numbers, tr
from cpulab.text.language import phrase, translate

_MAX_TILES = 12  # in one row; the table behind them has all
_MAX_ROWS = 600  # of one table; its CSV file and its sheet have them all
_EVERY_RESULT = "result setup median low high unit n speedup interval p_adjusted verdict reason"


class _Page:
    """What the templates call. It gathers the runs that the page cites, to list them at its end."""

    def __init__(self, analysis: LabelledAnalysis, folder: Path) -> None:
        self._analysis, self._folder = analysis, folder
        self.cited: dict[tuple[Repeats, ...], str] = {}

    def link(self, *repeats: Repeats) -> str:
        return "#" + self.cited.setdefault(repeats, f"lines-{len(self.cited) + 1}")

    def say(self, text: str) -> Markup:
        """Text in the language in use, with each cited number as a link."""

        def as_html(data: str) -> str:
            if isinstance(data, words.Cited) and data.repeats:
                return f'<a href="{self.link(*data.repeats)}">{escape(data)}</a>'
            return str(escape(data))

        if not isinstance(text, Message):
            return escape(appearance.translated(text))
        return Markup(translate(text, appearance.current().lang, escape=as_html))

    def grid(self, block: Table) -> Markup:
        frame = block.frame.head(_MAX_ROWS)
        links = {
            heading: [self.link(runs) if runs else None for runs in cited[:_MAX_ROWS]]
            for heading, cited in block.cited.items()
        }
        if "Flags" in frame:
            links["Flags"] = ["#warnings" if codes else None for codes in frame["Flags"].fillna("")]
        if "Command" in frame:
            code = [text and Markup("<code>{}</code>").format(text) for text in frame["Command"]]
            frame = frame.assign(Command=pd.Series(code, frame.index, object))
        return tables.to_html(frame, None, block.note, links=links)

    def picture(self, plot: Plot) -> str:
        """Write a figure in every format, and return its SVG for the page."""
        figure = plot.figure()
        try:
            saving.save_every_format(figure, self._folder, plot.name)
        finally:
            plt.close(figure)
        svg = (self._folder / "figures" / f"{plot.name}.svg").read_bytes()
        return base64.b64encode(svg).decode()


def render(
    analysis: LabelledAnalysis,
    title: str,
    sections: Mapping[str, Section],
    command: str,
    folder: Path,
) -> str:
    """The page's HTML. Its figures are written into `folder` as it goes."""
    (folder / "figures").mkdir(exist_ok=True)
    runs, baseline = analysis.data["runs"], analysis.main.baseline
    read = runs["source"].unique()
    base = next((d.base for ranking in analysis.main.leading for d in ranking.decisions), None)
    touching, others = warnings.split_warnings(analysis)
    gaps = [
        {"subject": phrase(subject), "needs": phrase(needs), "command": command}
        for section in sections.values()
        for subject, needs, command in section.gaps
    ]
    every = [(r, entry) for r in analysis.hosts.rankings for entry in r.in_order]
    rows = [comparison.row(analysis, *pair) | {"repeats": None} for pair in every[:_MAX_ROWS]]
    return pages.render(
        __package__,
        "report.html",
        page=_Page(analysis, folder),
        title=title,
        counts=[words.count(len(read), "log"), words.count(len(runs), "run")],
        baseline=base and analysis.name(baseline.side(base.setup) or base.setup.machine),
        credit=words.series(analysis.data.credits(read)),
        warnings={"warnings": _by_code(touching), "other-warnings": _by_code(others)},
        warning_count=warnings.count(analysis),
        sections={name: section for name, section in sections.items() if section.has_data},
        gaps=table("gaps", "", gaps, "subject needs command"),
        every=table("comparison", "", rows, f"{_EVERY_RESULT} flags where"),
        unlisted=len(every) - len(rows),
        command=command,
        version=version("cpulab"),
        max_rows=_MAX_ROWS,
        max_tiles=_MAX_TILES,
        **{"analysis": analysis, "numbers": numbers, "tr": tr, "wording": wording, "words": words},
    )


def _by_code(pitfalls: pd.DataFrame) -> Mapping[str, Iterable[Any]]:
    return dict(sorted(grouped(records(pitfalls), lambda row: row.code).items()))
