"""Separate a log into the lines of each host, container or rank, and unwrap them.

Three things wrap output: a prefix on each line, a heading above each host's lines, and quoting.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import compress, count
from typing import Self

from cpulab_parsers.hosts.prefixes import MAY_ADD_PREFIXES, PREFIX, Prefixes, family_of
from cpulab_parsers.hosts.quoted import Document, Seen
from cpulab_parsers.shell import prompts
from cpulab_parsers.text import cleaning
from cpulab_parsers.text.origins import Origin, hosts_in
from cpulab_parsers.text.patterns import compiled
from cpulab_parsers.transcript import Transcript

Matches = Sequence[re.Match[str] | None]

_HOST = r"[\w.:@-]{1,100}+"
_RULE = compiled(r"-{15,16}")  # above and below a heading of clush -b or dshbak
_HOST_LIST = compiled(r"(\w[\w.,/\[\]-]*+)(?: \(\d++\))?")
# People put titles between rules too.
_TITLE = compiled(
    r"[A-Z][A-Za-z]*+|cpu|memory|disk|results?|summary|test|run|lscpu|sysbench|stream|perf|openssl"
)
_HEADING = compiled(
    rf"(?P<host>{_HOST})(?: -> \S++)? \| [A-Z]++!? \| rc=(?P<status>-?\d{{1,3}}) "
    r"(?:>>|\| \(stdout\) ?(?P<line>.*))$"
    rf"|\[\d++\] (?:[\d:]{{8}} )?\[(?:SUCCESS|FAILURE)\] (?:\w++@)?(?P<login>[\w.-]++)"  # pssh
    r"(?::\d++)?(?: Exited with error code (?P<code>\d{1,3}))?"
)
_RESULT = compiled(
    rf"(?:({_HOST})(?: -> \S++)? \| [A-Z]++!?"
    rf"|(?:ok|changed|fatal|failed): \[({_HOST})(?: -> [^\]]++)?\]"
    r"(?:: [A-Z]++!)?(?: (?:=> )?\(item=.*?\))?) => ?(?=\{|$|changed=)"
)
_UNREACHABLE = compiled(rf"({_HOST}) \| UNREACHABLE!|fatal: \[({_HOST})\]: UNREACHABLE!")
_ENDED = compiled(
    r"(?:pdsh@[^\s:]++|clush): ([\w.,\[\]-]++)(?: \(\d++\))?: "
    r"(?:(?:\S++ )?exited with exit code (\d{1,3})|command timeout)"
)
_CONTAINER_ENDED = compiled(r"([\w.-]++) exited with code (\d{1,3})$")  # compose
_TASKS_ENDED = compiled(r"srun: error: \S++ tasks? ([\d,-]++): ")
_TASK = compiled(r"(?:TASK|PLAY|RUNNING HANDLER) (?:\[|RECAP)")
_JSON_START = compiled(
    r'\s*+(?:[{\[]$|"[\w.]++": \[$|".*\\n|\[?\{.*(?:\\n|"(?:std|msg|log|(?i:message))))'
)
# A quick test for the lines that one of the above may match.
_MAY_WRAP = compiled(
    r"-{15,16}$|\S++ (?:\| [A-Z]{6}|-> |exited with)|\[\d++\] [\d: ]*+\[[SF]|STDOUT:$|STDERR:$"
    rf"|(?:ok|changed|fatal|failed): \[|pdsh@|clush: |srun: error"
    rf"|{_TASK.pattern}|{_JSON_START.pattern}"
)
_TIMED_OUT = 124  # the exit status of `timeout`
_FANS_OUT = compiled(r"\b(?:pdsh|clush|ansible|ansible-playbook|pssh|parallel-ssh|dshbak)\b")
_PLAIN_PROMPTS = ("$ ", "# ", "+ ")
_PROMPT_MARK = compiled("[$#%❯]")
_MAX_HELD = 300  # lines
_MAX_ORIGINS = 10_000  # under one command
_MAX_DEPTH = 3  # wrappers inside one another, as a container's lines under pdsh


class Separator:
    """Reads the lines that nothing wraps, and hands the others to an inner one for each origin."""

    def __init__(self, log: Transcript, outer: Self | None = None) -> None:
        self.log = log
        self.hosts: dict[str | None, int] = {}  # the first line of each; None for other origins
        self._depth: int = outer._depth + 1 if outer else 0
        self._inner: dict[str, Self] = {}
        self._changes = 0  # of the shell, when the inner ones took their command from it
        self._prefixes = Prefixes(log.shell)
        self._document: Document | None = None
        self._seen: Seen = {}
        self._last_result: str | None = None  # the host of Ansible's latest
        self._section: list[Origin] = []  # the hosts of the last heading
        self._status = (0, 0)  # of the section's command, and the line that gives it
        self._cut_line = 0  # the last, if it has no line end
        self._has_prompts: bool | None = None  # the section is a transcript itself
        self._held: tuple[list[str], Sequence[int]] = ([], [])  # until more shows what they are

    @property
    def is_inside(self) -> bool:
        """Whether the next line is under a host's heading, or in a document."""
        return bool(self._section or self._document)

    def read(self, block: str, numbers: Sequence[int]) -> None:
        """Read cleaned lines, which stand on these lines of the file."""
        self.log.outline.read_stamps(block, numbers)
        if self._depth == _MAX_DEPTH:
            self.log.feed(block, numbers)
        else:
            self._separate(block, numbers, is_last=not block.endswith("\n"))

    def close(self) -> None:
        """Read what was held back, and close what is open."""
        self._flush()
        self._close_inner(*self._inner)
        self.log.finish()

    def _flush(self) -> None:
        if self.is_inside or self._held[0]:
            self._separate("", (), is_last=True)

    def _separate(self, block: str, numbers: Sequence[int], is_last: bool) -> None:
        lines = cleaning.without_margins(block).split("\n")
        if lines[-1]:
            self._cut_line = numbers[len(lines) - 1]
        else:
            lines.pop()
        if self._held[0]:
            lines, numbers = self._held[0] + lines, [*self._held[1], *numbers]
        prefixes, wrappers = list(map(PREFIX.match, lines)), list(map(_MAY_WRAP.match, lines))
        seen = self.log.shell.own_command + block
        is_announced = any(prefixes) and any(map(seen.__contains__, MAY_ADD_PREFIXES))
        start = end = 0  # the lines from `start` on are not yet read; those to `end` are judged
        stop = len(lines)  # those from here on are held back
        for at in range(stop) if self.is_inside or any(wrappers) else compress(count(), prefixes):
            if at >= end and (wrappers[at] or self._document):
                if at + 3 > stop and not is_last and _RULE.fullmatch(lines[at]):
                    stop = at
                    break
                self._read_plain(lines[start:at], numbers[start:at])
                start = end = at + self._unwrap(lines[at : at + 3], numbers[at])
            if at >= end and self._section and self._ends_section(lines[at]):
                self._read_plain(lines[start:at], numbers[start:at])
                self._begin_section([])
                start = at
            if at >= end and prefixes[at] and not self._section:
                end = _end_of_stretch(lines, prefixes, wrappers, at)
                stretch = list(filter(None, prefixes[at:end]))
                if is_announced or self._prefixes.may_have(stretch):
                    self._read_plain(lines[start:at], numbers[start:at])
                    places = compress(numbers[at:end], prefixes[at:end])
                    start = end if self._read_prefixed(stretch, places) else at
                if start < end == stop and end - at < _MAX_HELD and not is_last:
                    stop = at
        self._held = (lines[stop:], numbers[stop : len(lines)])
        self._read_plain(lines[start:stop], numbers[start:stop])
        if is_last:
            self._end_document()
            self._begin_section([])

    def _read_prefixed(self, stretch: list[re.Match[str]], numbers: Iterator[int]) -> bool:
        """Read lines that look as if they had prefixes, and return whether they have."""
        if self._prefixes.command != self.log.shell.own_command:
            self._prefixes = Prefixes(self.log.shell)
        if has_prefixes := self._prefixes.learn(stretch):
            for group in self._prefixes.groups(stretch, numbers):
                self._hand_over(*group)
        return has_prefixes

    def _read_plain(self, lines: list[str], numbers: Sequence[int]) -> None:
        """Read lines as the log's own, or as those of each host of the heading above them."""
        if self._status[0]:  # Ansible puts its remark right after the last output
            lines = [line.removesuffix("non-zero return code") for line in lines]
        origins: Sequence[Origin | None] = self._section or (None,)
        for origin in origins if lines else ():
            self._hand_over(origin, lines, numbers)

    def _hand_over(
        self, origin: Origin | None, lines: Sequence[str], numbers: Sequence[int]
    ) -> None:
        text = "\n".join(lines) + ("" if numbers[-1] == self._cut_line else "\n")
        if origin:
            self._inner_for(origin, numbers[0]).read(text, numbers)
        else:
            self.log.feed(text, numbers)

    def _inner_for(self, origin: Origin, line: int = 0, is_new: bool = False) -> Self:
        """Return the reader of an origin that printed this line, or that begins a new command."""
        log = self.log
        if self._changes != log.shell.changes:
            self._changes = log.shell.changes
            self._close_inner(*self._inner)
        elif is_new and origin.name in self._inner:
            self._close_inner(origin.name)
        if origin.name not in self._inner:
            if len(self._inner) == _MAX_ORIGINS:
                self._close_inner(next(iter(self._inner)))
            # The outermost machine counts: what a host prints behind a prefix of its own is its.
            whole = Origin(f"{log.prefix or ''} {origin.name}".strip(), log.host or origin.host)
            self._inner[origin.name] = type(self)(Transcript(log.output, whole, log), self)
        if line and len(self.hosts) < _MAX_ORIGINS:
            self.hosts.setdefault(origin.host, line)
        return self._inner[origin.name]

    def _close_inner(self, *names: str) -> None:
        for name in names:
            self._inner.pop(name).close()

    def _end_with_status(self, origins: list[Origin], status: int, line: int) -> None:
        for origin in origins if status else ():
            inner = self._inner_for(origin, line)
            inner._flush()
            inner.log.end_with_status(status, line)

    def _unwrap(self, lines: list[str], number: int) -> int:
        """Read a heading, a remark or a document's line, and return how many lines that took."""
        line, known = lines[0], self._prefixes.origins
        if self._document and self._document.add(line, number):
            if not self._document.is_open:
                self._end_document()
            return 1
        self._end_document()
        if _RULE.fullmatch(line) and (hosts := self._hosts_between_rules(lines)):
            self._begin_section(hosts_in(hosts))
            return 3
        if lost := _UNREACHABLE.match(line):
            log = self._inner_for(hosts_in(host := lost[1] or lost[2])[0], number).log
            message = f"{host} could not be reached, so it has no results"
            log.report("warning", "failed-run", message, number)
        elif result := _RESULT.match(line):
            self._begin_section([])
            self._last_result = result[1] or result[2]
            self._document = Document(line[result.end() :], number, self._seen, self._last_result)
        elif heading := _HEADING.match(line):
            self._begin_section(hosts_in(heading["host"] or heading["login"]))
            self._status = int(heading["status"] or heading["code"] or 0), number
            if heading["line"] is not None:  # of `ansible -o`
                lines = re.split(r"\\n| \(stderr\) ", heading["line"].replace("\\r", ""))
                self._read_plain(lines, [number] * len(lines))
                self._begin_section([])
        elif line in ("STDOUT:", "STDERR:") and self._last_result:  # of Ansible's debug callback
            if not self._section:
                self._begin_section(hosts_in(self._last_result))
        elif (ended := _CONTAINER_ENDED.match(line)) and ended[1] in known:
            self._end_with_status([known[ended[1]]], int(ended[2]), number)
        elif ended := _ENDED.match(line):
            self._end_with_status(hosts_in(ended[1]), int(ended[2] or _TIMED_OUT), number)
        elif tasks := _TASKS_ENDED.match(line):
            for rank in hosts_in(f"[{tasks[1]}]"):
                if rank.name in known:
                    self._hand_over(known[rank.name], [line], [number])
            return 0
        elif _TASK.match(line):
            self._begin_section([])
        elif not self._section and _JSON_START.match(line):
            self._document = Document(line, number, self._seen)
        else:
            return 0
        if self._document and not self._document.is_open:
            self._end_document()
        return 1

    def _end_document(self) -> None:
        document, self._document = self._document, None
        if document and (outputs := document.outputs()) is not None:
            for host, text, numbers, is_new, status in outputs:
                origin = Origin(host or "", host)
                # The text is whole, even if the log stops right after it.
                self._inner_for(origin, numbers[0], is_new).read(text, numbers)
                self._end_with_status([origin], status, numbers[-1])
        elif document:
            printer = Origin(document.host, document.host) if document.host else None
            self._hand_over(printer, document.lines, document.numbers)

    def _begin_section(self, origins: list[Origin]) -> None:
        """End the last heading's section, and begin one for these hosts, if there are any."""
        self._end_with_status(self._section, *self._status)
        self._section, self._status, self._has_prompts = origins, (0, 0), None
        for origin in origins:
            self._inner_for(origin, is_new=True)

    def _ends_section(self, line: str) -> bool:
        """Return whether a line is the next command at the prompt where the log was made."""
        text = line.strip()
        if self._has_prompts is None and text:
            self._has_prompts = text.startswith(_PLAIN_PROMPTS)
        command = prompts.command_in(text) if _PROMPT_MARK.search(text) else None
        if not command or command == text:
            return False
        is_inner = self._has_prompts and text.startswith(_PLAIN_PROMPTS)
        return bool(_FANS_OUT.search(command)) or not is_inner

    def _hosts_between_rules(self, lines: list[str]) -> str | None:
        if not (listed := lines[2:] == lines[:1] and _HOST_LIST.fullmatch(lines[1])):
            return None
        is_title = _TITLE.fullmatch(listed[1]) and not _FANS_OUT.search(self.log.shell.own_command)
        return None if is_title else listed[1]


def _end_of_stretch(lines: list[str], prefixes: Matches, wrappers: Matches, start: int) -> int:
    """Return where the lines that may have one kind of prefix end."""
    first = None
    for end in range(start, len(lines)):
        if match := prefixes[end]:
            family = family_of(match)
            if first and (family != first or (wrappers[end] and family == "colon")):
                return end
            first = family
        elif lines[end].strip():
            return end
    return len(lines)
