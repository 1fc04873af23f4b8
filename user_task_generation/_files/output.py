"""Writing files so that a reader sees the old one or the new one, never a part."""

import errno
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

import msgspec

from .._core.problems import TaskgenError
from .locking import mark_in_use, remove_if_abandoned

StrPath: TypeAlias = str | os.PathLike[str]
NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


def pretty_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def json_line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def check_writable(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> None:
    """Fail now, not after the work, if `path` can't be written or is an input. Makes its folder."""
    if Path(path).resolve() in {Path(one).resolve() for one in inputs}:
        raise TaskgenError(f"{path} is an input of this run; write to another file")
    with _reporting_write_errors(path):
        temporary = _temporary_beside(Path(path).resolve())
        temporary.touch()
        temporary.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Write a temporary file, which replaces `path` only if the block raises no error."""
    with _reporting_write_errors(path):
        target = Path(path).resolve()
        temporary = _temporary_beside(target)
        file = temporary.open("xb")
    try:
        with file:
            mark_in_use(file)
            yield file
            file.flush()
            os.fsync(file.fileno())
        with _reporting_write_errors(path):
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        # Other errors in the block come from the caller's own work, not from this file.
        if error.errno in NO_ROOM:
            raise _unwritable(path, error) from error
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def remove_leftovers(path: StrPath) -> None:
    """Remove the temporary files of killed runs that were writing `path`."""
    target = Path(path).resolve()
    ours = re.compile(rf"\.{re.escape(target.name[:40])}\.[0-9a-f]{{8}}\.tmp")
    for file in target.parent.glob(".*.tmp"):
        if ours.fullmatch(file.name):
            remove_if_abandoned(file)


def _temporary_beside(target: Path) -> Path:
    if target.exists() and not target.is_file():
        kind = "a folder" if target.is_dir() else "a device or a pipe"
        raise OSError(errno.EINVAL, f"it is {kind}; name a file")
    blocker = next(folder for folder in target.parents if folder.exists())
    if not blocker.is_dir():
        raise OSError(errno.ENOTDIR, f"{blocker} is a file, not a folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.tmp")


@contextmanager
def _reporting_write_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(path, error) from error


def _unwritable(path: StrPath, error: OSError) -> TaskgenError:
    return TaskgenError(f"can't write {path}: {error.strerror or error}")
