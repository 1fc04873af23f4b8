"""Streams of tasks, and the files that hold them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import msgspec

from .._core.argument_types import explains_types
from .._core.notices import notice
from .._core.problems import invalid_file
from .._core.task import Json, Step, Task, Unstated
from .json_stream import convert_record, read_records
from .manifest import Manifest, read_manifest, write_manifest
from .output import StrPath, atomic_write
from .replacing import check_output

_BATCH = 256
_SPOOLED_IN_MEMORY = 16 * 2**20
_TASK_KEYS = frozenset(Task.__struct_fields__)


class TaskStream:
    """Tasks that are produced lazily. Each iteration starts again from the first task."""

    def __init__(
        self, tasks: Callable[[], Iterator[Task]], manifest: Callable[[], Manifest | None]
    ) -> None:
        self._tasks = tasks
        self._manifest = manifest

    def __iter__(self) -> Iterator[Task]:
        return self._tasks()

    def filter(self, test: Callable[[Task], object]) -> "TaskStream":
        """The tasks that pass the test. Unlike a list, it keeps the app and the clock."""
        kept = 0

        def tasks() -> Iterator[Task]:
            nonlocal kept
            kept = 0
            for task in self:
                if test(task):
                    kept += 1
                    yield task

        def manifest() -> Manifest | None:
            whole = self._manifest()
            if whole is None:
                return None
            # What was asked for and counted no longer describes these tasks.
            options = {name: one for name, one in whole.options.items() if name != "num_tasks"}
            return msgspec.structs.replace(whole, options=options, counts={"tasks": kept})

        return TaskStream(tasks, manifest)

    def _encoded(self) -> Iterator[tuple[bytes, bytes]]:
        """Each task's id and record as compact JSON. A source that has these saves decoding."""
        return _encode(self)


def manifest_of(tasks: Iterable[Task]) -> Manifest | None:
    """The tasks' manifest, if any. Its counts are complete once every task has been read."""
    return tasks._manifest() if isinstance(tasks, TaskStream) else None


def spooled(stream: TaskStream) -> TaskStream:
    """Produce all the tasks now and keep them, in a temporary file if there are many."""
    import tempfile
    import weakref

    file = tempfile.SpooledTemporaryFile(_SPOOLED_IN_MEMORY)  # noqa: SIM115
    file.writelines(record + b"\n" for _, record in stream._encoded())
    manifest, decode = stream._manifest(), msgspec.json.Decoder(Task).decode

    def tasks() -> Iterator[Task]:
        position = 0
        # Each pass keeps its own position, since one may begin while another is under way.
        while file.seek(position) >= 0 and (line := file.readline()):
            position += len(line)
            yield decode(line)

    stored = TaskStream(tasks, lambda: manifest)
    weakref.finalize(tasks, file.close)
    return stored


@explains_types
def read_tasks(path: StrPath) -> TaskStream:
    """The tasks of a JSON or JSONL file, ours or CUA-Skill's, read in flat memory."""
    # `fspath` fails now on a wrong type, which would otherwise fail only when the tasks are read.
    manifest = read_manifest(os.fspath(path))
    if manifest and manifest.kind != "tasks":
        raise invalid_file(path, "wrong-file", f"it holds {manifest.kind}, not tasks")
    return TaskStream(lambda: _read(path), lambda: manifest)


@explains_types
def write_tasks(tasks: Iterable[Task], path: StrPath) -> int:
    """Replace `path` and its manifest atomically, and return the number of tasks.

    A name that ends in `.jsonl` gets a task per line, and any other one object keyed by id.
    """
    check_output(path, "tasks")
    encoded = tasks._encoded() if isinstance(tasks, TaskStream) else _encode(tasks)
    batches = iter(lambda: list(islice(encoded, _BATCH)), [])
    write = _write_lines if Path(path).suffix.lower() == ".jsonl" else _write_object
    with atomic_write(path) as file:
        count = write(batches, file)
        # Flushed first, so that a full disk stops the run before either file is replaced.
        file.flush()
        write_manifest(manifest_of(tasks) or Manifest(kind="tasks", counts={"tasks": count}), path)
    return count


def _encode(tasks: Iterable[Task]) -> Iterator[tuple[bytes, bytes]]:
    encode = msgspec.json.Encoder().encode
    return ((encode(task.id), encode(task)) for task in tasks)


def _write_lines(batches: Iterator[list[tuple[bytes, bytes]]], file: BinaryIO) -> int:
    count = 0
    for batch in batches:
        file.write(b"\n".join([record for _, record in batch]) + b"\n")
        count += len(batch)
    return count


def _write_object(batches: Iterator[list[tuple[bytes, bytes]]], file: BinaryIO) -> int:
    count = 0
    for batch in batches:
        indented = msgspec.json.format(b"{%b}" % b",".join(map(b":".join, batch)), indent=2)
        file.write(b"," if count else b"{")
        file.write(memoryview(indented)[1:-2])
        count += len(batch)
    file.write(b"\n}\n" if count else b"{}\n")
    return count


def _read(path: StrPath) -> Iterator[Task]:
    warned = False
    for line, record in read_records(path):
        task = task_from_record(record, path=path, line=line)
        if not warned and not _TASK_KEYS.issuperset(record):
            warned = True
            unknown = ", ".join(sorted(record.keys() - _TASK_KEYS))
            notice(f"{path}:{line}: keys that are not part of a task are not read: {unknown}")
        yield task


def task_from_record(record: Json, *, path: StrPath, line: int) -> Task:
    """One decoded record of a task file, checked."""
    if isinstance(record, dict) and "unstated" not in record and "dropped_steps" not in record:
        bare = convert_record(record, _CuaSkillTask, path=path, line=line, what="a task")
        return bare.completed()
    task = convert_record(record, Task, path=path, line=line, what="a task")
    steps = range(len(task.steps))
    if not all(index in steps for index in task.dropped_steps) or not all(
        gap.step in steps and gap.argument in task.steps[gap.step].arguments
        for gap in task.unstated
    ):
        message = '"dropped_steps" or "unstated" names a step or an argument that the task lacks'
        raise invalid_file(path, "wrong-record", message, line)
    return task


class _CuaSkillTask(msgspec.Struct):
    """CUA-Skill's record does not say what its instruction leaves out, so we work it out."""

    id: str
    instruction: str
    steps: tuple[Step, ...]
    domain: str | None = None
    composition: str | None = None

    def completed(self) -> Task:
        domain = self.domain or "unknown"
        named = re.sub(r"(_\d{6,})?_[0-9a-f]{16}$", "", self.id.removeprefix(f"{domain}_"))
        absent = [
            i for i, step in enumerate(self.steps) if step.instruction not in self.instruction
        ]
        # If it has none of the steps' sentences, the instruction was rephrased, and no step was
        # dropped.
        dropped = tuple(absent) if len(absent) < len(self.steps) else ()
        unstated = tuple(
            Unstated(index, name)
            for index, step in enumerate(self.steps)
            for name, value in step.arguments.items()
            if value is not None and not self._prints(value)
        )
        composition = self.composition or named
        return Task(self.id, self.instruction, domain, self.steps, composition, dropped, unstated)

    def _prints(self, value: Json) -> bool:
        if isinstance(value, list):
            return all(map(self._prints, value))
        return bool(re.search(rf"(?<!\w){re.escape(str(value))}(?!\w)", self.instruction))
