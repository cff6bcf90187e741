"""Decide which runs a message such as `Segmentation fault` is about.

A timer (`time`, `perf stat`) prints its report after its command has died, so a message belongs
to the next timer, and to those around that one. A benchmark prints as it goes, so a message belongs
to it only if its output stops short.
"""

import re
from dataclasses import dataclass, field

from cpulab_parsers.shell import messages
from cpulab_parsers.shell.calls import Call, is_timer
from cpulab_parsers.shell.messages import Message
from cpulab_parsers.shell.words import name, unquote
from cpulab_parsers.shell.wrappers import Role, flatten, layers_of
from cpulab_parsers.tools.run import Log, Run

INTERRUPT = Message("interrupted")

CAUSES = {
    "crashed": "crashed",
    "killed": "was killed",
    "interrupted": "was interrupted",
    "not started": "could not be started",
    "failed": "failed",
}
_STOPPED = ("interrupted", "killed")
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
    not_for: str = ""  # the tool whose own error it is, which then printed no report
    is_reported: bool = False  # it has a diagnostic
    is_last: bool = True  # nothing has been printed since
    is_past: bool = False  # a label has begun another turn
    timers: list[Run] = field(default_factory=list)  # those that it applies to


class Failures:
    """The messages under the current command."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.notices: list[Notice] = []

    def add(
        self, message: Message, text: str, not_for: str = "", is_reported: bool = False
    ) -> None:
        """Note a message on the current line."""
        log = self._log
        self.notices.append(Notice(message, log.line, text, log.run, not_for, is_reported))
        del self.notices[1:-_MAX_NOTICES]

    def read(self, text: str) -> bool:
        """Take a line that no run has claimed, and tell whether it reports a failure."""
        if message := messages.message_in(text):
            self.add(message, text)
        elif self.notices and not (self._log.raw[:1].isspace() or _TRACEBACK.match(text)):
            for notice in self.notices:
                notice.is_last &= notice.text.lower().startswith(_MULTILINE)
        return message is not None

    def next_turn(self) -> None:
        """Note that a loop's label has come."""
        for notice in self.notices:
            notice.is_past = True

    def may_have_missed_call(self, tool: type[Run]) -> bool:
        """Return whether a call of a tool may have failed, or been skipped, and printed nothing."""
        notices = [notice for notice in self.notices if not notice.is_past]
        if not is_timer(tool):
            explained = [n for n in notices if n.during and n.during.TOOL == tool.TOOL]
            return len(notices) > sum(bool(n.during and n.during.failure) for n in explained)
        command = self._log.shell.command
        skips = command and command.variables and re.search(r"&&|\|\|", command.text)
        return any(skips or notice.not_for == tool.TOOL for notice in notices)

    def begin(self, run: Run) -> None:
        """Find the messages that a new run answers for."""
        for notice in self.notices:
            if not is_timer(type(run)):  # the shell has gone on to another program
                notice.is_past |= notice.message != INTERRUPT
            elif notice.not_for != run.TOOL and _applies(notice, run):
                notice.timers.append(run)

    def settle(self, run: Run) -> None:
        """Mark a run that has just been closed, if a message is about it."""
        for notice in self.notices:
            if run in notice.timers or (notice.during is run and _ended_early(notice, run)):
                notice.is_reported = True
                self.fail(run, notice.message.failure, notice.text, notice.line)

    def fail(self, run: Run, failure: str, text: str, line: int) -> None:
        """Mark a run, quoting the line that shows why."""
        if failure in _STOPPED and _may_be_stopped(run):
            return
        cause = f"the command {CAUSES[failure]}, so this run is no result"
        run.fail(failure, f"{cause}: {self._log.quote(text)}", line)


def _ended_early(notice: Notice, run: Run) -> bool:
    if is_timer(type(run)):
        # `perf stat -I` prints while its command runs.
        return bool(run.last_row) and notice.is_last and _is_about(notice, run)
    if notice.message == INTERRUPT and run.last_line >= notice.line:
        return True  # it printed a summary of the part that it had done
    ended = notice.message.is_sure or run.last_line <= notice.line
    return not run.complete and ended


def _may_be_stopped(run: Run) -> bool:
    """Return whether a run only watches, or prints rates that hold however soon it is stopped."""
    if not is_timer(type(run)):
        return bool(run.last_row)
    work = run.launch.invocation.workload
    if work:
        return name(work[0]) == "sleep" or (run.attached and "sleep" in map(name, work))
    return run.attached or bool(run.last_row) or run.launch.arguments is not None


def _applies(notice: Notice, timer: Run) -> bool:
    if notice.timers:
        return _encloses(timer, notice.timers[-1])
    if not _is_about(notice, timer):
        return False
    if _JOINS.intersection(timer.launch.invocation.workload):  # its other commands print on
        return notice.message.is_sure or notice.is_last or _is_bare_signal(notice)
    return not notice.is_past and (notice.message.is_sure or notice.is_last)


def _is_bare_signal(notice: Notice) -> bool:
    return notice.message.failure in ("crashed", "killed") and not notice.message.subject


def _encloses(outer: Run, inner: Run) -> bool:
    """Return whether one timer stands around another."""
    [first, *others], [second, *_] = outer.launch.calls, inner.launch.calls
    if others or first.layer is None or second.layer is None:
        return outer.TOOL != inner.TOOL and outer.number == inner.number + 1
    if first.position == second.position:
        return first.layer < second.layer
    return first.position - first.statement.group_size <= second.position < first.position


def _is_about(notice: Notice, timer: Run) -> bool:
    """Return whether a message names the command that a timer ran, or no other."""
    launch, command = timer.launch, timer.command
    subject, script = notice.message.subject, notice.message.script
    words = {word for call in launch.calls for word in _words_of(call)}
    words = words.union(launch.invocation.workload) - {""}
    if any(notice.text in word for word in words):
        return False  # as after `time grep Killed log`
    if not subject or script in words:
        return True
    if not launch.invocation.workload or any("$" in word for word in launch.invocation.workload):
        return notice.message.is_sure or notice.message.failure != "not started"
    # A shell may quote the whole command, and perf only its first word.
    programs = flatten(layers_of(tuple(map(unquote, subject.split())))[-1:])
    if name(programs[0]) in map(name, words):
        return True
    # A timed script may run anything. If nothing follows the message, that was its end.
    elsewhere = command and programs[0] in command.text
    return notice.is_last and notice.message.is_sure and not elsewhere


def _words_of(call: Call) -> tuple[str, ...]:
    return (*flatten(call.statement.layers, *Role), *call.statement.outputs)
