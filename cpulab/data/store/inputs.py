"""The files, folders and pipes of a command line as one list of logs."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from cpulab.data import folders, manifests
from cpulab.data.store.marker import is_store
from cpulab.parsers import LogError

STDIN = "<stdin>"


@dataclass(frozen=True)
class Log:
    path: Path  # absolute, as a worker may be in another folder
    source: str


@dataclass(frozen=True)
class Inputs:
    to_read: list[Log]
    logs: pd.DataFrame
    machines: pd.DataFrame
    unlisted: list[str]
    named: set[str]  # the sources that were asked for one by one, not found in a folder
    as_typed: dict[str, str]  # each source as the user would name it, for messages


def gather(arguments: Sequence[str], spool: Path, max_bytes: int) -> Inputs:
    """List the logs. Sources are relative to the deepest folder that holds all the arguments.

    A pipe can be read only once, and only by this process, so it is copied into `spool`.
    """
    places = [Path(argument) for argument in arguments if not _is_pipe(argument)]
    homes = [_absolute(place if place.is_dir() else place.parent) for place in places]
    base = Path(os.path.commonpath(homes)) if homes else Path()

    paths: dict[str, Path] = {}
    as_typed: dict[str, str] = {}
    named, unlisted, logs = set(), [], []
    machines = [manifests.typed_machines(pd.DataFrame())]
    for number, argument in enumerate(dict.fromkeys(arguments)):
        path = Path(argument)
        if _is_pipe(argument):
            source = STDIN if argument == "-" else f"<{path.name}>"
            paths[source] = _copy_pipe(argument, _absolute(spool / f"pipe-{number}"), max_bytes)
            logs.append(folders.logs_by_layout([source]).assign(machine=source.strip("<>")))
            as_typed[source] = source
            named.add(source)
            continue
        if is_store(path):
            raise LogError(
                f"{path}: its {folders.STORE_MARKER} marks it as parsed tables, not logs"
            )
        listing = folders.list_logs(path)
        prefix = _absolute(listing.root).relative_to(base)
        sources = {
            name: folders.as_source((prefix / name).as_posix())
            for name in [*listing.logs["path"], *listing.unlisted]
        }
        logs.append(_with_sources(listing.logs, sources))
        machines.append(listing.machines)
        unlisted += [sources[name] for name in listing.unlisted]
        for name, source in sources.items():
            paths[source] = listing.path_of(name).absolute()
            as_typed[source] = str(listing.root / name)
        if not path.is_dir():
            named.update(sources.values())

    listed = pd.concat(logs).drop_duplicates("path").reset_index(drop=True)
    counted = listed.loc[listed["same_as"].isna(), "path"]
    known = set(listed["path"])
    return Inputs(
        to_read=[Log(paths[source], source) for source in counted],
        logs=listed,
        machines=_merge_machines(machines),
        unlisted=[source for source in dict.fromkeys(unlisted) if source not in known],
        named=named,
        as_typed=as_typed,
    )


def _with_sources(logs: pd.DataFrame, sources: dict[str, str]) -> pd.DataFrame:
    return logs.assign(
        path=logs["path"].map(sources).astype("str"),
        same_as=logs["same_as"].map(sources).astype("str"),
    )


def _merge_machines(frames: list[pd.DataFrame]) -> pd.DataFrame:
    described = [frame for frame in frames if len(frame)] or frames[-1:]
    machines = pd.concat(described).drop_duplicates().reset_index(drop=True)
    for machine in machines.loc[machines["id"].duplicated(), "id"]:
        raise LogError(f"two machines.csv files disagree about the machine {machine!r}")
    return manifests.typed_machines(machines)


def _absolute(path: Path) -> Path:
    """Without following links, so that a source keeps the name that it was given."""
    return Path(os.path.normpath(path.absolute()))


def _is_pipe(argument: str) -> bool:
    return argument == "-" or Path(argument).is_fifo()


def _copy_pipe(argument: str, copy: Path, max_bytes: int) -> Path:
    if argument == "-":
        _copy(sys.stdin.buffer, copy, max_bytes, STDIN)
    else:
        with Path(argument).open("rb") as pipe:
            _copy(pipe, copy, max_bytes, argument)
    return copy


def _copy(pipe: BinaryIO, copy: Path, max_bytes: int, name: str) -> None:
    with copy.open("wb") as file:
        while block := pipe.read(2**20):
            file.write(block)
            if file.tell() > max_bytes:
                raise LogError(f"{name}: longer than {max_bytes} bytes; raise --max-bytes")
