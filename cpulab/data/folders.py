"""The logs of a folder and whose they are, before any is read."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from cpulab import parsers
from cpulab.data import amounts, manifests, walking
from cpulab.data.sheets import Note, Sheet
from cpulab.parsers import LogError

_DESCRIPTIONS = re.compile(r"(logs|machines|tables|figures|claims)\.csv|readme(\.\w+)?", re.I)
_ENDINGS = re.compile(r"(?<=.)(\.(log|txt|out|csv|json|md))?(\.(gz|xz|bz2))?$", re.I)
_NO_LABELS = pd.DataFrame(columns=["machine", "config"], dtype="str").astype("category")
_UNLISTED = {
    "severity": "warning",
    "code": "unlisted",
    "message": "logs.csv omits it, so it was not read",
}


@dataclass(frozen=True)
class Listing:
    """What a folder or a command line holds."""

    logs: pd.DataFrame  # `manifests.LOG_COLUMNS`; `path` is the `source` of its rows
    paths: Mapping[str, str]  # each source's file, as the user would name it
    machines: pd.DataFrame = field(default_factory=lambda: manifests.typed_machines(pd.DataFrame()))
    notes: Sequence[Note] = ()  # diagnostics about the manifests, and the files that they omit

    def to_read(self) -> list[tuple[str, str]]:
        """The path and `source` of each log that counts."""
        sources = self.logs.loc[self.logs["same_as"].isna(), "path"].tolist()
        return [(self.paths[source], source) for source in sources]

    def under(self, folder: Path) -> "Listing":
        """The same logs, with `folder` before each source."""
        moved = {name: as_source((folder / name).as_posix()) for name in self.paths}
        renamed = {name: self.logs[name].map(moved) for name in ("path", "same_as")}
        return replace(
            self,
            logs=self.logs.assign(**renamed).astype("str"),
            paths={moved[name]: path for name, path in self.paths.items()},
            notes=[note | {"source": moved[str(note["source"])]} for note in self.notes],
        )

    def own_rows(self) -> dict[str, pd.DataFrame]:
        """The labelled rows that come from the manifests and not from a log, by table."""
        if not self.notes:
            return {}
        notes = parsers.concat([parsers.empty("diagnostics"), pd.DataFrame(self.notes)])
        return {"diagnostics": label_rows(parsers.conform("diagnostics", notes), self.logs)}


def list_logs(path: Path, encoding: str | None = None) -> Listing:
    """List a folder's logs by its `logs.csv`, else by its layout. One file is a folder of one."""
    if not os.path.isdir(path):  # noqa: PTH112 (it never raises; reading says what is wrong)
        source = as_source(path.name)
        return Listing(logs_by_layout([source]), {source: str(path)})

    described = {file.name.casefold(): file for file in sorted(path.glob("*.[cC][sS][vV]"))}
    tables = set(manifests.published_files(path, encoding).values())
    on_disk = {
        as_source(name): name
        for name in walking.files_in(path)
        if name not in tables and not _DESCRIPTIONS.fullmatch(name)
    }
    logs, notes = logs_by_layout(sorted(on_disk)), []
    if "logs.csv" in described:
        sheet = manifests.read_logs(described["logs.csv"], encoding, on_disk)
        logs, notes = _listed_logs(sheet), sheet.notes
        notes += [{"source": name, **_UNLISTED} for name in _omitted(path, on_disk, logs)]
    machines = pd.DataFrame()
    if "machines.csv" in described:
        sheet = manifests.read_machines(described["machines.csv"], encoding, set(logs["machine"]))
        machines, notes = sheet.rows.reset_index(drop=True), notes + sheet.notes
    root = os.path.join(path, "") if path.parts else ""  # noqa: PTH118 (many Paths are slow)
    sources = [*logs["path"], *(str(note["source"]) for note in notes)]
    paths = {source: root + on_disk.get(source, source) for source in sources}
    return Listing(logs, paths, manifests.typed_machines(machines), notes)


