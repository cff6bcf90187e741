"""dmidecode's records of processors and memory modules.

Handle 0x0004, DMI type 4, 48 bytes
Processor Information
        Socket Designation: CPU01
"""

from typing import Any

from cpulab_parsers.text.numbers import WHOLE, mebibytes, whole
from cpulab_parsers.tools.run import Run, pattern
from cpulab_parsers.tools.schemas import OWN_COLUMNS

_BANNER = pattern(r"# dmidecode \d+\.\d+$")
_HANDLE = pattern(r"Handle 0x[0-9A-Fa-f]{4}\b")
_TABLE_OF = {"Processor Information": "dmidecode", "Memory Device": "memory_modules"}
_TABLE_OF |= {"DMI type 4": "dmidecode", "DMI type 17": "memory_modules"}
_OTHER_TITLE = pattern(r"[A-Z][A-Za-z ]{2,40} (?:Information|Device|Array)$")
_ANY_TITLE = pattern(r"[A-Z][A-Za-z]++(?: [A-Z][A-Za-z]++){1,5}$")  # if a blank line precedes it
_SPEED = pattern(rf"({WHOLE})\s*(?:MHz|MT/s)")  # before 3.1, transfers were called MHz too
_FIELDS = {  # each label's column
    "dmidecode": {
        "Socket Designation": "socket",
        "Manufacturer": "manufacturer",
        "Version": "version",
        "Max Speed": "max_mhz",
        "Current Speed": "current_mhz",
        "Core Count": "cores",
        "Thread Count": "threads",
    },
    "memory_modules": {
        "Locator": "locator",
        "Size": "size_mib",
        "Type": "type",
        "Speed": "speed_mt_s",
        "Configured Memory Speed": "configured_mt_s",
        "Configured Clock Speed": "configured_mt_s",
        "Rank": "ranks",
        "Manufacturer": "manufacturer",
        "Part Number": "part_number",
    },
}
_PLACEHOLDERS = ("", "Unknown", "Not Specified", "<BAD INDEX>", "NO DIMM")


class Dmidecode(Run):
    """One listing, with a row for each processor and each memory slot."""

    TOOL = "dmidecode"
    OTHER_TABLES = ("memory_modules",)
    START = (
        rf"{_BANNER.pattern}|Handle 0x[0-9A-Fa-f]{{4}}, DMI type (?:4|17),"
        r"|(?:Processor Information|Memory Device)$"
    )
    FATAL = r"/dev/mem: |# No SMBIOS nor DMI entry point"
    PROGRAM = r"dmidecode"

    def begin(self) -> None:
        self.record: dict[str, Any] | None = None  # None in records of other kinds
        self.table = self.TOOL
        self.record_line = 0
        self.begun = False
        self.last_line = self.log.line

    def feed(self, text: str) -> bool:
        after_blank, self.last_line = self.log.line > self.last_line + 1, self.log.line
        label, colon, value = text.partition(":")
        if colon:
            return self._read_field(text, label, value.strip())
        if _BANNER.match(text):
            if self.begun:
                return False
        elif _HANDLE.match(text) or _OTHER_TITLE.match(text):
            self.close()
            if table := _TABLE_OF.get(text.split(", ")[:2][-1]):
                self.table, self.record, self.record_line = table, {}, self.log.line
        else:
            if after_blank and _ANY_TITLE.match(text):
                self.close()
            return text.startswith(("# SMBIOS", "# fully supported"))
        self.begun = True
        return True

    def _read_field(self, text: str, label: str, value: str) -> bool:
        record = self.record
        column = _FIELDS[self.table].get(label)
        if record is None or not column or column in record:
            return False
        record[column] = None
        if value in _PLACEHOLDERS or not self.intact(text, value.endswith(("MHz", "MT/s", "B"))):
            return True
        dtype = OWN_COLUMNS[self.table][column]
        if dtype == "category":
            record[column] = value
        elif dtype == "Int64":
            record[column] = whole(value.split()[0])
        elif column == "size_mib":
            is_empty = value.startswith(("No Module", "Not Installed"))
            record[column] = 0.0 if is_empty else mebibytes(value)
        elif speed := _SPEED.match(value):
            record[column] = float(speed[1])
        return record[column] is not None or self.unreadable(text)

    def close(self) -> None:
        if self.record:
            self.add_named(self.table, self.record_line, self.record)
        self.record = None
