"""`openssl speed`: throughput by algorithm and block size. Public-key tables are passed over.

type             16 bytes     64 bytes    256 bytes
sha256          98952.23k   300483.21k   717624.35k
"""

from typing import ClassVar

from cpulab_parsers.text.numbers import decimal
from cpulab_parsers.tools.run import REMARK, Log, pattern
from cpulab_parsers.tools.summary import Summary, Values

_VALUE = r"\d{1,15}[.,]\d\d"
_NAME = r"[A-Za-z][\w()/.+-]{0,60}+(?:\s(?!infk|nan\b)[A-Za-z(][\w()/.+-]{0,30}+){0,2}+"
_RATE = rf"(?:{_VALUE}|inf|-?nan)"  # the last two where no time was counted
_BULLET = r"(?:[*-]\s++)?+`?+"  # of a row in a Markdown list
_VERSION = (
    r"(?:version:|OpenSSL|(?=LibreSSL)) (?P<version>(?:LibreSSL )?\d+\.\d+\.\d[\w.+~-]{0,30})"
)
_CHILD = r"(?P<child>\d{1,9})"
_CUT_ROW = pattern(r"(.*\dk|\+F:.*\.\d\d(?=:))[\s:]++[^k]*+$")
_USUAL_SIZES = [16, 64, 256, 1024, 8192, 16384]
_AEAD_SIZES = [2, 31, 136, 1024, 8192, 16384]
_MAX_BYTES_UNSCALED = 10_000  # up to here openssl prints bytes a second, and no k


