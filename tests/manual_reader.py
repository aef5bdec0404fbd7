"""Does what a page of the manual says, as its reader would, in the current folder.

| On the page | The reader |
| --- | --- |
| A block of commands | Runs each. A `text` block straight after it holds lines that they print |
| A block after a paragraph that ends in a file's name | Saves it as that file |
| A `diff` block | Makes the change in the file that was saved last |
| Any other Python | Runs it. A comment after `print(...)` is a line that it prints |
| Any other block | Opens it as a lesson, as keys or as a world |
| A numbered list after a screen command | Follows "press `x`" and "type `x`", and looks for what is in bold |
| A whole command within a sentence | Runs it, after the blocks |
| A picture in that list | Hands the screen to `on_picture` |

The files of a page that it links to are there as well.
"""

import io
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from time import monotonic
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

from tdtui.cli.main import main
from tdtui.ui.session import SECTIONS
from tdtui.ui.state.config import users_keymap
from tests.ui.direct import shown

ROOT = Path(__file__).parents[1]
MANUAL = ROOT / "tdtui" / "manual"
PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted(MANUAL.glob("*.md")))}
# These need the network or another machine. CI installs and tests in the README's way.
ELSEWHERE = ("python3 -m venv", "pip", "ssh")
COMMANDS = ("tdtui", "python", "mkdir", "cp", *ELSEWHERE)
FAST_CLOCK = SimpleNamespace(monotonic=lambda: 10 * monotonic())
FENCED = re.compile(r"^```(\w*)\n(.*?)^```\n", re.DOTALL | re.MULTILINE)
PLACEHOLDER = re.compile(r"\b[A-Z]{3,}\b")
ACTS = re.compile(
    r"[Pp]ress `(?P<key>[^`]+)`(?P<twice> twice)?|[Tt]ype `(?P<text>[^`]+)`"
    r"|\*\*(?P<seen>.+?)\*\*|!\[.*?\]\((?P<picture>.+?)\)"
)


class _Quit(Exception):
    """The screen never returns to its command."""


class Block(NamedTuple):
    before: str
    language: str
    text: str
    after: str

    @property
    def is_commands(self):
        return not self.language and self.text.startswith(COMMANDS)

    @property
    def file(self):
        named = re.search(r"`([^`\s]+\.\w+)`:\s*$", self.before)
        return named[1] if named and not self.is_commands else None


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def prose_of(page):
    return FENCED.sub("", text_of(page))


def blocks_of(page):
    parts = FENCED.split(text_of(page))
    return [Block(*parts[at : at + 4]) for at in range(0, len(parts) - 1, 3)]


def links_of(page):
    return re.findall(r"\]\(([^)\s]+)\)", prose_of(page))


def commands_in_prose(page):
    """A command's name alone is not one."""
    return re.findall(r"`(tdtui (?:[^`|]* [^`|]*|\w+\.\w+|--\w+))`", prose_of(page))


def squeezed(text):
    return " ".join(text.split())


def exit_code(words):
    try:
        return main(words)
    except SystemExit as stop:
        return stop.code


class Reader:
    def __init__(self, on_picture=lambda name, screen: None):
        self.on_picture, self.names, self.printed, self.saved = on_picture, {}, io.StringIO(), None

    def read(self, page):
        linked = [Path(link.partition("#")[0]).stem for link in links_of(page)]
        for other in reversed([name for name in linked if name in PAGES]):
            for block in blocks_of(other):
                if block.file:
                    self.save(block.file, block.text)
        with redirect_stdout(self.printed), redirect_stderr(self.printed):
            for block in blocks_of(page):
                self.follow(block)
            for command in commands_in_prose(page):
                if page != "changelog" and not PLACEHOLDER.search(command):
                    self.run(command)

    def follow(self, block):
        if block.is_commands:
            self.printed.seek(0)
            self.printed.truncate()
            *earlier, last = block.text.splitlines()
            for line in earlier:
                self.run(line)
            self.run(last, block.after)
        elif block.file:
            self.save(block.file, block.text)
        elif block.language == "text":
            if not block.before.strip():
                self.expect(block.text.splitlines())
        elif block.language == "diff":
            old, new = ("".join(re.findall(rf"(?m)^\{sign}(.*\n)", block.text)) for sign in "-+")
            assert old in self.saved.read_text(encoding="utf-8")
            self.save(self.saved, self.saved.read_text(encoding="utf-8").replace(old, new))
        elif block.language == "python":
            exec(block.text, self.names)
            self.expect(re.findall(r"(?m)^print\(.*\)  # (.*)", block.text))
        elif "keys.toml" in block.before:
            with patch("tdtui.ui.state.config.user_config_path", lambda name: Path.cwd()):
                self.save("keys.toml", block.text)
                users_keymap(SECTIONS)
        elif block.language == "toml":
            self.save("example.toml", block.text)
            self.run("tdtui lesson example.toml --json")
        else:
            self.save("example.txt", block.text)
            self.run("tdtui solve example.txt")

    def save(self, name, text):
        self.saved = Path(Path(name).name)
        self.saved.write_text(text, encoding="utf-8")

    def expect(self, lines):
        for line in lines:
            assert squeezed(line) in squeezed(self.printed.getvalue()), f"{line!r} not in\n{self.printed.getvalue()}"

    def run(self, line, prose=""):
        program, *words = shlex.split(line, comments=True)
        if line.startswith(ELSEWHERE):
            return
        if line.startswith("python -m tests."):
            assert find_spec(words[1])
        elif program == "tdtui":
            with patch("tdtui.cli.screen.open_screen", partial(self.look, prose)), suppress(_Quit):
                status, printed = exit_code(words), self.printed.getvalue()
                found_a_bug = words[:1] == ["check"] and status == 1 and "wrong" in printed
                assert status == 0 or found_a_bug, f"{line}\n{printed}"
        else:
            subprocess.run([sys.executable if program == "python" else program, *words], check=True)

    def look(self, prose, arguments, runs, first_view, instead):
        steps = "\n".join(re.findall(r"(?m)^(?:\d+\. |!\[).*", prose))
        with (
            patch("tdtui.ui.session.time", FAST_CLOCK),
            shown(*runs, first_view=first_view, theme=arguments.theme or "dark") as screen,
        ):
            for act in ACTS.finditer(steps):
                if act["key"]:
                    for _ in range(2 if act["twice"] else 1):
                        screen.press("escape" if act["key"] == "esc" else act["key"])
                        screen.settle()
                elif act["text"]:
                    screen.type(act["text"])
                    screen.settle()
                elif act["seen"]:
                    screen.until(act["seen"], seconds=10)
                else:
                    self.on_picture(act["picture"], screen)
        raise _Quit
