"""Says how and where a program failed."""

import traceback
from dataclasses import replace
from numbers import Integral

from gymnasium.spaces import Discrete

from tdtui.base.errors import InputError
from tdtui.checking.job import Job
from tdtui.checking.record import Place
from tdtui.checking.report import Finding
from tdtui.checking.watching.scopes import is_users

NO_SUCH_ACTION = "an action that does not exist"


def is_ours(error: Exception) -> bool:
    """Whether it arose in watching or judging, which run in the middle of the program."""
    names = [frame.name for frame in traceback.extract_tb(error.__traceback__)]
    return not isinstance(error, MemoryError) and not {"_on_call", "on_line", "stepped"}.isdisjoint(names)


def failure_of(error: BaseException, job: Job, step: int | None) -> Finding:
    stack = list(traceback.extract_tb(error.__traceback__))
    if isinstance(error, InputError):
        return Finding("cannot be read", str(error))
    if isinstance(error, SyntaxError) and error.filename:
        stack.append(traceback.FrameSummary(error.filename, error.lineno, ""))
        kind, cause = "does not compile", f"{type(error).__name__}: {error.msg}."
    elif isinstance(error, EOFError):
        kind, cause = "waits for input", "It waits for someone to type something."
    elif isinstance(error, MemoryError):
        kind, cause = "out of memory", f"It needs more than {job.megabytes:,} MB of memory."
    elif isinstance(error, SystemExit):
        kind, cause = "exits", f"It exited with {error.code!r}. Its own arguments go after --."
    elif cause := _refused_action(error):
        kind = NO_SUCH_ACTION
    elif "Nothing" in str(error):
        kind = "cannot be run here"
        cause = "It needs the result of a plot, of a window, or of a package that is not installed, such as pandas."
    else:
        kind, cause = "crashes", f"It crashed with {type(error).__name__}: {str(error)[:300]}"
    return at_last_line(Finding(kind, cause, step=step), stack)


def _refused_action(error: BaseException) -> str:
    """What went wrong, if an environment's `step` failed on a number that is none of its actions."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_name == "step" and frame.f_code.co_argcount == 2 and not is_users(frame.f_code.co_filename):
            env, action = (frame.f_locals.get(name) for name in frame.f_code.co_varnames[:2])
            actions = getattr(env, "action_space", None)
            if isinstance(actions, Discrete) and isinstance(action, Integral) and action >= actions.start + actions.n:
                last = actions.start + actions.n - 1
                return f"It chose action {action}, and crashed: the last is {last}. Is an argmax over several rows?"
    return ""


def at_last_line(finding: Finding, stack: list[traceback.FrameSummary]) -> Finding:
    """At the innermost of the program's own lines."""
    for frame in reversed(stack):
        if is_users(frame.filename) and frame.lineno and frame.filename != "<string>":
            place = Place(frame.filename, frame.lineno)
            return replace(finding, line=place.line, file=place.file, code=place.code)
    return finding
