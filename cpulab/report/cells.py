"""A section as the output of a notebook cell."""

from cpulab.export.notebook import prose, show
from cpulab.report.blocks import Gap, Plot, Section
from cpulab.text import join, tr
from cpulab.text.language import phrase

_PREFIX = "own-"


def display_section(section: Section, rows: int, figures: int, is_answer: bool) -> None:
    _bullets([*section.findings, *([section.intro] if is_answer and section.intro else [])])
    tables = [table for table in section.tables if not table.folded] or section.tables[:1]
    for block in section.blocks:
        if isinstance(block, Plot):
            if block in section.plots[:figures]:
                show(block.figure(), _PREFIX + block.name, title=block.title)
        elif block in tables:
            more = len(block.frame) - rows
            rest = tr("The report has {n} more rows.", n=more) if more > 0 else None
            head, name = block.frame.head(rows), _PREFIX + block.name
            show(head, name, title=block.title, subtitle=block.note, source=rest)
    _bullets(list(map(_what_to_run, section.gaps)))


def _what_to_run(gap: Gap) -> str:
    needs = tr("**{subject}** needs {needs}.", subject=phrase(gap.subject), needs=phrase(gap.needs))
    return join(" ", (needs, gap.command and tr("Run {command:code}.", command=gap.command)))


def _bullets(lines: list[str]) -> None:
    if lines:
        prose(join("\n", (tr("- {line}", line=line) for line in lines)))
