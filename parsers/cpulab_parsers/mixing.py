"""Notice runs that print at once, with nothing on their lines to say which printed what."""

import re

from cpulab_parsers.tools.run import Log, Run

_MESSAGE = "several runs printed at once, so the log does not show whose result this is"


class Mixing:
    """Compares each new run with the last one of its tool, and marks both if they overlap."""

    def __init__(self, log: Log) -> None:
        self._shell = log.shell
        self._latest: dict[str, tuple[Run, str]] = {}  # of each tool, with its margin
        self._without_result = 0  # runs in a row that printed their settings and no result

    def notice(self, run: Run, closed: Run | None, text: str, margin: str) -> None:
        """Take a run that begins with `text` after `margin`, and the run that it has just ended."""
        previous, its_margin = self._latest.get(run.TOOL, (None, ""))
        self._latest[run.TOOL] = (run, margin)
        has_job = self._shell.has_job(type(run))
        if previous is None or not (previous is closed or has_job):
            self._without_result = 0
            return
        is_waiting = not previous.complete and not previous.failure
        was_mixed = previous.failure == "mixed"
        if not run.SETTINGS_START:
            is_mixed = (is_waiting or was_mixed) and self._shell.runs_at_once(type(run))
        elif re.match(run.SETTINGS_START, text):
            self._without_result, is_mixed = self._without_result + 1 if is_waiting else 0, False
        else:  # results that follow the settings of two runs
            is_mixed = bool(self._without_result) or was_mixed
        # A prefix of an unknown form shows itself by changing in the middle of a run.
        is_mixed |= is_waiting and bool(margin and its_margin) and margin != its_margin
        if has_job and previous.command_line == run.command_line:
            is_mixed |= self._exceeds_calls(run)
        if is_mixed:
            previous.fail("mixed", _MESSAGE, previous.first_line)
            run.fail("mixed", _MESSAGE)

    def _exceeds_calls(self, run: Run) -> bool:
        turns = self._shell.turns(type(run))
        return turns.taken > turns.per_label and not (run.command and run.command.variables)
