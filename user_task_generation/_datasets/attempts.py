"""Recorded calls: another harness's, `simulate`'s transcripts, or a list in memory."""

from collections.abc import Iterable, Iterator, Mapping

import msgspec
from msgspec import Struct

from .._core.problems import TaskgenError
from .._core.task import Json
from .._files.json_stream import convert_record, read_records
from .._files.manifest import read_manifest
from .._files.output import StrPath
from .._grading.verdict import Verdict
from .._runtime.calls import Call
from .call_shapes import calls_in, plain_calls

IN_MEMORY = "the list of attempts"
_SHAPE = "a line of {task_id, calls: [{name, arguments}]}"


class RecordedAttempt(Struct, frozen=True):
    """`ended` and `grade` are a transcript's. Other harnesses may use those keys as they like."""

    task_id: str
    calls: list[Call]
    trial: int | None = None
    order: list[int] = []
    ended: Json = None
    grade: Json = None

    def recorded_failure(self) -> Verdict | None:
        if self.grade is None:
            return None
        try:
            verdict = msgspec.convert(self.grade, Verdict)
        except msgspec.ValidationError:
            return None
        return verdict if verdict.fault else None


def read_attempts(path: StrPath) -> Iterator[tuple[int, RecordedAttempt]]:
    """Each attempt and its line."""
    # This only checks the version: a newer release's transcripts may mean something else.
    read_manifest(path)
    return ((line, _attempt(record, path, line)) for line, record in read_records(path))


def listed_attempts(attempts: object) -> list[tuple[int, RecordedAttempt]]:
    """Attempts in memory, each with its place in the list, counted from 1."""
    if isinstance(attempts, Mapping | bytes) or not isinstance(attempts, Iterable):
        raise TaskgenError(
            f"the calls must be a file's path or a list, not {type(attempts).__name__}; "
            'write [{"task_id": ..., "calls": [{"name": ..., "arguments": ...}]}]'
        )
    listed = []
    for place, attempt in enumerate(attempts, 1):
        try:
            record = msgspec.to_builtins(attempt)
        except (TypeError, RecursionError) as error:
            raise TaskgenError(f"attempt {place} is not {_SHAPE}: {error}") from None
        listed.append((place, _attempt(record, IN_MEMORY, place)))
    return listed


def with_plain_calls(record: Json) -> Json:
    """A line whose `calls` are in our shape, from any library's calls or messages."""
    if isinstance(record, dict):
        calls = record["calls"] if "calls" in record else calls_in(record.get("messages"))
        if isinstance(calls, list | tuple):
            record["calls"] = plain_calls(calls)
    return record


def _attempt(record: Json, path: StrPath, line: int) -> RecordedAttempt:
    record = with_plain_calls(record)
    return convert_record(record, RecordedAttempt, path=path, line=line, what=_SHAPE)
