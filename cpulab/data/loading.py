"""From a folder to a dataset."""

import os
from pathlib import Path

import pandas as pd

import cpulab_parsers as parsers
from cpulab.data import folders, labels, manifests, store
from cpulab.data.dataset import Dataset
from cpulab.files.bundled import bundled
from cpulab_parsers import LogError, Options


def load(
    folder: str | os.PathLike[str] | None = None,
    *,
    strict: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    max_bytes: int = Options().max_bytes,
) -> Dataset:
    """Read a folder of logs, one log, or what `cpulab parse -o` wrote; by default, the study.

    A file that cannot be read becomes a row of `diagnostics`, and the rest are still read.
    `LogError` is raised if nothing is, or, with `strict`, for any diagnostic. The other options
    are those of `cpulab.read`.
    """
    if folder == "-" and not Path("-").exists():
        raise LogError("-: only cpulab parse reads standard input; save the log to a file")
    path = bundled("data/raw") if folder is None else Path(folder).expanduser()
    if store.is_store(path):
        data = store.open_store(path)
    else:
        data = _read_logs(path, Options(decimal=decimal, encoding=encoding, max_bytes=max_bytes))
    diagnostics = data["diagnostics"]
    nothing_read = data["runs"].empty and not data.published
    if len(diagnostics) and (strict or nothing_read):
        raise LogError(_first_of(diagnostics, path if path.is_dir() else path.parent))
    if nothing_read:
        raise LogError(f"{path}: holds no logs")
    return data


def _read_logs(path: Path, options: Options) -> Dataset:
    listing = folders.list_logs(path, options)
    parsed = parsers.read_many(listing.to_read(), options)
    hosted = labels.hosted_runs(parsed["runs"])
    tables = {
        name: labels.label_hosts(name, labels.label_rows(name, frame, listing.logs), hosted)
        for name, frame in parsed.items()
    }
    for name, rows in listing.own_rows().items():
        tables[name] = parsers.concat([tables[name], rows])
    files = manifests.published_files(path, options.encoding)
    published = {name: _read_table(path / file) for name, file in files.items()}
    return Dataset(tables, listing.logs, listing.machines, published)


def _read_table(path: Path) -> pd.DataFrame:
    text_columns = ("as_printed", "note", "config", "cpus", "cpu_nodes", "mem_nodes")
    try:
        return pd.read_csv(path, dtype=dict.fromkeys(text_columns, "str"))
    except (OSError, ValueError) as error:
        raise LogError(f"{path}: tables.csv lists it, but it cannot be read: {error}") from None


def _first_of(diagnostics: pd.DataFrame, root: Path) -> str:
    first = diagnostics.iloc[0]
    line = "" if pd.isna(first["line"]) else f":{first['line']}"
    more = f" (and {len(diagnostics) - 1} more)" if len(diagnostics) > 1 else ""
    return f"{root / first['source']}{line}: {first['message']}{more}"
