"""Anything that can be graded, as one record: our tasks, BFCL's rows and a workload's queries."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Literal, TypeAlias

from msgspec import Struct

from .._catalog.bfcl import Answer, Function, read_answers, read_rows
from .._catalog.tool_names import safe_names
from .._catalog.tools import Tool, catalog_for_tasks, tools_of
from .._core.clock import DEFAULT_NOW, resolve_now
from .._core.problems import TaskgenError, invalid_file
from .._core.task import Task
from .._files.json_stream import convert_record, read_records
from .._files.manifest import read_manifest
from .._files.output import StrPath
from .._files.task_file import read_tasks
from .expected import ExpectedCall, from_bfcl

Rules: TypeAlias = Literal["steps", "bfcl"]
FileKind: TypeAlias = Literal["tasks", "bfcl", "workload"]

_KINDS: dict[str, FileKind] = {"steps": "tasks", "question": "bfcl", "signature_id": "workload"}
_MIX_UPS = {
    "ground_truth": "it holds BFCL's answers; name the questions here, and this with --answers",
    "calls": "it holds calls or transcripts, where tasks should be; name the tasks first",
}


class Case(Struct, frozen=True, kw_only=True):
    """What the user asks, the tools on offer, and the calls that would do it.

    `expected` is None where the ground truth is unknown. Under the rules "steps" it has every
    step, implied ones too, so that its indexes are those of `task.steps`. `now` is the clock
    whose year and offset the instruction leaves unsaid.
    """

    id: str
    instruction: str
    tools: dict[str, Tool]
    expected: tuple[ExpectedCall, ...] | None
    rules: Rules = "steps"
    system: str | None = None
    now: datetime = DEFAULT_NOW
    task: Task | None = None

    def tool(self, name: str) -> Tool | None:
        """The tool that has this name, or this API-safe name."""
        if name in self.tools:
            return self.tools[name]
        real = [real for real, safe in safe_names(self.tools).items() if safe == name]
        return self.tools[real[0]] if real else None


def case_of(task: Task, tools: dict[str, Tool], now: datetime = DEFAULT_NOW) -> Case:
    expected = tuple(ExpectedCall(step.primitive_operation, step.arguments) for step in task.steps)
    return Case(
        id=task.id, instruction=task.instruction, tools=tools, expected=expected, now=now, task=task
    )


def read_cases(
    path: StrPath, *, answers: StrPath | None = None, primitive_operation: StrPath | None = None
) -> Iterator[Case]:
    """The cases of a task file, a BFCL file or a workload, in flat memory.

    A file of the wrong kind is refused by this call, and a faulty record when it is reached.
    """
    kind = file_kind(path)
    if kind == "bfcl":
        if primitive_operation is not None:
            raise TaskgenError(f"{path} has its own functions; leave out --primitive-operation")
        return _bfcl_cases(path, answers)
    if answers is not None:
        raise TaskgenError(f"{path} carries its own ground truth; --answers is for BFCL's files")
    now = clock_of(path)
    if kind == "workload":
        return _workload_cases(path, primitive_operation, now)
    tools = tools_of(catalog_for_tasks(path, primitive_operation))
    return (case_of(task, tools, now) for task in read_tasks(path))


def file_kind(path: StrPath) -> FileKind:
    """What a file holds, by its first record."""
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


def clock_of(path: StrPath) -> datetime:
    manifest = read_manifest(path)
    now = manifest.options.get("now") if manifest else None
    return resolve_now(None if now is None else str(now))


def _bfcl_cases(path: StrPath, answers: StrPath | None) -> Iterator[Case]:
    unread = iter(()) if answers is None else read_answers(answers)
    # Answers come in their questions' order as a rule, and then none waits here.
    waiting: dict[str, Answer] = {}
    answered = False
    for row in read_rows(path):
        while row.id not in waiting and (ahead := next(unread, None)):
            waiting[ahead.id] = ahead
        expected = None
        if answer := waiting.pop(row.id, None):
            answered = True
            expected = tuple(
                from_bfcl(name, accepted, row.tools.get(name))
                for call in answer.ground_truth
                for name, accepted in call.items()
            )
        yield Case(
            id=row.id,
            instruction=row.query,
            tools=row.tools,
            expected=expected,
            rules="bfcl",
            system=row.system,
        )
    if answers is not None and not answered:
        raise invalid_file(answers, "wrong-file", f"it answers none of the questions in {path}")


class _Query(Struct):
    """What grading needs of a workload's line."""

    id: str
    query: str
    functions: list[Function]
    rules: Rules
    system: str | None = None
    expected_calls: tuple[ExpectedCall, ...] | None = None


def _workload_cases(
    path: StrPath, primitive_operation: StrPath | None, now: datetime
) -> Iterator[Case]:
    app_tools = None
    for line, record in read_records(path):
        query = convert_record(record, _Query, path=path, line=line, what="a workload's query")
        if query.rules == "steps":
            # A line's functions don't say which are reads or need a state; the app does.
            tools = app_tools = app_tools or tools_of(catalog_for_tasks(path, primitive_operation))
        else:
            tools = {f.name: Tool(f.name, f.description, f.parameters) for f in query.functions}
        yield Case(
            id=query.id,
            instruction=query.query,
            tools=tools,
            expected=query.expected_calls,
            rules=query.rules,
            system=query.system,
            now=now,
        )
