"""The files, folders and pipes of a command line as one list of logs."""

import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from cpulab.data import inputs, store
from cpulab_parsers import LogError, Options


def gather(
    arguments: Sequence[str], spool: Path, options: Options
) -> tuple[inputs.Inputs, set[str]]:
    """List the logs, and those of them that were named one by one.

    Sources are relative to the deepest folder that holds all the arguments. A pipe can be read
    only once, and only by this process, so it is copied into `spool`.
    """
    # Links are not followed here, so that a source keeps the name that it was given.
    homes = {
        name: os.path.abspath(name if Path(name).is_dir() else Path(name).parent)  # noqa: PTH100
        for name in arguments
        if name != "-" and not Path(name).is_fifo()
    }
    base = os.path.commonpath(list(homes.values())) if homes else ""
    files = {os.path.realpath(name): Path(name).name for name in homes if not Path(name).is_dir()}
    recur = len(set(files.values())) < len(files)
    several: list[inputs.Inputs] = []
    named: set[str] = set()
    for argument in dict.fromkeys(arguments):
        path, prefix = Path(argument), Path()
        if argument not in homes:
            name = "stdin" if argument == "-" else path.name
            copy = _copy_pipe(argument, spool / f"pipe-{len(several)}", options.max_bytes)
            logs = inputs.logs_by_layout([f"<{name}>"]).assign(machine=name)
            part = inputs.Inputs(logs, {f"<{name}>": str(copy)}, {f"<{name}>": ("", name)})
        elif store.is_store(path):
            raise LogError(f"{path}: its cpulab.json marks it as parsed tables, not logs")
        else:
            prefix = Path(homes[argument]).relative_to(base)
            part = inputs.list_logs(path, options)
        if argument in homes and not path.is_dir() and part.homes:
            # Files are read as one folder: by their names, or if those recur, by their paths.
            [(source, (_, name))] = part.homes.items()
            name = (prefix / name).as_posix() if recur else name
            part = replace(part, homes={source: (Path(base).name, inputs.as_source(name))})
        several.append(part.under(prefix))
        if argument == "-" or not path.is_dir():
            named.update(several[-1].paths)
    return inputs.merge(several), named


def _copy_pipe(argument: str, copy: Path, max_bytes: int) -> Path:
    opened = nullcontext(sys.stdin.buffer) if argument == "-" else Path(argument).open("rb")  # noqa: SIM115
    with opened as pipe, copy.open("wb") as file:
        while block := pipe.read(2**20):
            file.write(block)
            if file.tell() > max_bytes:
                name = "<stdin>" if argument == "-" else argument
                raise LogError(f"{name}: longer than {max_bytes} bytes; raise --max-bytes")
    return copy
