"""The shell around the tools' output: the current command, its loop labels and bindings."""

import re

from cpulab_parsers.shell import bindings, commands, labels, masking, messages, prompts
from cpulab_parsers.shell.calls import Tool, Turns, names, prints_from_background
from cpulab_parsers.shell.commands import Command, Echo
from cpulab_parsers.shell.launches import Launch, exported, launch_of
from cpulab_parsers.shell.words import VARIABLE, Words
from cpulab_parsers.text.numbers import whole
from cpulab_parsers.text.patterns import compiled

_AFFINITY = compiled(r"pid (\d+)'s (?:current|new) affinity (list|mask): (\S+)")
_LOOP_TO_FILE = compiled(r"\bdone\s*+(?:&?>|(?:2>&1\s*+)?\|\s*+tee\s)\s*+([^\s>;&|]++)")
_ENDS_JOBS = compiled(r"\b(?:wait|fg|p?kill|killall)\b")
_PARALLEL = compiled(r"\b(?:xargs\s.*-P|parallel\s|mpirun\s|mpiexec\s|srun\s|pdsh\s.*(?<!\S)-N\s)")
_FILTERS = compiled(r"\|\s*+(?:e?grep|head|tail|awk|sed)\b")
_MAX_JOBS = 20
_MAX_COMMAND = 2**16
_MAX_COMMAND_LINES = 100
OWN_REMARK = "# cpulab collect: "
_ASKS_STATUS = compiled(r"echo [^;|&#()<>]*\$\?[^;|&()<>]*")
_OWN_STATUS = compiled(r"the command above failed with exit status (\d{1,3})$")


