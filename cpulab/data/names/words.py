"""What the words of files' names and of headings mean, before any log is looked at."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import zip_longest
from typing import TypeVar

from cpulab.data.dates import DATE, MONTHS

Key = TypeVar("Key")

_START = r"(?:(?<![a-z\d])|(?-i:(?<=[a-z])(?=R)))"  # or as in alderRun1
_REPEAT = "run|rep|repeat|repetition|try|trial|pass|iter|iteration|round|attempt|take|sample|day"
_CLIENTS = "threads?|thrs?|th|clients?|conns?|connections?|concurrency|users?"
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
# Times that give no date for sure: Unix's, 10:05:00, 261101_0930, 2026-01 and Jan5.
_STAMP = (
    r"1[5-9]\d{8}(?:\d{3})?|\d\d?:\d\d(?::\d\d)?|[12]\d[01]\d[0-3]\d[-_T][0-2]\d[0-5]\d(?:\d\d)?"
    rf"|20[1-4]\d-[01]\d|(?:{'|'.join(MONTHS)})[-_ ]?[0-3]?\d"
)
_COPY = r"\(\d\d?\)|(?<= )copy|第?\d+[次轮]"
_WARM_UP = r"warm(?:ing)?[-_ ]?up|pre-?warm|预热"
# Each form has one named group, which is the field of a template that stands for it.
MARK = re.compile(
    rf"(?P<date>{DATE})"
    rf"|{_START}(?:(?:{_REPEAT}|night|week)(?:[-_. =]|: ?)?#?(?P<repeat>\d+(?: ?(?:/|of) ?\d+)?)"
    rf"|(?P<repeat_>{_WEEKDAY}|{_STAMP}|{_COPY}|(?:{_WARM_UP})[-_ ]?\d?)"
    rf"|(?:{_CLIENTS}|t|c|j)(?:[-_= ]|: ?)?(?P<threads>\d+)"
    rf"|(?P<threads_>\d+)[-_ ]?(?:{_CLIENTS}|t))"
    r"(?![a-z\d]|\.(?:\d|x*large|medium|small|micro|nano|metal))",  # t3.large is a machine
    re.IGNORECASE,
)
_NO_WARM_UP = re.compile(
    rf"(?:{_START}(?:no|non|not|with|without|w/o|after|post|skip|end(?: of)?)[-_ ]?(?:{_WARM_UP}))"
    rf"|(?:{_WARM_UP})(?:[-_: ]*(?:done|complete|finished|over|on|off|yes|no|time)|[-_]?\d\d| ?=)",
    re.IGNORECASE,
)
COMPRESSED = r"(?:\.(?:gz|xz|bz2))?"  # the last ending of a path, if it has one
_ENDINGS = re.compile(rf"(?<=.)(\.(log|txt|out|csv|json|md))?{COMPRESSED}$", re.IGNORECASE)
_BARE_NUMBER = re.compile(r"(?:(?<![^/])|([^\W_]*)[-_.])(\d+)(?![^-_./])")  # after any word
_COUNTED = re.compile(r"(.*?)([-_. ]?)((?<![a-z])r)?(?<!\d)(\d{1,3}|[1-9]\d{3,5})", re.IGNORECASE)
_LABEL = re.compile(r"([a-z][a-z _-]*?) ?[:=] ?(.+)", re.IGNORECASE)
_any_of = partial(re.compile, flags=re.IGNORECASE)

# Folders and files that could hold anything.
GENERIC = _any_of(
    r"(logs?|results?|res|out(put)?s?|raw|data|runs?|tests?|bench(mark(ing)?)?s?|reports?|all|notes"
    r"|measurements?|experiments?|machines|hosts|servers|nodes|fleet|cluster|std(out|err))\d*"
)
LISTING = _any_of(r"ls?cpu|(cpu|sys|system|hw)?.?info")
# A number after one of these tells one computer from another, and counts no repeats.
HOST = _any_of(
    r"node|host|server|srv|machine|box|vm|vps|instance|worker|compute|cn|web|www|db|app|api|cache"
    r"|rack|blade|pi|pc|gpu|east|west|north|south|offer"
)
NUMBERED_HOST = _any_of(r"(node|host|server|srv|vm|web|db)[-_]?0*[1-9]\d*")
# A number after one of these is a setting, even where it counts from 0.
NUMBERED_SETTING = _any_of("v|o|smt|ht|nps|numa|node|socket|cpu|level|raid|gen|pool|cache|config")
SETTING = _any_of(
    r"before|after|old|new|on|off|(en|dis)abled|base(line)?|default|stock|(un)?(tuned|patched)"
)
# Words that people use for one more file of the same.
ARBITRARY = _any_of(
    r"[a-z]|0\d+|\d{5,}|(?=.*\d)[\da-f]{7,}|first|second|third|fourth|fifth|one|two|three"
    r"|again|re-?(run|try|do|peat)|final|last|latest|more|extra|other|copy|backup|bak|morning|noon"
    r"|afternoon|evening|night|am|pm|today|yesterday|mon|tue|wed|thu|fri|sat|sun"
    rf"|\d*({'|'.join(MONTHS)})\d*"
)
_LETTERED = f"{HOST.pattern}|type|kernel|config|variant|build|option|plan|system|vendor|model|cpu"
_MACHINE_LABEL = _any_of(r"server|host([ _]?name)?|machine|node|instance([ _]type)?")


def stem(path: str) -> str:
    """A path without endings such as .log and .gz."""
    return _ENDINGS.sub("", path, 1)


def machine_of(path: str) -> str:
    """The machine that `<machine>/**/any-name` and `<machine>.log` give."""
    return path.split("/")[0] if "/" in path else stem(path)


def is_mark(match: re.Match[str], loads: Collection[int]) -> bool:
    """Whether a match of `MARK` says nothing new: t64 does, unless the log shows 64 threads."""
    load = _load_in(match)
    return load is None or load in loads


def _load_in(mark: re.Match[str]) -> int | None:
    count = mark["threads"] or mark["threads_"]
    return int(count) if count else None


def spelled_out_loads(name: str) -> set[int]:
    """The 256 of thr256 or 256_threads, but not the 5 of c5, which may be a machine."""
    marks = (mark for mark in MARK.finditer(name) if sum(map(str.isalpha, mark[0])) > 1)
    return {load for load in map(_load_in, marks) if load is not None}


@lru_cache(maxsize=4096)
def unmarked(name: str, loads: frozenset[int]) -> str:
    """A name without what marks a repeat, a date or a warm-up, or restates one of these loads."""

    def cut(match: re.Match[str]) -> str:
        is_setting = is_warm_up(match[0]) and not is_warm_up(name)  # as in no_warmup
        return "\0" if is_mark(match, loads) and not is_setting else match[0]

    return _closed_up(MARK.sub(cut, name))


def without_bare_load(path: str, loads: Collection[int]) -> str:
    """A path without its last number that is one of these loads, as the 8 of oltp_8 may be."""
    for match in reversed(list(_BARE_NUMBER.finditer(path))):
        if int(match[2]) in loads and not HOST.fullmatch(match[1] or ""):
            return "/".join(
                map(_closed_up, f"{path[: match.start(2)]}\0{path[match.end() :]}".split("/"))
            )
    return path


def _closed_up(text: str) -> str:
    """A name without the NULs that stand for what was cut, or the punctuation around them."""
    if "\0" not in text:
        return text
    text = re.sub(r"\([\0, ]*\)|\[[\0, ]*\]", "\0", text)
    text = re.sub(r"^[-_.,:\0 ]*\0[-_.,: ]*|[-_.,: ]*\0[-_.,:\0 ]*$", "", text)
    return re.sub(r"([-_., ]?)[-_., ]*\0[-_.,\0 ]*", r"\1", text)


@lru_cache(maxsize=4096)
def is_warm_up(name: str) -> bool:
    """Whether a name says "warm-up", and not "after warm-up" or "no_warmup"."""
    return bool(re.search(_WARM_UP, name, re.IGNORECASE)) and not _NO_WARM_UP.search(name)


def name_pattern(name: str) -> re.Pattern[str]:
    """The pattern of a name where it stands as whole words."""
    return re.compile(rf"(?<![^\W_])(?<!\d\.){re.escape(name)}(?![^\W_]|\.\d)")


def has_name(text: str, name: str) -> bool:
    return name in text and bool(name_pattern(name).search(text))


def without_name(text: str, name: str | None) -> str:
    if text == name:
        return ""
    return name_pattern(name).sub("", text, 1).strip("-_.,: ") if name and name in text else text


def machine_in(heading: str) -> str | None:
    """The machine that a heading such as `Server: alder` names."""
    label = _LABEL.fullmatch(heading)
    is_named = label and _MACHINE_LABEL.fullmatch(label[1]) and not label[2].isdigit()
    return label[2] if label and is_named else None


def without_label(heading: str) -> str:
    """The `tuned` of `Config: tuned`. A number keeps its label."""
    label = _LABEL.fullmatch(heading)
    return label[2] if label and not label[2][0].isdigit() else heading


@lru_cache(maxsize=4096)
def tokens(name: str) -> list[str]:
    """A name cut at its underscores, or else at spaces, commas, hyphens or dots; type-a is not."""
    mark = _separator(name)
    return re.findall(rf"(?i:{_LETTERED})[{mark}][A-Za-z](?![^{mark}])|[^{mark}]+", name)


def rejoined(kept: Iterable[str], name: str) -> str:
    """Some of a name's `tokens`, as that name would write them."""
    return _separator(name).join(kept)


