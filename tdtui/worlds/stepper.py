from tdtui.worlds.source import Stepper as _Stepper
from tdtui.worlds.world import World


def Stepper(world: World) -> _Stepper:
    return world.open()
