"""Gives a result `plot()` and a picture in notebooks, without its layer knowing how anything is drawn."""

from functools import singledispatch
from typing import Any

from tdtui.base.files import PathLike


@singledispatch
def sheet_of(result: object, **options: Any) -> Any:
    """`tdtui.figures.sheets`, which the API imports, registers each kind of result."""
    raise TypeError(f"a {type(result).__name__} has no figure")


class Plottable:
    def plot(self, path: PathLike | None = None, **options: Any) -> Any:
        """Returns a matplotlib figure, and writes it to `path` if one is given: .png, .svg or .pdf."""
        return sheet_of(self, **options).plot(path)

    def _repr_html_(self) -> str:
        return sheet_of(self).html()
