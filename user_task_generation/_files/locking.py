"""Keeping two runs from writing to one file, and telling a live run's files from a killed one's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .._core.problems import TaskgenError


class FileInUseError(TaskgenError):
    """Another run holds the lock."""


@contextmanager
def exclusive(path: Path, *, wait: float = 0) -> Iterator[None]:
    """Hold the right to write `path`, or raise FileInUseError after `wait` seconds.

    A killed run holds nothing.
    """
    import filelock

    # A file of its own, because `path` may be replaced while it is locked.
    target = path.resolve()
    marker = target.with_name(f".{target.name[-200:].lstrip('.')}.lock")
    lock = filelock.FileLock(marker, timeout=wait, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise FileInUseError(
            f"another run is writing {path}; wait for it to end, or write to another file"
        ) from None
    except OSError as error:
        raise TaskgenError(f"can't lock {path}: {error.strerror or error}") from error
    try:
        yield
    finally:
        # Before the release: filelock notices a lock on a file that is gone, and tries again.
        with suppress(OSError):
            marker.unlink()
        lock.release()


def mark_in_use(file: BinaryIO) -> None:
    """Stop `remove_if_abandoned` from deleting a temporary file while it is open."""
    with suppress(OSError):
        _lock(file)


def remove_if_abandoned(path: Path) -> None:
    with suppress(OSError):
        with path.open("r+b") as file:
            _lock(file)
        path.unlink()


def _lock(file: BinaryIO) -> None:
    # Not filelock, whose import would slow every command. Windows won't delete an open file anyway.
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
