"""How large a column's numbers are, where its schema doesn't say and an example does."""

import math
from collections.abc import Sequence

from ...._core.task import Json
from ..definition import Origin
from ..grammar import Action
from ..values import Field, field_of
from .labels import allowed

_YEARS, _YEARS_BACK = range(1900, 2100), 30
_FEWEST_VALUES = 5
# A greater maximum is usually that of the database's type.
_MEANT_MAXIMUM = 10_000


def scaled(field: Field, elsewhere: Sequence[float]) -> Field:
    """From half of the smallest example up to the largest, unless its name's range has them.

    `elsewhere` has the values that its name has in the file's examples of whole objects.
    """
    schema = field.schema
    bound: Json = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
    is_free = bound > _MEANT_MAXIMUM and not schema.keys() & {"enum", "const"}
    if schema.get("type") not in ("integer", "number") or not (is_free and field.samples):
        return field
    own = [*schema.get("examples", ()), schema.get("default")]
    examples = _telling(own, schema) or _telling(elsewhere, schema)
    if not examples:
        return field
    least, most = min(examples), max(examples)
    bare = {key: one for key, one in schema.items() if key not in ("examples", "default")}
    usual = _drawn(field.name, bare | {"description": field.description})
    if not usual.doubt and usual.samples and min(usual.samples) <= least <= max(usual.samples):
        return field
    low = least - _YEARS_BACK if least in _YEARS else least // 2
    low, high = max(low, schema.get("minimum", 0)), min(max(most, _FEWEST_VALUES), bound)
    # With its name, the range that is guessed from that name would apply too.
    other = _drawn("", bare | {"minimum": low, "maximum": high})
    doubt = f"its range is a guess from an example ({low} to {high})"
    found = field._replace(value_func=other.value_func, samples=other.samples, doubt=doubt)
    return found if found.samples else field


def _drawn(name: str, schema: dict[str, Json]) -> Field:
    return field_of(name, schema, False, Action("other", ("use",)), Origin("body", name))


def _telling(values: Sequence[Json], schema: dict[str, Json]) -> list[Json]:
    """Documentation tools write 0 or 1 where the author gave no example."""
    return allowed([one for one in values if type(one) in (int, float) and one > 1], schema)
