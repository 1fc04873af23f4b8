"""The values that people know records by: names and titles with near misses, and keys."""

from contextlib import suppress
from functools import cache
from itertools import dropwhile, product
from pathlib import Path
from random import Random
from typing import NamedTuple
from uuid import UUID

from ...._core.json_schema import compile_schema
from ...._core.problems import TaskgenError
from ...._core.task import Json
from ....argument_value_generator._builtin import ParameterError
from ....argument_value_generator._schema_kinds import Hint, string_kind
from ...names import words_of
from ..grammar import spoken
from ..values import PEOPLE, draws
from .model import Column, Resource
from .spelling import is_id

MOST_OPTIONS = 60
_PERSON_PARTS = {
    "first": "first name,given name,firstname",
    "last": "last name,family name,surname,lastname",
    "name": "name,full name,display name",
    "username": "username,user name,login,handle",
    "email": "email,email address",
}
_PART_OF = {name: part for part, names in _PERSON_PARTS.items() for name in names.split(",")}
# How each part is written, given the two names in lower case.
_PERSON_TEXTS = {"name": "{0} {1}", "username": "{0}.{1}", "email": "{0}.{1}@example.com"}
# Each with the endings that make a near miss.
_KINDS_WITH_NAMES = {"company": ["Ltd", "Group"], "product": ["XL", "set"]}
_KINDS_WITH_NAMES |= {"city": [""], "state": [""], "country": [""]}
_LABELS = "name,title,subject,display name,full name,summary,label,username,email".split(",")


class NameList(NamedTuple):
    endings: list[str]
    names: list[str]


@cache
def _name_lists() -> dict[str, NameList]:
    lists: dict[str, NameList] = {}
    for line in Path(__file__).with_name("names.txt").read_text("utf-8").splitlines()[1:]:
        nouns, *parts = line.split("=")
        found = NameList(*([one.strip() for one in part.split("|")] for part in parts))
        lists |= {noun.replace("_", " "): found for noun in nouns.split()}
    return lists


def name_list(name: str) -> NameList:
    return _name_lists()[name]


def names_for(noun: str) -> NameList | None:
    lists = _name_lists()
    return lists.get(noun) or lists.get(noun.rpartition(" ")[2])


def is_part(column: Column, part: str) -> bool:
    """Whether its name says that it is this part of a person, such as "first"."""
    return _PART_OF.get(" ".join(column.words)) == part


def is_prose(column: Column) -> bool:
    """Whether it is free text about the record, such as a description."""
    is_free = column.schema.get("type") == "string" and not column.schema.keys() & {
        "enum",
        "format",
    }
    return is_free and string_kind(Hint("".join(column.words[-1:]))) == "sentence"


def own_name(resource: Resource, column: Column) -> str:
    """Without the noun, so that the `item_name` of a menu item is its "name"."""
    noun = words_of(resource.noun)
    return spoken([*dropwhile(noun.__contains__, column.words[:-1]), *column.words[-1:]])


def allowed(values: list[Json], schema: dict[str, Json]) -> list[Json]:
    fault = compile_schema(schema)
    return [one for one in values if not fault(one)]


def add_labels(resource: Resource, number: int) -> None:
    """Choose the label, and list its values and the key's. `number` keeps tables' ids apart."""
    texts = {
        own_name(resource, one): one
        for one in resource.columns.values()
        if one.kind == "text" and not (one.is_list or one.target or one.is_hidden)
        if one not in resource.scopes.values()
    }
    parts = {one: _PART_OF[name] for name, one in texts.items() if name in _PART_OF}
    last = resource.noun.split()[-1]
    is_person = last in PEOPLE or string_kind(Hint(last)) in ("person", "username")
    if is_person or {"first", "last", "username"} & {*parts.values()}:
        for column, part in parts.items():
            if allowed([_person_text(part, "ada", "brook")], column.schema):
                column.person_part = part
    key = resource.key
    label = next((texts[name] for name in _LABELS if name in texts), None)
    surname = next((one for one, part in parts.items() if part == "last"), None)
    if surname and not label:
        label, surname.person_part = surname, ""
    label = label or next((one for one in texts.values() if names_a_person(one)), None)
    if label and label is not key and not key.person_part:
        label.options = _labels(resource.noun, label)
        resource.label = label if len(label.options) >= MOST_OPTIONS // 10 else None
    if not (key.person_part or (resource.label and resource.label.person_part)):
        for column in parts:
            column.person_part = ""
    key.options = _labels(resource.noun, key) if key is label or key.person_part else []
    key.options = key.options or _keys(resource, number)
    if len(key.options) < 2:
        raise TaskgenError(
            f'the key "{key.name}" of {resource.table} allows fewer than two values; mend its '
            "schema, or import the file without --with-data"
        )
    # A fifth of the values stay unused, for new records and for requests that name no record.
    del key.options[len((resource.label or key).options) :]
    resource.size = len(key.options) * 4 // 5


