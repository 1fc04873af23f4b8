"""Grouping operations into resources, by their paths and methods."""

import re
from collections.abc import Iterable, Mapping

from ...._core.task import Json
from ...names import words_of
from ..definition import Definition, Origin
from ..grammar import action_of, is_verb, singular, spoken
from .model import Endpoint, Input, Resource, Role, Route
from .replies import is_wrapper, items_of, list_in, opened, properties_of, record_in, schema_at

_ON_A_RECORD: dict[str, Role] = {
    "get": "get",
    "put": "replace",
    "patch": "update",
    "post": "update",
    "delete": "delete",
}
_ON_A_COLLECTION: dict[str, Role] = {
    "get": "list",
    "post": "create",
    "put": "replace",
    "patch": "update",
}
_PARTIAL = re.compile(
    r"(?i)partial|\bonly (?:the )?(?:\w+ ){0,3}(?:provided|specified|given|supplied|passed)"
    r"|(?:left|remains?|stays?) unchanged"
)
_PARAMETER = "{}"


def has_collections(definitions: Iterable[Definition]) -> bool:
    """Whether the paths alone show a collection that can be both read and written."""
    methods: dict[Route, set[str]] = {}
    for one in definitions:
        route = _route(one.path)[0]
        methods.setdefault(_collection(route), set()).add(one.method)
    return any("get" in found and found & {"post", "delete"} for found in methods.values())


def find_resources(
    definitions: Iterable[Definition], operations: Mapping[str, Json]
) -> list[Resource]:
    """The collections that can be read. `operations` has each one's imported arguments."""
    groups: dict[Route, list[Endpoint]] = {}
    for one in definitions:
        if endpoint := _endpoint(one, operations[one.name].get("arguments", ())):
            groups.setdefault(endpoint.route, []).append(endpoint)
    found: dict[Route, Resource] = {}
    # Those with a path to one record come first, since the others may only be views of them.
    for route in sorted(groups, key=lambda one: (not _has_keys(groups[one]), len(one))):
        endpoints, noun = groups[route], _noun(route)
        resource = Resource(noun, [route], endpoints, _record_of(endpoints, noun))
        if whole := _same_records(resource, found):
            whole.routes.append(route)
            whole.endpoints += endpoints
            whole.properties = resource.properties | whole.properties
        elif not _is_action(route) or _has_keys(endpoints):
            found[route] = resource
    return [one for one in found.values() if one.properties and one.having("get", "list")]


def _route(path: str) -> tuple[Route, list[str]]:
    """The route, and its parameters' names."""
    parts = [part for part in path.removesuffix(".json").split("/") if part]
    names = [part[1:-1] for part in parts if re.fullmatch(r"\{[^{}]+\}", part)]
    return tuple(
        _PARAMETER if part[1:-1] in names and "{" in part else part for part in parts
    ), names


def _collection(route: Route) -> Route:
    return route[:-1] if route[-1:] == (_PARAMETER,) else route


def _noun(route: Route) -> str:
    *start, last = words_of(route[-1]) or ["record"]
    irregular = {"people": "person", "children": "child", "statuses": "status"}
    return spoken([*start, irregular.get(last) or singular(last)])


def _is_action(route: Route) -> bool:
    return is_verb("".join(words_of(route[-1])[:1])) and not route[-1].endswith("s")


def _has_keys(endpoints: list[Endpoint]) -> bool:
    return any(one.key for one in endpoints)


def _endpoint(tool: Definition, arguments: Iterable[Json]) -> Endpoint | None:
    whole, names = _route(tool.path)
    route = _collection(whole)
    role = (_ON_A_COLLECTION if route == whole else _ON_A_RECORD).get(tool.method)
    if not role or not route or route[-1] == _PARAMETER or "{" in "".join({*route} - {_PARAMETER}):
        return None
    noun, kind = _noun(route), action_of(tool).kind
    if tool.method == "post" and kind in ("read", "search", "delete", "login", "logout"):
        return None
    inputs = _inputs(tool, arguments, noun)
    in_path = {one.own_name: one for one in inputs if one.place == "path"}
    reply = tool.read_reply()
    reply = opened(reply, reply)
    if in_path.keys() != {*names} or (role == "list" and list_in(reply, noun) is None):
        return None
    if role == "get" and (items_of(reply) or reply.get("type", "object") != "object"):
        return None
    if role == "replace" and _PARTIAL.search(tool.description):
        role = "update"
    ends = [whole[: at + 1] for at, part in enumerate(whole) if part == _PARAMETER]
    scopes = {end: in_path[name] for end, name in zip(ends, names, strict=True)}
    key = scopes.pop(whole, None)
    return Endpoint(tool.name, role, route, inputs, reply, scopes, key)


def _inputs(tool: Definition, arguments: Iterable[Json], noun: str) -> list[Input]:
    inputs = []
    for one in arguments:
        name, schema = one["name"], opened(one["schema"], one["schema"])
        place, own_name = tool.origins.get(name, Origin("body", name))
        required, description = not one.get("optional"), one.get("description", "")
        inputs.append(Input(name, own_name, place, schema, required, description))
    body = [one for one in inputs if one.place == "body"]
    if len(body) != 1 or not is_wrapper(body[0].own_name, noun):
        return inputs
    whole = body[0]
    needed = whole.schema.get("required", ())
    inner = [
        Input(name, name, "body", one, name in needed, str(one.get("description", "")), whole.name)
        for name, one in properties_of(whole.schema).items()
    ]
    return [one for one in inputs if one is not whole] + (inner or body)


def _record_of(endpoints: list[Endpoint], noun: str) -> dict[str, Json]:
    """A record's properties, from the replies to reads; or else from a body."""
    found: dict[str, Json] = {}
    for one in sorted(endpoints, key=lambda one: one.role != "get"):
        if one.role == "list":
            record = items_of(schema_at(one.reply, list_in(one.reply, noun) or ()))
        elif one.role == "get":
            record = schema_at(one.reply, record_in(one.reply, noun))
        else:
            continue
        found |= {name: part for name, part in properties_of(record).items() if name not in found}
    inputs = (given for one in endpoints for given in one.inputs if given.place == "body")
    return found or {one.own_name: one.schema for one in inputs if one.own_name != "body"}


def _same_records(part: Resource, found: Mapping[Route, Resource]) -> Resource | None:
    """`/pets/findByStatus` and `/owners/{id}/pets` both hold the records of `/pets/{id}`."""
    route = part.routes[0]
    is_search = _is_action(route) or "by" in words_of(route[-1])
    if is_search and route[:-1] in found and not _has_keys(part.endpoints):
        part.endpoints[:] = part.having("list")
        candidates = [found[route[:-1]]]
    else:
        candidates = [
            one
            for one in found.values()
            if one.noun == part.noun
            and _has_keys(one.endpoints)
            and all(route[: len(scope)] == scope for scope in one.endpoints[0].scopes)
        ]
    for one in candidates:
        shared = part.properties.keys() & one.properties.keys()
        if part.endpoints and 2 * len(shared) > min(len(part.properties), len(one.properties)):
            return one
    return None
