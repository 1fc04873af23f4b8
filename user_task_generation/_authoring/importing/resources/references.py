"""Finding the fields that refer to other records: by an id, a name, a copy, or a list of those."""

from collections.abc import Sequence

from ...._core.task import Json
from ...names import words_of
from ..grammar import singular
from .model import Column, Derived, Resource, Route
from .replies import items_of, properties_of
from .spelling import is_id, same_name

_FEWEST_SHARED = _LINE_FIELDS = 3
_SCALARS = ("string", "integer", "number", "boolean")


def add_references(resources: Sequence[Resource]) -> None:
    """Set each column's target, and take out the columns that follow from another."""
    pairs = [(one, column) for one in resources for column in one.plain_columns]
    # What is written is stored, and so is one record before a list, so that the rest can follow.
    pairs.sort(key=lambda pair: (_is_list(pair[1]), not pair[1].is_written, _is_copy(pair[1])))
    for resource, column in pairs:
        if derived := _derived(resource, column, resources):
            resource.derived[column.name] = derived
            resource.remove(column)
        elif target := _target(resource, column, resources):
            column.target, column.is_list = target, _is_list(column)
    for resource, column in pairs:
        if column.name in resource.derived or column.is_written or column.target:
            continue
        if derived := _part_of_target(resource, column) or _count(resource, column, resources):
            resource.derived[column.name] = derived
            resource.remove(column)
    for resource, column in pairs:
        if column.is_written and _is_list(column) and not column.names_a_record:
            column.line = _line(resource, column, resources)


def _line(resource: Resource, column: Column, resources: Sequence[Resource]) -> Resource | None:
    """The fields that a goal gives for one item of a list of objects: those that it needs."""
    item = items_of(column.schema)
    properties = properties_of(item)
    names = item.get("required") or [one for one in properties if one != "id"][:_LINE_FIELDS]
    if column.schema.get("minItems", 1) > 1 or column.schema.get("maxItems", 2) < 2:
        return None
    if not names or any(properties.get(one, {}).get("type") not in _SCALARS for one in names):
        return None
    columns = {one: Column(one, properties[one], is_written=True) for one in names}
    for one in columns.values():
        one.target = _target(resource, one, resources)
    return Resource(" ".join(_stem(column)), [], [], properties, columns=columns)


def handles(target: Resource, schema: dict[str, Json]) -> list[Column]:
    """The columns by which a value of this schema stands for a record; the first says which."""
    item = items_of(schema) or schema
    if properties := properties_of(item):
        own = [target.key, *filter(None, [target.label])]
        if not any(one.name in properties for one in own):
            return []
        rest = [one for one in target.columns.values() if not (one.is_hidden or one.target)]
        return [one for one in dict.fromkeys(own + rest) if one.name in properties]
    if item.get("type") == "string" and target.key.schema["type"] == "integer":
        return [target.label] if target.label else []
    return [target.key]


def is_copy(schema: dict[str, Json]) -> bool:
    """Whether it is an object, or a list of objects."""
    return bool((items_of(schema) or schema).get("properties"))


def _is_copy(column: Column) -> bool:
    return is_copy(column.schema)


def _is_list(column: Column) -> bool:
    return bool(items_of(column.schema))


def _stem(column: Column) -> list[str]:
    """That of `tags`, `tag_id` and `tagIds` is "tag"."""
    words = column.words[:-1] if column.words[1:] and is_id(column.name) else column.words
    return [*words[:-1], *map(singular, words[-1:])]


def _links(resource: Resource, target: Resource) -> list[Column]:
    return [one for one in resource.columns.values() if one.target is target]


def _derived(resource: Resource, column: Column, resources: Sequence[Resource]) -> Derived | None:
    """`author` beside `author_id`, or an author's `books`, where each book has its author."""
    if _is_copy(column) or not column.is_written:
        for other in resource.plain_columns:
            if other.target and _stem(other) == _stem(column) and other.is_list == _is_list(column):
                return Derived(resource, other, column.schema)
    target = _target(resource, column, resources)
    if target and _is_list(column) and (back := _links(target, resource)):
        return Derived(target, back[0], column.schema)
    if target and _is_copy(column) and not (column.is_written or _is_list(column)):
        for other in _links(resource, target):
            if other in resource.scopes.values() or {*_stem(other)} <= {*column.words}:
                return Derived(resource, other, column.schema)
    return None


