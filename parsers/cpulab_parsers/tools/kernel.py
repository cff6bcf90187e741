"""The running kernel, from `uname` or /proc/version.

Linux db7 6.1.0-18-amd64 #1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1 (2024-02-01) x86_64 GNU/Linux
"""

from cpulab_parsers.tools.summary import Summary

_RELEASE = r"\d{1,2}\.\d{1,3}\.\d[\w.+~-]{0,100}+"
_ARCHITECTURE = r"x86_64|i[3-6]86|aarch64|armv\w++|ppc\w*+|s390x|riscv64|loongarch64|mips\w*+|sw_64"


class Kernel(Summary):
    """One line. A release alone counts only under `uname`, since anything has a version."""

    TOOL = "kernel"
    START = rf"Linux (?:\S++ )?{_RELEASE}(?:\s|$)|{_RELEASE}(?: (?:{_ARCHITECTURE}))?$"
    PROGRAM = r"uname"
    AMBIGUOUS_START = rf"(?!Linux \S++ {_RELEASE} (?:#\d|\(\S+@))"  # all but the full forms
    LINES = (
        rf"(?:Linux\s )?(?:(?:version|(?P<host>[\w.-]++))\s )??(?P<release>{_RELEASE})"
        rf"(?:(?:\s.*?)??\s(?P<architecture>{_ARCHITECTURE})(?:\s|$)|\s|$)",
    )
    RESULTS = ("release",)
    WHOLE_END = rf"\s(?:{_ARCHITECTURE})$"
