"""`replay`: running recorded calls on an app's data, each line from the start state."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from .._catalog.app import Catalog
from .._catalog.loading import read_files
from .._catalog.locating import AppFiles
from .._catalog.tools import tools_of
from .._core.problems import InvalidFileError, visible
from .._core.task import Change, Json
from .._datasets.attempts import with_plain_calls
from .._files.json_stream import convert_record, read_records
from .._files.output import StrPath
from .._runtime.calls import Call, Toolkit
from .._runtime.data.app import DataApp
from .._runtime.data.describing import described
from .._runtime.data.interpreter import AuthorError
from .._runtime.data.start import StartState
from .._runtime.running_app import RunningApp
from .data_trials import try_start_state


class CallsLine(Struct, frozen=True):
    calls: list[Call]


class ReplayedLine(NamedTuple):
    number: int
    calls: list[Call]
    replies: list[dict[str, Json]]
    changes: list[Change]
    author_errors: list[AuthorError]


def replayable_catalog(files: AppFiles) -> Catalog:
    """Raises InvalidFileError. Of the compositions, only their `apps` matter to a replay."""
    reading = read_files(files)
    try_start_state(reading.catalog)
    problems = [
        one
        for one in reading.problems()
        if one.file != str(files.compositions) or one.code in ("unknown-app", "shared-name")
    ]
    if any(problem.severity == "error" for problem in problems):
        raise InvalidFileError(problems)
    return reading.catalog


def replay(
    catalog: Catalog, app: DataApp, start: StartState, path: StrPath
) -> Iterator[ReplayedLine]:
    toolkit = Toolkit(tools_of(catalog).values())
    shape = "a line of {calls: [{name, arguments}]}"
    for number, record in read_records(path):
        line = convert_record(
            with_plain_calls(record), CallsLine, path=path, line=number, what=shape
        )
        state = app.open(start)
        running = RunningApp(toolkit, {}, state)
        results = [running.run(running.check(call.name, call.arguments)) for call in line.calls]
        replies = [result.reply() for result in results]
        faults = [result.author_error for result in results if result.author_error]
        yield ReplayedLine(number, line.calls, replies, state.changes(), faults)


def readable(line: ReplayedLine) -> Iterator[str]:
    """Each call with its reply, and then what changed, for a terminal."""
    yield f"Line {line.number}"
    for call, reply in zip(line.calls, line.replies, strict=True):
        yield visible(f"  {call.name} {_shown(call.arguments or {})}")
        said = reply["error"] if "error" in reply else _shown(reply.get("result"))
        yield visible(f"    {reply['status']}: {said}")
    yield "  Changes:" if line.changes else "  Nothing changed."
    for change in line.changes:
        yield from (visible(f"    {text}") for text in described(change))


def _shown(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
