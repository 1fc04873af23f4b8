"""Going through a composition's groups, to the flat list of steps that one draft has."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from .._catalog.composition_model import (
    MOST_STEPS,
    AnyOrder,
    Branch,
    BranchItem,
    Composition,
    ForEach,
    IfElse,
    Link,
    Mapped,
    Maybe,
    OneOf,
    Referent,
    Repeat,
    Slot,
    StepSpec,
    written_steps,
)
from .._core.task import Json, OrderGroups, Task
from .._templates.context import RenderContext
from .._templates.expression_values import as_items, describe
from .._templates.limits import TemplateError
from .context import Redraw

_MOST_TURNS = 10 * MOST_STEPS


class Inputs(NamedTuple):
    """The arguments that a mapped value comes from. Their steps count as the draft's do.

    Attributes:
        carried: it is the one input, unchanged.
        computed: a typed expression made it, so knowing the inputs is not enough to know it.
    """

    slots: tuple[Slot, ...]
    carried: bool = False
    computed: bool = False


class ChanceBranch(NamedTuple):
    """The written steps of a branch that chance chose, and of the other branches of a `one_of`."""

    span: range
    others: tuple[range, ...] | None = None


class DrawnSteps:
    """Which written step each of a draft's steps is, and what references stand for among them.

    Attributes:
        names: the values of names that are no step's, such as the current item of a `for`.
        places: where each written step is among them.
        inputs: for each step, those of its mapped arguments.
        constants: the mapped arguments that have no inputs, such as items of a written list.
            Without `traces`, both stay empty.
    """

    def __init__(self, names: Mapping[str, Json] | None = None, *, traces: bool = True) -> None:
        self._traces = traces
        self.specs: list[StepSpec] = []
        self.inputs: list[dict[str, Inputs]] = []
        self.constants: list[Slot] = []
        self.chance_branches: dict[ChanceBranch, None] = {}
        self.names = dict(names or {})
        self._groups: list[list[tuple[int, ...]]] = []
        self.places: dict[int, list[int]] = {}
        self._turn_starts = [0]
        self._turns = 0
        self._loop_inputs: dict[str, Inputs] = {}

    @classmethod
    def of_stored(cls, specs: Sequence[StepSpec]) -> "DrawnSteps":
        """The steps of a stored task, with only what its composition's own templates need."""
        drawn = cls()
        for spec in specs:
            drawn._add(spec)
        return drawn

    @classmethod
    def of_fixed(cls, composition: Composition) -> "DrawnSteps":
        """The steps of every draft of a composition that doesn't branch."""
        drawn = cls()
        for _ in drawn.walk(composition, [], Random(0), RenderContext()):
            pass
        return drawn

    def walk(
        self,
        composition: Composition,
        filled: Sequence[Mapping[str, Json]],
        random: Random,
        context: RenderContext,
        untried: frozenset[int] = frozenset(),
    ) -> Iterator[StepSpec]:
        """Each step to take. The caller appends its values to `filled` before asking for more.

        Chance favours the branches that hold one of the `untried` steps. Raises Redraw.
        """
        self._filled, self._random, self._context, self._untried = filled, random, context, untried
        self._node = composition.node
        return self._branch(composition.body)

    def any_order(self, before: int = MOST_STEPS) -> OrderGroups:
        """The `any_order` groups with two or more items among the steps before a position."""
        groups = (
            tuple(kept for item in group if (kept := tuple(i for i in item if i < before)))
            for group in self._groups
        )
        return tuple(group for group in groups if len(group) > 1)

    def positions(self, referent: Referent) -> list[int]:
        """Where the steps that a reference stands for are in the draft."""
        start, found = self._turn_starts[referent.loops], []
        for index in referent.steps:
            positions = self.places.get(index, [])
            found += positions[bisect_left(positions, start) :] if start else positions
        return sorted(found) if len(referent.steps) > 1 else found

    def values(
        self, referents: Mapping[str, Referent], filled: Sequence[Mapping[str, Json]]
    ) -> dict[str, Json]:
        """The value of each variable that has one."""
        values: dict[str, Json] = {}
        for name, referent in referents.items():
            steps, argument = [filled[at] for at in self.positions(referent)], referent.argument
            found = steps if argument is None else [s[argument] for s in steps if argument in s]
            if argument is None or referent.many:
                values[name] = found
            elif found:
                values[name] = found[-1]
        return values

    def template_values(
        self, composition: Composition, filled: Sequence[Mapping[str, Json]]
    ) -> dict[str, Json]:
        """What a composition's own templates see. A loop with no turns gives them no value."""
        referents = composition.names
        return self.names | {
            name: value
            for name, value in self.values(referents, filled).items()
            if value or not referents[name].many or referents[name].argument is None
        }

    def evaluate(
        self, link: Link, filled: Sequence[Mapping[str, Json]], context: RenderContext
    ) -> Json:
        """Raises TemplateError."""
        names = self.names | self.values(link.referents, filled) if link.referents else self.names
        return link.expression.evaluate(names, context)

    def inputs_of(self, link: Link) -> Inputs:
        slots = [
            Slot(at, argument)
            for referent in link.referents.values()
            for at in self.positions(referent)
            for argument in ([referent.argument] if referent.argument else self.specs[at].fills)
        ]
        referent = link.referents.get(link.lone or "")
        computed = link.is_typed and not link.lone
        for name in link.expression.variables:
            if name not in link.referents and (inputs := self._loop_inputs.get(name)):
                slots += inputs.slots
                computed = computed or inputs.computed
        carried = referent is not None and referent.argument is not None and not referent.many
        return Inputs(tuple(slots), carried, computed)

    def _add(self, spec: StepSpec) -> None:
        self.places.setdefault(spec.index, []).append(len(self.specs))
        self.specs.append(spec)

    def _trace(self, spec: StepSpec) -> None:
        fills, at = spec.fills.items(), len(self.inputs)
        inputs = {name: self.inputs_of(one.link) for name, one in fills if isinstance(one, Mapped)}
        self.inputs.append(inputs)
        self.constants += [Slot(at, name) for name, one in inputs.items() if not one.slots]

    def _branch(self, branch: Branch) -> Iterator[StepSpec]:
        for item in branch.items:
            yield from self._item(item)

    def _item(self, item: BranchItem) -> Iterator[StepSpec]:
        match item:
            case StepSpec():
                if len(self.specs) == MOST_STEPS:
                    raise self._too_long(f"{MOST_STEPS:,} steps")
                self._add(item)
                if self._traces:
                    self._trace(item)
                yield item
            case Maybe():
                if self._random.random() < item.probability or self._is_untried(item.body):
                    self.chance_branches[ChanceBranch(item.body.span)] = None
                    yield from self._branch(item.body)
            case OneOf():
                branches = [*filter(self._is_untried, item.branches)] or item.branches
                chosen = branches[int(self._random.random() * len(branches))]
                others = tuple(one.span for one in item.branches if one is not chosen)
                self.chance_branches[ChanceBranch(chosen.span, others)] = None
                yield from self._branch(chosen)
            case IfElse():
                yield from self._branch(
                    item.body if self._value(item.condition) else item.otherwise
                )
            case AnyOrder():
                yield from self._unordered(item)
            case _:
                for _ in self._each_turn(item):
                    yield from self._branch(item.body)

    def _unordered(self, group: AnyOrder) -> Iterator[StepSpec]:
        items: list[tuple[int, ...]] = []
        self._groups.append(items)
        for item in group.body.items:
            loop = item if isinstance(item, Repeat | ForEach) else None
            for _ in self._each_turn(loop) if loop else [None]:
                start = len(self.specs)
                yield from self._branch(loop.body) if loop else self._item(item)
                items.append(tuple(range(start, len(self.specs))))

    def _each_turn(self, loop: Repeat | ForEach) -> Iterator[None]:
        turns = self._repeats(loop) if isinstance(loop, Repeat) else self._bindings(loop)
        for names in turns:
            self._turns += 1
            if self._turns > _MOST_TURNS:
                raise self._too_long(f"{_MOST_TURNS:,} turns of its loops")
            self.names.update(names)
            self._turn_starts.append(len(self.specs))
            yield
            self._turn_starts.pop()
            for name in names:
                del self.names[name]

    def _repeats(self, loop: Repeat) -> list[dict[str, Json]]:
        times = loop.fewest + int(self._random.random() * (loop.most - loop.fewest + 1))
        times = max(times, self._is_untried(loop.body))
        if times and loop.fewest < loop.most:
            self.chance_branches[ChanceBranch(loop.body.span)] = None
        return [{}] * times

    def _bindings(self, loop: ForEach) -> list[dict[str, Json]]:
        try:
            items = as_items(self._context, self._value(loop.items), '"in"')
        except TemplateError as error:
            raise Redraw(loop.items.node, "expression-failed", str(error)) from None
        inputs = self.inputs_of(loop.items)._replace(carried=False)
        self._loop_inputs.update(dict.fromkeys(loop.names, inputs))
        if len(loop.names) == 1:
            return [{loop.names[0]: item} for item in items]
        for item in items:
            if not isinstance(item, list | tuple) or len(item) != len(loop.names):
                message = f"{describe(item)} can't be unpacked into {len(loop.names)} names"
                raise Redraw(loop.items.node, "expression-failed", message)
        return [dict(zip(loop.names, item, strict=True)) for item in items]

    def _value(self, link: Link) -> Json:
        try:
            return self.evaluate(link, self._filled, self._context)
        except TemplateError as error:
            raise Redraw(link.node, "expression-failed", str(error)) from None

    def _is_untried(self, branch: Branch) -> bool:
        return bool(self._untried) and not self._untried.isdisjoint(branch.span)

    def _too_long(self, what: str) -> Redraw:
        return Redraw(self._node, "too-many-steps", f"a draft has over {what}; loop over less")


def stored_values(task: Task, composition: Composition) -> dict[str, Json]:
    """What a composition's own templates see of a finished task. A null is no value."""
    filled = [
        {name: value for name, value in step.arguments.items() if value is not None}
        for step in task.steps
    ]
    drawn = DrawnSteps.of_stored(written_steps(task, composition) or [])
    return drawn.template_values(composition, filled)
