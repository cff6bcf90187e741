"""A program's output that is quoted in JSON, or in the YAML of Ansible's results."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from cpulab_parsers.text import cleaning
from cpulab_parsers.text.parts import Origin, Part
from cpulab_parsers.text.patterns import compiled

Lines = list[tuple[int, str]]  # each with the line of the file that it stands on

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = compiled(rf'({_STRING})(\s*+:)?|[{{}}\[\]]|-?\d++|"(?:[^"\\]++|\\.)*+')
_JSON_LINE = compiled(r'\s*+(?:["{}\]]|\[\s*+(?:["{\[\]]|$)|(?:-?[\d.]++|true|false|null),?$)')
_OUTPUT_KEY = compiled(r"(?i:.*(?:stdout|stderr|output|lines)|msg|message|log|line|textPayload|)")
_COMMAND_KEYS = ("cmd", "command")
_OTHER_KEYS = (*_COMMAND_KEYS, "_raw_params", "argv", "script", "exception")
_HOST_KEYS = (
    *("host", "hostname", "_HOSTNAME", "inventory_hostname"),
    *("node", "machine", "server", "InstanceId"),
)
_STATUS_KEYS = ("rc", "exit", "exit_code", "exitCode", "returncode", "retcode", "ResponseCode")
_YAML_FIELD = compiled(r"( *+)(?:- ++)?([\w.\[\]'-]++):(?: (.*+))?")
_YAML_ITEM = compiled(r" *+- (.*+)")
_DEEPEST = 50


@dataclass
class _Record:
    """A JSON object or list, or a YAML mapping."""

    key: str = ""  # under which it stands
    is_list: bool = False
    values: dict[str, Lines] = field(default_factory=dict)

    def text(self, *keys: str) -> str | None:
        return next((self.values[key][0][1] for key in keys if self.values.get(key)), None)


class Quoted:
    """Reads a document line by line, and hands over each record's output when the record ends."""

    def __init__(self) -> None:
        self.host: str | None = None  # from the heading of an Ansible result
        self.is_open = False
        self._records = [_Record()]
        self._key = ""
        self._block_indent: int | None = None  # of the key of YAML's `stdout: |-`
        self._margin: int | None = None  # of that block's lines
        self._scalar: tuple[int, str] | None = (
            None  # the last value's indent and text, to unfold it
        )
        self._ready: list[Part] = []
        self._seen: dict[tuple[str | None, int], str | None] = {}

    def read_json(self, line: str, number: int) -> bool | None:
        """Return whether a line quotes output, or None if it is not JSON."""
        if not _JSON_LINE.match(line):
            return None
        self.is_open, quotes = True, False
        for token in _TOKEN.finditer(line):
            text, record = token[0], self._records[-1]
            key = record.key if record.is_list else self._key
            if token[2]:
                self._key = token[1][1:-1]
            elif text in "{[" and len(self._records) < _DEEPEST:
                # A list's strings are values of the record that holds it.
                values = record.values if text == "[" else {}
                self._records.append(_Record(key, text == "[", values))
            elif text in "}]" and len(self._records) > 1:
                self._close()
                self.is_open = len(self._records) > 1
            else:
                is_cut = text[0] == '"' and not token[1]
                value = _unescaped(text.rpartition("\\n")[0] + '\\n"' if is_cut else text)
                record.values.setdefault(key, []).append((number, value))
                quotes |= _is_output(key, value)
        return quotes

    def read_yaml(self, line: str, number: int) -> None:
        """Read a line of an Ansible result."""
        self.is_open = True
        values, indent = self._records[-1].values, len(line) - len(line.lstrip())
        if self._block_indent is not None and (indent > self._block_indent or not line.strip()):
            self._margin = self._margin or (indent if line.strip() else None)
            values[self._key].append((number, line[min(indent, self._margin or 0) :] + "\n"))
            return
        if self._scalar and indent > self._scalar[0] and values.get(self._key):
            depth, text = self._scalar
            is_escaped = text.startswith('"') and text.endswith("\\")
            text = (text[:-1] if is_escaped else text + " ") + line.strip()
            self._scalar = (depth, text)
            values[self._key][-1] = (values[self._key][-1][0], _yaml_text(text))
            return
        self._block_indent = self._margin = self._scalar = None
        item, entry = _YAML_ITEM.fullmatch(line), _YAML_FIELD.fullmatch(line.rstrip())
        if item and self._key in values and _OUTPUT_KEY.fullmatch(self._key):
            values[self._key].append((number, _yaml_text(item[1])))
            self._scalar = (indent, item[1])
        elif entry:
            self._key, value = entry[2], entry[3] or ""
            if self._key in values:  # the next item of a loop
                self._hand_over(self._records[-1])
            is_block = value.startswith("|")
            self._block_indent = entry.start(2) if is_block else None
            is_given = value not in ("", "<omitted>", "[]") and not is_block
            values[self._key] = [(number, _yaml_text(value))] if is_given else []
            self._scalar = (entry.start(2), value) if is_given else None

    def take(self, at_end: bool = False) -> list[Part]:
        """Return the output of the records that have ended; `at_end` ends them all."""
        while at_end and len(self._records) > 1:
            self._close()
        if at_end or not self.is_open:
            self._hand_over(self._records[0])
            self.is_open, self.host, self._key = False, None, ""
            self._block_indent = self._scalar = None
        ready, self._ready = self._ready, []
        return ready

    def _close(self) -> None:
        if not self._records[-1].is_list:
            self._hand_over(self._records[-1])
        self._records.pop()

    def _hand_over(self, record: _Record) -> None:
        if not record.values:
            return
        host = self.host or self._named_host()
        outputs = [lines for lines in _outputs(record) if not self._is_repeat(host, lines, record)]
        origin = Origin(host or "", host)
        lines = [line for output in outputs for line in output]
        command = next((record.values[key] for key in _COMMAND_KEYS if key in record.values), None)
        if lines and command:
            words = [word for _, word in command]
            is_list = len(words) > 1 and not words[0].endswith("\n")
            typed = shlex.join(words) if is_list else "; ".join("".join(words).strip().split("\n"))
            lines.insert(0, (command[0][0], f"$ {typed}"))
        if lines:
            status = record.text(*_STATUS_KEYS) or ""
            text = cleaning.clean("".join(f"{line}\n" for _, line in lines))
            part = Part(origin, text, [number for number, _ in lines], bool(self.host or command))
            self._ready.append(part._replace(status=int(status) if _is_status(status) else 0))
        record.values.clear()

    def _named_host(self) -> str | None:
        """Return the host that the nearest record names, in a field or as its key in "hosts"."""
        for outer, record in reversed(list(pairwise([_Record(), *self._records]))):
            is_keyed = outer.key == "hosts" and not outer.is_list
            if host := record.key if is_keyed else record.text(*_HOST_KEYS):
                return host
        return None

    def _is_repeat(self, host: str | None, lines: Lines, record: _Record) -> bool:
        """Tell whether Ansible shows a result again, as `debug` does after `-v`."""
        if not (self.host or any(each.key == "hosts" for each in self._records)):
            return False
        key, start = (host, hash(_content(lines))), record.text("start")
        is_repeat = key in self._seen and start in (None, self._seen[key])
        self._seen[key] = start or self._seen.get(key)
        return is_repeat


