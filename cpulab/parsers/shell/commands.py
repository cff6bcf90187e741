"""What a command line says: its programs, their bindings, its loops and the labels they echo."""

import operator
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

from cpulab.parsers.shell import masking
from cpulab.parsers.text.patterns import compiled

Words = tuple[str, ...]

_WORD = r"""(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`|\$?\(\((?:[^()]|\([^()]*+\))*+\)\)
    |\$\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|\\.|[<>]&|&>|[^\s;|&()])++"""
_TOKEN = compiled(rf"{_WORD}|&&|\|\||[;|&()]", re.VERBOSE)
_QUOTED = compiled(r"""'([^']*+)'|"([^"]*+)\"""")
_SEPARATORS = frozenset({";", "|", "&", "&&", "||", "(", ")"})
_KEYWORDS = frozenset({"do", "then", "else", "{", "}", "fi", "!"})
_ASIDES = frozenset(
    {"cd", "sleep", "export", "date", "sync", "wait", "grep", "egrep", "tee", "awk", "sed", "head"}
    | {"tail", "cut", "sort", "tr", "ts", "true", "rm", "mkdir", "kill", "if", "[", "set", "make"}
    | {"cc", "gcc", "g++", "clang", "gfortran", "cp", "chmod", "source", "ulimit", "sysctl"}
    | {"seq"}
)
_LAUNCHERS = frozenset({"numactl", "taskset", "perf", "time", "ssh"})
TIMED_LOOP = ("time",)  # stands among the programs for the `time` before a whole loop
_SHELLS = frozenset({"sh", "bash", "zsh", "ssh", "su"})
_REDIRECTION = compiled(r"\d?(?:&?>>?|<{1,3})(&?.*)")
_NO_OUTPUT = compiled(r" [1&]?>[>&]? ?/dev/null")
_NO_ERRORS = compiled(r"(?:&>>?|>&|2>>?) ?/dev/null|/dev/null 2>&1")
_ASSIGNMENT = compiled(r"\w+=\S*")
VARIABLE = compiled(r"\$(?:\{(\w+)\}|([A-Za-z_]\w*))")
_ARITHMETIC = compiled(r"\$(?:\(\(|\[)([^()\[\]]{1,60})(?:\)\)|\])")
_TERMS = compiled(r"(-?\d{1,9})(?:([-+*])(\d{1,9}))?(?:([-+])(\d{1,9}))?", re.ASCII)
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_SEQ = compiled(r"(?:\$\(|`)seq(?: -w)?((?: +-?\d{1,9}){1,3}) *[)`]", re.ASCII)
_BRACES = compiled(r"\{(\d{1,9})\.\.(\d{1,9})(?:\.\.(\d{1,9}))?\}", re.ASCII)
_COUNTED = compiled(
    r"\(\((\w+)=(\d{1,9});\1<(=?)(\d{1,9});(?:\1\+\+|\+\+\1|\1(?:\+=|=\1\+)(\d{1,9}))\)\)", re.ASCII
)
_MOST_PROGRAMS = 50


@dataclass
class Command:
    """A parsed command line. It is shared between logs, so nothing changes it after parsing."""

    text: str  # with its passwords masked
    secrets: tuple[str, ...] = ()
    programs: list[Words] = field(default_factory=list)  # each with its wrappers and arguments
    variables: list[str] = field(default_factory=list)  # of its loops, outermost first
    iterations: int | None = None
    echoes: list[str] = field(default_factory=list)  # what it prints, such as "core:$i"
    silent: list[Words] = field(default_factory=list)  # programs that give no run
    first_echoes: dict[str, int] = field(default_factory=dict)  # programs before each name's echo
    echoed_late: frozenset[str] = frozenset()  # variables whose label follows their turn's runs
    in_order: bool = True  # its programs print one after another, and none is silenced
    open_loops: int = 0


@lru_cache(maxsize=512)
def parse(text: str) -> Command:
    """Parse as much of the shell's grammar as benchmark one-liners use."""
    command = Command(masking.mask(text), masking.secrets_in(text))
    command.in_order = "/dev/null" not in text
    counts: list[int | None] = []
    _read(command, text, counts, nested=False)
    if counts and None not in counts:
        command.iterations = 1
        for count in counts:
            command.iterations = min(command.iterations * (count or 0), 10**15)
    if command.variables:
        command.echoed_late = _echoed_late(command)
    del command.programs[_MOST_PROGRAMS:], command.echoes[_MOST_PROGRAMS:]
    return command


def _echoed_late(command: Command) -> frozenset[str]:
    """Return the variables that are first echoed after the last program that uses them."""
    last_uses = {
        variable: position
        for position, words in enumerate(command.programs)
        for variable in _variables_in(words)
    }
    echoes = command.first_echoes.items()
    return frozenset(variable for variable, at in echoes if last_uses.get(variable, at) < at)


def _variables_in(words: Words) -> list[str]:
    return re.findall(r"\w+", " ".join(word.partition("$")[2] for word in words))


def _read(command: Command, text: str, counts: list[int | None], nested: bool) -> None:
    words: list[str] = []
    piped = False
    tokens = takewhile(lambda token: not token.startswith(("#", "//")), _TOKEN.findall(text))
    for token in [*tokens, ";"]:
        if token in _SEPARATORS:
            filters = piped and words[:1] != ["while"]
            if not filters or any(name(word) in _LAUNCHERS for word in words):
                _add(command, words, counts, nested)
            command.in_order &= token != "&"
            words, piped = [], token == "|"
        elif words or token not in _KEYWORDS:
            words.append(token)


