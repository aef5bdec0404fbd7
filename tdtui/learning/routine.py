"""A user's function as something that the compiled loop can call: machine code if numba takes it, else plain Python."""

import ctypes
import sys
import warnings
from functools import lru_cache
from types import FunctionType
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.kernel import compiling, names_in
from tdtui.learning.state import Agent
from tdtui.worlds.blame import blamed

_WHOLE, _REAL = ctypes.c_int64, ctypes.c_double
GIVEN: dict[str, Any] = {"state": _WHOLE, "action": _WHOLE, "reward": _REAL, "next_state": _WHOLE}
GIVEN |= {"next_action": _WHOLE, "done": _WHOLE, "alpha": _REAL, "gamma": _REAL, "epsilon": _REAL}
_KIND = ctypes.CFUNCTYPE(_WHOLE, _WHOLE, _WHOLE, _WHOLE, *GIVEN.values())
"""It takes the table's address and shape first, and returns 1 once it has succeeded."""
_CALLER = """
def call(address, states, actions, {given}):
    try:
        Q, done = table_at(address, states, actions), done != 0
        update({wanted})
    except Failure:
        failed(address)
        return 0
    return 1
"""


class RuleError(InputError):
    """The user's rule raised an error, in the middle of a step."""

    in_last_step = True
    """False where it was noticed only after some more steps."""


class Routine:
    def __init__(self, name: str, update: Any, wanted: list[str]) -> None:
        self.name, self.update, self.wanted = name, update, wanted
        self.prepared = False
        self.why_plain = ""
        """Why it could not be compiled."""
        self._compiled: Any = None
        self._errors: dict[int, BaseException] = {}
        self._plain = self._caller(update, table_at=_table_at, Failure=BaseException, failed=self._keep_error)
        self.pointer: Any = _KIND(self._plain)

    def _caller(self, update: Any, **scope: Any) -> Any:
        wanted = ", ".join(f"{name}={name}" for name in self.wanted)
        code = compile(_CALLER.format(given=", ".join(GIVEN), wanted=wanted), __file__, "exec")
        exec(code, scope := scope | {"update": update})
        return scope["call"]

    def _keep_error(self, address: int) -> None:
        self._errors[address] = sys.exception() or RuntimeError()

    def prepare(self) -> None:
        if self.update is None:
            raise InputError(
                f"this run learned by {self.name}, which is code that a saved run never opens by itself. "
                "To go on, name it with --method, or pass it to tdtui.load."
            )
        if self.prepared:
            return
        with compiling:
            from tdtui.base.machine_code import in_brief

            try:
                self._compiled = self._compiled or self._compile()
                self.pointer = _KIND(self._compiled.address)
            except Exception as error:  # Numba raises many kinds.
                self.why_plain = in_brief(error)
            self.prepared = True

    def _compile(self) -> Any:
        import numba

        from tdtui.base.machine_code import table_at

        caller = self._caller(_jitted(self.update, {}), table_at=table_at, Failure=Exception, failed=abs)
        whole, real = numba.int64, numba.float64
        signature = whole(whole, whole, whole, *(whole if kind is _WHOLE else real for kind in GIVEN.values()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return numba.cfunc(signature)(caller)

    def handle(self, agent: Agent) -> tuple[Any, int]:
        return self.pointer, agent.values.ctypes.data

    def failure(self, agent: Agent) -> BaseException:
        """What went wrong in the agent's last step. Machine code has no lines, so it fails once more in Python."""
        now, report, table = agent.now, agent.report, agent.values.copy()
        error = self._errors.pop(agent.values.ctypes.data, None)
        if error is None:
            step = [
                report[name].item() for name in ("state", "action", "reward", "next_state", "next_action", "terminal")
            ]
            rates = [now[name].item() for name in ("alpha", "gamma", "epsilon")]
            self._plain(table.ctypes.data, len(agent.ranks), agent.actions, *step, *rates)
            error = self._errors.pop(table.ctypes.data, RuntimeError("it failed when compiled, but not in Python"))
        if isinstance(error, KeyboardInterrupt):
            return error
        return RuleError(blamed(f"{self.name} failed at step {now['steps']:,}", error))


@lru_cache(maxsize=64)
def _table_at(address: int, states: int, actions: int) -> Any:
    return np.ctypeslib.as_array((_REAL * (states * actions)).from_address(address)).reshape(states, actions)


def _jitted(function: Any, made: dict[Any, Any]) -> Any:
    """A compiled copy with its indices checked, which calls such copies of the functions beside it."""
    import numba

    if not isinstance(function, FunctionType):
        raise TypeError("it is not a plain function")
    names, scope = names_in(function.__code__), dict(function.__globals__)
    if unchecked := {"flat", "ctypes", "as_strided", "item", "put", "take"}.intersection(names):
        raise TypeError(f"the indices of {min(unchecked)} would not be checked")
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    made[function] = numba.njit(copy, boundscheck=True, forceinline=True)
    for name in names:
        if isinstance(helper := scope.get(name), FunctionType) and helper.__globals__ is function.__globals__:
            scope[name] = made.get(helper) or _jitted(helper, made)
    return made[function]
