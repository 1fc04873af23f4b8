"""A composition after checking. Each part keeps its place in its file."""

from typing import NamedTuple, TypeAlias

from msgspec import Struct

from .._core.task import Json
from .._files.node import Node
from .._templates.json_template import JsonTemplate
from .._templates.references import ReferenceText
from ..argument_value_generator._binding import Binding
from .model import Constraint, Operation, Types, Wording


class Slot(NamedTuple):
    """An argument of a composition's step, which counts from 0."""

    step: int
    argument: str


class Link(NamedTuple):
    """An expression, and the slot behind each of its references."""

    expression: ReferenceText
    slots: tuple[Slot, ...]


class Fixed(Struct, frozen=True):
    value: Json
    types: Types
    node: Node


class Mapped(Struct, frozen=True):
    link: Link
    types: Types
    node: Node


class Generated(Struct, frozen=True):
    binding: Binding | None
    varying: dict[str, Link]
    probability: float
    types: Types
    node: Node


Fill: TypeAlias = Fixed | Mapped | Generated


class StepSpec(Struct, frozen=True):
    """An operation, and how each of its arguments is filled, in order."""

    operation: Operation
    label: str | None
    fills: dict[str, Fill]
    node: Node


class Composition(Struct, frozen=True):
    """`names` has the slot behind each variable of its own templates."""

    id: str
    steps: tuple[StepSpec, ...]
    wordings: tuple[Wording, ...]
    names: dict[str, Slot]
    weight: float
    where: tuple[Constraint, ...]
    setup: tuple[JsonTemplate, ...]
    evaluator: JsonTemplate | None
    sound: bool
    node: Node


def origin(steps: tuple[StepSpec, ...] | list[StepSpec], slot: Slot) -> Slot:
    """The first slot to hold the value that mappings carried, unchanged, to this one."""
    while isinstance(fill := steps[slot.step].fills.get(slot.argument), Mapped):
        if not fill.link.expression.is_lone:
            break
        slot = fill.link.slots[0]
    return slot