def _listed_logs(sheet: Sheet) -> pd.DataFrame:
    """The rows of `logs.csv`, with paths relative to its folder. No file may count twice."""
    root, rows = sheet.path.parent, sheet.rows
    for column in ("path", "same_as"):
        sheet.convert(column, lambda path: _relative(path, root))
    first_line: dict[str, object] = {}
    for line, path, original in zip(rows.index, rows["path"], rows["same_as"], strict=True):
        for name in {path, os.path.realpath(root / path) if pd.isna(original) else path}:
            if first_line.setdefault(name, line) != line:
                first = f"line {first_line[name]} names the same file"
                raise sheet.error(line, f"path {path!r} is listed twice: {first}")
    counted = set(rows.loc[rows["same_as"].isna(), "path"])
    for line, original in rows["same_as"].dropna().items():
        if original not in counted:
            raise sheet.error(line, f"same_as is {original!r}, which is not a counted log")
    return rows.astype("str").reset_index(drop=True)


def _relative(path: str, root: Path) -> str:
    if "\0" in path:
        raise ValueError("not a file's name")
    return Path(os.path.relpath(path, root)).as_posix() if Path(path).is_absolute() else path


def _omitted(root: Path, on_disk: Mapping[str, str], logs: pd.DataFrame) -> list[str]:
    """The files that `logs.csv` does not list, under any name."""
    omitted = sorted(on_disk.keys() - set(logs["path"]))
    listed = {os.path.realpath(root / path) for path in logs["path"]} if omitted else set()
    return [name for name in omitted if os.path.realpath(root / on_disk[name]) not in listed]


def merge(listings: Sequence[Listing]) -> Listing:
    """Several listings as one. A file that two of them have counts once."""
    paths = {source: path for listing in listings for source, path in listing.paths.items()}
    notes = [note for listing in listings for note in listing.notes]
    logs = [listing.logs for listing in listings]
    listed = pd.concat(logs).drop_duplicates("path").reset_index(drop=True)
    read = set(listed["path"])
    if len(listings) > 1:
        counted = listed[listed["same_as"].isna()]
        again = counted["path"].map(paths).map(os.path.realpath).duplicated()
        listed = listed.drop(counted.index[again]).reset_index(drop=True)
    notes = [note for note in notes if note["code"] != "unlisted" or note["source"] not in read]
    described = [listing.machines for listing in listings if len(listing.machines)]
    machines = manifests.typed_machines(
        pd.concat(described).drop_duplicates(ignore_index=True) if described else pd.DataFrame()
    )
    for machine in machines.loc[machines["id"].duplicated(), "id"]:
        raise LogError(f"two machines.csv files disagree about the machine {machine!r}")
    try:
        amounts.one_currency(machines["currency"].dropna())
    except ValueError as error:
        raise LogError(f"in the machines.csv files, {error}") from None
    return Listing(listed, paths, machines, notes)


def as_source(name: str) -> str:
    """A file's name as text, with any bytes that are not UTF-8 spelled out."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def logs_by_layout(sources: list[str]) -> pd.DataFrame:
    """The manifest that `<machine>/**/any-name` and `<machine>.log` imply."""
    machines = [s.split("/")[0] if "/" in s else _ENDINGS.sub("", s, count=1) for s in sources]
    logs = pd.DataFrame({"path": sources, "machine": machines})
    return logs.reindex(columns=manifests.LOG_COLUMNS).astype("str")


def label_rows(frame: pd.DataFrame, logs: pd.DataFrame) -> pd.DataFrame:
    """Put `machine` and `config` before a table's columns, and fill in stated bindings.

    A binding on the log's own command line wins over the manifest's.
    """
    if frame.empty:  # most tables are, and labelling one costs as much as parsing twenty logs
        return pd.concat([_NO_LABELS, frame], axis=1)
    sources = frame["source"].cat
    stated = logs.set_index("path").reindex(sources.categories)

    def for_each_row(column: str) -> pd.Series:
        values = pd.Categorical(stated[column]).take(sources.codes.to_numpy(), allow_fill=True)
        return pd.Series(values, index=frame.index, name=column)

    labelled = pd.concat([for_each_row("machine"), for_each_row("config"), frame], axis=1)
    for column in ("cpus", "mem_nodes"):
        if column in frame and stated[column].notna().any():
            printed = frame[column].astype("str")
            labelled[column] = printed.fillna(for_each_row(column).astype("str")).astype("category")
    return labelled
