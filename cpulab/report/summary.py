"""summary.md: the answer and its main table, short enough to paste into a ticket."""

from cpulab.export import tables
from cpulab.report.blocks import Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.sections import comparison, fleet, sizing
from cpulab.text import tr, translated

_MAX_ROWS = 12


def render(analysis: LabelledAnalysis, title: str, answer: Section) -> str:
    def text(sentence: str) -> str:
        return tables.escape_markdown(translated(sentence))

    parts = [f"## {text(title)}", " ".join(map(text, answer.findings)), text(answer.intro)]
    table = _main_table(analysis)
    if len(table.frame):
        parts.append(tables.to_markdown(table.frame.head(_MAX_ROWS), table.title).rstrip())
    if len(table.frame) > _MAX_ROWS:
        parts.append(text(tr("The report has {n} more rows.", n=len(table.frame) - _MAX_ROWS)))
    parts.append(text(analysis.source_line(analysis.data["runs"]["source"].unique())))
    return "\n\n".join(filter(None, parts)) + "\n"


def _main_table(analysis: LabelledAnalysis) -> Table:
    if analysis.answer.purchase and not analysis.answer.failures:
        return sizing.servers(analysis, analysis.answer.purchase)
    if analysis.answer.is_about_outliers and analysis.fleet.outliers:
        return fleet.outliers_table(analysis)
    return comparison.main_table(analysis)
