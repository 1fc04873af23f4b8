"""What a list's arguments mean: filters and paging."""

import re
from collections.abc import Sequence

from ...._core.task import Json
from ....argument_value_generator._schema_kinds import Hint, string_kind
from ...names import words_of
from ..grammar import singular
from .model import EVERYTHING, Column, Endpoint, Input, ListFilter, Paging, Resource
from .replies import items_of
from .spelling import member, same_name

_PAGING = {
    "page": "page,page number,page num,page no,page index",
    "offset": "offset,skip,start,start at,start index,page offset",
    "cursor": "cursor,page token,next token,next page token,after,starting after,marker,offset,"
    "start cursor,page cursor,page after,continuation token,page",
    "size": "limit,per page,page size,pagesize,size,max results,count,top,take,page limit,max",
}
_SEARCHES = ("q", "query", "search", "keyword", "keywords", "term", "search term", "search query")
_TESTS = {"min": ">=", "gte": ">=", "since": ">=", "from": ">=", "gt": ">", "after": ">"}
_TESTS |= {"max": "<=", "lte": "<=", "until": "<=", "to": "<=", "lt": "<", "before": "<"}
_TESTS |= dict.fromkeys(["contains", "icontains", "like"], "contains")
_EQUALS = ("filter", "eq", "exact", "iexact", "in")
_PARTLY = re.compile(r"(?i)contain|partial|substring|search")
_USUAL_SIZE, _LARGEST_SIZE = 20, 100


def read_list(resource: Resource, endpoint: Endpoint) -> None:
    inputs = [one for one in endpoint.inputs if one.place == "query"]
    endpoint.paging = paging = _paging(inputs)
    found = (_filter(resource, one) for one in inputs if one not in (paging.position, paging.size))
    endpoint.filters = [one for one in found if one]


def choices_of(given: Input) -> list[Json]:
    schema = items_of(given.schema) or given.schema
    return [True, False] if schema.get("type") == "boolean" else list(schema.get("enum", ()))


def switch_off(one: ListFilter) -> str | None:
    """The value, such as "all", with which a filter lets every record through."""
    extra = (value for value in choices_of(one.given) if value not in one.column.options)
    return next((value for value in extra if str(value).lower() in EVERYTHING), None)


def default_of(one: ListFilter) -> Json:
    default = one.given.schema.get("default")
    return default if default in choices_of(one.given) and default != switch_off(one) else None


def passes(one: ListFilter, record: str, value: str) -> str:
    """An expression: whether the record passes the filter, given that value."""
    column, held = one.column, member(record, one.column.name)
    takes_list = one.given.schema.get("type") == "array"
    if column.is_list:
        names = " | map(attribute='name', default='')" * (column.kind == "named")
        names = " | map('string')" if column.target else names
        held = f"({held} or []){names} | map('lower')"
        if takes_list:
            return f"{held} | select('in', {value} | map('string') | map('lower')) | length > 0"
        return f"{value} | string | lower in {held}"
    if column.kind == "named":
        held = f"({member(held, 'name')} | default(''))"
    if one.test == "contains":
        return f"{value} | lower in ({held} or '') | lower"
    if one.test != "==":
        form = {"date": " | date", "time": " | datetime"}.get(column.kind, "")
        return f"({held} is not none and {held}{form} {one.test} {value}{form})"
    if takes_list:
        return f"{held} in {value}"
    if _type_of(column) != one.given.schema.get("type") or (
        column.kind in ("text", "named") and not column.target
    ):
        return f"{held} | string | lower == {value} | string | lower"
    return f"{held} == {value}"


def usable_filters(endpoint: Endpoint, known: Sequence[Column]) -> list[ListFilter]:
    """A filter for each known value that has one."""
    found = {
        one.column: one
        for one in sorted(endpoint.filters, key=lambda one: one.given.required)
        if one.column in known and one.test in ("==", "contains")
        if not choices_of(one.given) or covers(one)
    }
    return list(found.values())


def blocking_filters(endpoint: Endpoint, used: Sequence[ListFilter]) -> list[ListFilter]:
    """The unused filters that have to be given: they are required, or hide records by default."""
    rest = (one for one in endpoint.filters if one not in used)
    # `findByTags` is not a way to list everything, even if its argument is optional.
    purpose = "".join(words_of(endpoint.route[-1])).partition("by")[2]
    return [
        one
        for one in rest
        if one.given.required or default_of(one) is not None or same_name(purpose, [one.given.name])
    ]


