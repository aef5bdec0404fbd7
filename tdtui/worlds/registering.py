"""Registers the windy worlds with Gymnasium, whichever is imported first, and without importing it."""

import sys
from importlib.machinery import ModuleSpec
from typing import Any

IDS = {"tdtui/Windy-v0": "windy", "tdtui/WindyKing-v0": "windy-king", "tdtui/WindyGusts-v0": "windy-gusts"}


def register() -> None:
    gymnasium = sys.modules.get("gymnasium")
    if gymnasium is None:
        sys.meta_path.insert(0, _AfterImport())
        return
    for env_id, world in IDS.items():
        if env_id not in gymnasium.registry:
            gymnasium.register(env_id, "tdtui.worlds.envs:GridEnv", kwargs={"world": world})


class _AfterImport:
    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        finders: list[Any] = [finder for finder in sys.meta_path if not isinstance(finder, _AfterImport)]
        spec = next(filter(None, (finder.find_spec(name, *where) for finder in finders)), None)
        if spec is not None:
            run = spec.loader.exec_module

            def exec_module(module: Any) -> None:
                run(module)
                if module.__name__ == name:
                    register()

            spec.loader.exec_module = exec_module
        return spec
