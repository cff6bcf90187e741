"""A program's output that is quoted in JSON, or in the YAML of Ansible's results."""

import json
import json.scanner
import re
import shlex
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, count, repeat
from typing import Any, NamedTuple

import yaml

from cpulab_parsers.text import cleaning
from cpulab_parsers.text.patterns import compiled

Record = dict[str, Any]
Lines = list[tuple[int, str]]  # each with its position in the document
Seen = dict[tuple[str | None, int], str | None]  # by host and hash of output: when that began

_JSON_LINE = compiled(r'\s*+(?:["{}\]]|\[\s*+(?:["{\[\]]|$)|(?:-?[\d.]++|true|false|null),?$)')
_OUTPUT_KEY = compiled(r"(?i:.*(?:stdout|stderr|output|lines)|msg|message|log|line|textPayload|)")
_COMMAND_KEYS = ("cmd", "command")
_OTHER_KEYS = (*_COMMAND_KEYS, "_raw_params", "argv", "script", "exception")
_HOST_KEYS = (
    *("host", "hostname", "_HOSTNAME", "inventory_hostname"),
    *("node", "machine", "server", "InstanceId"),
)
_STATUS_KEYS = ("rc", "exit", "exit_code", "exitCode", "returncode", "retcode", "ResponseCode")
_MAX_LINES = 500_000  # of one document


class Printed(NamedTuple):
    """The output of one record."""

    host: str | None
    text: str
    numbers: list[int]  # the line of the file that each of its lines stands on
    is_new: bool  # it is another command's than the host's earlier lines
    status: int  # with which that command ended


class _String(str):
    """A string value that knows where in its document it stands."""

    position = 0
    is_block = False  # each of its lines stands on a line of the document

    def lines(self) -> Lines:
        positions = count(self.position + 1) if self.is_block else repeat(self.position)
        return list(zip(positions, self.removesuffix("\n").split("\n"), strict=False))


def _string(value: str, position: int, is_block: bool = False) -> _String:
    # A lone surrogate, which an escape can spell, is no text that a table can hold.
    string = _String(value.encode(errors="replace").decode())
    string.position, string.is_block = position, is_block
    return string


class _YamlLoader(yaml.BaseLoader):
    def construct_scalar(self, node: Any) -> _String:
        return _string(node.value, node.start_mark.line, node.style == "|")

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # Ansible writes none, and they can multiply
            raise yaml.YAMLError
        return super().compose_node(parent, index)


def _load_json(lines: list[str]) -> Any:
    ends = list(accumulate(len(line) + 1 for line in lines))

    def read_string(text: str, start: int, strict: bool) -> tuple[_String, int]:
        value, end = json.decoder.scanstring(text, start, strict)  # type: ignore[attr-defined]
        return _string(value, bisect(ends, end - 2)), end

    decoder: Any = json.JSONDecoder(strict=False)
    decoder.parse_string = read_string
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    text = "\n".join(lines).rstrip(", \n")
    is_excerpt = re.match(r'\s*"[^"]*":', text)  # members without the object around them
    return decoder.decode(f"{{{text}}}" if is_excerpt else text)


class Document:
    """The lines of one document, and the output that they quote."""

    def __init__(self, text: str, number: int, seen: Seen, host: str | None = None) -> None:
        """Take its first line, or what follows the heading of a `host`'s result from Ansible."""
        self._seen, self.host = seen, host
        self._is_yaml = host is not None and not text.startswith("{")
        self.lines, self.numbers = ["" if self._is_yaml else text], [number]
        self._last_lines = [text[: len(text) - len(text.lstrip())] + mark for mark in "}]"]
        self.is_open = self._is_yaml or text.rstrip().endswith(("{", "["))

    def add(self, line: str, number: int) -> bool:
        """Take the next line, and return whether it belongs to the document."""
        fits = line[:1] in ("", " ") if self._is_yaml else not line or _JSON_LINE.match(line)
        if not fits or len(self.lines) == _MAX_LINES:
            return False
        self.lines.append(line)
        self.numbers.append(number)
        self.is_open = self._is_yaml or line.rstrip(", ") not in self._last_lines
        return True

    def outputs(self) -> list[Printed] | None:
        """Return the output in the document, or None if its own lines are: tools print JSON too."""
        lines, host = self.lines, self.host
        with suppress(ValueError, RecursionError, yaml.YAMLError):
            value = yaml.load("\n".join(lines), _YamlLoader) if self._is_yaml else _load_json(lines)
            return list(self._walk({"": value}, host, bool(host))) or ([] if host else None)
        return None

    def _walk(self, record: Record, host: str | None, is_ansible: bool) -> Iterator[Printed]:
        """Yield the output of each record inside this one, and then its own."""
        host = host if is_ansible else _first(record, _HOST_KEYS) or host
        for key, value in record.items():
            if key == "hosts" and isinstance(value, dict):  # of Ansible's JSON callback
                for name, result in value.items():
                    yield from self._walk({"": result}, name, True)
            else:
                for inner in _items(value, dict):
                    yield from self._walk(inner, host, is_ansible)
        lines: Lines = []
        seen = self._seen if is_ansible else {}  # it shows a result again, as `debug` after `-v`
        for content, output in _outputs(record).items():
            result, start = (host, hash(content)), _first(record, ["start"])
            if result not in seen or start not in (None, seen[result]):
                lines, seen[result] = lines + output, start
        if not lines:
            return
        words = next(filter(None, (_items(record.get(key), _String) for key in _COMMAND_KEYS)), [])
        if words:
            typed = shlex.join(words) if words[1:] else words[0].strip().replace("\n", "; ")
            lines.insert(0, (words[0].position, f"$ {typed}"))
        text = cleaning.clean("".join(f"{line}\n" for _, line in lines))
        numbers = [self.numbers[min(at, len(self.numbers) - 1)] for at, _ in lines]
        status = _first(record, _STATUS_KEYS) or ""
        code = int(status) if re.fullmatch(r"-?[0-9]{1,3}", status) else 0
        yield Printed(host, text, numbers, bool(self.host or words), code)


def _outputs(record: Record) -> dict[str, Lines]:
    """Return each different output by its words, errors last: that is where timers print."""
    outputs: dict[str, Lines] = {}
    for key in sorted(record, key=lambda key: ("stderr" in key, not key.endswith("lines"))):
        strings = _items(record[key], _String)
        is_remark = key == "msg" and "stdout" in record  # Ansible's own
        is_output = _OUTPUT_KEY.fullmatch(key) or any("\n" in string for string in strings)
        if is_output and not is_remark and key not in _OTHER_KEYS:
            content = " ".join(" ".join(strings).split())
            if content not in ("", "<omitted>", *outputs):
                outputs[content] = [line for string in strings for line in string.lines()]
    return outputs


def _items(value: Any, kind: type) -> list[Any]:
    """Return the values of one type in nested lists."""
    if isinstance(value, list):
        return [item for inner in value for item in _items(inner, kind)]
    return [value] if isinstance(value, kind) else []


def _first(record: Record, keys: Sequence[str]) -> str | None:
    return next((str(record[key]) for key in keys if isinstance(record.get(key), str | int)), None)
