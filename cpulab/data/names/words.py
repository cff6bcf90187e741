"""What the words of a file's name or a heading mean, each taken by itself."""

import re
from collections.abc import Collection
from functools import lru_cache, partial

from cpulab.data.dates import DATE, MONTHS

_START = r"(?:(?<![a-z\d])|(?-i:(?<=[a-z])(?=R)))"  # or as in alderRun1
_REPEAT = "run|rep|repeat|repetition|try|trial|pass|iter|iteration|round|attempt|take|sample|day"
_CLIENTS = "threads?|thrs?|th|clients?|conns?|connections?|users?"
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
_COMPRESSED = ("gz", "xz", "bz2")
_ENDINGS = ("log", "txt", "out", "csv", "json", "md")
_LABEL = re.compile(r"([a-z][a-z _-]*?) ?[:=] ?(.+)", re.IGNORECASE)
_any_of = partial(re.compile, flags=re.IGNORECASE)

# Folders and files that could hold anything.
GENERIC = _any_of(
    r"(logs?|results?|res|out(put)?s?|raw|data|runs?|tests?|bench(mark(ing)?)?s?|reports?|all|notes"
    r"|measurements?|experiments?|machines|hosts|servers|nodes|fleet|cluster|std(out|err))\d*"
)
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
    for endings in (_COMPRESSED, _ENDINGS):
        before, _, ending = path.rpartition(".")
        path = before if before and ending.lower() in endings else path
    return path


def machine_of(path: str) -> str:
    """The machine that `<machine>/**/any-name` and `<machine>.log` give."""
    return path.split("/")[0] if "/" in path else stem(path)


def is_mark(match: re.Match[str], loads: Collection[int]) -> bool:
    """Whether a match of `MARK` says nothing new: t64 does, unless the log shows 64 threads."""
    count = match["threads"] or match["threads_"]
    return not count or int(count) in loads


@lru_cache(maxsize=4096)
def unmarked(name: str, loads: frozenset[int]) -> str:
    """A name without what marks a repeat, a date or a warm-up, or restates one of these loads."""
    keeps_warm_up = _NO_WARM_UP.search(name)

    def cut(match: re.Match[str]) -> str:
        is_setting = keeps_warm_up and re.match(_WARM_UP, match[0], re.IGNORECASE)
        return "\0" if is_mark(match, loads) and not is_setting else match[0]

    text = MARK.sub(cut, name)
    if "\0" not in text:
        return name
    text = re.sub(r"\([\0, ]*\)|\[[\0, ]*\]", "\0", text)
    text = re.sub(r"^[-_.,:\0 ]*\0[-_.,: ]*|[-_.,: ]*\0[-_.,:\0 ]*$", "", text)
    return re.sub(r"([-_., ]?)[-_., ]*\0[-_.,\0 ]*", r"\1", text)


@lru_cache(maxsize=4096)
def is_warm_up(name: str) -> bool:
    """Whether a name says "warm-up", and not "after warm-up" or "no_warmup"."""
    return bool(re.search(_WARM_UP, name, re.IGNORECASE)) and not _NO_WARM_UP.search(name)


@lru_cache(maxsize=4096)
def tokens(name: str) -> list[str]:
    """A name cut at its underscores, or else at spaces, commas, hyphens or dots; type-a is not."""
    mark = _separator(name)
    return re.findall(rf"(?i:{_LETTERED})[{mark}][A-Za-z](?![^{mark}])|[^{mark}]+", name)


def rejoined(kept: list[str], name: str) -> str:
    """Some of a name's `tokens`, as that name would write them."""
    return _separator(name).join(kept)


def _separator(name: str) -> str:
    is_dotted = "-" not in name and re.search(r"\.[a-z].*\.[a-z]", name, re.IGNORECASE)
    return next((mark for mark in "_ ," if mark in name), "." if is_dotted else "-")


def shortened(names: Collection[str], longest: int) -> dict[str, str]:
    """Each name, and if all are over `longest`, less the words that all begin and end with."""
    each = [re.split(r"([-_]|\.(?=[A-Za-z]))", name) for name in names]
    for end in (0, -1) if len(names) > 1 and min(map(len, names)) > longest else ():
        while min(map(len, each)) > 1 and len({own[end] for own in each}) == 1:
            if re.fullmatch(r"[\d.]{2,}", each[0][end]):
                break  # 5.15.0-91 is clearer than 91
            for own in each:
                del own[end]
    return {name: "".join(own) for name, own in zip(names, each, strict=True)}


def has_name(text: str, name: str) -> bool:
    """Whether `name` stands in the text as whole words."""
    return name in text and bool(name_pattern(name).search(text))


def name_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?<!\d\.){re.escape(name)}(?![^\W_]|\.\d)")


def machine_in(heading: str) -> str | None:
    """The machine that a heading such as `Server: alder` names."""
    label = _LABEL.fullmatch(heading)
    is_named = label and _MACHINE_LABEL.fullmatch(label[1]) and not label[2].isdigit()
    return label[2] if label and is_named else None


def without_label(heading: str) -> str:
    """The `tuned` of `Config: tuned`. A number keeps its label."""
    label = _LABEL.fullmatch(heading)
    return label[2] if label and not label[2][0].isdigit() else heading
