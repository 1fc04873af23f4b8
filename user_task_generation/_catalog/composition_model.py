"""A composition after checking. Each part keeps its place in its file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from .._core.task import Json, Task
from .._files.node import Node
from .._templates.expression_json import ComputedPart
from .._templates.json_template import JsonTemplate
from .._templates.references import ReferencePart
from ..argument_value_generator._binding import Binding
from .desktop_model import NO_DESKTOP_KEYS, DesktopKeys
from .model import Constraint, Operation, Types, Wording
from .scenario_model import Scenario

MOST_STEPS = 1000


class Slot(NamedTuple):
    """One argument of one step. `step` counts from 0."""

    step: int
    argument: str


class Referent(NamedTuple):
    """What a reference stands for.

    Attributes:
        steps: the written steps that it can mean; several if branches share a label.
        argument: None for a label alone, which is the list of those steps' arguments.
        loops: how many loops hold both the steps and the reference. Only their current turn counts.
        many: the steps are in a further loop, so the value is a list with an item for each turn.
        certain: one of the steps is always drawn before the reference is read.
    """

    steps: tuple[int, ...]
    argument: str | None
    loops: int = 0
    many: bool = False
    certain: bool = True

    @property
    def slot(self) -> Slot | None:
        """The one argument that it means, if it is that simple."""
        if self.argument is None or self.many or len(self.steps) > 1:
            return None
        return Slot(self.steps[0], self.argument)


class Link(NamedTuple):
    """A value that is worked out for each draft.

    Attributes:
        referents: its variables that stand for steps' values. Any other variable is the name of a
            `for`, or one of the names that the step reader was given.
        lone: the variable, if the expression is nothing else.
    """

    expression: ComputedPart
    referents: dict[str, Referent]
    lone: str | None
    node: Node

    @property
    def carried(self) -> Slot | None:
        """The argument whose value it passes on unchanged."""
        referent = self.referents.get(self.lone or "")
        return referent.slot if referent else None

    @property
    def is_typed(self) -> bool:
        """Whether it is more than references, arithmetic on them or text around them."""
        return not isinstance(self.expression, ReferencePart)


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
    """A written step: an operation, and how each of its arguments is filled, in order.

    Attributes:
        index: its place in `Composition.steps`.
        loops: how many `repeat` and `for` groups it is in.
        certain: every draft has it exactly once.
    """

    operation: Operation
    label: str | None
    fills: dict[str, Fill]
    node: Node
    index: int
    loops: int
    certain: bool

    def links(self) -> Iterator[Link]:
        """Those of its mappings, and of its generators' parameters."""
        for fill in self.fills.values():
            if isinstance(fill, Mapped):
                yield fill.link
            elif isinstance(fill, Generated):
                yield from fill.varying.values()


class Branch(Struct, frozen=True):
    """A list of steps and groups. `span` has the index of each step in it, at any depth."""

    items: tuple["BranchItem", ...]
    span: range


NO_STEPS = Branch((), range(0))


class Maybe(Struct, frozen=True):
    probability: float
    body: Branch
    node: Node


class OneOf(Struct, frozen=True):
    branches: tuple[Branch, ...]
    node: Node


class Repeat(Struct, frozen=True):
    fewest: int
    most: int
    body: Branch
    node: Node


class ForEach(Struct, frozen=True):
    """Several `names` unpack each item. `most` is None if the list's length has no known bound."""

    names: tuple[str, ...]
    items: Link
    most: int | None
    body: Branch
    node: Node


class IfElse(Struct, frozen=True):
    condition: Link
    body: Branch
    otherwise: Branch
    node: Node


class AnyOrder(Struct, frozen=True):
    body: Branch
    node: Node


StepGroup: TypeAlias = Maybe | OneOf | Repeat | ForEach | IfElse | AnyOrder
BranchItem: TypeAlias = StepSpec | StepGroup


class Composition(Struct, frozen=True):
    """A checked composition.

    Attributes:
        steps: every written step in the file's order, those inside groups too.
        body: the same steps, as a tree of groups.
        wordings: the templates of its `instruction`.
        names: what each variable of its own templates stands for.
        scenario: set in an app that holds data. It then has the goals and the `where`.
    """

    id: str
    steps: tuple[StepSpec, ...]
    body: Branch
    wordings: tuple[Wording, ...]
    goals: tuple[Wording, ...]
    names: dict[str, Referent]
    weight: float
    where: tuple[Constraint, ...]
    answer: Link | None
    refuse_if: Link | None
    setup: tuple[JsonTemplate, ...]
    evaluator: JsonTemplate | None
    sound: bool
    node: Node
    scenario: Scenario | None = None
    desktop: DesktopKeys = NO_DESKTOP_KEYS

    @property
    def has_groups(self) -> bool:
        return not all(isinstance(item, StepSpec) for item in self.body.items)

    @property
    def needs_finish(self) -> bool:
        """Whether its tasks can end in an answer or a refusal."""
        return bool(self.answer or self.refuse_if)

    @property
    def branches(self) -> bool:
        """Whether its drafts can differ in their steps."""
        return not all(step.certain for step in self.steps)


def written_steps(task: Task, composition: Composition) -> list[StepSpec] | None:
    """The written step behind each of a task's; None if the composition has since changed."""
    steps, indexes = composition.steps, task.written_steps
    if indexes is None:
        indexes = tuple(range(len(steps)))
    specs = [steps[index] for index in indexes if 0 <= index < len(steps)]
    names = [spec.operation.name for spec in specs]
    return specs if names == [step.primitive_operation for step in task.steps] else None


def origin(steps: Sequence[StepSpec], slot: Slot) -> Slot:
    """The first slot to hold the value that mappings carried, unchanged, to this one."""
    while isinstance(fill := steps[slot.step].fills.get(slot.argument), Mapped):
        if (carried := fill.link.carried) is None:
            break
        slot = carried
    return slot
