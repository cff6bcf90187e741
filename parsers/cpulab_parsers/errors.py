"""What a caller may ask of a read, and how a read fails."""

import codecs
from dataclasses import dataclass

MAX_BYTES = 2**30


class LogError(ValueError):
    """A file that cannot be read at all: missing, binary, damaged or past a limit."""

    def line_and_cause(self, file: object) -> tuple[int | None, str]:
        """The message without its file, for a diagnostic, which has a column for each part."""
        line, _, cause = str(self).removeprefix(str(file)).partition(": ")
        return int(line[1:]) if line else None, cause


@dataclass(frozen=True)
class Options:
    """Settings for what a log cannot say about itself."""

    decimal: str | None = None  # "." or ",": settles numbers such as 162.032
    encoding: str | None = None
    max_bytes: int = MAX_BYTES  # how far a compressed file may expand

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
