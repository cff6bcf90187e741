"""The report as a whole: its sections, shown in a notebook or written to a folder."""

import os
import shlex
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path

import pandas as pd

from cpulab.compare import frames
from cpulab.compare.focus import Focus
from cpulab.compare.options import MIN_EFFECT_PCT, NOISE_PCT, Demand, Options, Wanted
from cpulab.data.dataset import Dataset
from cpulab.files.writing import publishing
from cpulab.report import answer, summary, words
from cpulab.report.blocks import Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.sections import gate
from cpulab.results import Setup
from cpulab.text import appearance, join, tr

# The modules of `sections`, in the order of the page.
_SECTIONS = (
    *("gate", "sizing", "fleet", "comparison", "sweeps", "why", "candidates", "health", "warnings"),
    *("value", "machines", "scaling", "latency", "numa", "counters", "series", "models"),
)
# With too many machines to show each, these show a few. The last two do so only in a fleet.
_BY_EXAMPLE = ("scaling", "latency", "numa", "counters", "series", "machines", "models")
_HEADLINED = ("candidates", "health")  # these may add a sentence to the answer
_PITFALL_COLUMNS = ["code", "severity", "machine", "source", "line", "message", "config"]


class Report:
    """Everything that `cpulab report` says about a dataset. The keywords are its options.

    Args:
        baseline: "MACHINE", "MACHINE:CONFIG" or "CONFIG".
        with_study: Set the bundled study's results beside these, in a section of their own.
        focus: The benchmarks that matter: "TEXT", "TEXT=WEIGHT", a list of those, or a dict.
        max_latency: A sweep counts only up to this latency, in milliseconds.
        target: The load to serve, in the unit of the main result.
        headroom: The percentage of each server to leave free.
        min_effect: The smallest difference that matters, in percent.
        noise: The day-to-day noise to assume where the logs cannot show it, in percent.
        fail_on: With "worse", `failures` lists the results that are worse or could not be tested.
        title: The page's heading; by default, the machines' names.
        lang, style: Of the text, figures and tables, as for `plots.use`; by default, those in use.
        logs: The folder and any options for reading it, as the page should quote its command.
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
        noise: float = NOISE_PCT,
        fail_on: str | None = None,
        title: str | None = None,
        lang: str | None = None,
        style: str | None = None,
        logs: Sequence[str] = ("LOGS",),
    ) -> None:
        if fail_on not in (None, "worse"):
            raise ValueError(f"fail_on must be 'worse' or None, not {fail_on!r}")
        self._look = {"lang": lang, "style": style}
        with appearance.using(**self._look):  # refuses an unknown name now, and not after the work
            demand = Demand(max_latency, target, headroom)
        options = Options(baseline, focus or (), demand, min_effect, noise, bool(fail_on))
        self._analysis = LabelledAnalysis(data, options)
        self._with_study, self._title = with_study, title
        self._names = ["answer", *_SECTIONS, *["study"] * with_study]
        self._built: dict[str, Section] = {}
        given = {"baseline": baseline, **vars(demand), "min_effect": min_effect, "noise": noise}
        given |= {"fail_on": fail_on, "title": title, **self._look}
        self._command = _command(logs, given, self._analysis.hosts.focus, with_study)

    @property
    def failures(self) -> list[str]:
        """With `fail_on`, a sentence for each result that is worse or could not be tested."""
        return gate.sentences(self._analysis)

    @property
    def answer(self) -> str:
        """The sentences of the first screen, as plain text."""
        with appearance.using(**self._look):
            return appearance.translated(join(" ", [*self._answer.findings, self._answer.intro]))

    def summary(self) -> str:
        """The text of summary.md. It draws nothing."""
        with appearance.using(**self._look):
            return summary.render(self._analysis, self._heading, self._answer)

    def show(self, section: str, *, rows: int = 12, figures: int = 1) -> None:
        """Display a section in a notebook, or what to run if the logs have nothing for it.

        The sections are those of the page: "answer", "sizing", "sweeps", "comparison", "warnings"
        and so on. At most `rows` rows of each table are shown, and the first `figures` figures.
        """
        from cpulab.report.cells import display_section  # IPython is slow to import

        if section not in self._names:
            raise ValueError(f"no section {section!r}; there are {', '.join(self._names)}")
        self._use_machines()
        with appearance.using(**self._look):
            display_section(self._section(section), rows, figures, section == "answer")

    def table(self, name: str) -> pd.DataFrame:
        """The frame that `write` saves as tables/NAME.csv: "sweeps", "sizing", "why" and so on."""
        tidy = {table.name: table.frame for table in self._tidy_tables}
        if name not in tidy:
            raise ValueError(f"no table {name!r}; there are {', '.join(tidy)}")
        return tidy[name].copy()

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write the page, summary.md, report.xlsx, figures/ and tables/; return the page's path."""
        from cpulab.export import saving
        from cpulab.report import page, workbook

        folder, sections = Path(folder).expanduser(), self._sections
        shown = [table for section in sections.values() for table in section.tables]
        self._use_machines()
        with appearance.using(**self._look), publishing(folder, "report") as staging:
            for table in shown:
                saving.save_every_format(table.frame, staging, table.name, table.title, table.note)
            for table in self._tidy_tables:
                saving.save(table.frame, staging / "tables" / f"{table.name}.csv")
            html = page.render(self._analysis, self._heading, sections, self._command, staging)
            for name, text in {"report.html": html, "summary.md": self.summary()}.items():
                (staging / name).write_bytes(text.encode(errors="replace"))
            sheets = [*shown[:1], *self._tidy_tables, *shown[1:]]
            workbook.write(staging / "report.xlsx", sheets, self._analysis.fleet.is_large)
        return folder / "report.html"

    @cached_property
    def _answer(self) -> Section:
        section = Section(answer.parts(self._analysis))
        if not (self.failures or self._analysis.answer.is_about_outliers):
            section.findings += [s for name in _HEADLINED for s in self._section(name).headlines]
        return section

    @property
    def _sections(self) -> dict[str, Section]:
        return {name: self._section(name) for name in self._names}

    def _section(self, name: str) -> Section:
        if name == "answer":
            return self._answer
        if name not in self._built:
            fleet, analysis = self._analysis.fleet, self._analysis
            if fleet.is_large and name in _BY_EXAMPLE[: None if fleet.is_pooled else -2]:
                analysis = self._examples
            section = Section(import_module(f"cpulab.report.sections.{name}").parts(analysis))
            if analysis is not self._analysis:
                total, names = len(self._analysis.names), words.series(analysis.names.values())
                note = tr("Of {n:,} machines, this shows {names}.", n=total, names=names)
                section.intro = join(" ", (note, section.intro))
            self._built[name] = section
        return self._built[name]

    @cached_property
    def _examples(self) -> LabelledAnalysis:
        return LabelledAnalysis(self._analysis.data.select(self._analysis.examples))

    @property
    def _heading(self) -> str:
        setups = self._analysis.hosts.setups or self._analysis.setups
        names = dict.fromkeys(self._analysis.called(Setup(s.machine, None)) for s in setups)
        default = words.series(names) if len(names) <= 4 else words.count(len(names), "machine")
        return tr("{title}", title=self._title or default)

    @cached_property
    def _tidy_tables(self) -> list[Table]:
        """The frames behind the page, with column names that a program can rely on."""
        analysis = self._analysis
        names = ("sizing", "fleet", "sweeps", "why", "candidates", "health")
        exporting = map(self._section, (*names, "study") if self._with_study else names)
        compared = frames.comparison_frame(analysis.hosts)
        return [
            Table("comparison", "Every result against the baseline", compared),
            Table("pitfalls", "Warnings and notes", analysis.pitfalls[_PITFALL_COLUMNS]),
            Table("measurements", "Each run's result", frames.results_frame(analysis.results)),
            *(table for section in exporting for table in section.exports),
        ]

    def _use_machines(self) -> None:
        from cpulab import plots

        analysis = self._analysis
        machines = analysis.data.machines.assign(display_name=pd.Series(analysis.names))
        first = [setup.machine for setup in analysis.main.setups if analysis.is_about_groups]
        first += analysis.examples if analysis.fleet.is_large else []  # for the clearest colours
        plots.use_machines(machines.reindex(list(dict.fromkeys([*first, *machines.index]))))


def _command(
    logs: Sequence[str], given: Mapping[str, object], focus: list[Focus], with_study: bool
) -> str:
    """The command that gives this report."""
    command = ["cpulab", "report", *logs]
    for text, weight, *_ in focus:
        command += ["--focus", text + f"={weight:g}" * (weight != 1 or "=" in text)]
    defaults = (Report.__init__.__kwdefaults__ or {}) | {"lang": "en", "style": "paper"}
    for name, value in given.items():
        if value not in (None, defaults.get(name)):
            text = value if isinstance(value, str) else f"{value:.15g}"
            command += ["--" + name.replace("_", "-"), text]
    return shlex.join(command + ["--with-study"] * with_study)
