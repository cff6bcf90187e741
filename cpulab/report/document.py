"""The report as a whole: its sections, shown in a notebook or written to a folder."""

import os
from functools import cached_property
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from cpulab import plots
from cpulab.data.dataset import Dataset
from cpulab.export import saving as export
from cpulab.files.writing import publishing
from cpulab.report import page, workbook
from cpulab.report.blocks import Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.report.sections import BUILDERS
from cpulab.report.sections.study import Study

_PITFALL_COLUMNS = ["code", "severity", "machine", "source", "line", "message", "config"]


class Report:
    """Everything that `cpulab report` says about a dataset.

    `baseline` is "MACHINE" or "MACHINE:CONFIG". With `with_study`, the bundled study's results
    stand beside these in a section of their own.
    """

    def __init__(
        self, data: Dataset, baseline: str | None = None, *, with_study: bool = False
    ) -> None:
        self._facts = Facts(data, baseline)
        self._study = Study(self._facts) if with_study else None

    def show(self, section: str, *, rows: int = 12, figures: int = 1) -> None:
        """Display a section in a notebook, or what to run if the logs have nothing for it.

        The sections are "comparison", "warnings", "value", "machines", "scaling", "latency",
        "numa", "counters", "series", "models" and, with the study, "study". At most `rows` rows
        of each table are shown, and the first `figures` figures.
        """
        from cpulab.report.cells import display_section  # IPython is slow to import

        if section not in self._sections:
            raise ValueError(f"no section {section!r}; there are {', '.join(self._sections)}")
        self._use_machines()
        display_section(self._sections[section], rows, figures)

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html, report.xlsx, figures/ and tables/, and return the page's path."""
        folder = Path(folder).expanduser()
        sections = self._sections.values()
        shown = [table for section in sections for table in section.tables]
        self._use_machines()
        with publishing(folder, "report") as staging:
            (staging / "figures").mkdir()
            pictures = {
                plot.name: _save_figure(plot, staging)
                for section in sections
                for plot in section.plots
            }
            for table in shown:
                export.save_every_format(table.frame, staging, table.name)
            for table in self._tidy_tables:
                export.save(table.frame, staging / "tables" / f"{table.name}.csv")
            html = page.render(self._facts, self._study, self._sections, pictures)
            (staging / "report.html").write_bytes(html.encode(errors="replace"))
            workbook.write(staging / "report.xlsx", [*shown[:1], *self._tidy_tables, *shown[1:]])
        return folder / "report.html"

    @cached_property
    def _sections(self) -> dict[str, Section]:
        sections = {name: build(self._facts) for name, build in BUILDERS.items()}
        return sections | ({"study": self._study.section()} if self._study else {})

    @cached_property
    def _tidy_tables(self) -> list[Table]:
        """The frames behind the page, with column names that a program can rely on."""
        facts = self._facts
        tidy = [
            Table("comparison", "Every result against the baseline", facts.versus),
            Table("pitfalls", "Warnings and notes", facts.found[_PITFALL_COLUMNS]),
            Table("measurements", "Each run's result", facts.results),
        ]
        if study := self._study:
            title = "Your results and the study's against the baseline"
            tidy.append(Table("study-comparison", title, study.versus, study.credit))
        return tidy

    def _use_machines(self) -> None:
        plots.use_machines(
            self._facts.data.machines.assign(display_name=pd.Series(self._facts.names))
        )


def _save_figure(plot: Plot, folder: Path) -> bytes:
    """Write a figure in every format, and return its SVG for the page."""
    figure = plot.figure()
    try:
        export.save_every_format(figure, folder, plot.name)
    finally:
        plt.close(figure)
    return (folder / "figures" / f"{plot.name}.svg").read_bytes()
