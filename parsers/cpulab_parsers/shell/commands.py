"""A command line, parsed into its simple commands, its loops and the labels that they echo."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cpulab_parsers.shell import masking
from cpulab_parsers.shell.loops import Loop, loop_of
from cpulab_parsers.shell.words import REDIRECTION, SEPARATORS, Words, split, unquote
from cpulab_parsers.shell.wrappers import WORK, Layer, Layers, Role, flatten, layers_of, script_in

NOWHERE = "/dev/null"

# Commands that go with a benchmark, and are not taken for one.
_HELPERS = frozenset(
    {"cd", "sleep", "export", "date", "sync", "wait", "grep", "egrep", "tee", "awk", "sed", "head"}
    | {"tail", "cut", "sort", "tr", "ts", "true", "rm", "mkdir", "kill", "[", "[[", "set", "make"}
    | {"cc", "gcc", "g++", "clang", "gfortran", "cp", "chmod", "source", "ulimit", "sysctl"}
    | {"seq", "echo", "printf", "unset", "hostname", "uname", "uptime", "nproc", "free", "test"}
)
_OPERATORS = SEPARATORS - {"("}
_JOINTS = _OPERATORS | {"do", "if", "then", "elif", "else", "fi", "!"}
_CLOSERS = {"(": ")", "{": "}", "for": "done", "while": "done", "until": "done"}
_PLACEMENT = (Role.BINDER, Role.SETTING)
_MAX_STATEMENTS = 200
_MAX_DEPTH = 20


@dataclass(eq=False)
class Statement:
    """A simple command, or a timer around a pipeline, group or loop."""

    own: Layers = ()
    outputs: tuple[str, str] = ("", "")  # the files of stdout and stderr, "" for the terminal
    around: Layers = ()  # of the `ssh` or `bash -c` that runs it
    inside: Sequence["Statement"] = ()  # those that it times
    timed: Layers = ()  # and their text
    position: int = 0  # in the command's list
    number: int = 0  # its place in the line; all that one timer measures share the timer's
    loops: tuple[Loop, ...] = ()
    exports: Words = ()  # earlier in the line: `NAME=value`, or `NAME` where it was unset
    echo: str = ""  # what it prints, such as "core:$i"
    is_program: bool = False  # it is no helper, and no timer around others
    in_turn: bool = True  # it surely runs, and not in the background
    in_background: bool = False

    @property
    def layers(self) -> Layers:
        return self.around + self.own + self.timed


class Command:
    """A command line, in as much of the shell's grammar as benchmark one-liners use.

    Each `_read` method takes tokens from the end of a reversed list, and adds statements. It
    returns what it read as layers: that is the workload, if a timer stands around it.
    """

    def __init__(self, typed: str, secrets: Words) -> None:
        self.text = masking.mask(typed)  # and so are all its words
        self.secrets = secrets + masking.secrets_in(typed)
        self.statements: list[Statement] = []  # in the order in which they end
        self.exports: Words = ()  # those that outlast the line
        self.unfinished = False  # a loop is still open
        self._loops: list[Loop] = []  # outermost first
        self._read_list(split(self.text)[::-1], 0)
        self.variables = [loop.variable for loop in self._loops]
        counts = [loop.count for loop in self._loops if loop.count is not None]
        is_counted = counts and len(counts) == len(self._loops)
        self.iterations = min(math.prod(counts), 10**15) if is_counted else None
        self.echoes = [statement for statement in self.statements if statement.echo]
        self.programs = [flatten(part.layers) for part in self.statements if part.is_program]

    def _read_list(self, tokens: list[str], depth: int, closer: str = "") -> list[Layer]:
        """Read pipelines up to the word that closes their group or loop."""
        statements, read, joint = self.statements, list[Layer](), ""
        chain = len(statements)  # where those that `&&` and `||` join began
        branch = None  # where the last `if` began
        while tokens and tokens[-1] != closer:
            first, in_doubt = len(statements), []
            if first >= _MAX_STATEMENTS or depth > _MAX_DEPTH:
                tokens.clear()
            elif tokens[-1] not in _JOINTS:
                chain = chain if joint in ("&&", "||") else first
                read += self._read_pipeline(tokens, depth)
                in_doubt = statements[first:] if joint == "||" else []
            else:
                joint = tokens.pop()
                read.append(_text(joint))
                branch = first if joint == "if" else branch
                if joint in ("else", "elif") and branch is not None:
                    in_doubt = statements[branch:]  # the log does not show which part ran
                for statement in statements[chain:] if joint == "&" else ():
                    statement.in_turn, statement.in_background = False, True
            for statement in in_doubt:
                statement.in_turn = False
        while read[-1:] == [_text(";")]:
            read.pop()
        return read

    def _read_pipeline(self, tokens: list[str], depth: int) -> list[Layer]:
        timer: Words = ()
        while tokens and tokens[-1] in (("-p", "--") if timer else ("time",)):
            timer += (tokens.pop(),)
        if tokens and tokens[-1].startswith("-"):  # only the program `time` has other options
            tokens += reversed(timer)
            timer = ()
        first, read = len(self.statements), list[Layer]()
        while tokens and tokens[-1] not in _OPERATORS:
            if closer := "done" if tokens[-1].startswith("for((") else _CLOSERS.get(tokens[-1]):
                stage = self._read_group(tokens, depth, closer)
            else:
                stage = self._read_simple(tokens, depth, read)
            if not read:
                read = stage
            elif flatten(stage)[:1] != ("tee",):  # keeping a log is no part of the work
                read += [_text("|"), *stage]
            if tokens[-1:] not in (["|"], ["|&"]):
                break
            tokens.pop()
        if timer:
            self._add_timer((Layer(Role.TIMER, timer),), read, self.statements[first:])
        return read

    def _read_group(self, tokens: list[str], depth: int, closer: str) -> list[Layer]:
        first, exports, head = len(self.statements), self.exports, [tokens.pop()]
        while closer == "done" and tokens and tokens[-1] not in (";", "do"):
            head.append(tokens.pop())
        loops = (loop_of(head),) if closer == "done" else ()
        self._loops += loops
        read = self._read_list(tokens, depth + 1, closer)
        self.unfinished |= bool(loops) and not tokens
        self.exports = exports if closer == ")" else self.exports
        del tokens[-1:]
        _, inputs, outputs = _take_words(tokens)
        for statement in self.statements[first:]:
            statement.loops = loops + statement.loops
            statement.outputs = outputs if NOWHERE in outputs else statement.outputs
        if loops:
            read = [_text(*map(unquote, head)), *read, _text(";", "done")]
        return read + inputs

    def _read_simple(self, tokens: list[str], depth: int, piped: list[Layer]) -> list[Layer]:
        words, inputs, outputs = _take_words(tokens)
        layers = layers_of(words)
        if script := script_in(layers):
            return self._read_script(*script, depth, outputs) + inputs
        if layers:
            pipe = [Layer(Role.INPUT, (*flatten(piped, *WORK), "|"))] if piped else []
            self._add_simple(Statement((*pipe, *layers, *inputs), outputs))
        return [*layers, *inputs]

    def _read_script(
        self, around: Layers, script: str, depth: int, outputs: tuple[str, str]
    ) -> list[Layer]:
        """Read the command line that is given to `bash -c` or ssh."""
        first, exports = len(self.statements), self.exports
        read = self._read_list(split(script)[::-1], depth + 1)
        self.exports, inside = exports, self.statements[first:]
        for statement in inside:
            statement.around = around + statement.around
        if flatten(around, Role.TIMER):
            self._add_timer(around, read, inside)
        for statement in self.statements[first:] if any(outputs) else ():
            statement.outputs = outputs
        return [*around, *read]

    def _add_simple(self, statement: Statement) -> None:
        self._add(statement)
        program, *arguments = flatten(statement.own, Role.PROGRAM) or ("",)
        is_helper = not program or program in _HELPERS or statement.own[0].role is Role.INPUT
        wrappers = flatten(statement.own, Role.BINDER, Role.TIMER, Role.REMOTE, Role.LAUNCHER)
        statement.is_program = bool(wrappers) or not is_helper
        if program in ("echo", "printf"):
            statement.echo = _echoed(program, arguments)
        elif program in ("export", "unset"):
            self.exports += tuple(word for word in arguments if "=" in word or program == "unset")

    def _add_timer(self, timer: Layers, read: list[Layer], inside: list[Statement]) -> None:
        """Add a timer around some statements.

        It takes their binding and settings if all have the same. If not, those stay in its
        workload as text.
        """
        programs = [statement for statement in inside if statement.is_program]
        placements = {flatten(program.own, *_PLACEMENT) for program in programs}
        has_loop = any(program.loops for program in programs)
        if len(placements) > 1 or (has_loop and "$" in str(placements)):
            read = [_text(*layer.words) if layer.role in _PLACEMENT else layer for layer in read]
        self._add(Statement(timer, inside=inside, timed=tuple(read)))
        for statement in (*inside, self.statements[-1]) if inside else ():
            statement.number = inside[0].number

    def _add(self, statement: Statement) -> None:
        statement.position, statement.exports = len(self.statements), self.exports
        statement.number = self.statements[-1].number + 1 if self.statements else 0
        self.statements.append(statement)


@lru_cache(maxsize=512)
def parse(typed: str, secrets: Words = ()) -> Command:
    """Return a command line, parsed. All logs share the result, so nothing may change it.

    `secrets` are the values of the secret variables that it uses.
    """
    return Command(typed, secrets)


def _text(*words: str) -> Layer:
    return Layer(Role.PROGRAM, words)


def _take_words(tokens: list[str]) -> tuple[Words, list[Layer], tuple[str, str]]:
    """Take a simple command. Return its words, its input redirections, and where it prints."""
    words, inputs, files = [], [], {"1": "", "2": ""}
    while tokens and tokens[-1] not in SEPARATORS:
        token = tokens.pop()
        if not REDIRECTION.fullmatch(token):
            words.append(unquote(token))
            continue
        target = unquote(tokens.pop()) if tokens and tokens[-1] not in SEPARATORS else ""
        if "<" in token:
            inputs += [Layer(Role.INPUT, (token, target))] * (target != NOWHERE)
        elif token.startswith("&") or (token == ">&" and not target.isdigit()):
            files = dict.fromkeys(files, target)
        else:
            shown = target in ("/dev/stdout", "/dev/stderr", "/dev/tty") or target.startswith(">(")
            target = files.get(target, "") if token.endswith("&") else "" if shown else target
            files[token[0] if token[0].isdigit() else "1"] = target
    return tuple(words), inputs, (files["1"], files["2"])


def _echoed(program: str, arguments: list[str]) -> str:
    if program == "printf" and arguments:
        values = iter(arguments[1:])
        text = re.sub(r"%-?\d*[ds]", lambda _: next(values, ""), arguments[0])
    else:
        text = " ".join(word for word in arguments if word not in ("-n", "-e", "-ne", "-en"))
    return text.replace("\\n", " ").replace("\\t", " ").strip()
