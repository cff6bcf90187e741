"""A report taken apart, for article.ipynb to set out in its own order."""

from fnmatch import fnmatch

import pandas as pd

from cpulab.export.notebook import show
from cpulab.report import claims
from cpulab.report.blocks import Plot, Section, Table, frame
from cpulab.report.document import Report
from cpulab.report.sections import comparison
from cpulab.text import join, tr

_MAX_ROWS = 16
_RESULTS = "ranking subject result finding is_swept better machine setup median low high unit n"
_RESULTS += " speedup verdict flags source"


class Article(Report):
    """A `Report` whose figures and tables are shown by name, and whose main results are a frame."""

    def results(self) -> pd.DataFrame:
        """A row for each set-up in each main result. `finding` says who is ahead, if anyone is."""
        analysis, rows = self._analysis, []
        self._use_machines()
        for number, ranking in enumerate(analysis.main.leading):
            work, lead = ranking.case.work, ranking.lead() if ranking.is_compared else None
            about = {"ranking": number, "subject": work.subject.name.lower(), "better": work.better}
            about |= {"finding": lead and claims.leader(analysis, lead)}
            about |= {"is_swept": ranking.case in analysis.main.swept}
            rows += [comparison.row(analysis, ranking, c) | about for c in comparison.in_order(ranking)]
        return frame(rows).reindex(columns=_RESULTS.split())

    def section(self, name: str) -> Section:
        """A section of the page, with its `intro` and `findings`."""
        return self._sections[name]

    def parts(self, *names: str) -> list[Table | Plot]:
        """The figures and tables that the report has of these names, in which `*` is a wildcard."""
        every = [block for section in self._sections.values() for block in section.blocks]
        return [block for name in names for block in every if fnmatch(block.name, name)]

    def exhibit(self, *names: str) -> None:
        """Display those `parts`. A table goes without its column of files and lines."""
        for part in self.parts(*names):
            if isinstance(part, Plot):
                show(part.figure(), part.name, title=part.title)
                continue
            rows = part.frame.drop(columns="Source", errors="ignore").head(_MAX_ROWS)
            some = tr("The first {n} of {all} rows.", n=len(rows), all=len(part.frame))
            note = join(" ", (part.note, some if len(part.frame) > len(rows) else None))
            show(rows, part.name, title=part.title, subtitle=note)
