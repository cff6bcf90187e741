"""dmidecode's records of processors and memory modules.

Handle 0x0004, DMI type 4, 48 bytes
Processor Information
        Socket Designation: CPU01
"""

from typing import ClassVar

from cpulab_parsers.text.numbers import mebibytes
from cpulab_parsers.tools.run import pattern
from cpulab_parsers.tools.summary import Summary, Values

_HANDLE = r"Handle 0x[0-9A-Fa-f]{4}\b"
_TITLE = pattern(rf"{_HANDLE}|[A-Z][A-Za-z]++(?: [A-Z][A-Za-z]++){{1,5}}$")  # of any record
_SPEED = "(?:MHz|MT/s)"  # before 3.1, transfers were called MHz too
_FIELDS = (
    r"[\w\s]++: (?:Unknown|Not Specified|<BAD INDEX>|NO DIMM|)$",
    "Socket Designation: (?P<socket>.++)",
    "Manufacturer: (?P<manufacturer>.++)",
    "Version: (?P<version>.++)",
    f"Max Speed: <max_mhz> {_SPEED}",
    f"Current Speed: <current_mhz> {_SPEED}",
    "Core Count: <cores>",
    "Thread Count: <threads>",
    "Locator: (?P<locator>.++)",
    r"Size: (?P<size_mib>\d++ [kKMGT]i?B|No Module|Not Installed)",
    "Type: (?P<type>.++)",
    f"Speed: <speed_mt_s> {_SPEED}",
    f"Configured (?:Memory|Clock) Speed: <configured_mt_s> {_SPEED}",
    "Rank: <ranks>",
    "Part Number: (?P<part_number>.++)",
)


class Dmidecode(Summary):
    """One listing, with a row for each processor and each memory slot."""

    TOOL = "dmidecode"
    OTHER_TABLES = ("memory_modules",)
    FATAL = r"/dev/mem: |# No SMBIOS nor DMI entry point"
    PROGRAM = r"dmidecode"
    RESEMBLES = r"(?:(?:Max |Current |Configured \w++ )?Speed|(?:Core|Thread) Count|Size|Rank):"
    LINES = (r"^<banner=yes># dmidecode \d+\.\d+$",)
    ANYWHERE = (
        f"^<table=dmidecode>(?:{_HANDLE}, DMI type 4,|Processor Information$)",
        f"^<table=memory_modules>(?:{_HANDLE}, DMI type 17,|Memory Device$)",
        rf"{_HANDLE}|[A-Z][A-Za-z\s]{{2,40}}\s(?:Information|Device|Array)$|# (?:SMBIOS|fully)",
        *(f"<field=yes>{field}" for field in _FIELDS),
    )
    KEY, RESULTS = "record", ("field",)
    READERS: ClassVar = {"size_mib": lambda size: mebibytes(size) or 0.0}
    WHOLE_END = rf"(?:{_SPEED}|\d [kKMGT]i?B)$"

    def feed(self, text: str) -> bool:
        if _TITLE.match(text):
            self.row = {}  # the record has ended
        return super().feed(text)

    def admits(self, values: Values) -> bool:
        return "table" in self.row if "field" in values else not (self.rows and "banner" in values)

    def resembles(self, text: str) -> bool:
        return "table" in self.row and super().resembles(text)

    def take(self, values: Values, text: str) -> None:
        super().take(values | {"record": len(self.rows)} if "table" in values else values, text)

    def add_row(self, row: Values, line: int) -> None:
        self.add_named(row["table"], row["table_line"], row)
