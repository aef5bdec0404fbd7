"""Methods with settings of their own, and sweeps, as they are typed."""

import ast
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.option import Named, shown
from tdtui.learning.methods import METHODS, Method
from tdtui.learning.own_rule import own_method
from tdtui.learning.settings import OPTIONS, checked, option_name
from tdtui.worlds.lookup import can_vary
from tdtui.worlds.mapfile import SETTINGS
from tdtui.worlds.world import World

OF_THE_WORLD = "env."
"""Marks an argument of the environment that has the name of a method's setting."""
_TRUTH_VALUES = {"true": True, "yes": True, "false": False, "no": False, "none": None}


def _split(text: str) -> tuple[str, str]:
    parts = re.fullmatch(r"(.+?\.py|[^:]*)(?::(.*))?", text.strip(), re.IGNORECASE | re.DOTALL)
    assert parts is not None
    return parts[1], parts[2] or ""


def parse_method(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the settings in `sarsa:alpha=0.5,batch`."""
    name, own = _split(str(text))
    if isinstance(text, Named) and isinstance(text.thing, dict):
        return name, text.thing
    items = (item.partition("=") for item in own.split(",") if item.strip())
    return name, checked({key: value if equals else "yes" for key, equals, value in items})


def spelt(method: str, own: Mapping[str, Any]) -> str:
    """The reverse of `parse_method`. It carries along a user's own policy, which no text can."""
    text = f"{method}:{','.join(f'{name}={shown(value)}' for name, value in own.items())}" if own else f"{method}"
    return Named(text, dict(own)) if any(isinstance(value, Named) for value in own.values()) else text


def load_rules(methods: Iterable[Any]) -> tuple[tuple[str, ...], dict[str, Method]]:
    """An experiment's `methods` and `rules`. This runs each .py file: only call it on what the user named."""
    texts: list[str] = []
    rules: dict[str, Method] = {}
    loaded: dict[object, str] = {}
    for given in methods:
        source, own = _split(os.fspath(given)) if isinstance(given, str | os.PathLike) else (given, "")
        if isinstance(source, Method) and not source.own:
            source = source.name
        if not isinstance(source, str) or source.lower().endswith(".py"):
            if not (callable(source) or isinstance(source, str | Method)):
                raise InputError(f"a method is a name, a .py file or a function, not {type(source).__name__}")
            same = source.own.path or id(source) if isinstance(source, Method) and source.own else source
            if same not in loaded:
                rule = _told_apart(source if isinstance(source, Method) else own_method(source), rules)
                loaded[same], rules[f"{rule.name}"] = f"{rule.name}", rule
            source = loaded[same]
        texts.append(f"{source}:{own}" if own else source)
    return tuple(texts), rules


def _told_apart(rule: Method, others: Mapping[str, Method]) -> Method:
    """Two functions, or two files in different folders, may have one name."""
    name = f"{rule.name}"
    if name in others or name in METHODS:
        name = f"{name}-{len(others) + 1}"
    elif all(rule.title != other.title for other in others.values()):
        return rule
    renamed = Named(name)
    renamed.thing = replace(rule, name=renamed, title=name)
    return renamed.thing


def parse_sweep(text: str) -> tuple[str, list[str]]:
    """Values that hold commas or blanks themselves are parted by |."""
    name, equals, values = text.partition("=")
    if not equals or not values.strip(" ,|"):
        raise InputError(f"a sweep is a setting and its values, such as alpha=0.1,0.5, not {text[:40]!r}")
    parts = values.split("|") if "|" in values else values.replace(",", " ").split()
    return name.strip(), [part.strip() for part in parts if part.strip()]


def spelt_sweep(name: str, values: Sequence[Any]) -> str:
    """The reverse of `parse_sweep`."""
    texts = [shown(value) for value in values]
    if any(re.search(r"[,\s]", text) for text in texts):
        return f"{name}={'|'.join(texts if len(texts) > 1 else [*texts, ''])}"
    return f"{name}={','.join(texts)}"


def checked_sweep(world: World, given: str, values: Any) -> tuple[str, list[Any]]:
    """The proper name of a setting of the method or of the world, and each of its values once."""
    if isinstance(values, str) or not np.iterable(values) or not len(values):  # type: ignore[arg-type]
        raise InputError(f"the sweep of {given} needs a list of values")
    name, is_cell = given.strip(), re.fullmatch(r"\s*[A-Z]\s*", given) and can_vary(world, given.strip())
    try:
        name = name if is_cell else option_name(name)
    except InputError:
        if not can_vary(world, name.removeprefix(OF_THE_WORLD)):
            known = [*world.variables, *OPTIONS, *(SETTINGS if world.grid else ())]
            raise unknown("setting", given, dict.fromkeys(known)) from None
    if name in ("method", "episodes", "steps", "seed"):
        raise InputError(f"{name} cannot be swept")
    return name, list(dict.fromkeys(map(OPTIONS[name].check if name in OPTIONS else _literal, values)))


def _literal(value: Any) -> Any:
    """A world's setting as Python would write it, so that numbers can be drawn in order."""
    if isinstance(value, str):
        try:
            value = _TRUTH_VALUES[value.lower()] if value.lower() in _TRUTH_VALUES else ast.literal_eval(value)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict | set):
        raise InputError(f"a swept value is a number, a word or a list, not {str(value)[:40]}")
    return (
        tuple(each if isinstance(each, str) else _literal(each) for each in value)
        if isinstance(value, list | tuple)
        else value
    )
