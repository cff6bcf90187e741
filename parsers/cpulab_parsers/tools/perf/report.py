"""What all forms of perf stat's output share: the run's scope, and where it begins and ends."""

import re
from typing import Any

from cpulab_parsers.shell import bindings, masking
from cpulab_parsers.text.numbers import decimal
from cpulab_parsers.tools.run import Run, pattern
from cpulab_parsers.tools.schemas import OWN_COLUMNS

TIME = r"\d{1,12}\.\d{9}(?!\d)"
STATUS = r"<(?P<status>not counted|not supported)>"
CPU = r"CPU-?\d++"
AGGREGATE = r"(?:S-?\d++(?:-(?:D|CLS|C|L|ID)-?\d++)*+|N-?\d++)"  # socket, die, core, cache, node

# Where a unit and an event, or an event and a cgroup, stand side by side, only the words tell.
PLAIN_EVENT = r"(?:cycles|instructions|branches|faults|cs|migrations|dummy|slots|r[0-9a-f]{2,16})"
UNIT = rf"(?!{PLAIN_EVENT}\b)\d{{0,3}}+[A-Za-z%'][A-Za-z]{{0,15}}+"
FAMILIAR_EVENT = pattern(
    rf"(?:{PLAIN_EVENT}|(?:cpu|CPU|task|ref|bus|stalled|branch|cache|page|minor|major|context"
    r"|alignment|emulation|L1|LLC|[di]TLB|node)-[\w-]++|(?:duration|user|system)_time)(?::\w+)?$"
    r"|[a-z][\w.-]*+/[^/\s]++/\w{0,4}$"
)
# Names that are not the beginning of a longer one, but for its modifiers.
_WHOLE_EVENT = pattern(
    r"(?:cycles|instructions|branches|(?:cpu|ref|bus)-cycles|\w++/[^/]++/|[\w-]+(?:-(?:misses|loads"
    r"|stores|faults|clock|switches|migrations|references|instructions|frontend|backend|prefetches)"
    r"|_time))(?::\w+)?$"
)
_PRINTED = [column for column in OWN_COLUMNS["perf_stat"] if column != "value"]
_MAX_OUTPUT = 30  # lines of the workload's, between perf's "Events enabled" and its report
_LOOP = pattern(r"\b(?:do|repeat|watch|xargs)\s")


def key_of(printed: dict[str, Any]) -> tuple[Any, ...]:
    """Return what tells a reading from the others of its report."""
    return printed["event"], printed["location"], printed.get("cgroup")


