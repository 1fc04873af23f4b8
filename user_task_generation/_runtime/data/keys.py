"""Making up a key for a new record, in the style of its table's keys."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count

from ..._catalog.data_model import TableSpec
from ..._catalog.model import ValueSource
from ..._core.seeding import stream
from ..._core.task import Json
from ...argument_value_generator._context import Context
from .start import StartTable

# Above the counts and amounts that a later call might store, which would look like references.
_FIRST_NUMBER = 100_001
_NUMBERED = re.compile(r"(\D*+)([0-9]{1,30})")
_RANDOM_TRIES = 50


class KeyStyle:
    """Worked out from the start state alone, so that the same calls make the same keys."""

    def __init__(self, table: StartTable, spec: TableSpec) -> None:
        self._keys, self._spec = list(table.by_key), spec
        self._field = next((one for one in spec.recipe.fields if one.name == spec.key), None)
        source = self._field and self._field.source
        self._binding = source.binding if isinstance(source, ValueSource) else None

    def candidates(self, made: int) -> Iterator[Json]:
        """Endless keys, for an episode that has already made up `made` of them."""
        if self._first_number is not None:
            yield from count(self._first_number + made)
        if self._numbering:
            prefix, width, last = self._numbering
            yield from (f"{prefix}{number:0{width}d}" for number in count(last + 1 + made))
        random = stream("key", self._spec.name, made, *self._keys[-1:])
        for _ in range(_RANDOM_TRIES):
            if self._alphabets:
                yield "".join(map(random.choice, self._alphabets))
            elif not self._keys and self._binding and self._binding.draw:
                yield self._binding.draw(Context(random=random))
        yield from (f"{self._spec.name}_{number}" for number in count(made + 1))

    @cached_property
    def _first_number(self) -> int | None:
        if self._keys:
            is_numeric = all(type(key) is int for key in self._keys)
        else:
            types = self._binding.types if self._binding else None
            declared = self._field.type if self._field else None
            is_numeric = declared == "integer" or types == frozenset(["integer"])
        return max(max(self._keys, default=0) + 1, _FIRST_NUMBER) if is_numeric else None

    @cached_property
    def _numbering(self) -> tuple[str, int, int] | None:
        """For keys such as L0042: their one prefix, their width and their highest number."""
        parts = [found for key in self._keys if (found := _NUMBERED.fullmatch(str(key)))]
        if len(parts) < len(self._keys) or len({found[1] for found in parts}) != 1:
            return None
        width, last = min(len(found[2]) for found in parts), max(int(found[2]) for found in parts)
        return parts[0][1], width, last

    @cached_property
    def _alphabets(self) -> list[list[str]]:
        """For keys of one length, such as UUIDs: the characters seen at each place."""
        texts = list(map(str, self._keys))
        if len({*map(len, texts)}) != 1:
            return []
        return [sorted(set(column)) for column in zip(*texts, strict=True)]
