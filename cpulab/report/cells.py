"""A section as the output of a notebook cell."""

from IPython.display import display

from cpulab.export.notebook import show
from cpulab.export.tables import escape_markdown
from cpulab.report import words
from cpulab.report.blocks import Gap, Section, Table
from cpulab.text.appearance import translated

_PREFIX = "own-"


def display_section(section: Section, rows: int, figures: int) -> None:
    _bullets([escape_markdown(translated(finding)) for finding in section.findings])
    open_tables = [table for table in section.tables if not table.folded] or section.tables[:1]
    for block in section.blocks:
        if isinstance(block, Table):
            if block in open_tables:
                _show_table(block, rows)
        elif block in section.plots[:figures]:
            show(block.figure(), _PREFIX + block.name, title=block.title)
    _bullets([_what_to_run(gap) for gap in section.gaps])


def _show_table(table: Table, rows: int) -> None:
    more = len(table.frame) - rows
    rest = f"The report has {words.count(more, 'more row')}." if more > 0 else None
    head = table.frame.head(rows)
    show(head, _PREFIX + table.name, title=table.title, subtitle=table.note, source=rest)


def _what_to_run(gap: Gap) -> str:
    command = f" Run: `{gap.command}`" if gap.command else ""
    return f"**{gap.subject}** needs {escape_markdown(gap.needs)}.{command}"


def _bullets(lines: list[str]) -> None:
    if lines:
        text = "\n".join(f"- {line}" for line in lines)
        display({"text/markdown": text, "text/plain": text}, raw=True)
