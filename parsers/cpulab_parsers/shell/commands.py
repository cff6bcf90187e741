"""A command line, parsed into its simple commands, its loops and the labels that they echo."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from cpulab_parsers.shell import masking, words
from cpulab_parsers.shell.loops import Loop, loop_of
from cpulab_parsers.shell.words import REDIRECTION, SEPARATORS, Words, name, unquote
from cpulab_parsers.shell.wrappers import Layer, Layers, Role, flatten, layers_of, script_in

# Commands that go with a benchmark, and are not taken for one.
_HELPERS = frozenset(
    {"cd", "sleep", "export", "date", "sync", "wait", "grep", "egrep", "tee", "awk", "sed", "head"}
    | {"tail", "cut", "sort", "tr", "ts", "true", "rm", "mkdir", "kill", "[", "[[", "set", "make"}
    | {"cc", "gcc", "g++", "clang", "gfortran", "cp", "chmod", "source", "ulimit", "sysctl"}
    | {"seq", "echo", "printf", "unset", "hostname", "uname", "uptime", "nproc", "free", "test"}
)
_KEYWORDS = frozenset({"do", "if", "then", "elif", "else", "fi", "!"})
_CLOSERS = {"(": ")", "{": "}", "for": "done", "while": "done", "until": "done"}
_PLACEMENT = (Role.BINDER, Role.SETTING)
_MAX_STATEMENTS = 200
_DEEPEST = 20


@dataclass(frozen=True, eq=False)
class Statement:
    """A simple command, or a timer around a pipeline, group or loop."""

    layers: Layers = ()
    inherited: int = 0  # leading layers that it shares with the others of a group
    number: int = 0  # its place in the line; all that one timer measures share the timer's
    loops: tuple[Loop, ...] = ()
    outputs: tuple[str, str] = ("", "")  # the files of stdout and stderr, "" for the terminal
    exports: Words = ()  # earlier in the line: `NAME=value`, or `NAME` where it was unset
    is_helper: bool = False
    group_layers: int = 0  # for a timer around other statements: its own layers, before theirs
    group_size: int = 0  # and how many of those there are, just before it in the list
    in_turn: bool = True  # it surely runs, and not in the background
    in_background: bool = False

    @property
    def is_group(self) -> bool:
        return self.group_layers > 0


class Echo(NamedTuple):
    """What an `echo` prints, such as "core:$i"."""

    text: str
    position: int  # among the statements
    loops: tuple[Loop, ...]


@dataclass(eq=False)
class Command:
    """A parsed command line. It is shared between logs, so nothing changes it after parsing."""

    text: str  # with its passwords masked, as are all its words
    secrets: tuple[str, ...] = ()
    statements: list[Statement] = field(default_factory=list)  # in the order in which they end
    programs: list[Words] = field(default_factory=list)  # all but the helpers, with their wrappers
    variables: list[str] = field(default_factory=list)  # of its loops, outermost first
    iterations: int | None = None
    echoes: list[Echo] = field(default_factory=list)
    exports: Words = ()  # those that outlast the line
    unfinished: bool = False  # a loop is still open


@lru_cache(maxsize=512)
def parse(typed: str, secrets: Words = ()) -> Command:
    """Parse as much of the shell's grammar as benchmark one-liners use.

    `secrets` are the values of the secret variables that it uses.
    """
    command = Command(masking.mask(typed), secrets + masking.secrets_in(typed))
    parser = _Parser(command)
    parser.read_list(_tokens(command.text), _Context())
    command.variables = [loop.variable for loop in parser.loops]
    counts = [loop.count for loop in parser.loops if loop.count is not None]
    if counts and len(counts) == len(parser.loops):
        command.iterations = min(math.prod(counts), 10**15)
    command.programs = [
        flatten(each.layers) for each in command.statements if not (each.is_helper or each.is_group)
    ]
    return command


class _Context(NamedTuple):
    """What the commands of a list take from those around it."""

    layers: Layers = ()
    loops: tuple[Loop, ...] = ()
    number: int | None = None  # of the timer around them
    depth: int = 0


class _Parser:
    """Reads tokens from the end of a reversed list.

    Each `read_` method adds statements to the command, and returns what it read as layers: that is
    the workload, if a timer stands around it.
    """

    def __init__(self, command: Command) -> None:
        self.command = command
        self.statements = command.statements
        self.loops: list[Loop] = []
        self._numbers = count()

    def read_list(self, tokens: list[str], context: _Context, closer: str = "") -> list[Layer]:
        """Read pipelines up to the word that closes their group or loop."""
        read: list[Layer] = []
        chain = len(self.statements)  # where those that `&&` and `||` join began
        branch = None  # where an `if` with an `else` began: the log does not show which part ran
        while tokens and tokens[-1] != closer and len(self.statements) < _MAX_STATEMENTS:
            first = len(self.statements)
            if tokens[-1] in _KEYWORDS or tokens[-1] in SEPARATORS - {"("}:
                token = tokens.pop()
                read.append(_text(token))
                if token == "if":
                    branch = first
                elif token in ("else", "elif") and branch is not None:
                    self._change(branch, in_turn=False)
                continue
            is_fallback = read[-1:] == [_text("||")]
            if not is_fallback and read[-1:] != [_text("&&")]:
                chain = first
            read += self._read_pipeline(tokens, context)
            if tokens[-1:] == ["&"]:
                self._change(chain, in_turn=False, in_background=True)
            elif is_fallback:
                self._change(first, in_turn=False)
        while read[-1:] == [_text(";")]:
            read.pop()
        return read

    def _read_pipeline(self, tokens: list[str], context: _Context) -> list[Layer]:
        timer = []
        if tokens[-1] == "time":
            timer = [tokens.pop()]
            while tokens[-1:] in (["-p"], ["--"]):
                timer.append(tokens.pop())
            if tokens and tokens[-1].startswith("-"):  # only the program has other options
                tokens += reversed(timer)
                timer = []
        inner = self._under_timer(context) if timer else context
        first, read = len(self.statements), list[Layer]()
        while tokens and tokens[-1] not in SEPARATORS - {"("}:
            stage = self._read_stage(tokens, inner, read)
            if not read:
                read = stage
            elif flatten(stage)[:1] != ("tee",):  # keeping a log is no part of the work
                read += [_text("|"), *stage]
            if tokens[-1:] not in (["|"], ["|&"]):
                break
            tokens.pop()
        if timer:
            self._add_timed((Layer(Role.TIMER, tuple(timer)),), read, first, inner)
        return read

    def _read_stage(self, tokens: list[str], context: _Context, piped: list[Layer]) -> list[Layer]:
        opener = "for" if tokens[-1].startswith("for((") else tokens[-1]
        if opener not in _CLOSERS or context.depth > _DEEPEST:
            return self._read_simple(tokens, context, piped)
        first, exports, closer = len(self.statements), self.command.exports, _CLOSERS[opener]
        context = context._replace(depth=context.depth + 1)
        head = [tokens.pop()]
        if closer == "done":
            while tokens and tokens[-1] not in (";", "do"):
                head.append(tokens.pop())
            self.loops.append(loop_of(head))
            context = context._replace(loops=(*context.loops, self.loops[-1]))
        read = self.read_list(tokens, context, closer)
        self.command.unfinished |= closer == "done" and not tokens
        del tokens[-1:]
        if opener == "(":
            self.command.exports = exports
        _, reads, outputs = _take_words(tokens)
        if "/dev/null" in outputs:
            self._change(first, outputs=outputs)
        if closer == "done":
            return [_text(*map(unquote, head)), *read, _text(";", "done"), *reads]
        return [*read, *reads]

    def _read_simple(self, tokens: list[str], context: _Context, piped: list[Layer]) -> list[Layer]:
        if tokens[-1] == "(":  # nested too deeply
            return [_text(tokens.pop())]
        arguments, reads, outputs = _take_words(tokens)
        layers = layers_of(arguments)
        feed = [Layer(Role.INPUT, (*workload(piped), "|"))] if piped else []
        if (script := script_in(layers)) and context.depth <= _DEEPEST:
            return self._read_script(*script, context, outputs) + reads
        if layers:
            self._add_simple((*feed, *layers, *reads), context, outputs)
        return [*layers, *reads]

    def _add_simple(self, layers: Layers, context: _Context, outputs: tuple[str, str]) -> None:
        roles = {layer.role for layer in layers}
        program = flatten(layers, Role.PROGRAM)
        is_helper = not program or program[0] in _HELPERS or layers[0].role is Role.INPUT
        statement = Statement(
            (*context.layers, *layers),
            len(context.layers),
            next(self._numbers) if context.number is None else context.number,
            context.loops,
            outputs,
            self.command.exports,
            is_helper and not roles & {Role.BINDER, Role.TIMER, Role.REMOTE, Role.LAUNCHER},
        )
        if program[:1] in (("echo",), ("printf",)):
            self.command.echoes.append(Echo(_echoed(program), len(self.statements), context.loops))
        elif program[:1] == ("export",):
            self.command.exports += tuple(word for word in program[1:] if "=" in word)
        elif program[:1] == ("unset",):
            self.command.exports += program[1:]
        self.statements.append(statement)

    def _read_script(
        self, outer: Layers, script: str, context: _Context, outputs: tuple[str, str]
    ) -> list[Layer]:
        """Read the command line that is given to `bash -c` or ssh."""
        is_timed = any(layer.role is Role.TIMER for layer in outer)
        if is_timed:
            context = self._under_timer(context)
        first, exports = len(self.statements), self.command.exports
        inner = context._replace(layers=(*context.layers, *outer), depth=context.depth + 1)
        read = self.read_list(_tokens(script), inner)
        self.command.exports = exports
        if is_timed:
            self._add_timed(outer, read, first, context)
        if any(outputs):
            self._change(first, outputs=outputs)
        return [*outer, *read]

    def _under_timer(self, context: _Context) -> _Context:
        return context._replace(number=next(self._numbers)) if context.number is None else context

    def _add_timed(self, timer: Layers, read: list[Layer], first: int, context: _Context) -> None:
        """Add a timer around the statements from `first` on.

        It takes their binding and settings if all have the same. If not, those stay in its
        workload as text.
        """
        inside = [each for each in self.statements[first:] if not (each.is_helper or each.is_group)]
        placements = {flatten(each.layers[each.inherited :], *_PLACEMENT) for each in inside}
        looped = any(each.loops != context.loops for each in inside)
        if len(placements) > 1 or (looped and "$" in str(placements)):
            read = [_text(*each.words) if each.role in _PLACEMENT else each for each in read]
        layers, number = (*context.layers, *timer, *read), context.number or 0
        timed = Statement(layers, len(context.layers), number, context.loops)
        sizes = {"group_layers": len(timer), "group_size": len(self.statements) - first}
        self.statements.append(timed)
        self._change(-1, exports=self.command.exports, **sizes)

    def _change(self, first: int, **changes: Any) -> None:
        self.statements[first:] = [replace(each, **changes) for each in self.statements[first:]]


def workload(layers: Iterable[Layer]) -> Words:
    """Return the words that say what work is done, whatever binds or times it."""
    return flatten(layers, Role.PROGRAM, Role.INPUT, Role.LAUNCHER, Role.REMOTE, Role.LIMIT)


def _tokens(text: str) -> list[str]:
    return words.split(text)[::-1]


def _text(*words: str) -> Layer:
    return Layer(Role.PROGRAM, words)


def _take_words(tokens: list[str]) -> tuple[Words, list[Layer], tuple[str, str]]:
    """Take a simple command. Return its words, its input redirections, and where it prints."""
    arguments, reads, files = [], [], {"1": "", "2": ""}
    while tokens and tokens[-1] not in SEPARATORS:
        token = tokens.pop()
        if not REDIRECTION.fullmatch(token):
            arguments.append(unquote(token))
            continue
        target = unquote(tokens.pop()) if tokens and tokens[-1] not in SEPARATORS else ""
        if "<" in token:
            reads += [Layer(Role.INPUT, (token, target))] * (target != "/dev/null")
        elif token.startswith("&") or (token == ">&" and not target.isdigit()):
            files = dict.fromkeys(files, target)
        else:
            shown = target in ("/dev/stdout", "/dev/stderr", "/dev/tty") or target.startswith(">(")
            target = files.get(target, "") if token.endswith("&") else "" if shown else target
            files[token[0] if token[0].isdigit() else "1"] = target
    return tuple(arguments), reads, (files["1"], files["2"])


def _echoed(program: Words) -> str:
    if name(program[0]) == "printf" and len(program) > 1:
        values = iter(program[2:])
        text = re.sub(r"%-?\d*[ds]", lambda _: next(values, ""), program[1])
    else:
        text = " ".join(word for word in program[1:] if word not in ("-n", "-e", "-ne", "-en"))
    return text.replace("\\n", " ").replace("\\t", " ").strip()