def _add(command: Command, words: list[str], counts: list[int | None], nested: bool) -> None:
    if words[:2] == ["time", "for"]:
        command.programs.append(TIMED_LOOP)
        words = words[1:]
    if not words:
        return
    if words[0] in ("for", "while", "until") or words[0].startswith("for(("):
        variable, count = _loop(words)
        command.variables.append(variable)
        command.open_loops += 1
        counts.append(count)
    elif words[0] == "done":
        command.open_loops -= 1
    elif words[0] in ("echo", "printf"):
        command.echoes.append(_echoed(_arguments(words)))
        for braced, bare in VARIABLE.findall(command.echoes[-1]):
            command.first_echoes.setdefault(braced or bare, len(command.programs))
    elif _is_silent(words):
        command.silent.append(_arguments(words))
    elif words[0] not in _ASIDES and not all(map(_ASSIGNMENT.fullmatch, words)):
        arguments = _arguments(words)
        script = arguments[-1] if arguments else ""
        if not nested and " " in script and any(name(word) in _SHELLS for word in arguments):
            first = len(command.programs)
            _read(command, script, counts, nested=True)
            inner = command.programs[first : first + _MOST_PROGRAMS] or [()]
            command.programs[first:] = [(*arguments[:-1], *program) for program in inner]
        else:
            command.programs.append(arguments)


def _is_silent(words: list[str]) -> bool:
    """Tell whether a program prints no report. lmbench prints to stderr, and sysbench to stdout."""
    text = " ".join(words)
    if not _NO_OUTPUT.search(text):
        return words[-1] == "--version"
    names = set(map(name, words))
    if names & {"time", "perf"}:  # their reports go past the redirection, or to a file
        return False
    return "sysbench" in names or bool(_NO_ERRORS.search(text))


def _arguments(words: list[str]) -> Words:
    """Return words without their quotes, and without redirections."""
    kept, skip = [], False
    for word in words:
        if redirection := _REDIRECTION.fullmatch(word):
            skip = not redirection[1]
        elif skip:
            skip = False
        else:
            kept.append(_QUOTED.sub(r"\1\2", word) if "'" in word or '"' in word else word)
    return tuple(kept)


def _echoed(words: Words) -> str:
    if words[:1] == ("printf",) and len(words) > 1:
        values = iter(words[2:])
        text = re.sub(r"%-?\d*[ds]", lambda _: next(values, ""), words[1])
    else:
        text = " ".join(word for word in words[1:] if word not in ("-n", "-e", "-ne", "-en"))
    return text.replace("\\n", " ").replace("\\t", " ").strip()


def _loop(words: list[str]) -> tuple[str, int | None]:
    """Return a loop's variable, and how many values it takes if that can be told."""
    if words[0] == "for" and words[2:3] == ["in"]:
        counts = [_count(word) for word in words[3:]]
        return words[1], None if None in counts else sum(filter(None, counts))
    if "read" in words:
        names = [word for word in words[words.index("read") + 1 :] if word.isidentifier()]
        return names[0] if names else "REPLY", None
    head = "".join(words).removeprefix("for").replace(" ", "")
    if match := _COUNTED.fullmatch(head):
        stop = int(match[4]) + bool(match[3])
        return match[1], len(range(int(match[2]), stop, int(match[5] or 1) or 1))
    variable = re.match(r"\(\((\w+)=", head)
    return variable[1] if variable else "", None


def _count(word: str) -> int | None:
    if match := _BRACES.fullmatch(word):
        return abs(int(match[2]) - int(match[1])) // (int(match[3] or 1) or 1) + 1
    if match := _SEQ.fullmatch(word):
        *leading, last = map(int, match[1].split())
        first, step = (*leading, 1, 1)[:2]
        return max((last - first) // step + 1, 0) if step else None
    return None if re.search(r"[$`*?{]", word) else 1


def name(word: str) -> str:
    """Return a program's name without its folder."""
    return word.rpartition("/")[2]


def expand(word: str, values: dict[str, str]) -> str:
    """Put known values in place of variables, and do simple sums; the unknown stays as it is."""
    if "$" not in word:
        return word
    word = VARIABLE.sub(lambda match: values.get(match[1] or match[2], match[0]), word)
    return _ARITHMETIC.sub(lambda match: _calculate(match[1], values) or match[0], word)


def _calculate(expression: str, values: dict[str, str]) -> str | None:
    numbers = re.sub(r"[A-Za-z_]\w*", lambda match: values.get(match[0], "?"), expression)
    terms = _TERMS.fullmatch(numbers.replace(" ", ""))
    if not terms:
        return None
    result = int(terms[1])
    for sign, number in (terms.group(2, 3), terms.group(4, 5)):
        if sign:
            result = _OPERATORS[sign](result, int(number))
    return str(result)


def option(words: Words, *names: str) -> str | None:
    """Return an option's value, written `-P 4`, `-P4`, `--threads=4` or `--threads 4`."""
    value = None
    for index, word in enumerate(words):
        if not word.startswith(names):
            continue
        for flag in names:
            if word == flag:
                value = words[index + 1] if index + 1 < len(words) else None
            elif word.startswith(flag + "="):
                value = word[len(flag) + 1 :]
            elif len(flag) == 2 and word.startswith(flag):
                value = word[2:]
    return value
