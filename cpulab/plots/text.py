"""Words and numbers on a figure."""

import re
from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from typing import Any

import pandas as pd
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from cpulab.plots.colours import machine_name
from cpulab.plots.style import font_families
from cpulab.text.language import Message, join, phrase
from cpulab.text.numbers import figures

Columns = str | Sequence[str]
FLAGS = "flags"
# The share of its line's length that a wrapped text still has, while a figure is being resized.
line_share = ContextVar("line_share", default=1.0)

# A word, or one Chinese character, with the punctuation that must stay on its line.
_UNBROKEN = re.compile(r" ?[（“]*(?:[\u3400-\u9fff]|[^ （\u3400-\u9fff]+|.)[，。；：、）”？]*")
# A column's name ends with its unit, in lower case or spelt out.
_UNITS = {f"_{unit.lower()}": unit for unit in ("ns", "ms", "KiB", "MiB", "GHz")}
_UNITS |= {"_mb_s": "MB/s", "_pct": "%", "_per_s": "per second", "_s": "s"}
_WHOLE_LABELS = {
    "ghz": "Clock (GHz)",
    "ipc": "Instructions per cycle",
    "kb_per_s": "Throughput (kB/s)",
    "mib_per_s": "Throughput (MiB/s)",
    "qps": "Queries per second",
    "size_mib": "Working set (MiB)",
    "tpmc": "New orders per minute (tpmC)",
    "tps": "Transactions per second",
}


def plain(text: object) -> str:
    """Text that matplotlib draws as it is written, without taking `$…$` for mathematics."""
    return Message("{text}", {"text": str(text)}, _escaped)


def _escaped(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f]", " ", text).replace("$", r"\$")


def axis_label(column: str, given: str | None = None) -> str:
    """The `given` label, or else the column's: `latency_ns` is "Latency (ns)", and prose stays."""
    if given is not None or column in _WHOLE_LABELS or not re.fullmatch(r"[a-z0-9_]+", column):
        return phrase(_WHOLE_LABELS.get(column, column) if given is None else given)
    ending = next((ending for ending in _UNITS if column.endswith(ending)), "")
    words = column.removesuffix(ending).replace("_", " ").capitalize()
    return phrase(f"{words} ({_UNITS[ending]})" if ending else words)


def listed(*columns: Columns | None) -> list[str]:
    """The names of all these columns, each given alone or in a list."""
    lists = ([names] if isinstance(names, str) else names or [] for names in columns)
    return [name for names in lists for name in names]


def labelled(
    frame: pd.DataFrame, *needed: Columns | None, **labels: Columns | None
) -> pd.DataFrame:
    """The frame with a column of text for each of `labels`: `_row` for `row=`, and so on.

    `_flag` has the reasons for doubt, by default from the column `flags`.
    """
    for name in listed(*needed, *labels.values()):
        if name not in frame.columns:
            there = ", ".join(map(str, frame.columns))
            hint = "; it is in the index: call reset_index()" * (name in frame.index.names)
            raise KeyError(f"there is no column {name!r}, only {there}{hint}")
    if frame.empty:
        raise ValueError("there are no rows to draw")
    frame = frame.reset_index(drop=True)
    labels["flag"] = labels.get("flag") or (FLAGS if FLAGS in frame else None)
    return frame.assign(
        **{f"_{use}": row_labels(frame, names) if names else "" for use, names in labels.items()}
    )


def row_labels(frame: pd.DataFrame, columns: Columns) -> pd.Series:
    """Each row's name, from those of these columns that are not empty."""
    names = listed(columns)

    @cache
    def label(*cells: Any) -> str:
        named = zip(names, cells, strict=True)
        return join(", ", (_word(name, cell) for name, cell in named if pd.notna(cell)))

    return pd.Series(map(label, *(frame[name] for name in names)), frame.index, dtype=object)


def _word(column: str, cell: object) -> str:
    if column == "machine":
        return machine_name(str(cell))
    return f"{cell:g}" if isinstance(cell, float) else str(cell)


def value_label(value: float, template: str | None = None) -> str:
    """A value to three figures, or by a template such as "{:.2f}×"."""
    if template is None:
        return figures(value, 3, grouped=True).replace("-", "−")
    return Message(template, {"value": value}, _escaped)


def wrap(text: str, inches: float, size: float, weight: str = "normal") -> str:
    """The text in lines no wider than `inches`, broken at spaces or between Chinese characters."""
    shape = partial(_wrapped, inches=inches, size=size, weight=weight)
    return Message("{text}", {"text": text}, shape)


def _wrapped(text: str, inches: float, size: float, weight: str) -> str:
    def fits(line: str) -> bool:
        return _inches(line, size, weight) <= inches * line_share.get()

    if "\n" not in text and fits(text):
        return _escaped(text)
    lines = [""]
    for word in _UNBROKEN.findall(" ".join(text.split())):
        # A word that is longer than a line is broken between any two letters.
        for piece in [word] if fits(word.lstrip()) else word:
            if not fits(lines[-1] + piece):
                lines.append("")
            lines[-1] = (lines[-1] + piece).lstrip()
    return _escaped("\n".join(filter(None, lines)))


@lru_cache(maxsize=16384)
def _inches(line: str, size: float, weight: str) -> float:
    font = FontProperties(family=font_families(), size=size, weight=weight)
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] / 72
