"""Decide which runs a message such as `Segmentation fault`, or an exit status, is about.

A timer (`time`, `perf stat`) prints its report after its command has died, so a message belongs
to the next timer, and to those around that one. A benchmark prints as it goes, so a message belongs
to it only if its output stops short.
"""

import re
from dataclasses import dataclass, field

from cpulab_parsers.shell.messages import Message, message_in
from cpulab_parsers.shell.session import OWN_REMARK
from cpulab_parsers.shell.words import name, unquote
from cpulab_parsers.shell.wrappers import Role, flatten, layers_of
from cpulab_parsers.tools.registry import TOOLS
from cpulab_parsers.tools.run import Log, Run

INTERRUPT = Message("interrupted")

CAUSES = {
    "crashed": "crashed",
    "killed": "was killed",
    "interrupted": "was interrupted",
    "not started": "could not be started",
    "failed": "failed",
}
_JOINS = frozenset({";", "|", "&&", "||", "&"})
# What a dying program prints after the line that says so.
_TRACEBACK = re.compile(r"[\w.]*(?:Error|Exception|Interrupt)\b|Caused by|note: |Stack backtrace")
_MULTILINE = ("usage:", "thread 'main'")  # messages of several lines
_MAX_NOTICES = 20


@dataclass
class Notice:
    """A message, and what has happened since."""

    message: Message
    line: int
    text: str
    during: Run | None  # the run that was open
    is_reported: bool = False  # it has a diagnostic
    not_for: str = ""  # the tool whose own error it is, which then printed no report
    is_last: bool = True  # nothing has been printed since
    is_past: bool = False  # a label has begun another turn, or another program has printed
    timers: list[Run] = field(default_factory=list)  # those that it applies to

    @property
    def is_fatal(self) -> bool:
        """Whether the program that it is about did not carry on."""
        return self.message.is_sure or self.is_last


class Failures:
    """The messages under the current command."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.notices: list[Notice] = []

    def add(self, message: Message, text: str, is_reported: bool = False) -> None:
        """Note a message on the current line."""
        self.notices.append(Notice(message, self._log.line, text, self._log.run, is_reported))
        del self.notices[1:-_MAX_NOTICES]

    def read(self, text: str) -> bool:
        """Take a line that no run has claimed, and return whether it reports a failure."""
        if message := message_in(text):
            self.add(message, text)
        elif self.notices and not (self._log.raw[:1].isspace() or _TRACEBACK.match(text)):
            for notice in self.notices:
                notice.is_last &= notice.text.lower().startswith(_MULTILINE)
        return message is not None

    def read_fatal(self, text: str, latest: Run | None) -> bool:
        """Report a line if it is the error of the latest run's tool, or of one in the command."""
        log, run = self._log, self._log.run
        if run and not run.IS_TIMER and re.match(run.FATAL, text):
            log.report("error", "tool-error", log.quote(text), log.line, run.number)
            run.failure = run.failure or "failed"
            self.add(Message("failed"), text, is_reported=True)
            return True
        for tool in TOOLS:
            is_error = re.match(tool.FATAL, text)
            if is_error and (type(latest) is tool or log.shell.runs_program(tool)):
                log.report("error", "tool-error", log.quote(text), log.line)
                self.add(message_in(text) or Message("failed"), text, is_reported=True)
                # It prints no report then, so the next one is another call's, if there is one.
                call, *others = log.shell.turns(tool).calls
                self.notices[-1].not_for = tool.TOOL if others or call.statement.loops else ""
                return True
        return False

    def fail_last_statement(self, runs: list[Run], failure: str, text: str) -> bool:
        """Mark the runs of the command whose exit status a line gives, if it has any."""
        runs = sorted(runs, key=lambda run: -run.number)
        if not runs or not (text.startswith(OWN_REMARK) or _ends_its_command(runs[0])):
            return False
        latest: dict[str, Run] = {}  # of each tool: the others are earlier turns of a loop
        for run in runs:
            is_latest = latest.setdefault(run.TOOL, run) is run
            if is_latest and run.launch.statement == runs[0].launch.statement:
                _fail(run, failure, text, self._log.line)
        return True

    def expect(self, tool: type[Run]) -> None:
        """Stop counting a tool's calls if one may have failed, or been skipped, with no output."""
        notices = [notice for notice in self.notices if not notice.is_past]
        if tool.IS_TIMER:
            command = self._log.shell.command
            skips = command and command.variables and re.search(r"&&|\|\|", command.text)
            is_missed = any(skips or notice.not_for == tool.TOOL for notice in notices)
        else:
            runs = (notice.during for notice in notices)
            is_missed = not all(run and run.TOOL == tool.TOOL and run.failure for run in runs)
        if is_missed:
            self._log.shell.turns(tool).order = iter(())

    def begin(self, run: Run) -> None:
        """Find the messages that a new run answers for."""
        for notice in self.notices:
            if not run.IS_TIMER:  # the shell has gone on to another program
                notice.is_past |= notice.message != INTERRUPT
            elif notice.not_for != run.TOOL and _applies(notice, run):
                notice.timers.append(run)

    def settle(self, run: Run) -> None:
        """Mark a run that has just been closed, if a message is about it."""
        for notice in self.notices:
            if run in notice.timers or (notice.during is run and _ended_early(notice, run)):
                notice.is_reported = True
                _fail(run, notice.message.failure, notice.text, notice.line)


