"""A task file or stream, a workload or a BFCL file, and the cases that it holds."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from .._catalog.app import Catalog
from .._catalog.loading import Reading, read_definition, read_files
from .._catalog.locating import AppFiles, pair_of
from .._catalog.tools import tools_of
from .._core.clock import resolve_now
from .._core.notices import notice
from .._core.problems import InvalidFileError, TaskgenError, invalid_file
from .._core.task import Task
from .._files.json_stream import read_records
from .._files.manifest import file_hash, manifest_path, read_manifest
from .._files.output import StrPath
from .._files.task_file import TaskStream, manifest_of, read_tasks, spooled
from .._grading.case import Case
from .._runtime.calls import Toolkit
from .bfcl import bfcl_cases
from .desktop import DesktopPrompt
from .tasks import data_case, needs_the_clock, task_case
from .workloads import workload_cases

if TYPE_CHECKING:
    from .._runtime.data.stored import StoredData

FileKind: TypeAlias = Literal["tasks", "bfcl", "workload"]

_KINDS: dict[str, FileKind] = {"steps": "tasks", "question": "bfcl", "signature_id": "workload"}
_MIX_UPS = {
    "ground_truth": "it holds BFCL's answers; name the questions here, and this with --answers",
    "calls": "it holds calls or transcripts, where tasks should be; name the tasks first",
}
# With these problems no value can be drawn, but the tool is usable and only loses an inferred type.
_HARMLESS_TO_TOOLS = ("unknown-generator", "impossible-parameter")


class Dataset:
    """The manifest is read at once, and the app on first use.

    Attributes:
        path: None for a stream.
        name: what messages call it.
        now: the clock whose year and offset the instructions leave unsaid.
    """

    def __init__(
        self,
        source: StrPath | TaskStream,
        *,
        answers: StrPath | None = None,
        primitive_operation: StrPath | None = None,
    ) -> None:
        check_source(source)
        self._source = source
        self.answers, self.primitive_operation = answers, primitive_operation
        if isinstance(source, TaskStream):
            self.path, self.name, self.manifest = None, "the task stream", manifest_of(source)
        else:
            self.path, self.name, self.manifest = Path(source), str(source), read_manifest(source)
        now = self.manifest.options.get("now") if self.manifest else None
        self.now = resolve_now(None if now is None else str(now))
        self.has_clock, self._warned = now is not None, False

    @cached_property
    def kind(self) -> FileKind:
        """What it holds, by its first record."""
        return "tasks" if self.path is None else _kind_of(self.path)

    @property
    def files(self) -> list[Path]:
        """The files that it reads, apart from manifests."""
        given = (self.path, self.answers, self.primitive_operation)
        return [Path(path) for path in given if path is not None]

    @cached_property
    def content_hash(self) -> str:
        """For a stream, the hash that it would have as a JSON Lines file."""
        if not isinstance(self._source, TaskStream):
            return file_hash(self._source)
        digest = sha256()
        for _, record in self._source._encoded():
            digest.update(record + b"\n")
        return digest.hexdigest()

    @property
    def catalog(self) -> Catalog:
        """It serves for tools, `setup` and `evaluator`, and needs none of the app's generators."""
        return self.reading.catalog

    @cached_property
    def reading(self) -> Reading:
        """The app: from the primitive file if one was named, or else from the manifest."""
        if self.primitive_operation is not None:
            return _read_app(Path(self.primitive_operation))
        if self.manifest is None or self.manifest.app is None:
            raise TaskgenError(
                f"{self.name} has no manifest that defines its app; "
                "name the app's primitive file with --primitive-operation"
            )
        return read_definition(self.manifest.app)

    @cached_property
    def toolkit(self) -> Toolkit:
        return Toolkit(tools_of(self.catalog).values())

    @cached_property
    def desktop_prompt(self) -> DesktopPrompt:
        return DesktopPrompt(self.catalog)

    def tasks(self) -> Iterator[Task]:
        source = self._source
        return iter(source if isinstance(source, TaskStream) else read_tasks(source))

    def cases(self) -> Iterator[Case]:
        """In flat memory. A file of the wrong kind is refused now, a bad record when reached."""
        if self.path and self.kind == "bfcl":
            if self.primitive_operation is not None:
                message = f"{self.name} has its own functions; leave out --primitive-operation"
                raise TaskgenError(message)
            return bfcl_cases(self.path, self.answers)
        if self.answers is not None:
            message = f"{self.name} carries its own ground truth; --answers is for BFCL's files"
            raise TaskgenError(message)
        if self.path and self.kind == "workload":
            return workload_cases(self.path, lambda: self.toolkit, self.now)
        _ = self.toolkit  # So that a missing app is reported now.
        return map(self.case_of, self.tasks())

    def case_of(self, task: Task) -> Case:
        self.lacks_clock_for(task)
        if task.start is not None:
            return data_case(task, self.toolkit, self.now, self._data_for(task))
        return task_case(task, self.toolkit, self.now, self.desktop_prompt.for_task(task))

    def _data_for(self, task: Task) -> "StoredData":
        if self.data is None or not 0 <= (task.start or 0) < len(self.data):
            raise TaskgenError(
                f"{task.id} starts from data that only its manifest holds, and {self.name} has "
                "lost it; keep a task file with its .manifest, and filter with TaskStream.filter"
            )
        return self.data

    @cached_property
    def data(self) -> "StoredData | None":
        """The start states, for tasks from data."""
        if not (self.manifest and self.manifest.start_states and self.catalog.data):
            return None
        from .._runtime.data.stored import StoredData

        return StoredData(self.catalog, self.manifest.start_states, self.now)

    def lacks_clock_for(self, task: Task) -> bool:
        """Whether the task's dates depend on a clock that nothing records. It says so once."""
        if self.has_clock or not needs_the_clock(task):
            return False
        if not self._warned:
            self._warned = True
            place = manifest_path(self.path) if self.path else "the manifest"
            notice(
                f"{self.name} does not record its clock, and tasks such as {task.id} leave out a "
                f"year or a time zone. {self.now.isoformat(timespec='minutes')} is assumed, which "
                "may be wrong. Filter tasks with TaskStream.filter, which keeps the clock, or set "
                f'"now" under "options" in {place}'
            )
        return True


