"""The headings and the date that stand above a run in its log."""

import json
import re
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from cpulab_parsers.shell import masking
from cpulab_parsers.text import dates
from cpulab_parsers.text.patterns import compiled

_MACHINE = r"server|host(?:[ _]?name)?|machine|node|instance(?:[ _]type)?"
_SUBJECT = (
    r"config(?:uration)?|set-?up|variant|build|profile|label|scenario|case|test|benchmark|workload"
    r"|phase|run|iteration|round|trial"
)
_TITLE = r"([\w(\[\"'].{0,99}?)"
_RULE = r"-{4,}+|={4,}+|\*{4,}+|#{4,}+|~{4,}+"
# Each form but the rule has two groups: its marks and its title.
_HEADING = compiled(
    rf"{_RULE}|(#{{1,6}}+) ++{_TITLE}(?<![.#])"  # Markdown's, or a comment
    rf"|([-=*#~+>]{{2,}}+) *+{_TITLE} *+[-=*#~+<]{{2,}}+"
    rf"|(={{2,}}+>?|-{{3,}}+|\*{{3,}}+) ++{_TITLE}"
    rf"|(?=((?i:{_MACHINE}|{_SUBJECT})) ?[:=] *+[\w(\[]){_TITLE}"
)
# Tools rule off their sentences and tables too.
_PLAIN_TITLE = compiled(r"(?!.* = )\w\S{0,40}+(?: \S{1,40}+){0,6}+(?<!\.)")
_OWN_COMMENT = compiled(r"# (?:cpulab collect:|started on )")  # the second is perf's
_MAX_COMMENT_WORDS = 6  # a longer comment is prose
_MAX_DEPTH = 8
_KEPT_STAMPS = 1000  # for the lines that are held back until the next block


class Heading(NamedTuple):
    """A heading. Those of one style are on one level, and a new style begins a level below."""

    style: str
    title: str

    @property
    def is_label(self) -> bool:
        """Whether it has the form `Server: alder`."""
        return self.style[0].isalpha()

    @property
    def is_marked(self) -> bool:
        """Whether its marks show that it is no comment, and no line of a tool's own."""
        return not self.is_label and self.style != "#" and self.style[0] != "_"


may_be_heading = _HEADING.fullmatch  # or the rule under one


def heading_in(line: str, above: str | None = None, overline: str | None = None) -> Heading | None:
    """Return the heading that a line is, or that it underlines, given the two lines above it."""
    is_indented, text = line[0].isspace(), line.strip()
    if not (match := _HEADING.fullmatch(text)) or _OWN_COMMENT.match(text):
        return None
    if not match.lastindex:
        if not above or not _PLAIN_TITLE.fullmatch(above) or heading_in(above):
            return None
        is_ruled = overline == text or abs(len(above) - len(text)) <= 3
        return Heading(f"_{text[0]}", above) if is_ruled else None
    marks, title = match[match.lastindex - 1].lower(), " ".join(match[match.lastindex].split())
    is_prose = marks == "#" and title.count(" ") >= _MAX_COMMENT_WORDS
    if is_prose or (is_indented and marks[0].isalpha()):  # a field of some tool's output
        return None
    # A rule that is padded to a width has no fixed length.
    return Heading(marks if marks[0].isalpha() else marks[:6], title)


class Outline:
    """Where the reading of one host's lines stands among their headings and dates."""

    def __init__(self, outer: "Outline | None" = None) -> None:
        self._outer = outer  # of the lines around this host's
        self._open: list[Heading] = []
        self._new: list[tuple[int, Heading]] = []  # since the last run began, with their lines
        self._announced = (0, "")  # a line, and the text of its date
        self._stamps: list[tuple[int, str]] = []  # of the block that is being read

    def add(self, heading: Heading, line: int) -> None:
        """Take a heading, which counts once it proves to be no part of a tool's output."""
        self._new.append((line, heading))
        if len(self._new) > 10 * _MAX_DEPTH:
            self._enter(self._new.pop(0)[1])

    def read_date(self, text: str, line: int) -> bool:
        """Take the date that a line announces, and return whether it does."""
        if is_date := dates.is_announced(text):
            self._announced = (line, text)
        return is_date

    def read_stamps(self, block: str, numbers: Sequence[int]) -> None:
        """Take the time stamps of the next block, before they are removed from its lines."""
        self._stamps = self._stamps[-_KEPT_STAMPS:] + dates.stamps(block, numbers)

    def skip_to(self, line: int) -> None:
        """Forget the headings above a line of a run that had already begun: they were its own."""
        self._new = [new for new in self._new if new[0] > line]

    def heading(self) -> str | None:
        """Return the titles above a run that begins here, outermost first, as a JSON list."""
        return _encoded(titles) if (titles := self._titles()) else None

    def date(self, line: int) -> str | None:
        """Return the date of a run that begins on this line."""
        return dates.date_in(self._latest_date(line)[1])

    def _latest_date(self, line: int) -> tuple[int, str]:
        at = bisect(self._stamps, (line + 1,))
        outer = self._outer._latest_date(line) if self._outer else (0, "")
        return max(self._announced, outer, *self._stamps[max(at - 1, 0) : at])

    def _titles(self) -> tuple[str, ...]:
        for _, heading in self._new:
            self._enter(heading)
        self._new.clear()
        outer = self._outer._titles() if self._outer else ()
        return (*outer, *(heading.title for heading in self._open))

    def _enter(self, new: Heading) -> None:
        level = next((at for at, old in enumerate(self._open) if _ends(new, old)), _MAX_DEPTH)
        # A machine's name holds until the next one, and the labels of one block stand side by side.
        kept = [
            old
            for old in self._open[level + 1 :]
            if old.is_label and (new.is_label or re.fullmatch(_MACHINE, old.style))
        ]
        self._open[level:] = [new, *kept] if new.is_label else [*kept, new]


def _ends(new: Heading, old: Heading) -> bool:
    is_markdown_above = re.fullmatch("##+", new.style) and old.style.startswith(new.style)
    return new.style == old.style or bool(is_markdown_above)


@lru_cache(maxsize=256)
def _encoded(titles: tuple[str, ...]) -> str:
    masked = [masking.mask(title, is_command=False) for title in titles]
    return json.dumps(masked, ensure_ascii=False)
