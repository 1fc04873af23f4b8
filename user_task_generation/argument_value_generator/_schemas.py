"""Values for a JSON Schema."""

import copy
from collections.abc import Callable
from contextlib import suppress
from random import Random

from .._core.json_schema import CompiledSchema, UnusableSchema, schema_mistake
from .._core.task import Json
from ._builtin import Draw, ParameterError, builtin
from ._context import Context

_ATTEMPTS = 100
# A scalar with only these keywords is valid as it is built, so its draws skip the validator.
_MET_BY_CONSTRUCTION = {
    *("type", "format", "enum", "const", "description", "title", "default", "example", "examples"),
    *("minLength", "maxLength"),
}


def _types(schema: Json) -> list[str] | None:
    declared = schema.get("type") if isinstance(schema, dict) and "$ref" not in schema else None
    return [declared] if isinstance(declared, str) else declared


@builtin(yields=_types)
def generate_from_schema(schema: dict[str, Json] | bool, hint: str = "") -> Draw:
    """A believable value that is valid under a JSON Schema. `hint` says what the value is."""
    if mistake := schema_mistake(schema, own_draft=True):
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in mistake.path)
        message = f"the schema is wrong at ${place}: {mistake.message}; correct it"
        raise ParameterError(message, "schema")
    if "multipleOf" in str(schema):
        # A user's app may check with floats, so values that pass either way are preferred.
        with suppress(ParameterError):
            return _valid_values(schema, hint, {"multipleOf": _FloatMultiple})
    return _valid_values(schema, hint, {})


def _valid_values(schema: dict[str, Json] | bool, hint: str, keywords: dict[str, Json]) -> Draw:
    from ._schema_kinds import Hint
    from ._schema_shapes import SchemaSampler

    is_valid = _validator(schema, keywords)
    try:
        likely = SchemaSampler(schema, is_valid).draw(Hint(*_name_and_description(hint)))
    except ParameterError as error:
        message = f"found no value for the schema: {error}; correct or simplify it"
        raise ParameterError(message, "schema") from None
    if isinstance(schema, bool) or schema.keys() <= _MET_BY_CONSTRUCTION:
        return likely

    def attempt(context: Context) -> list[Json]:
        for _ in range(_ATTEMPTS):
            if is_valid(value := likely(context), schema):
                return [value]
        return []

    # Keywords such as "not" are met by trial and error, so a known valid value is the fallback.
    known = attempt(Context(random=Random(0)))
    if not known:
        raise ParameterError(
            f"none of {_ATTEMPTS} values was valid under the schema; simplify it, or list values "
            'in "enum"',
            "schema",
        )
    return lambda context: (attempt(context) or copy.deepcopy(known))[0]


def _name_and_description(text: str) -> tuple[str, str]:
    """A name, such as `ship_date` or `first name`, which a description may follow."""
    name, colon, description = text.partition(":")
    if not colon and len(text.split()) > 3:
        name, description = text.split(maxsplit=1)
    return name, description


def _validator(schema: Json, keywords: dict[str, Json]) -> Callable[[Json, Json], bool]:
    """A function that tests a value against the schema, or against a part of it."""
    whole = CompiledSchema(schema, schema, keywords)
    latest = schema, whole

    def is_valid(value: Json, part: Json) -> bool:
        nonlocal latest
        if part is not schema and part is not latest[0]:
            latest = part, CompiledSchema(part, schema, keywords)
        try:
            return (whole if part is schema else latest[1]).is_valid(value)
        except UnusableSchema as error:
            raise ParameterError(
                f"the schema can't be applied ({error!s:.200}); keep every $ref inside it, and "
                "every pattern simple",
                "schema",
            ) from None

    return is_valid


class _FloatMultiple:
    """`multipleOf` as validators that divide floats read it: 19.99 is no multiple of 0.01."""

    def __init__(self, parent: Json, step: float, path: object) -> None:
        self._step = step

    def validate(self, value: Json) -> None:
        if type(value) in (int, float):
            rest = value / self._step % 1 if isinstance(self._step, float) else value % self._step
            if rest:
                raise ValueError(f"{value} is not a multiple of {self._step}")
