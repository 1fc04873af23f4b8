"""Names and values, as expressions spell them."""

import keyword
import re
from collections.abc import Collection, Iterable
from functools import reduce

from ...._core.task import Json
from ...names import words_of
from ..phrases import literal, variable
from .model import IDS, Column, Input, Resource

_TAKEN = "answer false index loop none now one parent range results self tables today true".split()


def identifier(text: str, taken: Collection[str] = ()) -> str:
    name = "_".join(words_of(text))
    name = name if name.isidentifier() else f"the_{name}"
    while keyword.iskeyword(name) or name in _TAKEN or name in taken:
        name += "_"
    return name


def is_id(name: str) -> bool:
    return "".join(words_of(name)[-1:]).removesuffix("s") in IDS


def same_name(wanted: str, names: Iterable[str]) -> str | None:
    spelled = "".join(words_of(wanted))
    return next((one for one in names if "".join(words_of(one)) == spelled), None)


def member(owner: str, name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and not keyword.iskeyword(name)
    return f"{owner}.{name}" if is_plain else f"{owner}[{literal(name)}]"


def constant(value: Json) -> str:
    if isinstance(value, dict):
        return object_of((key, constant(one)) for key, one in value.items())
    if isinstance(value, list):
        return f"[{', '.join(map(constant, value))}]"
    return literal(value) if isinstance(value, str) else str(value).lower()


def object_of(members: Iterable[tuple[str, str]]) -> str:
    """With inner spaces, so that two braces never read as a template's."""
    return "{ " + ", ".join(f"{literal(key)}: {value}" for key, value in members) + " }"


def input_value(given: Input) -> str:
    outer, *inner = (*given.wrappers, given.name)
    return reduce(member, inner, variable(outer))


def values_of(records: str, column: Column) -> str:
    return f"{records} | map(attribute={literal(column.name)})"


def held_keys(table: str, column: Column) -> str:
    """The keys that a table's records hold in a reference."""
    return values_of(table, column) + " | flatten" * column.is_list


def repeated_key(column: Column, key: str) -> str:
    """The value of a column that `repeats` a parent's key."""
    assert column.repeats and column.repeats.target
    return object_of([(column.repeats.target.key.name, key)])


def options_name(resource: Resource, column: Column) -> str:
    """The constant that lists a column's values."""
    return identifier(f"{resource.table} {column.name} options")


def tag(expression: str) -> str:
    return f"{{{{ {expression} }}}}"
