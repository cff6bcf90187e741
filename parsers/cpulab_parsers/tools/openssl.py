"""`openssl speed`: throughput by algorithm and block size. Public-key tables are passed over.

type             16 bytes     64 bytes    256 bytes
sha256          98952.23k   300483.21k   717624.35k
"""

from cpulab_parsers.shell.options import SYNTAXES
from cpulab_parsers.text.numbers import WHOLE, decimal
from cpulab_parsers.tools.run import REMARK, Log, Run, pattern

_VALUE = r"\d{1,15}[.,]\d\d"
_NAME = r"[A-Za-z][\w()/.+-]{0,60}+(?: (?!infk|nan\b)[A-Za-z(][\w()/.+-]{0,30}+){0,2}+"
_RATE = rf"(?:{_VALUE}|inf|-?nan)"  # the last two where no time was counted
_BULLET = r"(?:[*-] ++)?+`?+"  # of a row in a Markdown list
_ROW = pattern(rf"{_BULLET}({_NAME})((?:\s*+{_RATE}(?:k|(?![^\s`])))++)(\s+[\d.,]*)?`?{REMARK}$")
_VALUES = pattern(rf"({_RATE})(k?)")
_HEADING = pattern(r"type((?:\s+\d{1,9} bytes)++)")
_MACHINE_HEADING = pattern(r"(?:Got: )?\+H((?::\d{1,9})++)(?: from \d+)?$")
_MACHINE_ROW = pattern(rf"\+F:\d+:([^:]+)((?::{_RATE})++)(:[\d.,]*)?$")
_PROGRESS = pattern(r"Doing .{1,80} for \d+s|Forked child \d|\+(?:DTP?|R\d*):|You have chosen to")
_BLOCK = pattern(r".* on (\d{1,9}) size blocks|\+DT:[^:]+:\d+:(\d{1,9})$")
_CHILD = pattern(rf"(?:Forked child|Got: .* from) ({WHOLE})$")
_VERSION = pattern(
    r"(?:version:|OpenSSL|(?=LibreSSL))\s*((?:LibreSSL )?\d+\.\d+\.\d[\w.+~-]{0,30})"
)
_ENGINE = pattern(r'[Ee]ngine "([^"]{1,60})" set\.')
_ELAPSED = "You have chosen to measure elapsed time"
_PREAMBLE = ("built on:", "The 'numbers' are in")
_PUBLIC_KEY = pattern(r"(?:sign\s+verify|op\s+op/s|keygen\s+)|\+F\d+:")
_USUAL_SIZES = (16, 64, 256, 1024, 8192, 16384)
_AEAD_SIZES = (2, 31, 136, 1024, 8192, 16384)
_MAX_BYTES_UNSCALED = 10_000  # up to here openssl prints bytes a second, and no k


