"""The style and the language in which figures and tables are shown and saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from cpulab.text.language import LANGUAGES, phrase, translate

STYLES = ("paper", "slides", "dark")


class Appearance(NamedTuple):
    style: str
    lang: str


_chosen = Appearance("paper", "en")
# Set while `show` displays something in which every word is cpulab's own.
translates_data = ContextVar("translates_data", default=False)


def current() -> Appearance:
    return _chosen


def use(*, style: str | None = None, lang: str | None = None) -> None:
    """Show and save all that follows in a style (paper, slides, dark) and a language (en, zh)."""
    global _chosen
    for name, value, choices in (("style", style, STYLES), ("lang", lang, LANGUAGES)):
        if value is not None and value not in choices:
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    _chosen = Appearance(style or _chosen.style, lang or _chosen.lang)


@contextmanager
def using(*, style: str | None = None, lang: str | None = None) -> Iterator[None]:
    """`use`, until the end of a `with` block."""
    before = _chosen
    use(style=style, lang=lang)
    try:
        yield
    finally:
        use(style=before.style, lang=before.lang)


def translated(text: str) -> str:
    """A `Message`, or fixed words such as a title, in the language in use."""
    return translated_data(phrase(text))


def translated_data(text: str) -> str:
    """A cell or a label in the language in use: as it is, unless it is a `Message`."""
    return translate(text, _chosen.lang, with_data=translates_data.get())
