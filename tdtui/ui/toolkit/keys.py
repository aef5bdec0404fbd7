"""Keys as data. The help, the palette, the footer and every message name a key only by asking here."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

from tdtui.base.errors import InputError, unknown
from tdtui.ui.toolkit.canvas import Line

_SHOWN = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup", "up": "↑", "down": "↓", "left": "←", "right": "→"}
_ALIASES = {shown: key for key, shown in _SHOWN.items()} | {"return": "enter"}
_NAMED = ("space", "enter", "tab", "backspace", "delete", "insert", "home", "end", *_SHOWN)
_CHORD = re.compile(r"ctrl\+[a-z]|f([1-9]|1[0-2])|shift\+tab|(ctrl|shift)\+(up|down|left|right|home|end)")
_TAKEN = {
    "ctrl+c": "always quits",
    "ctrl+z": "always suspends",
    "ctrl+h": "arrives as backspace",
    "ctrl+i": "arrives as tab",
    "ctrl+m": "arrives as enter",
}


class Command(NamedTuple):
    name: str
    """What the config file and `{name}` in a message call it."""
    keys: str
    """Separated by blanks. The first that works is the one shown."""
    help: str
    """Commands with the same words share a line of the help, and are left out of the palette."""
    action: Callable[[Any], object]
    """It is given the view that offers the command."""


class Section(NamedTuple):
    name: str
    commands: Sequence[Command]


class Binding(NamedTuple):
    command: Command
    keys: list[str]
    """Those of its keys that reach it now."""
    act: Callable[[], object]

    @property
    def shown(self) -> str:
        return _SHOWN.get(self.keys[0], self.keys[0]) if self.keys else ""


class Keymap:
    def __init__(self, sections: Sequence[Section] = (), config: Mapping[str, object] | None = None) -> None:
        """`config` has a table for each section that the user changes, of command names and their keys."""
        self._chosen: dict[str, dict[str, list[str]]] = {}
        known = {section.name: section for section in sections}
        for name, table in (config or {}).items():
            if not isinstance(table, Mapping):
                raise InputError(f"{name} must stand under a heading: [{'], ['.join(known)}]")
            if name not in known:
                raise unknown("section", name, known)
            self._chosen[name] = _checked(known[name], table)
        everywhere = self._chosen.get("everywhere", {})
        for name, chosen in self._chosen.items():
            _check_distinct([*chosen.items(), *(() if chosen is everywhere else everywhere.items())], name)

    def bindings(self, offered: Iterable[tuple[Section, object]]) -> list[Binding]:
        """A key goes to the first section that has it; but a key that the user chose comes before any default."""
        taken: set[str] = set()
        bindings = []
        for section, owner in offered:
            chosen = self._chosen.get(section.name, {})
            claimed = {
                key for table in (chosen, self._chosen.get("everywhere", {})) for keys in table.values() for key in keys
            }
            for command in section.commands:
                keys = chosen.get(command.name, [key for key in command.keys.split() if key not in claimed])
                bindings.append(
                    Binding(command, [key for key in keys if key not in taken], partial(command.action, owner))
                )
                taken.update(keys)
        return bindings


def _checked(section: Section, table: Mapping[str, object]) -> dict[str, list[str]]:
    names = [command.name for command in section.commands]
    chosen: dict[str, list[str]] = {}
    for name, value in table.items():
        if name not in names:
            raise unknown(f"[{section.name}] command", name, names)
        words = value.split() if isinstance(value, str) else value
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise InputError(f'{name} needs keys in quotes, as in {name} = "x ctrl+x"')
        chosen[name] = [_key(word) for word in words]
    return chosen


def _check_distinct(chosen: Sequence[tuple[str, list[str]]], section: str) -> None:
    for (one, its_keys), (other, keys) in combinations(chosen, 2):
        if shared := set(its_keys) & set(keys):
            raise InputError(f"{shared.pop()} is given to both {one} and {other} in [{section}]")


def _key(word: str) -> str:
    key = word if len(word) == 1 else word.lower()
    key = _ALIASES.get(key, key)
    if key in _TAKEN:
        raise InputError(f"{key} cannot be given a command: it {_TAKEN[key]}")
    if not (len(key) == 1 or key in _NAMED or _CHORD.fullmatch(key)):
        raise unknown("key", word, [*_NAMED, "ctrl+x", "shift+tab", "f1"])
    return key


def keyed(text: str, ink: str = "") -> Line:
    """Our own words, in which `{name}` stands for the key of that command."""
    pieces = re.split(r"\{([a-z0-9-]+)\}", text)
    return [(piece, "command" if place % 2 else ink) for place, piece in enumerate(pieces) if piece]


def shown_keys(bindings: Sequence[Binding]) -> dict[str, str]:
    """By command name, for those that a key reaches."""
    return {binding.command.name: binding.shown for binding in reversed(bindings) if binding.keys}


def grouped(bindings: Sequence[Binding]) -> list[list[Binding]]:
    """Those with the same words of help, together."""
    groups: dict[str, list[Binding]] = {}
    for binding in bindings:
        groups.setdefault(binding.command.help, []).append(binding)
    return list(groups.values())


def spelled(line: Line, keys: Mapping[str, str]) -> Line:
    """The line with each command's key, or the way to it through the palette if no key reaches it."""
    palette = keys.get("palette", "")
    return [(keys.get(text, palette + text), "key") if ink == "command" else (text, ink) for text, ink in line]
