"""The words of figures and tables in another language.

Text stays English while an analysis runs, so that no selection or join depends on the language.
It is translated on the way out, from the gettext catalogues `cpulab/*/locale/LANG/*.po`.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from numbers import Real
from pathlib import Path
from string import Formatter

LANGUAGES = ("en", "zh")

Lookup = Callable[[str], str]
# Makes a text again, given one function for its template and one for the texts inside it.
Recipe = Callable[[Lookup, Lookup], str]

_PACKAGE = Path(__file__).parents[1]
_FIELD = re.compile(r"\{[^{}]*\}")
# A plain word. Acronyms, short units, file names and identifiers read the same in any language.
_WORD = re.compile(
    r"(?<![\w./-])(?:[A-Za-z][a-z]{2,}(?:-[a-z]+)?|a[st]|by|i[fns]|o[fnr]|to|vs)(?![\w/-]|\.\w)"
)
# A template sets a Latin name apart with spaces, which a Chinese one does not want.
_NEEDLESS_SPACE = re.compile(r"(?<=。) |(?<=[\u4e00-\u9fff）]) (?=[\u4e00-\u9fff])")

# By finished text, because pandas and matplotlib keep a string's characters and nothing else.
_recipes: dict[str, Recipe] = {}
machine_names: set[str] = set()  # never translated


class Message(str):
    """English text that keeps its template and values, so that it can be shown in any language."""

    recipe: Recipe


class _Signed(Formatter):
    """Writes a negative number with a minus sign, as the axes do, and not with a hyphen."""

    def format_field(self, value: object, format_spec: str) -> str:
        text = format(value, format_spec)
        return text.replace("-", "−") if isinstance(value, Real) else text


def tr(template: str, /, **values: object) -> str:
    """`template.format(**values)`, which an exported figure or table can still translate.

    Values that are text are translated too, except in a field written as `{name!s}`.
    """
    verbatim = {name for _, name, _, conversion in Formatter().parse(template) if conversion}

    def recipe(look_up: Lookup, inner: Lookup) -> str:
        texts = {k: inner(v) for k, v in values.items() if isinstance(v, str) and k not in verbatim}
        return _Signed().format(look_up(template), **values | texts)

    return made_by(recipe)


def join(separator: str, parts: Iterable[str | None]) -> str:
    """`separator.join` of the parts that are not empty, each of which is translated apart."""
    texts = [part for part in parts if part]
    if len(texts) == 1:
        return texts[0]
    return made_by(lambda look_up, inner: look_up(separator).join(map(inner, texts)))


def made_by(recipe: Recipe) -> Message:
    """The recipe's English text, remembered so that `translate` can make it again."""
    text = Message(recipe(str, str))
    text.recipe = recipe
    _recipes.setdefault(text, recipe)
    return text


def translate(text: str, lang: str) -> str:
    """The text in that language, as far as the catalogues have it."""
    if lang == "en":
        return text
    return _NEEDLESS_SPACE.sub("", _remake(text, lambda message: _look_up(message, lang)))


def messages(texts: Iterable[str]) -> list[str]:
    """The catalogue entries that these texts need."""
    found: dict[str, str] = {}
    for text in texts:
        _remake(text, lambda message: found.setdefault(message, message))
    return [message for message in found if _words(message) and message not in machine_names]


def untranslated(needed: Iterable[str], lang: str = "zh") -> list[str]:
    """Those of these `messages` that the catalogues lack."""
    return [message for message in dict.fromkeys(needed) if not _is_known(message, lang)]


def _remake(text: str, look_up: Lookup, within: tuple[str, ...] = ()) -> str:
    if isinstance(text, Message):
        return text.recipe(look_up, lambda part: _remake(part, look_up, (*within, text)))
    if text in _recipes and text not in within:
        return _recipes[text](look_up, lambda part: _remake(part, look_up, (*within, text)))
    first, comma, rest = text.partition(", ")
    if comma and first in machine_names and text not in machine_names:
        return look_up(first) + look_up(comma) + _remake(rest, look_up, within)
    return look_up(text)


def _look_up(message: str, lang: str) -> str:
    entries = catalogue(lang)
    if message not in entries and ", " in message and _is_known(message, lang):
        return entries[", "].join(entries.get(part, part) for part in message.split(", "))
    return entries.get(message, message)


def _is_known(message: str, lang: str) -> bool:
    """Whether it has an entry, or is a list of parts that have one or hold only names."""
    entries = catalogue(lang)
    return message in entries or all(
        part in entries or all(entries.get(word) == word for word in _words(part))
        for part in message.split(", ")
    )


def _words(message: str) -> list[str]:
    return _WORD.findall(_FIELD.sub(" ", message))


def catalogue_paths(lang: str) -> list[Path]:
    return sorted(_PACKAGE.glob(f"*/locale/{lang}/*.po"))


@cache
def catalogue(lang: str) -> dict[str, str]:
    """Every translated message. Where two files have one, the first in order of path wins."""
    from babel.messages.pofile import read_po

    entries: dict[str, str] = {}
    for path in reversed(catalogue_paths(lang)):
        with path.open("rb") as file:
            entries |= {str(m.id): str(m.string) for m in read_po(file) if m.id and m.string}
    return entries
