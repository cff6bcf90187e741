"""Which files beneath a folder may be logs."""

import os
from collections.abc import Iterator
from pathlib import Path

from cpulab.files.writing import RECEIPT_PREFIX, read_receipt
from cpulab_parsers import LogError

# The file that marks a folder as written by `cpulab parse`, and holds its format version.
STORE_MARKER = "cpulab.json"
MAX_DEPTH = 100

_NOT_LOGS = {STORE_MARKER, ".cpulabignore"}
_ALIASES = ("latest", "current", "last", "newest", "previous")


def files_in(root: Path) -> list[str]:
    """The relative path of every file but hidden ones and cpulab's own outputs.

    Links are followed last, and only to what has no other name, so `latest` renames nothing.
    """
    seen: set[str] = set()
    outputs: set[Path] = set()
    links: list[str] = []

    def visit(name: str, real: str, is_folder: bool) -> Iterator[str]:
        if real in seen:
            return
        seen.add(real)
        if not is_folder:
            yield name
            return
        if name.count("/") >= MAX_DEPTH:
            top = root / name.partition("/")[0]
            raise LogError(f"{top}: has folders nested more than {MAX_DEPTH} deep")
        try:
            entries = {entry.name: entry for entry in os.scandir(root / name)}
        except OSError as error:
            raise LogError(f"{root / name}: {error.strerror}") from None
        if _NOT_LOGS & entries.keys():
            return
        for own in entries:
            if own.startswith(RECEIPT_PREFIX):
                outputs.update(read_receipt(root / name / own))
        for own, entry in sorted(entries.items()):
            below = f"{name}/{own}" if name else own
            if _hidden(own) or (outputs and root / below in outputs):
                continue
            if entry.is_symlink():
                links.append(below)
            elif entry.is_dir() or entry.is_file():  # never a pipe, which has no end
                yield from visit(below, f"{real}{os.sep}{own}", entry.is_dir())

    files = list(visit("", os.path.realpath(root), True))
    while links:
        batch = sorted(links, key=lambda name: Path(name).stem.casefold() in _ALIASES)
        links.clear()
        for name in batch:
            real = Path(os.path.realpath(root / name))
            if real.is_dir() or real.is_file() or not real.exists():  # a broken link is reported
                files += visit(name, str(real), real.is_dir())
    return files


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")
