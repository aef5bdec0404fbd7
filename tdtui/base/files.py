"""Reading users' files, and writing files so that a failure leaves the old one whole."""

import csv
import io
import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from tdtui.base.errors import InputError

PathLike = str | os.PathLike[str]
_drafts: set[Path] = set()


def user_path(path: PathLike) -> Path:
    # Path.expanduser raises on an unknown user, where a shell leaves the name alone.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: PathLike, limit: int) -> bytes:
    too_large = InputError(f"{path} is larger than the limit of {limit // 1_000_000:,} MB")
    try:
        with user_path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise too_large
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise too_large
    return data


def decode(data: bytes, path: PathLike) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def check_writable(path: PathLike) -> None:
    """Refuses a hopeless destination before the work that would be written there."""
    with _writing(path):
        if target := _replaceable(path):
            # Only trying tells: a folder's permissions say nothing of read-only disks or quotas.
            with _draft_beside(target) as draft:
                draft.touch()


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once all of it is on disk."""
    with _writing(path):
        if not (target := _replaceable(path)):
            with user_path(path).open("wb") as file:
                yield file
            return
        with _draft_beside(target) as draft:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def discard_drafts() -> None:
    """For a process that is about to exit while another thread writes."""
    for draft in list(_drafts):
        with suppress(OSError):
            draft.unlink()


def real_path(path: PathLike) -> Path:
    # Path.resolve raises on a loop of links.
    return Path(os.path.realpath(user_path(path)))


def _replaceable(path: PathLike) -> Path | None:
    """The file that `path` stands for. None for a pipe or device, which is written to and never replaced."""
    target = user_path(path)
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        if not target.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {target.parent}") from None
        return real_path(target)
    if stat.S_ISDIR(mode):
        raise InputError(f"cannot write {path}: it is a folder")
    if not os.access(target, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")
    if not stat.S_ISREG(mode):
        return None
    if not os.access(real_path(target).parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is read-only, so it cannot be replaced safely")
    return real_path(target)


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    draft = target.with_name(f".tdtui-{os.urandom(6).hex()}.part")
    _drafts.add(draft)
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()
        _drafts.remove(draft)


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
        text.detach()


def csv_text(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
