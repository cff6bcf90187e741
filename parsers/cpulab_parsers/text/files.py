"""A file's content in blocks of whole lines, decompressed if it is gzip, xz or bzip2."""

import bz2
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from typing import IO, Any

import numpy as np

from cpulab_parsers.errors import MAX_BYTES, LogError, NoLogError, Options
from cpulab_parsers.text.decoding import Decoder

Source = str | os.PathLike[str] | IO[bytes]

CHUNK_BYTES = 2**21
MAX_LINE_BYTES = 2**24  # BenchmarkSQL redraws its progress on one line for hours

_FIRST_CHUNK_BYTES = 2**16  # enough for most logs, and cheap to allocate
_READ_AHEAD = 2**17  # what a decompressor may have read and not yet used
_MAX_EXPANSION = 100  # past half the default limit; no real log comes near it
_OPENERS: dict[re.Pattern[bytes], Callable[[IO[bytes]], Any]] = {
    re.compile(rb"\x1f\x8b"): gzip.open,
    re.compile(rb"\xfd7zXZ\0"): lzma.open,
    re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"): bz2.open,
}
_NOT_READ = {
    re.compile(rb"PK\x03\x04"): "zip",
    re.compile(rb"\x28\xb5\x2f\xfd"): "zstd",
    re.compile(rb"7z\xbc\xaf"): "7z",
    re.compile(rb"(?s:.{257})ustar(?:\x0000|  \0)"): "tar",
}
_OTHER_FILE = re.compile(
    rb"SQLite format|\x89PNG|\xff\xd8\xff|GIF8|%PDF-|\x7fELF|PERFILE2|PAR1\x15"
)
_TEXT_BYTES = bytes(range(32, 256)) + b"\a\b\t\n\v\f\r\x0e\x0f\x1b"


class Content:
    """The text of one file, in blocks. Each ends with a newline, except perhaps the last."""

    def __init__(self, file: Source, source: str, options: Options) -> None:
        self._file: Any = file
        self._is_path, self._max_bytes = isinstance(file, str | os.PathLike), options.max_bytes
        self._name = str(file) if self._is_path else source
        self.decoder = Decoder(options.encoding)
        self.lines = 0  # so far
        self.ended_early = False  # after the last block: the archive is cut short

    def __iter__(self) -> Iterator[tuple[str, range]]:
        """Yield each block, with the numbers of its lines."""
        try:
            with io.FileIO(self._name) if self._is_path else nullcontext(self._file) as file:
                for block in self._blocks(file):
                    first = self.lines + 1
                    self.lines += _count_newlines(block) + (not block.endswith("\n"))
                    yield block, range(first, self.lines + 1)
        except IsADirectoryError:
            raise LogError("a folder, not a file", self._name) from None
        except OSError as error:
            raise LogError((error.strerror or str(error)).lower(), self._name) from None
        if self.ended_early and not self.lines:
            raise LogError("the compressed file is cut short before its first line", self._name)

    def _blocks(self, file: IO[bytes]) -> Iterator[str]:
        unfinished, is_old_mac = "", False
        for number, chunk in enumerate(self._chunks(file)):
            try:
                text = self.decoder.decode(chunk)
            except UnicodeError as error:
                raise LogError(f"not {self.decoder.encoding} text ({error})", self._name) from None
            if number == 0:
                self._check_is_text(chunk, text)
                is_old_mac = "\n" not in text and "\r" in text
            if is_old_mac:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            end = text.rfind("\n") + 1
            if len(unfinished) + (text.find("\n") if end else len(text)) > MAX_LINE_BYTES:
                cause = f"a line of more than {MAX_LINE_BYTES // 2**20} MiB"
                raise LogError(cause, self._name, self.lines + 1)
            if end:
                yield unfinished + text[:end]
                unfinished = ""
            unfinished += text[end:]
        if unfinished:
            yield unfinished

    def _check_is_text(self, head: bytes, text: str) -> None:
        archive = next((name for mark, name in _NOT_READ.items() if mark.match(head)), None)
        if archive:
            raise LogError(f"a {archive} archive; unpack it first", self._name)
        if _OTHER_FILE.match(head):
            raise NoLogError("a binary file, not a text log", self._name)
        # A crash leaves zeros at the end.
        sample = (text[:8192].rstrip("\0") or text[:1]).encode(errors="replace")
        if len(sample.translate(None, _TEXT_BYTES)) > len(sample) / 50:
            raise LogError("a binary file, not a text log", self._name)

    def _chunks(self, file: IO[bytes]) -> Iterator[bytes]:
        head = self._fill(file.read, _FIRST_CHUNK_BYTES)
        opener = next((opener for mark, opener in _OPENERS.items() if mark.match(head)), None)
        if opener and file.seekable():
            yield from self._decompressed(file, opener)
        elif opener:  # from a pipe
            packed = io.BytesIO(head + self._fill(file.read, self._max_bytes))
            yield from self._decompressed(packed, opener)
        elif len(head) < _FIRST_CHUNK_BYTES:
            yield head
        else:
            yield head + self._fill(file.read)
            yield from iter(lambda: self._fill(file.read), b"")

    def _decompressed(self, packed: IO[bytes], opener: Callable[..., Any]) -> Iterator[bytes]:
        packed_size = packed.seek(0, io.SEEK_END)
        packed.seek(0)
        limit, is_measured = self._max_bytes, False
        if limit == MAX_BYTES:
            limit = min(MAX_BYTES, max(MAX_BYTES // 2, packed_size * _MAX_EXPANSION))
        try:
            with opener(packed) as file:
                while chunk := self._fill(file.read1):
                    size = reached = file.tell()
                    expected = size * (packed_size + _READ_AHEAD) / packed.tell()
                    # Skipping is far quicker than parsing, so a bomb is refused at little cost.
                    if expected > limit and len(chunk) == CHUNK_BYTES and not is_measured:
                        with suppress(EOFError):
                            reached = file.seek(limit + 1)
                        file.seek(0)
                        is_measured = file.seek(size) == size
                    if reached > limit:
                        advice = "raise the limit with --max-bytes (max_bytes in Python)"
                        raise LogError(
                            f"expands to more than {limit:,} bytes; {advice}", self._name
                        )
                    yield chunk
        except (OSError, zlib.error, lzma.LZMAError) as error:
            raise LogError(f"cannot be decompressed ({error})", self._name) from None

    def _fill(self, read: Callable[[int], bytes], size: int = 0) -> bytes:
        """Read a whole chunk, which a pipe or a decompressor hands over in pieces."""
        pieces, wanted = [], size or CHUNK_BYTES
        try:
            while wanted and not self.ended_early and (piece := read(min(wanted, CHUNK_BYTES))):
                pieces.append(piece)
                wanted -= len(piece)
        except EOFError:
            self.ended_early = True
        return b"".join(pieces)


def _count_newlines(text: str) -> int:
    if len(text) < _FIRST_CHUNK_BYTES:
        return text.count("\n")
    characters = np.frombuffer(text.encode(errors="replace"), np.uint8)  # several times as fast
    return int(np.count_nonzero(characters == ord("\n")))
