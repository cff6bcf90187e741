"""perf stat's report for people to read.

Performance counter stats for 'sleep 1' (5 runs):
  229,958,980,614      instructions     #  0.42 insn per cycle
                                        #  1.31 stalled cycles per insn  ( +- 0.2% )  (65.05%)
      9.483137760 seconds time elapsed
"""

import re
from typing import Any

from cpulab_parsers.shell import bindings
from cpulab_parsers.text import numbers
from cpulab_parsers.text.numbers import decimal
from cpulab_parsers.tools.perf import text_lines as lines
from cpulab_parsers.tools.perf.report import AGGREGATE, CPU, TIME, PerfRun, key_of
from cpulab_parsers.tools.run import LayoutOf, Log, pattern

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
        above = {key_of(opening.groupdict()): (0, opening)}
        for line, text in reversed(self.log.just_passed(_MAX_COMPARED)):
            reading = lines.READING.match(text)
            if (
                not reading
                or not lines.is_laid_out(reading)
                or key_of(reading.groupdict()) in above
            ):
                break
            above[key_of(reading.groupdict())] = line, reading
        for line, reading in list(above.values())[:0:-1]:
            self.first_line = min(self.first_line, line)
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
            return self._read_metrics(metrics)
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
            self.summary["repeats"] = numbers.whole(repeats)
            self.attached = bool(kind)
            self.printed_command = None if kind else self.summary["target"]
            if kind in ("process", "thread"):
                self.bind_to_process(target)
            elif "taskset" in target or "numactl" in target:
                self._bind_as_printed(bindings.binding_of(tuple(target.split())))
        return True

    def _bind_as_printed(self, printed: bindings.Binding) -> None:
        """Add the heading's binding to the command's; if they differ, that was another run's."""
        parts = list(zip(printed, self.binding, strict=True))
        is_stale = any(shown and typed and shown != typed for shown, typed in parts)
        self.bind(printed if is_stale else bindings.Binding(*(a or b for a, b in parts)))

    def _read_seconds(self, text: str) -> bool:
        if match := lines.SECONDS.match(text):
            column, seconds = _SECONDS_COLUMNS[match[2]], decimal(match[1])
        elif match := lines.WALL_CLOCK.match(text):
            column, seconds = "elapsed_s", round(decimal(match[1]) / 1000, 9)
        if not match or column in self.summary:
            return False
        self.summary |= {column: seconds, f"{column[:-2]}_line": self.log.line}
        while self.unread:
            line, unread = self.unread.pop(0)
            self.log.report_unreadable(unread, self, line, cut=False)
        self.complete = self.elapsed = "elapsed_s" in self.summary
        self.interleaves = False
        self.mark = self.mark or lines.mark_in(match[1])
        return True

    def _read_reading(self, text: str, match: re.Match[str]) -> bool:
        is_interrupted = self.interruption and not match["time_s"]
        if not lines.is_plausible(match) or (is_interrupted and not lines.resumes(match)):
            return self._pass_over(text)
        if (
            is_interrupted
            and lines.PROSE.match(self.interruption)
            and self._is_another_excerpt(match)
        ):
            return False
        self.interruption = ""
        return (self.log.cut and not self._ends_whole(text, match)) or self._hold(
            match, self.log.line
        )

    def _hold(self, match: re.Match[str], line: int) -> bool:
        """Keep a reading's row, unless it begins the next run."""
        printed, count = match.groupdict(), match["value"]
        if not self.belongs(printed):
            return False
        self.mark = self.mark or lines.decimal_mark(match)
        value = numbers.number(count, self.mark) if count else None
        if count and value is None:
            self.last = None
            self.log.report_unreadable(match.string, self, line)
            return True
        if len(self.held) > _MAX_HELD or (match["time_s"] and (self.mark or not self.doubtful)):
            self.release()
        self.last = self.row_of(
            printed | {"unit": match["unit"] or match["late_unit"]}, value, line
        )
        self.held.append(self.last)
        if self.mark is None and count and numbers.is_ambiguous(count):
            self.doubtful.append((self.last, count))
        return True

    def _is_another_excerpt(self, reading: re.Match[str]) -> bool:
        """Tell whether a reading after prose repeats an event, or stands far from the last."""
        if len(self.log.just_passed()) > _MAX_REMARK and lines.stands_alone(reading, []):
            return True
        key = key_of(reading.groupdict())
        return any((row[_EVENT], *row[_PLACE:]) == key for row in self.held[:_MAX_COMPARED])

    def _ends_whole(self, text: str, reading: re.Match[str]) -> bool:
        if reading.end("cgroup") == len(text):
            return self.intact(text, text.endswith((".slice", ".scope", ".service")))
        return reading.end("event") < len(text) or self.event_is_whole(text, reading["event"])

    def _read_metrics(self, match: re.Match[str]) -> bool:
        self.mark = self.mark or lines.decimal_mark(match)
        if match["group"]:
            self.last = None
        for column, share in ((_RUNNING, match["running_pct"]), (_STDDEV, match["stddev_pct"])):
            if self.last and share:
                self.last[column] = decimal(share)
        return True

    def release(self) -> None:
        notable = []
        for row, count in self.doubtful:
            if self.mark:
                row[_VALUE] = numbers.number(count, self.mark)
                continue
            # Read what perf counts in whole numbers as whole, and leave the rest out.
            is_whole = row[_UNIT] in _WHOLE_UNITS and "-clock" not in row[_EVENT]
            row[_VALUE] = float(re.sub(r"\D", "", count)) if is_whole else None
            if "." in count or not is_whole:  # 4,096 is read as anybody would read it
                notable.append((count, row[_LINE]))
        for count, line in notable[:1]:
            message = (
                f"nothing in this report shows whether the mark in {count} is a decimal mark, so "
                "counts are read as whole numbers and other such values left out; settle it with "
                "--decimal (decimal in Python)"
            )
            self.warn("ambiguous-number", message, line=line)
        self.log.rows["perf_stat"] += self.held
        self.held, self.doubtful = [], []

    def close(self) -> None:
        self.release()
        super().close()

    def bulk_layout(self) -> LayoutOf | None:
        is_waiting = self.doubtful or self.headed or self.elapsed or self.ended
        return None if is_waiting else lines.LAYOUTS[self.mark]

    def resembles(self, text: str) -> bool:
        if self.ended or self.elapsed or (self.interleaves and not _TIME.match(text)):
            return False
        reading = self.interruption and lines.NUMBERED.match(text) and lines.READING.match(text)
        if reading and not lines.resumes(reading) and not self.log.cut:
            return False  # prose, unless an elapsed line follows
        is_like = lines.RESEMBLES.match(text) or lines.WITHOUT_EVENT.match(text)
        return bool(is_like) or (self.log.cut and text[0].isdigit())
