"""Finds the states, actions and table entries that a lesson names."""

from tdtui.base.errors import InputError, unknown
from tdtui.runs.storage.table_keys import Keys
from tdtui.worlds.world import World


def state_named(world: World, given: object) -> int:
    """By its name, its number or its parts, such as `row,column`. Only text can be a name."""
    if isinstance(given, int) and 0 <= given < world.n_states:
        return int(given)
    if (label := str(given)) in world.state_names:
        return world.state_names.index(label)
    if (state := Keys(world).state(label)) is None:
        raise unknown("state", label, [world.label(each) for each in (~world.terminal).nonzero()[0][:30].tolist()])
    return state


def action_named(world: World, state: int, name: str) -> int:
    action, offered = Keys(world).action(name, state), world.offered(state)
    if action is None or action not in offered:
        raise unknown(f"action in {world.label(state)}", name, [world.action_name(state, each) for each in offered])
    return action


def entry_named(world: World, words: str) -> tuple[int, int]:
    """A state and then an action, either of which may have blanks in its name."""
    named = [action for action in world.actions if words.endswith(f" {action}")]
    action = max(named, key=len, default=words.rpartition(" ")[2])
    if not (label := words.removesuffix(action).strip()):
        raise InputError("name a state and an action, as in 2,0 right")
    state = state_named(world, label)
    return state, action_named(world, state, action)