class OpensslSpeed(Run):
    """One invocation: progress lines, the build, then the tables."""

    TOOL = "openssl_speed"
    START = (
        r"Doing .{1,80} for \d+s(?: on \d+ size blocks|: )"
        r"|Forked child \d+$|(?:Got: )?\+(?:DT|H|F):"
        r"|The 'numbers' are in|type\s+\d+ bytes"
        rf"|{_BULLET}{_NAME}\s*+(?:{_VALUE}|inf)k(?:\s*+{_RATE}|`?$)"
    )
    RANK = 2
    PROGRAM = r"openssl[\w.-]*"
    SYNTAX = SYNTAXES["openssl"]
    FATAL = r"speed: "
    RESEMBLES = pattern(rf"\+F:|.{{0,80}}\s{_VALUE}k\s|\d*+[.,]\d\dk(?:\s|$)")

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        return not text.endswith("%") or bool(_ROW.match(text))  # wrk also counts in k

    def begin(self) -> None:
        self.complete = False
        self.sizes: list[int] | None = None
        previous = self.log.run  # people list the rows of several runs under one heading
        if isinstance(previous, OpensslSpeed) and _ROW.match(self.log.raw.strip()):
            self.sizes = previous.sizes
        self.tried: dict[int, None] = {}  # the sizes in the progress lines, in order
        self.algorithms: set[str] = set()
        self.children = 0
        self.version = self.engine = self.elapsed = None
        for _, line in self.log.just_passed():
            if version := _VERSION.match(line):
                self.version = version[1]
            elif engine := _ENGINE.match(line):
                self.engine = engine[1]
            elif line.startswith(_ELAPSED):
                self.elapsed = True

    def feed(self, text: str) -> bool:
        if row := _ROW.match(text) or _MACHINE_ROW.match(text):
            return self._read_row(text, *row.groups())
        if _PUBLIC_KEY.match(text):
            self.complete = True
            return True
        if self.garbled(text):
            return True
        if self.complete:
            return False
        if child := _CHILD.match(text):
            self.children = max(self.children, int(child[1]) + 1)
        if heading := _HEADING.match(text) or _MACHINE_HEADING.match(text):
            self.sizes = [int(size) for size in pattern(r"\d+").findall(heading[1])]
        elif block := _BLOCK.match(text):
            self.tried[int(block[1] or block[2])] = None
        elif version := _VERSION.match(text):
            self.version = version[1] if self.intact(text) else None
        else:
            return bool(child or _PROGRESS.match(text) or text.startswith(_PREAMBLE))
        return True

    def _read_row(self, text: str, algorithm: str, printed: str, remnant: str | None) -> bool:
        values = _VALUES.findall(printed)
        machine_readable = text.startswith("+F")
        in_table = self.sizes is not None and len(values) == len(self.sizes)
        if algorithm in self.algorithms or not (machine_readable or in_table or "k" in printed):
            return False
        if (remnant and not self.log.cut) or self._is_next_commands(algorithm):
            return False
        sizes = self._sizes_for(len(values))
        if sizes is None:
            message = f"no heading gives block sizes for {len(values)} values"
            self.warn("unreadable-line", f"{message}: {self.log.quote(text)}")
            return True
        # Only its k shows that a rate is in thousands, so one that ends a cut log needs it.
        if not self.intact(text, not remnant and (machine_readable or text.endswith(("k", "`")))):
            values = values if remnant else values[:-1]
        self.algorithms.add(algorithm)
        self.complete = len(values) == len(sizes)
        processes = self.children or self.options.whole("multi")
        settings = (processes, self.version, self.engine, self.elapsed)
        for size, (number, thousands) in zip(sizes, values, strict=False):
            rate = self._kb_per_s(number, bool(thousands), machine_readable)
            self.add("openssl_speed", self.log.line, algorithm, size, rate, *settings)
        if "inf" in printed or "nan" in printed:
            message = "openssl counted no CPU time for some sizes; run it with -elapsed"
            self.warn("infinite-rate", f"{message}: {self.log.quote(text)}")
        return True

    def _kb_per_s(self, number: str, thousands: bool, machine_readable: bool) -> float | None:
        if not number[0].isdigit():
            return None
        rate = decimal(number)
        if machine_readable or (not thousands and rate <= _MAX_BYTES_UNSCALED):
            return round(rate / 1000, 5)
        if not thousands:
            message = f"{number} has lost its k; it is read in thousands, as openssl prints it"
            self.warn("missing-unit", message)
        return rate

    def _is_next_commands(self, algorithm: str) -> bool:
        """Tell whether a further row is one that only another openssl in the command asks for."""
        if not (self.algorithms and self.command and self.arguments):
            return False
        name = algorithm.lower().replace(" ", "-")
        if name in map(str.lower, self.arguments):
            return False
        return any(name in map(str.lower, words) for words in self.command.programs)

    def _sizes_for(self, count: int) -> list[int] | None:
        asked = self.options.whole("bytes")
        if self.sizes is not None and (self.algorithms or self.log.line > self.first_line):
            candidates = [self.sizes]
        else:
            usual = [list(_USUAL_SIZES[:5]), list(_USUAL_SIZES)]
            if self.options.get("aead"):
                usual = [list(_AEAD_SIZES)]
            candidates = [self.sizes or list(self.tried), *([[asked]] if asked else usual)]
        for sizes in candidates:
            if len(sizes) == count or (self.log.cut and self.sizes and len(sizes) > count):
                return sizes
        return None
