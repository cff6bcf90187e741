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
_SPACES = compiled(r"\s+")


@cache
def _wordings() -> dict[str, list[str]]:
    return json.loads(
        files("cpulab_parsers.tools").joinpath("lscpu_labels.json").read_text("utf-8")
    )


@cache
def _fields() -> dict[str, str]:
    return {_SPACES.sub("", label): key for key, labels in _wordings().items() for label in labels}


def split(text: str) -> tuple[str, str]:
    """Part a line into label and value; some translations lack the colon."""
    label, colon, value = text.replace("：", ":", 1).partition(":")
    if not colon and _CACHE_TABLE_ROW.match(text):
        return "", ""
    if not colon or "   " in label.rstrip():
        label, _, value = text.replace("\t", "  ").partition("  ")
    return label, value.strip()


@lru_cache(maxsize=2048)
def meaning(label: str) -> tuple[str | None, str]:
    """Return the field that a label names, if any, and the cache or node that it is about."""
    if len(label) > 80 or label.endswith("\t"):  # /proc/cpuinfo pads with tabs before the colon
        return None, ""
    bare = _SPACES.sub("", label)
    if bare in _fields():
        return _fields()[bare], ""
    if parameter := _PARAMETER.search(bare):
        if parameter[0] == bare and bare.startswith("L"):
            return "cache", bare  # under "Caches (sum of all):"
        template = _PARAMETER.sub("{}", bare, count=1)
        return _fields().get(template), parameter[0]
    return None, ""


@cache
def label_pattern() -> str:
    """Return an expression for any label with its colon, longest first."""
    labels = sorted((label for known in _wordings().values() for label in known), key=len)
    choices = "|".join(re.escape(label) for label in reversed(labels))
    return "(?:" + choices.replace(r"\{\}", r"(?:L\d[di]?|\d{1,5})") + r"|L\d[di]?) ?[:：]"
