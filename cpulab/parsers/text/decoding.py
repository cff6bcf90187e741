"""Chunks of bytes to blocks of whole lines of text, whatever the encoding."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from cpulab.parsers.errors import LogError
from cpulab.parsers.text.cleaning import clean, without_margins
from cpulab.parsers.tools.lscpu_labels import count_translated

MAX_LINE_BYTES = 2**24  # BenchmarkSQL redraws its progress on one line for hours

_SAMPLE_BYTES = 8192
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_TEXT_BYTES = bytes(range(32, 256)) + b"\a\b\t\n\v\f\r\x0e\x0f\x1b"
_LABELLED = (
    *("gb18030", "cp950", "cp1252", "cp1250", "iso8859-2", "cp1251", "koi8-u", "cp1254"),
    *("euc-jp", "cp932", "cp949"),
)
_FOUR_BYTE_GB18030 = re.compile(rb"[\x81-\x84][0-9][\x81-\xfe][0-9]")  # as its no-break space is
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")


def text_blocks(chunks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """Yield blocks that end with a newline, and last whatever follows the final one."""
    rest = iter(chunks)
    head = next(rest, b"")
    encoding = encoding or _wide_encoding(head)
    if encoding:
        rest = _as_utf8(chain([head], rest), name, encoding)
        head = next(rest)
    sample = head[:_SAMPLE_BYTES].rstrip(b"\0") or head[:1]  # a crash leaves zeros at the end
    if len(sample.translate(None, _TEXT_BYTES)) > len(sample) / 50:
        raise LogError(f"{name}: a binary file, not a text log")
    old_mac = b"\n" not in head and b"\r" in head
    unfinished = b""
    for chunk in chain([head], rest):
        if old_mac:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = chunk.rfind(b"\n") + 1
        if len(unfinished) + (chunk.find(b"\n") if end else len(chunk)) > MAX_LINE_BYTES:
            raise LineTooLong
        if end:
            yield _decode(unfinished + memoryview(chunk)[:end])
            unfinished = b""
        unfinished += chunk[end:]
    if unfinished:
        yield _decode(unfinished)


class LineTooLong(Exception):
    """The line after those yielded is past the limit; the caller knows its number."""


def _wide_encoding(head: bytes) -> str | None:
    """Tell UTF-16 and UTF-32 by their mark, or UTF-16 by the zero in each ASCII character."""
    if b"\0" not in head[:256]:
        return "utf-16" if head[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else None
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    sample = head[:_SAMPLE_BYTES]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _as_utf8(chunks: Iterable[bytes], name: str, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode(errors="replace")
    except UnicodeError as error:
        raise LogError(f"{name}: not {encoding} text ({error})") from None


def _decode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(_legacy_encoding(data), errors="replace")


def _legacy_encoding(data: bytes) -> str:
    """Choose an encoding for bytes that are not valid UTF-8.

    Outside ASCII, only lscpu's labels and perf's digit separators bear on a value. So take the
    encoding that reveals the most labels, and failing that the one that fits the bytes.
    """
    foreign = b"\n".join(line for line in data.split(b"\n") if not line.isascii())[: 2**15]
    labels = {
        encoding: count_translated(without_margins(clean(foreign.decode(encoding, "replace"))))
        for encoding in ("utf-8", *_LABELLED)
    }
    best = max(labels, key=labels.__getitem__)
    if labels[best]:
        return best
    stray = foreign.decode(errors="replace").count("\ufffd")
    if stray < len(_HIGH_BYTE.findall(foreign)) / 4:
        return "utf-8"
    if _FOUR_BYTE_GB18030.search(foreign):
        return "gb18030"
    for strict, wider in (("gb2312", "gb18030"), ("big5", "cp950")):
        try:
            data.decode(strict)
        except UnicodeDecodeError:
            continue
        return wider
    return "cp1252"
