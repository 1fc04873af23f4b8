"""Values for a JSON Schema."""

import copy
import re
from collections.abc import Callable
from random import Random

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
    from ._schema_kinds import Hint
    from ._schema_shapes import Shapes

    is_valid = _validator(schema)
    try:
        likely = Shapes(schema, is_valid).draw(Hint(*_name_and_description(hint)))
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

    # Keywords such as "not" are met by trial, so one known value backs a draw that is unlucky.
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


def _validator(schema: Json) -> Callable[[Json, Json], bool]:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    named = isinstance(schema, dict) and isinstance(schema.get("$schema"), str)
    dialect = validators.validator_for(schema if named else {}, default=Draft202012Validator)
    try:
        dialect.check_schema(schema)
    except SchemaError as error:
        raise ParameterError(
            f"the schema is wrong at {error.json_path}: {error.message:.200}; correct it", "schema"
        ) from None
    except RecursionError:
        raise ParameterError("the schema nests too deeply; flatten it", "schema") from None
    # Without a registry of its own, jsonschema would fetch a remote reference.
    whole = dialect(schema, registry=Registry())

    def is_valid(value: Json, part: Json) -> bool:
        try:
            return bool((whole if part is schema else whole.evolve(schema=part)).is_valid(value))
        except (Unresolvable, RecursionError, re.error) as error:
            raise ParameterError(
                f"the schema can't be applied ({error!s:.200}); keep every $ref inside it",
                "schema",
            ) from None

    return is_valid