def has_unknown_filter(resource: Resource, endpoint: Endpoint) -> bool:
    """Whether it requires a value that fits no field, and so may list only some records.

    These are no filters: a secret, paging, a setting with a default or with choices, and an
    argument that the other operations take too, such as a client's id.
    """
    others = resource.having("get", "create", "update", "replace", "delete")
    shared = {given.name for one in others for given in one.ignored}
    paging = ",".join(_PAGING.values()).split(",")
    return any(
        one.required and one.place == "query" and one.name not in shared
        for one in endpoint.ignored
        if not (choices_of(one) or "default" in one.schema)
        if " ".join(words_of(one.own_name)) not in paging
        if string_kind(Hint(one.own_name)) not in ("token", "password")
    )


def covers(one: ListFilter) -> bool:
    options, choices = one.column.options, choices_of(one.given)
    return bool(options) and not one.column.is_list and all(value in choices for value in options)


def _type_of(column: Column) -> Json:
    return "string" if column.kind == "named" else column.stored_type


def _paging(inputs: list[Input]) -> Paging:
    def named(role: str) -> Input | None:
        types = ("string",) if role == "cursor" else ("integer", "number")
        fitting = (one for one in inputs if one.schema.get("type") in types)
        names = _PAGING[role].split(",")
        return next((one for one in fitting if " ".join(words_of(one.own_name)) in names), None)

    style = next(filter(named, ("page", "offset", "cursor")), "")
    position, size = named(style) if style else None, named("size")
    if not position and not size:
        return Paging()
    sizes, places = size.schema if size else {}, position.schema if position else {}
    largest = max(1, int(min(sizes.get("maximum", _LARGEST_SIZE), _LARGEST_SIZE)))
    usual = sizes.get("default")
    if type(usual) is not int or usual < 1:
        usual = min(_USUAL_SIZE, largest) if position else largest
    first_page = 0 if places.get("default", places.get("minimum")) == 0 else 1
    return Paging(style, position, size, first_page, usual, largest if size else usual)


def _filter(resource: Resource, given: Input) -> ListFilter | None:
    words = [word for word in words_of(given.own_name) if word not in _EQUALS]
    tests = [(words, "==")]
    if words[1:]:
        tests += [(words[1:], _TESTS.get(words[0], "")), (words[:-1], _TESTS.get(words[-1], ""))]
    for rest, test in tests:
        for column in resource.columns.values():
            if test and _stem(rest) == _stem(column.words) and _suits(given, column, test):
                is_partial = column is resource.label and _PARTLY.search(given.description)
                return ListFilter(given, column, "contains" if is_partial else test)
    if resource.label and " ".join(words) in _SEARCHES and given.schema.get("type") == "string":
        return ListFilter(given, resource.label, "contains")
    return None


def _stem(words: list[str]) -> str:
    """So that `tag` filters `tags`, `project` `project_id`, and `due_before` `due_date`."""
    is_padded = words[1:] and words[-1] in ("id", "ids", "at", "on", "date", "list")
    return "".join(map(singular, words[:-1] if is_padded else words))


def _suits(given: Input, column: Column, test: str) -> bool:
    kind, is_list = (items_of(given.schema) or given.schema).get("type"), "items" in given.schema
    if column.kind in ("other", "object") or kind in ("object", "array", None):
        return False
    if column.is_hidden or (column.target and test != "=="):
        return False
    if column.kind == "named" or (column.is_list and not column.target):
        is_worded = column.kind in ("named", "text", "choice") and kind == "string"
        return test == "==" and is_worded and not {"id", "ids"} & {*words_of(given.own_name)}
    if test == "==":
        is_id_as_text = kind == "string" and column.kind == "number" and not is_list
        return is_id_as_text or kind == column.stored_type
    if test == "contains":
        return column.kind == "text" and kind == "string" and not is_list
    wanted = ("string",) if column.kind in ("date", "time") else ("integer", "number")
    return column.kind in ("date", "time", "number") and kind in wanted and not is_list
