"""Separate a log into the lines of each host, container or rank, and unwrap them.

Three things wrap output: a prefix on each line, a heading above each host's lines, and quoting.
"""

import re
from bisect import bisect_left
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import compress, count

from cpulab_parsers.hosts.prefixes import MAY_ADD_PREFIXES, PREFIX, Matches, Prefixes, family_of
from cpulab_parsers.hosts.quoted import Quoted
from cpulab_parsers.shell import prompts
from cpulab_parsers.shell.session import Shell
from cpulab_parsers.text import cleaning
from cpulab_parsers.text.parts import Origin, Part, hosts_in, part
from cpulab_parsers.text.patterns import compiled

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
_MAX_HELD = 300  # lines


class Separator:
    """Separates one log's blocks, in order."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._prefixes = Prefixes(shell)
        self._quoted = Quoted()
        self._last_result: str | None = None  # the host of Ansible's latest
        self._section: list[Origin] = []  # the hosts of the last heading
        self._status = 0  # of the section's command
        self._heading_line = 0
        self._cut_line = 0  # the last, if it has no line end
        self._has_prompts: bool | None = None  # the section is a transcript itself
        self._held: tuple[list[str], list[int]] = ([], [])  # until more shows what they are

    @property
    def is_inside(self) -> bool:
        """Whether the next line is under a host's heading, or in a document."""
        return bool(self._section) or self._quoted.is_open

    def split(self, block: str, numbers: Sequence[int], is_last: bool = False) -> Iterator[Part]:
        """Return a block's parts. Each must have been read before the next is asked for."""
        lines = cleaning.without_margins(block).split("\n")
        if lines[-1]:
            self._cut_line, is_last = numbers[len(lines) - 1], True
        else:
            lines.pop()
        if self._held[0]:
            lines, numbers = self._held[0] + lines, [*self._held[1], *numbers]
            self._held = ([], [])
        parts = self._parts(lines, numbers, self._shell.own_command + block, is_last)
        return map(self._as_cut, parts) if self._cut_line else parts

    def finish(self) -> Iterable[Part]:
        """Return the parts that were waiting for more lines."""
        return self.split("", (), is_last=True) if self.is_inside or self._held[0] else ()

    def _parts(
        self, lines: list[str], numbers: Sequence[int], seen: str, is_last: bool
    ) -> Iterator[Part]:
        prefixes = list(map(PREFIX.match, lines))
        wrappers = list(map(_MAY_WRAP.match, lines))
        is_announced = any(prefixes) and any(map(seen.__contains__, MAY_ADD_PREFIXES))
        start = end = 0  # the lines from `start` on are not wrapped, and not yet yielded
        marked = sorted({*compress(count(), prefixes), *compress(count(), wrappers), len(lines)})
        while (at := end) < len(lines):
            if not self.is_inside:
                at = marked[bisect_left(marked, at)]
                if at == len(lines):
                    break
            end = at + 1
            found: Iterable[Part] | None = None
            if wrappers[at] and _RULE.fullmatch(lines[at]):
                if at + 3 > len(lines) and not is_last:
                    self._held = (lines[at:], list(numbers[at : len(lines)]))
                    break
                yield from self._plain(lines[start:at], numbers[start:at])
                start = at
                if hosts := self._hosts_between_rules(lines[at : at + 3]):
                    found, end = self._begin_section(hosts), at + 3
            elif wrappers[at] or self._quoted.is_open:
                yield from self._plain(lines[start:at], numbers[start:at])
                start, is_taken = at, (yield from self._unwrap(lines[at], numbers[at]))
                if is_taken:
                    start = end
                    continue
            if found is None and self._section and self._ends_section(lines[at]):
                found, end = self._end_section(), at
            elif found is None and prefixes[at] and not self._section:
                end = _end_of_stretch(lines, prefixes, wrappers, at)
                if self._prefixes.may_have(matches := prefixes[at:end], is_announced):
                    yield from self._plain(lines[start:at], numbers[start:at])
                    start = at
                    found = self._prefixes.separate(lines[at:end], matches, numbers[at:end])
                if found is None and end == len(lines) and end - at < _MAX_HELD and not is_last:
                    self._held = (lines[at:], list(numbers[at:end]))
                    break
            if found is not None:
                yield from self._plain(lines[start:at], numbers[start:at])
                yield from found
                start = end
        yield from self._plain(lines[start:at], numbers[start:at])
        if is_last:
            yield from self._quoted.end()
            yield from self._end_section()

    def _plain(self, lines: list[str], numbers: Sequence[int]) -> Iterator[Part]:
        """Yield lines as the log's own, or as those of each host of the heading above them."""
        if lines and self._status:  # Ansible puts its remark right after the last output
            lines = [line.removesuffix("non-zero return code") for line in lines]
        origins: Sequence[Origin | None] = self._section or (None,)
        for origin in origins if lines else ():
            yield part(origin, lines, numbers)

    def _as_cut(self, whole: Part) -> Part:
        is_cut = whole.text and whole.numbers[-1] == self._cut_line and not self._quoted.has_output
        return whole._replace(text=whole.text[:-1]) if is_cut else whole

    def _unwrap(self, line: str, number: int) -> Generator[Part, None, bool]:
        """Read a heading or a line of quoted output. Return False if it is neither."""
        if self._quoted.is_open and self._quoted.goes_on(line):
            yield from self._quoted.add(line, number)
            return True
        yield from self._quoted.end()
        if lost := _UNREACHABLE.match(line):
            host = lost[1] or lost[2]
            yield Part(Origin(host, host), numbers=[number], is_unreachable=True)
        elif result := _RESULT.match(line):
            yield from self._end_section()
            self._last_result = result[1] or result[2]
            yield from self._quoted.begin(line[result.end() :], number, self._last_result)
        elif heading := _HEADING.match(line):
            status = int(heading["status"] or heading["code"] or 0)
            yield from self._begin_section([heading["host"] or heading["login"]], status, number)
            if heading["line"] is not None:  # of `ansible -o`
                lines = re.split(r"\\n| \(stderr\) ", heading["line"].replace("\\r", ""))
                yield from self._plain(lines, [number] * len(lines))
                yield from self._end_section()
        elif line in ("STDOUT:", "STDERR:") and self._last_result:  # of Ansible's debug callback
            if not self._section:
                yield from self._begin_section([self._last_result])
        elif (ended := _CONTAINER_ENDED.match(line)) and ended[1] in self._prefixes.origins:
            yield Part(self._prefixes.origins[ended[1]], numbers=[number], status=int(ended[2]))
        elif ended := _ENDED.match(line):
            status = int(ended[2] or _TIMED_OUT)
            for host in hosts_in(ended[1]):
                yield Part(Origin(host, host), numbers=[number], status=status)
        elif tasks := _TASKS_ENDED.match(line):
            ranks = filter(None, map(self._prefixes.origins.get, hosts_in(f"[{tasks[1]}]")))
            yield from (part(origin, [line], [number]) for origin in ranks)
            return False
        elif _TASK.match(line):
            yield from self._end_section()
        elif not self._section and _JSON_START.match(line):
            yield from self._quoted.begin(line, number)
        else:
            return False
        return True

    def _begin_section(self, hosts: list[str], status: int = 0, line: int = 0) -> Iterator[Part]:
        yield from self._end_section()
        self._section = [Origin(host, host) for host in hosts]
        self._status, self._heading_line, self._has_prompts = status, line, None
        yield from (Part(origin, is_new=True) for origin in self._section)

    def _end_section(self) -> Iterator[Part]:
        section, status = self._section, self._status
        self._section, self._status = [], 0
        for origin in section if status else ():
            yield Part(origin, numbers=[self._heading_line], status=status)

    def _ends_section(self, line: str) -> bool:
        """Return whether a line is the next command at the prompt where the log was made."""
        text = line.strip()
        if self._has_prompts is None and text:
            self._has_prompts = text.startswith(("$ ", "# ", "+ "))
        if "$" not in text and "#" not in text and "%" not in text and "❯" not in text:
            return False
        command = prompts.command_in(text)
        if not command or command == text:
            return False
        is_inner = self._has_prompts and text.startswith(("$ ", "# ", "+ "))
        return bool(_FANS_OUT.search(command)) or not is_inner

    def _hosts_between_rules(self, lines: list[str]) -> list[str]:
        listed = len(lines) == 3 and lines[0] == lines[2] and _HOST_LIST.fullmatch(lines[1])
        is_title = listed and _TITLE.fullmatch(listed[1])
        if not listed or (is_title and not _FANS_OUT.search(self._shell.own_command)):
            return []
        return hosts_in(listed[1])


def _end_of_stretch(lines: list[str], prefixes: Matches, wrappers: Matches, start: int) -> int:
    """Return where the lines that may have one kind of prefix end."""
    family = None
    for end in range(start, len(lines)):
        if match := prefixes[end]:
            own = family_of(match)
            if family and (own != family or (wrappers[end] and own == "colon")):
                return end
            family = own
        elif lines[end].strip():
            return end
    return len(lines)
