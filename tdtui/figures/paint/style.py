"""Colours, dashes and type that survive grey print and colour blindness."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import colormaps, font_manager, style
from matplotlib.colors import ListedColormap

# Okabe and Ito's colours, in an order in which neighbours also differ in lightness.
_COLOURS = ("#0072b2", "#e69f00", "#000000", "#cc79a7", "#009e73", "#d55e00", "#56b4e9")
_DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1.2)), (0, (6, 1.5, 1, 1.5)), (0, (2, 2)))
_MARKERS = "os^Dv<>PX*ph"
_FONTS = ("DejaVu Sans", "Noto Sans", "Noto Sans CJK JP", "Hiragino Sans", "Arial Unicode MS", "Microsoft YaHei")

INK, GREY = "#1a1a1a", "#666666"
HEAT = ListedColormap(colormaps["GnBu"].resampled(256)(range(22, 180)))
"""It darkens steadily, and stays light enough to write on in black."""
_drawing = threading.RLock()


def colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def line(place: int, marked: bool = False) -> dict[str, Any]:
    marker = {"marker": _MARKERS[place % len(_MARKERS)], "markersize": 4} if marked else {}
    return {"color": colour(place), "linestyle": _DASHES[place % len(_DASHES)], "linewidth": 1.6, **marker}


@contextmanager
def styled() -> Iterator[None]:
    """Whatever the user's matplotlibrc says, and with a dollar sign in a name no start of a formula."""
    installed = set(font_manager.get_font_names())
    own = {
        "text.parse_math": False,
        "font.family": [*(name for name in _FONTS if name in installed), "sans-serif"],
        "font.size": 10,
        "axes.titlesize": 11,
        "axes.unicode_minus": False,
        "legend.fontsize": 9,
        "legend.frameon": False,
        "legend.handlelength": 3,
        "svg.fonttype": "none",
        "svg.hashsalt": "tdtui",
        "pdf.fonttype": 42,
    }
    with _drawing, style.context(["default", own]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield
