"""The values that expressions work on: JSON, and tables of records."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence, ValuesView
from typing import Final

from jinja2 import Undefined

from .._core.problems import suggest
from .._core.task import Json
from .context import RenderContext
from .limits import TemplateError

# Stands for a name, a field or an item that is not there. No expression ever yields it.
ABSENT: Final = object()


class RecordTable(ABC):
    """A table as an expression sees it: indexed by key, and looped over by record.

    The records that it gives are shared, and must not be changed.
    """

    __slots__ = ()
    name: str

    @abstractmethod
    def get(self, key: Json) -> dict[str, Json] | None:
        """The record with that key, if there is one."""

    @abstractmethod
    def records(self) -> Sequence[dict[str, Json]]:
        """The records in stored order. Later changes leave the sequence as it is."""

    @abstractmethod
    def keys(self) -> list[Json]: ...

    @abstractmethod
    def matching(self, field: str, value: Json) -> Sequence[dict[str, Json]] | None:
        """The records whose field equals the value; None if no index can tell."""

    @abstractmethod
    def __len__(self) -> int: ...

    def __getitem__(self, key: Json) -> dict[str, Json]:
        record = self.get(key)
        if record is None:
            raise KeyError(key)
        return record

    def __contains__(self, key: Json) -> bool:
        return self.get(key) is not None

    def __iter__(self) -> Iterator[dict[str, Json]]:
        return iter(self.records())


def describe(value: Json) -> str:
    """A value's type, and the value too if it is short, for a message."""
    if isinstance(value, str):
        return f"the text {json.dumps(value[:40], ensure_ascii=False)}"
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"the number {value}"
    if isinstance(value, RecordTable):
        return f"the table {value.name}"
    if isinstance(value, Undefined):
        str(value)  # In a template, this raises with the name that is missing.
    return "an object" if isinstance(value, dict) else "a list"


def wrong_type(needed_by: str, wanted: str, value: Json) -> TemplateError:
    return TemplateError(f"{needed_by} needs {wanted}, not {describe(value)}")


def is_number(value: Json) -> bool:
    return type(value) is int or type(value) is float


def as_number(value: Json, needed_by: str) -> Json:
    if not is_number(value):
        raise wrong_type(needed_by, "a number", value)
    return value


def as_integer(value: Json, needed_by: str) -> int:
    if not is_number(value) or value != int(value):
        raise wrong_type(needed_by, "a whole number", value)
    return int(value)


def as_text(value: Json, needed_by: str) -> str:
    if not isinstance(value, str):
        raise wrong_type(needed_by, "text", value)
    return value


def as_object(value: Json, needed_by: str) -> dict[str, Json]:
    if not isinstance(value, dict):
        raise wrong_type(needed_by, "an object", value)
    return value


def as_items(context: RenderContext, value: Json, needed_by: str) -> Sequence[Json]:
    """The items of a list or the records of a table, counted against the limits."""
    if type(value) is list:
        pass
    elif isinstance(value, RecordTable):
        value = value.records()
    elif isinstance(value, dict):
        raise TemplateError(
            f"{needed_by} needs a list, not an object; put | values or | keys first"
        )
    elif isinstance(value, range | ValuesView):
        value = list(value)
    elif not isinstance(value, list | tuple):
        raise wrong_type(needed_by, "a list", value)
    context.spend(len(value))
    items: Sequence[Json] = value
    return items


def member_of(owner: Json, key: Json) -> Json:
    """An object's field, a list's item or a table's record; ABSENT if there is none."""
    if type(owner) is list or type(owner) is str:
        if not is_number(key) or key != int(key):
            return ABSENT
        key = int(key)
    try:
        return owner[key]
    except (LookupError, TypeError):
        return ABSENT


def no_member(spelling: str, owner: Json, key: Json) -> TemplateError:
    """The error for an absent member of the value that was written as `spelling`."""
    shown = json.dumps(key, ensure_ascii=False)[:60] if is_scalar(key) else describe(key)
    if isinstance(owner, RecordTable):
        return TemplateError(f"{owner.name} has no record with the key {shown}")
    if isinstance(owner, dict):
        hint = suggest(key, owner) if isinstance(key, str) else ""
        return TemplateError(f"{spelling} has no field {shown}{hint}", "unknown-field")
    if isinstance(owner, list | str) and is_number(key):
        return TemplateError(f"{spelling} has no item {shown}, since its length is {len(owner)}")
    return TemplateError(f"{spelling} is {describe(owner)}, which has no field {shown}")


def is_scalar(value: Json) -> bool:
    return value is None or isinstance(value, (str, int, float))


def measured(context: RenderContext, value: Json) -> Json:
    """The value, once all its parts have been counted. Call it before any work on all of them."""
    return value if type(value) is str or is_scalar(value) else context.bounded(value)


def copy_value(value: Json, context: RenderContext) -> Json:
    """Plain JSON that shares nothing with the value. A table becomes a list of its records."""
    kind = type(value)
    if kind is str:
        context.spend(len(value))
    if kind is str or kind in _SMALL:
        return value
    if not (kind is dict or kind is list or isinstance(value, tuple | RecordTable)):
        raise TemplateError(f"a {kind.__name__} is not a JSON value")
    copy: Json = dict(value) if kind is dict else list(value)
    size = len(copy)
    for at, item in copy.items() if kind is dict else enumerate(copy):
        if type(item) is str:
            size += len(item)
        elif type(item) not in _SMALL:
            copy[at] = copy_value(item, context)
    context.spend(size)
    return copy


_SMALL = frozenset([int, float, bool, type(None)])


def hashable(value: Json) -> Json:
    """A stand-in for a value that is equal where the values are, and can go in a set."""
    if isinstance(value, dict):
        return frozenset((key, hashable(item)) for key, item in value.items())
    return tuple(map(hashable, value)) if isinstance(value, list | tuple) else value
