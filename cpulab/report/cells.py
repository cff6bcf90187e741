"""A section as the output of a notebook cell."""

from collections.abc import Iterable

from cpulab.export.notebook import prose, show
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.text import join, phrase, tr

_PREFIX = "own-"


def display_section(section: Section, rows: int, figures: int, is_answer: bool) -> None:
    _bullets([*section.findings, *([section.intro] if is_answer and section.intro else [])])
    tables = [table for table in section.tables if not table.folded] or section.tables[:1]
    for block in section.blocks:
        if block in (*section.plots[:figures], *tables):
            display_block(block, _PREFIX + block.name, rows)
    _bullets(list(map(_what_to_run, section.gaps)))


def _what_to_run(gap: Gap) -> str:
    needs = tr("**{subject}** needs {needs}.", subject=phrase(gap.subject), needs=phrase(gap.needs))
    return join(" ", (needs, gap.command and tr("Run {command:code}.", command=gap.command)))


def display_block(block: Table | Plot, name: str, rows: int, without: Iterable[str] = ()) -> None:
    """Display a figure, or a table's first rows `without` some of its columns."""
    if isinstance(block, Plot):
        return show(block.figure(), name, title=block.title)
    more = len(block.frame) - rows
    rest = tr("The report has {n} more rows.", n=more) if more > 0 else None
    head = block.frame.head(rows).drop(columns=list(without), errors="ignore")
    return show(head, name, title=block.title, subtitle=block.note, source=rest)


def _bullets(lines: list[str]) -> None:
    if lines:
        prose(join("\n", (tr("- {line}", line=line) for line in lines)))
