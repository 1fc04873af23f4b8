"""Single-turn questions with their answers, for Inspect AI and for BFCL."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from .._catalog.bfcl import LEFT_OUT
from .._catalog.tools import FINISH, Tool
from .._core.task import Json, Step, Task
from .._datasets.bfcl import CATEGORY
from .._datasets.tasks import moments_in
from .._models.protocol import Message
from .sinks import Write, json_lines, json_text
from .sources import Source

_BFCL_TYPES = {
    "object": "dict",
    "number": "float",
    "integer": "integer",
    "string": "string",
    "boolean": "boolean",
    "array": "array",
}


def obstacle(task: Task, source: Source) -> str | None:
    if task.start is not None:
        # Its calls take values from earlier replies, which a single turn never sees.
        return "data to look up"
    if task.answer is not None or task.kind == "refusal":
        return "an answer or a refusal"
    return source.unsaid(task)


def for_inspect(task: Task, source: Source) -> dict[str, Json]:
    messages = _question(task, source)
    operations = [step.primitive_operation for step in task.steps]
    calls = [
        {"name": source.names[step.primitive_operation], "arguments": step.arguments}
        for step in task.steps
    ]
    return {
        "id": task.id,
        "input": messages if len(messages) > 1 else task.instruction,
        # Inspect passes a target through str(), and takes a list for alternatives.
        "target": json_text(calls),
        "metadata": {
            "domain": task.domain,
            "composition": task.composition,
            "now": source.now.isoformat(),
            "implied_steps": [i for i, one in enumerate(operations) if source.tools[one].implied],
            "tools": source.functions,
        },
    }


def for_bfcl(task: Task, source: Source) -> tuple[Json, Json]:
    """The question and the answer."""
    asked = [step for index, step in enumerate(task.steps) if index not in task.dropped_steps]
    # BFCL has no call that may be made or skipped, so an implied step that nobody asks for is
    # neither offered nor expected.
    needed = {step.primitive_operation for step in asked}
    offered = [
        {"name": name, "description": tool.description, "parameters": _dialect(tool.parameters)}
        for name, tool in source.tools.items()
        if name in needed or not (tool.implied or tool == FINISH)
    ]
    calls = [
        {step.primitive_operation: _accepted(step, source.tools[step.primitive_operation])}
        for step in asked
    ]
    return (
        {"task_id": task.id, "question": [_question(task, source)], "function": offered},
        {"task_id": task.id, "ground_truth": calls},
    )


@contextmanager
def bfcl_files(path: Path) -> Iterator[Write]:
    """BFCL's runner sorts by the number in an id, and picks its checker by the rest.

    It also looks in ids for words such as "live" and "java", so they hold none of ours.
    """
    ids = ({"id": f"{CATEGORY}_{number}"} for number in count())
    with json_lines(path) as ask, json_lines(path.parent / "possible_answer" / path.name) as answer:

        def write(row: tuple[Json, Json]) -> None:
            key = next(ids)
            ask(key | row[0])
            answer(key | row[1])

        yield write


def _question(task: Task, source: Source) -> list[Message]:
    dated = any(moments_in([step.arguments for step in task.steps]))
    clock = source.clock_for(task) if dated else None
    told = " ".join(filter(None, [clock, source.desktop_prompt.for_task(task)]))
    system = [{"role": "system", "content": told}] if told else []
    return [*system, {"role": "user", "content": task.instruction}]


def _accepted(step: Step, tool: Tool) -> dict[str, list[Json]]:
    """An argument's accepted values. Leaving out an optional one equals sending its default."""
    defaults = {
        name: schema["default"]
        for name, schema in tool.parameters["properties"].items()
        if schema.get("default") is not None and name not in tool.parameters["required"]
    }
    accepted = {}
    for name in step.arguments | defaults:
        value = step.arguments.get(name)
        value = defaults.get(name) if value is None else value
        accepted[name] = [_with_alternatives(value)]
        if value == defaults.get(name):
            accepted[name].append(LEFT_OUT)
    return accepted


def _with_alternatives(value: Json) -> Json:
    """A value in BFCL's form, where each key of a top-level object lists its accepted values."""
    if isinstance(value, list):
        return [_with_alternatives(one) if isinstance(one, dict) else one for one in value]
    return {key: [one] for key, one in value.items()} if isinstance(value, dict) else value


def _dialect(schema: Json) -> Json:
    """A schema in BFCL's dialect: one type for each parameter and item, under BFCL's names."""
    if not isinstance(schema, dict):
        return {"type": "any"}
    converted = schema | {"type": _BFCL_TYPES.get(str(schema.get("type")), "any")}
    if "properties" in schema:
        converted["properties"] = {
            name: _dialect(one) for name, one in schema["properties"].items()
        }
    if "items" in schema or converted["type"] == "array":
        converted["items"] = _dialect(schema.get("items"))
    return converted
