"""The shell around the tools' output: the current command, its loop labels and bindings."""

import re

from cpulab_parsers.shell import bindings, commands, labels, masking, messages, prompts
from cpulab_parsers.shell.calls import Tool, Turns, names
from cpulab_parsers.shell.commands import Command, Statement
from cpulab_parsers.shell.launches import Launch, exported, launch_of
from cpulab_parsers.shell.words import Words, variables_in
from cpulab_parsers.text.patterns import compiled

OWN_REMARK = "# cpulab collect: "

_AFFINITY = compiled(r"pid (\d+)'s (?:current|new) affinity (list|mask): (\S+)")
_LOOP_TO_FILE = compiled(r"\bdone\s*+(?:&?>|(?:2>&1\s*+)?\|\s*+tee\s)\s*+([^\s>;&|]++)")
_ENDS_JOBS = compiled(r"\b(?:wait|fg|p?kill|killall)\b")
_ASKS_STATUS = compiled(r"echo [^;|&#()<>]*\$\?[^;|&()<>]*")
_OWN_STATUS = compiled(rf"{OWN_REMARK}the command above failed with exit status (\d{{1,3}})")
_MAX_JOBS = 20
_MAX_COMMAND = 2**16
_MAX_COMMAND_LINES = 100


class Shell:
    """Follows the lines that no tool printed, and knows how each run was started."""

    def __init__(self) -> None:
        self.command: Command | None = None
        self.command_line: int | None = None
        self.changes = 0  # how many commands and labels have been read
        self.processes: dict[str, str | None] = {}  # the CPUs that taskset gave to each
        self.jobs: list[Command] = []  # earlier commands with `&`, until a `wait` or `kill`
        self._typed = ""
        self._open_lines = 0  # of a command that goes on in the next line
        self._hash_prompt = False  # the latest command stood after a bare "#"
        self._exports: Words = ()  # by earlier lines
        self._secrets: dict[str, str] = {}  # by the name of their variable
        self._statuses: list[re.Pattern[str]] = []  # what each `echo $?` prints
        self._values: dict[str, str] = {}  # of the loops' variables
        self._labelled_cpus: str | None = None
        self._echo: Statement | None = None  # what printed the last label
        self._turns: dict[str, Turns] = {}  # of each tool

    def follow(self, outer: "Shell") -> None:
        """Start from the command that ran pdsh or its like, and from that loop's turn."""
        self.command, self.command_line = outer.command, outer.command_line
        self._typed, self._values, self._echo = outer._typed, dict(outer._values), outer._echo
        self._labelled_cpus, self._statuses = outer._labelled_cpus, outer._statuses
        self._secrets, self._exports = dict(outer._secrets), outer._exports

    @property
    def own_command(self) -> str:
        """The text of the latest command, unless that came from an outer shell by `follow`."""
        return self.command.text if self.command and self.changes else ""

    @property
    def awaits_number(self) -> bool:
        """Whether a bare number may be a loop's label or an exit status."""
        return bool(self._statuses or (self.command and self.command.variables))

    def read_command(self, text: str, line: int, tool_commands: re.Pattern[str]) -> bool:
        """Take a line as a new command, or as more of the last one, if it is either.

        `tool_commands` matches the lines that are commands even with no prompt.
        """
        typed = None if text.startswith(OWN_REMARK) else prompts.command_in(text)
        if typed is None and " -" in text and tool_commands.match(text):
            typed = text
        if typed and typed != text and messages.message_in(text):
            return False  # as in `zsh: exec format error: ./app`
        if self._open_lines and typed in (None, text):
            joint = " " if self._typed.endswith(("\\", "|", "&", ";", " do")) else "; "
            if not text.startswith("#"):
                self._set_command(self._typed.removesuffix("\\").rstrip() + joint + text)
            return True
        if not typed or (not self._hash_prompt and prompts.may_be_heading(text)):
            return False
        self._hash_prompt = text.startswith("#")
        if _ASKS_STATUS.fullmatch(typed):
            self._statuses = _statuses(commands.parse(typed))
            return False  # what it prints is about the command before it
        if self._shows_loops_output(typed):
            typed = self._typed
        else:
            self.command_line, self._open_lines = line, 0
            if previous := self.command:
                self._exports = exported(self._exports + previous.exports)
                if any(statement.in_background for statement in previous.statements):
                    self.jobs = [*self.jobs[-_MAX_JOBS:], previous]
                if self.jobs and _ENDS_JOBS.search(previous.text):
                    self.jobs = []
        self._set_command(typed)
        return True

    def _shows_loops_output(self, typed: str) -> bool:
        """Return whether a command prints the file that the loop before it wrote."""
        is_cat = typed.startswith("cat ") and self._typed.count("done") == 1
        written = _LOOP_TO_FILE.search(self._typed) if is_cat else None
        return written is not None and typed.split()[1:] == [written[1]]

    def _set_command(self, typed: str) -> None:
        self.changes += 1
        self._typed = typed[:_MAX_COMMAND]
        self._secrets |= masking.secret_variables(self._typed)
        used = set(variables_in(self._typed))
        secrets = tuple(value for name, value in self._secrets.items() if name in used)
        self.command = commands.parse(self._typed, secrets)
        self._statuses = _statuses(self.command) if "$?" in typed else []
        goes_on = self.command.unfinished or typed.endswith(("\\", "|", "&&"))
        has_room = self._open_lines < _MAX_COMMAND_LINES and len(typed) < _MAX_COMMAND / 8
        self._open_lines = self._open_lines + 1 if goes_on and has_room else 0
        self._values, self._turns, self._labelled_cpus, self._echo = {}, {}, None, None
        if "taskset" in typed:
            layers = (layer for statement in self.command.statements for layer in statement.own)
            self.processes.update(filter(None, map(bindings.moved_process, layers)))

    def read_label(self, text: str) -> bool:
        """Take a line as the label of a loop's next turn, if it is one."""
        if self.command and self.command.variables:
            if not (label := labels.label_in(text, self.command)):
                return False
            values, self._echo = label
            self._values |= {name: masking.mask(value) for name, value in values.items()}
        elif (cpus := labels.cpus_in(text)) is not None:
            self._labelled_cpus = bindings.as_list(cpus)
        else:
            return False
        self.changes += 1
        for turns in self._turns.values():
            turns.follow_label(self._echo)
        return True

    def read_affinity(self, text: str) -> None:
        """Note what taskset says of a process."""
        if match := _AFFINITY.fullmatch(text):
            as_list = bindings.as_list if match[2] == "list" else bindings.mask_as_list
            self.processes[match[1]] = as_list(match[3])

    def status_in(self, text: str) -> int | None:
        """Return the exit status on a line that `echo $?` or `cpulab collect` printed."""
        for form in [_OWN_STATUS] if text.startswith(OWN_REMARK) else self._statuses:
            if match := form.fullmatch(text):
                return int(match[1])
        return None

    def runs_program(self, tool: type[Tool]) -> bool:
        """Return whether the current command names a tool's program."""
        return self.command is not None and names(self.command, tool)

    def turns(self, tool: type[Tool]) -> Turns:
        """Return how far the current command has got with its calls of a tool."""
        if tool.TOOL not in self._turns:
            self._turns[tool.TOOL] = Turns(tool, self.command or commands.parse(""), self._echo)
        return self._turns[tool.TOOL]

    def launch(self, tool: type[Tool]) -> Launch:
        """Return how a tool's next run was started, as far as the log shows it."""
        self._open_lines, turns = 0, self.turns(tool)
        if self.command and self.command.variables and turns.taken >= turns.per_label:
            self._values.pop(self.command.variables[-1], None)  # this turn's label is missing
        launch = launch_of(turns.take(), tuple(self._values.items()), self._exports)
        if self._labelled_cpus and not (launch.request.binding.cpus or self.runs_program(tool)):
            # A script echoed the label.
            return launch._replace(request=launch.request._replace(cpus=self._labelled_cpus))
        return launch


def _statuses(command: Command) -> list[re.Pattern[str]]:
    """Return a pattern for the lines that each `echo $?` prints."""
    parts = (map(re.escape, statement.echo.partition("$?")) for statement in command.echoes)
    return [re.compile(rf"{left}([0-9]{{1,3}}){right}") for left, mark, right in parts if mark]
