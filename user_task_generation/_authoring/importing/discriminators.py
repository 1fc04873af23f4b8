"""OpenAPI's `discriminator`: the property whose value names the schema that an object follows."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from ..._core.schema_parts import pointed_to
from ..._core.task import Json

_SCHEMA_FOLDERS = ("#/components/schemas", "#/definitions")


class Discriminator(NamedTuple):
    """`mapping` leads from a value to a schema's name or reference."""

    name: str
    mapping: dict[str, str]

    def values_for(self, reference: str) -> list[str]:
        own = reference.rpartition("/")[2]
        return [key for key, to in self.mapping.items() if to in (reference, own)] or [own]


def discriminator_of(schema: Json) -> Discriminator | None:
    found = schema.get("discriminator") if isinstance(schema, dict) else None
    # Swagger 2 gives only the property's name.
    found = found if isinstance(found, dict) else {"propertyName": found}
    name, mapping = found.get("propertyName"), found.get("mapping")
    if not isinstance(name, str):
        return None
    return Discriminator(name, mapping if isinstance(mapping, dict) else {})


def reference_of(schema: Json) -> str:
    reference = schema.get("$ref") if isinstance(schema, dict) else None
    return reference if isinstance(reference, str) else ""


class Inheritance:
    """Which of a document's named schemas extend which, through `allOf`."""

    def __init__(self, root: Json) -> None:
        self._root = root

    def subtypes(self, reference: str) -> list[str]:
        return self._children.get(reference, [])

    def inherited(self, reference: str) -> Discriminator | None:
        """The discriminator of the nearest schema that this one extends."""
        ancestors = self._parents(reference)
        for ancestor in ancestors:
            if found := discriminator_of(pointed_to(self._root, ancestor)):
                return found
            ancestors += [one for one in self._parents(ancestor) if one not in ancestors]
        return None

    def _parents(self, reference: str) -> list[str]:
        schema = pointed_to(self._root, reference)
        members = schema.get("allOf") if isinstance(schema, dict) else None
        return list(filter(None, map(reference_of, members))) if isinstance(members, list) else []

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for folder in _SCHEMA_FOLDERS:
            named = pointed_to(self._root, folder)
            for name in named if isinstance(named, dict) else ():
                for parent in self._parents(f"{folder}/{name}"):
                    children[parent].append(f"{folder}/{name}")
        return children
