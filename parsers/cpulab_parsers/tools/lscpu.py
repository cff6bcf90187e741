"""lscpu's description of a machine: flat, in sections or as JSON, in any language.

CPU(s):                64
L1d cache:             1 MiB (32 instances)
"""

import unicodedata
from dataclasses import dataclass
from typing import Any

from cpulab_parsers.shell import bindings
from cpulab_parsers.text import cpulists
from cpulab_parsers.text.numbers import DECIMAL, WHOLE, decimal, has_decimals, size_in_bytes, whole
from cpulab_parsers.tools.lscpu_labels import meaning, split
from cpulab_parsers.tools.run import Log, Run, pattern

_COUNTS = ("logical_cpus", "threads_per_core", "cores_per_socket", "sockets", "numa_nodes")
_CLOCKS = ("mhz", "max_mhz", "bogomips")
_CACHES = {"L1d": "l1d", "L1i": "l1i", "L2": "l2", "L3": "l3"}
# Other programs have these labels too, so alone they do not show that a line is lscpu's.
_COMMON = ("architecture", "vendor", "logical_cpus", "sockets", "mhz", "bogomips", "other")
# Where cores are of several kinds, each kind has its own block of these.
_PER_KIND = ("vendor", "model_name", "threads_per_core", "cores_per_socket", "sockets", *_CLOCKS)

_JSON = pattern(r'"(field|data)"\s*:\s*(?:"((?:[^"\\]|\\.)*+)"|null)')
_COMMENT = pattern(r"\s(?://|#|<[-=]).*")
_COUNT = pattern(rf"({WHOLE})(?:\s|$)")
_CLOCK = pattern(rf"({DECIMAL})(?:\s|$)")
_CACHE = pattern(
    rf"({DECIMAL}(?:\s?[KMGT](i?)B?| B)?)(?:\s*\((?:({WHOLE})|[^\d)]*({WHOLE}))[^)]*\)?|\s|$)"
)
_NAME_END = pattern(r"^[\w@(][\w@(). -]{0,40}$")
_CAPTION = pattern(r"[#`=-]|.*[:：.。]$")  # what people write between two listings
_NARROWEST_WRAP = 30
_WRAP_SLACK = 2  # a wrapped piece may begin with a space
_WRAP_INDENT = 12  # sections are indented by less, wrapped values by more


@dataclass
class _Field:
    key: str | None
    parameter: str
    line: int
    text: str
    pieces: list[str]  # more than one where a terminal wrapped the value
    column: int = 0
    cut: bool = False


