"""A file's bytes in chunks, decompressed if their content says so."""

import bz2
import lzma
import os
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from cpulab.parsers.errors import MAX_BYTES, LogError

CHUNK_BYTES = 2**21
_FIRST_CHUNK_BYTES = 2**16  # enough for most logs, and cheap to allocate
_PACKED_CHUNK_BYTES = 2**14
_MOST_EXPANSION = 100  # past half the default limit; no real log comes near it
_XZ_MEMORY = 2**28  # xz -9 needs a quarter of this
_BZIP2 = re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)")
_NOT_READ = {b"PK\x03\x04": "zip", b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7z"}


class Unpacked:
    """The chunks of one file. After the last, `ended_early` tells of a cut archive."""

    def __init__(self, file: IO[bytes], name: str, max_bytes: int) -> None:
        self._file = file
        self._name = name
        self._max_bytes = max_bytes
        self.ended_early = False

    def __iter__(self) -> Iterator[bytes]:
        chunk = _read(self._file, _FIRST_CHUNK_BYTES)
        if chunk[:4] in _NOT_READ:
            kind = _NOT_READ[chunk[:4]]
            raise LogError(f"{self._name}: a {kind} archive; unpack it, or use gzip, xz or bzip2")
        decompressor = _decompressor_for(chunk)
        if decompressor is None:
            yield chunk
            if len(chunk) == _FIRST_CHUNK_BYTES:
                while chunk := _read(self._file):
                    yield chunk
        elif self._file.seekable():
            self._file.seek(-len(chunk), os.SEEK_CUR)
            yield from self._within_limit(self._file, decompressor)
        else:
            with tempfile.TemporaryFile() as copy:
                while chunk:
                    copy.write(chunk)
                    self._check(copy.tell())
                    chunk = _read(self._file)
                copy.seek(0)
                yield from self._within_limit(copy, decompressor)

    def _within_limit(self, file: IO[bytes], decompressor: Callable[[], Any]) -> Iterator[bytes]:
        """Decompress, and measure the whole file first if it is heading for the limit.

        Measuring is many times quicker than parsing, so a bomb is refused before it costs much.
        """
        start = file.tell()
        end = file.seek(0, os.SEEK_END)
        file.seek(start)
        if self._max_bytes == MAX_BYTES and (end - start) * _MOST_EXPANSION < MAX_BYTES:
            self._max_bytes = max(MAX_BYTES // 2, (end - start) * _MOST_EXPANSION)
        size, before, measured = 0, start, False
        for chunk in self._decompress(file, decompressor):
            size += len(chunk)
            self._check(size)
            position = file.tell()
            ratio = len(chunk) / max(position - before, 1)
            before = position
            remaining = (end - position + _PACKED_CHUNK_BYTES) * ratio
            if not measured and len(chunk) >= CHUNK_BYTES and size + remaining > self._max_bytes:
                file.seek(start)
                total = 0
                for piece in self._decompress(file, decompressor):
                    total += len(piece)
                    self._check(total)
                file.seek(position)
                measured = True
            yield chunk

    def _decompress(self, file: IO[bytes], decompressor: Callable[[], Any]) -> Iterator[bytes]:
        """Yield the content of each member in turn; `gzip -c >> log.gz` makes several."""
        member, packed, content = decompressor(), b"", bytearray()
        while True:
            try:
                piece = member.decompress(packed, CHUNK_BYTES)
            except (OSError, zlib.error, lzma.LZMAError) as error:
                raise LogError(f"{self._name}: cannot be decompressed ({error})") from None
            content += piece
            if len(content) >= CHUNK_BYTES:
                yield bytes(content)
                content.clear()
            if member.eof:
                packed = (member.unused_data + file.read(16)).lstrip(b"\0")
                if not packed:
                    break
                member = decompressor()
                continue
            packed = getattr(member, "unconsumed_tail", b"")  # only zlib hands its input back
            if not piece and not packed:
                packed = file.read(_PACKED_CHUNK_BYTES)
                if not packed:
                    self.ended_early = True
                    break
        if content:
            yield bytes(content)

    def _check(self, size: int) -> None:
        if size > self._max_bytes:
            raise LogError(
                f"{self._name}: expands to more than {self._max_bytes:,} bytes; "
                "raise the limit with --max-bytes (max_bytes in Python)"
            )


def _read(file: IO[bytes], size: int = CHUNK_BYTES) -> bytes:
    """Read a whole chunk, which a pipe may hand over in pieces."""
    chunk = file.read(size)
    while 0 < len(chunk) < size and (more := file.read(size - len(chunk))):
        chunk += more
    return chunk


def _decompressor_for(head: bytes) -> Callable[[], Any] | None:
    if head.startswith(b"\x1f\x8b"):
        return lambda: zlib.decompressobj(16 + zlib.MAX_WBITS)
    if head.startswith(b"\xfd7zXZ\0"):
        return lambda: lzma.LZMADecompressor(memlimit=_XZ_MEMORY)
    return bz2.BZ2Decompressor if _BZIP2.match(head) else None
