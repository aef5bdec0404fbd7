"""A dialog of settings, each of which takes effect as soon as it is changed."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tdtui.base.errors import InputError
from tdtui.base.option import Option, shown
from tdtui.ui.toolkit.canvas import Canvas, Line
from tdtui.ui.toolkit.dialogs import Dialog, moved, scrolled
from tdtui.ui.toolkit.view import Hint, Host

WIDTH = 44
_FRACTIONS = (
    0,
    0.001,
    0.005,
    0.01,
    0.02,
    0.05,
    *(tenth / 10 for tenth in range(1, 10)),
    0.95,
    0.99,
    0.999,
    0.9999,
    1,
    2,
    5,
    10,
)
_COUNTS = (0, *(factor * 10**power for power in range(12) for factor in (1, 2, 5)))
_AMOUNTS = (-100, -10, -5, -1, -0.5, -0.1, -0.04, 0, 0.5, 1, 5, 10, 100)


class Field(NamedTuple):
    option: Option
    value: Any
    note: str = ""
    by_one: bool = False
    """Whether a whole number goes up and down by one, and not through 1, 2, 5, 10."""


def nudged(option: Option, value: Any, direction: int, by_one: bool = False) -> Any:
    """The next usual value up or down."""
    if option.kind is bool:
        return not value
    if option.choices:
        return option.choices[(option.choices.index(value) + direction) % len(option.choices)]
    ladder: Sequence[float] = _AMOUNTS if option.low < 0 else _FRACTIONS
    if option.kind is int:
        ladder = (value - 1, value + 1) if by_one else _COUNTS
    rungs = [
        rung for rung in ladder if option.low <= rung <= option.high and not (option.above_low and rung == option.low)
    ]
    return option.kind(next((rung for rung in rungs[::direction] if (rung - value) * direction > 0), value))


class Form(Dialog):
    def __init__(
        self,
        shell: Host,
        title: str,
        fields: Callable[[], list[Field]],
        apply: Callable[[str, Any], object],
        first: str = "",
    ) -> None:
        super().__init__(shell, title)
        self.fields, self.apply = fields, apply
        self.selected = next((place for place, field in enumerate(fields()) if field.option.name == first), 0)

    def press(self, key: str) -> bool:
        fields = self.fields()
        option, value, _, by_one = fields[min(self.selected, len(fields) - 1)]
        free_text = option.kind is str and not option.choices
        move = "" if self.text and key in ("home", "end") else key
        leaving = moved(self.selected, move, len(fields)) != self.selected
        try:
            if key == "escape" and (self.text or self.error):
                self._clear()
            elif key == "escape" or (key == "enter" and not self.text):
                self.close()
            elif self.text and (key == "enter" or leaving):
                self.apply(option.name, self.text if free_text else option.check(self.text))
                self._clear()
            elif key in ("left", "right") and not (free_text or self.text):
                self._clear()
                self.apply(option.name, nudged(option, value, 1 if key == "right" else -1, by_one))
            elif leaving:
                self._clear()
            else:
                self.type(key)
        except InputError as error:
            self.error = str(error)
            self.entry.select_all()
            return True
        names = [field.option.name for field in self.fields()]
        self.selected = moved(names.index(option.name) if option.name in names else 0, move, len(names))
        return True

    def _clear(self) -> None:
        self.entry.clear()
        self.error = ""

    def paint(self, canvas: Canvas) -> None:
        fields = self.fields()
        selected = min(self.selected, len(fields) - 1)
        room = max(len(field.option.flag) for field in fields)
        advice = [] if self.error else canvas.wrap([(fields[selected].option.help, "dim")], WIDTH - 4)
        lines: list[Line] = []
        for place in scrolled(selected, len(fields), canvas.height - 3 - max(3, len(advice))):
            option, value, note, _ = fields[place]
            name, text = f"{option.flag[2:]:<{room - 1}}", f"{value:.6g}" if type(value) is float else shown(value)
            if place != selected:
                lines.append([(name, ""), (f"  {text:<9} ", "bold"), (note, "dim")])
            elif self.text:
                lines.append([(f"{name}  ", "selected"), *self.entry.shown(canvas, WIDTH - room - 6, "selected")])
            else:
                lines.append([(f"{name}{f'◀ {text} ▶':<11} {note}", "selected")])
        padding: list[Line] = [[]] * (0 if self.error else 3 - len(advice))
        self.box(canvas, WIDTH, [*lines, [], *advice, *padding], f"{selected + 1} of {len(fields)}", right=True)

    def hints(self) -> list[Hint]:
        return [
            ("↑↓", "choose"),
            ("←→", "change"),
            ("0-9", "type a value"),
            ("enter", "set" if self.text else "done"),
            ("esc", "back"),
        ]
