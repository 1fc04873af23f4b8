"""The operations of an OpenAPI 3 or Swagger 2 description."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import TypeVar

import msgspec
from msgspec import Struct, field

from ..._core.task import Json
from ..names import words_of
from .definition import Definition, Origin, SourceFault, ToolFault
from .discriminators import reference_of
from .examples import example_numbers
from .grammar import is_verb, singular
from .schemas import Budget, Expander, merged
from .swagger import upgraded

_VERBS = {"post": "create", "put": "update", "patch": "update", "delete": "delete"}
_READS = ("get", "head", "options", "trace", "query")
# OpenAPI says to ignore a parameter that describes one of these headers.
_SET_BY_THE_CLIENT = ("accept", "content-type", "authorization")
_BODY = "body"
_SUMMARY_WORDS = 6
_TYPES: dict[type, str] = {str: "string", int: "integer", float: "number", bool: "boolean"}

T = TypeVar("T")


class _Media(Struct):
    schema: Json = {}
    reference: str | None = field(name="$ref", default=None)
    example: Json = None
    examples: Json = None


class _RequestBody(Struct):
    description: str | None = None
    required: bool = False
    content: dict[str, _Media | None] = {}

    def media(self) -> _Media:
        """The JSON form, if there is one."""
        kind = min(self.content, key=lambda kind: "json" not in kind.lower(), default="")
        return self.content.get(kind) or _Media()

    def content_schema(self, expander: Expander) -> Json:
        media = self.media()
        if media.reference:
            return (expander.follow({"$ref": media.reference}) or {}).get("schema", {})
        return media.schema


class _Response(_RequestBody):
    """Swagger 2 has `schema` where OpenAPI 3 has `content`."""

    schema: Json = None


class _Parameter(_RequestBody, kw_only=True):
    name: str
    place: str = field(name="in")
    schema: Json = None
    deprecated: bool = False
    example: Json = None
    examples: Json = None

    def full_schema(self, expander: Expander) -> dict[str, Json]:
        """With what OpenAPI lets a parameter say beside its schema."""
        own = self.content_schema(expander) if self.schema is None else self.schema
        schema = expander.standalone(own)
        named = self.examples.values() if isinstance(self.examples, dict) else ()
        found = [one for one in map(expander.follow, named) if isinstance(one, dict)]
        given = [self.example, *(one.get("value", one.get("dataValue")) for one in found)]
        if examples := [one for one in given if one is not None]:
            schema["examples"] = examples + [
                one for one in schema.get("examples", ()) if one not in examples
            ]
        return schema | {"deprecated": True} if self.deprecated else schema


class _OpenApiOperation(Struct, rename="camel"):
    operation_id: str | None = None
    summary: str | None = None
    description: str | None = None
    parameters: Json = None
    request_body: Json = None
    responses: Json = None
    deprecated: bool = False


def shaped(value: Json, kind: type[T], what: str) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SourceFault("wrong-shape", f"{what:.200} is malformed: {error}; mend it") from None


def read_openapi(document: dict[str, Json], budget: Budget) -> Iterator[Definition]:
    version = str(document.get("openapi", document.get("swagger")))
    if not version.startswith(("2", "3")):
        message = f"it is OpenAPI {version:.20}, and only 2 and 3 are read; convert it first"
        raise SourceFault("unsupported-version", message)
    expander = Expander(document, budget, drop_read_only=True)
    paths = shaped(expander.follow(document.get("paths")) or {}, dict[str, Json], '"paths"')
    examples = cache(partial(example_numbers, document))
    for path, listed in paths.items():
        if path.startswith("x-"):
            continue
        budget.next_tool()
        item = shaped(expander.follow(listed) or {}, dict[str, Json], path)
        if expander.notes:
            raise SourceFault("bad-reference", f"{path}: put the path itself here, not a $ref")
        shared = _listed(item.get("parameters"), path, expander)
        shared_notes = list(expander.notes)
        methods = {key: one for key, one in item.items() if key.lower() in (*_VERBS, *_READS)}
        others = item.get("additionalOperations") or {}
        methods |= shaped(others, dict[str, Json], f"the additionalOperations of {path}")
        for method, value in methods.items():
            budget.next_tool()
            where, found = f"{method.upper()} {path}", expander.follow(value)
            if found is None and reference_of(value):
                fault = f"its $ref {reference_of(value):.200} is not in the file; bundle the files"
                yield Definition(where, "", {}, fault=fault)
            else:
                operation = shaped(found or {}, _OpenApiOperation, where)
                own = _listed(operation.parameters, where, expander)
                operation.parameters = [*shared, *own]
                if version.startswith("2"):
                    operation.parameters, operation.request_body = upgraded(operation.parameters)
                tool = _definition(path, method.lower(), operation, expander)
                reply = partial(_reply, document, operation.responses)
                yield tool._replace(path=path, read_reply=reply, read_examples=examples)
            expander.notes[:] = shared_notes
        expander.notes.clear()


def _reply(document: dict[str, Json], responses: Json) -> dict[str, Json]:
    """Each has its own budget, and one that is malformed or too large is only unknown."""
    expander = Expander(document, Budget())
    try:
        by_status = shaped(expander.follow(responses) or {}, dict[str, Json], "responses")
        status = min((one for one in by_status if one.startswith("2")), default="default")
        response = shaped(expander.follow(by_status.get(status)) or {}, _Response, "a response")
        schema = response.schema or response.content_schema(expander)
        return expander.standalone(schema or _schema_like(_example(response.media(), expander)))
    except (SourceFault, ToolFault):
        return {}


def _example(media: _Media, expander: Expander) -> Json:
    named = media.examples.values() if isinstance(media.examples, dict) else ()
    values = (one.get("value") for one in map(expander.follow, named) if isinstance(one, dict))
    return media.example or next(values, None)


def _schema_like(example: Json) -> dict[str, Json]:
    """For a reply that has an example and no schema."""
    if isinstance(example, dict):
        return {"type": "object", "properties": {k: _schema_like(v) for k, v in example.items()}}
    if isinstance(example, list):
        return {"type": "array", "items": _schema_like(next(iter(example), None))}
    kind = _TYPES.get(type(example))
    return {"type": kind, "examples": [example]} if kind else {}


def _listed(parameters: Json, where: str, expander: Expander) -> list[dict[str, Json]]:
    listed = shaped(expander.follow_list(parameters) or [], list[Json], f"a parameter of {where}")
    found = [one for one in map(expander.follow, listed) if one is not None]
    return shaped(found, list[dict[str, Json]], f"a parameter of {where}")


def _definition(
    path: str, method: str, operation: _OpenApiOperation, expander: Expander
) -> Definition:
    where, name = f"{method.upper()} {path}", operation.operation_id
    if not name:
        name = "_".join([method, *re.findall(r"[^\W_]+", path.replace("{", "by/"))])
        expander.notes.append(f"{where} has no operationId, so this name was made up")
    try:
        arguments, origins = _arguments(where, operation, expander)
    except ToolFault as fault:
        return Definition(name, "", {}, fault=str(fault))
    texts = [text.strip() for text in (operation.summary, operation.description) if text]
    return Definition(
        name,
        "\n".join(dict.fromkeys(texts)),
        arguments,
        # Searches are often POSTs, so there the words decide.
        read_only=None if method == "post" else method in _READS,
        phrase=_phrase(path, method, operation),
        notes=tuple(expander.notes),
        is_deprecated=operation.deprecated,
        method=method,
        origins=origins,
    )


def _arguments(
    where: str, operation: _OpenApiOperation, expander: Expander
) -> tuple[dict[str, Json], dict[str, Origin]]:
    parameters = (
        shaped(one, _Parameter, f"a parameter of {where}") for one in operation.parameters
    )
    whole: dict[str, Json] = {"type": "object", "properties": {}}
    origins: dict[str, Origin] = {}
    for one in {(one.name, one.place): one for one in parameters}.values():
        if one.place != "header" or one.name.lower() not in _SET_BY_THE_CLIENT:
            required = one.required or one.place == "path"
            added = _holding(one.name, one.full_schema(expander), one.description, required)
            whole = _joined(whole, added, one.place, origins)
    if body := expander.follow(operation.request_body):
        described = shaped(body, _RequestBody, f"the requestBody of {where}")
        added = _body(described, expander.standalone(described.content_schema(expander)))
        whole = _joined(whole, added, _BODY, origins)
    expander.notes += [
        f'"{origin.name}" is in two places, so the one in the {origin.place} is called "{name}"'
        for name, origin in origins.items()
        if name != origin.name
    ]
    return whole, origins


def _holding(name: str, schema: dict[str, Json], description: str | None, required: bool) -> Json:
    """The schema of an object with this one property."""
    holder = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    described = schema | {"description": description} if description else schema
    return holder | {"properties": {name: described}, "required": [name] if required else []}


def _body(body: _RequestBody, schema: dict[str, Json]) -> Json:
    """An object's properties become arguments. Any other body is one argument."""
    if schema.get("properties") and "$ref" not in schema:
        # These count or forbid the body's properties, and would now catch the parameters too.
        beside = ("type", "additionalProperties", "unevaluatedProperties", "propertyNames")
        return {key: value for key, value in schema.items() if key not in beside}
    if schema.get("properties") == {} and "additionalProperties" not in schema:
        return {}
    return _holding(_BODY, schema, body.description, True)