def person_value(resource: Resource, column: Column, source: str) -> str:
    """An expression for a part of the person whose label or key is `source`."""
    known = resource.label or resource.key
    dotted = {"name": "{} | lower | replace(' ', '.')", "email": "{} | split('@') | first"}
    both = dotted.get(known.person_part, "{}").format(source)
    return {
        "first": f"{both} | split('.') | first | title",
        "last": f"{both} | split('.') | last | title",
        "name": f"{both} | replace('.', ' ') | title",
        "username": both,
        "email": f"({both}) ~ '@example.com'",
    }[column.person_part]


def names_a_person(column: Column) -> bool:
    """As a booking's `passenger_name` does."""
    is_named = column.words[1:] and column.words[-1] == "name" and not column.person_part
    return bool(is_named) and string_kind(Hint(column.name, within="record")) == "person"


def _person_text(part: str, first: str, last: str) -> str:
    text = _PERSON_TEXTS.get(part, "{0}").format(first.lower(), last.lower())
    return text if part in ("username", "email") else text.title()


def _labels(noun: str, column: Column) -> list[Json]:
    if part := column.person_part or "name" * names_a_person(column):
        pairs = list(product(name_list("first").names, name_list("last").names))
        people = Random(noun).sample(pairs, MOST_OPTIONS)
        return allowed([_person_text(part, *one) for one in people], column.schema)
    if is_part(column, "last"):
        return allowed(name_list("surname").names, column.schema)
    if {"email", "username"} & {*column.words}:
        return _distinct(_drawn(column.schema, column.name))[:MOST_OPTIONS]
    found = names_for(noun) or _of_its_kind(noun)
    column.is_vague = not found
    endings, names = found or _general_names(noun)
    near = [f"{name} {endings[at % len(endings)]}".strip() for at, name in enumerate(names)]
    fitting = allowed([*names, *near[: len(names) // 2]], column.schema)
    if len(fitting) < len(names) // 2:
        fitting = _drawn(column.schema, f"{noun} {' '.join(column.words[-1:])}: the {noun}")
    return _distinct(fitting)[:MOST_OPTIONS]


def _of_its_kind(noun: str) -> NameList | None:
    """Where a generator knows many of them, such as companies, products or countries."""
    kind = string_kind(Hint(noun.split()[-1]))
    if kind not in _KINDS_WITH_NAMES:
        return None
    names = _distinct(_drawn({"type": "string"}, noun.split()[-1]))[: MOST_OPTIONS * 3 // 4]
    return NameList(_KINDS_WITH_NAMES[kind], names)


def _general_names(noun: str) -> NameList:
    """Such as "Riverside Bank", which may be the name of almost anything."""
    last = noun.split()[-1].title()
    return NameList(["2", "(old)"], [f"{one} {last}" for one in name_list("place").names])


def _keys(resource: Resource, number: int) -> list[Json]:
    key = resource.key
    first = 1000 * number + 1
    numbers = list(range(first, first + MOST_OPTIONS))
    candidates: list[list[Json]] = [numbers, list(range(1, MOST_OPTIONS + 1))]
    if key.kind == "text":
        prefix = words_of(resource.noun)[-1]
        is_plain = not key.schema.keys() & {"format", "enum"}
        candidates = [[f"{prefix}_{one}" for one in numbers]] if is_plain else []
        if key.schema.get("format") == "uuid" or "uuid" in key.words:
            bits = Random(number).getrandbits
            candidates = [[str(UUID(int=bits(128), version=4)) for _ in numbers]]
        if not is_id(key.name) and string_kind(Hint(key.name)) in ("email", "hostname"):
            candidates = []
    for values in candidates:
        if len(fitting := allowed(values, key.schema)) >= MOST_OPTIONS // 10:
            return fitting
    return _distinct(_drawn(key.schema, key.name))[:MOST_OPTIONS]


def _drawn(schema: dict[str, Json], hint: str) -> list[Json]:
    with suppress(ParameterError):
        return draws(schema, hint, 3 * MOST_OPTIONS)
    return []


def _distinct(values: list[Json]) -> list[Json]:
    return list({str(one).casefold(): one for one in values}.values())
