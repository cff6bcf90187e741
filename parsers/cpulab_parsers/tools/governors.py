"""The governor that sets the CPUs' clocks, from sysfs or `cpupower frequency-info`.

/sys/devices/system/cpu/cpu3/cpufreq/scaling_governor:performance
The governor "powersave" may decide which speed to use
"""

from cpulab_parsers.text.numbers import whole
from cpulab_parsers.tools.run import Log, Run, pattern

_NAME = r"(?:performance|powersave|ondemand|conservative|schedutil|userspace|interactive)"
_FILE = pattern(
    rf"\S{{0,200}}?(?:(?:cpu|policy)(?P<cpu>\d{{1,9}})/(?:cpufreq/)?)?scaling_governor"
    rf"\s*+[:=]\s*+(?P<governor>{_NAME})$"
)
_CPUPOWER = pattern(r'The governor "(?P<governor>\w++)" may decide')
_BARE = pattern(rf"(?:\d++\s++)?(?P<governor>{_NAME})$")  # with the count of `uniq -c`


class Governors(Run):
    """One listing. A bare name counts only under a command that reads `scaling_governor`."""

    TOOL = "governors"
    START = (
        rf'The governor "\w++" may decide|(?:\d++\s++)?{_NAME}$'
        rf"|[^\s:]{{0,200}}scaling_governor\s*+[:=]\s*+{_NAME}$"
    )
    RANK = 1
    PROGRAM = r"cpupower|cpufreq-info"

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        command = log.shell.command
        return not _BARE.match(text) or bool(command and "scaling_governor" in command.text)

    def feed(self, text: str) -> bool:
        match = _FILE.match(text) or _CPUPOWER.match(text) or _BARE.match(text)
        if not match or not self.opens(text, self.log):
            return False
        cpu = whole(match.groupdict().get("cpu"))
        if cpu is not None and self.repeats(cpu):
            return False
        self.add("governors", self.log.line, cpu, match["governor"])
        return True
