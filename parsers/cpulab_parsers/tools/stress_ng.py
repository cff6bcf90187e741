"""stress-ng's metrics: the table of --metrics and --metrics-brief, and the file of --yaml.

stress-ng: info:  [7307] dispatching hogs: 4 cpu
stress-ng: metrc: [7307] cpu       492      1.00      0.70      0.01       491.63         692.50
"""

import re
from typing import Any, ClassVar

from cpulab_parsers.shell import bindings, commands
from cpulab_parsers.tools.run import BINDING, INTEGER, REAL, TEXT, Run, pattern
from cpulab_parsers.tools.summary import NUMBER, ends_whole, form, typed

_COLUMNS = {
    **BINDING,
    "form": TEXT,
    "version": TEXT,
    "stressor": TEXT,
    "instances": INTEGER,
    "bogo_ops": INTEGER,
    "real_s": REAL,
    "user_s": REAL,
    "sys_s": REAL,
    "bogo_ops_per_s": REAL,
    "bogo_ops_per_cpu_s": REAL,
    "log_level": TEXT,
}
_PROGRAM = r"stress-ng"
# --log-brief leaves out the prefix, and --timestamp adds the time to it.
_PREFIX = r"stress-ng(?:-[\w-]++)?: (?:[\d:.]++ )?[a-z]{4,5}+:\s++\[\d++\]\s*+"
_PREFIXED = pattern(_PREFIX)
_LEVEL = pattern(r"([a-z]++):\s++\[")
_VERSION = r"\d\.\d\d\.\d\d\b"
_TIMEOUT = r"(?:setting|defaulting) to a .{1,60} run per stressor"
_DISPATCH = "dispatching hogs:"
_HEADING = r"stressor\s++bogo ops\s"
_ROW_START = rf"[a-z\d][\w-]*+\s++\d++(?:\s++{NUMBER}){{5}}"
_ROW = form(
    r"(?P<stressor>[\w-]++)\s <bogo_ops>\s <real_s>\s <user_s>\s <sys_s>\s <bogo_ops_per_s>"
    r"\s <bogo_ops_per_cpu_s>(?:\s|$)"
)
_BROKEN_ROW = pattern(r"[\w-]++\s++\d++\s++\d++[.,]\d\d(?:\s|$)")
_HOGS = pattern(r"(\d{1,9}) ([\w-]++)")
_UNSOUND = pattern(r"unsuccessful run completed|(?:failed|metrics untrustworthy): [1-9]")
_STAGES = [  # as they are printed; the first only with -v
    pattern(stage) for stage in (rf"stress-ng ({_VERSION})", _TIMEOUT, _DISPATCH, _HEADING)
]


class StressNg(Run):
    """One invocation, with a row for each stressor."""

    TOOL = "stress_ng"
    TABLES: ClassVar = {"stress_ng": _COLUMNS}
    SETTINGS_START = rf"(?:{_PREFIX})?(?:{_TIMEOUT}|{_DISPATCH})|{_PREFIX}stress-ng {_VERSION}"
    START = rf"{SETTINGS_START}|(?:{_PREFIX})?{_HEADING}|{_PREFIX}{_ROW_START}"
    PROGRAM = _PROGRAM
    FATAL = r"stress-ng: (?:unrecognized|invalid) option|No stress workers invoked"

    def begin(self) -> None:
        self.complete = False
        self.interleaves = True
        self.stage = -1
        self.instances: dict[str, int] = {}
        self.stressors: set[str] = set()
        self.version = self.log.known.get(self.TOOL)
        if cpus := bindings.as_list(commands.option(self.arguments or (), "--taskset") or ""):
            self.bind(self.binding._replace(cpus=cpus))

    def feed(self, text: str) -> bool:
        prefix = _PREFIXED.match(text)
        message = text[prefix.end() :] if prefix else text
        for stage, line in enumerate(_STAGES):
            if match := line.match(message):
                return self._begin_stage(stage, match)
        in_table = prefix or self.stage == len(_STAGES) - 1
        if in_table and (row := _ROW.match(message)):
            return self._read_row(text, row)
        if in_table and _BROKEN_ROW.match(message):
            return self.unreadable(text)
        if _UNSOUND.match(message):
            self.fail("invalid", f"stress-ng found fault with its run: {self.log.quote(message)}")
        elif message.startswith("successful run completed"):
            self.complete = True
        else:
            return bool(prefix)
        return True

    def _begin_stage(self, stage: int, match: re.Match[str]) -> bool:
        if stage <= self.stage or self.stressors:
            return False
        self.stage = stage
        if match.groups():
            self.version = match[1]
        elif match[0] == _DISPATCH:
            self.instances = {name: int(count) for count, name in _HOGS.findall(match.string)}
        return True

    def _read_row(self, text: str, match: re.Match[str]) -> bool:
        row = typed(match.groupdict(), _COLUMNS)
        if row["stressor"] in self.stressors:
            return False
        self.stressors.add(row["stressor"])
        self.interleaves = False
        if self.intact(text, ends_whole(match)):
            row |= {"form": "text", "instances": self.instances.get(row["stressor"])}
            row |= {
                "version": self.version,
                "log_level": (level := _LEVEL.search(text)) and level[1],
            }
            self.add_named("stress_ng", self.log.line, row)
            self.complete = True
        return True


