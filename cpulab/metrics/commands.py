"""What a command line asked for, where the tool's output does not repeat it."""

import re
import shlex
from itertools import pairwise, takewhile

# The options of `perf stat` whose value may be the next word.
_PERF_VALUE = re.compile(
    r"-[a-zA-Z]*[eptCGrIxoMD]|--(event|pid|tid|cpu|cgroup|for-each-cgroup|repeat|interval-print"
    r"|interval-count|field-separator|output|metrics|delay|timeout|log-fd|pre|post|cputype)"
)
_ALL_CPUS = re.compile(r"-[AdvBSTnij]*a[a-zA-Z]*|--all-cpus")
_STREAM_SIZE = re.compile(r"([0-9]{1,15})([KkMm]?)")
_STREAM_DEFAULT_BYTES = 24_000_000
_OPERATOR = re.compile(r"[;|&<>]+")
_BINDER = re.compile(r"^(?:(?:\S*/)?(?:taskset|numactl)(?: +(?:-\S+|[0-9]\S*|all(?= )))* +)+")


def words_of(command: object) -> list[str]:
    """A command's words as the shell would part them; none if it is missing."""
    if not isinstance(command, str):
        return []
    # Without its number, `2>` is an operator like any other.
    words = shlex.shlex(re.sub(r" [12]>", " >", command), posix=True, punctuation_chars=";|&<>")
    words.whitespace_split, words.commenters = True, ""
    try:
        return list(words)
    except ValueError:  # a quote left open, as in a line that was cut
        return command.split()


def split_perf(command: object) -> tuple[list[str], list[str]]:
    """The options of a `perf stat` command, less their separate values, and the program it ran."""
    words = words_of(command)
    if "stat" not in words:
        return [], []
    rest = words[words.index("stat") + 1 :]
    options = []
    while rest and rest[0].startswith("-"):
        options.append(option := rest.pop(0))
        if option == "--":
            break
        if _PERF_VALUE.fullmatch(option):
            rest = rest[1:]
    return options, list(takewhile(lambda word: not _OPERATOR.fullmatch(word), rest))


def counts_all_cpus(command: object) -> bool:
    """Whether a `perf stat` command has -a."""
    return any(_ALL_CPUS.fullmatch(option) for option in split_perf(command)[0])


def without_binding(program: str) -> str:
    """A program and its arguments, less any taskset or numactl in front."""
    return _BINDER.sub("", program)


def stream_array_bytes(command: object) -> float | None:
    """The size of one array of lmbench's stream, which does not print it: a third of -M."""
    words = words_of(command)
    start = next((i for i, word in enumerate(words) if word.split("/")[-1] == "stream"), None)
    if start is None:
        return None
    for word, following in pairwise([*words[start:], ""]):
        if word.startswith("-M"):
            size = _STREAM_SIZE.fullmatch(word[2:] or following)
            return (
                int(size[1]) * 1024 ** ["", "k", "m"].index(size[2].lower()) / 3 if size else None
            )
    return None if "cpulab-probe" in str(command) else _STREAM_DEFAULT_BYTES / 3
