"""The style sheet and its fonts, applied while drawing so that a user's own settings stay."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import matplotlib.style
from matplotlib import font_manager

INK = "#333333"
MUTED = "#666666"
SMALL = 8.5

_SHEET = Path(__file__).with_name("cpulab.mplstyle")
_CJK_FAMILIES = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Noto Sans SC",
    "Source Han Sans SC",
    "WenQuanYi Zen Hei",
    "WenQuanYi Micro Hei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "Arial Unicode MS",
    "Droid Sans Fallback",
)
_CJK_FILES = ("notosanscjk-regular", "sourcehansans", "wqy-")


@contextmanager
def styled() -> Iterator[None]:
    """Draw in cpulab's style; also a decorator."""
    with (
        matplotlib.style.context([_SHEET, {"font.family": font_families()}]),
        warnings.catch_warnings(),
    ):
        # Measuring text repeats this for every glyph; saving the figure says it once, helpfully.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@cache
def font_families() -> list[str]:
    if not _installed_cjk():
        # matplotlib's list of fonts is a cache, which misses any installed since it was made.
        for path in sorted(font_manager.findSystemFonts()):
            if Path(path).name.lower().startswith(_CJK_FILES):
                font_manager.fontManager.addfont(path)
    return ["DejaVu Sans", *_installed_cjk()[:1]]


def _installed_cjk() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [family for family in _CJK_FAMILIES if family in installed]
