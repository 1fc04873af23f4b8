"""A composition that is being built: its picks, and the lookups that find what they pick."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...._core.task import Json
from ..definition import Origin
from ..grammar import Action
from ..phrases import literal
from ..values import field_of
from .labels import is_part, own_name
from .lists import (
    blocking_filters,
    covers,
    has_unknown_filter,
    passes,
    switch_off,
    usable_filters,
)
from .model import Column, Endpoint, Input, Resource, Route
from .spelling import constant, identifier, member, object_of, options_name, tag, values_of
from .wording import condition_words, is_grouping

_OWN_NAMES = ("name", "title", "subject", "display name", "full name", "summary", "label")
_CONTAINERS = frozenset(
    "project board list folder workspace team group organization org space collection category "
    "channel store zone repository repo namespace catalog album playlist".split()
)


class NoGoal(Exception):
    """The API gives no fair way to do what the composition would ask. It says why."""


class Sought(NamedTuple):
    """A record that a goal names. `name` is none in the scenario if there is no such record.

    `value` is an expression for what the goal gives: the record's `handle`, its name or its id.
    """

    name: str
    words: str
    value: str
    handle: Column


class Draft:
    """`scopes` has an expression for each path parameter that the goal has settled."""

    def __init__(self, resources: Sequence[Resource]) -> None:
        self.scenario: list[Json] = []
        self.where: list[str] = []
        self.steps: list[Json] = []
        self.scopes: dict[Route, str] = {}
        self._names = {one.table for one in resources}

    def name(self, text: str) -> str:
        self._names.add(name := identifier(text, self._names))
        return name

    def pick(self, text: str, source: str, where: str = "") -> str:
        name = self.name(text)
        self.scenario.append({"pick": name, "in": source} | ({"where": where} if where else {}))
        return name

    def make_up(self, text: str, value_func: Json) -> str:
        name = self.name(text)
        self.scenario.append({"pick": name, "value_func": value_func})
        return name

    def choose(self, text: str, options: Json) -> str:
        return self.make_up(
            text, {"name": "select_from_options", "arguments": {"options": options}}
        )

    def let(self, text: str, value: str) -> str:
        name = self.name(text)
        self.scenario.append({"let": {name: value}})
        return name

    def select(self, text: str, resource: Resource, tests: Sequence[str]) -> str:
        """Add a statement that lists the records that pass the tests, and return the list's name.

        The tests call a record `one`.
        """
        if not tests:
            return resource.table
        name, where = self.name(text), " and ".join(tests)
        self.scenario.append({"list": name, "each": "one", "in": resource.table, "where": where})
        return name

    def in_scope(self, resource: Resource) -> list[str]:
        return [
            f"{member('one', column.name)} == {self.scopes[route]}"
            for route, column in resource.scopes.items()
            if route in self.scopes
        ]

    def settle_scopes(self, resource: Resource, endpoint: Endpoint) -> str:
        """Pick a value for each parent in the endpoint's path.

        Returns the words for them, such as ' in the team "X"'.
        """
        words = ""
        for route in endpoint.scopes:
            if route in self.scopes:
                continue
            column = resource.scopes[route]
            used = values_of(resource.table, column)
            if column.target:
                parent = self.existing(column.target, used)
                self.scopes[route] = member(parent.name, column.target.key.name)
                words = f" {place_word(column.target)} {parent.words}{words}"
            else:
                self.scopes[route] = name = self.pick(column.name, f"{used} | unique")
                words = f" under the {column.spoken} {tag(f'{name} | string | quote')}{words}"
        return words

    def existing(self, resource: Resource, keys: str = "") -> Sought:
        """Pick a record, with one of those keys, and look it up if the goal gives its name."""
        handle, endpoint = self.finder(resource)
        place = self.settle_scopes(resource, endpoint)
        pool = self.select(f"nearby {resource.table}", resource, self.in_scope(resource))
        name = self.pick(resource.noun, pool)
        if keys:
            self.scenario[-1]["where"] = f"{member(name, resource.key.name)} in {keys}"
        value = member(name, handle.name)
        if handle is not resource.key:
            namesakes = f"{values_of(pool, handle)} | count_of({value})"
            self.scenario.append({"check": f"{namesakes} == 1"})
        self._look_up(resource, endpoint, handle, value)
        return Sought(name, _naming(resource, handle, value) + place, value, handle)

    def sought(self, resource: Resource, unsaid: Column | None = None) -> Sought:
        """Pick a name or an id that a record may have, and look it up.

        Namesakes are told apart by another column, which is never `unsaid`.
        """
        handle, endpoint = self.finder(resource)
        place = self.settle_scopes(resource, endpoint)
        options, tests = options_name(resource, handle), self.in_scope(resource)
        if tests:
            # Also offer one name from the whole table. Its record usually has another parent.
            stray = self.choose(f"any {resource.noun} {handle.name}", tag(options))
            nearby = self.select(f"nearby {resource.table}", resource, tests)
            options = f"(({values_of(nearby, handle)}) + [{stray}]) | unique"
        value = self.pick(f"{resource.noun} {handle.name}", options)
        tests = [f"{member('one', handle.name)} == {value}", *tests]
        found = self.select(f"found {resource.table}", resource, tests)
        name = self.pick(resource.noun, f"{found} or [none]")
        self._look_up(resource, endpoint, handle, value)
        words = _naming(resource, handle, value) + place
        marks = [one for one in resource.plain_columns if is_grouping(one) and not one.target]
        marks = [one for one in resource.plain_columns if is_part(one, "first")] + marks
        marks = [one for one in marks if not one.is_hidden]
        mark = next((one for one in marks if not one.is_list and one not in (handle, unsaid)), None)
        if mark and handle is not resource.key and not resource.referrers:
            told = condition_words(mark, member(name, mark.name))
            words += f"{{% if {found} | length > 1 %}} (the one {told}){{% endif %}}"
        return Sought(name, words, value, handle)

    def finder(self, resource: Resource) -> tuple[Column, Endpoint]:
        """What the goal calls a record by, and the operation that finds it by that."""
        if resource.label and (endpoint := self.lister(resource, [resource.label])):
            return resource.label, endpoint
        endpoint = next(iter(resource.having("get")), None) or self.lister(resource, [resource.key])
        if endpoint is None:
            raise NoGoal(f"no operation is sure to find a record of {resource.table}")
        return resource.key, endpoint

    def _look_up(self, resource: Resource, endpoint: Endpoint, handle: Column, value: str) -> None:
        if endpoint.role == "get":
            self.steps.append(self.call(resource, endpoint, key=value))
        else:
            self.list_all(resource, endpoint, {handle: value})

    def lister(self, resource: Resource, known: Sequence[Column]) -> Endpoint | None:
        """The list that is sure to show every record with the known values, in the fewest calls."""

        def cost(endpoint: Endpoint) -> tuple[int, int, int]:
            used = usable_filters(endpoint, known)
            unsettled = endpoint.scopes.keys() - self.scopes.keys()
            return (
                len(unsettled),
                len(blocking_filters(endpoint, used)),
                -len(used) - len(endpoint.scopes),
            )

        def is_complete(endpoint: Endpoint) -> bool:
            if has_unknown_filter(resource, endpoint):
                return False
            paging = endpoint.paging
            fits = paging.position or not paging.size or paging.largest_size >= resource.size
            blocking = blocking_filters(endpoint, usable_filters(endpoint, known))
            return bool(fits) and all(switch_off(one) or covers(one) for one in blocking)

        return min(filter(is_complete, resource.having("list")), key=cost, default=None)

    def list_all(self, resource: Resource, endpoint: Endpoint, known: Mapping[Column, str]) -> None:
        """Add the steps that read every page, for every value of a filter that has to be given."""
        used, tests = usable_filters(endpoint, list(known)), []
        values: list[tuple[Input, str]] = []
        loops: list[tuple[str, str]] = []
        narrowing = ""
        for one in used:
            value = known[one.column]
            value = member(value, "name") if one.column.kind == "named" else value
            values.append((one.given, _as_argument(one.given, one.column, value)))
            tests.append(passes(one, "one", values[-1][1]))
        for one in blocking_filters(endpoint, used):
            if off := switch_off(one):
                value = constant(off)
            else:
                value = self.name(f"each {one.column.name}")
                loops.append((value, constant(one.column.options)))
                narrowing += f" | selectattr({literal(one.column.name)}, 'eq', {value})"
            values.append((one.given, _as_argument(one.given, one.column, value)))
        paging, size = endpoint.paging, endpoint.paging.largest_size
        if paging.size:
            values.append((paging.size, str(size)))
        if paging.position:
            tests += [
                f"{member('one', resource.scopes[route].name)} == {self.scopes[route]}"
                for route in endpoint.scopes
            ]
            records = (
                f"({self.select(f'listed {resource.table}', resource, tests)}{narrowing} | list)"
            )
            start = self.name("start")
            loops.append((start, f"range(0, {records} | length + 1, {size})"))
            last = member(f"{records}[{start} - 1]", resource.key.name)
            position = {
                "page": f"{start} // {size} + {paging.first_page}",
                "offset": start,
                "cursor": f"{last} | string if {start} else none",
            }
            values.append((paging.position, position[paging.style]))
        step = self.call(resource, endpoint, values=values)
        for name, items in reversed(loops):
            step = {"for": name, "in": items, "steps": [step]}
        self.steps.append(step)

    def call(
        self,
        resource: Resource,
        endpoint: Endpoint,
        *,
        key: str = "",
        record: str = "",
        values: Sequence[tuple[Input, str]] = (),
    ) -> Json:
        """A step. With `record`, which a lookup has shown, its path comes from that record."""
        given = []
        for route, one in endpoint.scopes.items():
            column = resource.scopes[route]
            value = member(record, column.name) if record else self.scopes[route]
            given.append((one, _as_argument(one, column, value)))
        if endpoint.key:
            key = key or member(record, resource.key.name)
            given.append((endpoint.key, _as_argument(endpoint.key, resource.key, key)))
        given += values
        for one in endpoint.ignored:
            is_key = record and one.own_name == resource.key.name
            if one.required:
                given.append((one, key if is_key else constant(_any_value(one))))
        mappings = {
            name: tag(value)
            for name, value in _nested([((*one.wrappers, one.name), value) for one, value in given])
        }
        step: dict[str, Json] = {"primitive_operation": endpoint.name}
        return step | {"argument_mappings": mappings} if mappings else step

    def composition(self, goals: list[str], tags: list[str], **rest: Json) -> dict[str, Json]:
        whole = {"tags": tags, "scenario": self.scenario, "where": self.where, "goals": goals}
        return {key: one for key, one in (whole | {"steps": self.steps} | rest).items() if one}


def _nested(values: Sequence[tuple[tuple[str, ...], str]]) -> Iterator[tuple[str, str]]:
    """From expressions by their paths, the members of one object that holds them all."""
    for name in dict.fromkeys(path[0] for path, _ in values):
        inner = [(path[1:], value) for path, value in values if path[0] == name]
        yield name, object_of(_nested(inner)) if inner[0][0] else inner[0][1]


def place_word(parent: Resource) -> str:
    return "in" if parent.noun.rpartition(" ")[2] in _CONTAINERS else "for"


def _naming(resource: Resource, handle: Column, value: str) -> str:
    if handle.kind == "number":
        # "Room 1012" would be taken for its `room_number`.
        others = {own_name(resource, one) for one in resource.plain_columns if not one.target}
        if others & {"number", resource.noun.split()[-1]}:
            return f"the {resource.noun} with the {own_name(resource, handle)} {tag(value)}"
        return f"{resource.noun} {tag(value)}"
    quoted = tag(f"{value} | quote")
    if handle is resource.label and own_name(resource, handle) in _OWN_NAMES:
        return f"the {resource.noun} {quoted}"
    return f"the {resource.noun} with the {own_name(resource, handle)} {quoted}"


def _as_argument(given: Input, column: Column, value: str) -> str:
    kind = given.schema.get("type")
    if kind == "array":
        return f"[{value}]"
    is_text = column.stored_type in ("string", "array", "object", None)
    return f"{value} | string | lower" if kind == "string" and not is_text else value


def _any_value(given: Input) -> Json:
    if given.schema.get("default") is not None:
        return given.schema["default"]
    origin = Origin(given.place, given.own_name)
    samples = field_of(given.name, given.schema, False, Action("other", ("use",)), origin).samples
    if not samples:
        raise NoGoal(f'no value was found for "{given.name}"')
    return samples[0]
