"""Separate a log into the lines of each host, container or rank, and unwrap them.

Three things wrap output: a prefix on each line, a heading above each host's lines, and quoting.
"""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import compress

from cpulab_parsers.hosts.prefixes import MAY_ADD_PREFIXES, PREFIX, Prefixes, family_of, origins_in
from cpulab_parsers.hosts.quoted import Document, Seen
from cpulab_parsers.shell import prompts
from cpulab_parsers.shell.session import Shell
from cpulab_parsers.text import cleaning
from cpulab_parsers.text.parts import Origin, Part, hosts_in, part
from cpulab_parsers.text.patterns import compiled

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


class Separator:
    """Separates one log's blocks, in order."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._prefixes = Prefixes(shell)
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
        return self._parts(lines, numbers, self._shell.own_command + block, is_last)

    def finish(self) -> Iterable[Part]:
        """Return the parts that were waiting for more lines."""
        return self.split("", (), is_last=True) if self.is_inside or self._held[0] else ()

    def _parts(
        self, lines: list[str], numbers: Sequence[int], seen: str, is_last: bool
    ) -> Iterator[Part]:
        prefixes, wrappers = list(map(PREFIX.match, lines)), list(map(_MAY_WRAP.match, lines))
        is_announced = any(prefixes) and any(map(seen.__contains__, MAY_ADD_PREFIXES))
        start = end = 0  # the lines from `start` on are not yet yielded; those to `end` are judged
        stop = len(lines)
        for at, line in enumerate(lines):
            if at >= end and (wrappers[at] or self._document):
                if at + 3 > stop and not is_last and _RULE.fullmatch(line):
                    stop = at
                    break
                yield from self._plain(lines[start:at], numbers[start:at])
                start = end = at + (yield from self._unwrap(lines[at : at + 3], numbers[at]))
            if at >= end and self._section and self._ends_section(line):
                yield from self._plain(lines[start:at], numbers[start:at])
                yield from self._begin_section([])
                start = at
            if at >= end and prefixes[at] and not self._section:
                end = _end_of_stretch(lines, prefixes, wrappers, at)
                stretch = list(filter(None, prefixes[at:end]))
                if is_announced or self._prefixes.may_have(stretch):
                    yield from self._plain(lines[start:at], numbers[start:at])
                    start = at
                    if self._prefixes.command != self._shell.own_command:
                        self._prefixes = Prefixes(self._shell)
                    if self._prefixes.learn(stretch):
                        places, start = list(compress(numbers[at:end], prefixes[at:end])), end
                        yield from map(self._as_cut, self._prefixes.parts(stretch, places))
                if start < end == stop and end - at < _MAX_HELD and not is_last:
                    stop = at
        self._held = (lines[stop:], numbers[stop : len(lines)])
        yield from self._plain(lines[start:stop], numbers[start:stop])
        if is_last:
            yield from self._end_document()
            yield from self._begin_section([])

    def _plain(self, lines: list[str], numbers: Sequence[int]) -> Iterator[Part]:
        """Yield lines as the log's own, or as those of each host of the heading above them."""
        if self._status[0]:  # Ansible puts its remark right after the last output
            lines = [line.removesuffix("non-zero return code") for line in lines]
        origins: Sequence[Origin | None] = self._section or (None,)
        for origin in origins if lines else ():
            yield self._as_cut(part(origin, lines, numbers))

    def _as_cut(self, whole: Part) -> Part:
        is_cut = whole.numbers[-1] == self._cut_line
        return whole._replace(text=whole.text[:-1]) if is_cut else whole

    def _unwrap(self, lines: list[str], number: int) -> Generator[Part, None, int]:
        """Read a heading, a remark or a document's line, and return how many lines that took."""
        line, known = lines[0], self._prefixes.origins
        if self._document and self._document.add(line, number):
            yield from () if self._document.is_open else self._end_document()
            return 1
        yield from self._end_document()
        if _RULE.fullmatch(line) and (hosts := self._hosts_between_rules(lines)):
            yield from self._begin_section(origins_in(hosts))
            return 3
        if lost := _UNREACHABLE.match(line):
            yield Part(origins_in(lost[1] or lost[2])[0], numbers=[number], is_unreachable=True)
        elif result := _RESULT.match(line):
            yield from self._begin_section([])
            self._last_result = result[1] or result[2]
            self._document = Document(line[result.end() :], number, self._seen, self._last_result)
        elif heading := _HEADING.match(line):
            yield from self._begin_section(origins_in(heading["host"] or heading["login"]))
            self._status = int(heading["status"] or heading["code"] or 0), number
            if heading["line"] is not None:  # of `ansible -o`
                lines = re.split(r"\\n| \(stderr\) ", heading["line"].replace("\\r", ""))
                yield from self._plain(lines, [number] * len(lines))
                yield from self._begin_section([])
        elif line in ("STDOUT:", "STDERR:") and self._last_result:  # of Ansible's debug callback
            yield from () if self._section else self._begin_section(origins_in(self._last_result))
        elif (ended := _CONTAINER_ENDED.match(line)) and ended[1] in known:
            yield Part(known[ended[1]], numbers=[number], status=int(ended[2]))
        elif ended := _ENDED.match(line):
            for origin in origins_in(ended[1]):
                yield Part(origin, numbers=[number], status=int(ended[2] or _TIMED_OUT))
        elif tasks := _TASKS_ENDED.match(line):
            for origin in filter(None, map(known.get, hosts_in(f"[{tasks[1]}]"))):
                yield part(origin, [line], [number])
            return 0
        elif _TASK.match(line):
            yield from self._begin_section([])
        elif not self._section and _JSON_START.match(line):
            self._document = Document(line, number, self._seen)
        else:
            return 0
        if self._document and not self._document.is_open:
            yield from self._end_document()
        return 1

    def _end_document(self) -> Iterator[Part]:
        document, self._document = self._document, None
        if document and (outputs := document.outputs()) is not None:
            yield from outputs  # they are whole, even if the log stops right after them
        elif document:
            origin = Origin(document.host, document.host) if document.host else None
            yield self._as_cut(part(origin, document.lines, document.numbers))

    def _begin_section(self, origins: list[Origin]) -> Iterator[Part]:
        """End the last heading's section, and begin one for these hosts, if there are any."""
        status, line = self._status
        for origin in self._section if status else ():
            yield Part(origin, numbers=[line], status=status)
        self._section, self._status, self._has_prompts = origins, (0, 0), None
        yield from (Part(origin, is_new=True) for origin in origins)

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
        is_title = _TITLE.fullmatch(listed[1]) and not _FANS_OUT.search(self._shell.own_command)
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
