"""One pass over a log's lines, handing each to the run that it belongs to."""

import re
from functools import lru_cache
from itertools import islice

from cpulab.parsers import flattened
from cpulab.parsers.errors import Options
from cpulab.parsers.shell import labels, launches
from cpulab.parsers.text import cleaning
from cpulab.parsers.tools.registry import TOOLS
from cpulab.parsers.tools.run import NEVER, Log, Run, pattern

_STARTS = [(tool, pattern(tool.START)) for tool in TOOLS]
_ANY_START = pattern("|".join(f"({tool.START})" for tool in TOOLS))
_ANY_FATAL = pattern("|".join(tool.FATAL for tool in TOOLS))
_GLUED = pattern("|".join(tool.GLUED_START for tool in TOOLS if tool.GLUED_START != NEVER))
_GLUED_ROWS = {tool: pattern(tool.GLUED_ROW) for tool in TOOLS}
_OPEN_ECHO = pattern(r"\becho +-e?n|\bprintf ")  # its label may share a line with the output
_LABEL_END = pattern(r"[:=]\s*+|\s++")
_MOST_LABEL_WORDS = 6
_LONGEST_READ = 2**18  # no tool prints a longer line, and no page flattens a longer listing
_MOST_INTERLEAVED = 1000  # runs in the middle of another
_MOST_PASSED = 100  # unclaimed lines that a run may look back on


class Transcript(Log):
    """Reads one log. Rows gather in `rows` until the caller takes them."""

    def __init__(self, source: str, options: Options) -> None:
        super().__init__(source, options)
        self.margin = ""  # what stood before the open run's first line, such as "web_1 | "
        self._paused: Run | None = None
        self._waiting: list[Run] = []  # closed, but not before the paused one in `runs`
        self._run_count = 0

    def feed(self, block: str) -> None:
        """Read cleaned lines. Only a log's last block may end without a newline."""
        lines = cleaning.without_margins(block).split("\n")
        last = lines.pop()
        redrawn = "\r" in block
        for raw in lines:
            self.line += 1
            text = raw.strip()
            if not text:
                continue
            self.raw = raw
            if redrawn or self.margin or len(text) > _LONGEST_READ:
                self._read_pieces(raw.split("\r"), cut=False)
            elif self.run is not None and self.run.feed(text):
                self._claimed = self.line
            else:
                self._read_unclaimed(text)
        if last:
            self.line += 1
            self._read_pieces(last.split("\r"), cut=True)

    def finish(self) -> None:
        """Close what is open at the end of the log."""
        self._close_all()
        if not self._run_count:
            cause = "holds no output of a tool that cpulab reads" if self.line else "is empty"
            self.report("warning", "unrecognised", f"the file {cause}")

    def _read_pieces(self, pieces: list[str], cut: bool, restored: bool = False) -> None:
        """Read printed lines that share one line of the file."""
        for position, piece in enumerate(pieces, start=1):
            self.cut = cut and position == len(pieces)
            self.raw = piece.removeprefix(self.margin)
            text = self.raw.strip()
            if len(text) > _LONGEST_READ:
                message = f"a line of more than {_LONGEST_READ // 1024} KiB was not read"
                self.report("warning", "long-line", message, self.line)
                continue
            if not text:
                continue
            if self.run is not None and self.run.feed(text):
                self._claimed = self.line
            else:
                self._read_unclaimed(text, restored)

    def _read_unclaimed(self, text: str, restored: bool = False) -> None:
        """Place a line that the open run did not take."""
        if self._paused is not None and self._paused.feed(text):
            self._resume()
        elif not restored and (lines := flattened.restore_lines(text)):
            self._read_pieces(lines, self.cut, restored=True)
        elif self._start_run(text):
            pass
        elif glued := _GLUED.search(text, 1):
            self._read_glued(text[: glued.start()], text[glued.start() :])
        elif not (self._read_shell(text) or self._read_labelled(text) or self._read_row(text)):
            if self.run is not None and self.run.resembles(text):
                self.report_unreadable(text, self.run)
            elif _ANY_FATAL.match(text):
                self._report_fatal(text)
            self._passed.append((self.line, text))
            del self._passed[:-_MOST_PASSED]
            return
        self._claimed = self.line

    def _report_fatal(self, text: str) -> None:
        """Report an error that is the open run's, or that of a program in the command."""
        if self.run is not None and re.match(self.run.FATAL, text):
            self.report("error", "tool-error", self.quote(text), self.line, self.run.number)
            self.run.failure = self.run.failure or "failed"
        elif any(re.match(tool.FATAL, text) and self.shell.runs_program(tool) for tool in TOOLS):
            self.report("error", "tool-error", self.quote(text), self.line)

    def _read_shell(self, text: str) -> bool:
        if self.shell.read_command(text, self.line) or self.shell.read_label(text):
            self._close_all()
            return True
        self.shell.read_affinity(text)
        return False

    def _read_glued(self, head: str, text: str) -> None:
        is_shell = self._read_shell(head.strip())
        if (self.run is not None and self.run.feed(text)) or self._start_run(text):
            self.margin = "" if is_shell else self.raw[: self.raw.find(text)].rstrip()

    def _read_labelled(self, text: str) -> bool:
        """Read a loop's label and the first line of a run, which `echo -n` put side by side."""
        command = self.shell.command
        if not (command and command.variables and _echoes_openly(command.text)):
            return False
        for end in islice(_LABEL_END.finditer(text), _MOST_LABEL_WORDS):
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
        first = _ANY_START.match(text)
        if first and first.lastindex:
            for tool, start in _STARTS[first.lastindex - 1 :]:
                if start.match(text) and tool.opens(text, self):
                    return tool
        return None

    def _start_run(self, text: str) -> bool:
        tool = self._tool_opened_by(text)
        if tool is None:
            return False
        self._make_way_for(tool)
        self.run = tool(self, self._run_count)
        self._run_count += 1
        if not self.run.feed(text):
            self.report_unreadable(text, self.run)
        return True

    def _make_way_for(self, tool: type[Run]) -> None:
        """Close the open run, or pause it: `perf stat -I` and its workload print in turns."""
        paused, run = self._paused, self.run
        if paused and (paused.TOOL == tool.TOOL or len(self._waiting) > _MOST_INTERLEAVED):
            self._paused = None
            self._close(paused)
        if run and run.interleaves and run.TOOL != tool.TOOL and not self._paused:
            self._paused = run
        elif run:
            self._close(run)

    def _resume(self) -> None:
        run, self.run, self._paused = self.run, self._paused, self.run
        if run and not run.interleaves:
            self._paused = None
            self._close(run)

    def _close_all(self) -> None:
        while self.run:
            run, self.run, self._paused = self.run, self._paused, None
            self._close(run)
        self.margin = ""

    def _close(self, run: Run) -> None:
        """Close a run, and list it in `runs` once all that began before it are closed too."""
        run.close()
        self._waiting.append(run)
        others = [other for other in (self.run, self._paused) if other and other is not run]
        if any(other not in self._waiting for other in others):
            return
        for closed in sorted(self._waiting, key=lambda closed: closed.number):
            command = closed.command
            text, iterations = (command.text, command.iterations) if command else (None, None)
            row = (closed.TOOL, text, closed.complete, closed.command_line, iterations)
            started = launches.columns(closed.launch, closed.binding, closed.printed_command)
            closed.add("runs", closed.first_line, *row, *started, closed.failure, self.host)
        self._waiting.clear()


@lru_cache(maxsize=64)
def _echoes_openly(command: str) -> bool:
    return _OPEN_ECHO.search(command) is not None
