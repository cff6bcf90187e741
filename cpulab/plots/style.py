"""The style sheet and its fonts, applied while drawing so that a user's own settings stay."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager

INK = "#333333"
MUTED = "#666666"
SMALL = 8.5
LINE_HEIGHT = 0.15  # inches that a line of text needs
# The label of a text that stands on a bar or a cell, and so keeps its colour in the dark style.
ON_FILL = "_on fill"

_SHEET = matplotlib.rc_params_from_file(
    Path(__file__).with_name("cpulab.mplstyle"), use_default_template=False
)
_LATIN_FAMILY, *_CJK_FAMILIES = _SHEET["font.family"]
_CJK_FILES = ("notosanscjk-regular", "notosanscjk-bold", "sourcehansans", "wqy-")


@contextmanager
def styled() -> Iterator[None]:
    """Draw in cpulab's style; also a decorator."""
    # Not `rc_context`. The first figure loads the backend, and that would undo its settings too:
    # a notebook would then show no later figure by itself.
    before = {name: matplotlib.rcParams[name] for name in _SHEET}
    matplotlib.rcParams.update({**_SHEET, "font.family": font_families()})
    try:
        with warnings.catch_warnings():
            # Measuring text repeats this for every glyph; saving the figure says it once.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            yield
    finally:
        matplotlib.rcParams.update(before)


@cache
def font_families() -> list[str]:
    """DejaVu Sans, then a font for Chinese if there is one."""
    logging.getLogger(font_manager.__name__).addFilter(_is_worth_logging)
    if not _installed_cjk():
        # matplotlib's list of fonts is a cache, which misses any installed since it was made.
        for path in sorted(font_manager.findSystemFonts()):
            if Path(path).name.lower().startswith(_CJK_FILES):
                font_manager.fontManager.addfont(path)
    return [_LATIN_FAMILY, *_installed_cjk()[:1]]


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """False for the warning that a Chinese font has no bold, which even English text would get."""
    message = record.getMessage()
    return not ("font weight" in message and any(name in message for name in _CJK_FAMILIES))


def _installed_cjk() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [family for family in _CJK_FAMILIES if family in installed]
