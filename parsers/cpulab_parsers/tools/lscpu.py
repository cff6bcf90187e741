"""lscpu's description of a machine: flat, in sections or as JSON, in any language.

CPU(s):                64
L1d cache:             1 MiB (32 instances)
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from unicodedata import east_asian_width

from cpulab_parsers.shell import bindings
from cpulab_parsers.text import cpulists
from cpulab_parsers.text.numbers import DECIMAL, WHOLE, decimal, has_decimals, size_in_bytes, whole
from cpulab_parsers.tools.lscpu_labels import meaning, meaning_of, split
from cpulab_parsers.tools.run import Log, Run, pattern

_COUNTS = ("logical_cpus", "threads_per_core", "cores_per_socket", "sockets", "numa_nodes")
_CLOCKS = ("mhz", "max_mhz", "bogomips")
_CACHES = ("L1d", "L1i", "L2", "L3")
# Other programs have these labels too, so alone they do not show that a line is lscpu's.
_COMMON = ("architecture", "vendor", "logical_cpus", "sockets", "mhz", "bogomips", "other")
# Where cores are of several kinds, each kind has its own block of these.
_PER_KIND = ("vendor", "model_name", "threads_per_core", "cores_per_socket", "sockets", *_CLOCKS)

_JSON = pattern(r'"(field|data)"\s*:\s*(?:"((?:[^"\\]|\\.)*+)"|null)')
_COMMENT = pattern(r"\s(?://|#|<[-=]).*")
_CLOCK = pattern(rf"({DECIMAL})(?:\s|$)")
_CACHE = pattern(rf"({DECIMAL}(?:\s?[KMGT]i?B?| B)?)(?:\s*\([^\d)]*({WHOLE})[^)]*\)?|\s|$)")
_NAME_END = pattern(r"^[\w@(][\w@(). -]{0,40}$")
_CAPTION = pattern(r"[#`=-]|.*[:：.。]$")  # what people write between two listings
_NARROWEST_WRAP = 30
_WRAP_SLACK = 2  # a wrapped piece may begin with a space
_WRAP_INDENT = 12  # sections are indented by less, wrapped values by more


@dataclass
class _Field:
    key: str
    parameter: str
    line: int
    text: str
    pieces: list[str]  # more than one where a terminal wrapped the value
    cut: bool

    @cached_property
    def column(self) -> int:
        """Where its value begins on the screen, on which a Chinese character takes two cells."""
        label = self.text[: len(self.text) - len(self.pieces[0])].expandtabs()
        return len(label) + sum(east_asian_width(character) in "WF" for character in label)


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
            return any(meaning_of(label)[0] for _, label in _JSON.findall(text)[:1])
        label, value = split(text)
        key, parameter = meaning(label)
        if not (key and value):
            return False
        if log.shell.runs_program(cls):
            return key != "other"
        if key == "other":
            return [meaning_of(line)[0] for _, line in log.just_passed(1)] == ["architecture"]
        if key == "cache":
            spelled = label.strip() != parameter and not label.endswith("  ")
            return spelled and bool(_CACHE.fullmatch(value)) and ":  " in text
        return key not in _COMMON and (":" in text or "：" in text)

    def begin(self) -> None:
        self.fields: list[_Field] = []
        self.seen: set[tuple[str, str]] = set()
        self.last: _Field | None = None
        self.json_label = ""
        self.past_cores = self.ended = False
        # The first fields have common labels, and were passed over until this one came.
        leading = {meaning_of(self.log.raw.strip()): (0, "")}
        for line, text in reversed(self.log.just_passed()):
            if ("architecture", "") not in leading:
                leading.setdefault(meaning_of(text), (line, text))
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
        if last and indent >= _WRAP_INDENT and abs(indent - last.column) <= _WRAP_SLACK:
            last.pieces.append(shown[min(indent, last.column) :])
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
                if self._ends_at(*meaning(self.json_label)):
                    return False
            elif self._read_field(self.json_label, content.replace("\\", ""), text, self.log.line):
                self.fields[-1].cut = False  # its closing quote shows that it is whole
        self.last = None
        return True

    def _ends_at(self, key: str, parameter: str) -> bool:
        """Tell whether a field belongs to the next machine, and if so end the run."""
        if key == "other" or (key, parameter) not in self.seen:
            self.ended = key == "architecture" and len(self.seen) > 2
        else:
            is_sampled_again = key == "mhz" and ("model_name", "") not in self.seen
            has_caption = any(_CAPTION.match(text) for _, text in self.log.just_passed())
            self.ended = key not in _PER_KIND or self.past_cores or is_sampled_again or has_caption
        return self.ended

    def _read_field(self, label: str, value: str, raw: str, line: int) -> bool:
        key, parameter = meaning(label)
        if self._ends_at(key, parameter):
            return False
        piece = raw[raw.rfind(value) :] if value and raw.rstrip().endswith(value) else value
        field = _Field(key, parameter, line, raw, [piece], self.log.cut and line == self.log.line)
        if key:
            self.seen.add((key, parameter))
            self.past_cores |= key in ("cache", "node_cpus")
            self.fields.append(field)
        if value or ":" in raw:
            self.last = field if value else None
        return bool(key)

    def close(self) -> None:
        wrapped = [len(piece.strip()) for field in self.fields for piece in field.pieces[:-1]]
        width = max(wrapped) if len(wrapped) > 1 else 0
        printed: defaultdict[str, list[Any]] = defaultdict(list)  # once for each kind of core
        row: dict[str, Any] = {}
        for field in self.fields:
            key, value = field.key, _COMMENT.sub("", _unwrap(field.pieces, width)).strip()
            is_empty = not value or (value == "0" and self._prints_masks())
            if key == "node_cpus" and is_empty and not field.cut:  # it has only memory
                self.add("lscpu_nodes", field.line, whole(field.parameter), None)
            elif key == "other" or value in ("", "-", "unknown size"):
                continue
            elif (field.cut and not _is_whole(key, value, printed)) or (
                result := self._read_value(key, value)
            ) is None:
                self.log.report_unreadable(field.text, self, field.line, field.cut)
            elif key != "cache":
                printed[key].append(result)
                if key == "node_cpus":
                    self.add("lscpu_nodes", field.line, whole(field.parameter), result)
            elif field.parameter in _CACHES:
                row |= {column.format(field.parameter.lower()): n for column, n in result.items()}
        row |= {key: _combine(key, values) for key, values in printed.items() if key != "node_cpus"}
        if row:
            self.add_named("lscpu", self.first_line, row)

    def _read_value(self, key: str, value: str) -> Any:
        """Return a field's value in its column's type, or None if it is garbled."""
        if key in _COUNTS:
            return whole(value.split()[0])
        if key in _CLOCKS:
            return (clock := _CLOCK.match(value)) and decimal(clock[1])
        if key in ("online_cpus", "node_cpus"):
            listed = None if self._prints_masks() else bindings.as_list(value.split()[0])
            listed = listed or bindings.mask_as_list(value.split()[0])
            return listed and cpulists.render(cpulists.parse(listed))
        return _read_cache(value) if key == "cache" else value

    def _prints_masks(self) -> bool:
        asked = {"-x", "--hex"} & set(self.arguments or ())
        return bool(asked) or any("CPU(s) mask" in field.text for field in self.fields[:10])


def _is_whole(key: str, value: str, printed: dict[str, list[Any]]) -> bool:
    """Tell whether the value at the very end of a log proves that it was not cut."""
    cpus, threads, cores = (printed.get(count, [0])[0] for count in _COUNTS[:3])
    if key == "node_cpus" and bindings.as_list(value):
        return sum(len(cpulists.parse(ids)) for ids in [*printed[key], value]) == cpus
    if key == "sockets":
        return threads * cores * (whole(value) or 0) == cpus > 0
    if key in _CLOCKS:
        return has_decimals(value, 3 if key == "mhz" else 4)
    if key == "cache":
        return value.endswith(("K", "B", ")")) and not value.endswith(" K")
    return key == "model_name" and value.endswith("GHz")


def _read_cache(value: str) -> dict[str, Any] | None:
    """Return the columns of a cache, with {} for its name."""
    match = _CACHE.match(value)
    if not match or (size := size_in_bytes(match[1])) is None:
        return None
    is_sum = not match[1].endswith(("K", "KB"))
    return {"{}_kib": size / 1024, "{}_instances": whole(match[2]), "caches_summed": is_sum}


def _combine(key: str, values: list[Any]) -> Any:
    """Return one value for a machine whose kinds of core each have their own."""
    if key in ("vendor", "model_name"):
        return " + ".join(dict.fromkeys(values))
    if key == "cores_per_socket" and len(values) > 1:
        return None  # each block counts only its own kind of core
    return max(values) if key == "max_mhz" or len(set(values)) == 1 else None


def _unwrap(pieces: list[str], width: int) -> str:
    """Rejoin a value that was wrapped at `width`, whatever became of the spaces at line ends."""
    if width:
        pieces = [piece.rstrip() + " " * (len(piece.rstrip()) < width) for piece in pieces]
    return "".join(pieces)
