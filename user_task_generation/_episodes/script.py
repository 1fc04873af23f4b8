"""What a user who follows a script says, and the order in which that gives a task's steps."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from .._catalog.tools import Tool
from .._core.task import Json, Step, Task
from .._grading.ordering import changes_target_of
from .._runtime.states import missing_states, states_after
from .._templates.mentions import atoms, find_forms
from .._templates.wording import listed, quote, spaced, word

_SHORTEST_PART = 4


class Line(Struct, frozen=True):
    """One turn of the user's.

    Attributes:
        steps: the steps that can be done once it is said, in order. There may be none.
        supplies: the step that it is about; None for the opening.
        values: if it only adds values to a step that was asked for before, their names.
    """

    text: str
    steps: tuple[int, ...]
    supplies: int | None = None
    values: tuple[str, ...] = ()


class Script(Struct, frozen=True):
    """`lines` starts with the opening. `order` has the index of every step, implied ones too."""

    lines: tuple[Line, ...]
    order: tuple[int, ...]


def write_script(task: Task, tools: Mapping[str, Tool]) -> Script:
    """The instruction, then a line for each step that was dropped or lacks values.

    Steps are done in the order in which they were given, except that one waits for the states
    that it requires. A dropped step that would come too late, such as an edit once the file is
    closed or making a note once it is shared, is added to the opening. A dropped step that is
    implied is never asked for.
    """
    used = [
        tools.get(step.primitive_operation) or Tool(step.primitive_operation, "", {})
        for step in task.steps
    ]
    unsaid = {index for index in task.dropped_steps if used[index].implied}
    late = _able_to_wait(set(task.dropped_steps) - unsaid, unsaid, task.steps, used)
    early = set(task.dropped_steps) - unsaid - late
    order, stuck = doable_order(_given_order(len(used), late, unsaid), used)
    order += stuck

    gaps: dict[int, list[str]] = {}
    for gap in task.unstated:
        gaps.setdefault(gap.step, []).append(gap.argument)
    opening = [task.instruction]
    for index in sorted(early):
        opening.append(_placed(task, index, request(task.steps[index], gaps.pop(index, []))))
    lines = [Line(" ".join(opening), ())]
    for index in order:
        step, missing = task.steps[index], gaps.get(index, [])
        if index in late:
            lines.append(Line(request(step, missing), (), index))
        elif missing and index in unsaid:
            continue
        elif missing:
            text = f"For {_named(step)}, {_values(step, missing)}."
            lines.append(Line(text, (), index, tuple(missing)))
        last = lines[-1]
        lines[-1] = Line(last.text, (*last.steps, index), last.supplies, last.values)
    return Script(tuple(lines), tuple(order))


def request(step: Step, missing: Sequence[str]) -> str:
    """A step's sentence, and those of the missing values that it may not give."""
    unshown = [name for name in missing if not _shows(step, name)]
    if not unshown:
        return step.instruction
    stop = "" if step.instruction.endswith((".", "!", "?", "。")) else "."
    return f"{step.instruction}{stop} For that, {_values(step, unshown)}."


def doable_order(given: Sequence[int], used: Sequence[Tool]) -> tuple[list[int], list[int]]:
    """The steps as they can be done, each as early as it was given, and those that never can."""
    waiting = list(given)
    done: list[int] = []
    # A state that no step provides says nothing about the order.
    states = frozenset(one for tool in used for one in tool.requires)
    states -= {one for tool in used for one in tool.provides}
    while True:
        index = next((one for one in waiting if not missing_states(states, used[one])), None)
        if index is None:
            return done, waiting
        waiting.remove(index)
        done.append(index)
        states = states_after(states, used[index])


def _able_to_wait(
    dropped: set[int], unsaid: set[int], steps: Sequence[Step], used: Sequence[Tool]
) -> set[int]:
    """The dropped steps that the user can mention later without changing the order of others."""
    if not dropped:
        return dropped
    values = [[forms[0] for forms in atoms(step.arguments)] for step in steps]
    # Steps that name one thing keep their order, since it may not exist before or after. So do
    # a step that selects a target and one that depends on it.
    linked = [
        (index, later)
        for index in dropped
        for later in range(index + 1, len(steps))
        if (
            not (used[index].read_only and used[later].read_only)
            and _overlap(values[index], values[later])
        )
        or changes_target_of(used[index], used[later])
        or changes_target_of(used[later], used[index])
    ]

    def works(late: set[int]) -> bool:
        done, stuck = doable_order(_given_order(len(used), late, unsaid), used)
        # A step that waited would be overtaken, as an edit by the save that was meant to keep it.
        said = [one for one in done if one not in late and one not in unsaid]
        place = {index: at for at, index in enumerate(done)}
        return not stuck and said == sorted(said) and all(place[a] < place[b] for a, b in linked)

    if works(dropped):
        return dropped
    late: set[int] = set()
    for index in sorted(dropped, reverse=True):
        if works(late | {index}):
            late.add(index)
    return late


def _overlap(ours: list[str], theirs: list[str]) -> bool:
    """A part counts too, since a folder is in the paths of its files."""
    return any(
        a == b or (min(len(a), len(b)) >= _SHORTEST_PART and (a in b or b in a))
        for a in ours
        for b in theirs
    )


def _given_order(count: int, late: set[int], unsaid: set[int]) -> list[int]:
    given = [index for index in range(count) if index not in late and index not in unsaid]
    given += sorted(late)
    for index in sorted(unsaid):
        place = next((at for at, other in enumerate(given) if other > index), len(given))
        given.insert(place, index)
    return given


def _placed(task: Task, index: int, text: str) -> str:
    for later in range(index + 1, len(task.steps)):
        if later not in task.dropped_steps:
            return f"Before {_named(task.steps[later])}, do this too: {text}"
    return f"After all that: {text}"


def _named(step: Step) -> str:
    return quote(step.instruction.removesuffix("."))


def _values(step: Step, names: Sequence[str]) -> str:
    return listed([_value(name, step.arguments[name]) for name in names])


def _value(name: str, value: Json) -> str:
    if isinstance(value, bool) or value in ("true", "false"):
        return f"{quote(spaced(name))} is {word(value)}"
    items = value if isinstance(value, list) else [value]
    text = quote(value) if items and all(isinstance(one, str) for one in items) else word(value)
    return f"the {spaced(name)} is {text}"


def _shows(step: Step, name: str) -> bool:
    """Whether the sentence surely gives the value. A yes or no leaves no trace to look for."""
    value = step.arguments[name]
    pieces = list(atoms(value))
    # In "Order 2 boxes", the 2 does not also stand for a floor that happens to be 2.
    alike = sum(other == value for other in step.arguments.values())
    return bool(pieces) and all(len(find_forms(step.instruction, one)) >= alike for one in pieces)
