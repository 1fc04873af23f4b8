"""Keeping two tools from being asked for in the same words."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .grammar import Action, spoken
from .phrases import literal
from .sentences import labels, openings
from .values import Field


class Worded(NamedTuple):
    name: str
    action: Action
    fields: list[Field]


def told_apart(tools: list[Worded]) -> tuple[list[Action], list[str]]:
    """Each tool's action, changed where it has to be, and the tools that tasks have to name."""
    tools = list(tools)

    def change(new_action: Callable[[Worded, list[Worded]], Action]) -> None:
        for at, action in [(at, new_action(tools[at], rivals)) for at, rivals in _rivals(tools)]:
            tools[at] = tools[at]._replace(action=action)

    change(_with_scope)
    change(_with_own_verbs)
    named = []
    for at, rivals in list(_rivals(tools)):
        tool = tools[at]
        if any(_may_read_alike(tool, rival) for rival in rivals):
            qualifier = f"{tool.action.qualifier} using {{{{ {literal(tool.name)} }}}}".strip()
            tools[at] = tool._replace(action=tool.action._replace(qualifier=qualifier))
            named.append(tool.name)
    return [tool.action for tool in tools], named


def _rivals(tools: list[Worded]) -> Iterator[tuple[int, list[Worded]]]:
    """For each tool, the others whose sentences may start as one of its own does."""
    starts = [openings(tool.action, tool.fields) for tool in tools]
    users = defaultdict(list)
    for at, own in enumerate(starts):
        for start in own:
            users[start].append(at)
    for at, own in enumerate(starts):
        if others := sorted({other for start in own for other in users[start]} - {at}):
            yield at, [tools[other] for other in others]


def _with_scope(tool: Worded, rivals: list[Worded]) -> Action:
    """`invoices_delete_draft` deletes a draft "in invoices"."""
    shared = set(tool.action.scope).intersection(*(rival.action.scope for rival in rivals))
    own = [word for word in tool.action.scope if word not in shared]
    return tool.action._replace(qualifier=f"in {spoken(own)}") if own else tool.action


def _with_own_verbs(tool: Worded, rivals: list[Worded]) -> Action:
    """Beside `remove_user`, `delete_user` is never "remove"."""
    own, *synonyms = tool.action.verbs
    taken = {verb for one in rivals if _may_read_alike(tool, one) for verb in one.action.verbs}
    return tool.action._replace(verbs=(own, *(verb for verb in synonyms if verb not in taken)))


def _may_read_alike(first: Worded, second: Worded) -> bool:
    """False if one always states a value that the other never does."""
    (always, ever), (other_always, other_ever) = (
        labels(one.action, one.fields) for one in (first, second)
    )
    return always <= other_ever and other_always <= ever
