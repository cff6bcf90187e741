"""Bytes to text, for logs and manifests alike."""

import codecs
import re

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5", "euc-jp", "cp932"),
)
_SURE = 0.5
_DOUBTFUL = re.compile(r"[^\W\0-\x7f]|\ufffd")  # odd spaces are the same in all of them


class Decoder:
    """Decodes a file piece by piece. The first piece that is not ASCII settles the encoding."""

    def __init__(self, encoding: str | None = None) -> None:
        self.encoding = encoding
        self.is_doubtful = False  # some letters may be wrong
        self._is_sure = True
        self._decoder: codecs.IncrementalDecoder | None = None

    def decode(self, data: bytes) -> str:
        """Return the text of the next piece."""
        if self.encoding is None:
            if data.isascii() and b"\0" not in data[:256]:
                return data.decode("ascii")
            self.encoding, self._is_sure = _detect(data)
        self._decoder = self._decoder or codecs.getincrementaldecoder(self.encoding)("replace")
        text = self._decoder.decode(data)
        self.is_doubtful |= "\ufffd" in text if self._is_sure else bool(_DOUBTFUL.search(text))
        return text


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str | None]:
    """Return the text, and the encoding if its letters outside ASCII may be wrong."""
    decoder = Decoder(encoding)
    text = decoder.decode(data).removeprefix("\ufeff")
    return text, decoder.encoding if decoder.is_doubtful else None


def _detect(data: bytes) -> tuple[str, bool]:
    """Return the likeliest encoding, and whether it is sure."""
    import chardet  # only a file that is not ASCII pays for loading it

    if b"\0" not in data[:256] and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        # Among pages of English, a Chinese lscpu would pass for Latin-1.
        data = b"\n".join(line for line in re.split(rb"[\0-\x1f]", data) if not line.isascii())
    guess = chardet.detect(data, include_encodings=_ENCODINGS, compat_names=False)
    encoding = guess["encoding"] or "utf-8"
    return encoding, encoding.startswith("utf") or guess["confidence"] >= _SURE
