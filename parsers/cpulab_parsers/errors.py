"""What a caller may ask of a read, and how a read fails."""

import codecs
import os
from dataclasses import dataclass, field

MAX_BYTES = 2**30
MASK_KEY = os.urandom(16)  # see shell/masking.py


class LogError(ValueError):
    """Input that cannot be used, such as a file that is missing, binary, damaged or past a limit.

    Its text is `file:line: cause`, and each of the three is also a field.
    """

    def __init__(self, cause: str, file: object = None, line: int | None = None) -> None:
        self.cause, self.file, self.line = cause, None if file is None else str(file), line
        place = ":".join(str(part) for part in (file, line) if part is not None)
        super().__init__(f"{place}: {cause}" if place else cause)


class NoLogError(LogError):
    """A sound file of another kind, such as a picture or a database."""


@dataclass(frozen=True)
class Options:
    """Settings for what a log cannot say about itself."""

    decimal: str | None = None  # "." or ",": settles numbers such as 162.032
    encoding: str | None = None
    max_bytes: int = MAX_BYTES  # how far a compressed file may expand
    # It travels with the options, so that all the workers of one job give a value the same mask.
    mask_key: bytes = field(default=MASK_KEY, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.max_bytes < 1:
            raise ValueError(f"max_bytes must be positive, not {self.max_bytes}")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)  # also refuses base64 and its like
            except (LookupError, UnicodeError):
                raise ValueError(f"unknown text encoding {self.encoding!r}") from None
