"""A workload's queries as cases."""

from collections.abc import Callable, Iterator
from datetime import datetime

from msgspec import Struct

from .._catalog.bfcl import Function
from .._catalog.tools import Tool
from .._core.task import Json, OrderGroups, TaskKind
from .._files.json_stream import convert_record, read_records
from .._files.output import StrPath
from .._grading.bfcl import BFCL
from .._grading.case import Case, Rules, Scorer
from .._grading.expected import ExpectedCall
from .._grading.steps import STEPS
from .._runtime.calls import Toolkit
from .tasks import system_text

_SCORERS: dict[Rules, Scorer] = {scorer.name: scorer for scorer in (STEPS, BFCL)}


class _StoredQuery(Struct):
    """What an episode needs of a workload's line."""

    id: str
    query: str
    functions: list[Function]
    rules: Rules
    system: str | None = None
    expected_calls: tuple[ExpectedCall, ...] | None = None
    any_order: OrderGroups = ()
    kind: TaskKind | None = None
    answer: Json = None


def workload_cases(
    path: StrPath, app_toolkit: Callable[[], Toolkit], now: datetime
) -> Iterator[Case]:
    for line, record in read_records(path):
        query = convert_record(
            record, _StoredQuery, path=path, line=line, what="a workload's query"
        )
        scorer = _SCORERS[query.rules]
        # A line's functions don't say which are reads or need a state; the app does.
        own_tools = scorer is not STEPS
        listed = (Tool(one.name, one.description, one.parameters) for one in query.functions)
        yield Case(
            id=query.id,
            instruction=query.query,
            toolkit=Toolkit(listed, check_values=False) if own_tools else app_toolkit(),
            own_tools=own_tools,
            expected=query.expected_calls,
            scorer=scorer,
            any_order=query.any_order,
            kind=query.kind,
            answer=query.answer,
            system=system_text(query.system, query.kind) if query.kind else query.system,
            now=now,
        )
