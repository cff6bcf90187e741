"""perf stat's report for people to read.

Performance counter stats for 'sleep 1' (5 runs):
  229,958,980,614      instructions     #  0.42 insn per cycle
                                        #  1.31 stalled cycles per insn  ( +- 0.2% )  (65.05%)
      9.483137760 seconds time elapsed
"""

import re
from collections.abc import Hashable
from typing import Any

from cpulab_parsers.text import numbers
from cpulab_parsers.text.numbers import decimal
from cpulab_parsers.tools.perf import text_lines as lines
from cpulab_parsers.tools.perf.report import AGGREGATE, CPU, TIME, PerfRun
from cpulab_parsers.tools.run import Layout, Log, Role, pattern, spans_of

_SECONDS_COLUMNS = {"time elapsed": "elapsed_s", "user": "user_s", "sys": "sys_s"}
_WHOLE_UNITS = (None, "ns", "Bytes")
_MAX_HELD = 2000  # rows that wait for something to show the decimal mark
_MAX_HEADING = 10_000
_MAX_COMPARED = 100  # rows among which an event is looked for
_MAX_UNREAD = 100
_MAX_REMARK = 3  # lines, between two rows of one report
_TIME = pattern(TIME)
_NAMED = pattern(r"\bname=[\\'\"]*+([^,/\s\\'\"]++)")
_LINE, _EVENT, _VALUE, _UNIT, _RUNNING, _STDDEV, _PLACE = 1, 2, 3, 4, 6, 7, 9  # positions in a row
_UNSAID = (None,) * 4  # its deviation, time, location and cgroup


