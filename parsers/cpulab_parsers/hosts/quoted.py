"""A program's output that is quoted in JSON, or in the YAML of Ansible's results."""

import json
import json.scanner
import re
import shlex
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, count, repeat
from typing import Any

import yaml

from cpulab_parsers.text import cleaning
from cpulab_parsers.text.parts import Origin, Part, part
from cpulab_parsers.text.patterns import compiled

Lines = list[tuple[int, str]]  # each with its position in the document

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


class Quoted:
    """Gathers the lines of a document, and hands over the output in it when it ends."""

    def __init__(self) -> None:
        self.is_open = False
        self.has_output = False  # the document that has just ended, which was therefore whole
        self._host: str | None = None  # from the heading of an Ansible result
        self._is_yaml = False
        self._lines: list[str] = []
        self._numbers: list[int] = []
        self._seen: dict[tuple[str | None, int], str | None] = {}

    def begin(self, text: str, number: int, host: str | None = None) -> Iterator[Part]:
        """Take a document's first line, or what follows the heading of an Ansible result."""
        self._host, self._is_yaml = host, host is not None and not text.startswith("{")
        self._lines, self._numbers, self.is_open = ["" if self._is_yaml else text], [number], True
        if not (self._is_yaml or text.rstrip().endswith(("{", "["))):
            yield from self.end()

    def goes_on(self, line: str) -> bool:
        """Return whether a line belongs to the open document."""
        fits = line[:1] in ("", " ") if self._is_yaml else not line or _JSON_LINE.match(line)
        return bool(fits) and len(self._lines) < _MAX_LINES

    def add(self, line: str, number: int) -> Iterator[Part]:
        """Take the document's next line."""
        self._lines.append(line)
        self._numbers.append(number)
        if line.lstrip().startswith(("}", "]")) and not self._is_yaml:
            first = self._lines[0]
            if line.rstrip(", ")[:-1] == first[: len(first) - len(first.lstrip())]:
                yield from self.end()

    def end(self) -> Iterator[Part]:
        """Yield the output in the document, or else its own lines: tools print JSON too."""
        lines, self._lines, self.is_open = self._lines, [], False
        if not lines:
            return
        found = None
        with suppress(ValueError, RecursionError, yaml.YAMLError):
            value = yaml.load("\n".join(lines), _YamlLoader) if self._is_yaml else _load_json(lines)
            found = list(self._parts({"": value}, self._host, bool(self._host)))
        self.has_output = bool(found)
        if not found and (found is None or not self._host):
            found = [
                part(Origin(self._host, self._host) if self._host else None, lines, self._numbers)
            ]
        yield from found or ()
        self.has_output = False

    def _parts(self, record: dict[str, Any], host: str | None, is_ansible: bool) -> Iterator[Part]:
        """Yield the output of each record inside this one, and then its own."""
        host = self._host or _first(record, _HOST_KEYS) or host
        for key, value in record.items():
            for inner in (item for item in _items(value) if isinstance(item, dict)):
                if key == "hosts" and inner is value:  # of Ansible's JSON callback
                    for name, result in inner.items():
                        yield from self._parts({"": result}, name, True)
                else:
                    yield from self._parts(inner, host, is_ansible)
        outputs = (
            out
            for out in _outputs(record)
            if not (is_ansible and self._is_repeat(host, out, record))
        )
        lines = list(chain.from_iterable(outputs))
        if not lines:
            return
        words = next(filter(None, (_strings(record.get(key)) for key in _COMMAND_KEYS)), None)
        if words:
            typed = shlex.join(words) if words[1:] else words[0].strip().replace("\n", "; ")
            lines.insert(0, (words[0].position, f"$ {typed}"))
        text = cleaning.clean("".join(f"{line}\n" for _, line in lines))
        numbers = [self._numbers[min(at, len(self._numbers) - 1)] for at, _ in lines]
        status = _first(record, _STATUS_KEYS) or ""
        code = int(status) if re.fullmatch(r"-?[0-9]{1,3}", status) else 0
        yield Part(Origin(host or "", host), text, numbers, bool(self._host or words), code)

    def _is_repeat(self, host: str | None, lines: Lines, record: dict[str, Any]) -> bool:
        """Return whether Ansible shows a result again, as `debug` does after `-v`."""
        key, start = (host, hash(_content(lines))), _first(record, ["start"])
        is_repeat = key in self._seen and start in (None, self._seen[key])
        self._seen[key] = start or self._seen.get(key)
        return is_repeat


def _outputs(record: dict[str, Any]) -> Iterator[Lines]:
    """Yield each different output once, errors last: that is where timers print."""
    seen = {"", "<omitted>"}
    for key in sorted(record, key=lambda key: ("stderr" in key, not key.endswith("lines"))):
        strings = _strings(record[key])
        is_remark = key == "msg" and "stdout" in record  # Ansible's own
        is_output = _OUTPUT_KEY.fullmatch(key) or any("\n" in string for string in strings)
        if is_output and not is_remark and key not in _OTHER_KEYS:
            lines = [line for string in strings for line in string.lines()]
            if _content(lines) not in seen:
                seen.add(_content(lines))
                yield lines


def _items(value: Any) -> list[Any]:
    return (
        [item for inner in value for item in _items(inner)] if isinstance(value, list) else [value]
    )


def _strings(value: Any) -> list[_String]:
    return [item for item in _items(value) if isinstance(item, _String)]


def _first(record: dict[str, Any], keys: Sequence[str]) -> str | None:
    return next((str(record[key]) for key in keys if isinstance(record.get(key), str | int)), None)


def _content(lines: Lines) -> str:
    return " ".join(word for _, line in lines for word in line.split())
