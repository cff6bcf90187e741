"""stress-ng's metrics: the table of --metrics and --metrics-brief, and the file of --yaml.

stress-ng: info:  [7307] dispatching hogs: 4 cpu
stress-ng: metrc: [7307] cpu       492      1.00      0.70      0.01       491.63         692.50
"""

from cpulab_parsers.shell import bindings
from cpulab_parsers.tools.run import pattern
from cpulab_parsers.tools.summary import NUMBER, Summary, Values

# --log-brief leaves out the prefix, and --timestamp adds the time to it.
_PREFIX = r"(?:stress-ng(?:-[\w-]++)?:\s(?:[\d:.]++\s)?[a-z]{4,5}+:\s++\[\d++\]\s*+)"
_LEVELLED = _PREFIX.replace("[a-z]{4,5}+", "(?P<log_level>[a-z]{4,5}+)")
_VERSION = r"(?P<version>\d\.\d\d\.\d\d)\b"
_ROW_START = r"[\w-]++\s++\d++\s++\d++[.,]\d\d(?:\s|$)"
_HOGS = pattern(r"(\d{1,9}) ([\w-]++)")


class StressNg(Summary):
    """One invocation, with a row for each stressor."""

    TOOL = "stress_ng"
    START = rf"{_PREFIX}[a-z\d][\w-]*+\s++\d++(?:\s++{NUMBER}){{5}}"
    PROGRAM = r"stress-ng"
    FATAL = r"stress-ng: (?:unrecognized|invalid) option|No stress workers invoked"
    RESEMBLES = f"{_PREFIX}?{_ROW_START}"
    SETTINGS = (
        f"^{_PREFIX}stress-ng {_VERSION}",  # only with -v
        f"^{_PREFIX}?(?:setting|defaulting) to a .{{1,60}} run per stressor",
        f"^{_PREFIX}?dispatching hogs:(?P<hogs>.*)",
    )
    LINES = (
        rf"^<heading=yes>{_PREFIX}?stressor\s bogo ops\s",
        rf"{_LEVELLED}?(?P<stressor>[\w-]++)\s <bogo_ops>\s <real_s>\s <user_s>\s <sys_s>"
        r"\s <bogo_ops_per_s>\s <bogo_ops_per_cpu_s>(?:\s|$)",
    )
    ANYWHERE = (
        f"<succeeded=yes>{_PREFIX}?successful run completed",
        f"{_PREFIX}?(?P<fault>(?:unsuccessful run|(?:failed|metrics untrustworthy): [1-9]).*)",
        f"{_PREFIX}(?!{_ROW_START})",
    )
    KEY, RESULTS = "stressor", ("bogo_ops",)

    def begin(self) -> None:
        super().begin()
        self.defaults |= {"form": "text", "version": self.log.known.get(self.TOOL)}
        if cpus := bindings.as_list(self.options.get("taskset") or ""):
            self.bind(self.binding._replace(cpus=cpus))

    def admits(self, values: Values) -> bool:
        return "stressor" not in values or "log_level" in values or "heading" in self.values

    def resembles(self, text: str) -> bool:
        return ("heading" in self.values or text.startswith("stress-ng")) and super().resembles(
            text
        )

    def take(self, values: Values, text: str) -> None:
        super().take(values, text)
        self.complete |= "succeeded" in values
        if fault := values.get("fault"):
            self.fail("invalid", f"stress-ng found fault with its run: {self.log.quote(fault)}")

    def add_row(self, row: Values, line: int) -> None:
        instances = {name: int(count) for count, name in _HOGS.findall(row.get("hogs", ""))}
        super().add_row(row | {"instances": instances.get(row["stressor"])}, line)


class StressNgVersion(Summary):
    """What `stress-ng --version` prints. It gives no row, but holds for the runs that follow."""

    TOOL = "stress_ng"
    PROGRAM = StressNg.PROGRAM
    LINES = (f"^stress-ng, version {_VERSION}",)
    RESULTS = ("version",)

    def add_row(self, row: Values, line: int) -> None:
        self.log.known[self.TOOL] = row["version"]


class StressNgYaml(Summary):
    """One YAML document, with a row for each stressor."""

    TOOL = "stress_ng"
    PROGRAM = StressNg.PROGRAM
    RESEMBLES = r"(?:bogo-ops[\w-]*+|(?:wall-clock|user|system)-time|cpu-usage-per-instance):"
    LINES = (
        r"""^stress-ng-version: ['"]?(?P<version>[^'"]++)""",
        (
            r"^<form=yaml>- stressor: (?P<stressor>[\w-]++)$",
            "bogo-ops: <bogo_ops>$",
            "bogo-ops-per-second-usr-sys-time: <bogo_ops_per_cpu_s>$",
            "bogo-ops-per-second-real-time: <bogo_ops_per_s>$",
            "wall-clock-time: <real_s>$",
            "user-time: <user_s>$",
            "system-time: <sys_s>$",
            "cpu-usage-per-instance: <usage>$",
        ),
    )
    ANYWHERE = (rf"(?!{RESEMBLES})(?:-\s)?[a-z][\w.%-]*+:(?:\s|$)",)
    KEY, RESULTS = "stressor", ("bogo_ops_per_s",)
    WHOLE_END = r"\.\d{6}$"

    is_elsewhere = False  # among the single instances or in another section, which repeat the keys

    def feed(self, text: str) -> bool:
        if text.endswith(":") or text.startswith("- stressor"):
            self.is_elsewhere = bool(self.rows) and text.endswith(":")
        return not self.is_elsewhere and super().feed(text)

    def resembles(self, text: str) -> bool:
        return not self.is_elsewhere and super().resembles(text)

    def add_row(self, row: Values, line: int) -> None:
        """Add the instances too, which YAML gives only through the CPU share of each."""
        if row.get("real_s") and row.get("usage"):
            cpu_s = (row.get("user_s") or 0) + (row.get("sys_s") or 0)
            count = 100 * cpu_s / row["real_s"] / row["usage"]
            if 0.5 < count < 10**6 and abs(count - round(count)) < 0.05:
                row["instances"] = round(count)
        super().add_row(row, line)
