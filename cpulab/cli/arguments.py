"""The files, folders and pipes of a command line as one list of logs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from cpulab.data import store
from cpulab.data.inputs import Inputs, as_source, list_logs, logs_by_layout, merge
from cpulab_parsers import LogError, Options


def gather(arguments: Sequence[str], spool: Path, options: Options) -> tuple[Inputs, set[str]]:
    """The logs, and the sources of those that were named one by one.

    Sources are relative to the deepest folder that holds all the arguments.
    """
    # Links are not followed here, so that a source keeps the name that it was given.
    folders = {
        name: os.path.abspath(name if Path(name).is_dir() else Path(name).parent)  # noqa: PTH100
        for name in arguments
        if name != "-" and not Path(name).is_fifo()
    }
    base = Path(os.path.commonpath(list(folders.values())) if folders else "")
    files = {os.path.realpath(name): Path(name).name for name in folders if not Path(name).is_dir()}
    names_recur = len(set(files.values())) < len(files)
    parts: dict[str, Inputs] = {}
    for name in dict.fromkeys(arguments):
        if name not in folders:
            parts[name] = _piped(name, spool / f"pipe-{len(parts)}", options.max_bytes)
            continue
        if store.is_store(path := Path(name)):
            raise LogError("its cpulab.json marks it as parsed tables, not logs", path)
        part, prefix = list_logs(path, options), Path(folders[name]).relative_to(base)
        if not path.is_dir():
            # Files are read as one folder: by their names, or if those recur, by their paths.
            within = as_source((prefix / path.name).as_posix() if names_recur else path.name)
            part = replace(part, homes=dict.fromkeys(part.homes, (base.name, within)))
        parts[name] = part.under(prefix)
    named = [part.paths for name, part in parts.items() if name == "-" or not Path(name).is_dir()]
    return merge(list(parts.values())), set().union(*named)


def _piped(argument: str, copy: Path, max_bytes: int) -> Inputs:
    """A pipe's log. It is copied, as a pipe can be read only once and only by this process."""
    name = "stdin" if argument == "-" else Path(argument).name
    source = f"<{name}>"
    with click.open_file(argument, "rb") as pipe, copy.open("wb") as file:
        while block := pipe.read(2**20):
            file.write(block)
            if file.tell() > max_bytes:
                raise LogError(f"longer than {max_bytes} bytes; raise --max-bytes", source)
    logs = logs_by_layout([source]).assign(machine=name)
    return Inputs(logs, {source: str(copy)}, {source: ("", name)})
