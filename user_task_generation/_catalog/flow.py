"""Checking, along every branch at once, that each step finds what it needs.

Each part of a composition has one effect: the facts that it surely adds, and those that it may
remove. Effects are worked out once, so the time does not depend on the number of paths.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from .composition_model import (
    NO_STEPS,
    AnyOrder,
    Branch,
    BranchItem,
    ForEach,
    IfElse,
    Maybe,
    OneOf,
    Repeat,
    StepSpec,
)

Facts: TypeAlias = frozenset[Hashable]


class Effect(NamedTuple):
    adds: Facts = frozenset()
    removes: Facts = frozenset()

    def applied(self, facts: Facts) -> Facts:
        return facts - self.removes | self.adds

    def then(self, later: "Effect") -> "Effect":
        return Effect(later.applied(self.adds), self.removes - later.adds | later.removes)

    def either(self, other: "Effect") -> "Effect":
        return Effect(self.adds & other.adds, self.removes | other.removes)


def check_states(body: Branch, providers: dict[str, str]) -> None:
    def effect(step: StepSpec) -> Effect:
        # A missing state is reported once, and then taken to hold.
        operation = step.operation
        provides = frozenset(operation.provides)
        done = Effect(provides, frozenset(operation.removes) - provides)
        return Effect(frozenset(operation.requires)).then(done)

    grouped = not all(isinstance(item, StepSpec) for item in body.items)
    for step, states in Flow(effect).before_each(body, frozenset()):
        for state in step.operation.requires:
            if state not in states and state in providers:
                step.node.member("primitive_operation").error(
                    "unmet-requirement",
                    f'{step.operation.name} requires "{state}", which does not hold at this step'
                    f"{' in every branch, turn and order' if grouped else ''}; "
                    f"put {providers[state]} before it",
                )


class Flow:
    """Follows facts through a composition.

    Args:
        at_each_turn: the facts at the start of any turn of a `for`, from those before the loop and
            those that earlier turns leave.
        listed_by: the facts about the items of a `for`. If it has no turns, there are none.
    """

    def __init__(
        self,
        of_step: Callable[[StepSpec], Effect],
        at_each_turn: Callable[[ForEach, Facts, Facts], Facts] = lambda loop, before, left: left,
        listed_by: Callable[[ForEach], Facts] = lambda loop: frozenset(),
    ) -> None:
        self._of_step, self._at_each_turn, self._listed_by = of_step, at_each_turn, listed_by
        self._effects: dict[int, Effect] = {}

    def before_each(
        self, part: Branch | BranchItem, facts: Facts
    ) -> Iterator[tuple[StepSpec, Facts]]:
        """Each step in a part, and the facts that hold before it however it is reached."""
        match part:
            case StepSpec():
                yield part, facts
            case Branch():
                for item in part.items:
                    yield from self.before_each(item, facts)
                    facts = self._effect(item).applied(facts)
            case AnyOrder():
                effects = [self._effect(item) for item in part.body.items]
                removed = Counter(fact for effect in effects for fact in effect.removes)
                for item, own in zip(part.body.items, effects, strict=True):
                    by_others = {f for f, times in removed.items() if times > (f in own.removes)}
                    yield from self.before_each(item, facts - by_others)
            case Repeat() | ForEach():
                left = facts if part.most == 1 else facts - self._effect(part.body).removes
                if isinstance(part, ForEach):
                    left = self._at_each_turn(part, facts, left)
                yield from self.before_each(part.body, left)
            case _:
                for branch in _alternatives(part):
                    yield from self.before_each(branch, facts)

    def _effect(self, part: Branch | BranchItem) -> Effect:
        if id(part) not in self._effects:
            self._effects[id(part)] = self._work_out(part)
        return self._effects[id(part)]

    def _work_out(self, part: Branch | BranchItem) -> Effect:
        match part:
            case StepSpec():
                return self._of_step(part)
            case Branch():
                return reduce(Effect.then, map(self._effect, part.items), Effect())
            case AnyOrder():
                effects = [self._effect(item) for item in part.body.items]
                removes = frozenset().union(*(effect.removes for effect in effects))
                adds = frozenset().union(*(effect.adds for effect in effects))
                return Effect(adds - removes, removes)
            case Repeat():
                once = self._effect(part.body)
                return once if part.fewest else once.either(Effect())
            case ForEach():
                once = self._effect(part.body)
                return Effect(once.adds & self._listed_by(part), once.removes)
        return reduce(Effect.either, map(self._effect, _alternatives(part)))


def parts_in(part: Branch | BranchItem) -> Iterator[Branch | BranchItem]:
    """The part, and every step, group and branch inside it, in written order."""
    yield part
    match part:
        case StepSpec():
            return
        case Branch():
            inner: Sequence[Branch | BranchItem] = part.items
        case Repeat() | ForEach() | AnyOrder():
            inner = (part.body,)
        case _:
            inner = _alternatives(part)
    for one in inner:
        yield from parts_in(one)


def _alternatives(group: Maybe | OneOf | IfElse) -> Sequence[Branch]:
    if isinstance(group, OneOf):
        return group.branches
    return group.body, group.otherwise if isinstance(group, IfElse) else NO_STEPS
