"""The worlds and methods that the pickers list."""

from tdtui.learning.methods import METHODS
from tdtui.ui.toolkit.dialogs import Choice
from tdtui.worlds.catalog import WORLDS

WORLD_CHOICES = [Choice(entry.name, entry.summary, entry.name) for entry in WORLDS.values()]
METHOD_CHOICES = [Choice(each.name, f"{each.kind:<11}{each.summary}", each.name) for each in METHODS.values()]
OTHER_WORLD = "a file or Gymnasium id"
