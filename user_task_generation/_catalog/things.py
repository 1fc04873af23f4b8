"""The things that a composition's steps create, use and delete, and using one that is gone."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import msgspec

from .._core.task import Json
from .._templates.expression_json import lone_expression
from .._templates.limits import TemplateError
from .composition_model import (
    Branch,
    Fixed,
    ForEach,
    Link,
    Mapped,
    Slot,
    StepSpec,
    origin,
)
from .flow import Effect, Facts, Flow, parts_in


class Thing(NamedTuple):
    """`source` is where its name comes from: a fixed value as JSON, a slot, or a `for`."""

    kind: str
    source: Hashable


class _Turn(NamedTuple):
    """What one name of a `for` holds in the current turn. The loop is known by its steps."""

    span: range
    name: str


def check_deletions(body: Branch, steps: Sequence[StepSpec]) -> None:
    """Warn of a step that uses or deletes what an earlier one may have deleted."""
    if not any(one.deletes for step in steps for one in step.operation.arguments.values()):
        return
    things = Things(body, steps)
    flow = Flow(things.effect, things.at_each_turn, things.listed_by)
    for step, existing in flow.before_each(body, things.all):
        for name, (thing, *_) in things.acted_on(step).items():
            if thing not in existing and thing not in things.drawn_by(step):
                step.fills[name].node.warning(
                    "deleted-value",
                    f"{step.operation.name} acts on this {thing.kind} after a step deletes it; "
                    "move this step before that one, or give it another value",
                )


class Things:
    """An argument that takes the item of a `for` names that turn's thing, then all in the list."""

    def __init__(self, body: Branch, steps: Sequence[StepSpec]) -> None:
        self._steps = steps
        self._turns: dict[tuple[int, str], _Turn] = {}
        self._lists: dict[_Turn, list[Hashable]] = {}
        for loop in (one for one in parts_in(body) if isinstance(one, ForEach)):
            for name in loop.names:
                turn = _Turn(loop.body.span, name)
                self._turns |= {(index, name): turn for index in turn.span}
                self._lists[turn] = self._listed(loop, name)
        acted_on = (named for step in steps for named in self.acted_on(step).values())
        self.all = frozenset[Thing]().union(*acted_on, *map(self.created, steps))
        self._by_source: dict[Hashable, set[Thing]] = {}
        for thing in self.all:
            source = thing.source.step if isinstance(thing.source, Slot) else thing.source
            self._by_source.setdefault(source, set()).add(thing)

    def acted_on(self, step: StepSpec) -> dict[str, list[Thing]]:
        return {
            name: self._named(kind, step, name)
            for name in step.fills
            if (kind := step.operation.arguments[name].acts_on)
        }

    def created(self, step: StepSpec) -> list[Thing]:
        return [
            thing
            for name in step.fills
            if (kind := step.operation.arguments[name].creates)
            for thing in self._named(kind, step, name)
        ]

    def drawn_by(self, step: StepSpec) -> Facts:
        """The things whose names the step draws afresh each time."""
        return frozenset(self._by_source.get(step.index, ()))

    def effect(self, step: StepSpec) -> Effect:
        arguments, made = step.operation.arguments, frozenset(self.created(step))
        gone = frozenset(
            thing
            for name, named in self.acted_on(step).items()
            if arguments[name].deletes
            for thing in named
        )
        return Effect(self.drawn_by(step)).then(Effect(made, gone - made))

    def listed_by(self, loop: ForEach) -> Facts:
        return frozenset(one for listed in self._of_loop(loop).values() for one in listed)

    def at_each_turn(self, loop: ForEach, before: Facts, carried: Facts) -> Facts:
        """A turn's thing exists if all in the list did, unless it also had an earlier turn."""
        of_loop = self._of_loop(loop)
        fresh = {
            thing
            for thing, listed in of_loop.items()
            if before.issuperset(listed)
            and (len(set(listed)) == len(listed) or carried.issuperset(listed))
        }
        return carried.difference(of_loop) | fresh

    def _of_loop(self, loop: ForEach) -> dict[Thing, list[Thing]]:
        turns = [_Turn(loop.body.span, name) for name in loop.names]
        return {
            thing: [Thing(thing.kind, source) for source in self._lists[turn]]
            for turn in turns
            for thing in self._by_source.get(turn, ())
        }

    def _named(self, kind: str, step: StepSpec, name: str) -> list[Thing]:
        source = self._source(Slot(step.index, name))
        listed = self._lists[source] if isinstance(source, _Turn) else []
        return [Thing(kind, one) for one in (source, *listed)]

    def _source(self, slot: Slot) -> Hashable:
        slot = origin(self._steps, slot)
        fill = self._steps[slot.step].fills.get(slot.argument)
        if isinstance(fill, Fixed) and fill.value is not None:
            return msgspec.json.encode(fill.value)
        if isinstance(fill, Mapped) and fill.link.lone and not fill.link.referents:
            return self._turns.get((slot.step, fill.link.lone), slot)
        return slot

    def _listed(self, loop: ForEach, name: str) -> list[Hashable]:
        """The sources of the values that a name takes, as far as the file shows them."""
        link, unpacks = loop.items, len(loop.names) > 1
        written = _written_items(link)
        if (referent := link.referents.get(link.lone or "")) and referent.argument:
            slots = [Slot(index, referent.argument) for index in referent.steps]
            first = origin(self._steps, slots[0])
            fill = self._steps[first.step].fills.get(first.argument)
            if referent.slot and isinstance(fill, Fixed) and isinstance(fill.value, list):
                written = fill.value
            else:
                return [] if unpacks else [*dict.fromkeys(map(self._source, slots))]
        elif written is None:
            return [] if unpacks else self._referred_to(link)
        if unpacks:
            place = loop.names.index(name)
            written = [one[place] for one in written if isinstance(one, list) and place < len(one)]
        return [msgspec.json.encode(one) for one in written]

    def _referred_to(self, link: Link) -> list[Hashable]:
        """The items of an `in` that is written `[${a.title}, ${b.title}]`."""
        source = str(link.node.value).strip()
        parts = source[1:-1].split(",") if source[:1] + source[-1:] == "[]" else []
        names = [part.strip()[2:-1] for part in parts if lone_expression(part)]
        slots = [link.referents[name].slot for name in names if name in link.referents]
        return [self._source(slot) for slot in slots if slot]


def _written_items(link: Link) -> list[Json] | None:
    try:
        items = None if link.expression.variables else link.expression.evaluate({})
    except TemplateError:
        return None
    return items if isinstance(items, list) else None
