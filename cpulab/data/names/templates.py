"""`--names`: a template that says what the parts of a log's path mean."""

import re
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter

from cpulab.data.names import words
from cpulab.data.names.runs import Run, grouped, has_one_each
from cpulab_parsers import LogError

FIELDS = ("machine", "config", "benchmark", "threads", "date", "repeat")

_PIECE = re.compile(r"(\{[^{}]*\}|\*\*/?|\*)")
_WILDCARDS = {"*": "[^/]*?", "**": ".*", "**/": "(?:.*/)?", "{threads}": r"(\d{1,9})"}
_MAX_WILD = 12  # the time to find that a path does not fit grows steeply with these


class Template:
    """It fits the end of a path, with or without endings such as .log and .gz."""

    def __init__(self, text: str) -> None:
        self._text = text.replace("\\", "/").removeprefix("./")
        self._pieces = list(filter(None, _PIECE.split(self._text)))
        self._fields = [piece[1:-1] for piece in self._pieces if re.search("[{}]", piece)]
        for piece in self._pieces:
            if re.search("[{}]", piece) and piece[1:-1] not in FIELDS:
                known = ", ".join(f"{{{name}}}" for name in FIELDS)
                raise LogError(f"--names has {piece!r}; its fields are {known} and *")
        if not self._fields or len(_PIECE.findall(text)) > _MAX_WILD:
            raise LogError(f"--names needs 1 to {_MAX_WILD} fields, as in '{{machine}}/*.log'")
        self._expressions = [
            _WILDCARDS.get(piece) or ("([^/]+?)" if piece[0] == "{" else re.escape(piece))
            for piece in self._pieces
        ]
        self._pattern = re.compile("".join(self._expressions) + words.COMPRESSED)

    def fit(self, path: str) -> dict[str, str]:
        """The fields of a path, or none. A field that occurs twice joins its texts with _."""
        parts = path.split("/")
        for tail in ("/".join(parts[start:]) for start in range(len(parts))):
            if match := self._pattern.fullmatch(words.stem(tail)) or self._pattern.fullmatch(tail):
                fields: dict[str, str] = {}
                for name, text in dict.fromkeys(zip(self._fields, match.groups(), strict=True)):
                    fields[name] = f"{fields[name]}_{text}" if name in fields else text
                return fields
        return {}

    def misfits(self, sources: Sequence[str]) -> dict[str, str]:
        """Why each of these paths does not fit, if it does not. It is an error if none does."""
        causes = {source: self._why_not(source) for source in sources if not self.fit(source)}
        if sources and len(causes) == len(sources):
            raise LogError(f"--names fits no log. For {sources[0]}: {causes[sources[0]]}")
        return causes

    def _why_not(self, path: str) -> str:
        if "**" not in self._text:
            levels, parts = self._text.count("/") + 1, path.split("/")
            if len(parts) < levels:
                return f"--names has {levels} levels, and this path has {len(parts)}"
            path = "/".join(parts[-levels:])
        end = 0
        for count, piece in enumerate(self._pieces):
            if not (match := re.match("".join(self._expressions[: count + 1]), path)):
                place = f"after {''.join(self._pieces[:count])!r}" if count else "at the start"
                return f"--names expects {piece!r} {place}, which {path!r} lacks"
            end = match.end()
        return f"--names ends where this name goes on with {path[end:]!r}"

    def apply(self, runs: Sequence[Run]) -> None:
        """Name the runs whose paths fit."""
        timed = []
        for source, log in grouped(runs, lambda run: run.source).items():
            fields = self.fit(source)
            times_several = len({run.command for run in log} - {None}) > 1
            for run in log if fields else ():
                run.machine, run.config, run.parts = fields.get("machine"), fields.get("config"), []
                run.threads = int(fields["threads"]) if "threads" in fields else None
                if run.work and (run.command is None or not times_several):
                    run.benchmark = fields.get("benchmark")
                run.settings += (run.benchmark, run.threads)
                timed += [run] if run.command is not None else []
        # Commands that each have a file are one work, so that ./app-O0 meets ./app-O2. But a
        # set-up's build.log and zip.log, which only an ignored part tells apart, stay two.
        fields_of_place = ("machine", "config", "threads") if "*" in self._text else ("source",)
        place = attrgetter(*fields_of_place)
        commands = {run.command for run in timed}
        is_one_each = has_one_each((place(run), run.command) for run in timed)
        if is_one_each and (len(commands) > 1 or "" in commands):
            for run in timed:
                run.benchmark = run.benchmark or "command"


def template_for(runs: Sequence[Run]) -> str | None:
    """A template that gives these runs their machines and configs, if one does."""
    if not runs or any(run.machine not in run.source for run in runs if run.machine):
        return None
    wanted = {run.source: _fields_in_path(run) for run in runs}
    spelt = _with_fields(runs[0], wanted[runs[0].source])
    # All but the fields of the set-up, and the marks beside them, as *.
    pieces = re.split(r"([-_.]?\{(?:machine|config|benchmark)\}[-_.]?|/)", words.stem(spelt))
    starred = "".join(piece if at % 2 or not piece else "*" for at, piece in enumerate(pieces))
    word_by_word = re.sub(r"(\{\w+\})|[^-_./{}]+", lambda word: word[1] or "*", words.stem(spelt))
    forms = [spelt, starred, re.sub(r"(?:/\*)+$", "/**", starred), word_by_word]
    # A field ends at the first _ that it can, so pg_15 in pg_15_reads takes two.
    for name, text in wanted[runs[0].source].items():
        each_word = "_".join([f"{{{name}}}"] * (text.count("_") + 1))
        forms += [form.replace(f"{{{name}}}", each_word) for form in forms if "_" in text]
    for form in forms:
        with suppress(LogError):  # it has too many fields
            fitted = map(Template(form).fit, wanted)
            setups = ({name: fit[name] for name in FIELDS[:3] if name in fit} for fit in fitted)
            if all(map(dict.__eq__, setups, wanted.values())):
                return form
    return None


def _fields_in_path(run: Run) -> dict[str, str]:
    config = run.config or ""
    for heading in reversed(run.headings):  # these add to a config, whatever the template
        title = words.without_label(words.unmarked(heading, frozenset(run.loads)))
        config = config.removesuffix(title).removesuffix("_") if title else config
    benchmark = run.benchmark if run.benchmark and run.benchmark in run.source else None
    fields = {"machine": run.machine, "benchmark": benchmark, "config": config}
    return {name: text for name, text in fields.items() if text}


def _with_fields(run: Run, fields: dict[str, str]) -> str:
    """A run's path, with a field in place of each of these texts and of each mark."""

    def field(match: re.Match[str]) -> str:
        name = str(match.lastgroup)
        is_mark = words.is_mark(match, run.loads)
        return match[0].replace(match[name], f"{{{name.rstrip('_')}}}") if is_mark else match[0]

    text = re.sub("[{}]", "*", run.source)
    for name, value in fields.items():
        for piece in [value] if words.has_name(text, value) else value.split("_"):
            text = words.name_pattern(piece).sub(f"{{{name}}}", text, 1)
    return re.sub(r"(?<![^-/_.])\d+(?=\.\w+$)", "{repeat}", words.MARK.sub(field, text))
