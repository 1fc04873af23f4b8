"""A source's schemas, of any draft or dialect, as draft 2020-12 schemas that stand alone."""

import re
from collections.abc import Iterator

from ..._catalog.bfcl import standard_schema
from ..._core.patterns import is_pattern
from ..._core.schema_parts import pointed_to
from ..._core.task import Json
from .definition import SourceFault, ToolFault
from .discriminators import Discriminator, Inheritance, discriminator_of, reference_of

MAX_DEPTH = 24
MAX_PARTS = 5_000
MAX_PARTS_IN_ALL = 200_000
# A long description or list of choices counts as several parts.
_CHARACTERS_IN_A_PART = 200

_ONE = (
    *("items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else"),
    *("unevaluatedItems", "unevaluatedProperties"),
)
_PYTHON_TYPES = {"str": "string", "int": "integer", "bool": "boolean", "list": "array"}
_LISTED = ("prefixItems", "allOf", "anyOf", "oneOf")
_NAMED = ("properties", "patternProperties", "dependentSchemas")
ANNOTATIONS = ("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly")
_PLAIN = (
    *ANNOTATIONS,
    *"type format enum const pattern multipleOf uniqueItems required dependentRequired".split(),
    *"minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems".split(),
    *"maxItems minContains maxContains minProperties maxProperties".split(),
)


class Budget:
    """The parts of one file's schemas, counted as references are expanded."""

    def __init__(self) -> None:
        self._total = self._in_tool = 0

    def next_tool(self) -> None:
        self._in_tool = 0

    def spend(self, parts: int, depth: int) -> None:
        self._total += parts
        self._in_tool += parts
        if self._total > MAX_PARTS_IN_ALL:
            message = f"with each $ref expanded, it has over {MAX_PARTS_IN_ALL:,} parts; split it"
            raise SourceFault("too-large", message)
        if depth > MAX_DEPTH:
            raise ToolFault(f"a schema nests over {MAX_DEPTH} levels deep; flatten it")
        if self._in_tool > MAX_PARTS:
            raise ToolFault(
                f"with each $ref expanded, it has over {MAX_PARTS:,} parts; simplify it"
            )


