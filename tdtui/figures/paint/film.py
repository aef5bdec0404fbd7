"""Draws an agent moving over a map that is painted only once."""

from collections.abc import Sequence
from typing import IO

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from tdtui.figures.layouts import Layout
from tdtui.figures.paint.maps import ROUTES, paint_route
from tdtui.figures.paint.page import Page
from tdtui.figures.paint.style import INK, styled
from tdtui.figures.panels import Route

DPI = 90
STEP_MS, LONGEST_MS, REST_MS = 400, 12_000, 2_000


def frames(page: Page, layout: Layout, moments: Sequence[tuple[Sequence[int], str]]) -> list[Image.Image]:
    """Each moment is the states so far and a caption."""
    pictures = []
    with styled():
        page.set_dpi(DPI)
        canvas, axes, caption = FigureCanvasAgg(page), page.axes[0], page.texts[-1]
        canvas.draw()  # type: ignore[no-untyped-call]
        blank = canvas.copy_from_bbox(page.bbox)  # type: ignore[no-untyped-call]
        points = axes.bbox.width / layout.shape[1] * 72 / DPI
        for states, said in moments:
            canvas.restore_region(blank)  # type: ignore[no-untyped-call]
            here = layout.columns[states[-1]], layout.rows[states[-1]]
            size = np.clip(0.5 * points, 7, 30)
            (agent,) = axes.plot(*here, "o", markersize=size, color=ROUTES[0], markeredgecolor=INK)
            caption.set_text(said)
            for artist in (paint_route(axes, layout, Route(states, ""), points), agent, caption):
                page.draw_artist(artist)
            drawn = Image.fromarray(np.asarray(canvas.buffer_rgba()))  # type: ignore[no-untyped-call]
            pictures.append(drawn.convert("RGB").quantize(255, Image.Quantize.FASTOCTREE))
    return pictures


def write_gif(file: IO[bytes], pictures: Sequence[Image.Image]) -> None:
    step = min(STEP_MS, LONGEST_MS // len(pictures))
    durations = [*[step] * (len(pictures) - 1), REST_MS]
    pictures[0].save(file, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0)