class PerfText(PerfRun):
    """A report under its heading, the lines of `-I`, or rows that were pasted alone."""

    START = rf"{lines.HEADING_START}|{lines.COLUMNS.pattern}|[\d<]|{CPU}\s|{AGGREGATE}\s"
    GLUED_START = lines.HEADING_START

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        if text[0] in "P#":
            return True
        if seconds := lines.SECONDS.match(text):
            return seconds[2] == "time elapsed"
        reading = lines.READING.match(text)
        if not reading or not lines.is_plausible(reading):
            return False
        command = log.shell.command if log.shell.runs_program(cls) else None
        typed = command.text if command else ""
        return lines.stands_alone(reading, [*re.split("[ ,]", typed), *_NAMED.findall(typed)])

    def begin(self) -> None:
        super().begin()
        self.mark = self.log.options.decimal
        self.heading = ""  # while it goes on in the next line
        self.held: list[list[Any]] = []  # rows that a later line may still change
        self.doubtful: list[tuple[list[Any], str]] = []  # those whose number awaits the mark
        self.last: list[Any] | None = None  # the row that a line of metrics would add to
        self.elapsed = False
        self.interruption = ""  # the latest other line since the last reading
        self.unread: list[tuple[int, str]] = []  # lines that began with a number
        opening = lines.READING.match(self.log.raw.strip())
        if opening and not opening["time_s"]:
            self._read_rows_above(opening)

    def _read_rows_above(self, opening: re.Match[str]) -> None:
        """Read an excerpt's first rows, which were passed over for their unfamiliar events."""
        above: list[tuple[int, re.Match[str]]] = []
        keys = {_key(opening)}
        for line, text in reversed(self.log.just_passed(_MAX_COMPARED)):
            reading = lines.READING.match(text)
            if not reading or not lines.is_laid_out(reading) or _key(reading) in keys:
                break
            keys.add(_key(reading))
            above.insert(0, (line, reading))
        for line, reading in above:
            self.first_line = min(self.first_line, line)
            self.belongs(None, _key(reading))
            self._hold(reading, line)

    def feed(self, text: str) -> bool:
        if self.ended or self.elapsed:
            return not self.ended and self._read_seconds(text)
        usual = self.headed and self.mark == "." and self.first_key and not self.log.cut
        usual = usual and not self.interruption and len(self.held) < _MAX_HELD
        if usual and (plain := lines.PLAIN_READING.match(text)):
            count, event, running = plain.groups()
            value, share = float(count.replace(",", "")), running and float(running)
            self.last = [self.shared, self.log.line, event, value, None, "counted", share, *_UNSAID]
            self.held.append(self.last)
            return True
        line = lines.UNCLOSED.sub("", text).rstrip() if self.log.cut else text
        if reading := lines.READING.match(line):
            return self._read_reading(text, reading)
        if text.startswith(lines.HEADING_START):
            return self._begin_heading(text)
        if self._read_seconds(text):
            return True
        if self.heading and not self.first_key:
            return self._read_heading(f"{self.heading} {text}")
        wrapped = self.last and not self.interleaves and not self.log.just_passed()
        if metrics := lines.METRICS.match(line) or (wrapped and lines.WRAPPED.match(line)):
            self._read_metrics(metrics)
            return True
        if lines.COLUMNS.match(text) and not self.headed:
            self.interleaves = True
            return True
        self.notice_restart(text)
        return self._pass_over(text)

    def _pass_over(self, text: str) -> bool:
        """Note a line that is not this run's; only an elapsed line would show it to be inside."""
        if self.first_key:
            self.interruption = text
        if self.headed and lines.NUMBERED.match(text) and not self.resembles(text):
            self.unread = [*self.unread[:_MAX_UNREAD], (self.log.line, text)]
        return False

    def _begin_heading(self, text: str) -> bool:
        summarises = self.time_s is not None and self.options.get("summary")
        if self.headed or ((self.first_key or self.interleaves) and not summarises):
            return False
        self.headed, self.complete, self.interleaves = True, False, False
        return self._read_heading(text)

    def _read_heading(self, text: str) -> bool:
        ends = text.endswith(("':", "’:", '":', "runs):"))
        self.heading = "" if ends or len(text) > _MAX_HEADING else text
        heading = lines.HEADING.match(text)
        if heading and self.intact(text, ends):
            kind, target, repeats = heading.groups()
            if target == "system wide":
                kind = "system"
            elif target.startswith("CPU(s) "):
                kind = "cpus"
            self.describe(kind or "command", target)
            if not kind:
                self.printed_command = self.summary["target"]
            self.attached = bool(kind)
            self.summary["repeats"] = int(repeats) if repeats else None
        return True

    def _read_seconds(self, text: str) -> bool:
        if match := lines.SECONDS.match(text):
            column, seconds = _SECONDS_COLUMNS[match[2]], decimal(match[1])
        elif match := lines.WALL_CLOCK.match(text):
            column, seconds = "elapsed_s", round(decimal(match[1]) / 1000, 9)
        if not match or column in self.summary:
            return False
        self.summary[column] = seconds
        if column == "elapsed_s":
            self.summary["elapsed_line"] = self.log.line
        while self.unread:
            line, unread = self.unread.pop(0)
            self.log.report_unreadable(unread, self, line, cut=False)
        self.complete = self.elapsed = "elapsed_s" in self.summary
        self.interleaves = False
        if self.mark is None:
            self._settle(lines.mark_in(match[1]))
        return True

    def _read_reading(self, text: str, match: re.Match[str]) -> bool:
        time = match["time_s"]
        if not lines.is_plausible(match):
            return self._pass_over(text)
        if self.interruption and not time:
            if not lines.resumes(match):
                return self._pass_over(text)
            if lines.PROSE.match(self.interruption) and self._is_another_excerpt(match):
                return False
        self.interruption = ""
        if self.log.cut and not self._ends_whole(text, match):
            return True
        if not self.belongs(float(time) if time else None, _key(match)):
            return False
        self._hold(match, self.log.line)
        return True

    def _hold(self, match: re.Match[str], line: int) -> None:
        time, place, _, printed, status, unit, event, late_unit, cgroup, _, stddev, running = (
            match.groups()
        )
        if self.mark is None:
            self._settle(lines.decimal_mark(match))
        value = numbers.number(printed, self.mark) if printed else None
        if printed and value is None:
            self.last = None
            self.log.report_unreadable(match.string, self, line)
            return
        if len(self.held) > _MAX_HELD or (time and not self.doubtful):
            self.release()
        self.last = [
            self.shared,
            line,
            event,
            value,
            unit or late_unit,
            status or "counted",
            running and decimal(running),
            stddev and decimal(stddev),
            float(time) if time else None,
            place,
            cgroup,
        ]
        self.held.append(self.last)
        if self.mark is None and printed and numbers.is_ambiguous(printed):
            self.doubtful.append((self.last, printed))

    def _is_another_excerpt(self, reading: re.Match[str]) -> bool:
        """Tell whether a reading after prose repeats an event, or stands far from the last."""
        if len(self.log.just_passed()) > _MAX_REMARK and lines.stands_alone(reading, []):
            return True
        key = _key(reading)
        return any((row[_EVENT], *row[_PLACE:]) == key for row in self.held[:_MAX_COMPARED])

    def _ends_whole(self, text: str, reading: re.Match[str]) -> bool:
        if reading.end("cgroup") == len(text):
            return self.intact(text, text.endswith((".slice", ".scope", ".service")))
        return reading.end("event") < len(text) or self.event_is_whole(text, reading["event"])

    def _read_metrics(self, match: re.Match[str]) -> None:
        if self.mark is None:
            self._settle(lines.decimal_mark(match))
        if match["group"]:
            self.last = None
        if self.last is not None:
            if match["running_pct"]:
                self.last[_RUNNING] = decimal(match["running_pct"])
            if match["stddev_pct"]:
                self.last[_STDDEV] = decimal(match["stddev_pct"])

    def _settle(self, mark: str | None) -> None:
        """Take the run's decimal mark, and read the numbers that waited for it."""
        if mark:
            self.mark = mark
            for row, printed in self.doubtful:
                row[_VALUE] = numbers.number(printed, mark)
            self.doubtful = []

    def release(self) -> None:
        if self.doubtful:
            self._do_without_mark()
        self.log.rows["perf_stat"] += self.held
        self.held = []

    def _do_without_mark(self) -> None:
        """Read what perf counts in whole numbers as whole, and leave the rest out."""
        for row, printed in self.doubtful:
            whole = row[_UNIT] in _WHOLE_UNITS and "-clock" not in row[_EVENT]
            row[_VALUE] = float(re.sub(r"\D", "", printed)) if whole else None
        # A count such as 4,096 is read as anybody would read it.
        notable = [(row, text) for row, text in self.doubtful if "." in text or not row[_VALUE]]
        self.doubtful = []
        if not notable:
            return
        row, printed = notable[0]
        message = (
            f"nothing in this report shows whether the mark in {printed} is a decimal mark, so "
            "counts are read as whole numbers and other such values left out; settle it with "
            "--decimal (decimal in Python)"
        )
        self.warn("ambiguous-number", message, row[_LINE])

    def close(self) -> None:
        self.release()
        super().close()

    def bulk_form(self) -> Hashable | None:
        waiting = self.doubtful or self.headed or self.elapsed
        return (PerfText, self.mark) if super().bulk_form() and not waiting else None

    def layout(self, shape: str) -> Layout | None:
        match = lines.READING.match(shape) or lines.METRICS.match(shape)
        if not match:
            return Layout(Role.NOTHING, {}) if lines.COLUMNS.match(shape) else None
        if self.mark is None and lines.decimal_mark(match):
            return None
        spans = spans_of(match, late_unit="unit")
        if match.re is lines.METRICS:
            shares = {name: span for name, span in spans.items() if name.endswith("_pct")}
            return Layout(Role.SEPARATE if match["group"] else Role.CONTINUATION, shares)
        marks = numbers.spelling(match["value"] or "0", self.mark)
        if not match["time_s"] or not marks or (match["unit"] and match["late_unit"]):
            return None
        separator, mark = marks
        if separator == self.mark or mark not in ("", self.mark):
            return None  # it is spelled for another locale than the rest
        return Layout(Role.ROW, spans, {"value": separator})

    def resembles(self, text: str) -> bool:
        if self.ended or self.elapsed or (self.interleaves and not _TIME.match(text)):
            return False
        reading = self.interruption and lines.NUMBERED.match(text) and lines.READING.match(text)
        if reading and not lines.resumes(reading) and not self.log.cut:
            return False  # prose, unless an elapsed line follows
        if lines.RESEMBLES.match(text) or lines.WITHOUT_EVENT.match(text):
            return True
        return self.log.cut and text[0].isdigit()


def _key(reading: re.Match[str]) -> tuple[str | None, ...]:
    """What tells a reading from the others of its report."""
    return reading.group("event", "location", "cgroup")
