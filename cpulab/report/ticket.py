"""summary.md: the answer and its main table, short enough to paste into a ticket."""

from collections.abc import Mapping

from cpulab.export import tables
from cpulab.report.blocks import Section
from cpulab.report.facts import Facts
from cpulab.text.appearance import translated

_MAX_ROWS = 12
_LEFT_OUT = ["Source", "Method", "Runs"]


def render(facts: Facts, title: str, sections: Mapping[str, Section]) -> str:
    def text(sentence: str) -> str:
        return tables.escape_markdown(translated(sentence))

    parts = [f"## {text(title)}", " ".join(map(text, sections["answer"].findings))]
    shown = (table for one in sections.values() for table in one.tables if not table.folded)
    if table := next(shown, None):
        frame = table.frame.drop(columns=_LEFT_OUT, errors="ignore")
        parts.append(tables.to_markdown(frame.head(_MAX_ROWS), table.title).rstrip())
        if len(frame) > _MAX_ROWS:
            parts.append(f"report.html has {len(frame) - _MAX_ROWS} more rows.")
    parts.append(text(facts.source_line(facts.data["runs"]["source"].unique())))
    return "\n\n".join(parts) + "\n"
