"""A task, and the parts that it is made of."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

# A value that JSON can hold. What is inside belongs to the user, so it has no narrower type.
Json: TypeAlias = Any


class Step(Struct, frozen=True, gc=False):
    """One call of a primitive operation, and the sentence that asks for it."""

    primitive_operation: str
    instruction: str
    arguments: dict[str, Json]


class Unstated(Struct, frozen=True, gc=False):
    """An argument that the instruction does not give. `step` counts from 0."""

    step: int
    argument: str


class Change(Struct, frozen=True, gc=False):
    """One record that calls changed. `before` is None for a new one, `after` for a deleted one."""

    table: str
    key: Json
    before: dict[str, Json] | None
    after: dict[str, Json] | None


TaskKind: TypeAlias = Literal["change", "question", "refusal"]
# Groups of items, where an item is the indexes of its steps.
OrderGroups: TypeAlias = tuple[tuple[tuple[int, ...], ...], ...]


class Task(Struct, frozen=True, gc=False, omit_defaults=True):
    """An instruction, the steps that fulfil it, and what the instruction leaves out.

    Attributes:
        any_order: groups whose items may be done in any order. An item lists its steps' indexes.
        kind: set on the tasks of an app that offers the `finish` tool.
        answer: what the user wants to be told, if anything.
        withheld: the values that value drop-off hid, by name, as the goal would have printed them.
        written_steps: for each step, its index among all that its composition's file has.
            None if the task has each of those once.
        start: for an app that holds data, which of the run's start states the task uses.
        changes: for such an app, what the steps did to that state.
        goals: the composition of each goal, if it joins several.
        printed: the values that its goals printed, which a paraphrase has to keep.
        questions, closing: what a demonstration's agent asks for a withheld value, and says last.
        replies: on a verified task, the result that the real app gave for each step.
    """

    id: str
    instruction: str
    domain: str
    steps: tuple[Step, ...]
    composition: str
    dropped_steps: tuple[int, ...]
    unstated: tuple[Unstated, ...]
    original_instruction: str | None = None
    rephrased_by: str | None = None
    any_order: OrderGroups = ()
    kind: TaskKind | None = None
    answer: Json = None
    withheld: dict[str, str] | None = None
    written_steps: tuple[int, ...] | None = None
    start: int | None = None
    changes: tuple[Change, ...] | None = None
    goals: tuple[str, ...] | None = None
    printed: tuple[str, ...] | None = None
    questions: dict[str, str] | None = None
    closing: str | None = None
    replies: tuple[Json, ...] | None = None


def values_of(task: Task) -> list[Json]:
    """The values that the instruction gives."""
    if task.printed is not None:
        return list(task.printed)
    unstated = {(gap.step, gap.argument) for gap in task.unstated}
    return [
        value
        for index, step in enumerate(task.steps)
        for name, value in step.arguments.items()
        if (index, name) not in unstated
    ]


def json_type(value: Json) -> str:
    """The JSON Schema name of a value's type."""
    return _JSON_TYPES.get(type(value), "object")


_JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    tuple: "array",
    type(None): "null",
}
