"""Mask the secrets in finished tables, and number the hidden values."""

import json
import shlex
from collections.abc import Mapping

import pandas as pd

from cpulab_parsers.shell import masking
from cpulab_parsers.shell.words import ASSIGNMENT, split, unquote
from cpulab_parsers.tables.frames import as_text

_WORD_LISTS = ("words", "workload", "launchers", "environment")
_QUOTING = {
    "runs": ("command", *_WORD_LISTS),
    "perf_runs": ("target",),
    "redis_benchmark": ("test",),
    "diagnostics": ("message",),
}


def mask_tables(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Return the tables masked by today's rules, as a stored folder may not be.

    Hidden values become `***1`, `***2` and so on, in the order in which the tables first have them.
    """
    commands = tables["runs"]["command"].cat.categories
    known = tuple({secret: None for command in commands for secret in masking.secrets_in(command)})
    numbers: dict[str, int] = {}

    def masked(text: str, column: str) -> str:
        if column in _WORD_LISTS:
            typed = " ".join(map(_quoted, json.loads(text)))
            if (shown := masking.mask(typed)) != typed:
                text = json.dumps(list(map(unquote, split(shown))), ensure_ascii=False)
        else:
            text = masking.mask(text, () if column == "command" else known)
        if column == "message":  # it may be cut inside a tag, and tells no runs apart
            return masking.TAGGED.sub(masking.MASK, text)
        return masking.TAGGED.sub(
            lambda tag: f"***{numbers.setdefault(tag[0], len(numbers) + 1)}", text
        )

    result = dict(tables)
    for name, columns in _QUOTING.items():
        for column in columns if len(result[name]) else ():
            cells = result[name][column]
            texts = {text: masked(text, column) for text in cells.dropna().unique()}
            if any(text != new for text, new in texts.items()):
                result[name] = result[name].assign(**{column: as_text(cells.map(texts))})
    return result


def _quoted(word: str) -> str:
    name, equals, value = word.partition("=") if ASSIGNMENT.fullmatch(word) else ("", "", word)
    return name + equals + shlex.quote(value)
