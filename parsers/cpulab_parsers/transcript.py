"""One pass over a log's lines, handing each to the run that it belongs to."""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from cpulab_parsers import flattened
from cpulab_parsers.errors import Options
from cpulab_parsers.failures import INTERRUPT, Failures
from cpulab_parsers.headings import Outline, heading_in, may_be_heading
from cpulab_parsers.mixing import Mixing
from cpulab_parsers.runs_table import ANY_PROGRAM, add_runs
from cpulab_parsers.shell import labels, messages, prompts
from cpulab_parsers.shell.session import OWN_REMARK
from cpulab_parsers.text.cache import cached_by_line
from cpulab_parsers.text.origins import Origin
from cpulab_parsers.tools.registry import TOOLS
from cpulab_parsers.tools.run import NEVER, Log, Output, Run, pattern
from cpulab_parsers.unread import Unread

_STARTS = [(tool, pattern(tool.START)) for tool in TOOLS]
_ANY_START = pattern("|".join(f"({tool.START})" for tool in TOOLS))
_ANY_FATAL = pattern("|".join(tool.FATAL for tool in TOOLS))
_GLUED = pattern("|".join(tool.GLUED_START for tool in TOOLS if tool.GLUED_START != NEVER))
_GLUED_ROWS = {tool: pattern(tool.GLUED_ROW) for tool in TOOLS}
_TOOL_COMMANDS = prompts.tool_commands(ANY_PROGRAM.pattern)
_INTERRUPTS = pattern(r"^\s*+(?:\^[C\\])++|\^C\s*+$")
_CANNOT_BEGIN = pattern(
    r"(?i:(?:unrecognized|invalid|unknown) (?:option|URL)|(?:unable to|not) (?:connect|resolve)"
    r"|connection to .{1,200} failed)"
)
_OPEN_ECHO = pattern(r"\becho +-e?n|\bprintf ")  # its label may share a line with the output
_LABEL_END = pattern(r"[:=]\s*+|\s++")
_MAX_LABEL_WORDS = 6
_MAX_READ = 2**18  # no tool prints a longer line, and no page flattens more output
_MAX_WAITING = 1000  # closed runs that are not yet listed
_MAX_IGNORED = 2**14
_MAX_PASSED = 100  # unclaimed lines that a run may look back on


class _Candidates(NamedTuple):
    """What a line may be, by its text alone."""

    flattened: list[str] | None  # the lines that were run together into it
    tools: list[type[Run]]  # whose first line it may be
    glued_at: int  # where a tool's first line begins inside it, or 0
    may_be_fatal: bool


