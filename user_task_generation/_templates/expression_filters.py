"""The filters of expressions: those of templates, with strict versions of Jinja's own.

Jinja's turn a missing field into an undefined value, and bad text into the number 0.
"""

import re
from collections.abc import Callable, Sequence
from functools import wraps

from .._core.problems import suggest
from .._core.task import Json
from .arithmetic_text import is_arithmetic
from .context import RenderContext
from .expression_operators import EQUALITY_TESTS, PRESENCE_TESTS, TESTS, add, checked_number
from .expression_values import (
    ABSENT,
    RecordTable,
    as_integer,
    as_items,
    as_number,
    as_object,
    as_text,
    copy_value,
    hashable,
    is_number,
    is_scalar,
    measured,
    member_of,
    no_member,
    wrong_type,
)
from .filters import FILTERS, PURE_FILTERS, Filter
from .language import in_any_language
from .limits import TemplateError

RANDOM_FILTERS = frozenset(["choose", "random", "sample"])
# These have no value for an empty list, which `default` and `is defined` may allow for.
ONE_ITEM_FILTERS = frozenset(["first", "last", "max", "min"])
DEFAULT_FILTERS = ("default", "d")
_TESTS = {**TESTS, "arithmetic": is_arithmetic}
_NUMBER = re.compile(r"\s*[-+]?(\d{1,100}(\.\d{0,100})?|\.\d{1,100})\s*", re.ASCII)


def find_filter(name: Json) -> Filter:
    if name not in EXPRESSION_FILTERS:
        hint = suggest(str(name), [*EXPRESSION_FILTERS, "default"])
        if name in _TESTS:
            hint = f'; it is a test, so write "is {name}"'
        raise TemplateError(f'there is no filter "{name}"{hint}', "unknown-filter")
    return EXPRESSION_FILTERS[name]


def find_test(name: Json) -> Filter:
    if name not in _TESTS:
        hint = suggest(str(name), [*_TESTS, *PRESENCE_TESTS])
        raise TemplateError(f'there is no test "{name}"{hint}', "unknown-filter")
    return _TESTS[name]


def _column(items: Sequence[Json], attribute: Json, *, may_be_absent: bool = False) -> list[Json]:
    """Each item's value at a dotted path."""
    column = list(items)
    for part in [] if attribute is None else str(attribute).split("."):
        try:
            column = [item[part] for item in column]
        except (LookupError, TypeError):
            column = [_part_of(item, part, may_be_absent) for item in column]
    return column


def _part_of(item: Json, part: str, may_be_absent: bool) -> Json:
    key = int(part) if isinstance(item, list) and part.isdecimal() else part
    found = member_of(item, key)
    if found is ABSENT and not may_be_absent:
        raise no_member("an item", item, key)
    return found


def _map(
    context: RenderContext,
    value: Json,
    *arguments: Json,
    attribute: Json = None,
    default: Json = ABSENT,
) -> list[Json]:
    items = as_items(context, value, "map")
    if (attribute is None) == (not arguments):
        raise TemplateError("map takes a filter or a field: map('lower') or map(attribute='id')")
    if arguments:
        apply = find_filter(as_text(arguments[0], "map"))
        if arguments[0] in RANDOM_FILTERS:
            raise TemplateError(f"map can't apply {arguments[0]}")
        return [apply(context, item, *arguments[1:]) for item in items]
    column = _column(items, attribute, may_be_absent=default is not ABSENT)
    return [default if item is ABSENT else item for item in column]


def _selection(
    context: RenderContext, value: Json, keep: bool, attribute: Json, test: Json, *arguments: Json
) -> list[Json]:
    if keep and test in EQUALITY_TESTS and attribute and isinstance(value, RecordTable):
        found = value.matching(attribute, arguments[0]) if len(arguments) == 1 else None
        if found is not None:
            return list(as_items(context, found, "selectattr"))
    items = as_items(context, value, "select" if keep else "reject")
    column = _column(items, attribute, may_be_absent=test in PRESENCE_TESTS)
    if test in PRESENCE_TESTS:
        column = [(item is ABSENT) == (test == "undefined") for item in column]
    elif test is not None:
        passes = find_test(as_text(test, "a test's name"))
        column = [passes(context, item, *arguments) for item in column]
    return [item for item, passed in zip(items, column, strict=True) if bool(passed) == keep]


def _by_item(keep: bool) -> Filter:
    return lambda context, value, test=None, *arguments: _selection(
        context, value, keep, None, test, *arguments
    )


def _by_field(keep: bool) -> Filter:
    return lambda context, value, attribute, test=None, *arguments: _selection(
        context, value, keep, attribute, test, *arguments
    )


def _sort_keys(
    context: RenderContext, items: Sequence[Json], attribute: Json, case_sensitive: bool
) -> list[Json]:
    """As in Jinja, `attribute` may list several fields, and text ignores case unless told."""
    if isinstance(attribute, str) and "," in attribute:
        columns = [
            _sort_keys(context, items, one.strip(), case_sensitive) for one in attribute.split(",")
        ]
        return list(zip(*columns, strict=True))
    column = measured(context, _column(items, attribute))
    return [one.lower() if type(one) is str and not case_sensitive else one for one in column]


def _order(keys: list[Json], needed_by: str, reverse: bool = False) -> list[int]:
    try:
        return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)
    except TypeError:
        raise TemplateError(
            f"{needed_by} needs all numbers or all text; for records, give attribute='field'"
        ) from None


