"""What shells, wrappers and run-time systems print when a command fails.

signal_names.json has the names of signals in 18 languages, as glibc 2.36 and bash 5.2 print them.
"""

import json
import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from cpulab_parsers.text.cache import cached_by_line
from cpulab_parsers.text.patterns import compiled


class Message(NamedTuple):
    """A line that says that a command failed."""

    failure: str
    subject: str = ""  # the program or file that it names
    script: str = ""  # the script whose shell printed it
    is_sure: bool = True  # False if a program might print the same words and carry on


_ENGLISH = {
    "crashed": [
        *("Segmentation fault", "Illegal instruction", "Aborted", "Bus error", "Bad system call"),
        *("Floating point exception", "Trace/breakpoint trap", "Trace/BPT trap", "Abort trap"),
        *("Memory fault", "Abort", "Floating exception", "Illegal hardware instruction"),
        *("IOT instruction", "Trace trap", "Floating-point exception"),
    ],
    "killed": [
        *("Killed", "Terminated", "Hangup", "Alarm clock"),
        *("CPU time limit exceeded", "File size limit exceeded"),
    ],
    "interrupted": ["Interrupt", "Quit", "Stopped", "Suspended"],
}
_BY_NUMBER = {2: "interrupted", 3: "interrupted"} | dict.fromkeys((1, 9, 14, 15, 24, 25), "killed")
_BY_NAME = {"INT": 2, "QUIT": 3, "HUP": 1, "KILL": 9, "TERM": 15}

_COLON = r" ?[:：] ?"
_SHELL = r"-?(?:/\S{1,40}/)?(?:ba|z|da|k|mk|a|t?c|fi)?sh"
_LINE = r"(?:[^\W\d]{1,7} ?)?\d{1,6}(?: ?[行列])?"  # "line 3" in any language, or dash's "3"
# `bash: `, `run.sh: line 3: `, `run.sh:3: ` and `run.sh[3]: `
_FROM_SHELL = (
    rf"(?:(?P<script>[^\s:,\[]{{1,200}}+)(?:(?:{_COLON}|, ){_LINE}|\[\d++\])|{_SHELL}){_COLON}"
)
_CANNOT_RUN = (
    r"(?i:(?:command )?not found|no such file or directory|permission denied|exec format error"
    r"|cannot execute|is a directory|text file busy|bad interpreter|argument list too long)"
)
_NAMED = r"['‘`\"]?(?P<subject>[^\s:：'’\"]{1,300}+)['’\"]?"
_STATUS = (
    r"(?:Command exited with non-zero status|srun: error: .{1,200}: Exited with exit code"
    r"|command terminated with exit code|(?:pdsh@[^\s:]++|clush): .{0,200}exited with exit code)"
    r" (?P<status>\d{1,3})\b"
)
_SIGNAL = (
    r"(?:Command terminated by|qemu: uncaught target|Program received|.{1,200}' terminated by"
    r"|(?:mpirun|mpiexec|prterun) noticed .{1,200} exited on) signal:? (?P<signal>\w++)"
)
_FORMS = [
    (failure, is_sure, compiled(form))
    for failure, is_sure, form in (
        ("failed", True, _STATUS),
        ("crashed", True, _SIGNAL),
        ("crashed", True, r"= +BAD TERMINATION OF ONE|timeout: the monitored command dumped core"),
        (
            "crashed",
            True,
            r"goroutine \d++ \[running\]:|# A fatal error has been detected by the Java"
            r"|forrtl: severe|FATAL ERROR: .{0,80}heap out of memory|MPI_ABORT was invoked"
            r"|terminate called (?:after throwing|without an active)|==\d++==ERROR: \w++Sanitizer",
        ),
        ("killed", True, r"Connection to \S++ closed by remote host|client_loop: send disconnect"),
        ("killed", True, r"(?:time: )?[cC]ommand terminated abnormally|slurmstepd: .*CANCELLED"),
        ("not started", True, rf"{_FROM_SHELL}{_CANNOT_RUN}: {_NAMED}$"),  # zsh
        ("not started", True, rf"{_FROM_SHELL}{_NAMED}{_COLON}(?:[^\s:]++: )?{_CANNOT_RUN}"),
        ("not started", True, rf"{_FROM_SHELL}(?P<subject>\.{{0,2}}/[^\s:：]++){_COLON}\D"),
        ("not started", False, rf"(?=\S*sh\b){_FROM_SHELL}{_NAMED}{_COLON}(?!.*:)"),  # translated
        ("not started", True, rf"fish: Unknown command[:.]? {_NAMED}"),
        ("not started", True, rf"Command {_NAMED} not found|Workload failed: "),
        ("not started", True, rf"(?:sudo: )?{_NAMED}: [cC]ommand not found\.?$"),
        ("not started", True, rf"{_NAMED}: error while loading shared libraries: "),
        ("not started", True, rf"{_NAMED}: \S++ version `\w++[\d.]*+' not found \(required by"),
        ("not started", True, rf"{_NAMED}: (?:symbol lookup error|CPU ISA level is lower)"),
        ("not started", True, rf"(?:env|sudo|nice|exec):? {_NAMED}: {_CANNOT_RUN}"),
        (
            "not started",
            True,
            r"(?:\S*/)?(?:time|taskset|numactl|chrt|timeout|nohup|stdbuf|sudo|ionice|setarch): "
            r"(?:cannot run|(?:failed|unable) to (?:execute|run|set pid)|execution of)"
            r"|Fatal glibc error: CPU does not|docker: Error response|ssh: (?:connect|Could not)"
            r"|Error occurred during initialization of VM|Error: Could not create the Java Virtual"
            r"|Please verify that both the operating system and the processor support"
            r"|qemu-\w++: Could not open|\S*python[\d.]*+: No module named"
            r"|mpirun was unable to (?:launch|find)|There are not enough slots available",
        ),
        (
            "failed",
            False,
            r"Traceback \(most recent call last\):|Exception in thread \"main\"|exit status [1-9]"
            r"|g?make: \*\*\* |ninja: build stopped|\S*python[\d.]*+: can't open file"
            r"|Error: (?:Could not find or load main class|Unable to access jarfile)"
            r"|thread 'main' .{0,20}panicked at",
        ),
        # A program's own last words. "error: 1e-9" is a result.
        (
            "failed",
            False,
            r"(?:[^\s:]++: )?(?i:error|fatal(?: error)?): ++(?!none|no\b|nan|inf)[A-Za-z]{2}"
            r"|(?i:usage): ++[A-Za-z./]|Try ['‘`].{1,200}--help"
            r"|(?:.*: )?(?i:out of memory|cannot allocate memory)\W*+$"
            r"|(?:[^\s:]++: )?(?i:cannot|can't|could not|couldn't|failed to|unable to) "
            r"(?:open|allocate|connect)",
        ),
    )
]
_ANY_FORM = compiled("|".join(re.sub(r"\?P<\w+>", "?:", form.pattern) for *_, form in _FORMS))
_MAX_NAME = 100  # of a signal, on a line with no colon
_MAX_LINE = 2000


