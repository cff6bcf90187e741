"""dmidecode's processor records.

Handle 0x0004, DMI type 4, 48 bytes
Processor Information
        Socket Designation: CPU01
"""

from typing import Any, ClassVar

from cpulab.parsers.text.numbers import WHOLE, whole
from cpulab.parsers.tools.run import INTEGER, REAL, TEXT, Run, pattern

_BANNER = pattern(r"# dmidecode \d+\.\d+$")
_HANDLE = pattern(r"Handle 0x[0-9A-Fa-f]{4}\b")
_TITLE = "Processor Information"
_OTHER_TITLE = pattern(r"[A-Z][A-Za-z ]{2,40} (?:Information|Device|Array)$")
_ANY_TITLE = pattern(r"[A-Z][A-Za-z]++(?: [A-Z][A-Za-z]++){1,5}$")  # if a blank line precedes it
_MHZ = pattern(rf"({WHOLE})\s*MHz")
_TEXTS = {"Socket Designation": "socket", "Manufacturer": "manufacturer", "Version": "version"}
_SPEEDS = {"Max Speed": "max_mhz", "Current Speed": "current_mhz"}
_COUNTS = {"Core Count": "cores", "Thread Count": "threads"}
_COLUMNS = _TEXTS | _SPEEDS | _COUNTS
_PLACEHOLDERS = ("", "Unknown", "Not Specified", "<BAD INDEX>")


class Dmidecode(Run):
    """One listing, with a row for each processor record."""

    TOOL = "dmidecode"
    TABLES: ClassVar = {
        "dmidecode": {
            "socket": TEXT,
            "manufacturer": TEXT,
            "version": TEXT,
            "max_mhz": REAL,
            "current_mhz": REAL,
            "cores": INTEGER,
            "threads": INTEGER,
        }
    }
    START = rf"{_BANNER.pattern}|Handle 0x[0-9A-Fa-f]{{4}}, DMI type 4,|{_TITLE}$"
    FATAL = r"/dev/mem: |# No SMBIOS nor DMI entry point"
    PROGRAM = r"dmidecode"

    def begin(self) -> None:
        self.record: dict[str, Any] | None = None  # None outside a processor record
        self.record_line = 0
        self.begun = False
        self.last_line = self.log.line

    def feed(self, text: str) -> bool:
        after_blank, self.last_line = self.log.line > self.last_line + 1, self.log.line
        label, colon, value = text.partition(":")
        if colon:
            return self.record is not None and self._read_field(
                text, self.record, label, value.strip()
            )
        if _BANNER.match(text):
            if self.begun:
                return False
        elif text == _TITLE or _HANDLE.match(text) or _OTHER_TITLE.match(text):
            self.close()
            if text == _TITLE or "DMI type 4," in text:
                self.record, self.record_line = {}, self.log.line
        else:
            if after_blank and _ANY_TITLE.match(text):
                self.close()
            return text.startswith(("# SMBIOS", "# fully supported"))
        self.begun = True
        return True

    def _read_field(self, text: str, record: dict[str, Any], label: str, value: str) -> bool:
        column = _COLUMNS.get(label)
        if column is None or column in record:
            return False
        record[column] = None
        if value in _PLACEHOLDERS or not self.intact(text, value.endswith("MHz")):
            return True
        if label in _TEXTS:
            record[column] = value
        elif label in _COUNTS:
            record[column] = whole(value.split()[0])
        elif speed := _MHZ.match(value):
            record[column] = float(speed[1])
        return record[column] is not None or self.unreadable(text)

    def close(self) -> None:
        if self.record:
            self.add_named("dmidecode", self.record_line, self.record)
        self.record = None