def read_once(source: StrPath | TaskStream) -> StrPath | TaskStream:
    """For a job of several passes: a stream is not generated, or rephrased, again for each."""
    check_source(source)
    return spooled(source) if isinstance(source, TaskStream) else source


def check_source(source: object) -> None:
    if not isinstance(source, str | os.PathLike | TaskStream):
        kind = type(source).__name__
        fix = "to take some tasks of a stream and keep its app, use stream.filter(test)"
        raise TaskgenError(
            f"the tasks must be a file's path or a TaskStream, not {kind}; "
            + ("call generate(app) first" if kind == "App" else fix)
        )
    if isinstance(source, str) and source.isidentifier() and not os.path.lexists(source):
        message = (
            "there is no such task file; if it names an app, first run "
            f'`taskgen generate {source}`, or call generate(load_app("{source}"))'
        )
        raise invalid_file(source, "unreadable-file", message)


def _kind_of(path: Path) -> FileKind:
    with closing(read_records(path)) as records:  # type: ignore[type-var]
        first = next(records, None)
    if first is None:
        raise invalid_file(path, "empty-file", "it holds no tasks")
    line, record = first
    keys = record if isinstance(record, dict) else {}
    for key, kind in _KINDS.items():
        if key in keys:
            return kind
    unknown = "it is not a task file, a file of BFCL's questions or a workload"
    if not isinstance(record, dict):
        unknown += "; those have a record on each line, or a list of them"
    message = next((message for key, message in _MIX_UPS.items() if key in keys), unknown)
    raise invalid_file(path, "wrong-file", message, line)


def _read_app(path: Path) -> Reading:
    pair = pair_of(path) or AppFiles(path.stem, path, path.with_name("none"))
    reading = read_files(pair._replace(primitives=path))
    errors = [
        problem
        for problem in reading.problems()
        if problem.file == str(path)
        and problem.severity == "error"
        and problem.code not in _HARMLESS_TO_TOOLS
    ]
    if errors:
        raise InvalidFileError(errors)
    return reading
