"""A figure as data: panels under a title and the settings, over a caption."""

import base64
import html
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, replacing, user_path
from tdtui.base.text import printable
from tdtui.figures.panels import Panel

if TYPE_CHECKING:
    from tdtui.figures.paint.page import Page

KINDS = ("png", "svg", "pdf")


def kind_of(path: PathLike, kinds: Collection[str] = KINDS) -> str:
    """The format that a path's ending names."""
    kind = user_path(path).suffix[1:].lower()
    if kind not in kinds:
        raise InputError(f"cannot draw into {path}: its name must end in {' or '.join(f'.{each}' for each in kinds)}")
    return kind


@dataclass(frozen=True)
class Sheet:
    title: str
    settings: Sequence[str]
    rows: Sequence[Sequence[Panel]]
    caption: Sequence[str] = ()
    numbers: Sequence[Sequence[str]] = ()
    """A table, headings first, which a notebook shows under the picture."""
    film: Callable[[PathLike], None] | None = None
    """Writes a greedy episode as a GIF."""

    def plot(self, path: PathLike | None = None) -> "Page":
        """The matplotlib figure. It is also written to `path`, if one is given."""
        kind = "" if path is None else kind_of(path, [*KINDS, "gif"] if self.film else KINDS)
        from tdtui.figures.paint.page import paint_page

        settings, caption = [*map(printable, self.settings)], [*map(printable, self.caption)]
        page = paint_page(printable(self.title), settings, self.rows, caption)
        if path is not None and self.film and kind == "gif":
            self.film(path)
        elif path is not None:
            with replacing(path) as file:
                page.write(file, kind)
        return page

    def html(self) -> str:
        picture = base64.b64encode(self.plot()._repr_png_()).decode()
        rows = "".join(f"<tr>{''.join(f'<td>{html.escape(cell)}</td>' for cell in row)}</tr>" for row in self.numbers)
        told = html.escape(" ".join([f"{self.title}.", *self.caption]))
        return f'<img alt="{told}" src="data:image/png;base64,{picture}">' + (f"<table>{rows}</table>" if rows else "")
