"""Small dialogs: pick from a list, type a line, say yes or no."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tdtui.base.errors import InputError
from tdtui.base.files import check_writable, user_path
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.ui.toolkit.view import Hint, Host, View


class Choice(NamedTuple):
    label: str
    detail: str
    value: Any


class Dialog(View):
    is_dialog = True

    def __init__(self, shell: Host, title: str, suggestion: str = "") -> None:
        # Textual reads its settings when it is first imported, which must come after the launch has made them.
        from tdtui.ui.toolkit.entry import Entry

        super().__init__(shell)
        self.title, self.entry, self.error = title, Entry(suggestion), ""

    @property
    def text(self) -> str:
        return self.entry.value

    def type(self, key: str) -> bool:
        """Returns whether the text changed."""
        before = self.text
        if self.entry.press(key):
            self.error = ""
        return self.text != before

    def paste(self, text: str) -> None:
        self.entry.put(text)

    def attempt(self, action: Callable[[], object]) -> None:
        """Closes and acts. If the input is refused, opens again with it still there."""
        self.close()
        try:
            action()
        except InputError as error:
            self.error = str(error)
            self.shell.show_view(self)

    def box(self, canvas: Canvas, width: int, lines: Sequence[Line], note: str = "", right: bool = False) -> Rect:
        """Draws the dialog with any error beneath its lines, and returns where the lines are."""
        width = min(width, canvas.width)
        errors = canvas.wrap([(self.error, "bad")], width - 4)[:5] if self.error else []
        rows = [*lines[: canvas.height - 2 - len(errors)], *errors]
        x = canvas.width - width if right else (canvas.width - width) // 2
        rect = Rect(x, (canvas.height - len(rows) - 2) // 3, width, len(rows) + 2)
        canvas.fill(rect)
        canvas.frame(rect, self.title, True, note)
        for y, line in enumerate(rows, rect.y + 1):
            if line and line[0][1] == "selected":
                canvas.fill(Rect(x + 1, y, width - 2, 1), "selected")
            canvas.line(x + 2, y, line, x + width - 2)
        canvas.urgent.append(rect)
        return rect.inner

    def typed(self, canvas: Canvas, width: int, placeholder: str = "") -> Line:
        return [("> ", "accent"), *self.entry.shown(canvas, width - 7), ("" if self.text else placeholder, "dim")]


def scrolled(selected: int, count: int, rows: int) -> range:
    top = max(0, min(selected - rows // 2, count - rows))
    return range(top, min(count, top + rows))


def moved(selected: int, key: str, count: int) -> int:
    step = {"up": -1, "down": 1, "tab": 1, "shift+tab": -1}.get(key)
    jump = {"pageup": selected - 10, "pagedown": selected + 10, "home": 0, "end": count}.get(key, selected)
    return (selected + step) % count if step and count else max(0, min(jump, count - 1))


class Picker(Dialog):
    """A list that typing narrows. With `ticked`, space ticks several; with `other`, any text can be given."""

    def __init__(
        self,
        shell: Host,
        title: str,
        choices: Sequence[Choice],
        on_pick: Callable[[Any], object],
        current: Any = None,
        other: str = "",
        ticked: Sequence[Any] | None = None,
    ) -> None:
        super().__init__(shell, title)
        self.choices, self.on_pick, self.other = choices, on_pick, other
        self.ticked = None if ticked is None else list(ticked)
        self.selected = next((place for place, choice in enumerate(choices) if choice.value == current), 0)

    def matches(self) -> list[Choice]:
        wanted = self.text.strip().lower()
        found = [choice for choice in self.choices if wanted in f"{choice.label} {choice.detail}".lower()]
        found.sort(
            key=lambda each: (
                each.label.lower() != wanted,
                not each.label.lower().startswith(wanted),
                wanted not in each.label.lower(),
            )
        )
        if self.other and wanted and all(choice.label.lower() != wanted for choice in found):
            found.append(Choice(self.text.strip(), self.other, self.text.strip()))
        return found

    def paste(self, text: str) -> None:
        super().paste(text)
        self.selected = 0

    def press(self, key: str) -> bool:
        matches = self.matches()
        if not (self.text and key in ("home", "end")):
            self.selected = moved(self.selected, key, len(matches))
        value = matches[self.selected].value if matches else None
        if key == "escape":
            self.close()
        elif key == "space" and self.ticked is not None:
            if matches:
                self._tick(self.ticked, matches[self.selected])
        elif key == "enter" and matches:
            picked = value
            if self.ticked is not None:
                picked = list(dict.fromkeys([*self.ticked, value])) if self.text or not self.ticked else self.ticked
            self.attempt(lambda: self.on_pick(picked))
        elif self.type(key):
            self.selected = 0
        return True

    def _tick(self, ticked: list[Any], choice: Choice) -> None:
        if choice.value in ticked:
            ticked.remove(choice.value)
        else:
            ticked.append(choice.value)
        if choice not in self.choices:
            self.choices = [*self.choices, choice]
        self.entry.clear()
        self.selected = self.choices.index(choice)

    def paint(self, canvas: Canvas) -> None:
        matches = self.matches()
        room = min(48, max((canvas.measure(choice.label) for choice in self.choices), default=0)) + 2
        width = min(
            canvas.width, max(50, room + max((canvas.measure(each.detail) for each in self.choices), default=0) + 10)
        )
        rows = min(max(1, len(self.choices)), canvas.height - (6 if self.error else 3))
        lines = [self.typed(canvas, width, f" type to narrow, or {self.other}" if self.other else " type to narrow")]
        for place in scrolled(self.selected, len(matches), rows):
            label, detail, value = matches[place]
            tick = "" if self.ticked is None else "[x] " if value in self.ticked else "[ ] "
            inks = ("selected", "selected") if place == self.selected else ("", "dim")
            lines.append([(f"{tick}{label}{' ' * max(1, room - canvas.measure(label))}", inks[0]), (detail, inks[1])])
        if not matches:
            lines.append([("Nothing matches.", "dim")])
        lines += [[]] * (rows + 1 - len(lines))
        self.box(canvas, width, lines, f"{self.selected + 1} of {len(matches)}" if len(matches) > rows else "")

    def hints(self) -> list[Hint]:
        tick = [] if self.ticked is None else [("space", "tick")]
        return [("↑↓", "choose"), *tick, ("enter", "pick"), ("esc", "back")]


class Prompt(Dialog):
    def __init__(self, shell: Host, title: str, advice: str, text: str, on_enter: Callable[[str], object]) -> None:
        super().__init__(shell, title, text)
        self.advice, self.on_enter = advice, on_enter

    def press(self, key: str) -> bool:
        if key == "escape":
            self.close()
        elif key == "enter":
            self.attempt(lambda: self.on_enter(self.text.strip()))
        else:
            self.type(key)
        return True

    def paint(self, canvas: Canvas) -> None:
        width = min(canvas.width, 68)
        self.box(canvas, width, [*canvas.wrap([(self.advice, "dim")], width - 4), [], self.typed(canvas, width)])

    def hints(self) -> list[Hint]:
        edit = [] if self.entry.selection.is_empty else [("→", "edit the suggestion")]
        return [("enter", "done"), *edit, ("esc", "back")]


class Confirm(Dialog):
    def __init__(self, shell: Host, question: str, on_yes: Callable[[], object]) -> None:
        super().__init__(shell, "Are you sure?")
        self.question, self.on_yes = question, on_yes

    def press(self, key: str) -> bool:
        if key in ("y", "Y"):
            self.attempt(self.on_yes)
        elif key in ("n", "N", "escape"):
            self.close()
        return True

    def paint(self, canvas: Canvas) -> None:
        answers = [("y", "key"), (" yes   ", ""), ("n", "key"), (" no", "")]
        self.box(canvas, 60, [*canvas.wrap(self.question, min(60, canvas.width) - 4)[-6:], [], answers])

    def hints(self) -> list[Hint]:
        return [("y", "yes"), ("n", "no")]


def ask_to_write(shell: Host, what: str, suggestion: str, write: Callable[[str], object], note: str = "") -> None:
    """Asks for a file name, and for leave before replacing a file."""
    suffix = user_path(suggestion).suffix

    def finish(path: str) -> None:
        write(path)
        shell.say(f"Saved {what} to {path}. {note}", "good")

    def named(name: str) -> None:
        if not name:
            raise InputError("type a file name")
        check_writable(name)
        path = name if user_path(name).suffix else name + suffix
        check_writable(path)
        if user_path(path).exists():
            shell.show_view(Confirm(shell, f"{path} already exists. Overwrite it?", lambda: finish(path)))
        else:
            finish(path)

    shell.show_view(
        Prompt(shell, f"Save {what}", "A file name, in the current folder or with its path.", suggestion, named)
    )
