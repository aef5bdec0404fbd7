"""The worlds, methods and settings that dialogs list."""

from collections.abc import Iterable

from tdtui.learning.methods import METHODS, Method, find_method
from tdtui.learning.own_rule import own_method
from tdtui.learning.settings import OPTIONS, Settings
from tdtui.ui.toolkit.dialogs import Choice
from tdtui.worlds.catalog import WORLDS

WORLD_CHOICES = [Choice(entry.name, entry.summary, entry.name) for entry in WORLDS.values()]
OTHER_METHOD = "a .py file with your rule"
OTHER_WORLD = "a file or Gymnasium id"


def method_choices(in_use: Iterable[Method] = ()) -> list[Choice]:
    """The user's rules that are in use, then ours. A saved run's rule is not listed: the user must name it."""
    own = {method.name: method for method in in_use if method.own and method.own.update}
    return [Choice(name, f"{each.kind:<11}{each.summary}", name) for name, each in (own | METHODS).items()]


def settable(settings: Settings) -> list[str]:
    """The settings that a form lists. Where steps alone end a run, its episodes are a number that is never reached."""
    endless = settings.steps and settings.episodes == OPTIONS["episodes"].high
    return [name for name in settings.names() if not (endless and name == "episodes")]


def named_method(name: str) -> Method:
    """Text that the user typed may name a file of theirs, which is then run."""
    return own_method(name) if type(name) is str and name.lower().endswith(".py") else find_method(name)
