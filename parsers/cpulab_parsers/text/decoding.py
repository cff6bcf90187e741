"""Bytes to text, for logs and manifests alike."""

import re

_LEGACY = ("cp1252", "big5", "gb18030")
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
_FOREIGN_WORD = re.compile(rb"[^\s,;\x80-\xff]{0,40}+[\x80-\xff][^\s,;]*+")
_SAMPLE_BYTES = 2**15


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str | None]:
    """Return the text, and the encoding if its letters outside ASCII may be wrong."""
    encoding = encoding or wide_encoding(data)
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff"), None
    except UnicodeDecodeError:
        encoding = encoding or _legacy_encoding(data)
        return data.decode(encoding, "replace").removeprefix("\ufeff"), encoding


def wide_encoding(head: bytes) -> str | None:
    """Return the encoding of UTF-16 or UTF-32 text, which has a zero in each ASCII character."""
    is_wide = b"\0" in head[:256] or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    found = _detect(head[:_SAMPLE_BYTES], (*_WIDE, "utf-8")) if is_wide else None
    return found if found != "utf-8" else None


def _legacy_encoding(data: bytes) -> str:
    # The ASCII around them would outweigh the few words that show the encoding.
    words = b" ".join(_FOREIGN_WORD.findall(data))[:_SAMPLE_BYTES]
    valid = words.decode(errors="ignore").encode()
    if len(words) - len(valid) < len(re.findall(rb"[\x80-\xff]", words)) / 4:
        return "utf-8"  # with a few damaged bytes
    return _detect(words, _LEGACY) or "utf-8"


def _detect(sample: bytes, choices: tuple[str, ...]) -> str | None:
    import chardet  # only a file that is not UTF-8 pays for loading it

    found = chardet.detect(sample, include_encodings=choices, no_match_encoding=choices[-1])
    return found["encoding"]
