"""The style and the language in which figures and tables are shown and saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from cpulab.text.language import LANGUAGES, translate

STYLES = ("paper", "slides", "dark")


class Appearance(NamedTuple):
    style: str
    lang: str


_chosen = Appearance("paper", "en")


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
    """The text in the language in use."""
    return translate(text, _chosen.lang)
