"""The record of one conversation, and reading a file of them."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from msgspec import UNSET, Struct, UnsetType

from .._core.problems import invalid_file
from .._core.task import Change, Json, TaskKind
from .._files.json_stream import convert_record, read_records
from .._files.manifest import read_manifest
from .._files.output import StrPath
from .._grading.verdict import Fault, Verdict
from .._models.protocol import Message
from .._runtime.calls import Status

KIND = "transcripts"

Ending: TypeAlias = Literal["finished", "gave-up", "ran-out-of-turns", "agent-ended", "error"]


class RecordedCall(Struct, frozen=True, omit_defaults=True):
    """A call under the tool's own name. `arguments` is the agent's text if that was no object."""

    name: str
    arguments: Json
    status: Status
    error: str | None = None
    result: Json = None
    app_error: bool = False


class RecordedTool(Struct, frozen=True):
    """A tool that belongs to one case, as a BFCL row's do."""

    name: str
    description: str
    parameters: dict[str, Json]
    read_only: bool = False
    implied: bool = False
    requires: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    removes: tuple[str, ...] = ()


class ExpectedOutcome(Struct, frozen=True):
    """What a task from data should come to, and its size: its reference's reads and other steps."""

    kind: TaskKind | None
    start: int
    changes: tuple[Change, ...]
    answer: Json
    lookups: int
    writes: int
    goals: int


class Flag(Struct, frozen=True):
    """A fault of the simulated user's that outlasted the retries, at an index into `messages`."""

    message: int
    code: str


class Failure(Struct, frozen=True):
    by: Fault
    message: str


class Transcript(Struct, frozen=True, kw_only=True):
    """One conversation.

    Attributes:
        messages: in OpenAI's chat format, with tool calls under their API-safe names, and the
            tools' replies. Only a case that has a system message of its own starts with one.
        turns: the user's lines that were delivered.
        cost: US dollars for the user's and the agent's models; None if unknown.
        order: the indexes of the task's steps, in the order in which the user gave them.
        tools: the case's own tools. None if they are the app's, which the manifest defines.
        expected, changes: in an app that holds data, the task's outcome and the agent's changes.
    """

    task_id: str
    trial: int
    domain: str = ""
    composition: str = ""
    messages: tuple[Message, ...]
    calls: tuple[RecordedCall, ...]
    turns: int
    ended: Ending
    error: Failure | None = None
    flags: tuple[Flag, ...] = ()
    cost: float | None = None
    order: tuple[int, ...] = ()
    grade: Verdict
    tools: tuple[RecordedTool, ...] | None = None
    expected: ExpectedOutcome | UnsetType = UNSET
    changes: tuple[Change, ...] | UnsetType = UNSET


def read_transcripts(path: StrPath) -> Iterator[Transcript]:
    """The conversations that `simulate` wrote, in flat memory."""
    manifest = read_manifest(path)
    if manifest and manifest.kind != KIND:
        raise invalid_file(path, "wrong-file", f"it holds {manifest.kind}, not {KIND}")
    return (
        convert_record(record, Transcript, path=path, line=line, what="a transcript")
        for line, record in read_records(path)
    )