class Shell:
    """Follows the lines that no tool printed, and knows how each run was started."""

    def __init__(self) -> None:
        self.tool_commands: re.Pattern[str] | None = None  # lines that are commands with no prompt
        self.command: Command | None = None
        self.command_line: int | None = None
        self.changes = 0  # how many commands and labels have been read
        self.continued = False  # the command goes on in the next line
        self.processes: dict[str, str | None] = {}  # the CPUs that taskset gave to each
        self._typed = ""
        self._typed_lines = 0
        self._hash_prompt = False  # the latest command stood after a bare "#"
        self._values: dict[str, str] = {}
        self._labelled_cpus: str | None = None
        self._exports: Words = ()  # by earlier lines
        self._secrets: dict[str, str] = {}  # by the name of their variable
        self._status_echoes: list[tuple[str, str]] = []
        self._turns: dict[str, Turns] = {}  # of each tool
        self._echo: Echo | None = None  # what printed the last label
        self._jobs: list[Command] = []  # earlier commands with `&`, until a `wait` or `kill`

    @property
    def own_command(self) -> str:
        """The text of the latest command, unless that came from an outer shell by `follow`."""
        return self.command.text if self.command and self.changes else ""

    @property
    def awaits_number(self) -> bool:
        """Whether a bare number may be a loop's label or an exit status."""
        return bool(self._status_echoes or (self.command and self.command.variables))

    def read_command(self, text: str, line: int) -> bool:
        """Take a line as a new command, or as more of the last one, if it is either."""
        typed = None if text.startswith(OWN_REMARK) else prompts.command_in(text)
        if typed is None and " -" in text and self.tool_commands:
            typed = text if self.tool_commands.match(text) else None
        if typed and typed != text and messages.message_in(text):
            return False  # as in `zsh: exec format error: ./app`
        if self.continued and (typed is None or typed == text):
            if text.startswith("#"):
                return True
            joint = " " if self._typed.endswith(("\\", "|", "&", ";", " do")) else "; "
            self._typed_lines += 1
            self._set_command(self._typed.removesuffix("\\").rstrip() + joint + text)
            return True
        if not typed or (not self._hash_prompt and prompts.may_be_heading(text)):
            return False
        self._hash_prompt = text.startswith("#")
        if _ASKS_STATUS.fullmatch(typed):
            self._status_echoes = _status_echoes(commands.parse(typed))
            return False  # what it prints is about the command before it
        if self._shows_loops_output(typed):
            typed = self._typed
        else:
            self.command_line, self._typed_lines = line, 1
            self._update_jobs()
            if self.command and self.command.exports:
                self._exports = exported(self._exports + self.command.exports)
        self._set_command(typed)
        return True

    def _update_jobs(self) -> None:
        if self.command and (self._jobs or "&" in self.command.text):
            jobs = [*self._jobs[-_MAX_JOBS:], self.command]
            jobs = [job for job in jobs if any(each.in_background for each in job.statements)]
            self._jobs = [] if _ENDS_JOBS.search(self.command.text) else jobs

    def has_job(self, tool: type[Tool]) -> bool:
        """Return whether an earlier command may still be running a tool in the background."""
        return any(prints_from_background(job, tool) for job in self._jobs)

    def runs_at_once(self, tool: type[Tool]) -> bool:
        """Return whether the command may run several copies of a tool that print unfiltered."""
        command = self.command
        if command is None or _FILTERS.search(command.text):
            return False
        return prints_from_background(command, tool) or bool(_PARALLEL.search(command.text))

    def _shows_loops_output(self, typed: str) -> bool:
        """Return whether a command prints the file that the loop before it wrote."""
        if not typed.startswith("cat ") or not self.command or self._typed.count("done") != 1:
            return False
        written = _LOOP_TO_FILE.search(self._typed)
        return written is not None and typed.split()[1:] == [written[1]]

    def _set_command(self, typed: str) -> None:
        self.changes += 1
        self._typed = typed[:_MAX_COMMAND]
        self._secrets |= masking.secret_variables(self._typed)
        used = {braced or bare for braced, bare in VARIABLE.findall(self._typed)}
        secrets = tuple(value for name, value in self._secrets.items() if name in used)
        self.command = commands.parse(self._typed, secrets)
        self._status_echoes = _status_echoes(self.command) if "$?" in typed else []
        unfinished = self.command.unfinished or typed.endswith(("\\", "|", "&&"))
        room = self._typed_lines < _MAX_COMMAND_LINES and len(typed) < _MAX_COMMAND / 8
        self.continued = unfinished and room
        self._values, self._turns, self._labelled_cpus, self._echo = {}, {}, None, None
        if "taskset" in typed:
            layers = (layer for each in self.command.statements for layer in each.layers)
            self.processes.update(filter(None, map(bindings.moved_process, layers)))

    def read_label(self, text: str) -> bool:
        """Take a line as the label of a loop's next turn, if it is one."""
        command = self.command
        if command and command.variables:
            label = labels.label_in(text, command)
            if not label:
                return False
            values, self._echo = label
            for name in values.keys() - labels.echoed_late(command):
                self._values[name] = masking.mask(values[name])
        else:
            cpus = labels.cpus_in(text)
            if cpus is None:
                return False
            self._labelled_cpus = bindings.as_list(cpus)
        self.changes += 1
        for turns in self._turns.values():
            turns.follow_label(self._echo)
        return True

    def read_affinity(self, text: str) -> None:
        """Note what taskset says of a process."""
        if match := _AFFINITY.fullmatch(text):
            as_list = bindings.as_list if match[2] == "list" else bindings.mask_as_list
            self.processes[match[1]] = as_list(match[3])

    def runs_program(self, tool: type[Tool]) -> bool:
        """Return whether the current command names a tool's program."""
        return self.command is not None and names(self.command, tool)

    def turns(self, tool: type[Tool]) -> Turns:
        """Return how far the current command has got with its calls of a tool."""
        if tool.TOOL not in self._turns:
            self._turns[tool.TOOL] = Turns(tool, self.command or commands.parse(""), self._echo)
        return self._turns[tool.TOOL]

    def follow(self, outer: "Shell") -> None:
        """Start from the command that ran pdsh or its like, and from that loop's turn."""
        self.command, self.command_line = outer.command, outer.command_line
        self._typed = outer._typed
        self._values, self._echo = dict(outer._values), outer._echo
        self._labelled_cpus, self._status_echoes = outer._labelled_cpus, outer._status_echoes
        self._secrets, self._exports = dict(outer._secrets), outer._exports

    def status_in(self, text: str) -> int | None:
        """Return the exit status on a line that `echo $?` printed."""
        if text.startswith(OWN_REMARK):
            remark = _OWN_STATUS.search(text)
            return int(remark[1]) if remark else None
        for before, after in self._status_echoes:
            if text.startswith(before) and text.endswith(after):
                return whole(text[len(before) : len(text) - len(after)])
        return None

    def launch(self, tool: type[Tool]) -> Launch:
        """Return how a tool's next run was started, as far as the log shows it."""
        self.continued = False
        command = self.command or commands.parse("")
        turns = self.turns(tool)
        if command.variables and turns.taken >= turns.per_label:
            self._values.pop(command.variables[-1], None)  # this turn's label is missing
        started = launch_of(turns.take(), tuple(self._values.items()), self._exports)
        binding = started.request.binding
        if self._labelled_cpus and not binding.cpus and not self.runs_program(tool):
            binding = binding._replace(cpus=self._labelled_cpus)  # a script echoed the label
            return started._replace(request=started.request._replace(binding=binding))
        return started


def _status_echoes(command: Command) -> list[tuple[str, str]]:
    """Return the text before and after the status in each `echo $?`."""
    parts = (echo.text.partition("$?") for echo in command.echoes)
    return [(before, after) for before, mark, after in parts if mark]
