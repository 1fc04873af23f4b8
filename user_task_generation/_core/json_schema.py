"""Checking a value against a JSON Schema that a user wrote. Nothing is ever fetched."""

import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .patterns import PatternTimeout, is_pattern, search
from .schema_messages import describe, most_relevant
from .schema_parts import (
    BROKEN_REF,
    property_patterns,
    subschemas,
    with_names_for_patterns,
    with_safe_refs,
)
from .task import Json

if TYPE_CHECKING:
    from jsonschema_rs import Validator

# The validator recurses on the native stack, so a much deeper value would crash the process.
MAX_VALUE_DEPTH = 100
_DRAFT_URIS = {
    "Draft4Validator": "http://json-schema.org/draft-04/schema#",
    "Draft6Validator": "http://json-schema.org/draft-06/schema#",
    "Draft7Validator": "http://json-schema.org/draft-07/schema#",
    "Draft201909Validator": "https://json-schema.org/draft/2019-09/schema",
    "Draft202012Validator": "https://json-schema.org/draft/2020-12/schema",
}
# The validator takes any exception from our keywords for a refusal, which `not` would reverse.
# So a keyword that can give no verdict also leaves its `reason` here.
_unusable = threading.local()


class UnusableSchema(Exception):
    """The schema gave no verdict: a `$ref` leads nowhere, or a pattern takes too long."""


class SchemaMistake(NamedTuple):
    """What is wrong with a schema itself, and the keys and indexes that lead to it."""

    path: tuple[str | int, ...]
    message: str


def compile_schema(schema: dict[str, Json]) -> Callable[[Json], str | None]:
    """A function that says why a value is not valid under the schema, or None if it is.

    The function can be pickled, and shared between threads.
    """
    return CompiledSchema(schema)


def schema_fault(schema: dict[str, Json], value: Json) -> str | None:
    """Why a value is not valid under a schema; None if it is. For one value only."""
    return CompiledSchema(schema)(value)


def schema_mistake(schema: Json, *, own_draft: bool = False) -> SchemaMistake | None:
    """Why this is not a valid schema of draft 2020-12, or of the draft that it names."""
    from jsonschema_rs import ValidationError, meta

    if _too_deep(schema, MAX_VALUE_DEPTH):
        return SchemaMistake((), f"it nests over {MAX_VALUE_DEPTH} levels deep")
    draft = _DRAFT_URIS[_draft_class(schema if own_draft else {}).__name__]
    try:
        meta.validate(schema | {"$schema": draft} if isinstance(schema, dict) else schema)
    except ValidationError as first:
        error = most_relevant([first], None)
        return SchemaMistake(tuple(error.instance_path), describe(error, None))
    except ValueError as error:
        return SchemaMistake((), str(error)[:200])
    for path, part in subschemas(schema, ()):
        patterns = [((*path, "pattern"), part.get("pattern"))]
        patterns += [((*path, "patternProperties"), key) for key in property_patterns(part)]
        for place, pattern in patterns:
            if isinstance(pattern, str) and not is_pattern(pattern):
                return SchemaMistake(place, f"{pattern!r:.200} is not a regular expression")
    return None


class CompiledSchema:
    """A schema that is compiled once and then called with each value.

    `root` is the schema that this one is a part of: its references point there, and its `$schema`
    chooses the draft. `keywords` replaces the checks of some keywords, as in `jsonschema_rs`.
    """

    def __init__(
        self, schema: Json, root: Json = None, keywords: dict[str, Any] | None = None
    ) -> None:
        self._arguments = schema, root, keywords
        self._class = _draft_class(root)
        self._keywords = {"pattern": _Pattern, BROKEN_REF: _BrokenRef, **(keywords or {})}
        self._validator: Validator | None = None
        self._schema = with_safe_refs(schema, schema if root is None else root)
        # The validator has its own engine for these, which refuses what only Python accepts.
        self._has_property_patterns = any(
            property_patterns(part) for _, part in subschemas(self._schema, ())
        )

    def __reduce__(self) -> tuple[type["CompiledSchema"], tuple[Json, ...]]:
        return CompiledSchema, self._arguments

    def __call__(self, value: Json) -> str | None:
        if _too_deep(value, MAX_VALUE_DEPTH):
            return f"the value nests over {MAX_VALUE_DEPTH} levels deep"
        try:
            if self.is_valid(value):
                return None
            errors = list((self._validator or self._compile(value)).iter_errors(value))
        except UnusableSchema as reason:
            return str(reason)
        except ValueError as error:
            return f"the value is not JSON: {error!s:.200}"
        if not errors:
            return str(_unusable.reason)
        worst = most_relevant(errors, self._schema)
        place, message = ".".join(map(str, worst.instance_path)), describe(worst, self._schema)
        return f"{place}: {message}" if place else message

    def is_valid(self, value: Json) -> bool:
        """Whether a JSON value of modest depth is valid. Raises UnusableSchema."""
        _unusable.reason = None
        try:
            validator = self._validator or self._compile(value)
        except PatternTimeout as pattern:
            raise UnusableSchema(_too_slow(str(pattern))) from None
        except ValueError as error:
            reason = f"the schema can't be applied: {getattr(error, 'message', error)!s:.200}"
            raise UnusableSchema(reason) from None
        valid = validator.is_valid(value)
        if _unusable.reason:
            raise UnusableSchema(_unusable.reason)
        return valid

    def _compile(self, value: Json) -> "Validator":
        schema = self._schema
        if self._has_property_patterns:
            schema = with_names_for_patterns(schema, set(_member_names(value)))
        validator = self._class(
            schema, offline=True, validate_formats=False, keywords=self._keywords
        )
        if not self._has_property_patterns:
            self._validator = validator
        return validator


class _Pattern:
    """The `pattern` keyword, checked by `patterns.search`."""

    def __init__(self, parent: Json, pattern: str, path: object) -> None:
        if not isinstance(pattern, str) or not is_pattern(pattern):
            raise ValueError(f"{pattern!r} is not a regular expression")
        self._pattern = pattern

    def validate(self, value: Json) -> None:
        try:
            if getattr(_unusable, "reason", None):  # One slow search for each value is enough.
                return
            if isinstance(value, str) and not search(self._pattern, value):
                raise ValueError(f"{value!r} does not match {self._pattern!r}")
        except PatternTimeout:
            _unusable.reason = _too_slow(self._pattern)
            raise ValueError(_unusable.reason) from None


class _BrokenRef:
    """Stands for a `$ref` that leads nowhere, so that only a value that reaches it is refused."""

    def __init__(self, parent: Json, message: str, path: object) -> None:
        self._message = message

    def validate(self, value: Json) -> None:
        _unusable.reason = self._message
        raise ValueError(self._message)


def _too_slow(pattern: str) -> str:
    return f"the pattern {pattern!r:.150} takes too long to check"


def _draft_class(schema: Json) -> "type[Validator]":
    from jsonschema_rs import Draft202012Validator, validator_cls_for

    named = schema.get("$schema") if isinstance(schema, dict) else None
    return validator_cls_for({"$schema": named}) if isinstance(named, str) else Draft202012Validator


def _members(value: Json) -> Json:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list | tuple) else ()


def _member_names(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from map(str, value)
    for member in _members(value):
        yield from _member_names(member)


def _too_deep(value: Json, levels: int) -> bool:
    for member in _members(value):
        if isinstance(member, dict | list | tuple) and (
            levels < 2 or _too_deep(member, levels - 1)
        ):
            return True
    return False
