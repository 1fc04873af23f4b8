"""BFCL's files of questions and of answers."""

from collections.abc import Iterator

from msgspec import Struct

from .._catalog.bfcl import Accepted, Function, standard_schema
from .._catalog.tools import Tool
from .._core.problems import invalid_file
from .._core.task import Json
from .._files.json_stream import convert_record, read_records
from .._files.output import StrPath
from .._grading.bfcl import BFCL
from .._grading.case import Case
from .._grading.expected import from_bfcl
from .._runtime.calls import Toolkit

# Of the rows that we export: any number of calls, to any of several functions.
CATEGORY = "parallel_multiple"


class BfclRow(Struct, frozen=True):
    """A question. Its tools' parameters are standard JSON Schema.

    `task_id` is the id of the task that our export made it from.
    """

    id: str
    query: str
    system: str | None
    tools: dict[str, Tool]
    task_id: str | None = None


class BfclAnswer(Struct, frozen=True):
    """`ground_truth` has `{function: accepted values}` for each call."""

    id: str
    ground_truth: list[dict[str, Accepted]]


class _BfclMessage(Struct):
    role: str
    content: str


class _StoredRow(Struct):
    id: str
    question: list[list[_BfclMessage]]
    function: list[Function]
    task_id: Json = None


def bfcl_cases(path: StrPath, answers: StrPath | None) -> Iterator[Case]:
    unread = iter(()) if answers is None else read_answers(answers)
    # Answers that were read before their questions. It stays empty if both files have one order.
    waiting: dict[str, BfclAnswer] = {}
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
            id=row.task_id or row.id,
            alias=row.task_id and row.id,
            instruction=row.query,
            toolkit=Toolkit(row.tools.values(), check_values=False),
            own_tools=True,
            expected=expected,
            scorer=BFCL,
            system=row.system,
        )
    if answers is not None and not answered:
        raise invalid_file(answers, "wrong-file", f"it answers none of the questions in {path}")


def read_rows(path: StrPath) -> Iterator[BfclRow]:
    for line, record in read_records(path):
        row = convert_record(record, _StoredRow, path=path, line=line, what="a BFCL question")
        messages = row.question[0] if len(row.question) == 1 else []
        if {message.role for message in messages} - {"system"} != {"user"}:
            message = f"{row.id} is not one turn of a user; only single-turn questions are read"
            raise invalid_file(path, "wrong-record", message, line)
        tools = {
            one.name: Tool(one.name, one.description, standard_schema(one.parameters))
            for one in row.function
        }
        query, system = _said(messages, "user"), _said(messages, "system") or None
        ours = row.id.startswith(f"{CATEGORY}_") and isinstance(row.task_id, str)
        yield BfclRow(row.id, query, system, tools, row.task_id if ours else None)


def read_answers(path: StrPath) -> Iterator[BfclAnswer]:
    for line, record in read_records(path):
        yield convert_record(record, BfclAnswer, path=path, line=line, what="a BFCL answer")


def _said(messages: list[_BfclMessage], role: str) -> str:
    return "\n\n".join(message.content for message in messages if message.role == role)
