"""A file of recorded calls: another harness's, or `simulate`'s transcripts."""

from collections.abc import Iterator
from typing import get_args

import msgspec
from msgspec import Struct

from .._core.problems import invalid_file
from .._core.task import Json
from .._files.json_stream import convert_record, read_records
from .._files.manifest import read_manifest
from .._files.output import StrPath
from .._grading.gate import Call, Status
from .._grading.verdict import Verdict

_SHAPE = "a line of {task_id, calls: [{name, arguments}]}"
# Read as a call with no arguments, one of these would fail an agent that did nothing wrong.
_OTHER_NAMES_FOR_ARGUMENTS = ("args", "input", "parameters", "params", "kwargs", "Arguments")


class Attempt(Struct, frozen=True):
    """`ended` and `grade` are a transcript's. Other harnesses may use those keys as they like."""

    task_id: str
    calls: list[Call]
    trial: int | None = None
    order: list[int] = []
    ended: Json = None
    grade: Json = None

    def recorded_failure(self) -> Verdict | None:
        try:
            verdict = msgspec.convert(self.grade, Verdict)
        except msgspec.ValidationError:
            return None
        return verdict if verdict.fault else None


def read_attempts(path: StrPath) -> Iterator[tuple[int, Attempt]]:
    """Each attempt and its line."""
    # For its version alone: a newer release's transcripts may mean something else.
    read_manifest(path)
    for line, record in read_records(path):
        if isinstance(record, dict) and isinstance(calls := record.get("calls"), list):
            record["calls"] = [_plain_call(call, path, line) for call in calls]
        yield line, convert_record(record, Attempt, path=path, line=line, what=_SHAPE)


def _plain_call(call: Json, path: StrPath, line: int) -> Json:
    if not isinstance(call, dict):
        return call
    # An entry of OpenAI's tool_calls holds the name and the arguments under "function".
    inner = call["function"] if isinstance(call.get("function"), dict) else call
    for key in () if "arguments" in inner else _OTHER_NAMES_FOR_ARGUMENTS:
        if key in inner:
            message = f'a call has "{key}" and no "arguments"; rename it'
            raise invalid_file(path, "wrong-record", message, line)
    status = call.get("status")
    return inner | {"status": status if status in get_args(Status) else None}
