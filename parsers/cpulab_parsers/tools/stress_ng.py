"""stress-ng's metrics: the table of --metrics and --metrics-brief, and the file of --yaml.

stress-ng: info:  [7307] dispatching hogs: 4 cpu
stress-ng: metrc: [7307] cpu       492      1.00      0.70      0.01       491.63         692.50
"""

import re
from typing import Any

from cpulab_parsers.shell import bindings
from cpulab_parsers.shell.options import SYNTAXES
from cpulab_parsers.text.numbers import decimal
from cpulab_parsers.tools.run import Run, pattern
from cpulab_parsers.tools.summary import NUMBER, Summary, form

_PROGRAM = r"stress-ng"
# --log-brief leaves out the prefix, and --timestamp adds the time to it.
_PREFIX = r"stress-ng(?:-[\w-]++)?: (?:[\d:.]++ )?[a-z]{4,5}+:\s++\[\d++\]\s*+"
_LEVELLED = _PREFIX.replace("[a-z]{4,5}+", "(?P<log_level>[a-z]{4,5}+)")
_VERSION = r"\d\.\d\d\.\d\d\b"
_TIMEOUT = r"(?:setting|defaulting) to a .{1,60} run per stressor"
_DISPATCH = "dispatching hogs:"
_HEADING = r"stressor\s++bogo ops\s"
_ROW_START = rf"[a-z\d][\w-]*+\s++\d++(?:\s++{NUMBER}){{5}}"
_HOGS = pattern(r"(\d{1,9}) ([\w-]++)")
_PREFIXED = pattern(_PREFIX)
_VERDICT = pattern(
    rf"(?:{_PREFIX})?(?:successful run completed"
    r"|(?P<fault>(?:unsuccessful run completed|(?:failed|metrics untrustworthy): [1-9]).*))"
)
_FIGURES = ("bogo_ops", "real_s", "user_s", "sys_s", "bogo_ops_per_s", "bogo_ops_per_cpu_s")
_ROW = r"(?P<stressor>[\w-]++)" + "".join(rf"\s++(?P<{name}>{NUMBER})" for name in _FIGURES)


class StressNg(Summary):
    """One invocation, with a row for each stressor."""

    TOOL = "stress_ng"
    SETTINGS_START = rf"(?:{_PREFIX})?(?:{_TIMEOUT}|{_DISPATCH})|{_PREFIX}stress-ng {_VERSION}"
    START = rf"{SETTINGS_START}|(?:{_PREFIX})?{_HEADING}|{_PREFIX}{_ROW_START}"
    PROGRAM = _PROGRAM
    SYNTAX = SYNTAXES["stress-ng"]
    FATAL = r"stress-ng: (?:unrecognized|invalid) option|No stress workers invoked"
    RESEMBLES = pattern(rf"(?:{_PREFIX})?[\w-]++\s++\d++\s++\d++[.,]\d\d(?:\s|$)")
    _MESSAGES = (
        f"stress-ng (?P<version>{_VERSION})",  # only with -v
        _TIMEOUT,
        f"(?={_DISPATCH}(?P<hogs>.*))",
        f"(?P<heading>){_HEADING}",
        rf"{_ROW}(?:\s|$)",
    )
    LINES = tuple(pattern(f"(?:{_LEVELLED})?{message}") for message in _MESSAGES)
    KEY = "stressor"
    RESULTS = ("bogo_ops",)

    def begin(self) -> None:
        super().begin()
        self.values |= {"form": "text", "version": self.log.known.get(self.TOOL)}
        if cpus := bindings.as_list(self.options.get("taskset") or ""):
            self.bind(self.binding._replace(cpus=cpus))

    def feed(self, text: str) -> bool:
        if verdict := _VERDICT.match(text):
            if fault := verdict["fault"]:
                self.fail("invalid", f"stress-ng found fault with its run: {self.log.quote(fault)}")
            self.complete |= not fault
            return True
        is_remark = _PREFIXED.match(text) and not self.has_form(text)
        return super().feed(text) or bool(is_remark)

    def admits(self, match: re.Match[str]) -> bool:
        is_bare_row = "stressor" in match.re.groupindex and not match["log_level"]
        return not is_bare_row or "heading" in self.values

    def resembles(self, text: str) -> bool:
        return bool("heading" in self.values or _PREFIXED.match(text)) and super().resembles(text)

    def close(self) -> None:
        self.values.pop("log_level", None)  # only a row's own shows the version
        for count, name in _HOGS.findall(self.values.get("hogs", "")):
            self.named.get(name, {})["instances"] = int(count)
        super().close()


class StressNgVersion(Run):
    """What `stress-ng --version` prints. It gives no row, but holds for the runs that follow."""

    TOOL = "stress_ng"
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
_ENTRY = pattern(r"(?:- )?[a-z][\w.%-]*+:(?:\s|$)")


class StressNgYaml(Summary):
    """One YAML document, with a row for each stressor."""

    TOOL = "stress_ng"
    START = r"stress-ng-version: |- stressor: [\w-]++$"
    PROGRAM = _PROGRAM
    LINES = (
        form(r"""stress-ng-version: ['"]?(?P<version>[^'"]++)"""),
        form(r"- stressor: (?P<stressor>[\w-]++)$"),
        *(form(f"{key}: <{column}>$") for key, column in _KEYS.items()),
    )
    KEY = "stressor"
    DECIMALS = 6
    RESULTS = ("bogo_ops_per_s",)

    stressor = ""  # whose keys are being read

    def feed(self, text: str) -> bool:
        if not _ENTRY.match(text):
            return False
        if text.endswith(":"):  # the single instances or another section, which repeat the keys
            self.stressor = ""
        elif self.stressor or not self.named or text.startswith("- stressor"):
            return super().feed(text) or not self.has_form(text)
        return text.endswith(":")

    def resembles(self, text: str) -> bool:
        return bool(self.stressor) and text.partition(":")[0] in _KEYS

    def name_in(self, match: re.Match[str]) -> str:
        self.stressor = super().name_in(match) or self.stressor
        return "" if "version" in match.re.groupindex else self.stressor

    def close(self) -> None:
        for row in self.named.values():
            row |= {"form": "yaml", "instances": _instances(row)}
        super().close()


def _instances(row: dict[str, Any]) -> int | None:
    """Return the instances, which YAML gives only through the CPU share of each."""
    real_s, usage = row.get("real_s"), decimal(row.get("usage", "0"))
    if not (real_s and usage):
        return None
    count = 100 * ((row.get("user_s") or 0) + (row.get("sys_s") or 0)) / real_s / usage
    return round(count) if 0.5 < count < 10**6 and abs(count - round(count)) < 0.05 else None