def _fail(run: Run, failure: str, text: str, line: int) -> None:
    """Mark a run, quoting the line that shows why."""
    if not (failure in ("interrupted", "killed") and _may_be_stopped(run)):
        shown = run.log.quote(text, run.command.secrets if run.command else ())
        run.fail(failure, f"the command {CAUSES[failure]}, so this run is no result: {shown}", line)


def _ends_its_command(run: Run) -> bool:
    """Return whether an exit status that follows a run is that of the run's own program."""
    if not (run.command and (call := run.launch.call)):  # a script may have gone on
        return run.IS_TIMER or not run.complete
    number = call.statement.number
    following = [statement for statement in run.command.statements if statement.number > number]
    return not following or "$?" in " ".join(flatten(following[0].layers))


def _ended_early(notice: Notice, run: Run) -> bool:
    if run.IS_TIMER:  # `perf stat -I` prints while its command runs
        return bool(run.last_row) and notice.is_last and _is_about(notice, run)
    if notice.message == INTERRUPT and run.last_line >= notice.line:
        return True  # it printed a summary of the part that it had done
    return not run.complete and (notice.message.is_sure or run.last_line <= notice.line)


def _may_be_stopped(run: Run) -> bool:
    """Return whether a run only watches, or prints rates that hold however soon it is stopped."""
    if not run.IS_TIMER:
        return bool(run.last_row)
    if work := run.launch.invocation.workload:
        return "sleep" in map(name, work if run.attached else work[:1])
    return run.attached or bool(run.last_row) or run.launch.arguments is not None


def _applies(notice: Notice, timer: Run) -> bool:
    if notice.timers:
        return _encloses(timer, notice.timers[-1])
    if _JOINS.intersection(timer.launch.invocation.workload):  # its other commands print on
        is_signal = notice.message.failure in ("crashed", "killed") and not notice.message.subject
        return (notice.is_fatal or is_signal) and _is_about(notice, timer)
    return notice.is_fatal and not notice.is_past and _is_about(notice, timer)


def _encloses(outer: Run, inner: Run) -> bool:
    """Return whether one timer stands around another."""
    first, second = outer.launch.call, inner.launch.calls[0]
    if not first or first.layer is None or second.layer is None:
        return outer.TOOL != inner.TOOL and outer.number == inner.number + 1
    if first.statement is second.statement:
        return first.layer < second.layer
    return second.statement in first.statement.inside


def _is_about(notice: Notice, timer: Run) -> bool:
    """Return whether a message names the command that a timer ran, or no other."""
    message, work = notice.message, timer.launch.invocation.workload
    words = set(work)
    for call in timer.launch.calls:
        words.update(flatten(call.statement.layers, *Role), filter(None, call.statement.outputs))
    if any(notice.text in word for word in words):
        return False  # as after `time grep Killed log`
    if not message.subject or message.script in words:
        return True
    if not work or any("$" in word for word in work):
        return message.is_sure or message.failure != "not started"
    # A shell may quote the whole command, and perf only its first word.
    program = layers_of(tuple(map(unquote, message.subject.split())))[-1].words[0]
    # A timed script may run anything. If nothing follows the message, that was its end.
    elsewhere = timer.command and program in timer.command.text
    is_end = notice.is_last and message.is_sure and not elsewhere
    return is_end or name(program) in map(name, words)
