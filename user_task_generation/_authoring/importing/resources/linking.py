"""Working out each resource's key and columns, and its references to the others."""

from ...._core.task import Json
from ...names import words_of
from ..grammar import plural_of
from .model import IDS, Column, Endpoint, Input, Resource, Role, Route
from .references import add_references
from .spelling import identifier, is_id, same_name

_WRITES: tuple[Role, ...] = ("create", "replace", "update")
_MOST_READ_ONLY = 16


def linked(found: list[Resource]) -> list[Resource]:
    """The writable resources and those that they refer to, each after the ones it refers to."""
    resources = [one for one in found if _add_columns(one)]
    by_route = {route: one for one in resources for route in one.routes}
    for one in resources:
        _add_scopes(one, by_route)
    add_references(resources)
    ordered: list[Resource] = []
    for one in resources:
        if one.having(*_WRITES, "delete"):
            _place(one, ordered, ())
    for one in ordered:
        _name(one, ordered)
    return ordered


def _add_columns(resource: Resource) -> bool:
    """False if its records have no key."""
    known = resource.properties
    given = next((one.key for one in resource.endpoints if one.key), None)
    name = _key_name(resource, given)
    if name is None:
        return False
    schemas = [*([given.schema] if given else []), known.get(name, {})]
    is_number = any(one.get("type") in ("integer", "number") for one in schemas)
    schema = schemas[-1] | schemas[0] | {"type": "integer" if is_number else "string"}
    resource.key = Column(name, schema, "number" if is_number else "text")
    resource.endpoints = [one for one in resource.endpoints if _add_fields(resource, one)]
    written: dict[str, Json] = {}
    for endpoint in resource.having(*_WRITES):
        for field, one in endpoint.fields.items():
            described = {"description": one.description} if one.description else {}
            written[field] = described | one.schema | written.get(field, {})
    # The server sets these. Short values come first, since a reply may have hundreds.
    rest = sorted(
        known.keys() - written.keys(), key=lambda one: (_is_nested(known[one]), [*known].index(one))
    )
    kept = [one for one in known | written if one in written or one in rest[:_MOST_READ_ONLY]]
    resource.columns = {name: resource.key} | {
        one: Column(one, _with_choices(written.get(one) or known[one], known.get(one, {})))
        for one in kept
        if one != name and "." not in one
    }
    for column in resource.plain_columns:
        column.is_written = column.name in written
        column.is_hidden = column.name not in known or known[column.name].get("writeOnly") is True
    for endpoint in resource.endpoints:
        endpoint.fields = {k: one for k, one in endpoint.fields.items() if k in resource.columns}
    resource.makes_keys = not any(name in one.fields for one in resource.having("create"))
    return bool(resource.having("get", "list"))


def _is_nested(schema: dict[str, Json]) -> bool:
    return schema.get("type") in ("object", "array") or "properties" in schema


def _with_choices(written: dict[str, Json], read: dict[str, Json]) -> dict[str, Json]:
    if written.get("type") != read.get("type"):
        return written
    return {key: read[key] for key in ("enum", "format", "examples") if key in read} | written


def _key_name(resource: Resource, given: Input | None) -> str | None:
    usual = [*IDS[:1], f"{resource.noun} id", f"{resource.noun.split()[-1]} id", *IDS[1:]]
    if given is None:
        guesses = usual
    else:
        words = words_of(given.own_name)
        endings = [" ".join(words[at:]) for at in range(len(words))]
        guesses = endings + (usual if {*words} & {*IDS} or words == [resource.noun] else [])
    names = [one for one, schema in resource.properties.items() if not _is_nested(schema)]
    found = (same_name(one, names) for one in guesses)
    return next(filter(None, found), given and given.own_name.replace(".", "_"))


def _add_fields(resource: Resource, endpoint: Endpoint) -> bool:
    """False if it is a write that has little to do with the record's fields."""
    if endpoint.role not in _WRITES:
        return True
    key, known = resource.key.name, resource.properties
    if any(one.own_name == "body" and "body" not in known for one in endpoint.given):
        return False
    for one in endpoint.given:
        name = same_name(one.own_name, [key, *known])
        if name == key and endpoint.role != "create":
            endpoint.key = endpoint.key or one
        elif name in (key, "id") and is_id(name) and not one.required:
            continue
        elif name or one.place == "body":
            endpoint.fields[name or one.own_name] = one
    has_record = endpoint.role == "create" or endpoint.key is not None
    return has_record and any(name in known or is_id(name) for name in endpoint.fields)


def _add_scopes(resource: Resource, by_route: dict[Route, Resource]) -> None:
    for endpoint in resource.endpoints:
        for route, given in endpoint.scopes.items():
            if route not in resource.scopes:
                parent = by_route.get(route[:-1])
                parent = None if parent is resource else parent
                resource.scopes[route] = _scope_column(resource, given, parent)
    for endpoint in resource.endpoints:
        for route in endpoint.scopes:
            endpoint.fields.pop(resource.scopes[route].name, None)


def _scope_column(resource: Resource, given: Input, parent: Resource | None) -> Column:
    free = [one.name for one in resource.plain_columns if not _is_nested(one.schema)]
    guesses = [f"{parent.noun} {parent.key.name}", f"{parent.noun} id"] if parent else []
    if len(words_of(given.own_name)) > 1 or not parent:
        guesses.append(given.own_name)
    guesses += [parent.noun] if parent else []
    name = next(filter(None, (same_name(one, free) for one in guesses)), None)
    is_repetitive = parent and parent.key.name.lower().startswith(parent.noun.split()[0])
    name = name or identifier(guesses[1 if is_repetitive else 0], resource.columns)
    schema = parent.key.schema if parent else given.schema
    resource.columns[name] = Column(name, schema, target=parent)
    return resource.columns[name]


def _place(resource: Resource, ordered: list[Resource], waiting: tuple[Resource, ...]) -> None:
    """A table can refer only to earlier ones, so a reference that closes a cycle is dropped."""
    if resource in ordered:
        return
    inner = [one for column in resource.plain_columns for one in column.parts]
    for column in [*resource.scopes.values(), *resource.plain_columns, *inner]:
        if column.target and _leads_to(column.target, (*waiting, resource)):
            column.target = None
        elif column.target:
            _place(column.target, ordered, (*waiting, resource))
    ordered.append(resource)


def _leads_to(target: Resource, waiting: tuple[Resource, ...]) -> bool:
    return target in waiting or any(one.target in waiting for one in target.scopes.values())


def _name(resource: Resource, resources: list[Resource]) -> None:
    """Tables of one noun are told apart by their paths, as "post comment" and "photo comment"."""
    route = resource.routes[0]
    earlier = resources[: resources.index(resource)]
    before = [part for part in route[:-1] if words_of(part)]
    while before and any(one.noun == resource.noun for one in earlier):
        resource.noun = f"{' '.join(words_of(before.pop())).removesuffix('s')} {resource.noun}"
    resource.table = identifier(plural_of(resource.noun), [one.table for one in earlier])
