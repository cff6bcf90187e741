"""The shell around the tools' output: the current command, its loop labels and bindings."""

from cpulab.parsers.shell import bindings, commands, labels, masking, prompts
from cpulab.parsers.shell.calls import Tool, Turns, names
from cpulab.parsers.shell.commands import Command, Echo
from cpulab.parsers.shell.launches import Launch, exported, launch_of
from cpulab.parsers.shell.words import Words
from cpulab.parsers.text.patterns import compiled

_AFFINITY = compiled(r"pid (\d+)'s (?:current|new) affinity (list|mask): (\S+)")
_LOOP_TO_FILE = compiled(r"\bdone\s*+(?:&?>|(?:2>&1\s*+)?\|\s*+tee\s)\s*+([^\s>;&|]++)")
_LONGEST_COMMAND = 2**16
_MOST_COMMAND_LINES = 100
_OWN_REMARK = "# cpulab collect: "


class Shell:
    """Follows the lines that no tool printed, and knows how each run was started."""

    def __init__(self) -> None:
        self.command: Command | None = None
        self.command_line: int | None = None
        self.continued = False  # the command goes on in the next line
        self.processes: dict[str, str | None] = {}  # the CPUs that taskset gave to each
        self._typed = ""
        self._typed_lines = 0
        self._hash_prompt = False  # the latest command stood after a bare "#"
        self._values: dict[str, str] = {}
        self._labelled_cpus: str | None = None
        self._exports: Words = ()  # by earlier lines
        self._turns: dict[str, Turns] = {}  # of each tool
        self._echo: Echo | None = None  # what printed the last label

    def read_command(self, text: str, line: int) -> bool:
        """Take a line as a new command, or as more of the last one, if it is either."""
        typed = None if text.startswith(_OWN_REMARK) else prompts.command_in(text)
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
        if self._shows_loops_output(typed):
            typed = self._typed
        else:
            self.command_line, self._typed_lines = line, 1
            if self.command and self.command.exports:
                self._exports = exported(self._exports + self.command.exports)
        self._set_command(typed)
        return True

    def _shows_loops_output(self, typed: str) -> bool:
        """Tell whether a command prints the file that the loop before it wrote."""
        if not typed.startswith("cat ") or not self.command or self._typed.count("done") != 1:
            return False
        written = _LOOP_TO_FILE.search(self._typed)
        return written is not None and typed.split()[1:] == [written[1]]

    def _set_command(self, typed: str) -> None:
        self._typed = typed[:_LONGEST_COMMAND]
        self.command = commands.parse(self._typed)
        unfinished = self.command.unfinished or typed.endswith(("\\", "|", "&&"))
        room = self._typed_lines < _MOST_COMMAND_LINES and len(typed) < _LONGEST_COMMAND / 8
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
            for name in label.values.keys() - labels.echoed_late(command):
                self._values[name] = masking.mask(label.values[name])
            self._echo = label.echo
        else:
            cpus = labels.cpus_in(text)
            if cpus is None:
                return False
            self._labelled_cpus = bindings.as_list(cpus)
        for turns in self._turns.values():
            turns.follow_label(self._echo)
        return True

    def read_affinity(self, text: str) -> None:
        """Note what taskset says of a process."""
        if match := _AFFINITY.fullmatch(text):
            as_list = bindings.as_list if match[2] == "list" else bindings.mask_as_list
            self.processes[match[1]] = as_list(match[3])

    def runs_program(self, tool: type[Tool]) -> bool:
        """Tell whether the current command names a tool's program."""
        return self.command is not None and names(self.command, tool)

    def launch(self, tool: type[Tool]) -> Launch:
        """Return how a tool's next run was started, as far as the log shows it."""
        self.continued = False
        command = self.command or commands.parse("")
        if tool.TOOL not in self._turns:
            self._turns[tool.TOOL] = Turns(tool, command, self._echo)
        turns = self._turns[tool.TOOL]
        if command.variables and turns.taken >= turns.per_label:
            self._values.pop(command.variables[-1], None)  # this turn's label is missing
        started = launch_of(turns.take(), tuple(self._values.items()), self._exports)
        binding = started.request.binding
        if self._labelled_cpus and not binding.cpus and not self.runs_program(tool):
            binding = binding._replace(cpus=self._labelled_cpus)  # a script echoed the label
            return started._replace(request=started.request._replace(binding=binding))
        return started
