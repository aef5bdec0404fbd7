"""Names that tell runs apart by the settings in which they differ."""

from collections.abc import Iterable, Sequence

from tdtui.base.option import shown
from tdtui.learning.settings import OPTIONS, SYMBOLS, Settings

LENGTHS = ("episodes", "steps")
_FINE = ("_decay", "_min", "_schedule")


def symbol(name: str) -> str:
    """A setting's short name: α, α-decay, max-steps."""
    return SYMBOLS.get(name) or "-".join(SYMBOLS.get(word, word) for word in name.split("_"))


def worded(name: str, value: object) -> str:
    return symbol(name) if value is True else f"{symbol(name)}={shown(value)}"


def words(settings: Settings, names: Iterable[str]) -> list[str]:
    """Those of `names` that are in effect, with their values."""
    used = settings.in_effect()
    return [worded(name, settings[name]) for name in names if name in used]


def differing(arms: Sequence[Settings]) -> list[str]:
    """The settings that have not one value in all. How long they train is no such difference."""
    used, usual, names = [arm.in_effect() for arm in arms], Settings(), []
    for name, option in OPTIONS.items():
        values = [arm[name] for arm, own in zip(arms, used, strict=True) if name in own]
        # A usual choice that only some methods have goes without saying.
        only_some = 0 < len(values) < len(arms) and not (option.choices and values[0] == usual[name])
        if name not in LENGTHS and (len(set(values)) > 1 or only_some):
            names.append(name)
    return names


def telling(arms: Sequence[Settings]) -> list[str]:
    """The differing settings that belong in a label: decays only where nothing else tells two apart."""
    names = differing(arms)
    plain = [name for name in names if not name.endswith(_FINE)]
    short, full = ({(arm.method, *words(arm, each)) for arm in arms} for each in (plain, names))
    return plain if len(short) == len(full) else names


def label(settings: Settings, said: Sequence[str], one_method: bool) -> str:
    """The method is left out where all have the same one, and something else is said."""
    return " ".join(said if said and one_method else [settings.algorithm.title, *said])


def labels(arms: Sequence[Settings]) -> list[str]:
    """A short name for each of some runs."""
    names = telling(arms)
    return [label(arm, words(arm, names), len({each.method for each in arms}) == 1) for arm in arms]
