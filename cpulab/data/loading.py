"""From a folder to a dataset."""

import gc
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

import cpulab_parsers as parsers
from cpulab.data import manifests, store
from cpulab.data.dataset import Dataset
from cpulab.data.inputs import list_logs
from cpulab.data.labels import work_out
from cpulab.data.names.templates import Template
from cpulab.files.bundled import bundled
from cpulab_parsers import LogError, Options

Track = Callable[[list[tuple[str, str]]], Iterable[tuple[str, str]]]


def load(
    folder: str | os.PathLike[str] | None = None,
    *,
    names: str | None = None,
    strict: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    max_bytes: int = Options().max_bytes,
    track: Track = iter,
) -> Dataset:
    """Read a folder of logs, one log, or what `cpulab parse -o` wrote; by default, the study.

    Machines, configs and repeats come from the logs' paths and headings, as `Dataset.layout` then
    shows. `names` overrules that with a template, such as "{machine}_{config}_run{repeat}.log".

    A file that cannot be read becomes a row of `diagnostics`, and the rest are still read.
    `LogError` is raised if nothing is, or, with `strict`, for any diagnostic. The other options
    are those of `cpulab.read`, but for `track`, which may be a progress bar such as `tqdm`.
    """
    if folder == "-" and not Path("-").exists():
        raise LogError("-: only cpulab parse reads standard input; save the log to a file")
    path = bundled("data/raw") if folder is None else Path(folder).expanduser()
    if store.is_store(path):
        if names is not None:
            raise LogError("its logs are already named; give --names to cpulab parse", path)
        data = store.open_store(path)
    else:
        template = None if names is None else Template(names)
        data = _read_logs(path, Options(decimal, encoding, max_bytes), template, track)
    diagnostics = data["diagnostics"]
    nothing_read = data["runs"].empty and not data.published
    if len(diagnostics) and (strict or nothing_read):
        raise _first_of(diagnostics, path if path.is_dir() else path.parent)
    if nothing_read:
        raise LogError(f"{path}: holds no logs")
    return data


@contextmanager
def _older_objects_frozen() -> Iterator[None]:
    """Keep the garbage collector off pandas' modules, a fifth of the cost of many small logs."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


@_older_objects_frozen()
def _read_logs(path: Path, options: Options, names: Template | None, track: Track) -> Dataset:
    inputs = list_logs(path, options)
    pieces = defaultdict(list)
    for name, piece in parsers.stream_many(track(inputs.to_read()), options):
        pieces[name].append(piece)
    parsed = {name: parsers.to_frame(name, pieces.pop(name, ())) for name in parsers.SCHEMAS}
    parsed = parsers.mask_tables(parsed)
    labels, added = work_out(parsed, inputs, names)
    tables = {name: labels.apply(name, frame) for name, frame in parsed.items()}
    tables |= {name: parsers.concat([tables[name], rows]) for name, rows in added.items()}
    files = manifests.published_files(path, options.encoding)
    published = {name: _read_table(path / file) for name, file in files.items()}
    return Dataset(tables, labels.logs, inputs.machines, published)


def _read_table(path: Path) -> pd.DataFrame:
    text_columns = ("as_printed", "note", "config", "cpus", "cpu_nodes", "mem_nodes")
    try:
        return pd.read_csv(path, dtype=dict.fromkeys(text_columns, "str"))
    except (OSError, ValueError) as error:
        raise LogError(f"{path}: tables.csv lists it, but it cannot be read: {error}") from None


def _first_of(diagnostics: pd.DataFrame, root: Path) -> LogError:
    first = diagnostics.iloc[0]
    more = f" (and {len(diagnostics) - 1} more)" if len(diagnostics) > 1 else ""
    line = None if pd.isna(first["line"]) else int(first["line"])
    return LogError(first["message"] + more, root / first["source"], line)