class Transcript(Log):
    """Reads the lines of one host, or all of a log that names none."""

    def __init__(
        self, output: Output, origin: Origin | None = None, outer: "Transcript | None" = None
    ) -> None:
        super().__init__(output, origin)
        self.outline: Outline = Outline(outer.outline if outer else None)
        if outer:
            self.shell.follow(outer.shell)
        self.margin = ""  # what stood before the open run's first line, such as "web_1 | "
        self.ignored: deque[int] = deque(maxlen=_MAX_IGNORED)  # lines that told nothing
        self._paused: Run | None = None
        self._closed: list[Run] = []  # not yet in `runs`: their exit status may still come
        self._failures = Failures(self)
        self._mixing = Mixing()
        self._unread = Unread(self)

    @property
    def progress(self) -> tuple[int, int, int]:
        """A value that changes with each command, label or line of a tool that is read."""
        return self.shell.changes, self.output.runs, self.run.last_line if self.run else 0

    def feed(self, block: str, numbers: Sequence[int]) -> None:
        """Read cleaned lines, which stand on these lines of the file.

        Only a log's last block may end without a newline.
        """
        lines = block.split("\n")
        last = lines.pop()
        unusual = "\r" in block or "^C" in block or "^\\" in block
        passed = self._passed
        for self.line, raw in zip(numbers, lines, strict=False):
            text = raw.strip()
            if not text:
                continue
            self.raw = raw
            if unusual or self.margin or len(text) > _MAX_READ:
                self._read_pieces(raw.split("\r"), cut=False)
            elif (run := self.run) is not None and run.feed(text):
                run.last_line = self.line
                passed.clear()
            else:
                self._read_unclaimed(text)
        if last:
            self.line = numbers[len(lines)]
            self._read_pieces(last.split("\r"), cut=True)

    def finish(self) -> None:
        """Close what is open, as at the end of the log or of a command's output."""
        self._close_all()
        self._unread.report(self._failures.notices)
        self._unread, self._failures = Unread(self), Failures(self)

    def end_with_status(self, status: int, line: int, text: str = "") -> None:
        """Take an exit status other than 0, as from `echo $?`, pdsh or Ansible."""
        self.line = line
        failure = messages.failure_of_status(status)
        text = text if text.startswith(OWN_REMARK) else f"exit status {status}"
        self._close_runs()
        if not self._failures.fail_last_statement(self._closed, failure, text):
            self._failures.add(messages.Message(failure), text)
            self._unread.note(text)
        self._close_all()

    def _read_pieces(self, pieces: list[str], cut: bool, restored: bool = False) -> None:
        """Read printed lines that share one line of the file."""
        for position, piece in enumerate(pieces, start=1):
            self.cut = cut and position == len(pieces)
            self.raw = piece.removeprefix(self.margin)
            text = self.raw.strip()
            if len(text) > _MAX_READ:
                message = f"a line of more than {_MAX_READ // 1024} KiB was not read"
                self.report("warning", "long-line", message, self.line)
                continue
            is_interrupted = text.endswith("^C") and not prompts.command_in(text)
            if is_interrupted or text.startswith(("^C", "^\\")):
                self._failures.add(INTERRUPT, "^C")
                self.raw = _INTERRUPTS.sub("", self.raw)
                text = self.raw.strip()
            if not text:
                continue
            if self.run is not None and self.run.feed(text):
                self.run.last_line = self.line
                self._passed.clear()
            else:
                self._read_unclaimed(text, restored)
        while len(pieces) > 1 and self.ignored and self.ignored[-1] == self.line:
            self.ignored.pop()  # only a part of it was

    def _read_unclaimed(self, text: str, restored: bool = False) -> None:
        """Place a line that the open run did not take."""
        if self._paused is not None and self._paused.feed(text):
            run, self.run, self._paused = self.run, self._paused, None
            self._set_aside(run, type(self.run))
        elif (candidates := _candidates(text)).flattened and not restored:
            self._read_pieces(candidates.flattened, self.cut, restored=True)
        elif candidates.tools and self._start_run(text):
            pass
        elif candidates.glued_at:
            self._read_glued(text, candidates.glued_at)
        elif not (self._read_shell(text) or self._read_labelled(text) or self._read_row(text)):
            self._pass_over(text, candidates.may_be_fatal)
            return
        self._passed.clear()

    def _pass_over(self, text: str, may_be_fatal: bool) -> None:
        """Deal with a line that is neither a tool's result nor a command."""
        if self.run is not None and self.run.resembles(text):
            self.report_unreadable(text, self.run)
        elif not (may_be_fatal and self._report_fatal(text)):
            if not (self._failures.read(text) or self._read_heading(text)):
                self.ignored.append(self.line)
            self._unread.note(text)
        self._passed.append((self.line, text))
        del self._passed[:-_MAX_PASSED]

    def _read_heading(self, text: str) -> bool:
        """Take a line as a heading or a date, and return whether it may be part of either."""
        is_date = self.outline.read_date(text, self.line)
        if not may_be_heading(text):
            return is_date
        above = dict(self._passed[-2:])
        if heading := heading_in(self.raw, above.get(self.line - 1), above.get(self.line - 2)):
            self.outline.add(heading, self.line)
            if heading.is_marked and self.run and self.run.complete and not self.run.interleaves:
                self._close_runs()
        return True

    def _report_fatal(self, text: str) -> bool:
        if self.run and self.run.complete and _CANNOT_BEGIN.search(text):
            self._close_runs()  # so it is the next command that failed
        return self._failures.read_fatal(text, self.run or next(reversed(self._closed), None))

    def _read_shell(self, text: str) -> bool:
        if (status := self.shell.status_in(text)) is not None:
            if status:
                self.end_with_status(status, self.line, text)
        elif self.shell.read_command(text, self.line, _TOOL_COMMANDS):
            self.finish()
        elif self.shell.read_label(text):
            self._close_all()
            for notice in self._failures.notices:
                notice.is_past = True
        else:
            self.shell.read_affinity(text)
            return False
        return True

    def _read_glued(self, line: str, start: int) -> None:
        """Read a tool's first line that has a command, a label or a prefix in front of it."""
        is_shell, text = self._read_shell(line[:start].strip()), line[start:]
        margin = "" if is_shell else self.raw[: self.raw.find(text)].rstrip()
        if (self.run is not None and self.run.feed(text)) or self._start_run(text, margin):
            self.margin = margin

    def _read_labelled(self, text: str) -> bool:
        """Read a loop's label and the first line of a run, which `echo -n` put side by side."""
        command = self.shell.command
        if not (command and command.variables and _OPEN_ECHO.search(command.text)):
            return False
        for end in islice(_LABEL_END.finditer(text), _MAX_LABEL_WORDS):
            label, rest = text[: end.end()].strip(), text[end.end() :]
            if labels.label_in(label, command) and self._tool_opened_by(rest):
                return self._read_shell(label) and self._start_run(rest)
        return False

    def _read_row(self, text: str) -> bool:
        """Offer the open run a row that has something else in front of it."""
        if self.run is None:
            return False
        row = _GLUED_ROWS[type(self.run)].search(text)
        return row is not None and self.run.feed(text[row.start() :].strip())

    def _tool_opened_by(self, text: str) -> type[Run] | None:
        return next((tool for tool in _candidates(text).tools if tool.opens(text, self)), None)

    def _start_run(self, text: str, margin: str = "") -> bool:
        if not (tool := self._tool_opened_by(text)):
            return False
        previous, is_full = self.run, len(self._closed) > _MAX_WAITING
        if self._paused and (is_full or self._paused.TOOL == tool.TOOL):
            self._close(self._paused)
            self._paused = None
        if is_full:
            add_runs(self._closed)
            self._closed = []
        self._set_aside(previous, tool)
        self._failures.expect(tool)
        self.run = tool(self, self.output.runs)
        self.run.heading_and_date = self.outline.heading(), self.outline.date(self.line)
        self.output.runs += 1
        self.output.answered.add(self.host)
        self._failures.begin(self.run)
        self._unread.note_run(self.run)
        self._mixing.notice(self.run, previous, text, margin)
        if not self.run.feed(text):
            self.report_unreadable(text, self.run)
        return True

    def _set_aside(self, run: Run | None, tool: type[Run]) -> None:
        """Close a run as a tool begins, or pause it: `perf stat -I` and its work take turns."""
        if run and run.interleaves and run.TOOL != tool.TOOL and not self._paused:
            self._paused = run
        elif run:
            self._close(run)

    def _close_all(self) -> None:
        self._close_runs()
        add_runs(self._closed)
        self._closed = []

    def _close_runs(self) -> None:
        for run in filter(None, (self.run, self._paused)):
            self._close(run)
        self.run, self._paused, self.margin = None, None, ""

    def _close(self, run: Run) -> None:
        run.close()
        self.outline.skip_to(run.last_line)
        self._failures.settle(run)
        self._closed.append(run)


_BLANK = Transcript(Output("", Options()))


@cached_by_line
def begins_output(line: str) -> bool:
    """Return whether a line would begin a run in any log, or is a command at a plain prompt."""
    _BLANK.raw = text = line.strip()
    is_traced = text.startswith("+ ") and prompts.command_in(text)
    is_command = is_traced or (text.startswith("$ ") and text[2:3].isalpha())
    return bool(is_command) or _BLANK._tool_opened_by(text) is not None


@cached_by_line
def _candidates(text: str) -> _Candidates:
    first = _ANY_START.match(text)
    starts = _STARTS[first.lastindex - 1 :] if first and first.lastindex else ()
    glued = _GLUED.search(text, 1)
    return _Candidates(
        flattened.restore_lines(text),
        [tool for tool, start in starts if start.match(text)],
        glued.start() if glued else 0,
        _ANY_FATAL.match(text) is not None,
    )
