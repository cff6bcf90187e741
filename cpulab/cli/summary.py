"""What reading the logs found, in words."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from cpulab.cli.messages import fail, progress_bar, say
from cpulab.cli.options import checked
from cpulab.data.dataset import Dataset
from cpulab.data.labels import with_setup
from cpulab.data.loading import load
from cpulab.data.rows import split_side_files
from cpulab.data.store.parts import count_rows
from cpulab_parsers import SCHEMAS

_DIAGNOSTICS_A_FILE = 10
_DIAGNOSTICS_IN_ALL = 100
_LOGS_LISTED = 40
_NAMED = 3


def load_aloud(logs: str, strict: bool, **reading: Any) -> Dataset:
    """`cpulab.load` for a command: with progress, its diagnostics, and how the folder was read."""
    checked(**reading)
    with progress_bar() as bar:
        track = partial(bar.track, description="Reading logs")
        data = load(logs, strict=strict, track=track, **reading)
    root = Path(logs) if Path(logs).is_dir() else Path(logs).parent
    say_diagnostics(data, lambda source: str(root / source))
    if data["runs"].empty:
        fail(f"{logs}: holds no logs")
    say(data.layout.text)
    return data


def say_diagnostics(tables: Mapping[str, pd.DataFrame], path_of: Callable[[str], str]) -> None:
    """Print `file:line: severity: message`, up to a limit. An unreadable file is always named.

    Several files that hold no benchmark, such as notes and iostat's output, get one line in all.
    """
    rows, read = tables["diagnostics"], set(tables["runs"]["source"])
    side_files, others = split_side_files(tables)
    if len(side_files) > 1:
        rows = others
    shown: Counter[str] = Counter()
    for row in rows.to_dict("records"):
        source = row["source"]
        is_whole_file = row["code"] != "unlisted" and (
            pd.isna(row["line"]) or row["severity"] == "error"
        )
        is_unread = is_whole_file and source not in read and not shown[source]
        has_room = shown[source] < _DIAGNOSTICS_A_FILE and shown.total() < _DIAGNOSTICS_IN_ALL
        if is_unread or has_room:
            shown[source] += 1
            line = "" if pd.isna(row["line"]) else f":{row['line']}"
            say(_printable(f"{path_of(source)}{line}: {row['severity']}: {row['message']}"))
    if hidden := len(rows) - shown.total():
        say(f"... and {hidden} more; cpulab parse --table diagnostics prints them all")
    if len(side_files) > 1:
        first = _printable(path_of(side_files[0]))
        say(f"cpulab: note: {len(side_files):,} files hold no benchmark, such as {first}")


def overview(runs: pd.DataFrame, staging: Path) -> str:
    """The runs in each log, and the rows in each staged table."""
    by_log = with_setup(runs).groupby("source", sort=False)
    logs = []
    for source, rows in islice(by_log, _LOGS_LISTED):
        setups = sorted(set(rows["setup"]))
        whose = ", ".join(setups) if len(setups) <= _NAMED else f"{len(setups)} set-ups"
        tools = ", ".join(f"{count} {tool}" for tool, count in Counter(rows["tool"]).items())
        logs.append((_printable(source), _printable(whose), tools))
    shown = tabulate(logs, ["log", "set-up", "runs"], disable_numparse=True)
    if len(by_log) > _LOGS_LISTED:
        shown += f"\n... and {len(by_log) - _LOGS_LISTED} more; --table runs lists every run"
    counts = [(name, count) for name in SCHEMAS if (count := count_rows(staging, name))]
    return f"{shown}\n\n{tabulate(counts, ['table', 'rows'], intfmt=',')}"


def _printable(name: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in name)
