"""What shells, wrappers and run-time systems print when a command fails.

signal_names.json has the names of signals in 18 languages, as glibc 2.36 and bash 5.2 print them,
and other shells' English ones. messages.toml has all else.
"""

import json
import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from cpulab_parsers.text.cache import cached_by_line
from cpulab_parsers.text.patterns import any_of, compiled, read_patterns


class Message(NamedTuple):
    """A line that says that a command failed."""

    failure: str
    subject: str = ""  # the program or file that it names
    script: str = ""  # the script whose shell printed it
    is_sure: bool = True  # False if a program might print the same words and carry on


_BY_NUMBER = {2: "interrupted", 3: "interrupted"} | dict.fromkeys((1, 9, 14, 15, 24, 25), "killed")
_BY_NAME = {"INT": 2, "QUIT": 3, "HUP": 1, "KILL": 9, "TERM": 15}

_DECLARED = read_patterns(__package__, "messages.toml")
_FORMS = [
    (group["failure"], group["is_sure"], compiled(form))
    for group in _DECLARED["messages"]
    for form in group["forms"]
]
_ANY_FORM = any_of(form for *_, form in _FORMS)
_FROM_SHELL = _DECLARED["pieces"]["FROM_SHELL"]
_NAMES = json.loads(files(__package__).joinpath("signal_names.json").read_text("utf-8"))
_DUMPS = "|".join(map(re.escape, _NAMES.pop("core dumped")))
_DUMPS += r"|[(（][^\0-\x7f]{2,12}[)）]"  # the Chinese words and brackets vary with the version
_SPELLINGS = {name for names in _NAMES.values() for name in names}
_FAILURES = {name.lower(): failure for failure, names in _NAMES.items() for name in names}
_MAX_NAME = 100  # of a signal, on a line with no colon
_MAX_LINE = 2000


@cached_by_line
def message_in(text: str) -> Message | None:
    """Read a line as the report of a failure, if it is one."""
    if len(text) > _MAX_LINE:
        return None
    if (len(text) < _MAX_NAME or ":" in text or text[0] == "[") and (found := _signal(text)):
        return found
    for failure, is_sure, form in _FORMS if _ANY_FORM.match(text) else ():
        if match := form.match(text):
            parts = match.groupdict("")
            if signal := parts.get("signal"):
                number = int(signal[:3]) if signal.isdigit() else _BY_NAME.get(signal[3:], 0)
                failure = _BY_NUMBER.get(number, "crashed")
            elif status := parts.get("status"):
                failure = failure_of_status(int(status))
            return Message(failure, parts.get("subject", ""), parts.get("script", ""), is_sure)
    return None


def failure_of_status(status: int) -> str:
    """Say what an exit status other than 0 means, by the shell's conventions."""
    if 128 < status < 160:
        return _BY_NUMBER.get(status - 128, "crashed")
    return {124: "killed", 126: "not started", 127: "not started"}.get(status, "failed")


def _signal(text: str) -> Message | None:
    """Read a signal's name, alone or as a shell or perf reports it."""
    match = _signal_form().fullmatch(text)
    if not match:
        return None
    parts = match.groupdict("")
    failure = _FAILURES[parts["name"].lower()]
    by_shell = bool(parts["shell"] or parts["job"])
    if not by_shell and (parts["name"] not in _SPELLINGS or parts["name"] in ("Stopped", "Quit")):
        return Message(failure) if parts["dump"] else None
    is_sure = bool(parts["shell"] or parts["dump"])  # a job may be one in the background
    return Message(failure, parts["program"] or parts["command"], parts["script"], is_sure)


@cache
def _signal_form() -> re.Pattern[str]:
    spellings = sorted({*_FAILURES, *_SPELLINGS}, key=len, reverse=True)
    return compiled(
        rf"(?:(?P<shell>{_FROM_SHELL}(?: *+\d++:? )?|srun: error: .{{1,200}}: )"
        r"|(?P<job>\[\d++\] *+[-+]? *+(?:\d++ )?)|(?P<program>[^\s:]{1,300}+): "
        r"|.*[.%\]] ?(?=[A-Z]))?"  # after a line of progress that had no end
        rf"(?P<name>{'|'.join(map(re.escape, spellings))})(?:: \d\d?)?(?: *+(?P<dump>{_DUMPS}))?"
        r"(?:(?:\s{2,}+|(?(dump) |(?!)))(?P<command>\S.*+))?"
    )