class Expander:
    """Puts each `$ref`'s target in its place. One that leads back to itself goes to `$defs`."""

    def __init__(self, root: Json, budget: Budget, *, drop_read_only: bool = False) -> None:
        self._root, self._budget, self._drop_read_only = root, budget, drop_read_only
        self._inner: dict[str, set[str]] = {}
        self._recursive: dict[str, bool] = {}
        self._names: dict[str, str] = {}
        self._inheritance = Inheritance(root)
        self.notes: list[str] = []

    def follow(self, part: Json) -> Json:
        """What a chain of references leads to, with their siblings; None if nothing."""
        seen = set()
        while isinstance(part, dict) and isinstance(reference := part.get("$ref"), str):
            target = None if reference in seen else pointed_to(self._root, reference)
            if not isinstance(target, dict):
                where = "leads to nothing" if reference.startswith("#") else "is outside the file"
                self.notes.append(f'the $ref "{reference:.200}" {where}, and was ignored')
                return None
            seen.add(reference)
            self._budget.spend(1, 0)
            part = target | {key: one for key, one in part.items() if key != "$ref"}
        return part

    def follow_list(self, part: Json) -> Json:
        """The list that a reference leads to, or else the part as it is."""
        found = pointed_to(self._root, reference_of(part))
        return found if isinstance(found, list) else part

    def standalone(self, schema: Json) -> dict[str, Json]:
        pending: list[str] = []
        expanded = self._expand(schema, 0, pending, opened=True)
        definitions = {}
        for reference in pending:
            target = {"$ref": reference}
            definitions[self._names[reference]] = self._expand(target, 1, pending, opened=True)
        whole = expanded if isinstance(expanded, dict) else {}
        return whole | {"$defs": definitions} if definitions else whole

    def _expand(
        self, part: Json, depth: int, pending: list[str], opened: bool = False, inner: bool = False
    ) -> Json:
        """`opened` shows a recursive schema's first level; `inner` is for a member of allOf."""
        self._budget.spend(1, depth)
        if reference := reference_of(part):
            if not opened and self._is_recursive(reference):
                return self._deferred(reference, pending)
            part = self.follow(part)
        if not isinstance(part, dict):
            return part if isinstance(part, bool) else {}
        source, discriminator = self._modern(part), discriminator_of(part)
        if discriminator:
            source = self._with_subtypes(source, reference, inner)
        if reference_of(source.get("properties")):
            source["properties"] = self.follow(source["properties"])
        schema = {key: value for key, value in source.items() if key in _PLAIN}
        self._budget.spend(len(str(schema)) // _CHARACTERS_IN_A_PART, depth)
        for key, value in source.items():
            if key in _ONE:
                schema[key] = self._expand(value, depth + 1, pending)
            elif key in _LISTED and isinstance(value, list):
                shared = (opened, True) if key == "allOf" else ()
                schema[key] = [self._expand(one, depth + 1, pending, *shared) for one in value]
            elif key in _NAMED and isinstance(value, dict):
                schema[key] = {n: self._expand(one, depth + 1, pending) for n, one in value.items()}
        for key in schema.keys() & {"oneOf", "anyOf"}:
            pairs = zip(schema[key], map(reference_of, source[key]), strict=True)
            schema[key] = [_tagged(one, discriminator, name) for one, name in pairs]
        for member in schema.pop("allOf", ()):
            schema = merged(schema, member)
        if not inner:
            schema = _tagged(schema, self._inheritance.inherited(reference), reference)
        if self._drop_read_only and not inner:
            _drop_read_only(schema)
        is_nullable = True in (source.get("nullable"), source.get("x-nullable"))
        return _or_null(schema) if is_nullable else schema

    def _with_subtypes(self, base: dict[str, Json], reference: str, inner: bool) -> dict[str, Json]:
        """A schema with a discriminator is one of its subtypes, except as a part of one."""
        subtypes = self._inheritance.subtypes(reference)
        choices = [one for key in ("oneOf", "anyOf") for one in base.get(key, ())]
        if inner and any(reference_of(one) in subtypes for one in choices):
            return {key: one for key, one in base.items() if key not in ("oneOf", "anyOf")}
        if inner or choices or not subtypes:
            return base
        notes = {key: one for key, one in base.items() if key in ANNOTATIONS}
        return notes | {"oneOf": [{"$ref": one} for one in subtypes]}

    def _modern(self, part: dict[str, Json]) -> dict[str, Json]:
        """One level of a schema, with older drafts' and other dialects' keywords respelled."""
        schema = dict(part)
        own = {key: schema.pop(key) for key in ("type", "enum") if key in schema}
        if str(own.get("type")) in _PYTHON_TYPES:
            own["type"] = _PYTHON_TYPES[own["type"]]
        own = standard_schema(own)
        if (items := own.pop("items", None)) and isinstance(schema.get("items", {}), dict):
            schema["items"] = schema.get("items", {}) | items
        schema = own | ({} if items is None else {"items": {}}) | schema
        if isinstance(schema.get("items"), list):
            schema["prefixItems"] = schema["items"]
            schema["items"] = schema.get("additionalItems", {})
        for name in ("minimum", "maximum"):
            strict = f"exclusive{name.title()}"
            if isinstance(schema.get(strict), bool) and schema.pop(strict) and name in schema:
                schema[strict] = schema.pop(name)
        if isinstance(needs := schema.get("dependencies"), dict):
            for name, need in needs.items():
                key = "dependentRequired" if isinstance(need, list) else "dependentSchemas"
                schema.setdefault(key, {})[name] = need
        if "x-example" in schema:
            schema.setdefault("example", schema["x-example"])
        if not isinstance(schema.get("examples", ()), list):
            schema |= {"examples": [schema["example"]] if "example" in schema else None}
        if "required" in schema:
            listed = schema["required"] if isinstance(schema["required"], list) else []
            schema["required"] = list(dict.fromkeys(map(str, listed))) or None
        if isinstance(pattern := schema.get("pattern"), str) and not is_pattern(pattern):
            self.notes.append(f'"{pattern:.200}" is not a regular expression, so it was ignored')
            del schema["pattern"]
        return {k: v for k, v in schema.items() if v is not None or k in ("const", "default")}

    def _is_recursive(self, reference: str) -> bool:
        if reference not in self._recursive:
            seen, waiting = set[str](), [reference]
            while waiting:
                if (one := waiting.pop()) not in self._inner:
                    self._inner[one] = set(references_in(target := pointed_to(self._root, one)))
                    if discriminator_of(target) and self._inner[one]:
                        self._inner[one].update(self._inheritance.subtypes(one))
                waiting += self._inner[one] - seen
                seen |= self._inner[one]
            self._recursive[reference] = reference in seen
        return self._recursive[reference]

    def _deferred(self, reference: str, pending: list[str]) -> dict[str, Json]:
        if reference not in self._names:
            name = re.sub(r"[^A-Za-z0-9]+", "_", reference.rpartition("/")[2]).strip("_") or "root"
            is_taken = name in self._names.values()
            self._names[reference] = f"{name}-{len(self._names)}" if is_taken else name
        if reference not in pending:
            pending.append(reference)
        return {"$ref": f"#/$defs/{self._names[reference]}"}


def _tagged(schema: Json, discriminator: Discriminator | None, reference: str) -> Json:
    """A named schema, with its discriminating property held to the values that stand for it."""
    if not (discriminator and reference and isinstance(schema, dict)):
        return schema
    properties, values = schema.get("properties", {}), discriminator.values_for(reference)
    own = with_definitions(properties.get(discriminator.name, {}), {})
    if "const" not in own:
        allowed = own.get("enum", values)
        own = own | {"enum": [one for one in allowed if one in values] or allowed}
    required = list(dict.fromkeys([*schema.get("required", ()), discriminator.name]))
    return schema | {"properties": properties | {discriminator.name: own}, "required": required}


def alternatives(schema: Json) -> list[dict[str, Json]]:
    """A schema and the members of its `anyOf` and `oneOf`, at any depth."""
    if not isinstance(schema, dict):
        return []
    members = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    return [schema, *(form for member in members for form in alternatives(member))]


def references_in(value: Json) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield value["$ref"]
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from references_in(member)


def with_definitions(schema: Json, whole: dict[str, Json]) -> dict[str, Json]:
    """A part of `whole`, with those of its `$defs` that the part needs."""
    if not isinstance(schema, dict):
        return {} if schema else {"not": {}}
    known, needed = whole.get("$defs", {}), dict[str, Json]()
    waiting = list(references_in(schema))
    while waiting:
        if (name := waiting.pop().removeprefix("#/$defs/")) in known and name not in needed:
            needed[name] = known[name]
            waiting += references_in(known[name])
    return schema | {"$defs": needed} if needed else schema


def merged(first: Json, second: Json) -> Json:
    """A schema for values that meet both. What can't be merged stays in `allOf`."""
    if not isinstance(first, dict) or not isinstance(second, dict):
        first, second = (with_definitions(one, {}) for one in (first, second))
    schema, rest = dict(first), {}
    for key, value in second.items():
        if key not in schema:
            schema[key] = value
        elif key in ("properties", "$defs"):
            ours = schema[key]
            both = {name: merged(ours[name], value[name]) for name in ours if name in value}
            schema[key] = ours | value | both
        elif key == "required":
            schema[key] = list(dict.fromkeys([*schema[key], *value]))
        elif key not in ANNOTATIONS and schema[key] != value:
            rest[key] = value
    return schema | {"allOf": [*schema.get("allOf", ()), rest]} if rest else schema


def _drop_read_only(schema: dict[str, Json]) -> None:
    """A server sends these properties, and a client may not."""
    for name, one in list(schema.get("properties", {}).items()):
        if isinstance(one, dict) and one.get("readOnly") is True:
            del schema["properties"][name]
            schema["required"] = [other for other in schema.get("required", ()) if other != name]


def _or_null(schema: dict[str, Json]) -> dict[str, Json]:
    if not isinstance(schema.get("type"), str) or schema["type"] == "null":
        return schema
    return schema | {"type": [schema["type"], "null"]}
