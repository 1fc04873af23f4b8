"""Following a list of calls, to know which sheet, folder or customer each of them acts on."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from .._catalog.tools import Tool
from .._core.task import Json
from .._templates.expression import Expression
from .._templates.limits import TemplateError
from .case import Case
from .expected import ExpectedCall
from .values import differences, same_value
from .verdict import shown


class TargetSelection(NamedTuple):
    """The call that set a target.

    Attributes:
        name: the target's name, if an argument or an expression gives it.
        within: the targets that the call depended on, as they were then.
        computed: an expression gave the name, so the name alone identifies the target.
    """

    call: ExpectedCall
    name: Json
    within: dict[str, "TargetSelection | None"]
    computed: bool


# The targets that have been selected. The others are as they were at the start.
Targets: TypeAlias = dict[str, TargetSelection]
_History: TypeAlias = dict[str, list[TargetSelection]]
_compiled = lru_cache(maxsize=1024)(Expression)


def follow(case: Case, calls: Iterable[tuple[Tool | None, dict[str, Json]]]) -> list[Targets]:
    """The targets before each call, and after the last."""
    history: _History = {}
    previous: dict[str, Json] = {}
    targets: list[Targets] = [{}]
    for tool, arguments in calls:
        before = after = targets[-1]
        if tool and tool.selects:
            names = {target: one.name for target, one in before.items() if one.name is not None}
            scope = {
                "previous": _as_written(previous, tool),
                **_as_written(names, tool),
                **arguments,
            }
            for target in tool.selects:
                selection = _select(target, tool, arguments, before, scope)
                history.setdefault(target, []).append(selection)
                if selection.name != names.get(target):
                    previous[target] = names.get(target)
            after = {one: found for one in history if (found := _current(case, one, history, ()))}
        targets.append(after)
    return targets


def _as_written(by_target: dict[str, Json], tool: Tool) -> dict[str, Json]:
    """The targets of the tool's own app, as its file names them: `sheet` for `excel.sheet`."""
    own = (target for target in by_target if target not in tool.other_targets)
    return {target.rpartition(".")[2]: by_target[target] for target in own}


def _select(
    target: str, tool: Tool, arguments: dict[str, Json], before: Targets, scope: dict[str, Json]
) -> TargetSelection:
    source, argument = tool.target_names.get(target), tool.selects[target]
    name = arguments.get(argument) if argument else None
    if source is not None:
        try:
            name = _compiled(source).evaluate(scope)
        except TemplateError:
            # As for the slide after one whose number isn't known. The call identifies the target.
            name = None
    within = {one: before.get(one) for one in tool.within or ()}
    if name is not None:
        within.pop(target, None)
    computed = source is not None and name is not None
    return TargetSelection(ExpectedCall(tool.name, arguments), name, within, computed)


def name_inputs(tool: Tool, target: str) -> frozenset[str]:
    """The arguments and targets from which the tool names a target that it selects."""
    if source := tool.target_names.get(target):
        return _compiled(source).variables
    return frozenset(filter(None, [tool.selects[target]]))


def _current(
    case: Case, target: str, history: _History, inner: tuple[str, ...]
) -> TargetSelection | None:
    """A cell that was selected on another sheet is not the current one."""
    outer: dict[str, TargetSelection | None] = {}
    for selection in reversed(history.get(target, ())):
        names = [one for one in selection.within if one != target and one not in inner]
        for name in names:
            if name not in outer:
                outer[name] = _current(case, name, history, (*inner, target))
        if all(same_target(case, selection.within[name], outer[name]) for name in names):
            return selection
    return None


def same_target(case: Case, wanted: TargetSelection | None, got: TargetSelection | None) -> bool:
    # A relative move holds the selection before it, so these chains can be long.
    pending, seen = [(wanted, got)], set()
    while pending:
        one, other = pending.pop()
        if one is other or (id(one), id(other)) in seen:
            continue
        if one is None or other is None or not _same_call(case, one, other):
            return False
        seen.add((id(one), id(other)))
        if not (one.computed and other.computed):
            shared = one.within.keys() & other.within.keys()
            pending += [(one.within[name], other.within[name]) for name in shared]
    return True


def _same_call(case: Case, wanted: TargetSelection, got: TargetSelection) -> bool:
    if wanted.name is not None or got.name is not None:
        return same_value(case, wanted.name, got.name)
    return wanted.call.name == got.call.name and not differences(
        case, wanted.call, got.call.arguments
    )


def worded(selection: TargetSelection | None) -> str:
    if selection is None:
        return "the one at the start"
    name, arguments = selection.call.name, selection.call.arguments
    if selection.name is not None:
        return shown(selection.name)
    return f"the one from {name}({', '.join(map(shown, arguments.values()))})"
