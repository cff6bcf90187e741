"""Which files in a folder are logs, and whose they are."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from cpulab import parsers
from cpulab.data import manifests
from cpulab.files.writing import RECEIPT_PREFIX, read_receipt
from cpulab.parsers import LogError

# The file that marks a folder as written by `cpulab parse`, and holds its format version.
STORE_MARKER = "cpulab.json"

_DESCRIPTIONS = re.compile(r"(logs|machines|tables|figures|claims)\.csv|readme(\.\w+)?", re.I)
_ENDINGS = re.compile(r"(?<=.)(\.(log|txt|out|csv|json|md))?(\.(gz|xz|bz2))?$", re.I)
_NO_LABELS = pd.DataFrame(columns=["machine", "config"], dtype="str").astype("category")


@dataclass(frozen=True)
class LogFolder:
    """What a folder holds, before any log is read."""

    root: Path
    logs: pd.DataFrame  # `manifests.LOG_COLUMNS`; `path` is the `source` of its rows
    machines: pd.DataFrame  # what machines.csv says, if there is one
    unlisted: list[str]  # files that logs.csv omits
    on_disk: Mapping[str, str] = field(default_factory=dict)  # each source's real name

    def path_of(self, source: str) -> Path:
        return self.root / self.on_disk.get(source, source)

    def to_read(self) -> list[tuple[str, str]]:
        """The path and `source` of each log that counts; text, as thousands of Paths are slow."""
        sources = self.logs.loc[self.logs["same_as"].isna(), "path"].tolist()
        root = os.path.join(self.root, "")  # noqa: PTH118
        return [(root + self.on_disk.get(source, source), source) for source in sources]

    def diagnostics(self) -> pd.DataFrame:
        """A row of the `diagnostics` table for each file that was left out."""
        rows = pd.DataFrame({"source": self.unlisted}).assign(
            severity="warning", code="unlisted", message="logs.csv omits it, so it was not read"
        )
        return parsers.conform("diagnostics", rows)


def list_logs(path: Path) -> LogFolder:
    """List a folder's logs by its `logs.csv`, else by its layout. One file is a folder of one."""
    no_machines = manifests.typed_machines(pd.DataFrame())
    if not os.path.isdir(path):  # noqa: PTH112 (it never raises; reading says what is wrong)
        source = as_source(path.name)
        return LogFolder(
            path.parent, logs_by_layout([source]), no_machines, [], {source: path.name}
        )

    described = {file.name.casefold(): file for file in sorted(path.glob("*.[cC][sS][vV]"))}
    machines = no_machines
    if "machines.csv" in described:
        machines = manifests.read_machines(described["machines.csv"])
    tables = set(published_files(path).values())
    names = _walk(path, "", visited=set(), outputs=set())
    on_disk = {as_source(name): name for name in names if name not in tables}
    files = sorted(on_disk)
    if "logs.csv" not in described:
        return LogFolder(path, logs_by_layout(files), machines, [], on_disk)

    logs = manifests.read_logs(described["logs.csv"])
    for column in ("path", "same_as"):
        absolute = logs[column].map(os.path.isabs, na_action="ignore").eq(True)
        logs.loc[absolute, column] = [os.path.relpath(p, path) for p in logs.loc[absolute, column]]
    listed = set(logs["path"])
    return LogFolder(path, logs, machines, [name for name in files if name not in listed], on_disk)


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


def published_files(folder: Path) -> dict[str, str]:
    """The name and relative path of each table that the folder's `tables.csv` lists."""
    if not (folder / "tables.csv").is_file():
        return {}
    return {Path(file).stem: file for file in manifests.read_tables(folder / "tables.csv")["file"]}


def _walk(folder: Path, prefix: str, visited: set[Path], outputs: set[Path]) -> Iterator[str]:
    """Every file but hidden ones, descriptions of the folder, and cpulab's own outputs."""
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError as error:
        raise LogError(f"{folder}: {error.strerror}") from None
    if STORE_MARKER in entries or ".cpulabignore" in entries or folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    for name in entries:
        if name.startswith(RECEIPT_PREFIX):
            outputs |= read_receipt(folder / name)
    for name, entry in sorted(entries.items()):
        if _hidden(name) or (outputs and folder / name in outputs):
            continue
        if entry.is_dir():
            yield from _walk(folder / name, f"{prefix}{name}/", visited, outputs)
        elif not prefix and _DESCRIPTIONS.fullmatch(name):
            continue
        elif entry.is_file() or not (folder / name).exists():
            yield prefix + name  # never a pipe, which has no end; a broken link will be reported


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")
