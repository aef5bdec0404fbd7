"""The user's config folder: the theme that was chosen last, and keys of their own."""

import os
import tomllib
from collections.abc import Sequence
from contextlib import suppress

from platformdirs import user_config_path

from tdtui.base.errors import InputError
from tdtui.base.files import decode, read_bytes, write_text
from tdtui.base.vocabulary import THEMES
from tdtui.ui.toolkit.keys import Keymap, Section


def remembered_theme() -> str:
    with suppress(OSError, UnicodeError):
        if (theme := (user_config_path("tdtui") / "theme").read_text(encoding="utf-8").strip()) in THEMES:
            return theme
    return THEMES[0]


def remember_theme(theme: str) -> None:
    with suppress(OSError, InputError):
        user_config_path("tdtui").mkdir(parents=True, exist_ok=True)
        write_text(user_config_path("tdtui") / "theme", theme + "\n")


def users_keymap(sections: Sequence[Section]) -> Keymap:
    path = user_config_path("tdtui") / "keys.toml"
    if not os.path.lexists(path):
        return Keymap()
    text = decode(read_bytes(path, 100_000), path)
    try:
        return Keymap(sections, tomllib.loads("\n".join(text.splitlines())))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{path}: {error}. A line reads like: step = "s"') from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
