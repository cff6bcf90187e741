"""Writing outputs: whole or not at all, and with users' text kept as text."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cpulab.files.signals import uninterrupted

RECEIPT_PREFIX = ".cpulab-wrote-"

# A sign before nothing but figures ("-4.2%", "+3, -1") is harmless, and reads better bare.
_FORMULA = r"'*(?:[=@\t\r]|[+-](?![\d\s.,%×+-]*$))"
_NEEDS_GUARD = re.compile(_FORMULA)
_GUARDED = re.compile("'" + _FORMULA)


def guard_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would otherwise run."""
    return "'" + text if _NEEDS_GUARD.match(text) else text


def unguard_formula(text: str) -> str:
    """Undo `guard_formula`."""
    return text[1:] if _GUARDED.match(text) else text


@contextmanager
def _staging_area(folder: Path) -> Iterator[Path]:
    """A temporary folder on the same file system, so that a move out of it is atomic."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".cpulab-", dir=folder) as name:
        yield Path(name)


def write_whole(path: Path, content: bytes) -> None:
    """Replace one file, leaving the old one in place if anything fails."""
    with _staging_area(path.parent) as staging:
        (staging / path.name).write_bytes(content)
        (staging / path.name).replace(path)


@contextmanager
def publishing(folder: Path, command: str) -> Iterator[Path]:
    """Yield an empty folder to fill; on success, move what it holds into `folder`.

    A receipt lists what `command` wrote, so that its next run removes its own stale files and
    nobody else's.
    """
    receipt = folder / f"{RECEIPT_PREFIX}{command}.json"
    with _staging_area(folder) as staging:
        yield staging
        written = sorted(path.relative_to(staging) for path in staging.rglob("*") if path.is_file())
        stale = read_receipt(receipt) - {folder / name for name in written}
        for name in written:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        listing = json.dumps([name.as_posix() for name in written], indent=0)
        with uninterrupted():
            for name in written:
                (staging / name).replace(folder / name)
            for path in stale:
                path.unlink(missing_ok=True)
            write_whole(receipt, listing.encode())


def read_receipt(receipt: Path) -> set[Path]:
    """The files that a receipt lists beneath its own folder."""
    try:
        names = [Path(os.path.normpath(name)) for name in json.loads(receipt.read_bytes())]
    except (OSError, ValueError, TypeError):
        return set()
    inside = (name for name in names if not name.is_absolute() and ".." not in name.parts)
    return {receipt.parent / name for name in inside}