def _sort(
    context: RenderContext,
    value: Json,
    reverse: bool = False,
    case_sensitive: bool = False,
    attribute: Json = None,
) -> list[Json]:
    items = as_items(context, value, "sort")
    keys = _sort_keys(context, items, attribute, case_sensitive)
    return [items[index] for index in _order(keys, "sort", bool(reverse))]


def _not_empty(items: Sequence[Json], needed_by: str) -> Sequence[Json]:
    if not items:
        raise TemplateError(f"{needed_by} was given nothing; check first, or add | default(...)")
    return items


def _extreme(name: str) -> Filter:
    def apply(
        context: RenderContext, value: Json, case_sensitive: bool = False, attribute: Json = None
    ) -> Json:
        items = _not_empty(as_items(context, value, name), name)
        keys = _sort_keys(context, items, attribute, case_sensitive)
        return items[_order(keys, name, reverse=name == "max")[0]]

    return apply


def _unique(
    context: RenderContext, value: Json, case_sensitive: bool = False, attribute: Json = None
) -> list[Json]:
    items = as_items(context, value, "unique")
    first: dict[Json, Json] = {}
    for key, item in zip(_sort_keys(context, items, attribute, case_sensitive), items, strict=True):
        first.setdefault(hashable(key), item)
    return list(first.values())


def _sum(context: RenderContext, value: Json, attribute: Json = None, start: Json = 0) -> Json:
    for item in _column(as_items(context, value, "sum"), attribute):
        start = add(context, start, item)
    return start


def _sequence(context: RenderContext, value: Json, needed_by: str) -> Sequence[Json]:
    if isinstance(value, str):
        context.spend(len(value))
        return value
    return as_items(context, value, needed_by)


def _end(name: str, index: int) -> Filter:
    return lambda context, value: _not_empty(_sequence(context, value, name), name)[index]


def _reverse(context: RenderContext, value: Json) -> Json:
    backwards = _sequence(context, value, "reverse")[::-1]
    return backwards if isinstance(backwards, str) else list(backwards)


def _length(context: RenderContext, value: Json) -> int:
    if not isinstance(value, str | list | dict | RecordTable):
        raise wrong_type("length", "a list, an object, a table or text", value)
    return len(value)


def _read_number(value: Json, needed_by: str) -> Json:
    if isinstance(value, bool) or is_number(value):
        return value
    if not (isinstance(value, str) and _NUMBER.fullmatch(value)):
        raise wrong_type(needed_by, "a number, or text that spells one", value)
    return float(value) if "." in value else int(value)


def _round(context: RenderContext, value: Json, precision: Json = 0) -> Json:
    """With no places, a whole number."""
    places = as_integer(precision, "round")
    rounded = FILTERS["round"](context, as_number(value, "round"), places)
    # Adding 0 turns -0.0 into 0.0.
    return rounded + 0 if places > 0 else int(rounded)


def _items(context: RenderContext, value: Json) -> list[Json]:
    context.spend(len(as_object(value, "items")))
    return [[key, item] for key, item in value.items()]


def _join(
    context: RenderContext, value: Json, separator: Json = "", attribute: Json = None
) -> Json:
    column = measured(context, _column(as_items(context, value, "join"), attribute))
    return FILTERS["join"](context, column, as_text(separator, "join"))


def _choose(context: RenderContext, value: Json) -> Json:
    options = value.records() if isinstance(value, RecordTable) else value
    if not isinstance(options, list | tuple):
        raise wrong_type("choose", "a list or a table", value)
    return FILTERS["choose"](context, _not_empty(options, "choose"))


def _counted(name: str, function: Callable[..., str]) -> Filter:
    """A wording filter whose input and output count against the limits."""

    @wraps(function)
    def apply(context: RenderContext, value: Json, *arguments: Json, **keywords: Json) -> str:
        if value is None and name not in ("string", "tojson"):
            raise wrong_type(name, "a value", value)
        whole = value if is_scalar(value) else copy_value(value, context)
        text = function(whole, *arguments, **keywords)
        context.spend(len(text))
        return text

    return apply


def _replace(context: RenderContext, value: Json, old: Json, new: Json, count: Json = -1) -> Json:
    texts = [as_text(one, "replace") for one in (value, old, new)]
    context.spend(len(value))
    return FILTERS["replace"](context, *texts, as_integer(count, "replace"))


EXPRESSION_FILTERS: dict[str, Filter] = {
    **in_any_language(FILTERS | {name: _counted(name, one) for name, one in PURE_FILTERS.items()}),
    "abs": lambda context, value: abs(as_number(value, "abs")),
    "choose": _choose,
    "count": _length,
    "dictsort": lambda context, value: _sort(context, _items(context, value), attribute=0),
    "first": _end("first", 0),
    "float": lambda context, value: checked_number(float(_read_number(value, "float"))),
    "int": lambda context, value: int(_read_number(value, "int")),
    "items": _items,
    "join": _join,
    "last": _end("last", -1),
    "length": _length,
    "list": lambda context, value: list(_sequence(context, value, "list")),
    "map": _map,
    "max": _extreme("max"),
    "min": _extreme("min"),
    "random": _choose,
    "reject": _by_item(keep=False),
    "rejectattr": _by_field(keep=False),
    "replace": _replace,
    "reverse": _reverse,
    "round": _round,
    "select": _by_item(keep=True),
    "selectattr": _by_field(keep=True),
    "sort": _sort,
    "sum": _sum,
    "unique": _unique,
}
