"""Writing outputs: whole or not at all, and with users' text kept as text."""

import errno
import filecmp
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cpulab.files.signals import uninterrupted

RECEIPT_PREFIX = ".cpulab-wrote-"
FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_STAGING_PREFIX = ".cpulab-"
# A sign before nothing but figures ("-4.2%", "+3, -1") is harmless, and reads better bare.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?![\d\s.,%×+-]*$))")


def guard_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would otherwise run."""
    return "'" + text if _FORMULA.match(text) else text


def unguard_formula(text: str) -> str:
    """Undo `guard_formula`."""
    return text.removeprefix("'") if _FORMULA.match(text) else text


def csv_field(text: str) -> str:
    """Text as one cell of a CSV file, which no spreadsheet will split or run."""
    text = guard_formula(text)
    # A spreadsheet may also split at a semicolon or a tab, and would run a formula after one.
    if not text or any(mark in text for mark in ',;\t"\r\n'):
        return '"' + text.replace('"', '""') + '"'
    return text


def write_whole(path: Path, content: bytes) -> None:
    """Replace one file, leaving the old one in place if anything fails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.urandom(6).hex()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def publishing(folder: Path, command: str) -> Iterator[Path]:
    """Yield an empty folder to fill; on success, move what it holds into `folder`.

    A receipt lists what `command` wrote, so that its next run replaces or removes its own files
    and nobody else's.
    """
    receipt = f"{RECEIPT_PREFIX}{command}.json"
    with staging_area(folder) as staging:
        yield staging
        _refuse_others_files(staging, folder)
        old = {path.relative_to(folder) for path in read_receipt(folder / receipt)}
        move_into_place(staging, folder, old, receipt, lambda names, _: json.dumps(names, indent=0))


def _refuse_others_files(staging: Path, folder: Path) -> None:
    """Stop if a staged file would replace one that differs from it, and that no receipt lists."""
    ours = {path for receipt in folder.glob(f"{RECEIPT_PREFIX}*") for path in read_receipt(receipt)}
    for new in sorted(filter(Path.is_file, staging.rglob("*"))):
        path = folder / new.relative_to(staging)
        is_free = path in ours or not os.path.lexists(path)
        if not (is_free or (path.is_file() and filecmp.cmp(new, path, shallow=False))):
            raise not_ours(path)


def not_ours(path: Path) -> OSError:
    """The error for a user's file that an output would replace."""
    return FileExistsError(errno.EEXIST, "cpulab did not write it; move it or change -o", str(path))


@contextmanager
def staging_area(folder: Path) -> Iterator[Path]:
    """Lock `folder`, clear what a killed run left there, and yield a temporary folder inside it."""
    from filelock import FileLock, Timeout  # slow to import, for --help

    lock = folder / ".cpulab.lock"
    # Not by mkdtemp, whose folder a cluster's workers might not be allowed into.
    staging = folder.absolute() / f"{_STAGING_PREFIX}{os.urandom(6).hex()}"
    try:
        with ExitStack() as afterwards:
            for made in [path for path in (folder, *folder.parents) if not path.exists()][::-1]:
                afterwards.callback(_remove_if_empty, made)
            folder.mkdir(parents=True, exist_ok=True)
            afterwards.enter_context(FileLock(lock, blocking=False))
            if os.name == "posix":  # on Windows, filelock removes the file itself
                afterwards.callback(lock.unlink, missing_ok=True)
            for left_over in folder.glob(f"{_STAGING_PREFIX}*/"):
                shutil.rmtree(left_over, ignore_errors=True)
            afterwards.callback(shutil.rmtree, staging, ignore_errors=True)
            staging.mkdir()
            yield staging
    except Timeout:
        cause = "another cpulab parse, report or reproduce is writing to it"
        raise OSError(errno.EBUSY, cause, str(folder)) from None
    except OSError as error:
        if error.errno not in FULL_DISK:
            raise
        cause = f"{os.strerror(error.errno).lower()}; nothing was written"
        raise OSError(error.errno, cause, str(folder)) from None


def move_into_place(
    staging: Path,
    folder: Path,
    old: set[Path],
    record: str,
    describe: Callable[[list[str], bool], str],
) -> None:
    """Replace the `old` files of `folder` by those in `staging`; `old` is relative to `folder`.

    Many renames are not one, so the file `record` is replaced before the first and after the
    last. `describe` gives its text, from the files that are ours and whether the move is done.
    """
    new = {path.relative_to(staging) for path in staging.rglob("*") if path.is_file()}
    for draft, names, done in ((".during", old | new, False), (".after", new, True)):
        text = describe(sorted(name.as_posix() for name in names), done)
        (staging / draft).write_bytes(text.encode())
    for name in [*new, Path(".during"), Path(".after")]:
        with (staging / name).open("r+b") as file:
            os.fsync(file.fileno())  # some file systems report a full disk only now
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with uninterrupted():
        (staging / ".during").replace(folder / record)
        for name in sorted(new):
            (staging / name).replace(folder / name)
        for name in old - new:
            (folder / name).unlink(missing_ok=True)
            _remove_if_empty((folder / name).parent)
        (staging / ".after").replace(folder / record)


def read_receipt(receipt: Path) -> set[Path]:
    """The files that a receipt lists beneath its own folder."""
    try:
        names = [Path(os.path.normpath(name)) for name in json.loads(receipt.read_bytes())]
    except (OSError, ValueError, TypeError):
        return set()
    inside = (name for name in names if not name.is_absolute() and ".." not in name.parts)
    return {receipt.parent / name for name in inside}


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