def _separator(name: str) -> str:
    is_dotted = "-" not in name and re.search(r"\.[a-z].*\.[a-z]", name, re.IGNORECASE)
    return next((mark for mark in "_ ," if mark in name), "." if is_dotted else "-")


@lru_cache(maxsize=4096)
def only(name: str, is_arbitrary: bool) -> str:
    """A name's arbitrary tokens, or its others."""
    return rejoined((t for t in tokens(name) if bool(ARBITRARY.fullmatch(t)) == is_arbitrary), name)


def shared(names: Collection[str]) -> set[str]:
    """The tokens that all these names have."""
    return set(tokens(next(iter(names), ""))).intersection(*map(tokens, names))


def varying(names: Collection[str]) -> set[str]:
    """The tokens that only some of these names have."""
    return set().union(*map(tokens, names)) - shared(names)


def differing(names: Collection[str]) -> list[list[str]]:
    """The `varying` tokens of each name."""
    common = shared(names)
    return [[token for token in tokens(name) if token not in common] for name in names]


def has_setting(names: Collection[str]) -> bool:
    """Whether these names differ in a word such as `before` or `off`."""
    return any(map(SETTING.fullmatch, varying(names)))


def look_arbitrary(names: Collection[str]) -> bool:
    """Whether these are such as a and b, or `micro` beside a file that has only a number."""
    chosen = [rest for rest in differing(names) if not all(map(ARBITRARY.fullmatch, rest))]
    return len(chosen) < 2 and not has_setting(names)