@cached_by_line
def message_in(text: str) -> Message | None:
    """Read a line as the report of a failure, if it is one."""
    if len(text) > _MAX_LINE:
        return None
    if (len(text) < _MAX_NAME or ":" in text or text[0] == "[") and (death := _death(text)):
        return death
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


def _death(text: str) -> Message | None:
    """Read a signal's name, alone or as a shell or perf reports it."""
    failures, form = _deaths()
    match = form.fullmatch(text)
    if not match:
        return None
    parts = match.groupdict("")
    failure = failures[parts["name"].lower()]
    by_shell = bool(parts["shell"] or parts["job"])
    if not by_shell and (parts["name"] not in _spellings() or parts["name"] in ("Stopped", "Quit")):
        return Message(failure) if parts["dump"] else None
    is_sure = bool(parts["shell"] or parts["dump"])  # a job may be one in the background
    return Message(failure, parts["program"] or parts["command"], parts["script"], is_sure)


@cache
def _names() -> dict[str, list[str]]:
    names = json.loads(files(__package__).joinpath("signal_names.json").read_text("utf-8"))
    return {key: names.get(key, []) + _ENGLISH.get(key, []) for key in (*names, *_ENGLISH)}


@cache
def _spellings() -> frozenset[str]:
    return frozenset(name for failure in _ENGLISH for name in _names()[failure])


@cache
def _deaths() -> tuple[dict[str, str], re.Pattern[str]]:
    failures = {name.lower(): failure for failure in _ENGLISH for name in _names()[failure]}
    spellings = sorted({*failures, *_spellings()}, key=len, reverse=True)
    dumps = "|".join(map(re.escape, [*_names()["core dumped"], "(coredump)"]))
    dumps += r"|[(（][^\0-\x7f]{2,12}[)）]"  # the Chinese words and brackets vary with the version
    return failures, compiled(
        rf"(?:(?P<shell>{_FROM_SHELL}(?: *+\d++:? )?|srun: error: .{{1,200}}: )"
        r"|(?P<job>\[\d++\] *+[-+]? *+(?:\d++ )?)|(?P<program>[^\s:]{1,300}+): "
        r"|.*[.%\]] ?(?=[A-Z]))?"  # after a line of progress that had no end
        rf"(?P<name>{'|'.join(map(re.escape, spellings))})(?:: \d\d?)?(?: *+(?P<dump>{dumps}))?"
        r"(?:(?:\s{2,}+|(?(dump) |(?!)))(?P<command>\S.*+))?"
    )
