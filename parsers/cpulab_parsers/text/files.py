"""A file's content in blocks of whole lines, decompressed if it is gzip, xz or bzip2."""

import bz2
import codecs
import gzip
import lzma
import os
import re
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any

from cpulab_parsers.errors import MAX_BYTES, LogError
from cpulab_parsers.text.decoding import wide_encoding

CHUNK_BYTES = 2**21
MAX_LINE_BYTES = 2**24  # BenchmarkSQL redraws its progress on one line for hours

_FIRST_CHUNK_BYTES = 2**16  # enough for most logs, and cheap to allocate
_READ_AHEAD = 2**17  # what a decompressor may have read and not yet used
_MAX_EXPANSION = 100  # past half the default limit; no real log comes near it
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": bz2.open,
}
_NOT_READ = {b"PK\x03\x04": "zip", b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7z"}
_TAR_MARKS = (b"ustar\x0000", b"ustar  \0")
_TEXT_BYTES = bytes(range(32, 256)) + b"\a\b\t\n\v\f\r\x0e\x0f\x1b"


class LineTooLong(Exception):
    """The line after those yielded is past the limit; the caller knows its number."""


class Content:
    """The blocks of one file. Each ends with a newline, except perhaps the last."""

    def __init__(self, file: IO[bytes], name: str, encoding: str | None, max_bytes: int) -> None:
        self._file, self._name, self._max_bytes = file, name, max_bytes
        self._encoding = encoding
        self.is_utf8 = False  # its encoding was known, and its blocks are recoded from that
        self.ended_early = False  # after the last block: the archive is cut short

    def __iter__(self) -> Iterator[bytes]:
        chunks = self._chunks()
        head = next(chunks, b"")
        if head[257:265] in _TAR_MARKS:
            raise LogError("a tar archive; unpack it, and name the folder", self._name)
        if encoding := self._encoding or wide_encoding(head):
            self.is_utf8, chunks = True, self._recoded(chain([head], chunks), encoding)
            head = next(chunks, b"")
        sample = head[:8192].rstrip(b"\0") or head[:1]  # a crash leaves zeros at the end
        if len(sample.translate(None, _TEXT_BYTES)) > len(sample) / 50:
            raise LogError("a binary file, not a text log", self._name)
        old_mac = b"\n" not in head and b"\r" in head
        unfinished = b""
        for chunk in chain([head], chunks):
            if old_mac:
                chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            end = chunk.rfind(b"\n") + 1
            if len(unfinished) + (chunk.find(b"\n") if end else len(chunk)) > MAX_LINE_BYTES:
                raise LineTooLong
            if end:
                yield unfinished + memoryview(chunk)[:end]
                unfinished = b""
            unfinished += chunk[end:]
        if unfinished:
            yield unfinished

    def _recoded(self, chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
        try:
            for text in codecs.iterdecode(chunks, encoding, "replace"):
                yield text.encode(errors="replace")
        except UnicodeError as error:
            raise LogError(f"not {encoding} text ({error})", self._name) from None

    def _chunks(self) -> Iterator[bytes]:
        head = self._fill(self._file.read, _FIRST_CHUNK_BYTES)
        if kind := _NOT_READ.get(head[:4]):
            raise LogError(f"a {kind} archive; unpack it, or use gzip, xz or bzip2", self._name)
        opener = next((opener for mark, opener in _OPENERS.items() if re.match(mark, head)), None)
        if opener is None:
            yield head
            while len(head) == _FIRST_CHUNK_BYTES and (chunk := self._fill(self._file.read)):
                yield chunk
        elif self._file.seekable():
            yield from self._decompressed(self._file, opener)
        else:
            with tempfile.TemporaryFile() as copy:
                while head:
                    self._check(copy.tell() + copy.write(head))
                    head = self._fill(self._file.read)
                yield from self._decompressed(copy, opener)

    def _decompressed(self, packed: IO[bytes], opener: Callable[..., Any]) -> Iterator[bytes]:
        packed_size = packed.seek(0, os.SEEK_END)
        packed.seek(0)
        if self._max_bytes == MAX_BYTES:
            self._max_bytes = min(MAX_BYTES, max(MAX_BYTES // 2, packed_size * _MAX_EXPANSION))
        before, measured = 0, False
        try:
            with opener(packed) as file:
                while chunk := self._fill(file.read1):
                    self._check(size := file.tell())
                    ratio = len(chunk) / max(packed.tell() - before, 1)
                    before = packed.tell()
                    expected = size + (packed_size - before + _READ_AHEAD) * ratio
                    # Skipping is far quicker than parsing, so a bomb is refused at little cost.
                    if expected > self._max_bytes and len(chunk) == CHUNK_BYTES and not measured:
                        with suppress(EOFError):
                            self._check(file.seek(self._max_bytes + 1))
                        file.seek(0)
                        measured = file.seek(size) == size
                    yield chunk
        except (OSError, zlib.error, lzma.LZMAError) as error:
            raise LogError(f"cannot be decompressed ({error})", self._name) from None

    def _fill(self, read: Callable[[int], bytes], size: int = 0) -> bytes:
        """Read a whole chunk, which a pipe or a decompressor hands over in pieces."""
        pieces, wanted = [], size or CHUNK_BYTES
        try:
            while wanted and not self.ended_early and (piece := read(wanted)):
                pieces.append(piece)
                wanted -= len(piece)
        except EOFError:
            self.ended_early = True
        return b"".join(pieces)

    def _check(self, size: int) -> None:
        if size > self._max_bytes:
            raise LogError(
                f"expands to more than {self._max_bytes:,} bytes; "
                "raise the limit with --max-bytes (max_bytes in Python)",
                self._name,
            )
