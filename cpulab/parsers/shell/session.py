"""The shell around the tools' output: the current command, its loop labels and bindings."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from cpulab.parsers.shell import bindings, commands, labels, prompts
from cpulab.parsers.shell.bindings import Binding
from cpulab.parsers.shell.commands import Command, Words
from cpulab.parsers.text.numbers import whole
from cpulab.parsers.text.patterns import compiled

if TYPE_CHECKING:
    from cpulab.parsers.tools.run import Run

_Count = Callable[[Words], int]  # how many runs a program prints for its arguments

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
        self._runs: dict[str, int] = {}  # of each tool since the command or the last label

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
        unfinished = self.command.open_loops > 0 or typed.endswith(("\\", "|", "&&"))
        room = self._typed_lines < _MOST_COMMAND_LINES and len(typed) < _LONGEST_COMMAND / 8
        self.continued = unfinished and room
        self._values, self._runs, self._labelled_cpus = {}, {}, None
        if "taskset" in typed:
            moved = map(bindings.moved_process, self.command.programs + self.command.silent)
            self.processes.update(filter(None, moved))

    def read_label(self, text: str) -> bool:
        """Take a line as the label of a loop's next turn, if it is one."""
        command = self.command
        if command and command.variables:
            values = labels.values_in(text, command)
            if not values:
                return False
            self._values |= {name: values[name] for name in values.keys() - command.echoed_late}
        else:
            cpus = labels.cpus_in(text)
            if cpus is None:
                return False
            self._labelled_cpus = bindings.as_list(cpus)
        self._runs = {}
        return True

    def read_affinity(self, text: str) -> None:
        """Note what taskset says of a process."""
        if match := _AFFINITY.fullmatch(text):
            as_list = bindings.as_list if match[2] == "list" else bindings.mask_as_list
            self.processes[match[1]] = as_list(match[3])

    def runs_program(self, tool: "type[Run]") -> bool:
        """Tell whether the current command names a tool's program."""
        return bool(self.command) and _candidates(tool.PROGRAM, tool.runs_per_call, self._typed)[0]

    def launch(self, tool: "type[Run]") -> tuple[Binding, Words | None]:
        """Return the binding of a tool's next run, and its arguments if the command shows them."""
        command = self.command
        self.continued = False
        if command is None:
            return Binding(self._labelled_cpus), None
        program, count = tool.PROGRAM, tool.runs_per_call
        named, programs, runs_per_turn = _candidates(program, count, self._typed)
        turn = self._runs.get(tool.TOOL, 0)
        self._runs[tool.TOOL] = turn + 1
        if command.variables and turn >= runs_per_turn:
            self._values.pop(command.variables[-1], None)  # this turn's label is missing
        if len(programs) > 1 and named and command.in_order and turn < runs_per_turn:
            in_order = [words for words in programs for _ in range(_runs_of(program, count, words))]
            programs = (in_order[turn],)
        if self._values:
            programs = tuple(self._expand(words) for words in programs)
        if len(programs) == 1:
            binding = bindings.binding_of(programs[0])
        else:
            binding = bindings.in_common([bindings.binding_of(words) for words in programs])
        if self._labelled_cpus and not binding.cpus and not named:  # a script echoed the label
            binding = binding._replace(cpus=self._labelled_cpus)
        if not named:
            return binding, None
        arguments = _arguments(program, programs[0])
        if any(_arguments(program, words) != arguments for words in programs[1:]):
            return binding, None
        return binding, arguments

    def _expand(self, words: Words) -> Words:
        return tuple([commands.expand(word, self._values) for word in words])


@lru_cache(maxsize=512)
def _candidates(program: str, count: _Count, typed: str) -> tuple[bool, tuple[Words, ...], int]:
    """Return whether a command names a tool, the programs that may be it, and their runs."""
    programs = commands.parse(typed).programs
    named = tuple(words for words in programs if _arguments(program, words) is not None)
    if named:
        return True, named, sum(_runs_of(program, count, words) for words in named)
    others = tuple(words for words in programs if words != commands.TIMED_LOOP)
    # A program of unknown name, such as a script, may print any number of runs.
    return False, others or ((),), 10**9


@lru_cache(maxsize=512)
def _arguments(program: str, words: Words) -> Words | None:
    for index, word in enumerate(words):
        if re.fullmatch(program, commands.name(word)):
            return words[index + 1 :]
    return None


def _runs_of(program: str, count: _Count, words: Words) -> int:
    arguments = _arguments(program, words) or ()
    wrappers = words[: len(words) - len(arguments)]
    repeats = whole(commands.option(wrappers, "-r", "--repeat")) if "stat" in wrappers else None
    return min(count(arguments) * (repeats or 1), 1000)