def _outputs(record: _Record) -> Iterator[Lines]:
    """Yield each different output once, errors last: that is where timers print."""
    seen = {""}
    for key in sorted(record.values, key=lambda key: ("stderr" in key, not key.endswith("lines"))):
        values = record.values[key]
        if key == "msg" and "stdout" in record.values:  # Ansible's own remark
            continue
        if any(_is_output(key, value) for _, value in values):
            lines = [
                (number, line)
                for number, value in values
                for line in value.removesuffix("\n").split("\n")
            ]
            if _content(lines) not in seen:
                seen.add(_content(lines))
                yield lines


def _content(lines: Lines) -> str:
    return " ".join(word for _, line in lines for word in line.split())


def _is_output(key: str, value: str) -> bool:
    return key not in _OTHER_KEYS and ("\n" in value or bool(_OUTPUT_KEY.fullmatch(key)))


def _is_status(text: str) -> bool:
    return re.fullmatch(r"-?\d{1,3}", text, re.ASCII) is not None


def _unescaped(text: str) -> str:
    try:
        # A lone surrogate, which an escape can spell, is no text that a table can hold.
        return str(json.loads(text, strict=False)).encode(errors="replace").decode()
    except ValueError:
        return text.strip('"').replace("\\n", "\n").replace("\\t", "\t")


def _yaml_text(text: str) -> str:
    if text.startswith("'"):
        return text[1:].removesuffix("'").replace("''", "'")
    return _unescaped(text.replace("\\ ", " ")) if text.startswith('"') else text
