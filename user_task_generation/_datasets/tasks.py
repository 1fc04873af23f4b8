"""One of our own tasks as a case."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from .._core.task import Json, Task, TaskKind
from .._grading.case import Case
from .._grading.expected import ExpectedCall
from .._grading.steps import STEPS
from .._runtime.calls import Toolkit
from .._templates.moments import parse_moment

if TYPE_CHECKING:
    from .._runtime.data.stored import StoredData

_HOW_TO_FINISH = (
    'End by calling finish: with the outcome "refused" if you may not or can not do what was '
    'asked, and otherwise "done". If the customer asked a question, give finish the answer too.'
)


def system_text(own: str | None, kind: TaskKind | None) -> str | None:
    """A case's addition to the system prompt."""
    return "\n\n".join(filter(None, [own, kind and _HOW_TO_FINISH])) or None


def task_case(task: Task, toolkit: Toolkit, now: datetime, system: str | None = None) -> Case:
    return Case(
        id=task.id,
        instruction=task.instruction,
        toolkit=toolkit,
        expected=tuple(
            [ExpectedCall(one.primitive_operation, one.arguments) for one in task.steps]
        ),
        scorer=STEPS,
        any_order=task.any_order,
        kind=task.kind,
        answer=task.answer,
        system=system_text(system, task.kind),
        now=now,
        task=task,
    )


def data_case(task: Task, toolkit: Toolkit, now: datetime, data: "StoredData") -> Case:
    from .._grading.end_state import END_STATE

    case = task_case(task, toolkit, now, data.app.data.policy.strip())
    return replace(case, scorer=END_STATE, data=data)


def moments_in(value: Json) -> Iterator[str]:
    """The ISO dates, times and spans in a value, at any depth."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from moments_in(item)
    elif isinstance(value, str) and parse_moment(value.partition("|")[0]) is not None:
        yield value


def needs_the_clock(task: Task) -> bool:
    """Whether it has a date that the instruction does not print in full."""
    moments = moments_in([step.arguments for step in task.steps])
    return any("-" in moment and moment not in task.instruction for moment in moments)
