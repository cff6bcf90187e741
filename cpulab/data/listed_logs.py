"""The rows of `logs.csv` as one row a file: patterns expanded, and no file counted twice."""

import fnmatch
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from cpulab.data import amounts, walking
from cpulab.data.names.words import machine_of
from cpulab.data.sheets import Sheet
from cpulab_parsers import cpulists

COLUMNS = ("path", "machine", "config", "cpus", "mem_nodes", "same_as")

_WILDCARD = re.compile(r"(\*\*/|\*+|\?|\[[^]/]+\])")


def read_logs(path: Path, encoding: str | None, files: Collection[str]) -> Sheet:
    """One row a log, with `COLUMNS` and any others, all as text. `files` are the folder's."""
    sheet, root = Sheet(path, COLUMNS, ("path", "machine"), encoding, files), path.parent
    for column in ("path", "same_as"):
        sheet.convert(column, lambda cell: _relative(cell, root))
    for column in ("cpus", "mem_nodes"):
        sheet.convert(column, _cpu_list)
    sheet.require("path")
    sheet.report_respellings("machine", "config")
    sheet.rows = _expanded(sheet, root, files)
    return sheet


def _expanded(sheet: Sheet, root: Path, files: Collection[str]) -> pd.DataFrame:
    rows = sheet.rows.to_dict("index")
    plain = {
        row["path"]
        for row in rows.values()
        if not _WILDCARD.search(row["path"]) or os.path.lexists(root / row["path"])
    }
    listed: list[tuple[Any, dict[Any, Any]]] = []
    for line, row in rows.items():
        if row["path"] in plain:
            if pd.isna(row["machine"]):
                raise sheet.error(line, "this row has no machine; * takes it from the log")
            matches = [(row["path"], row["path"])]
        elif not (matches := list(_matches(row["path"], root, files))):
            sheet.warn(line, "no-match", f"no file matches {row['path']}")
        for path, matched in matches:
            if row["path"] in plain or path not in plain:  # a file's own row outranks a pattern
                machine = "*" if pd.isna(row["machine"]) else row["machine"]
                if "*" in machine and (machine == "*" or row["path"] not in plain):
                    machine = machine.replace("*", machine_of(matched))
                listed.append((line, row | {"path": path, "machine": machine}))
    _refuse_doubles(sheet, listed)
    return pd.DataFrame([row for _, row in listed], columns=sheet.rows.columns).astype("str")


def _matches(pattern: str, root: Path, files: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each file that fits the pattern, with the text that its first `*` stands for."""
    pieces = _WILDCARD.split(pattern)
    folder = pieces[0].rpartition("/")[0]
    if folder and (root / folder).is_dir():  # it may lie outside the root, or behind a link
        files = [f"{folder}/{name}" for name in walking.files_in(root / folder)]
    fits = re.compile("".join(map(_expression, pieces)), re.DOTALL)
    for path in sorted(files):
        if match := fits.fullmatch(path):
            yield path, next(filter(None, match.groups()), path)


def _expression(piece: str) -> str:
    if piece.startswith("*"):
        return {"*": "([^/]*)", "**/": "(.*/)?"}.get(piece, "(.*)")
    if _WILDCARD.fullmatch(piece):
        return "(?!/)" + re.sub(r"\\[Zz]$", "", fnmatch.translate(piece))
    return re.escape(piece)


def _refuse_doubles(sheet: Sheet, listed: list[tuple[Any, dict[Any, Any]]]) -> None:
    counted = {row["path"] for _, row in listed if pd.isna(row["same_as"])}
    first_line: dict[str, int] = {}
    for line, row in listed:
        path, original = row["path"], row["same_as"]
        real = os.path.realpath(sheet.path.parent / path)
        for name in {path, real if pd.isna(original) else path}:
            if first_line.setdefault(name, line) != line:
                first = f"line {first_line[name]} names the same file"
                raise sheet.error(line, f"path {path!r} is listed twice: {first}")
        if pd.notna(original) and original not in counted:
            raise sheet.error(line, f"same_as is {original!r}, which is not a counted log")


def _relative(cell: str, root: Path) -> str:
    if "\0" in cell:
        raise ValueError("not a file's name")
    path = Path(cell.replace("\\", "/"))
    return (Path(os.path.relpath(path, root)) if path.is_absolute() else path).as_posix()


def _cpu_list(cell: str) -> str:
    plain = re.sub(r" |^(\d+)\.0+$", r"\1", amounts.numeral(cell))
    try:
        return cpulists.render(cpulists.parse(plain))
    except ValueError:
        raise ValueError(
            "not a list such as 0-7,32 (format the column as text, or Excel makes it a date)"
        ) from None
