"""`--names`: a template that says what the parts of a log's path mean."""

import re
from collections.abc import Sequence

from cpulab.data.names import words
from cpulab.data.names.runs import Run
from cpulab_parsers import LogError

FIELDS = ("machine", "config", "benchmark", "threads", "date", "repeat")

_PIECE = re.compile(r"(\{[^{}]*\}|\*\*/?|\*)")
_WILDCARDS = {"*": "[^/]*?", "**": ".*", "**/": "(?:.*/)?", "{threads}": r"(\d{1,9})"}
_MAX_WILD = 12  # the time to find that a path does not fit grows steeply with these


class Template:
    """It fits the end of a path, with or without endings such as .log and .gz."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._pieces = list(filter(None, _PIECE.split(text.replace("\\", "/").removeprefix("./"))))
        self._fields = [piece[1:-1] for piece in self._pieces if re.match(r"\{.*\}", piece)]
        for piece in self._pieces:
            if re.search("[{}]", piece) and piece[1:-1] not in FIELDS:
                known = ", ".join(f"{{{name}}}" for name in FIELDS)
                raise LogError(f"--names has {piece!r}; its fields are {known} and *")
        if not 0 < len(_PIECE.findall(text)) <= _MAX_WILD or not self._fields:
            raise LogError(f"--names needs 1 to {_MAX_WILD} fields, as in '{{machine}}/*.log'")
        self._expressions = list(map(_expression, self._pieces))
        self._pattern = re.compile("".join(self._expressions) + r"(?:\.(?:gz|xz|bz2))?")

    def fit(self, path: str) -> dict[str, str] | None:
        """The fields of a path, or None. A field that occurs twice joins its texts with _."""
        parts = path.split("/")
        for tail in ("/".join(parts[start:]) for start in range(len(parts))):
            if match := self._pattern.fullmatch(words.stem(tail)) or self._pattern.fullmatch(tail):
                found: dict[str, list[str]] = {}
                for name, text in zip(self._fields, match.groups(), strict=True):
                    found.setdefault(name, []).append(text)
                return {name: "_".join(dict.fromkeys(texts)) for name, texts in found.items()}
        return None

    def why_not(self, path: str) -> str:
        """Where a path parts from the template."""
        depth = self.text.count("/")
        if "**" not in self.text:
            if path.count("/") < depth:
                return f"--names has {depth + 1} levels, and this path has {path.count('/') + 1}"
            path = "/".join(path.split("/")[-depth - 1 :])
        for count in reversed(range(len(self._pieces) + 1)):
            if match := re.match("".join(self._expressions[:count]), path):
                break
        assert match  # no pieces fit anything
        fitting, wanted = "".join(self._pieces[:count]), "".join(self._pieces[count : count + 1])
        if not wanted:
            return f"--names ends where this name goes on with {path[match.end() :]!r}"
        place = f"after {fitting!r}" if fitting else "at the start"
        return f"--names expects {wanted!r} {place}, which {path!r} lacks"


def _expression(piece: str) -> str:
    return _WILDCARDS.get(piece) or ("([^/]+?)" if piece[0] == "{" else re.escape(piece))


def template_for(runs: Sequence[Run]) -> str | None:
    """A template that gives these runs their machines and configs, if one does."""
    files = {run.source: run for run in runs}
    # Headings may add to a config, whatever the template.
    wanted = {source: _in_path(run) for source, run in files.items()}
    if not files or any(run.machine not in run.source for run in runs if run.machine):
        return None
    spelt = _with_fields(runs[0], wanted[runs[0].source])
    # A field ends at the first _ that it can, so pg_15 in pg_15_reads takes two.
    forms = [simplify(spelt) for simplify in (str, _with_stars, _outer_folders, _word_by_word)]
    for name, text in wanted[runs[0].source].items():
        each_word = "_".join([f"{{{name}}}"] * (text.count("_") + 1))
        forms += [form.replace(f"{{{name}}}", each_word) for form in forms if "_" in text]
    return next((text for text in forms if _gives(text, wanted)), None)


def _in_path(run: Run) -> dict[str, str]:
    config = run.config or ""
    for heading in reversed(run.headings):
        title = words.without_label(words.unmarked(heading, frozenset(run.loads)))
        config = config.removesuffix(title).removesuffix("_") if title else config
    benchmark = run.benchmark if run.benchmark and run.benchmark in run.source else None
    fields = {"machine": run.machine, "benchmark": benchmark, "config": config}
    return {name: text for name, text in fields.items() if text}


def _with_fields(run: Run, fields: dict[str, str]) -> str:
    def field(match: re.Match[str]) -> str:
        name = next(name for name, text in match.groupdict().items() if text)
        if not words.is_mark(match, run.loads):
            return match[0]
        return match[0].replace(match[name], f"{{{name.rstrip('_')}}}")

    text = re.sub("[{}]", "*", run.source)
    for name, value in fields.items():
        for piece in [value] if words.has_name(text, value) else value.split("_"):
            text = words.name_pattern(piece).sub(f"{{{name}}}", text, 1)
    return re.sub(r"(?<![^-/_.])\d+(?=\.\w+$)", "{repeat}", words.MARK.sub(field, text))


def _with_stars(text: str) -> str:
    """All but the fields of the set-up, and the marks beside them, as *."""
    fields = r"([-_.]?\{(?:machine|config|benchmark)\}[-_.]?|/)"
    pieces = re.split(fields, words.stem(text))
    return "".join(piece if at % 2 or not piece else "*" for at, piece in enumerate(pieces))


def _word_by_word(text: str) -> str:
    return re.sub(r"(\{\w+\})|[^-_./{}]+", lambda word: word[1] or "*", words.stem(text))


def _outer_folders(text: str) -> str:
    return re.sub(r"(?:/\*)+$", "/**", _with_stars(text))


def _gives(text: str, wanted: dict[str, dict[str, str]]) -> bool:
    try:
        template = Template(text)
    except LogError:
        return False
    for source, fields in wanted.items():
        found = template.fit(source) or {}
        if fields != {name: found[name] for name in FIELDS[:3] if name in found}:
            return False
    return True
