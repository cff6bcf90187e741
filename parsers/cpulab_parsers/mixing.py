"""Notice runs that print at once, with nothing on their lines to say which printed what."""

import re

from cpulab_parsers.shell.calls import prints_from_background
from cpulab_parsers.tools.run import Run, pattern

_MESSAGE = "several runs printed at once, so the log does not show whose result this is"
_PARALLEL = pattern(r"\b(?:xargs\s.*-P|parallel\s|mpirun\s|mpiexec\s|srun\s|pdsh\s.*(?<!\S)-N\s)")
_FILTERS = pattern(r"\|\s*+(?:e?grep|head|tail|awk|sed)\b")


class Mixing:
    """Compares each new run with the last one of its tool, and marks both if they overlap."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[Run, str]] = {}  # of each tool, with its margin
        self._lacks_result = False  # the run before the last printed its settings and no result

    def notice(self, run: Run, closed: Run | None, text: str, margin: str) -> None:
        """Take a run that begins with `text` after `margin`, and the run that it has just ended."""
        previous, its_margin = self._latest.get(run.TOOL, (None, ""))
        self._latest[run.TOOL] = (run, margin)
        shell, tool = run.log.shell, type(run)
        has_job = any(prints_from_background(job, tool) for job in shell.jobs)
        if previous is None or not (previous is closed or has_job):
            self._lacks_result = False
            return
        is_waiting = not previous.complete and not previous.failure
        was_mixed = previous.failure == "mixed"
        if not run.SETTINGS_START:
            is_mixed = (is_waiting or was_mixed) and _has_copies(run)
        elif re.match(run.SETTINGS_START, text):
            self._lacks_result, is_mixed = is_waiting, False
        else:  # results that follow the settings of two runs
            is_mixed = self._lacks_result or was_mixed
        # A prefix of an unknown form shows itself by changing in the middle of a run.
        is_mixed |= is_waiting and bool(margin and its_margin) and margin != its_margin
        if has_job and previous.command_line == run.command_line:
            turns, is_loop = shell.turns(tool), run.command and run.command.variables
            is_mixed |= turns.taken > turns.per_label and not is_loop
        if is_mixed:
            previous.fail("mixed", _MESSAGE, previous.first_line)
            run.fail("mixed", _MESSAGE)


def _has_copies(run: Run) -> bool:
    """Return whether a run's command may start several copies of its tool that print unfiltered."""
    if (command := run.command) is None or _FILTERS.search(command.text):
        return False
    return prints_from_background(command, type(run)) or bool(_PARALLEL.search(command.text))
