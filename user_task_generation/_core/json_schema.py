"""Checking a value against a JSON Schema that a user wrote."""

from .task import Json


def schema_fault(schema: dict[str, Json], value: Json) -> str | None:
    """Why a value is not valid under a schema; None if it is. Nothing is ever fetched."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        error = best_match(Draft202012Validator(schema, registry=Registry()).iter_errors(value))
    except Unresolvable as unresolvable:
        return f"the schema's $ref {unresolvable.ref} is not inside it"
    except RecursionError:
        return "the schema's $ref leads back to itself"
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {error.message[:200]}" if place else error.message[:200]
