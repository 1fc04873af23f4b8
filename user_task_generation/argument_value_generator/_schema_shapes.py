"""Turning a JSON Schema into a draw of values that are likely to be valid under it."""

import copy
import math
from collections.abc import Callable
from functools import reduce
from random import Random
from typing import NamedTuple

from .._core.patterns import PatternTimeout, search
from .._core.schema_parts import pointed_to
from .._core.task import Json
from ._builtin import Draw, ParameterError
from ._context import Context
from ._limits import MAX_ITEMS
from ._lists import MAX_NESTED_ITEMS, different
from ._patterns import slow_pattern
from ._schema_kinds import Hint
from ._schema_scalars import numbers, strings
from ._words import one_of, phrases

MAX_DEPTH = 24
MAX_PARTS = 4000
# Below this depth, and past half of MAX_PARTS, only what is required is drawn.
_OPTIONAL_DEPTH = 3
_OPTIONAL_SHARE = 0.7
_IMPLIED_TYPES = {
    "object": ("properties", "required", "additionalProperties", "minProperties"),
    "array": ("items", "prefixItems", "minItems", "contains"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}


class _Position(NamedTuple):
    hint: Hint
    depth: int = 0
    # How many values of this part one draw may hold.
    copies: int = 1

    def inside(self, hint: Hint, copies: int = 1) -> "_Position":
        return _Position(hint, self.depth + 1, self.copies * max(copies, 1))


class SchemaSampler:
    """`is_valid(value, part)` tests a value against a part of the schema. Raises ParameterError."""

    def __init__(self, root: Json, is_valid: Callable[[Json, Json], bool]) -> None:
        self._root, self._is_valid, self._parts = root, is_valid, 0

    def draw(self, hint: Hint) -> Draw:
        return self._draw(self._root, _Position(hint))

    def _draw(self, part: Json, at: _Position) -> Draw:
        if at.depth > MAX_DEPTH or at.copies > MAX_NESTED_ITEMS:
            raise ParameterError(
                f"its smallest value nests over {MAX_DEPTH} deep or has over "
                f"{MAX_NESTED_ITEMS:,} items"
            )
        schema = self._flat(part, 0)
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                return self._either(schema, schema.pop(keyword), at)
        if "if" in schema:
            then = {"allOf": [schema.pop("if"), schema.pop("then", True)]}
            return self._either(schema, [then, schema.pop("else", True)], at)
        if "const" in schema or "enum" in schema:
            listed = [schema["const"]] if "const" in schema else schema["enum"]
            # Testing each of a long list against the list itself would take quadratic time.
            rest = {key: one for key, one in schema.items() if one is not listed}
            valid = [one for one in listed if self._is_valid(one, rest)]
            if not valid:
                raise ParameterError("none of its listed values meets its other keywords")
            chosen = one_of([one for one in valid if one is not None] or valid)
            return lambda context: copy.deepcopy(chosen(context))
        said = schema.get("description") or schema.get("title") or ""
        at = at._replace(hint=at.hint._replace(description=f"{said} {at.hint.description}"))
        types = schema.get("type")
        if types is None:
            implied = (kind for kind, keys in _IMPLIED_TYPES.items() if schema.keys() & keys)
            types = next(implied, "string")
        if isinstance(types, list):
            return self._either(schema | {"type": types}, [{"type": one} for one in types], at)
        return self._typed(types, schema, at)

    def _typed(self, kind: str, schema: dict[str, Json], at: _Position) -> Draw:
        if kind in ("object", "array"):
            return self._object(schema, at) if kind == "object" else self._array(schema, at)
        if kind in ("boolean", "null"):
            return one_of([True, False] if kind == "boolean" else [None])
        examples = schema.get("examples")
        given = [schema[key] for key in ("example", "default") if key in schema]
        given += examples if isinstance(examples, list) else []
        given = [one for one in given if self._is_valid(one, schema)]
        if kind == "string":
            return strings(schema, at.hint, given)
        return numbers(schema, at.hint, given, whole=kind == "integer")

    def _either(self, schema: dict[str, Json], options: list[Json], at: _Position) -> Draw:
        """A draw from any option that can be met. Null is used only if no other can be."""
        nulls = [one for one in options if isinstance(one, dict) and one.get("type") == "null"]
        others = [one for one in options if one not in nulls]
        draws: list[Draw] = []
        fault = ParameterError("its parts allow no type in common")
        for option in others + nulls:
            if draws and (option in nulls or not self._has_room(at._replace(depth=at.depth - 2))):
                break
            try:
                draws.append(self._draw({"allOf": [schema, option]}, at.inside(at.hint)))
            except ParameterError as error:
                fault = error
        if not draws:
            raise fault
        return lambda context: context.random.choice(draws)(context)

    def _object(self, schema: dict[str, Json], at: _Position) -> Draw:
        declared, extra = schema.get("properties", {}), schema.get("additionalProperties", True)
        patterned = schema.get("patternProperties", {})
        needs = schema.get("dependentRequired", {})
        required = list(schema.get("required", []))
        low, high = int(schema.get("minProperties", 0)), schema.get("maxProperties", math.inf)
        if low > min(high, MAX_ITEMS):
            raise ParameterError(f"minProperties is above maxProperties or the limit, {MAX_ITEMS}")
        names = list(dict.fromkeys([*declared, *required]))
        is_map = not names and ("properties" not in schema or isinstance(extra, dict))
        spare = max(low - len(names), 2 if is_map and self._has_room(at) else 0)
        names += (
            _made_up_names(schema, spare) if spare and (patterned or extra is not False) else []
        )
        draws: dict[str, Draw] = {}
        for name in sorted(names, key=lambda name: name not in required):
            if name not in required and len(draws) >= low and not self._has_room(at):
                break
            try:
                parts = [one for key, one in patterned.items() if search(key, name)]
            except PatternTimeout:
                raise slow_pattern() from None
            parts += [declared[name]] if name in declared else []
            hint = Hint(name, within=f"{at.hint.name} {at.hint.description}")
            try:
                draws[name] = self._draw({"allOf": parts or [extra]}, at.inside(hint))
            except ParameterError as error:
                if name in required:
                    raise ParameterError(f'in "{name}", {error}') from None
        optional = [name for name in draws if name not in required]
        order = [name for name in names if name in draws]

        def draw(context: Context) -> Json:
            wanted = sum(context.random.random() < _OPTIONAL_SHARE for _ in optional)
            count = min(
                max(wanted, max(low, 1) - len(required)), high - len(required), len(optional)
            )
            present = required + context.random.sample(optional, int(max(count, 0)))
            present += [other for name in present for other in needs.get(name, ())]
            return {name: draws[name](context) for name in order if name in present}

        return draw

    def _array(self, schema: dict[str, Json], at: _Position) -> Draw:
        prefix, rest = schema.get("prefixItems", []), schema.get("items", True)
        if isinstance(rest, list):  # The spelling before draft 2020-12.
            prefix, rest = rest, schema.get("additionalItems", True)
        low, high = int(schema.get("minItems", 0)), int(schema.get("maxItems", MAX_ITEMS))
        if low > min(high, MAX_ITEMS):
            raise ParameterError(f"minItems is above maxItems or the limit, {MAX_ITEMS}")
        if "contains" in schema:
            times = min(int(schema.get("minContains", 1)), MAX_ITEMS)
            prefix = [*prefix, *[{"allOf": [rest, schema["contains"]]}] * times]
        fixed = [self._draw(one, at.inside(at.hint)) for one in prefix[:high]]
        needed = most = max(low - len(fixed), 0)
        if not fixed and self._has_room(at):
            most = min(high, max(low + 1, 3))
        element = None
        if most:
            try:
                element = self._draw(rest, at.inside(at.hint, most))
            except ParameterError:
                if needed:
                    raise
        unique = schema.get("uniqueItems", False)

        def draw(context: Context) -> Json:
            items = [one(context) for one in fixed]
            if element:
                wanted = context.random.randint(max(needed, 1), most)
                # A person wouldn't list a value twice, even where the schema allows it.
                more = different(element, context, needed if unique else 1, wanted)
                items += more + [element(context) for _ in range(needed - len(more))]
            return items

        return draw

    def _has_room(self, at: _Position) -> bool:
        return at.depth <= _OPTIONAL_DEPTH and self._parts < MAX_PARTS // 2

    def _flat(self, part: Json, hops: int) -> dict[str, Json]:
        """A new dict that has the part's `$ref` and `allOf` merged in."""
        self._parts += 1
        if hops > MAX_DEPTH or self._parts > MAX_PARTS:
            raise ParameterError(
                f"it refers to itself without end, or has over {MAX_PARTS:,} parts"
            )
        if not isinstance(part, dict):
            if part is not True:
                raise ParameterError("it allows no value")
            return {}
        schema = dict(part)
        others = list(schema.pop("allOf", []))
        if "$ref" in schema:
            others.append(self._referred(schema.pop("$ref")))
        return reduce(_merged, [self._flat(one, hops + 1) for one in others], schema)

    def _referred(self, reference: str) -> Json:
        found = pointed_to(self._root, reference)
        if found is None:
            raise ParameterError(
                f'"{reference}" is not a pointer to a part of it, such as #/$defs/name'
            )
        return found


def _made_up_names(schema: dict[str, Json], count: int) -> list[str]:
    naming = schema.get("propertyNames")
    patterns = list(schema.get("patternProperties", {}))
    if isinstance(naming, dict) and (naming or not patterns):
        name = strings(naming, Hint("tag"), []) if "enum" not in naming else one_of(naming["enum"])
    elif patterns:
        name = strings({"pattern": patterns[0]}, Hint("tag"), [])
    else:
        usual = phrases("hints", "key")
        return [*usual, *(f"field_{number}" for number in range(count))][:count]
    return different(name, Context(random=Random(0)), count, count)


def _merged(first: dict[str, Json], second: dict[str, Json]) -> dict[str, Json]:
    """Both schemas in one. Where two keywords can't be merged, the final check decides."""
    merged = second | first
    for key in [key for key in first if key in second]:
        ours, theirs = first[key], second[key]
        if key == "properties":
            both = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
            merged[key] = ours | theirs | both
        elif key == "required":
            merged[key] = list(dict.fromkeys(ours + theirs))
        elif key == "enum":
            merged[key] = [one for one in ours if one in theirs]
        elif key == "type":
            common = [one for one in _admitted(ours) if one in _admitted(theirs)]
            common = [one for one in common if one != "integer" or "number" not in common]
            merged[key] = common[0] if len(common) == 1 else common
        elif key in ("anyOf", "oneOf"):
            merged[key] = [{"allOf": [one, {key: theirs}]} for one in ours]
        elif key == "items" and not isinstance(ours, list) and not isinstance(theirs, list):
            merged[key] = {"allOf": [ours, theirs]}
        elif key.startswith(("min", "exclusiveMin", "max", "exclusiveMax")):
            merged[key] = (max if "min" in key.lower() else min)(ours, theirs)
    return merged


def _admitted(types: str | list[str]) -> list[str]:
    names = [types] if isinstance(types, str) else types
    return list(dict.fromkeys([*names, *(["integer"] if "number" in names else [])]))
