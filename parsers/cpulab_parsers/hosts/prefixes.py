"""Separate lines by what stands before each: `host:`, a rank, a file, a container or a pod.

Tools print `word: ` too. So a name is taken for a prefix only if its form is unmistakable, if the
command above is one that adds prefixes, or if a tool's output begins behind it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cpulab_parsers.shell.options import parse_options
from cpulab_parsers.shell.session import Shell
from cpulab_parsers.text.origins import Origin, hosts_in
from cpulab_parsers.text.patterns import compiled, read_patterns
from cpulab_parsers.transcript import begins_output

Match = re.Match[str]
Group = tuple[Origin | None, Sequence[str], Sequence[int]]  # lines, with their numbers

_DECLARED = read_patterns(__package__, "prefixes.toml")
_SURE_FORMS = ("pod", "mpi", "fabric", "compose", "swarm", "terraform", "syslog")
# Each form has one of these marks in its first two words. Testing that first is much quicker.
_MARKS = r":\t|>(\[#/-"
_HAS_MARK = rf"(?! )(?=[^ {_MARKS}]*+ *+[^ {_MARKS}]*+[{_MARKS}])"
PREFIX = compiled(rf" {{0,4}}+{_HAS_MARK}(?:{'|'.join(_DECLARED['forms'])})")
# Forms that one program mixes
_FAMILY = dict.fromkeys(("context", "path", "address", "folded"), "colon") | {"bar": "compose"}
_HOST_FORMS = ("colon", "address", "folded", "fabric", "terraform", "brackets")

MAY_ADD_PREFIXES = ("pdsh", "clush", "srun", "grep", "rg ")
_FANS_OUT = compiled(r"\b(?:pdsh|clush)\s")
_GREPS = compiled(r"(?:sudo )?(?:[ezf]?grep|rg)\s")
_PRINTS_LABELS = compiled(r"\bdo\s.*(?:\becho +-e?n|\bprintf )")
_DIGITS = compiled(r"\d++")
_FOLDED = compiled(r"[\w.-]++[\[,].*")
_FILE = compiled(rf".*(?:/|{_DECLARED['pieces']['EXTENSION']}$)")
# The level or channel of a message: one program's lines have several.
_LEVEL = compiled(r"(?i:info|debug|trace|notice|warn(?:ing)?|error|(?:std)?(?:out|err)|output|log)")
_NO_HOST = compiled(
    r"(?i:(?:run|iter|iteration|round|trial|pass|try|cpu|core|threads?|job|step|task|rank"
    r"|before|after|results?|note|command|cmd|bash|sh|sudo|srun|slurmstepd)?[-_]?(?:0|[1-9]\d*)?)"
)
_MAX_TRIED = 300  # lines of a stretch


class Prefixes:
    """The prefixes that have been found under one command.

    A stretch is the matches of adjacent lines that look as if they had one form of prefix.
    """

    def __init__(self, shell: Shell) -> None:
        self.command = shell.own_command
        self.origins: dict[str, Origin] = {}
        self._stems: set[str] = set()  # their names, less the digits
        self._ignores_processes = False
        statements = shell.command.statements if shell.command and "srun" in self.command else ()
        layers = (layer for statement in statements for layer in statement.layers)
        sruns = (layer.options for layer in layers if layer.program == "srun")
        srun = next(sruns, None) or parse_options(())
        self._is_announced = bool(_FANS_OUT.search(self.command) or srun.get("l", "label"))
        nodes, per_node = srun.get("N", "nodes"), srun.get("ntasks-per-node")
        is_spread = nodes is not None and srun.get("n", "ntasks") in (None, nodes)
        self._ranks_are_hosts = per_node == "1" if per_node else is_spread

    def may_have(self, stretch: list[Match]) -> bool:
        """Return quickly whether a stretch may have prefixes that no command announces."""
        if self.origins or any(match.lastgroup in _SURE_FORMS for match in stretch):
            return True
        return len(stretch) > 1 and any(map(_has_output_behind, stretch[:_MAX_TRIED]))

    def learn(self, stretch: list[Match]) -> bool:
        """Take as prefixes the new names of a stretch that are some; return whether it has any."""
        if not (new := [match for match in stretch if _name(match) not in self.origins]):
            return True
        # node17 goes with node16, though a message or the end of a block stands between them.
        is_known = len(new) < len(stretch) or _DIGITS.sub("", _name(new[0])) in self._stems
        sure = [match for match in new if match.lastgroup in _SURE_FORMS]
        shown = set(map(_name, sure or self._with_output(new, is_known)))
        is_announced = self._is_announced and family_of(new[0]) == "colon"
        if not (shown or is_known or (is_announced and any(map(_may_be_a_host, new)))):
            return False
        # `grep -n` numbers lines, and `logger` is a new process for each.
        numbers = [int(name) for name in map(_name, new) if name.isdecimal()]
        counts_lines = len(numbers) > 1 and all(a < b for a, b in pairwise([0, *numbers]))
        if new[0].lastgroup in ("syslog", "process"):
            has_prompt = any(match.string.startswith(("$ ", "+ "), match.end()) for match in new)
            self._ignores_processes |= has_prompt or len(shown) > len(new) / 4 + 1
        for name, match in {_name(match): match for match in reversed(new)}.items():
            if name.isdecimal() and counts_lines and not is_announced:
                self.origins[name] = Origin("")
            elif name in shown or _may_be_a_host(match):
                self.origins[name] = self._origin(name, match.lastgroup)
                self._stems.add(_DIGITS.sub("", name))
        return True

    def groups(self, stretch: list[Match], numbers: Iterator[int]) -> Iterator[Group]:
        """Yield each origin's lines; those of `node[1-3]` once for each of its hosts."""
        groups: dict[tuple[int, Origin | None], list[tuple[str, int]]] = defaultdict(list)
        turn = 0  # a line with no origin may be a label or a command, so none is moved past it
        for match, number in zip(stretch, numbers, strict=True):
            origin = self.origins.get(match[match.lastindex or 0])
            turn += origin is None
            groups[turn, origin].append((match.string[match.end() if origin else 0 :], number))
        for (_, origin), rows in groups.items():
            host = (origin and origin.host) or ""
            lines, places = zip(*rows, strict=True)
            for printer in hosts_in(host) if _FOLDED.fullmatch(host) else [origin]:
                yield printer, lines, places

    def _with_output(self, stretch: list[Match], is_known: bool) -> list[Match]:
        """Return the lines whose text, behind the prefix, begins a tool's output."""
        counts = Counter(map(_name, stretch))
        is_alone = len(stretch) == 1 and not (is_known or _GREPS.match(self.command))
        if is_alone or (len(counts) == len(stretch) and _PRINTS_LABELS.search(self.command)):
            return []
        behind = list(filter(_has_output_behind, stretch[:_MAX_TRIED]))
        if stretch[0].lastgroup == "tab":  # perf -x prints such fields itself
            behind = [match for match in behind if not begins_output(match.string)]
        if is_known or len(set(map(_name, behind))) > 1 or len(stretch) == 1:
            return behind
        # One line may as well be a label that has no line end, or a tool's own.
        repeated = (match for match in behind if counts[_name(match)] > 1)
        return [match for match in repeated if not begins_output(match.string)]

    def _origin(self, name: str, form: str | None) -> Origin:
        if form in ("pod", "swarm"):
            return Origin(name, re.split("[/@]", name)[1])
        if form in ("syslog", "process", "tag", "stern"):
            name = name.partition("[")[0] if self._ignores_processes else name
            return Origin(name, name.split()[0] if " " in name else None)
        if _LEVEL.fullmatch(name):
            return Origin("")
        if name.isdigit():
            return Origin(name, f"task-{name}" if self._ranks_are_hosts else None)
        is_file = _FILE.match(name) or _GREPS.match(self.command)
        is_host = form in _HOST_FORMS or "--nonall" in self.command
        is_other = _NO_HOST.fullmatch(name) and not self._is_announced
        host = name.replace("[", "-").replace("]", "") if form == "terraform" else name
        return Origin(name, None if is_file or is_other or not is_host else host.rpartition("@")[2])


def family_of(match: Match) -> str | None:
    """Return a prefix's form, or the form that one program mixes it with."""
    return _FAMILY.get(match.lastgroup or "", match.lastgroup)


def _name(match: Match) -> str:
    return match[match.lastindex or 0]


def _may_be_a_host(match: Match) -> bool:
    """Judge a name that stands among prefixes, and has printed no tool's output so far."""
    name, line = _name(match), match.string
    spaced = match[0].endswith(" ") or match.end() == len(line) or _FILE.match(name)
    is_word = name.isalpha() and (name.istitle() or line.startswith(" "))
    is_other = _LEVEL.fullmatch(name) or (_NO_HOST.fullmatch(name) and not name[-1].isdigit())
    return bool(spaced) and not (is_word or is_other or begins_output(line))


def _has_output_behind(match: Match) -> bool:
    rest = match.string[match.end() :]
    if (inner := PREFIX.match(rest)) and inner.lastgroup in _SURE_FORMS:
        rest = rest[inner.end() :]  # as of a container under pdsh
    return begins_output(rest)
