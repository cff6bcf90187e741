"""A report taken apart, for article.ipynb to set out in its own order."""

from fnmatch import fnmatch

import pandas as pd

from cpulab.report import claims
from cpulab.report.blocks import Plot, Section, Table, frame
from cpulab.report.cells import display_block
from cpulab.report.document import Report
from cpulab.report.sections.comparison import row

_RESULTS = "ranking subject result finding is_swept machine setup median low high unit better n"


class Article(Report):
    """A `Report` whose figures and tables are shown by name, and whose main results are a frame."""

    def results(self) -> pd.DataFrame:
        """A row for each set-up in each main result. `finding` says who is ahead, if anyone is."""
        analysis, rows = self._analysis, []
        self._use_machines()
        for number, ranking in enumerate(analysis.main.leading):
            work, lead = ranking.case.work, ranking.lead() if ranking.decisions else None
            about = {"ranking": number, "subject": work.subject.name.lower(), "better": work.better}
            about |= {"finding": lead and claims.leader(analysis, lead)}
            about |= {"is_swept": ranking.case in analysis.main.swept}
            rows += [row(analysis, ranking, entry) | about for entry in ranking.in_order]
        return frame(rows).reindex(columns=[*_RESULTS.split(), "speedup", "verdict", "flags"])

    @property
    def machines(self) -> list[str]:
        """The ids of the machines to show one by one: all, or a large fleet's examples."""
        analysis = self._analysis
        return analysis.examples if analysis.fleet.is_large else list(analysis.names)

    def source(self, runs: pd.DataFrame) -> str:
        """The line that credits the logs in this frame's `source` column."""
        return self._analysis.source_line(runs["source"])

    def section(self, name: str) -> Section:
        """A section of the page, with its `intro` and `findings`."""
        return self._sections[name]

    def parts(self, *names: str) -> list[Table | Plot]:
        """The figures and tables that the report has of these names, in which `*` is a wildcard."""
        every = [block for section in self._sections.values() for block in section.blocks]
        return [block for name in names for block in every if fnmatch(block.name, name)]

    def exhibit(self, *names: str) -> None:
        """Display those `parts`. The files and lines of a table's rows are left to the page."""
        for part in self.parts(*names):
            display_block(part, part.name, rows=20, without=["Source"])
