"""A sequence of operations, with the states and the named entities that it leaves behind."""

from typing import NamedTuple

from .._catalog.composition_model import Slot
from .._catalog.model import Argument, Operation
from .._core.task import Json
from .._runtime.states import missing_states, states_after


class Entity(NamedTuple):
    """A sheet, a file or the like, which the argument at `slot` names."""

    kind: str
    slot: Slot
    made: bool
    # The states in force when it was named, and those of them that have since ended or restarted.
    within: frozenset[str]
    lapsed: frozenset[str] = frozenset()
    deleted: bool = False


class Chain(NamedTuple):
    operations: tuple[Operation, ...] = ()
    states: frozenset[str] = frozenset()
    entities: tuple[Entity, ...] = ()
    # Each mapped argument, and its source.
    mappings: tuple[tuple[Slot, Slot], ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(operation.name for operation in self.operations)

    def then(self, operation: Operation) -> "Chain | None":
        """The chain with one more step, unless the app could not take that step."""
        if missing_states(self.states, operation):
            return None
        entities, mappings, taken = list(self.entities), list(self.mappings), set[Slot]()
        within = frozenset(operation.requires)
        # Arguments that only a mapping can fill choose their entities first.
        for argument in sorted(
            operation.arguments.values(), key=lambda one: not needs_mapping(one)
        ):
            slot, kind = Slot(len(self.operations), argument.name), argument.acts_on
            found = [
                entity for entity in self.available(kind, operation) if entity.slot not in taken
            ]
            if found:
                entity = max(found, key=lambda entity: (entity.made, entity.slot.step))
                taken.add(entity.slot)
                mappings.append((slot, entity.slot))
                entities[entities.index(entity)] = entity._replace(deleted=bool(argument.deletes))
            elif needs_mapping(argument):
                return None
            elif argument.source and (named := argument.creates or kind):
                made, gone = bool(argument.creates), bool(argument.deletes)
                entities.append(Entity(named, slot, made, within, deleted=gone))
        ended = {*operation.removes, *operation.provides} - (within - {*operation.removes})
        return Chain(
            (*self.operations, operation),
            states_after(self.states, operation),
            tuple(one._replace(lapsed=one.lapsed | (one.within & ended)) for one in entities),
            tuple(mappings),
        )

    def available(self, kind: str | None, operation: Operation) -> list[Entity]:
        """The entities of this kind that the operation can act on.

        One is unavailable once a state that it depends on has ended, as a sheet is when its file
        closes.
        """
        return [
            entity
            for entity in self.entities
            if entity.kind == kind
            and not entity.deleted
            and entity.lapsed.isdisjoint(operation.requires)
        ]

    def composition(self) -> dict[str, Json]:
        """The chain as an entry of a composition file. A step's label is its number."""
        # Random values must not create a name twice, or reuse a deleted one.
        different = [
            (earlier.slot, entity.slot)
            for entity in self.entities
            for earlier in self.entities
            if earlier.kind == entity.kind and earlier.slot.step < entity.slot.step
        ]
        labelled = {source.step for _, source in self.mappings}
        labelled |= {slot.step for pair in different for slot in pair}
        steps: list[dict[str, Json]] = [{"primitive_operation": name} for name in self.names]
        for index in labelled:
            steps[index]["mapping_id"] = index + 1
        for (index, argument), source in self.mappings:
            steps[index].setdefault("argument_mappings", {})[argument] = _reference(source)
        where = [f"{_reference(one)} != {_reference(other)}" for one, other in different]
        return {"steps": steps, "where": where} if where else {"steps": steps}


def needs_mapping(argument: Argument) -> bool:
    return argument.source is None and not argument.optional


def _reference(slot: Slot) -> str:
    return f"${{{slot.step + 1}.{slot.argument}}}"
