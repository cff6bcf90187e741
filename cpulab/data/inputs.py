"""The logs of a folder and whose they are, before any is read."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from cpulab.data import amounts, listed_logs, manifests, walking
from cpulab.data.names.words import machine_of
from cpulab.data.results_file import read_results
from cpulab.data.sheets import Row, Sheet, warning
from cpulab_parsers import LogError, Options

_DESCRIPTIONS = re.compile(r"(logs|machines|tables|figures|claims)\.csv|readme(\.\w+)?", re.I)
_DEFAULTS = Options()
_NO_RESULTS = pd.DataFrame(columns=["source", "run"]).astype({"source": "str", "run": "int64"})
_UNLISTED = "logs.csv omits it, so it was not read"


@dataclass(frozen=True)
class Inputs:
    """What a folder or a command line holds."""

    logs: pd.DataFrame  # `listed_logs.COLUMNS`; `path` is the `source` of its rows
    paths: Mapping[str, str]  # each source's file, as the user would name it
    # Of each source that no logs.csv lists: its folder's name, and its path within that.
    homes: Mapping[str, tuple[str, str]]
    machines: pd.DataFrame = field(default_factory=manifests.NO_MACHINES.copy)
    notes: Sequence[Row] = ()  # diagnostics about the manifests, and the files that they omit
    results: pd.DataFrame = field(default_factory=_NO_RESULTS.copy)

    def to_read(self) -> list[tuple[str, str]]:
        """The path and `source` of each log that counts."""
        sources = self.logs["path"][self.logs["same_as"].isna()].tolist()
        return [(self.paths[source], source) for source in sources]

    def under(self, folder: Path) -> "Inputs":
        """The same logs, with `folder` before each source."""
        moved = {name: as_source((folder / name).as_posix()) for name in self.paths}
        renamed = {name: self.logs[name].map(moved) for name in ("path", "same_as")}
        return replace(
            self,
            logs=self.logs.assign(**renamed).astype("str"),
            paths={moved[name]: path for name, path in self.paths.items()},
            homes={moved[name]: home for name, home in self.homes.items()},
            notes=[note | {"source": moved[note["source"]]} for note in self.notes],
            results=self.results.assign(source=self.results["source"].map(moved)),
        )


def list_logs(path: Path, options: Options = _DEFAULTS) -> Inputs:
    """List a folder's logs by its `logs.csv`, else by its layout. One file is a folder of one."""
    is_folder = os.path.isdir(path)  # noqa: PTH112 (it never raises; reading says what is wrong)
    root = path if is_folder else path.parent
    names = _log_names(path, options.encoding) if is_folder else [path.name]
    on_disk = {as_source(name): name for name in names}
    beside = sorted(path.glob("*.[cC][sS][vV]")) if is_folder else []
    described = {file.name.casefold(): file for file in beside}

    results, sheets = None, []
    for name in [name for name in on_disk if name.casefold() == "results.csv"][:1]:
        if (root / name).is_file() and (results := read_results(root / name, options)):
            del on_disk[name]
            sheets.append(results)
    logs = logs_by_layout(sorted(on_disk))
    folder = as_source(Path(os.path.abspath(root)).name)  # noqa: PTH100 (a link keeps its name)
    homes = {source: (folder, source) for source in logs["path"].tolist()}
    omitted: list[Row] = []
    if "logs.csv" in described:
        sheets.append(listed_logs.read_logs(described["logs.csv"], options.encoding, on_disk))
        logs, homes = sheets[-1].rows, {}
        if results:
            logs = logs[logs["path"] != results.path.name]
        omitted = [warning(name, "unlisted", _UNLISTED) for name in _omitted(root, on_disk, logs)]
    machines = manifests.NO_MACHINES
    if "machines.csv" in described:
        logged = set(logs["machine"])
        sheets.append(manifests.read_machines(described["machines.csv"], options, logged))
        machines = manifests.typed_machines(sheets[-1].rows.reset_index(drop=True))

    prefix = os.path.join(root, "") if root.parts else ""  # noqa: PTH118 (many Paths are slow)
    sources = [*logs["path"].tolist(), *on_disk, *(sheet.path.name for sheet in sheets)]
    return Inputs(
        logs.reset_index(drop=True),
        {source: prefix + on_disk.get(source, source) for source in sources},
        homes,
        machines,
        [*omitted, *(note for sheet in sheets for note in sheet.notes)],
        _numbered(results) if results else _NO_RESULTS,
    )


def _log_names(folder: Path, encoding: str | None) -> list[str]:
    tables = set(manifests.published_files(folder, encoding).values())
    names = walking.files_in(folder)
    return [name for name in names if name not in tables and not _DESCRIPTIONS.fullmatch(name)]


def _numbered(results: Sheet) -> pd.DataFrame:
    rows = results.rows.astype({"machine": "str", "config": "str"})
    origin = {"source": results.path.name, "line": rows.index, "run": range(len(rows))}
    return rows.assign(**origin).reset_index(drop=True)


def _omitted(root: Path, on_disk: Mapping[str, str], logs: pd.DataFrame) -> list[str]:
    """The files that `logs.csv` does not list, under any name."""
    omitted = sorted(on_disk.keys() - set(logs["path"]))
    listed = {os.path.realpath(root / path) for path in logs["path"]} if omitted else set()
    return [name for name in omitted if os.path.realpath(root / on_disk[name]) not in listed]


def merge(several: Sequence[Inputs]) -> Inputs:
    """Several inputs as one. A file that two of them have counts once."""
    paths = {source: path for part in several for source, path in part.paths.items()}
    notes = [note for part in several for note in part.notes]
    listed = pd.concat(part.logs for part in several).drop_duplicates("path", ignore_index=True)
    read = set(listed["path"])
    if len(several) > 1:
        counted = listed[listed["same_as"].isna()]
        again = counted["path"].map(paths).map(os.path.realpath).duplicated()
        listed = listed.drop(counted.index[again]).reset_index(drop=True)
    notes = [note for note in notes if note["code"] != "unlisted" or note["source"] not in read]
    machines = pd.concat(part.machines for part in several).drop_duplicates(ignore_index=True)
    for machine in machines.loc[machines["id"].duplicated(), "id"]:
        raise LogError(f"two machines.csv files disagree about the machine {machine!r}")
    try:
        amounts.one_currency(machines["currency"].dropna())
    except ValueError as error:
        raise LogError(f"in the machines.csv files, {error}") from None
    results = pd.concat(part.results for part in several)
    results = results.drop_duplicates(["source", "run"], ignore_index=True)
    homes = {source: home for part in several for source, home in part.homes.items()}
    return Inputs(listed, paths, homes, manifests.typed_machines(machines), notes, results)


def as_source(name: str) -> str:
    """A file's name as text, with any bytes that are not UTF-8 spelled out."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def logs_by_layout(sources: list[str]) -> pd.DataFrame:
    """The manifest that `<machine>/**/any-name` and `<machine>.log` imply."""
    logs = {"path": sources, "machine": list(map(machine_of, sources))}
    return pd.DataFrame(dict.fromkeys(listed_logs.COLUMNS) | logs, dtype="str")
