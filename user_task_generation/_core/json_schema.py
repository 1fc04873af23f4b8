"""Checking a value against a JSON Schema that a user wrote. Nothing is ever fetched."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, unquote

from .patterns import PatternTimeout, is_pattern, search
from .schema_messages import describe, most_relevant
from .task import Json

if TYPE_CHECKING:
    from jsonschema_rs import Validator

# The validator recurses on the native stack, so a much deeper value would crash the process.
MAX_VALUE_DEPTH = 100
_DATA_KEYWORDS = frozenset({"const", "enum", "default", "example", "examples"})
_SCHEMAS_BY_NAME = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
_BROKEN_REF = "x-taskgen-broken-ref"
_ROOT = "x-taskgen-root"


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
    for path, part in _subschemas(schema, ()):
        patterns = [((*path, "pattern"), part.get("pattern"))]
        patterns += [((*path, "patternProperties"), key) for key in _property_patterns(part)]
        for place, pattern in patterns:
            if isinstance(pattern, str) and not is_pattern(pattern):
                return SchemaMistake(place, f"{pattern!r:.200} is not a regular expression")
    return None


def pointed_to(root: Json, reference: str) -> Json:
    """The part of `root` that a `$ref` such as `#/$defs/name` names, or None."""
    if reference.partition("/")[0] != "#":
        return None
    try:
        for token in unquote(reference).split("/")[1:]:
            key = token.replace("~1", "/").replace("~0", "~")
            root = root[int(key) if isinstance(root, list) else key]
    except (LookupError, TypeError, ValueError):
        return None
    return root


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
        self._keywords = {"pattern": _Pattern, _BROKEN_REF: _BrokenRef, **(keywords or {})}
        self._validator: Validator | None = None
        self._schema = _prepared(schema, schema if root is None else root)
        # The validator has its own engine for these, which refuses what only Python accepts.
        self._has_property_patterns = any(
            _property_patterns(part) for _, part in _subschemas(self._schema, ())
        )

    def __reduce__(self) -> tuple[type["CompiledSchema"], tuple[Json, ...]]:
        return CompiledSchema, self._arguments

    def __call__(self, value: Json) -> str | None:
        if _too_deep(value, MAX_VALUE_DEPTH):
            return f"the value nests over {MAX_VALUE_DEPTH} levels deep"
        try:
            validator = self._validator or self._compile(value)
        except PatternTimeout as pattern:
            return f"the pattern {str(pattern)!r:.200} takes too long to check"
        except ValueError as error:
            return f"the schema can't be applied: {getattr(error, 'message', error)!s:.200}"
        try:
            if validator.is_valid(value):
                return None
            errors = list(validator.iter_errors(value))
        except ValueError as error:
            return f"the value is not JSON: {error!s:.200}"
        if not errors:  # A search that timed out once and finished the second time.
            return None
        worst = most_relevant(errors, self._schema)
        place, message = ".".join(map(str, worst.instance_path)), describe(worst, self._schema)
        return f"{place}: {message}" if place else message

    def _compile(self, value: Json) -> "Validator":
        schema = self._schema
        if self._has_property_patterns:
            schema = _with_names_for_patterns(schema, set(_member_names(value)))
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
            if isinstance(value, str) and not search(self._pattern, value):
                raise ValueError(f"{value!r} does not match {self._pattern!r}")
        except PatternTimeout:
            raise ValueError(f"the pattern {self._pattern!r} takes too long to check") from None


class _BrokenRef:
    """Stands for a `$ref` that leads nowhere, so that only a value that reaches it is refused."""

    def __init__(self, parent: Json, message: str, path: object) -> None:
        self._message = message

    def validate(self, value: Json) -> None:
        raise ValueError(self._message)


_DRAFT_URIS = {
    "Draft4Validator": "http://json-schema.org/draft-04/schema#",
    "Draft6Validator": "http://json-schema.org/draft-06/schema#",
    "Draft7Validator": "http://json-schema.org/draft-07/schema#",
    "Draft201909Validator": "https://json-schema.org/draft/2019-09/schema",
    "Draft202012Validator": "https://json-schema.org/draft/2020-12/schema",
}


def _draft_class(schema: Json) -> "type[Validator]":
    from jsonschema_rs import Draft202012Validator, validator_cls_for

    named = schema.get("$schema") if isinstance(schema, dict) else None
    return validator_cls_for({"$schema": named}) if isinstance(named, str) else Draft202012Validator


def _prepared(schema: Json, root: Json) -> Json:
    """A copy of the schema in which every `$ref` is one that the validator can resolve."""
    copied = _copy(schema)
    parts = [part for _, part in _subschemas(copied, ())]
    if not any("$ref" in part for part in parts):
        return copied
    prefix = "#"
    if root is not schema:
        prefix, copied[_ROOT] = f"#/{_ROOT}", _copy(root)
        parts += [part for _, part in _subschemas(copied[_ROOT], ())]
    elif any("$id" in part for part in parts[1:]):
        return copied  # Each $id starts a document of its own, which the validator keeps apart.
    anchors = {f"#{part.get(key)}" for part in parts for key in ("$anchor", "$dynamicAnchor")}
    own_id = str(root.get("$id", "")).rstrip("#")
    for part in parts:
        part.pop("$id", None)
        written = part.get("$ref")
        if not isinstance(written, str) or written in anchors:
            continue
        del part["$ref"]
        reference = written.removeprefix(own_id) or "#"
        if not isinstance(pointed_to(root, reference), dict | bool):
            part[_BROKEN_REF] = f"the schema's $ref {written} is not inside it"
        elif _is_ref_loop(root, reference):
            part[_BROKEN_REF] = "the schema's $ref leads back to itself"
        else:
            part["$ref"] = prefix + quote(unquote(reference[1:]), safe="/$~")
    return copied


def _is_ref_loop(root: Json, reference: str) -> bool:
    seen = set()
    while isinstance(reference, str) and reference not in seen:
        seen.add(reference)
        target = pointed_to(root, reference)
        reference = target.get("$ref") if isinstance(target, dict) else None  # type: ignore[assignment]
    return isinstance(reference, str)


def _with_names_for_patterns(schema: Json, names: set[str]) -> Json:
    """A copy in which each key of `patternProperties` lists those of `names` that it matches."""
    copied = _copy(schema)
    for _, part in list(_subschemas(copied, ())):
        if patterns := _property_patterns(part):
            listed = {}
            for number, (pattern, member) in enumerate(patterns.items()):
                found = [_escaped(name) for name in sorted(names) if search(pattern, name)]
                # The first option matches nothing. It keeps two equal lists of names apart.
                listed[f"^(?:{'|'.join([f'a^{number}', *found])})$"] = member
            part["patternProperties"] = listed
    return copied


def _escaped(name: str) -> str:
    return "".join(f"\\{one}" if one in r"\^$.|?*+()[]{}" else one for one in name)


def _property_patterns(schema: dict[str, Json]) -> dict[str, Json]:
    patterns = schema.get("patternProperties")
    return patterns if isinstance(patterns, dict) else {}


def _subschemas(
    schema: Json, path: tuple[str | int, ...]
) -> Iterator[tuple[tuple[str | int, ...], dict[str, Json]]]:
    """The schema and every schema inside it, each with its path."""
    if isinstance(schema, list):
        for index, item in enumerate(schema):
            yield from _subschemas(item, (*path, index))
    elif isinstance(schema, dict):
        yield path, schema
        for key, value in schema.items():
            if key in _SCHEMAS_BY_NAME and isinstance(value, dict):
                for name, member in value.items():
                    yield from _subschemas(member, (*path, key, name))
            elif key not in _DATA_KEYWORDS and isinstance(value, dict | list):
                yield from _subschemas(value, (*path, key))


def _copy(value: Json) -> Json:
    """Unlike `deepcopy`, this gives a part that is used twice two separate copies."""
    if isinstance(value, dict):
        return {key: _copy(member) for key, member in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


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