def _joined(
    whole: dict[str, Json], added: dict[str, Json], place: str, origins: dict[str, Origin]
) -> Json:
    """One name in two places is two arguments, such as a rename's old name and its new one."""
    theirs, names = added.get("properties", {}), {}
    for name in theirs:
        names[name] = name
        while names[name] in origins or (names[name] != name and names[name] in theirs):
            names[name] += f"_{place}"
        origins[names[name]] = Origin(place, name)
    properties = {names[name]: schema for name, schema in theirs.items()}
    required = [names.get(name, name) for name in added.get("required", ())]
    return merged(whole, added | {"properties": properties, "required": required})


def _phrase(path: str, method: str, operation: _OpenApiOperation) -> str:
    """What it does, or nothing if a person chose its name, which then says that."""
    name = operation.operation_id or ""
    # FastAPI adds the path and the method to the function's name.
    if name.endswith(ending := f"{re.sub(r'[^A-Za-z0-9_]', '_', path)}_{method}"):
        return name.removesuffix(ending)
    words = words_of(name)
    in_path = {word for word in words_of(path) if not re.fullmatch(r"api|v\d+", word)}
    # GetCustomersCustomer only spells GET /customers/{customer}.
    is_made_up = words[:1] == [method] and set(words[1:]) - {"by"} == in_path
    if name and not is_made_up and "controller" not in words[1:]:
        return ""
    summary = words_of(operation.summary or "")
    if 1 < len(summary) <= _SUMMARY_WORDS and is_verb(summary[0]):
        return " ".join(summary)
    return _route_phrase(path, method)


def _route_phrase(path: str, method: str) -> str:
    """GET /pets is "get pets", POST /pets "create pet", and POST /pets/{id}/sell "sell pet"."""
    parts = path.strip("/").split("/")
    nouns = [part for part in parts if not re.fullmatch(r".*\{.*|api|v\d+", part)] or ["root"]
    verb = _VERBS.get(method, "get" if method in _READS else method)
    if nouns[1:] and nouns[-1] == parts[-1] and method != "get" and is_verb(nouns[-1]):
        return f"{nouns[-1]} {singular(nouns[-2])}"
    if "{" in parts[-1]:
        return f"{'update' if method == 'post' else verb} {singular(nouns[-1])}"
    return f"{verb} {singular(nouns[-1]) if method == 'post' else nouns[-1]}"