class StressNgVersion(Run):
    """What `stress-ng --version` prints. It gives no row, but holds for the runs that follow."""

    TOOL = "stress_ng"
    TABLES = StressNg.TABLES
    START = rf"stress-ng, version {_VERSION}"
    PROGRAM = _PROGRAM

    def feed(self, text: str) -> bool:
        if self.log.line > self.first_line:
            return False
        self.log.known[self.TOOL] = text.split()[2]
        return True


_KEYS = {
    "bogo-ops": "bogo_ops",
    "bogo-ops-per-second-usr-sys-time": "bogo_ops_per_cpu_s",
    "bogo-ops-per-second-real-time": "bogo_ops_per_s",
    "wall-clock-time": "real_s",
    "user-time": "user_s",
    "system-time": "sys_s",
    "cpu-usage-per-instance": "usage",
}
_ENTRY = pattern(r"(?:- )?([a-z][\w.%-]*+):(?:\s++(.*))?$")
_VALUE = form("<value>$")


class StressNgYaml(Run):
    """One YAML document, with a row for each stressor."""

    TOOL = "stress_ng"
    TABLES = StressNg.TABLES
    START = r"stress-ng-version: |- stressor: [\w-]++$"
    PROGRAM = _PROGRAM

    def begin(self) -> None:
        self.complete = False
        self.version: str | None = None
        self.stressors: set[str] = set()
        self.row: dict[str, Any] = {}
        self.row_line = 0

    def feed(self, text: str) -> bool:
        entry = _ENTRY.match(text)
        if not entry:
            return False
        key, value = entry[1], (entry[2] or "").strip("'\"")
        if key == "stress-ng-version":
            if self.version or self.stressors:
                return False
            self.version = value if self.intact(text) else None
        elif key == "stressor":
            if value in self.stressors:
                return False
            self.close()
            self.stressors.add(value)
            self.row = {"stressor": value}
        elif not value:  # the single instances or another section, which repeat the keys
            self.close()
        elif key in _KEYS and self.row:
            number = _VALUE.match(value)
            if not number:
                return self.unreadable(text)
            if self.intact(text, ends_whole(number, 6)):
                self.row.setdefault(_KEYS[key], value)
            if key == "bogo-ops-per-second-real-time":
                self.row_line = self.log.line
        else:
            return not self.stressors or bool(self.row)
        return True

    def close(self) -> None:
        row, self.row = typed(self.row, _COLUMNS | {"usage": REAL}), {}
        if "bogo_ops_per_s" in row:
            row |= {"form": "yaml", "version": self.version, "instances": _instances(row)}
            self.add_named("stress_ng", self.row_line, row)
            self.complete = True


def _instances(row: dict[str, Any]) -> int | None:
    """Work out the instances, which YAML gives only through the CPU share of each."""
    real_s, usage = row.get("real_s"), row.get("usage")
    if not (real_s and usage):
        return None
    count = 100 * ((row.get("user_s") or 0) + (row.get("sys_s") or 0)) / real_s / usage
    return round(count) if 0.5 < count < 10**6 and abs(count - round(count)) < 0.05 else None