class PerfRun(Run):
    """One `perf stat`. A subclass reads its form's lines and adds its readings."""

    TOOL = "perf_stat"
    OTHER_TABLES = ("perf_runs",)
    FATAL = (
        r"event syntax error: |Workload failed: |Access to performance monitoring and observability"
        r"|No permission to enable |You may not have permission to collect|The sys_perf_event_open"
    )
    FLAVOR = "perf"
    RANK = 1
    PRINTS_TO = 2
    IS_TIMER = True
    GLUED_ROW = r"\s\d{1,12}\.\d{9}(?:[,;]|\s++(?!seconds))"  # after its workload's unfinished line
    BULK_TABLE = "perf_stat"
    PROGRAM = r"perf(?:[_.-][\w.-]+)?"

    def begin(self) -> None:
        self.summary: dict[str, Any] = {"flavor": self.FLAVOR}
        if any(text == "Events enabled" for _, text in self.log.just_passed(_MAX_OUTPUT)):
            self.summary["delayed"] = True
        self.headed = self.ended = False
        self.first_key: tuple[Any, ...] | None = None
        self.first_repeats = 0
        self.bind_to_process(self.options.get("p", "t"))

    def bind_to_process(self, process: str | None) -> None:
        """A watched process has only the binding that `taskset -p` gave it, and not perf's."""
        if process:
            self.bind(bindings.Binding(self.log.shell.processes.get(process)))
            self.launch = self.launch._replace(request=bindings.Request(*self.binding))

    def describe(self, scope: str, target: str) -> None:
        """Record what was watched."""
        secrets = self.command.secrets if self.command else ()
        self.summary |= {"scope": scope, "target": masking.mask(target, secrets)}

    def notice_restart(self, text: str) -> None:
        """Notice the line with which `perf stat -o` begins each run."""
        self.ended |= text.startswith("# started on ")

    def belongs(self, printed: dict[str, Any]) -> bool:
        """Tell whether a reading is this run's, where no heading would mark the next one."""
        key = key_of(printed)
        if printed.get("time_s"):
            time_s = float(printed["time_s"])
            if self.first_key and (self.time_s is None or time_s < self.time_s):
                return False
            self.time_s, self.last_row = time_s, self.log.line
            self.interleaves = not self.headed
        elif not self.headed and self.time_s is not None:
            return False
        elif not self.headed and key == self.first_key:
            self.first_repeats += 1  # an event may be asked for twice, as in two groups
            asked = self._events_asked().count(key[0])
            return self.first_repeats < asked or self._counts_metrics_once()
        self.first_key = self.first_key or key
        return True

    def row_of(self, printed: dict[str, Any], value: float | None, line: int) -> list[Any]:
        """Return a row of `perf_stat` from a reading's value and the texts of its other columns."""
        event, unit, status, *figures, location, cgroup = map(printed.get, _PRINTED)
        reading = (event, value, unit or None, status or "counted")
        numbers = [decimal(figure) if figure else None for figure in figures]
        return [self.shared, line, *reading, *numbers, location or None, cgroup or None]

    def add_reading(self, printed: dict[str, Any]) -> bool:
        """Add a reading whose value has no digit groups, unless it begins the next run."""
        if is_own := self.belongs(printed):
            value = decimal(printed["value"]) if printed["value"] else None
            self.log.rows["perf_stat"].append(self.row_of(printed, value, self.log.line))
        return is_own

    def _counts_metrics_once(self) -> bool:
        """Tell whether this is a lone `perf stat -M`, whose metrics each count their own events."""
        if not self.command or not self.options.get("M"):
            return False
        return len(self.command.programs) == 1 and not _LOOP.search(self.command.text)

    def _events_asked(self) -> list[str]:
        return re.split("[,{}]", ",".join(self.options.all("e")))

    def bulk_text(self, column: str, printed: str) -> str | None:
        if column == "location" and printed.lstrip("-").isdigit():  # as JSON names a CPU
            return f"CPU{printed}"
        return printed or ("counted" if column == "status" else None)

    def event_is_whole(self, text: str, event: str) -> bool:
        """Tell whether an event that ends a cut log is known not to have lost its end."""
        known = event in self._events_asked() or event == (self.first_key or (None,))[0]
        padded = self.log.raw.endswith("  ") and not re.fullmatch(UNIT, event)
        return self.intact(text, known or padded or bool(_WHOLE_EVENT.match(event)))

    def close(self) -> None:
        if "scope" not in self.summary and self.complete and "stat" in (self.arguments or ()):
            self._describe_from_command()
        self.add_named("perf_runs", self.first_line, self.summary)

    def _describe_from_command(self) -> None:
        """Fill in what the heading would have said, by perf's own order of precedence."""
        cpus = self.options.get("C")
        stated = {
            "process": self.options.get("p"),
            "thread": self.options.get("t"),
            "cpus": cpus and f"CPU(s) {cpus}",
            "system": self.options.get("a") and "system wide",
            "command": " ".join(self.options.command),
        }
        scope = next((scope for scope, target in stated.items() if target), "system")
        self.describe(scope, stated[scope] or "system wide")
        # The words of a shell's script, or a variable's name, are not what perf would have printed.
        target = self.summary["target"]
        if "$" in target or (scope == "command" and "sh -c " in target):
            self.summary["target"] = None
