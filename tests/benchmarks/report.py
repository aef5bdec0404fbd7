import sys
import tempfile
from pathlib import Path

misses = []
_folder = tempfile.TemporaryDirectory()


def scratch(name=""):
    """A place for a benchmark's file, in a folder that is removed at the end."""
    return Path(_folder.name, name)


def report(name, value, unit="", at_least=None, at_most=None):
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    goal = f"at least {at_least:,g}" if at_least is not None else f"at most {at_most:,g}" if at_most is not None else ""
    name = name.replace(f"{scratch()}/", "")
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"{name:<66}{figure:>8} {unit:<8}{goal}{'' if met else '  MISSED'}", flush=True)
    if not met:
        misses.append(name)


def finish():
    sys.exit(f"Missed: {'; '.join(misses)}" if misses else 0)
