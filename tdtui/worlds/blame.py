"""Reports what a user's own code raises, with their file and line."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tdtui.base.errors import InputError
from tdtui.base.text import printable


def blamed(what: str, error: BaseException) -> InputError:
    libraries = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), "<frozen")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(libraries)]
    places = [(frame.filename, frame.lineno, frame.line) for frame in frames]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno, error.text))
    message = f"{what}: {type(error).__name__}: {printable(str(error)[:300])}"
    if places:
        file, number, text = places[-1]
        message += "\n" + printable(f"At {file}, line {number}: {(text or '').strip()[:120]}")
    elif error.__cause__ is not None:
        return blamed(what, error.__cause__)
    return InputError(message)


@contextmanager
def blaming(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise blamed(what, error) from error
