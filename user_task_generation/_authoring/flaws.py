"""Scoring how unnatural a valid chain is, so that `compose` prefers those that people ask for."""

from .._catalog.app import Catalog
from .._catalog.model import Operation
from .chain import Chain


class Flaws:
    """Counts a chain's flaws, using the app's states and how its existing compositions end."""

    def __init__(self, catalog: Catalog) -> None:
        operations = catalog.operations.values()
        wanted = {state for one in operations for state in one.requires}
        # A selection or a look-up changes nothing, and is there for the step after it.
        self._prepares = {
            one.name: wanted.intersection(one.provides)
            for one in operations
            if (one.read_only or one.implied) and not one.launch
        }
        written = [one.steps for one in catalog.compositions.values() if one.steps]
        leading = {step.operation.name for steps in written for step in steps[:-1]}
        leading -= {steps[-1].operation.name for steps in written}
        self._unfinished = {
            one.name
            for one in operations
            if one.implied
            or self._prepares.get(one.name)
            or (one.name in leading and (one.provides or one.read_only))
        }

    def of_step(self, chain: Chain, operation: Operation, *, is_last: bool) -> int:
        """How many flaws the operation would add as the chain's next step."""
        steps = [one for one in chain.operations if not one.launch]
        prepared = self._prepares.get(steps[-1].name) if steps else None
        closes = bool(operation.removes) and not operation.provides
        repeats = chain.names.count(operation.name) * chain.states.issuperset(operation.provides)
        return (
            repeats
            + (opens(operation) and bool(steps))
            + (closes and not is_last)
            + (closes and not operation.requires and chain.states.isdisjoint(operation.removes))
            + bool(prepared and prepared.isdisjoint(operation.requires))
            + (is_last and operation.name in self._unfinished)
            + _undoes(chain, operation)
        )


def opens(operation: Operation) -> bool:
    """Whether it provides a state and requires none, as logging in does."""
    return bool(operation.provides) and not operation.requires


def _undoes(chain: Chain, operation: Operation) -> bool:
    """Whether it deletes something that was created and never used, and creates nothing."""
    arguments = operation.arguments.values()
    used = {source for _, source in chain.mappings}
    deleted = (entity for one in arguments for entity in chain.available(one.deletes, operation))
    return any(entity.made and entity.slot not in used for entity in deleted) and not any(
        one.creates for one in arguments
    )
