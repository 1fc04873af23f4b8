"""An operation after checking. Each part keeps its place in its file, for later problems."""

from typing import NamedTuple, TypeAlias

from msgspec import Struct

from .._core.task import Json
from .._files.node import Node
from .._templates.json_template import JsonTemplate
from .._templates.references import ReferenceText
from .._templates.template import Condition, Template
from ..argument_value_generator._binding import Binding
from .argument_paths import ArgumentPath
from .statement_model import Behavior

# The JSON types that a value can have; None for any.
Types: TypeAlias = frozenset[str] | None


class Wording(NamedTuple):
    template: Template
    node: Node


class Constraint(NamedTuple):
    condition: Condition
    node: Node


class ValueSource(Struct, frozen=True):
    """A `value_func`. `binding` is None if it has a fault."""

    name: str
    fixed: dict[str, Json]
    varying: dict[str, ReferenceText]
    binding: Binding | None
    node: Node


class Argument(Struct, frozen=True):
    name: str
    description: str
    optional: bool
    probability: float
    source: ValueSource | None
    schema: dict[str, Json] | None
    creates: str | None
    uses: str | None
    deletes: str | None
    unordered: tuple[ArgumentPath, ...]
    null_clears: tuple[ArgumentPath, ...]
    node: Node

    @property
    def acts_on(self) -> str | None:
        return self.uses or self.deletes


class Operation(Struct, frozen=True):
    name: str
    description: str
    wordings: tuple[Wording, ...]
    arguments: dict[str, Argument]
    where: tuple[Constraint, ...]
    requires: tuple[str, ...]
    provides: tuple[str, ...]
    removes: tuple[str, ...]
    selects: tuple[str, ...]
    target_names: dict[str, str]
    within: tuple[str, ...] | None
    launch: bool
    implied: bool
    read_only: bool
    setup: tuple[JsonTemplate, ...]
    behavior: Behavior | None
    sound: bool
    node: Node
    # The app that it comes from, if that is a joined one.
    app: str = ""