def shortened(names: Collection[str], longest: int) -> dict[str, str]:
    """Each name, and if all are over `longest`, less the words that all begin and end with."""
    split = [re.split(r"([-_]|\.(?=[A-Za-z]))", name) for name in names]
    for end in (0, -1) if len(names) > 1 and min(map(len, names)) > longest else ():
        while min(map(len, split)) > 1 and len({pieces[end] for pieces in split}) == 1:
            if re.fullmatch(r"[\d.]{2,}", split[0][end]):
                break  # 5.15.0-91 is clearer than 91
            for pieces in split:
                del pieces[end]
    return dict(zip(names, map("".join, split), strict=True))


def by_depth(paths: Mapping[Key, list[str]], may_be_hosts: bool) -> Iterator[dict[Key, str]]:
    """At each depth, each path's name there, less any count of repeats at its end."""
    for names in zip_longest(*paths.values(), fillvalue=""):
        stems = _counted(set(names), may_be_hosts)
        yield {key: stems.get(name, name) for key, name in zip(paths, names, strict=True)}


def are_counted(names: Collection[str]) -> bool:
    """Whether these are one word with a count, such as wrk1 and wrk2, but not node1 and node2."""
    stems = set(_counted(names, may_be_hosts=False).values())
    return len(stems) == 1 and not HOST.fullmatch(re.split(r"[\W_]", stems.pop())[-1])


def _counted(names: Collection[str], may_be_hosts: bool) -> dict[str, str]:
    """The names that end in a count from 0 or 1, each with what stands before its count.

    Where names may be machines, node1 and node2 are two, and so are m1, m2, c1 and c2. But
    old-1, old-2, new-1 and new-2 are repeats.
    """
    series = defaultdict(list)
    for match in filter(None, map(_COUNTED.fullmatch, sorted(names))):
        if int(match[4]) < max(1000, 2 * len(names)):  # else a year, a size or a job's id
            series[match[1]].append(match)
    stems: dict[str, str] = {}
    for before, matches in series.items():
        numbers = {int(match[4]) for match in matches}
        last_word = re.split(r"[\W_]", before)[-1]
        is_count = min(numbers) <= 1 and len(numbers) > 0.75 * (max(numbers) - min(numbers) + 1)
        if before and (numbers <= {0, 1} or NUMBERED_SETTING.fullmatch(last_word)):
            is_count = numbers == {1} and bool(matches[0][2]) and not may_be_hosts
        if before and may_be_hosts:
            is_apart = matches[0][2] or SETTING.fullmatch(last_word)
            is_padded = any(re.match(r"-0\d", match[2] + match[4]) for match in matches)
            is_host = HOST.fullmatch(last_word) or is_padded
            is_count &= bool(is_apart) and not is_host and len(series) > 1
        if is_count:
            stems |= {match[0]: before for match in matches}
    return stems