class OpensslSpeed(Summary):
    """One invocation: progress lines, the build, then the tables."""

    TOOL = "openssl_speed"
    START = (
        r"Doing .{1,80} for \d+s(?: on \d+ size blocks|: )|(?:Got: )?\+(?:DT|H|F):"
        rf"|{_BULLET}{_NAME}\s*+(?:{_VALUE}|inf)k(?:\s*+{_RATE}|`?$)"
    )
    RANK = 2
    PROGRAM = r"openssl[\w.-]*"
    FATAL = r"speed: "
    RESEMBLES = rf"\+F:|.{{0,80}}\s{_VALUE}k\s|\d*+[.,]\d\dk(?:\s|$)"
    LOOK_BACK = 7
    ABOVE = (
        _VERSION,
        r'[Ee]ngine "(?P<engine>[^"]{1,60})" set\.',
        "<elapsed=yes>You have chosen to measure elapsed time",
    )
    LINES = (
        (
            rf"{_BULLET}(?P<algorithm>{_NAME})(?P<rates>(?: {_RATE}(?:k|(?![^\s`])))++)`?{REMARK}$",
            rf"<in_bytes=yes>\+F:\d+:(?P<algorithm>[^:]+)(?P<rates>(?::{_RATE})++)$",  # of -mr
        ),
    )
    ANYWHERE = (
        r"<public_key=yes>(?:sign\s verify|op\s op/s|keygen\s|\+F\d+:)",
        r"^type(?P<sizes>(?:\s \d{1,9} bytes)++)",
        rf"(?:Got: )?\+H(?P<sizes>(?::\d{{1,9}})++)(?: from {_CHILD})?$",
        rf"^Forked child {_CHILD}$",
        rf"Got:\s.*\sfrom {_CHILD}$",
        r".*\son (?P<tried>\d{1,9}) size blocks|\+DT:[^:]+:\d+:(?P<tried>\d{1,9})$",
        _VERSION,
        "^The 'numbers' are in",
        r"Doing\s.{1,80}\sfor \d+s|\+(?:DTP?|R\d*):|You have chosen to|built on:",
    )
    KEY, RESULTS = "algorithm", ("rates",)
    READERS: ClassVar = {
        "sizes": lambda text: [int(size) for size in pattern(r"\d+").findall(text)],
        "rates": pattern(rf"({_RATE})(k?)").findall,
    }
    WHOLE_END = r"(?:k|bytes|^\+F.*\.\d\d)$"  # only its k shows that a rate is in thousands

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        return not text.endswith("%") or "(" in text or "#" in text  # wrk also counts in k

    def begin(self) -> None:
        super().begin()
        self.tried: dict[int, None] = {}  # the sizes in the progress lines, in order
        self.children = 0
        self.sizes: list[int] = []  # of its heading
        previous = self.log.run  # people list the rows of several runs under one heading
        self.sizes_above: list[int] = []
        if isinstance(previous, OpensslSpeed):
            self.sizes_above = previous.sizes or previous.sizes_above

    def feed(self, text: str) -> bool:
        """Read a line. Of a row that the log's end has cut, the whole rates are kept."""
        row = _CUT_ROW.match(text) if self.log.cut and not self.is_whole(text) else None
        return super().feed(row[1]) and self.unreadable(text) if row else super().feed(text)

    def admits(self, values: Values) -> bool:
        if "rates" not in values:
            return "public_key" in values or not self.complete
        rates = values["rates"]
        is_row = "in_bytes" in values or len(rates) == len(self.sizes) or any(k for _, k in rates)
        return is_row and not self._is_next_commands(values["algorithm"])

    def _is_next_commands(self, algorithm: str) -> bool:
        """Tell whether a further row is one that only another openssl in the command asks for."""
        name = algorithm.lower().replace(" ", "-")
        if not (self.rows and self.command and self.arguments):
            return False
        is_asked = any(name in map(str.lower, words) for words in self.command.programs)
        return is_asked and name not in map(str.lower, self.arguments)

    def take(self, values: Values, text: str) -> None:
        self.sizes = values.get("sizes", self.sizes)
        self.children = max(self.children, int(values.get("child", -1)) + 1)
        self.complete |= "public_key" in values
        if "tried" in values:
            self.tried[int(values["tried"])] = None
        if "rates" not in values or self._read_rates(values, text):
            super().take(values, text)

    def _read_rates(self, row: Values, text: str) -> bool:
        """Put a row's rates in kB/s under their block sizes, and tell whether those are known."""
        rates, asked = row["rates"], self.options.whole("bytes")
        usual = [_AEAD_SIZES] if self.options.get("aead") else [_USUAL_SIZES[:5], _USUAL_SIZES]
        guesses = [list(self.tried) or self.sizes_above, *([[asked]] if asked else usual)]
        if self.sizes:
            guesses = [self.sizes[: len(rates)] if self.log.cut else self.sizes]
        fitting = [sizes for sizes in guesses if len(sizes) == len(rates)]
        if not fitting:
            self.warn(
                "unreadable-line", f"no heading gives block sizes for {len(rates)} values", text
            )
            return False
        row["rates"] = [
            (size, self._kb_per_s(number, thousands, "in_bytes" in row))
            for size, (number, thousands) in zip(fitting[0], rates, strict=True)
        ]
        if any(rate is None for _, rate in row["rates"]):
            message = "openssl counted no CPU time for some sizes; run it with -elapsed"
            self.warn("infinite-rate", message, text)
        return True

    def _kb_per_s(self, number: str, thousands: str, in_bytes: bool) -> float | None:
        if not number[0].isdigit():
            return None
        rate = decimal(number)
        if in_bytes or (not thousands and rate <= _MAX_BYTES_UNSCALED):
            return round(rate / 1000, 5)
        if not thousands:
            message = f"{number} has lost its k; it is read in thousands, as openssl prints it"
            self.warn("missing-unit", message)
        return rate

    def add_row(self, row: Values, line: int) -> None:
        self.complete &= len(row["rates"]) >= len(self.sizes)
        row["processes"] = self.children or self.options.whole("multi")
        for size, rate in row["rates"]:
            super().add_row(row | {"block_bytes": size, "kb_per_s": rate}, line)
