"""Text that can be shown in another language.

Text stays English while an analysis runs, so that no selection or join depends on the language.
A `Message` is translated when it is shown, from the gettext catalogues `cpulab/*/locale/LANG/*.po`.
Any other text is data, such as a machine's name, and stays as it is.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from numbers import Real
from pathlib import Path
from string import Formatter
from typing import Any, Self

LANGUAGES = ("en", "zh")

Rewrite = Callable[[str], str]

_PACKAGE = Path(__file__).parents[1]
_FIELD = re.compile(r"\{[^{}]*\}")
# A plain word. Acronyms, short units, file names and identifiers read the same in any language.
_WORD = re.compile(
    r"(?<![\w./-])(?:[A-Za-z][a-z]{2,}(?:-[a-z]+)?|a[st]|by|i[fns]|o[fnr]|to|vs)(?![\w/-]|\.\w)"
)
# A template sets a Latin name apart with spaces, which a Chinese one does not want.
_NEEDLESS_SPACE = re.compile(r"(?<=。) |(?<=[\u4e00-\u9fff）]) (?=[\u4e00-\u9fff])")
_KEPT_SPACE = "\u2800"  # a blank that stands for a space within a user's own Chinese name


class Message(str):
    """English text that keeps its template and values. pandas keeps them only as dtype `object`.

    `shape`, such as breaking into lines, is applied last, in any language.
    """

    template: str
    values: dict[str, Any]
    shape: Rewrite

    def __new__(cls, template: str, values: dict[str, Any], shape: Rewrite = str) -> Self:
        message = super().__new__(cls, shape(_fill(template, values)))
        message.template, message.values, message.shape = template, values, shape
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.template, self.values, self.shape)

    def __str__(self) -> str:
        return self  # matplotlib stores `str(text)`


def tr(template: str, /, **values: object) -> str:
    """`template.format(**values)`, which an exported figure or table can still translate.

    A value is translated too only if it came from `tr`.
    """
    return Message(template, values)


def join(separator: str, parts: Iterable[str | None]) -> str:
    """`separator.join` of the parts that are not empty, each of which is translated apart."""
    texts = {f"part{n}": part for n, part in enumerate(parts) if part}
    if len(texts) < 2:
        return next(iter(texts.values()), "")
    template = "{separator}".join(f"{{{name}}}" for name in texts)
    return tr(template, separator=phrase(separator), **texts)


def phrase(text: str) -> str:
    """Fixed words, such as a column's heading, as a `Message`."""
    if isinstance(text, Message):
        return text
    return tr(str(text).replace("{", "{{").replace("}", "}}"))


def _rewritten(text: str, look_up: Rewrite, on_data: Rewrite) -> str:
    """The text made again, with `look_up` applied to its templates and `on_data` to the rest."""
    if not isinstance(text, Message):
        return on_data(text)
    fields = Formatter().parse(text.template)
    verbatim = {name for _, name, spec, conversion in fields if conversion or spec == "code"}
    inner = {
        name: _rewritten(value, look_up, on_data)
        for name, value in text.values.items()
        if isinstance(value, str) and name not in verbatim
    }
    return text.shape(_fill(look_up(text.template), text.values | inner))


def translate(text: str, lang: str, *, with_data: bool = False, escape: Rewrite = str) -> str:
    """A `Message` in that language, as far as the catalogues have it; `escape` is for its data.

    `with_data`, plain text is known to be cpulab's own, and is looked up whole or as a list.
    """
    entries = catalogue(lang)

    def look_up(words: str) -> str:
        parts = words.split(", ") if with_data and words not in entries else [words]
        comma = entries[", "] if entries.keys() & parts else ", "
        return comma.join(entries.get(part, part) for part in parts)

    def on_data(words: str) -> str:
        return look_up(words) if with_data else _NEEDLESS_SPACE.sub(_KEPT_SPACE, escape(words))

    result = _rewritten(text, look_up, on_data)
    return (_NEEDLESS_SPACE.sub("", result) if entries else result).replace(_KEPT_SPACE, " ")


def messages(texts: Iterable[str], *, with_data: bool = False) -> list[str]:
    """The catalogue entries that these texts need; `with_data`, their values' too."""
    noted: dict[str, str] = {}

    def note(text: str) -> str:
        return noted.setdefault(text, text)

    for text in texts:
        _rewritten(phrase(text), note, note if with_data else str)
    return [message for message in noted if _words(message)]


def untranslated(needed: Iterable[str], lang: str = "zh") -> list[str]:
    """Those of these `messages` that have no entry, whole or part by part."""
    entries = catalogue(lang)

    def is_known(part: str) -> bool:
        return part in entries or all(entries.get(word) == word for word in _words(part))

    lacking = (message for message in dict.fromkeys(needed) if message not in entries)
    return [message for message in lacking if not all(map(is_known, message.split(", ")))]


class _MessageFormatter(Formatter):
    """Writes a negative number with a minus sign, as the axes do, and not with a hyphen."""

    def format_field(self, value: object, format_spec: str) -> str:
        if format_spec == "code":  # Markdown's, between more backticks than it has itself
            code = " ".join(str(value).splitlines())
            fence = "`" * (code.count("`") + 1)
            return f"{fence} {code} {fence}" if "`" in code else f"`{code}`"
        text = format(value, format_spec)
        return text.replace("-", "−") if isinstance(value, Real) else text


def _fill(template: str, values: dict[str, Any]) -> str:
    return _MessageFormatter().vformat(template, list(values.values()), values)


def _words(message: str) -> list[str]:
    return _WORD.findall(_FIELD.sub(" ", message))


def catalogue_paths(lang: str) -> list[Path]:
    return sorted(_PACKAGE.glob(f"*/locale/{lang}/*.po"))


@cache
def catalogue(lang: str) -> dict[str, str]:
    """Every translated message. Where two files have one, the first in order of path wins."""
    entries: dict[str, str] = {}
    for path in reversed(catalogue_paths(lang)):
        from babel.messages.pofile import read_po  # slow to import, and English has no catalogue

        with path.open("rb") as file:
            entries |= {str(m.id): str(m.string) for m in read_po(file) if m.id and m.string}
    return entries
