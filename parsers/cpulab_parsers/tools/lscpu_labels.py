"""What lscpu's labels mean, in each language and release.

lscpu_labels.json lists every wording that util-linux's translations have had since 2008, and a
few that distributions added. `{}` stands for a cache's name or a node's number. Under "other" are
labels that fill no column, but show that a line is lscpu's.
"""

import json
import re
from functools import cache, lru_cache
from importlib.resources import files

from cpulab_parsers.text.patterns import compiled

_PARAMETER = compiled(r"L\d[di]?|\d{1,5}")
_CACHE_TABLE_ROW = compiled(r"L\d[di]?\s++\d\S*+\s++(?:\d|Data|Instruction|Unified)")  # lscpu -C
_WORDINGS = json.loads(files(__package__).joinpath("lscpu_labels.json").read_text("utf-8"))
_FIELDS = {"".join(label.split()): key for key, labels in _WORDINGS.items() for label in labels}


def split(text: str) -> tuple[str, str]:
    """Part a line into label and value; some translations lack the colon."""
    label, colon, value = text.replace("：", ":", 1).partition(":")
    if not colon and _CACHE_TABLE_ROW.match(text):
        return "", ""
    if not colon or "   " in label.rstrip():
        label, _, value = text.replace("\t", "  ").partition("  ")
    return label, value.strip()


@lru_cache(maxsize=2048)
def meaning(label: str) -> tuple[str, str]:
    """Return the field that a label names, or "", and the cache or node that it is about."""
    if len(label) > 80 or label.endswith("\t"):  # /proc/cpuinfo pads with tabs before the colon
        return "", ""
    bare = "".join(label.split())
    if bare in _FIELDS or not (parameter := _PARAMETER.search(bare)):
        return _FIELDS.get(bare, ""), ""
    if parameter[0] == bare and bare.startswith("L"):
        return "cache", bare  # under "Caches (sum of all):"
    return _FIELDS.get(_PARAMETER.sub("{}", bare, count=1), ""), parameter[0]


def meaning_of(line: str) -> tuple[str, str]:
    """Return the `meaning` of a line's label."""
    return meaning(split(line)[0])


@cache
def label_pattern() -> str:
    """Return an expression for any label with its colon, longest first."""
    labels = sorted((label for known in _WORDINGS.values() for label in known), key=len)
    choices = "|".join(re.escape(label) for label in reversed(labels))
    return "(?:" + choices.replace(r"\{\}", r"(?:L\d[di]?|\d{1,5})") + r"|L\d[di]?) ?[:：]"