def _part_of_target(resource: Resource, column: Column) -> Derived | None:
    """`author_name`, beside `author_id`."""
    for other in resource.columns.values():
        stem = _stem(other)
        if other.target and not other.is_list and column.words[: len(stem)] == stem:
            rest = " ".join(column.words[len(stem) :])
            part = same_name(rest, other.target.columns)
            if part or rest == "name":
                return Derived(resource, other, column.schema, part or "")
    return None


def _count(resource: Resource, column: Column, resources: Sequence[Resource]) -> Derived | None:
    """`book_count` or `total_books`."""
    counted = [one for one in column.words if one not in ("count", "total", "num", "number", "of")]
    if counted != column.words and column.schema.get("type") in ("integer", "number"):
        for other in resources:
            links = _links(other, resource)
            if links and [*map(singular, counted)] == words_of(other.noun):
                return Derived(other, links[0], column.schema)
    return None


def _target(resource: Resource, column: Column, resources: Sequence[Resource]) -> Resource | None:
    item = items_of(column.schema) or column.schema
    if "enum" in item:
        return None
    if properties := properties_of(item):
        named = targets = _copied(column, properties, resources)
    else:
        named = [one for one in resources if _is_named_for(column, one)]
        targets = [one for one in named if _can_hold(item, column, one)]
    # The `note` of a note is its text, and the `device_id` of a device is its own code.
    if _stem(column) == words_of(resource.noun) and not properties:
        named = [one for one in named if one is not resource]
    column.names_a_record = bool(named) or _stem(column) == ["parent"]
    # Where two tables have one noun, the one under the same parents is meant.
    targets = [
        one for one in targets if one is not resource and _own_scopes(one) <= resource.scopes.keys()
    ]
    if properties and column.is_written:
        # A copy of a parent that the path gives is no choice of the client's.
        parents = [one.target for one in resource.scopes.values()]
        targets = [one for one in targets if one not in parents]
    return max(targets, key=lambda one: len(_own_scopes(one)), default=None)


def _is_named_for(column: Column, target: Resource) -> bool:
    noun, key, stem = words_of(target.noun), target.key.words, _stem(column)
    endings = ([*noun, *key], key * (len(key) > 1 and key[0] in noun))
    if any(ending and column.words[-len(ending) :] == ending for ending in endings):
        return True
    if is_id(column.name):
        return stem[-len(noun) :] == noun
    # A number called `seats` counts them.
    is_named = (stem if _is_list(column) else column.words) == noun
    return is_named and (_has_names(target) or _can_hold_key(column.schema, target))


def _has_names(target: Resource) -> bool:
    return bool({"name", "title"} & target.properties.keys())


def _can_hold_key(schema: dict[str, Json], target: Resource) -> bool:
    kind = (items_of(schema) or schema).get("type", "")
    return bool({"number": "integer"}.get(kind, kind) == target.key.schema["type"])


def _can_hold(item: dict[str, Json], column: Column, target: Resource) -> bool:
    is_name = item.get("type") == "string" and not (is_id(column.name) or "format" in item)
    return _can_hold_key(item, target) or (is_name and _has_names(target))


def _copied(
    column: Column, properties: dict[str, dict[str, Json]], resources: Sequence[Resource]
) -> list[Resource]:
    """The tables that an object may be a record of: by its name, or else by its fields alone."""
    stem, names = "".join(_stem(column)), properties.keys()
    named = [
        one
        for one in resources
        if 2 * len(names & one.properties.keys()) > len(names)
        for noun in ["".join(words_of(one.noun))]
        if noun.endswith(stem) or stem.endswith(noun)
    ]
    exact = [one for one in named if "".join(words_of(one.noun)) == stem]
    alike = [one for one in resources if names <= one.properties.keys()]
    return exact or named or (alike if len(alike) == 1 and len(names) >= _FEWEST_SHARED else [])


def _own_scopes(resource: Resource) -> set[Route]:
    return set(min(resource.having("get", "list"), key=lambda one: len(one.scopes)).scopes)
