"""The governor that sets the CPUs' clocks, from sysfs or `cpupower frequency-info`.

/sys/devices/system/cpu/cpu3/cpufreq/scaling_governor:performance
The governor "powersave" may decide which speed to use
"""

from cpulab_parsers.tools.run import Log
from cpulab_parsers.tools.summary import Summary, Values

_NAME = r"(?P<governor>performance|powersave|ondemand|conservative|schedutil|userspace|interactive)"


class Governors(Summary):
    """One listing. A bare name counts only under a command that reads `scaling_governor`."""

    TOOL = "governors"
    RANK = 1
    PROGRAM = r"cpupower|cpufreq-info"
    ANYWHERE = (
        rf"^[^\s:]{{0,200}}?(?:(?:cpu|policy)<cpu>/(?:cpufreq/)?)?scaling_governor [:=] {_NAME}$",
        r'^The governor "(?P<governor>\w++)" may decide',
        rf"^(?:\d++\s )?{_NAME}$",  # with the count of `uniq -c`
    )
    WHOLE_END = _NAME

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        command = log.shell.command
        return "governor" in text or bool(command and "scaling_governor" in command.text)

    def admits(self, values: Values) -> bool:
        if "cpu" in values:
            return not self.repeats(values["cpu"])
        return self.opens(self.log.raw, self.log)

    def take(self, values: Values, text: str) -> None:
        self.add_named(self.TOOL, self.log.line, values)
        self.complete = True
