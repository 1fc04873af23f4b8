"""Reading a composition's `steps` as a tree of groups, within the step limit."""

from collections.abc import Sequence

from .._files.node import Node
from .._templates.limits import TemplateError
from .composition_model import (
    MOST_STEPS,
    NO_STEPS,
    AnyOrder,
    Branch,
    BranchItem,
    Fixed,
    ForEach,
    Generated,
    IfElse,
    Link,
    Maybe,
    OneOf,
    Repeat,
    StepGroup,
    StepSpec,
    origin,
)
from .steps import StepReader

# Each kind of group, the other keys that it needs, and those that it may have.
_KINDS = {
    "maybe": (["steps"], []),
    "one_of": ([], []),
    "repeat": (["steps"], []),
    "for": (["in", "steps"], []),
    "if": (["steps"], ["else"]),
    "any_order": ([], []),
}


def read_body(composition: Node, reader: StepReader) -> Branch:
    body = _GroupReader(reader).branch(composition.child("steps"), certain=True)
    if (most := _most_steps(body)) > MOST_STEPS:
        message = f"it can draw {most:,} steps, and the limit is {MOST_STEPS:,}; repeat less"
        composition.member("steps").error("too-many-steps", message, key=True)
    return body


class _GroupReader:
    def __init__(self, reader: StepReader) -> None:
        self._reader, self._labels, self._links = reader, reader.labels, reader.links

    def branch(self, listed: Node | None, *, certain: bool) -> Branch:
        start = len(self._reader.steps)
        read = [self._item(node, certain) for node in listed.children()] if listed else []
        items = tuple(item for item in read if item is not None)
        if listed is None or len(items) < len(listed.value):
            self._reader.complete = False
        return Branch(items, range(start, len(self._reader.steps)))

    def _item(self, node: Node, certain: bool) -> BranchItem | None:
        if "primitive_operation" in node.value or node.is_faulty("primitive_operation"):
            return self._reader.read(node, certain=certain)
        if _is_ordered_item(node):
            # It is read as a `one_of` with a single branch.
            return OneOf((self.branch(node.child("steps"), certain=certain),), node)
        match _kind_of(node):
            case "maybe":
                body, _ = self._alternatives([node.child("steps")], may_skip=True)
                return Maybe(node.get("maybe", 1), body, node)
            case "one_of":
                listed = node.each("one_of")
                whole = bool(listed) and len(listed) == len(node.value["one_of"])
                branches = self._alternatives(listed)
                return OneOf(branches, node) if whole else None
            case "repeat":
                return self._repeat(node)
            case "for":
                return self._for(node)
            case "if":
                return self._if(node)
            case "any_order":
                return AnyOrder(self.branch(node.child("any_order"), certain=certain), node)
        return None

    def _alternatives(
        self, lists: Sequence[Node | None], *, may_skip: bool = False
    ) -> tuple[Branch, ...]:
        """Branches of which one is taken; with `may_skip`, an empty one is added."""
        branches, labels = [], []
        for listed in lists:
            with self._labels.branch() as inner:
                branches.append(self.branch(listed, certain=False))
            labels.append(inner)
        if may_skip:
            branches.append(NO_STEPS)
            labels.append({})
        self._labels.join(labels)
        return tuple(branches)

    def _loop(self, node: Node) -> Branch:
        with self._labels.branch(is_loop=True) as inner:
            body = self.branch(node.child("steps"), certain=False)
        self._labels.join([inner], is_loop=True)
        return body

    def _repeat(self, node: Node) -> Repeat | None:
        body, times = self._loop(node), node.child("repeat")
        if times is None:
            return None
        bounds = times.value if isinstance(times.value, list) else [times.value]
        if any(map(times.is_faulty, range(len(bounds)))):
            return None
        if bounds[0] > bounds[-1] or not bounds[-1]:
            times.error("bad-value", "write the fewest times and then the most, which is above 0")
            return None
        return Repeat(int(bounds[0]), int(bounds[-1]), body, node)

    def _for(self, node: Node) -> ForEach | None:
        names = tuple(name.strip() for name in node.get("for", "").split(","))
        for name in names if node.child("for") else ():
            if not name.isidentifier() or name == "self":
                message = 'write a name, as in "guest", or several to unpack, as in "cell, value"'
                node.member("for").error("bad-value", message)
            elif name in self._links.names or names.count(name) > 1:
                node.member("for").error("bad-value", f'"{name}" is in use here; choose another')
        listed = node.child("in")
        items = self._links.expression(listed) if listed else None
        self._links.names += names
        body = self._loop(node)
        del self._links.names[-len(names) :]
        if items is None:
            return None
        return ForEach(names, items, _longest(items, self._reader.steps), body, node)

    def _if(self, node: Node) -> IfElse | None:
        test = node.child("if")
        condition = self._links.expression(test) if test else None
        lists = [node.child(key) for key in ("steps", "else") if key in node.value]
        body, otherwise = self._alternatives(lists, may_skip=len(lists) == 1)
        return IfElse(condition, body, otherwise, node) if condition else None


def _is_ordered_item(node: Node) -> bool:
    """Whether it is `{"steps": [...]}` alone, as an item of an `any_order`."""
    keys = node.value.keys() & {*_KINDS, "in", "steps", "else"}
    return keys == {"steps"} and node.at[-2] == "any_order"


def _kind_of(node: Node) -> str | None:
    kinds = [key for key in _KINDS if key in node.value]
    if not kinds:
        keys = ", ".join(f'"{key}"' for key in _KINDS)
        node.error("missing-key", f'an item needs "primitive_operation", or one of {keys}')
        return None
    kind = kinds[0]
    needed, optional = _KINDS[kind]
    others = {*_KINDS, "in", "steps", "else"} - {kind, *needed, *optional}
    stray = [key for key in node.value if key in others]
    for key in stray:
        message = f'"{key}" can\'t go with "{kind}"; remove it, or put one group inside the other'
        node.member(key).error("bad-group", message, key=True)
    missing = [key for key in needed if key not in node.value]
    for key in missing:
        node.error("missing-key", f'"{kind}" needs "{key}"; add it')
    return None if stray or missing else kind


def _longest(items: Link, steps: Sequence[StepSpec]) -> int | None:
    """The most items that a `for` can get, if the file says so."""
    if not items.expression.variables:
        try:
            return _length(items.expression.evaluate({}))
        except TemplateError:
            return None
    if items.carried is None:
        return None
    index, name = origin(steps, items.carried)
    fill = steps[index].fills.get(name)
    if isinstance(fill, Fixed):
        return _length(fill.value)
    if isinstance(fill, Generated) and fill.binding and fill.types == frozenset(["array"]):
        most = fill.binding.parameters.get("max_length")
        return most if isinstance(most, int) else None
    return None


def _length(value: object) -> int | None:
    return len(value) if isinstance(value, list) else None


def _most_steps(part: Branch | StepSpec | StepGroup) -> int:
    """A `for` with no known bound counts once here, and is checked as it is drawn."""
    match part:
        case Branch():
            return sum(map(_most_steps, part.items))
        case StepSpec():
            return 1
        case OneOf():
            return max(map(_most_steps, part.branches))
        case IfElse():
            return max(_most_steps(part.body), _most_steps(part.otherwise))
        case Repeat() | ForEach():
            return (part.most or 1) * _most_steps(part.body)
    return _most_steps(part.body)
