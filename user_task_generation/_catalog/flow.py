"""Checking, along every branch at once, that each step finds the states and things that it needs.

Each part of a composition has one effect: the facts that it surely adds, and those that it may
remove. Effects are worked out once, so the time does not depend on the number of paths.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import msgspec

from .composition_model import (
    NO_STEPS,
    AnyOrder,
    Branch,
    BranchItem,
    Fixed,
    ForEach,
    IfElse,
    Mapped,
    Maybe,
    OneOf,
    Repeat,
    Slot,
    StepSpec,
    origin,
)

_FactSet: TypeAlias = frozenset[Hashable]


class _Effect(NamedTuple):
    adds: _FactSet = frozenset()
    removes: _FactSet = frozenset()

    def applied(self, facts: _FactSet) -> _FactSet:
        return facts - self.removes | self.adds

    def then(self, later: "_Effect") -> "_Effect":
        return _Effect(later.applied(self.adds), self.removes - later.adds | later.removes)

    def either(self, other: "_Effect") -> "_Effect":
        return _Effect(self.adds & other.adds, self.removes | other.removes)


def check_states(body: Branch, providers: dict[str, str]) -> None:
    def effect(step: StepSpec) -> _Effect:
        # A missing state is reported once, and then taken to hold.
        operation = step.operation
        provides = frozenset(operation.provides)
        done = _Effect(provides, frozenset(operation.removes) - provides)
        return _Effect(frozenset(operation.requires)).then(done)

    grouped = not all(isinstance(item, StepSpec) for item in body.items)
    for step, states in _Flow(effect).before_each(body, frozenset()):
        for state in step.operation.requires:
            if state not in states and state in providers:
                step.node.member("primitive_operation").error(
                    "unmet-requirement",
                    f'{step.operation.name} requires "{state}", which does not hold at this step'
                    f"{' in every branch, turn and order' if grouped else ''}; "
                    f"put {providers[state]} before it",
                )


def check_deletions(body: Branch, steps: Sequence[StepSpec]) -> None:
    """Warn of a step that uses or deletes what an earlier one may have deleted."""
    if not any(one.deletes for step in steps for one in step.operation.arguments.values()):
        return
    things = _Things(steps)
    for step, existing in _Flow(things.effect, things.of_loop).before_each(body, things.all):
        for name, thing in things.acted_on(step).items():
            if thing not in existing and thing not in things.drawn_by(step):
                step.fills[name].node.warning(
                    "deleted-value",
                    f"{step.operation.name} acts on this {thing[0]} after a step deletes it; "
                    "move this step before that one, or give it another value",
                )


class _Things:
    """What steps create, use and delete. A thing is its kind, and where its name comes from."""

    def __init__(self, steps: Sequence[StepSpec]) -> None:
        self._steps = steps
        self.all = frozenset(thing for step in steps for thing in self.acted_on(step).values())
        self._by_source: dict[Hashable, set[Hashable]] = {}
        for thing in self.all:
            source = thing[1]
            self._by_source.setdefault(
                source.step if isinstance(source, Slot) else source, set()
            ).add(thing)

    def acted_on(self, step: StepSpec) -> dict[str, tuple[str, Hashable]]:
        return {
            name: (kind, self._source(step, name))
            for name in step.fills
            if (kind := step.operation.arguments[name].acts_on)
        }

    def drawn_by(self, step: StepSpec) -> _FactSet:
        """The things whose names the step draws afresh each time."""
        return frozenset(self._by_source.get(step.index, ()))

    def of_loop(self, loop: ForEach) -> _FactSet:
        return frozenset(one for name in loop.names for one in self._by_source.get(name, ()))

    def effect(self, step: StepSpec) -> _Effect:
        arguments = step.operation.arguments
        gone = [thing for name, thing in self.acted_on(step).items() if arguments[name].deletes]
        made = frozenset(
            (arguments[name].creates, self._source(step, name))
            for name in step.fills
            if arguments[name].creates
        )
        return _Effect(self.drawn_by(step)).then(_Effect(made, frozenset(gone) - made))

    def _source(self, step: StepSpec, name: str) -> Hashable:
        """A fixed value as JSON, the name of a `for`, or the slot that draws the value."""
        slot = origin(self._steps, Slot(step.index, name))
        fill = self._steps[slot.step].fills.get(slot.argument)
        if isinstance(fill, Fixed) and fill.value is not None:
            return msgspec.json.encode(fill.value)
        if isinstance(fill, Mapped) and fill.link.lone and not fill.link.referents:
            return fill.link.lone
        return slot


class _Flow:
    """`of_loop` gives the facts that hold afresh at the start of each turn of a `for`."""

    def __init__(
        self,
        of_step: Callable[[StepSpec], _Effect],
        of_loop: Callable[[ForEach], _FactSet] = lambda loop: frozenset(),
    ) -> None:
        self._of_step, self._of_loop = of_step, of_loop
        self._effects: dict[int, _Effect] = {}

    def before_each(
        self, part: Branch | BranchItem, facts: _FactSet
    ) -> Iterator[tuple[StepSpec, _FactSet]]:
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
                if part.most != 1:
                    facts -= self._effect(part.body).removes
                fresh = self._of_loop(part) if isinstance(part, ForEach) else frozenset()
                yield from self.before_each(part.body, facts | fresh)
            case _:
                for branch in _alternatives(part):
                    yield from self.before_each(branch, facts)

    def _effect(self, part: Branch | BranchItem) -> _Effect:
        if id(part) not in self._effects:
            self._effects[id(part)] = self._work_out(part)
        return self._effects[id(part)]

    def _work_out(self, part: Branch | BranchItem) -> _Effect:
        match part:
            case StepSpec():
                return self._of_step(part)
            case Branch():
                return reduce(_Effect.then, map(self._effect, part.items), _Effect())
            case AnyOrder():
                effects = [self._effect(item) for item in part.body.items]
                removes = frozenset().union(*(effect.removes for effect in effects))
                adds = frozenset().union(*(effect.adds for effect in effects))
                return _Effect(adds - removes, removes)
            case Repeat() | ForEach():
                once = self._effect(part.body)
                return once if isinstance(part, Repeat) and part.fewest else once.either(_Effect())
        return reduce(_Effect.either, map(self._effect, _alternatives(part)))


def _alternatives(group: Maybe | OneOf | IfElse) -> Iterable[Branch]:
    if isinstance(group, OneOf):
        return group.branches
    return group.body, group.otherwise if isinstance(group, IfElse) else NO_STEPS