class Lscpu(Run):
    """One machine."""

    TOOL = "lscpu"
    OTHER_TABLES = ("lscpu_nodes",)
    START = r"[^:：]{1,80}+[:：]|[^ ]{1,40}+(?: [^ ]{1,40}+){0,9}+   "
    RANK = 3
    PROGRAM = r"lscpu"

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        if '"field"' in text:
            return any(meaning(split(found[1])[0])[0] for found in _JSON.findall(text)[:1])
        label, value = split(text)
        key, parameter = meaning(label)
        if key is None or not value:
            return False
        if log.shell.runs_program(cls):
            return key != "other"
        before = [meaning(split(line)[0])[0] for _, line in log.just_passed()[-1:]]
        if key == "other":
            return before == ["architecture"]
        if key == "cache":
            spelled = label.strip() != parameter and not label.endswith("  ")
            return spelled and bool(_CACHE.fullmatch(value)) and ":  " in text
        return key not in _COMMON and (":" in text or "：" in text)

    def begin(self) -> None:
        self.fields: list[_Field] = []
        self.seen: set[tuple[str, str]] = set()
        self.last: _Field | None = None
        self.json_label = ""
        self.past_cores = False
        self.ended = False
        # The first fields have common labels, and were passed over until this one came.
        leading = {meaning(split(self.log.raw.strip())[0]): (0, "")}
        for line, text in reversed(self.log.just_passed()):
            if ("architecture", "") not in leading:
                leading.setdefault(meaning(split(text)[0]), (line, text))
        for line, text in sorted(at for (key, _), at in leading.items() if key and at[0]):
            self.first_line = min(self.first_line, line)
            self._read_field(*split(text), text, line)

    def feed(self, text: str) -> bool:
        if self.ended:
            return False
        if '"field"' in text or '"data"' in text:
            return self._read_json(text)
        raw, last = self.log.raw, self.last
        shown = raw.expandtabs()
        indent = len(shown) - len(shown.lstrip())
        if last and indent >= _WRAP_INDENT and abs(indent - _value_column(last)) <= _WRAP_SLACK:
            last.pieces.append(shown[min(indent, _value_column(last)) :])
            last.cut = self.log.cut
            return True
        unclaimed = self.log.just_passed()
        if not self._read_field(*split(text), raw, self.log.line):
            return False
        # The rest of a model name that has lost its indentation shows by the field after it.
        wraps = last and last.key == "model_name" and len(last.pieces[0]) >= _NARROWEST_WRAP
        if last and wraps and len(unclaimed) == 1:
            last.pieces += _NAME_END.findall(unclaimed[0][1])
        return True

    def _read_json(self, text: str) -> bool:
        for name, content in _JSON.findall(text):
            if name == "field":
                self.json_label = split(content)[0]
                key, parameter = meaning(self.json_label)
                if key and self._repeats(key, parameter):
                    self.ended = True
                    return False
            elif self._read_field(self.json_label, content.replace("\\", ""), text, self.log.line):
                self.fields[-1].cut = False  # its closing quote shows that it is whole
        self.last = None
        return True

    def _repeats(self, key: str, parameter: str) -> bool:
        """Tell whether a field belongs to the next machine."""
        if key == "other" or (key, parameter) not in self.seen:
            return key == "architecture" and len(self.seen) > 2
        if key not in _PER_KIND or self.past_cores:
            return True
        if key == "mhz" and ("model_name", "") not in self.seen:
            return True  # the clock, sampled again
        return any(_CAPTION.match(text) for _, text in self.log.just_passed())

    def _read_field(self, label: str, value: str, raw: str, line: int) -> bool:
        key, parameter = meaning(label)
        if key and self._repeats(key, parameter):
            self.ended = True
            return False
        piece = raw[raw.rfind(value) :] if value and raw.rstrip().endswith(value) else value
        field = _Field(
            key, parameter, line, raw, [piece], cut=self.log.cut and line == self.log.line
        )
        if key:
            self.seen.add((key, parameter))
            self.past_cores |= key in ("cache", "node_cpus")
            self.fields.append(field)
        if value or ":" in raw:
            self.last = field if value else None
        return bool(key)

    def close(self) -> None:
        wrapped = [piece for field in self.fields for piece in field.pieces[:-1]]
        width = max((len(piece.strip()) for piece in wrapped), default=0) if len(wrapped) > 1 else 0
        found: dict[str, list[Any]] = {}
        row: dict[str, Any] = {}
        for field in self.fields:
            value = _COMMENT.sub("", _unwrap(field.pieces, width)).strip()
            if field.key == "node_cpus" and value == "0" and not field.cut and self._prints_masks():
                value = ""
            if field.key == "node_cpus" and not value and not field.cut:
                self._add_node(field, None)  # it has only memory
            if field.key == "other" or value in ("", "-", "unknown size"):
                continue
            if field.cut and not self._is_whole(field, value, found):
                self.log.report_unreadable(field.text, self, field.line, cut=True)
            elif not self._convert(field, value, found, row):
                self.log.report_unreadable(field.text, self, field.line, cut=False)
        row |= {key: _combine(key, values) for key, values in found.items() if key != "node_cpus"}
        if len(found.get("cores_per_socket", ())) > 1:
            row["cores_per_socket"] = None  # each block counts only its own kind of core
        if row:
            self.add_named("lscpu", self.first_line, row)

    def _convert(
        self, field: _Field, value: str, found: dict[str, list[Any]], row: dict[str, Any]
    ) -> bool:
        key = field.key or ""
        result: Any = value
        if key == "cache":
            return _read_cache(field.parameter, value, row)
        if key in _COUNTS:
            result = (count := _COUNT.match(value)) and int(count[1])
        elif key in _CLOCKS:
            result = (clock := _CLOCK.match(value)) and decimal(clock[1])
        elif key in ("online_cpus", "node_cpus"):
            printed = value.split()[0]
            listed = None if self._prints_masks() else bindings.as_list(printed)
            result = listed or bindings.mask_as_list(printed)
            result = result and cpulists.render(cpulists.parse(result))
        if result is None:
            return False
        if key == "node_cpus":
            self._add_node(field, result)
        found.setdefault(key, []).append(result)
        return True

    def _add_node(self, field: _Field, cpus: str | None) -> None:
        self.add("lscpu_nodes", field.line, whole(field.parameter), cpus)

    def _prints_masks(self) -> bool:
        asked = {"-x", "--hex"} & set(self.arguments or ())
        return bool(asked) or any("CPU(s) mask" in field.text for field in self.fields[:10])

    @staticmethod
    def _is_whole(field: _Field, value: str, found: dict[str, list[Any]]) -> bool:
        """Tell whether the value at the very end of a log proves that it was not cut."""
        if field.key == "cache":
            return value.endswith(("K", "B", ")")) and not value.endswith(" K")
        if field.key in _CLOCKS:
            return has_decimals(value, 3 if field.key == "mhz" else 4)
        cpus = found.get("logical_cpus", [0])[0]
        if field.key == "node_cpus" and bindings.as_list(value):
            listed = [*found.get("node_cpus", []), value]
            return sum(len(cpulists.parse(ids)) for ids in listed) == cpus
        if field.key == "sockets" and value.isdigit():
            per_socket = (
                found.get("threads_per_core", [0])[0] * found.get("cores_per_socket", [0])[0]
            )
            return per_socket * decimal(value) == cpus > 0
        return field.key == "model_name" and value.endswith("GHz")


def _read_cache(name: str, value: str, row: dict[str, Any]) -> bool:
    match = _CACHE.match(value)
    size = size_in_bytes(match[1]) if match else None
    if not match or size is None:
        return False
    if cache := _CACHES.get(name):
        instances = match[3] or match[4]
        row[f"{cache}_kib"] = size / 1024
        row[f"{cache}_instances"] = int(instances) if instances else None
        row["caches_summed"] = not match[1].endswith(("K", "KB"))
    return True


def _combine(key: str, values: list[Any]) -> Any:
    """Return one value for a machine whose kinds of core each have their own."""
    distinct = list(dict.fromkeys(values))
    if key in ("vendor", "model_name"):
        return " + ".join(distinct)
    if key == "max_mhz":
        return max(distinct)
    return distinct[0] if len(distinct) == 1 else None


def _value_column(field: _Field) -> int:
    """Return where a value begins on the screen, on which a Chinese character takes two cells."""
    if not field.column:
        label = field.text[: len(field.text) - len(field.pieces[0])].expandtabs()
        field.column = len(label) + sum(unicodedata.east_asian_width(c) in "WF" for c in label)
    return field.column


def _unwrap(pieces: list[str], width: int) -> str:
    """Rejoin a value that was wrapped at `width`, whatever became of the spaces at line ends."""
    if width:
        pieces = [piece.rstrip() + " " * (len(piece.rstrip()) < width) for piece in pieces]
    return "".join(pieces)
