"""Warnings about a template that adds nothing: a duplicate, or one that others always beat."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from .._catalog.app import Catalog
from .._catalog.composition_model import Composition
from .._catalog.model import Argument, Wording
from .._core.task import Json

# A template that can do without more optional values than this is assumed to be drawn sometimes.
_MOST_OPTIONAL = 6


def check_templates(catalog: Catalog) -> None:
    """Record the warnings in the documents that the catalog was read from."""
    nulled = set(_null_keys(catalog.definition.compositions))
    for operation in catalog.operations.values():
        if operation.sound:
            arguments = operation.arguments.values()
            certain = {one.name for one in arguments if _always_has_a_value(one)} - nulled
            _check_duplicates(operation.wordings)
            _check_drawn(operation.wordings, certain)
    for composition in catalog.compositions.values():
        if composition.sound:
            _check_duplicates(composition.wordings)
            _check_duplicates(composition.goals)
            # Goals are left out: one that omits a value is how value drop-off is meant to work.
            if len(composition.wordings) > 1:
                _check_drawn(composition.wordings, _certain_names(composition, nulled))


def _certain_names(composition: Composition, nulled: set[str]) -> set[str]:
    """The variables of its own templates that have a value in every draft."""
    certain = set()
    for name, referent in composition.names.items():
        if referent.certain and (slot := referent.slot) and slot.argument not in nulled:
            argument = composition.steps[slot.step].operation.arguments.get(slot.argument)
            if argument and _always_has_a_value(argument):
                certain.add(name)
    return certain


def _check_duplicates(wordings: Sequence[Wording]) -> None:
    if len(wordings) < 2:
        return
    first: dict[str, int] = {}
    for number, (template, node) in enumerate(wordings, 1):
        if (earlier := first.setdefault(template.normal_form(), number)) != number:
            message = f"this template is the same as number {earlier}; reword or remove it"
            node.warning("duplicate-template", message)


def _check_drawn(wordings: Sequence[Wording], certain: set[str]) -> None:
    """Generation draws among the templates that fit and that mention the most values."""
    shapes = {(frozenset(one.required), one.variables) for one, _ in wordings}
    for template, node in wordings:
        optional = sorted(template.variables - template.required - certain)
        if len(optional) > _MOST_OPTIONAL:
            continue
        lacking: frozenset[str] = frozenset()
        for extra in (one for n in range(len(optional) + 1) for one in combinations(optional, n)):
            present = certain.union(template.required, extra)
            fitting = [names & present for required, names in shapes if required <= present]
            best = max(fitting, key=lambda names: (len(names), sorted(names)))
            if len(best) == len(template.variables & present):
                break
            lacking = lacking or best - template.variables
        else:
            node.warning(
                "unused-template",
                f'this template is not drawn unless value drop-off hides "{min(lacking)}", since '
                "another also mentions that; mention it here too, or merge the two with "
                f'"{{% if {min(lacking)} is defined %}}"',
            )


def _always_has_a_value(argument: Argument) -> bool:
    binding = argument.source and argument.source.binding
    return not argument.optional and "null" not in ((binding and binding.types) or ())


def _null_keys(value: Json) -> Iterator[str]:
    """The keys that are null anywhere in a value. A step leaves an argument out that way."""
    if isinstance(value, dict):
        yield from (key for key, member in value.items() if member is None)
        value = list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from _null_keys(member)
