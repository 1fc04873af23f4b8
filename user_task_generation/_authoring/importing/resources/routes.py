"""Grouping operations into resources, by their paths and methods."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from ...._core.task import Json
from ...names import words_of
from ..definition import Definition, Origin
from ..grammar import action_of, is_verb
from .model import Endpoint, Input, Resource, Role, Route
from .paths import PARAMETER, RestPath, nouns_of, rest_path
from .replies import (
    ATTRIBUTES,
    fields_of,
    has_attributes,
    is_opaque,
    items_of,
    list_in,
    opened,
    properties_of,
    record_schema,
    takes_number_or_text,
)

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


def find_resources(
    definitions: Sequence[Definition], operations: Mapping[str, Json]
) -> list[Resource]:
    """The collections that can be read. `operations` has each one's imported arguments."""
    keyed = {path.collection for path in map(rest_path, definitions) if path.is_keyed}
    nouns = nouns_of(definitions)
    groups: dict[Route, list[Endpoint]] = {}
    for one in definitions:
        if endpoint := _endpoint(one, operations[one.name].get("arguments", ()), keyed, nouns):
            groups.setdefault(endpoint.route, []).append(endpoint)
    found: dict[Route, Resource] = {}
    # Those with a path to one record come first, since the others may only be views of them.
    for route in sorted(groups, key=lambda one: (not _has_keys(groups[one]), len(one))):
        endpoints, noun = groups[route], nouns[route[-1]]
        resource = Resource(noun, [route], endpoints, _record_of(endpoints, noun))
        if whole := _same_records(resource, found):
            whole.routes.append(route)
            whole.endpoints += endpoints
            whole.properties = _record_of(whole.endpoints, whole.noun)
        elif not _is_action(route) or _has_keys(endpoints):
            found[route] = resource
    for resource in found.values():
        _find_partial_puts(resource)
    return [one for one in found.values() if one.properties and one.having("get", "list")]


def _is_action(route: Route) -> bool:
    return is_verb("".join(words_of(route[-1])[:1])) and not route[-1].endswith("s")


def _has_keys(endpoints: list[Endpoint]) -> bool:
    return any(one.key for one in endpoints)


def _endpoint(
    tool: Definition, arguments: Sequence[Json], keyed: Collection[Route], nouns: Mapping[str, str]
) -> Endpoint | None:
    """`keyed` has the collections that have a path to one record."""
    path = rest_path(tool)
    if path.route not in keyed and _sets_one_field(path, arguments):
        path = RestPath("patch", path.route[:-1], path.names)
    whole, route = path.route, path.collection
    role = (_ON_A_RECORD if path.is_keyed else _ON_A_COLLECTION).get(path.method)
    if not role or not route or route[-1] == PARAMETER or "{" in "".join({*route} - {PARAMETER}):
        return None
    noun, kind = nouns[route[-1]], action_of(tool).kind
    if path.method == "post" and kind in ("read", "search", "delete", "login", "logout"):
        return None
    reply = tool.read_reply()
    reply = opened(reply, reply)
    reply = {} if is_opaque(reply) else reply
    inputs = _inputs(tool, arguments, fields_of(record_schema(reply, noun, is_list=False)))
    in_path = {one.own_name: one for one in inputs if one.place == "path"}
    if in_path.keys() != {*path.names}:
        return None
    if role == "list" and list_in(reply, noun) is None:
        # Generated files often give a list no schema, or that of one record.
        if not (route in keyed or (route[-1].endswith("s") and not reply)):
            return None
        reply = {"type": "array", "items": reply if "id" in properties_of(reply) else {}}
    if role == "get" and (items_of(reply) or reply.get("type", "object") != "object"):
        return None
    if role == "replace" and _PARTIAL.search(tool.description):
        role = "update"
    ends = [whole[: at + 1] for at, part in enumerate(whole) if part == PARAMETER]
    scopes = {end: in_path[name] for end, name in zip(ends, path.names, strict=True)}
    key = scopes.pop(whole, None)
    return Endpoint(tool.name, role, route, inputs, reply, scopes, key)


def _sets_one_field(path: RestPath, arguments: Sequence[Json]) -> bool:
    """As `PUT /orders/{id}/status` does."""
    if path.method not in ("put", "patch") or path.route[-2:-1] != (PARAMETER,):
        return False
    said = words_of(path.route[-1])
    return any(
        words_of(one["name"]) in (said, said[1:])
        and one["schema"].get("format") not in ("binary", "byte")
        for one in arguments
    )


def _inputs(tool: Definition, arguments: Iterable[Json], fields: Collection[str]) -> list[Input]:
    """A body's only property is taken to wrap the record, unless it is one of its `fields`."""
    inputs = []
    for one in arguments:
        name, schema = one["name"], opened(one["schema"], one["schema"])
        place, own_name = tool.origins.get(name, Origin("body", name))
        required, description = not one.get("optional"), one.get("description", "")
        is_mixed = takes_number_or_text(one["schema"])
        inputs.append(Input(name, own_name, place, schema, required, description, (), is_mixed))
    body = [one for one in inputs if one.place == "body"]
    if len(body) != 1 or body[0].own_name in fields:
        return inputs
    whole = body[0]
    inner = _members(whole.schema, (whole.name,))
    if has_attributes(whole.schema):
        inner = [one._replace(place="envelope") for one in inner if one.name != ATTRIBUTES]
        inner += _members(properties_of(whole.schema)[ATTRIBUTES], (whole.name, ATTRIBUTES))
    return [one for one in inputs if one is not whole] + (inner or body)


def _members(schema: dict[str, Json], wrappers: tuple[str, ...]) -> list[Input]:
    members = []
    for name, one in properties_of(schema).items():
        required, description = name in schema.get("required", ()), str(one.get("description", ""))
        is_mixed = takes_number_or_text(schema["properties"][name])
        members.append(Input(name, name, "body", one, required, description, wrappers, is_mixed))
    return members


def _record_of(endpoints: list[Endpoint], noun: str) -> dict[str, Json]:
    """A record's properties, from the replies to reads; or else from the writes."""

    def shown_by(*roles: Role) -> dict[str, Json]:
        found: dict[str, Json] = {}
        for one in (one for role in roles for one in endpoints if one.role == role):
            fields = fields_of(record_schema(one.reply, noun, is_list=one.role == "list"))
            found |= {name: part for name, part in fields.items() if name not in found}
        return found

    if found := shown_by("get", "list"):
        return found
    writes = [one for one in endpoints if one.role in ("create", "replace", "update")]
    replied = shown_by("create", "replace", "update")
    for given in (given for one in writes for given in one.given if given.own_name != "body"):
        is_secret = "password" in words_of(given.own_name)
        found.setdefault(given.own_name, given.schema | ({"writeOnly": True} if is_secret else {}))
    # A write may reply with only a message.
    return found | replied if found.keys() & replied.keys() else found


def _find_partial_puts(resource: Resource) -> None:
    """A PUT that needs nothing, where a new record needs something, can't be a whole record."""
    if any(given.required for one in resource.having("create") for given in one.given):
        for one in resource.having("replace"):
            if not any(given.required for given in one.given):
                one.role = "update"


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
        fewest = min(len(part.properties), len(one.properties))
        if part.endpoints and (2 * len(shared) > fewest or not (fewest or is_search)):
            return one
    return None
