"""Replacing the files of an earlier export with a new one's, all or nothing.

The manifest in the folder has a digest of each entry that an export wrote. Nothing else is ever
replaced or removed. An entry is a file, or a whole folder such as `examples/notepad`, so that a
million files take a few renames and no memory.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from .._core.problems import TaskgenError
from .._core.seeding import derive_seed
from .._files.locking import FileInUseError, exclusive
from .._files.manifest import Manifest, file_hash, manifest_path, read_manifest, write_manifest
from .._files.output import NO_ROOM, check_writable

KIND = "export"


@contextmanager
def staged(
    record: Path, describe: Callable[[], Manifest], *, inputs: Sequence[Path]
) -> Iterator[Path]:
    """Yield an empty folder, whose content moves beside `record` if the block succeeds.

    The export's manifest is the manifest of `record`, which is a name and not a file.
    """
    folder, ledger = record.parent, manifest_path(record)
    with ExitStack() as cleanup:
        if not folder.exists():
            cleanup.callback(_remove_if_empty, folder)
        check_writable(ledger)
        cleanup.enter_context(exclusive(record))
        _remove_abandoned_work(folder)
        earlier = _earlier_entries(record)
        for name in earlier:
            _check_replaceable(folder / name, {earlier[name]}, inputs)
        work = folder / f".export.{os.urandom(4).hex()}.tmp"
        new, old = work / "new", work / "old"
        cleanup.enter_context(exclusive(work))
        cleanup.callback(shutil.rmtree, work, ignore_errors=True)
        new.mkdir(parents=True)
        try:
            yield new
        except (OSError, TaskgenError) as error:
            # The hidden folder is gone by the time that the message is read.
            cause = error.__cause__ or error
            if isinstance(cause, OSError) and cause.errno in NO_ROOM:
                raise TaskgenError(f"can't write {folder}: {cause.strerror}") from error
            raise
        entries = {name: _digest(new / name) for name in _entries(new)}
        for name in sorted({*earlier, *entries}):
            _check_replaceable(folder / name, {earlier.get(name), entries.get(name)}, inputs)
        manifest = describe()
        write_manifest(
            replace(manifest, counts=manifest.counts | {"entries": entries}), new / record.name
        )
        leaving = [*(earlier | entries), ledger.name]
        _move_all(
            [(folder / name, old / name) for name in leaving if (folder / name).exists()]
            + [(new / name, folder / name) for name in [ledger.name, *entries]]
        )
        for name in earlier:
            if "/" in name:
                _remove_if_empty((folder / name).parent)


def _remove_abandoned_work(folder: Path) -> None:
    """Remove the hidden folders of killed exports. A running export has locked its own."""
    for work in folder.glob(f".export.{'[0-9a-f]' * 8}.tmp"):
        with suppress(FileInUseError), exclusive(work):
            shutil.rmtree(work, ignore_errors=True)


def _earlier_entries(record: Path) -> dict[str, str]:
    manifest = read_manifest(record)
    if manifest is None:
        return {}
    entries, folder = manifest.counts.get("entries"), record.parent.resolve()
    if (
        manifest.kind != KIND
        or not isinstance(entries, dict)
        or not all(folder in (folder / name).resolve().parents for name in entries)
    ):
        raise TaskgenError(f"{manifest_path(record)} is not from an export here; use another --out")
    return entries


def _check_replaceable(path: Path, ours: set[str | None], inputs: Sequence[Path]) -> None:
    if not path.exists():
        return
    if any(one.resolve().is_relative_to(path.resolve()) for one in inputs):
        raise TaskgenError(f"{path} is an input of this run; use another --out")
    if _digest(path) not in ours:
        raise TaskgenError(
            f"{path} is in the way, and is not as an export left it; move it, or use another --out"
        )


def _entries(folder: Path) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            yield from (f"{path.name}/{child.name}" for child in sorted(path.iterdir()))
        else:
            yield path.name


def _digest(path: Path) -> str:
    if not path.is_dir():
        return file_hash(path) if path.is_file() else "not a file"
    # A sum, because a folder lists its files in no fixed order.
    with os.scandir(path) as children:
        total = sum(derive_seed(ascii(child.name), _digest(Path(child))) for child in children)
    return f"{total:x}"


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    with ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
