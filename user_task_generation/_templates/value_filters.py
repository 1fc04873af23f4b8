"""Filters on lists, objects and text that Jinja lacks. Each takes the context, then the value."""

import base64
import itertools
import math
from collections.abc import Callable

from .._core.task import Json
from .arithmetic_text import calculate
from .context import RenderContext
from .expression_values import (
    RecordTable,
    as_integer,
    as_items,
    as_number,
    as_object,
    as_text,
    describe,
    measured,
)
from .limits import TemplateError
from .wording import word


def _zip(context: RenderContext, items: Json, other: Json, *more: Json) -> list[Json]:
    lists = [as_items(context, one, "zip") for one in (items, other, *more)]
    if len({*map(len, lists)}) > 1:
        lengths = " and ".join(str(len(one)) for one in lists)
        raise TemplateError(f"zip needs lists of one length, and theirs are {lengths}")
    return [list(row) for row in zip(*lists, strict=True)]


def _count_of(context: RenderContext, whole: Json, item: Json) -> int:
    if isinstance(whole, str):
        context.spend(len(whole))
        return whole.count(as_text(item, "count_of on text"))
    return as_items(context, whole, "count_of").count(measured(context, item))


def _index_of(context: RenderContext, whole: Json, item: Json) -> int:
    if isinstance(whole, str):
        as_text(item, "index_of on text")
        context.spend(len(whole))
    else:
        whole = as_items(context, whole, "index_of")
    try:
        return int(whole.index(measured(context, item)))
    except ValueError:
        raise TemplateError(f"index_of did not find {describe(item)}") from None


def _flatten(context: RenderContext, lists: Json) -> list[Json]:
    inner = (as_items(context, one, "flatten") for one in as_items(context, lists, "flatten"))
    return list(itertools.chain.from_iterable(inner))


def _combinations(context: RenderContext, options: Json) -> list[Json]:
    """Each object that takes one value from every list in an object of lists."""
    names = as_object(options, "combinations")
    lists = [as_items(context, one, "combinations") for one in names.values()]
    context.spend(math.prod(map(len, lists)) * len(lists))
    return [dict(zip(names, chosen, strict=True)) for chosen in itertools.product(*lists)]


def _keys(context: RenderContext, value: Json) -> list[Json]:
    keys = value.keys() if isinstance(value, RecordTable) else list(as_object(value, "keys"))
    context.spend(len(keys))
    return keys


def _values(context: RenderContext, value: Json) -> list[Json]:
    whole = value if isinstance(value, RecordTable) else as_object(value, "values").values()
    return list(as_items(context, whole, "values"))


def _merge(context: RenderContext, value: Json, other: Json) -> dict[str, Json]:
    merged = as_object(value, "merge") | as_object(other, "merge")
    context.spend(len(merged))
    return merged


def _fields(name: str, keep: bool) -> Callable[..., Json]:
    def apply(context: RenderContext, value: Json, *fields: Json) -> dict[str, Json]:
        listed = fields[0] if len(fields) == 1 and isinstance(fields[0], list) else fields
        named = {as_text(field, name) for field in listed}
        context.spend(len(named) + len(as_object(value, name)))
        return {key: item for key, item in value.items() if (key in named) == keep}

    return apply


def _to_object(context: RenderContext, pairs: Json) -> dict[str, Json]:
    rows = [as_items(context, pair, "to_object") for pair in as_items(context, pairs, "to_object")]
    if any(len(row) != 2 for row in rows):
        raise TemplateError("to_object needs pairs, as from names | zip(values)")
    return {as_text(key, "a field's name"): item for key, item in rows}


def _split(context: RenderContext, text: Json, separator: Json = None, most: Json = -1) -> Json:
    context.spend(len(as_text(text, "split")))
    if separator is not None and not as_text(separator, "split"):
        raise TemplateError("split needs a separator that is not empty")
    return text.split(separator, as_integer(most, "split"))


def _base64(context: RenderContext, text: Json) -> str:
    encoded = base64.b64encode(as_text(text, "base64").encode(errors="replace")).decode()
    context.spend(len(encoded))
    return encoded


def _pad(context: RenderContext, value: Json, width: Json) -> str:
    context.spend(max(0, as_integer(width, "pad")))
    return word(value).zfill(int(width))


def _sample(context: RenderContext, options: Json, count: Json) -> list[Json]:
    """That many different items in a seeded order, or all of them if there are fewer."""
    items = as_items(context, options, "sample")
    return context.random.sample(items, min(len(items), max(0, as_integer(count, "sample"))))


VALUE_FILTERS: dict[str, Callable[..., Json]] = {
    "all": lambda context, items: all(as_items(context, items, "all")),
    "any": lambda context, items: any(as_items(context, items, "any")),
    "base64": _base64,
    "calculate": calculate,
    "ceil": lambda context, number: math.ceil(as_number(number, "ceil")),
    "combinations": _combinations,
    "count_of": _count_of,
    "flatten": _flatten,
    "floor": lambda context, number: math.floor(as_number(number, "floor")),
    "index_of": _index_of,
    "keys": _keys,
    "merge": _merge,
    "only": _fields("only", keep=True),
    "pad": _pad,
    "sample": _sample,
    "split": _split,
    "to_object": _to_object,
    "values": _values,
    "without": _fields("without", keep=False),
    "zip": _zip,
}
