"""The operations of an OpenAPI 3 description."""

import re
from collections.abc import Iterator
from typing import TypeVar

import msgspec
from msgspec import Struct, field

from ..._core.task import Json
from ..names import words_of
from .definition import Definition, SourceFault, ToolFault
from .grammar import is_verb, singular
from .schemas import Budget, Expander, merged

_VERBS = {"post": "create", "put": "update", "patch": "update", "delete": "delete"}
_READS = ("get", "head", "options", "trace", "query")
# OpenAPI says to ignore a parameter that describes one of these headers.
_SET_BY_THE_CLIENT = ("accept", "content-type", "authorization")
_BODY = "body"
_SUMMARY_WORDS = 6

T = TypeVar("T")


class _Media(Struct):
    schema: Json = {}


class _Body(Struct):
    description: str | None = None
    required: bool = False
    content: dict[str, _Media | None] = {}

    def content_schema(self) -> Json:
        """That of the JSON form, if there is one."""
        kind = min(self.content, key=lambda kind: "json" not in kind.lower(), default="")
        return (self.content.get(kind) or _Media()).schema


class _Parameter(_Body, kw_only=True):
    name: str
    place: str = field(name="in")
    schema: Json = None


class _OpenApiOperation(Struct, rename="camel"):
    operation_id: str | None = None
    summary: str | None = None
    description: str | None = None
    parameters: list[Json] | None = None
    request_body: Json = None


def shaped(value: Json, kind: type[T], what: str) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SourceFault("wrong-shape", f"{what:.200} is malformed: {error}; mend it") from None


def read_openapi(document: dict[str, Json], budget: Budget) -> Iterator[Definition]:
    version = str(document.get("openapi", document.get("swagger")))
    if not version.startswith("3"):
        message = f"it is OpenAPI {version:.20}, and only version 3 is read; convert it first"
        raise SourceFault("unsupported-version", message)
    expander = Expander(document, budget, drop_read_only=True)
    for path, listed in shaped(document.get("paths") or {}, dict[str, Json], '"paths"').items():
        if path.startswith("x-"):
            continue
        budget.next_tool()
        item = shaped(expander.follow(listed) or {}, dict[str, Json], path)
        if expander.notes:
            raise SourceFault("bad-reference", f"{path}: put the path itself here, not a $ref")
        shared = shaped(item.get("parameters") or [], list[Json], f"the parameters of {path}")
        methods = {key: one for key, one in item.items() if key.lower() in (*_VERBS, *_READS)}
        others = item.get("additionalOperations") or {}
        methods |= shaped(others, dict[str, Json], f"the additionalOperations of {path}")
        for method, value in methods.items():
            budget.next_tool()
            operation = shaped(value or {}, _OpenApiOperation, f"{method.upper()} {path}")
            yield _definition(path, method.lower(), operation, shared, expander)
            expander.notes.clear()


def _definition(
    path: str, method: str, operation: _OpenApiOperation, shared: list[Json], expander: Expander
) -> Definition:
    where, name = f"{method.upper()} {path}", operation.operation_id
    if not name:
        name = "_".join([method, *re.findall(r"[^\W_]+", path.replace("{", "by/"))])
        expander.notes.append(f"{where} has no operationId, so this name was made up")
    try:
        arguments = _arguments(where, operation, shared, expander)
    except ToolFault as fault:
        return Definition(name, "", {}, fault=str(fault))
    texts = [text.strip() for text in (operation.summary, operation.description) if text]
    description, phrase = "\n".join(dict.fromkeys(texts)), _phrase(path, method, operation)
    return Definition(name, description, arguments, method in _READS, phrase, tuple(expander.notes))


def _arguments(
    where: str, operation: _OpenApiOperation, shared: list[Json], expander: Expander
) -> dict[str, Json]:
    found = filter(None, map(expander.follow, [*shared, *(operation.parameters or ())]))
    parameters = (shaped(one, _Parameter, f"a parameter of {where}") for one in found)
    whole: dict[str, Json] = {"type": "object", "properties": {}}
    for one in {(one.name, one.place): one for one in parameters}.values():
        if one.place != "header" or one.name.lower() not in _SET_BY_THE_CLIENT:
            schema = expander.standalone(one.content_schema() if one.schema is None else one.schema)
            added = _holding(one.name, schema, one.description, one.required or one.place == "path")
            whole = _joined(whole, added, one.place, expander.notes)
    if body := expander.follow(operation.request_body):
        described = shaped(body, _Body, f"the requestBody of {where}")
        added = _body(described, expander.standalone(described.content_schema()))
        whole = _joined(whole, added, _BODY, expander.notes)
    return whole


def _holding(name: str, schema: dict[str, Json], description: str | None, required: bool) -> Json:
    """The schema of an object with this one property."""
    holder = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    described = schema | {"description": description} if description else schema
    return holder | {"properties": {name: described}, "required": [name] if required else []}


def _body(body: _Body, schema: dict[str, Json]) -> Json:
    """An object's properties become arguments. Any other body is one argument."""
    if schema.get("properties") and "$ref" not in schema:
        # These count or forbid the body's properties, and would now catch the parameters too.
        beside = ("type", "additionalProperties", "unevaluatedProperties", "propertyNames")
        return {key: value for key, value in schema.items() if key not in beside}
    if schema.get("properties") == {} and "additionalProperties" not in schema:
        return {}
    return _holding(_BODY, schema, body.description, True)


def _joined(whole: dict[str, Json], added: dict[str, Json], place: str, notes: list[str]) -> Json:
    """One name in two places is one argument, unless its types differ."""
    ours, theirs = whole["properties"], added.get("properties", {})
    renamed = {
        name: f"{name}_{place}"
        for name, schema in theirs.items()
        if name in ours and not (isinstance(schema, dict) and _same_type(ours[name], schema))
    }
    notes += [
        f'"{old}" has two types, so the one in the {place} is called "{new}"'
        for old, new in renamed.items()
    ]
    properties = {renamed.get(name, name): schema for name, schema in theirs.items()}
    required = [renamed.get(name, name) for name in added.get("required", ())]
    return merged(whole, added | {"properties": properties, "required": required})


def _same_type(first: dict[str, Json], second: dict[str, Json]) -> bool:
    return first.get("type") == second.get("type")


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
