"""The report as a whole: its sections, shown in a notebook or written to a folder."""

import os
from functools import cached_property
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from cpulab import plots
from cpulab.compare import frames
from cpulab.compare.focus import Wanted
from cpulab.compare.sizing import Demand
from cpulab.compare.standings import MIN_EFFECT_PCT
from cpulab.data.dataset import Dataset
from cpulab.export import saving as export
from cpulab.files.writing import publishing
from cpulab.report import answer, examples, gate, page, ticket, words, workbook
from cpulab.report.blocks import Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.report.sections import BUILDERS, study

_PITFALL_COLUMNS = ["code", "severity", "machine", "source", "line", "message", "config"]
_MAX_CELLS = 100_000  # of a large fleet's sheet; more would take longer than the whole page


class Report:
    """Everything that `cpulab report` says about a dataset. The keywords are its options.

    Args:
        baseline: "MACHINE" or "MACHINE:CONFIG".
        with_study: Set the bundled study's results beside these, in a section of their own.
        focus: The benchmarks that matter: "TEXT", "TEXT=WEIGHT", a list of those, or a dict.
        max_latency: A sweep counts only up to this latency, in milliseconds.
        target: The load to serve, in the sweep's unit.
        headroom: The percentage of each server to leave free.
        min_effect: The smallest difference that matters, in percent.
        fail_on: With "worse", `failures` lists the results that are worse than the baseline.
        title: The page's heading; by default, the machines' names.
        lang, style: Of figures and tables, as for `plots.use`; by default, those in use.
    """

    def __init__(
        self,
        data: Dataset,
        baseline: str | None = None,
        *,
        with_study: bool = False,
        focus: Wanted | None = None,
        max_latency: float | None = None,
        target: float | None = None,
        headroom: float = 0,
        min_effect: float = MIN_EFFECT_PCT,
        fail_on: str | None = None,
        title: str | None = None,
        lang: str | None = None,
        style: str | None = None,
    ) -> None:
        if fail_on not in (None, "worse"):
            raise ValueError(f"fail_on must be 'worse' or None, not {fail_on!r}")
        self._look = {"lang": lang, "style": style}
        with plots.using(**self._look):  # refuses an unknown name now, and not after the work
            demand = Demand(max_latency, target, headroom)
        self._facts = Facts(
            data, baseline, wanted=focus or (), demand=demand, min_effect=min_effect
        )
        self._with_study, self._fail_on, self._title = with_study, fail_on, title

    @property
    def failures(self) -> list[str]:
        """With `fail_on`, a sentence for each result that fails the gate."""
        return gate.failures(self._facts) if self._fail_on else []

    def show(self, section: str, *, rows: int = 12, figures: int = 1) -> None:
        """Display a section in a notebook, or what to run if the logs have nothing for it.

        The sections are those of the page: "answer", "sizing", "sweeps", "comparison", "warnings"
        and so on. At most `rows` rows of each table are shown, and the first `figures` figures.
        """
        from cpulab.report.cells import display_section  # IPython is slow to import

        if section not in self._sections:
            raise ValueError(f"no section {section!r}; there are {', '.join(self._sections)}")
        self._use_machines()
        with plots.using(**self._look):
            display_section(self._sections[section], rows, figures)

    def table(self, name: str) -> pd.DataFrame:
        """The frame that `write` saves as tables/NAME.csv: "sweeps", "sizing", "why" and so on."""
        tidy = {table.name: table.frame for table in self._tidy_tables}
        if name not in tidy:
            raise ValueError(f"no table {name!r}; there are {', '.join(tidy)}")
        return tidy[name].copy()

    def summary(self) -> str:
        """The text of summary.md."""
        with plots.using(**self._look):
            return ticket.render(self._facts, self._title or self._machines, self._sections)

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write the page, summary.md, report.xlsx, figures/ and tables/; return the page's path."""
        folder = Path(folder).expanduser()
        facts, sections = self._facts, self._sections.values()
        shown = [table for section in sections for table in section.tables]
        tidy = self._tidy_tables
        title = self._title or self._machines
        self._use_machines()
        with plots.using(**self._look), publishing(folder, "report") as staging:
            (staging / "figures").mkdir()
            pictures = {
                plot.name: _save_figure(plot, staging)
                for section in sections
                for plot in section.plots
            }
            for table in shown:
                export.save_every_format(table.frame, staging, table.name, table.title, table.note)
            for table in tidy:
                export.save(table.frame, staging / "tables" / f"{table.name}.csv")
            for name, text in {
                "report.html": page.render(facts, title, self._sections, pictures),
                "summary.md": ticket.render(facts, title, self._sections),
            }.items():
                (staging / name).write_bytes(text.encode(errors="replace"))
            sheets = map(_left_to_its_file, tidy) if facts.fleet.is_large else tidy
            workbook.write(staging / "report.xlsx", [*shown[:1], *sheets, *shown[1:]])
        return folder / "report.html"

    @cached_property
    def _sections(self) -> dict[str, Section]:
        sections = examples.build(self._facts, BUILDERS)
        if self._with_study:
            sections["study"] = study.build(self._facts)
        return {"answer": answer.build(self._facts, sections.values()), **sections}

    @property
    def _machines(self) -> str:
        measured = set(self._facts.data["runs"]["machine"])
        names = [name for machine, name in self._facts.names.items() if machine in measured]
        return words.listing(names) if len(names) <= 4 else plots.tr("{n} machines", n=len(names))

    @cached_property
    def _tidy_tables(self) -> list[Table]:
        """The frames behind the page, with column names that a program can rely on."""
        facts = self._facts
        return [
            Table("comparison", "Every result against the baseline", facts.versus),
            Table("pitfalls", "Warnings and notes", facts.found[_PITFALL_COLUMNS]),
            Table("measurements", "Each run's result", frames.results_frame(facts.results)),
            *(table for section in self._sections.values() for table in section.exports),
        ]

    def _use_machines(self) -> None:
        facts = self._facts
        machines = facts.data.machines.assign(display_name=pd.Series(facts.names))
        first = examples.chosen(facts) if facts.fleet.is_large else []  # for the clearest colours
        plots.use_machines(machines.loc[list(dict.fromkeys([*first, *machines.index]))])


def _left_to_its_file(table: Table) -> Table:
    if table.frame.size <= _MAX_CELLS:
        return table
    note = f"Its {len(table.frame):,} rows are in tables/{table.name}.csv."
    return Table(table.name, table.title, pd.DataFrame({"Note": [note]}), note)


def _save_figure(plot: Plot, folder: Path) -> bytes:
    """Write a figure in every format, and return its SVG for the page."""
    figure = plot.figure()
    try:
        export.save_every_format(figure, folder, plot.name)
    finally:
        plt.close(figure)
    return (folder / "figures" / f"{plot.name}.svg").read_bytes()
