"""Separate lines by what stands before each: `host:`, a rank, a file, a container or a pod.

Tools print `word: ` too. So a name is taken for a prefix only if its form is unmistakable, if the
command above is one that adds prefixes, or if a tool's output begins behind it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from cpulab_parsers.shell import words
from cpulab_parsers.shell.options import Arguments, parse_options
from cpulab_parsers.shell.session import Shell
from cpulab_parsers.text.parts import Origin, Part, hosts_in, part
from cpulab_parsers.text.patterns import compiled, read_patterns
from cpulab_parsers.transcript import begins_output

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

Matches = Sequence[re.Match[str] | None]


class Prefixes:
    """The prefixes that have been found since the last command."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._command = ""
        self.origins: dict[str, Origin] = {}
        self._stems: set[str] = set()  # their names, less the digits
        self._ignores_processes = False

    def may_have(self, matches: Matches, is_announced: bool) -> bool:
        """Tell quickly whether to `separate` a stretch, given if a command may add prefixes."""
        found = [match for match in matches if match]
        if self.origins or is_announced or any(each.lastgroup in _SURE_FORMS for each in found):
            return True
        return len(found) > 1 and any(map(_has_output_behind, found[:_MAX_TRIED]))

    def separate(
        self, lines: Sequence[str], matches: Matches, numbers: Sequence[int]
    ) -> Iterator[Part] | None:
        """Separate a stretch of lines that look as if they had one form of prefix.

        Return None if they have none. Blank lines have no match.
        """
        if self._command != self._shell.own_command:
            self._command, self.origins, self._stems = self._shell.own_command, {}, set()
        found = [match for match in matches if match]
        new = [match for match in found if _name(match) not in self.origins]
        # node17 goes with node16, though a message or the end of a block stands between them.
        is_known = len(new) < len(found) or _DIGITS.sub("", _name(new[0])) in self._stems
        if new and not self._learn(new, is_known):
            return None
        return self._parts(lines, matches, numbers)

    def _parts(
        self, lines: Sequence[str], matches: Matches, numbers: Sequence[int]
    ) -> Iterator[Part]:
        texts: defaultdict[Origin, list[str]] = defaultdict(list)
        places: defaultdict[Origin, list[int]] = defaultdict(list)
        known = self.origins
        for line, match, number in zip(lines, matches, numbers, strict=True):
            if match and (origin := known.get(match[match.lastindex or 0])):
                texts[origin].append(line[match.end() :])
                places[origin].append(number)
            elif match:  # it may be a label or a command, so the lines before it are read first
                yield from _unfolded(texts, places)
                texts.clear()
                places.clear()
                yield part(None, [line], [number])
        yield from _unfolded(texts, places)

    def _learn(self, matches: list[re.Match[str]], is_known: bool) -> bool:
        """Take as prefixes the new names of a stretch that are some; tell whether it has any."""
        sure = [match for match in matches if match.lastgroup in _SURE_FORMS]
        shown = {_name(match) for match in sure or self._with_output(matches, is_known)}
        announced = family_of(matches[0]) == "colon" and self._adds_prefixes()
        if not (shown or is_known or (announced and any(map(self._may_be_a_host, matches)))):
            return False
        numbered = [int(name) for name in map(_name, matches) if name.isdecimal()]
        # `grep -n` numbers lines, and `logger` is a new process for each.
        counts_lines = len(numbered) > 1 and all(a < b for a, b in pairwise([0, *numbered]))
        if matches[0].lastgroup in ("syslog", "process"):
            self._ignores_processes |= len(shown) > len(matches) / 4 + 1 or any(
                match.string.startswith(("$ ", "+ "), match.end()) for match in matches
            )
        for name, match in {_name(match): match for match in reversed(matches)}.items():
            if name.isdecimal() and counts_lines and not announced:
                self.origins[name] = Origin("")
            elif name in shown or self._may_be_a_host(match):
                self.origins[name] = self._origin(match)
                self._stems.add(_DIGITS.sub("", name))
        return True

    def _with_output(self, matches: list[re.Match[str]], is_known: bool) -> list[re.Match[str]]:
        """Return the lines whose text, behind the prefix, begins a tool's output."""
        names = list(map(_name, matches))
        alone = len(matches) == 1 and not (is_known or _GREPS.match(self._command))
        if alone or (len(set(names)) == len(names) and _PRINTS_LABELS.search(self._command)):
            return []
        behind = [each for each in matches[:_MAX_TRIED] if _has_output_behind(each)]
        if matches[0].lastgroup == "tab":  # perf -x prints such fields itself
            behind = [each for each in behind if not begins_output(each.string)]
        if is_known or len(set(map(_name, behind))) > 1 or len(matches) == 1:
            return behind
        # One line may as well be a label that has no line end, or a tool's own.
        repeated = (each for each in behind if names.count(_name(each)) > 1)
        return [each for each in repeated if not begins_output(each.string)]

    def _may_be_a_host(self, match: re.Match[str]) -> bool:
        """Judge a name that stands among prefixes, and has printed no tool's output so far."""
        name, line = _name(match), match.string
        spaced = match[0].endswith(" ") or match.end() == len(line) or _FILE.match(name)
        is_word = name.isalpha() and (name.istitle() or line.startswith(" "))
        is_other = _LEVEL.fullmatch(name) or (_NO_HOST.fullmatch(name) and not name[-1].isdigit())
        return bool(spaced) and not (is_word or is_other or begins_output(line))

    def _origin(self, match: re.Match[str]) -> Origin:
        form, name = match.lastgroup, _name(match)
        if form == "pod":
            return Origin(name, name.split("/")[1])
        if form == "swarm":
            return Origin(name, name.partition("@")[2])
        if form in ("syslog", "process", "tag", "stern"):
            name = name.partition("[")[0] if self._ignores_processes else name
            return Origin(name, name.split()[0] if " " in name else None)
        if _LEVEL.fullmatch(name):
            return Origin("")
        if name.isdigit():
            return Origin(name, f"task-{name}" if self._ranks_are_hosts() else None)
        is_file = _FILE.match(name) or _GREPS.match(self._command)
        is_host = form in _HOST_FORMS or "--nonall" in self._command
        is_other = _NO_HOST.fullmatch(name) and not self._adds_prefixes()
        if is_host and not (is_file or is_other):
            host = name.replace("[", "-").replace("]", "") if form == "terraform" else name
            return Origin(name, host.rpartition("@")[2])
        return Origin(name)

    def _adds_prefixes(self) -> bool:
        """Return whether the command puts a host or a rank before each line."""
        return bool(_FANS_OUT.search(self._command) or self._srun().get("l", "label"))

    def _ranks_are_hosts(self) -> bool:
        """Return whether the command gives each of its ranks a machine of its own."""
        srun = self._srun()
        nodes, tasks = srun.get("N", "nodes"), srun.get("n", "ntasks")
        if per_node := srun.get("ntasks-per-node"):
            return per_node == "1"
        return nodes is not None and tasks in (None, nodes)

    def _srun(self) -> Arguments:
        """Return the options that the command gives to srun itself."""
        statements = self._shell.command.statements if self._shell.command and self._command else ()
        layers = (layer for statement in statements for layer in statement.layers)
        sruns = (layer.options for layer in layers if words.name(layer.words[0]) == "srun")
        return next(sruns, parse_options(()))


def _unfolded(
    texts: Mapping[Origin, list[str]], places: Mapping[Origin, list[int]]
) -> Iterator[Part]:
    """Yield each origin's lines; those of `node[1-3]` once for each of its hosts."""
    for origin, lines in texts.items():
        hosts = hosts_in(origin.host) if origin.host and _FOLDED.fullmatch(origin.host) else []
        for each in [Origin(host, host) for host in hosts] or [origin]:
            yield part(each, lines, places[origin])


def family_of(match: re.Match[str]) -> str | None:
    """Return a prefix's form, or the form that one program mixes it with."""
    return _FAMILY.get(match.lastgroup or "", match.lastgroup)


def _name(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def _has_output_behind(match: re.Match[str]) -> bool:
    rest = match.string[match.end() :]
    if (inner := PREFIX.match(rest)) and inner.lastgroup in _SURE_FORMS:
        rest = rest[inner.end() :]  # as of a container under pdsh
    return begins_output(rest)
