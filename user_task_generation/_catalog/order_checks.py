"""Warnings about an `any_order` whose items depend on each other."""

from collections.abc import Hashable, Sequence

from .composition_model import (
    AnyOrder,
    Branch,
    BranchItem,
    ForEach,
    Mapped,
    Repeat,
    Slot,
    StepSpec,
    origin,
)
from .flow import Effect, Flow, parts_in
from .model import Operation
from .things import Things

_CODE = "order-matters"


def check_any_orders(body: Branch, steps: Sequence[StepSpec]) -> None:
    """A state that one item needs from another is an `unmet-requirement`, and not checked here."""
    if groups := [one for one in parts_in(body) if isinstance(one, AnyOrder)]:
        things = Things(body, steps)
        for group in groups:
            _check_things(group, steps, things)
            _check_targets(group)


def _steps_in(item: BranchItem) -> list[StepSpec]:
    return [one for one in parts_in(item) if isinstance(one, StepSpec)]


def _check_things(group: AnyOrder, steps: Sequence[StepSpec], things: Things) -> None:
    """One item must not act on what another creates."""
    items = [_steps_in(item) for item in group.body.items]
    makers: dict[Hashable, dict[int, StepSpec]] = {}
    for number, item in enumerate(items):
        for step in item:
            slots = [
                origin(steps, Slot(step.index, name))
                for name in step.fills
                if step.operation.arguments[name].creates
            ]
            for made in (*things.created(step), *slots):
                makers.setdefault(made, {})[number] = step
    for number, item in enumerate(items):
        for step in item:
            for name, acted_on in things.acted_on(step).items():
                needed = [*acted_on, *_parts_of_the_name(step, name, steps)]
                found = (maker for one in needed for maker in makers.get(one, {}).items())
                if maker := next((one for at, one in found if at != number), None):
                    step.fills[name].node.warning(
                        _CODE,
                        f"{step.operation.name} acts on what {maker.operation.name} creates in "
                        'another item of this "any_order"; put both in one {"steps": [...]} item',
                    )


def _parts_of_the_name(step: StepSpec, name: str, steps: Sequence[StepSpec]) -> list[Slot]:
    """The values that a mapping builds a name from, as a folder's is in the path of its file."""
    fill = step.fills[name]
    if not isinstance(fill, Mapped) or fill.link.lone:
        return []
    return [
        origin(steps, Slot(index, referent.argument))
        for referent in fill.link.referents.values()
        for index in referent.steps
        if referent.argument
    ]


def _check_targets(group: AnyOrder) -> None:
    """An item must itself select each target that it depends on and that another item selects."""
    items = group.body.items
    selectors: dict[str, dict[int, Operation]] = {}
    for number, item in enumerate(items):
        for step in _steps_in(item):
            for target in step.operation.selects:
                selectors.setdefault(target, {})[number] = step.operation
    if not selectors:
        return

    def effect(step: StepSpec) -> Effect:
        # Going to a sheet also leaves behind the cells that were selected on other sheets.
        own = frozenset(step.operation.selects)
        inner = (
            target
            for target, found in selectors.items()
            if all(not own.isdisjoint(one.within or ()) for one in found.values())
        )
        return Effect(own.union(inner))

    for number, item in enumerate(items):
        # Each turn of a loop is an item too.
        has_turns = isinstance(item, Repeat | ForEach) and item.most != 1
        rivals = {
            target: operation
            for target, found in selectors.items()
            for at, operation in found.items()
            if at != number or has_turns
        }
        for step, settled in Flow(effect).before_each(item, frozenset()):
            for target, rival in rivals.items():
                if target not in settled and _depends_on(step.operation, target, rival):
                    step.node.member("primitive_operation").warning(
                        _CODE,
                        f'{step.operation.name} depends on the target "{target}", which '
                        f'{rival.name} selects in another item of this "any_order"; select it in '
                        'this item too, or leave it out of the operation\'s "within"',
                    )
                    break


def _depends_on(operation: Operation, target: str, selector: Operation) -> bool:
    if operation.within is not None:
        return target in operation.within
    only_selects = operation.selects and (operation.read_only or operation.implied)
    return not only_selects and operation.app == selector.app
