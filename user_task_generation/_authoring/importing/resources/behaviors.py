"""Each operation's `behavior` and `returns`, and what its description has to add."""

from collections.abc import Iterator

from ...._core.task import Json
from ...._templates.wording import listed
from ...names import words_of
from ..grammar import plural_of
from .lists import default_of, passes, switch_off
from .model import Column, Endpoint, Input, Resource
from .references import handles
from .replies import enveloped, list_in, record_in, record_schema
from .spelling import (
    constant,
    held_keys,
    identifier,
    input_value,
    is_id,
    member,
    object_of,
    tag,
    values_of,
)
from .views import as_stored, given_handles, is_plain_key, shown

_UNAVAILABLE = "This operation is not available here."
_ARGUMENT_KEYS = ("name", "description", "optional", "schema")
_FILTER_WORDS = {"contains": "contains it", ">=": "is at least that", "<=": "is at most that"}
_FILTER_WORDS |= {">": "is greater", "<": "is less"}


def unavailable(imported: dict[str, Json]) -> dict[str, Json]:
    """An operation that refuses every call. If it did nothing, it would seem to have worked."""
    refusal = {"check": "false", "else": _UNAVAILABLE}
    return _described(imported, [_UNAVAILABLE]) | {"behavior": [refusal]}


def operation(resource: Resource, endpoint: Endpoint, imported: dict[str, Json]) -> dict[str, Json]:
    writer = _BehaviorWriter(resource, endpoint)
    statements, returns = writer.write()
    described = _described(imported, list(_remarks(resource, endpoint)))
    return described | {"behavior": statements, "returns": returns}


def _described(imported: dict[str, Json], remarks: list[str]) -> dict[str, Json]:
    text = "\n".join(filter(None, [imported.get("description"), " ".join(remarks)]))
    arguments = [
        {key: one[key] for key in _ARGUMENT_KEYS if key in one}
        for one in imported.get("arguments", ())
    ]
    return {key: one for key, one in (("description", text), ("arguments", arguments)) if one}


def _remarks(resource: Resource, endpoint: Endpoint) -> Iterator[str]:
    """The guesses that an agent has to know of, to be graded fairly."""
    paging = endpoint.paging
    if endpoint.role == "replace":
        yield "It replaces the record, so send every field: one that is left out is cleared."
        if hidden := [name for name in endpoint.fields if resource.columns[name].is_hidden]:
            yield f"But {listed(hidden)} may be left out, with no change."
    if endpoint.role == "update":
        yield "A field that is left out stays as it is."
    if endpoint.role == "create" and resource.makes_keys:
        yield f"The server chooses the {resource.key.name}."
    if paging.usual_size:
        other = f", unless {paging.size.name} says otherwise" if paging.size else ""
        yield f"It returns up to {paging.usual_size} records{other}."
    if paging.position:
        yield (
            f"{paging.position.name} "
            + {
                "page": f"counts from {paging.first_page}.",
                "offset": "is the number of records to skip.",
                "cursor": f"is the {resource.key.name} of the last record on the page before.",
            }[paging.style]
        )
    for one in endpoint.filters:
        if one.test in _FILTER_WORDS:
            kept = f"{one.column.name} {_FILTER_WORDS[one.test]}"
            yield f"{one.given.name} keeps the records whose {kept}."
        elif (target := one.column.target) and not is_id(one.given.name):
            yield f"{one.given.name} takes the {target.key.name} of the {target.noun}."
    for name, given in endpoint.fields.items():
        if (target := resource.columns[name].target) and not is_id(name):
            handle = handles(target, given.schema)[0]
            yield f"In {given.name}, the {handle.name} says which {target.noun} is meant."
    if ignored := [one.name for one in endpoint.ignored]:
        yield f"Any value of {listed(ignored)} is accepted, and has no effect."


class _BehaviorWriter:
    def __init__(self, resource: Resource, endpoint: Endpoint) -> None:
        self._resource, self._endpoint = resource, endpoint
        self._arguments = {(*one.wrappers, one.name)[0] for one in endpoint.inputs}
        self._record, self._found, self._start, self._size, self._shown, self._given = (
            identifier(name, self._arguments)
            for name in ("record", "found", "start", "size", "shown", "listed")
        )

    def write(self) -> tuple[list[Json], str]:
        role, record, table = self._endpoint.role, self._record, self._table(self._resource)
        if role == "list":
            return self._list()
        reply = self._endpoint.reply
        returns = enveloped(reply, record_in(reply, self._resource.noun), self._view(), {})
        if role == "create":
            return [*self._parents_exist(), *self._checks(), *self._insert()], returns
        missing = f"There is no such {self._resource.noun}."
        where = " and ".join(self._is_the_record())
        if role == "get":
            # A missing record gives a reply, so that a refusal task can use this call as its
            # lookup.
            absent = constant({"status": 404, "message": missing})
            return [
                {"list": self._found, "each": record, "in": table, "where": where},
                {"let": {record: f"{self._found} | first | default(none)"}},
            ], f"{returns} if {record} else {absent}"
        find = {"find": record, "in": table, "where": where, "else": missing}
        if role == "delete":
            deleting = [find, *self._is_unused(), {"delete": record, "from": table}]
            return deleting, constant({"deleted": True})
        return [find, *self._checks(), {"set": dict(self._values())}], returns

    def _view(self) -> str:
        resource, endpoint = self._resource, self._endpoint
        schema = record_schema(endpoint.reply, resource.noun, is_list=endpoint.role == "list")
        return shown(resource, self._record, schema, self._table)

    def _table(self, resource: Resource) -> str:
        return f"tables.{resource.table}" if resource.table in self._arguments else resource.table

    def _is_the_record(self) -> Iterator[str]:
        key, given = self._resource.key, self._endpoint.key
        assert given is not None
        value = self._typed(given, key)
        if given.required:
            is_name = key.kind == "text" and not self._resource.makes_keys
            case = " | lower" * is_name
            yield f"{member(self._record, key.name)}{case} == {value}{case}"
        else:
            yield f"{member(self._record, key.name)} == {input_value(given)} | default(none)"
        yield from self._in_scope()

    def _in_scope(self) -> Iterator[str]:
        for route, given in self._endpoint.scopes.items():
            column = self._resource.scopes[route]
            yield f"{member(self._record, column.name)} == {self._typed(given, column)}"

    @staticmethod
    def _typed(given: Input, column: Column) -> str:
        """A path may take as text an id that records hold as a number."""
        value = input_value(given)
        if column.schema.get("type") == "integer" and given.schema.get("type") == "string":
            others = f"{value} | list | reject('in', '0123456789')"
            return f"({value} | int if {value} and not {others} else -1)"
        is_number = given.schema.get("type") in ("integer", "number")
        return f"{value} | string" if is_number and column.kind == "text" else value

    def _parents_exist(self) -> Iterator[Json]:
        for route, given in self._endpoint.scopes.items():
            column = self._resource.scopes[route]
            if target := column.target:
                test = f"{self._typed(given, column)} in {self._table(target)}"
                yield {"check": test, "else": f"There is no such {target.noun}."}

    def _is_unused(self) -> Iterator[Json]:
        key = member(self._record, self._resource.key.name)
        for other, column in self._resource.referrers:
            yield {
                "check": f"{key} not in {held_keys(self._table(other), column)}",
                "else": f"This {self._resource.noun} still has {plural_of(other.noun)}.",
            }

    def _checks(self) -> Iterator[Json]:
        for name, given in self._endpoint.fields.items():
            column, value = self._resource.columns[name], input_value(given)
            if not (target := column.target):
                yield from _is_moment(given, column)
                yield from self._is_confirmed(given, column)
                continue
            test, table = f"{value} in {self._table(target)}", self._table(target)
            if column.is_list or not is_plain_key(column, given.schema):
                handle, wanted = given_handles(column, given.schema, value)
                test = f"not {wanted} | reject('in', {values_of(table, handle)})"
            yield _check(given, test, f"There is no such {target.noun}.")

    def _is_confirmed(self, given: Input, column: Column) -> Iterator[Json]:
        """Grading ignores a confirmation, so one that differs has to be refused."""
        fields, columns = self._endpoint.fields, self._resource.columns
        others = [one for name, one in fields.items() if not columns[name].is_confirmation]
        passwords = [one for one in others if "password" in words_of(one.own_name)]
        if column.is_confirmation and passwords:
            values = ", ".join(f"{input_value(one)} | default(none)" for one in passwords)
            yield _check(given, f"{input_value(given)} in [{values}]", "The passwords differ.")

    def _insert(self) -> Iterator[Json]:
        resource, table = self._resource, self._table(self._resource)
        key, own = resource.key, "{}"
        if given := self._endpoint.fields.get(key.name):
            value = input_value(given) + " | default(none)" * (not given.required)
            yield _check(
                given, f"{input_value(given)} not in {table}", f"That {key.spoken} is taken."
            )
            own = object_of([(key.name, value)])
        yield {"insert": own, "into": resource.table, "as": self._record}
        yield {"set": dict(self._values())}

    def _values(self) -> Iterator[tuple[str, str]]:
        resource, endpoint = self._resource, self._endpoint
        in_path = {resource.scopes[route]: one for route, one in endpoint.scopes.items()}
        for column in resource.columns.values():
            place, given = member(self._record, column.name), endpoint.fields.get(column.name)
            if column is resource.key or (endpoint.role != "create" and not given):
                continue
            if column in in_path:
                yield place, self._typed(in_path[column], column)
            elif not given:
                yield place, _server_value(column)
            else:
                is_kept = endpoint.role == "update" or (
                    endpoint.role == "replace" and column.is_hidden
                )
                yield place, self._stored(column, given, place if is_kept else "")

    def _stored(self, column: Column, given: Input, kept: str) -> str:
        """`kept` is the value if none is given. Without it, null is the same as leaving it out."""
        value, blank = input_value(given), _blank(column, given.schema)
        form = as_stored(column, given.schema, value, self._table)
        if column.kind in ("date", "time") and not column.is_list:
            # One spelling of each, so that any that an agent sends compares as equal.
            form = f"{value} | date" if column.kind == "date" else f"({value} | datetime) ~ ':00Z'"
        elif given.is_mixed and column.kind == "number" and not column.target:
            form = f"({value} | float if {value} is string else {value})"
        elif given.is_mixed and column.kind == "text" and not column.target:
            form = f"{value} | string"
        if given.required:
            return form
        if kept and form == value and not column.is_list:
            return f"{value} | default({kept})"
        if kept:
            cleared = "[]" if column.is_list else "none"
            is_given = f"{value} is not none" if given.is_mixed else value
            return f"{kept} if {value} is not defined else ({form} if {is_given} else {cleared})"
        empty = "[none, '']" if given.schema.get("type") == "string" else "[none]"
        return f"{blank} if {value} | default(none) in {empty} else {form}"

    def _list(self) -> tuple[list[Json], str]:
        endpoint, found = self._endpoint, self._found
        statements, tests = list(self._parents_exist()), list(self._in_scope())
        for one in endpoint.filters:
            value, default = input_value(one.given), default_of(one)
            if one.test != "==":
                statements += _is_moment(one.given, one.column)
            if default is not None:
                value = f"({value} | default({constant(default)}))"
            ways = [f"{value} | default(none) is none"] * (
                default is None and not one.given.required
            )
            ways += [f"{value} == {constant(off)}" for off in [switch_off(one)] if off]
            ways.append(passes(one, self._record, value))
            tests.append(f"({' or '.join(ways)})" if ways[1:] else ways[0])
        listing = {"list": found, "each": self._record, "in": self._table(self._resource)}
        statements.append(listing | {"where": " and ".join(tests)} if tests else listing)
        facts, page = {"total": f"{found} | length", "more": "false", "next": "none"}, found
        if endpoint.paging.usual_size:
            statements += self._page(facts)
            page = self._shown
        if (view := self._view()) != self._record:
            statements.append({"list": self._given, "each": self._record, "in": page, "give": view})
            page = self._given
        path = list_in(endpoint.reply, self._resource.noun) or ()
        return statements, enveloped(endpoint.reply, path, page, facts)

    def _page(self, facts: dict[str, str]) -> Iterator[Json]:
        """Adds to `facts` what an envelope may say of the page."""
        paging, found, start, size = self._endpoint.paging, self._found, self._start, self._size
        wanted = str(paging.usual_size)
        if paging.size:
            wanted = f"[{input_value(paging.size)} | default({wanted}) | int, 1] | max"
        at = input_value(paging.position) if paging.position else ""
        first, following = "0", "none"
        if paging.style == "page":
            first = f"[({at} | default(0) | int - {paging.first_page}) * {size}, 0] | max"
            following = f"{start} // {size} + {paging.first_page + 1}"
        elif paging.style == "offset":
            first, following = f"[{at} | default(0) | int, 0] | max", f"{start} + {size}"
        elif paging.style == "cursor":
            key = self._resource.key.name
            keys = f"{values_of(found, self._resource.key)} | map('string')"
            unknown = f"{tag(at)} is not on this list; start from the first page."
            yield {"check": f"not {at} | default('') or {at} in {keys}", "else": unknown}
            first = f"{keys} | index_of({at}) + 1 if {at} | default('') else 0"
            following = f"{member(f'({self._shown} | last)', key)} | string"
        yield {
            "let": {size: wanted, start: first, self._shown: f"{found}[{start}:{start} + {size}]"}
        }
        more = f"{start} + {size} < {found} | length"
        facts |= {"size": size, "offset": start, "more": more}
        facts["page"] = f"{start} // {size} + {paging.first_page}"
        facts["pages"] = f"(({found} | length) / {size}) | ceil"
        facts["next"] = f"({following} if {more} else none)"


def _check(given: Input, test: str, refusal: str) -> Json:
    guard = f"{input_value(given)} | default(none) is none or " * (not given.required)
    return {"check": guard + test, "else": refusal}


def _is_moment(given: Input, column: Column) -> Iterator[Json]:
    if column.kind in ("date", "time") and not column.is_list:
        value = input_value(given)
        example = "2026-03-02" + "T09:30:00Z" * (column.kind == "time")
        refusal = f"Give the {column.spoken} in the form {example}."
        yield _check(given, f"{value} is date or {value} is datetime", refusal)


def _blank(column: Column, schema: dict[str, Json]) -> str:
    """What is stored for a value that was left out. It equals what sending false or [] stores."""
    if schema.get("default") not in (None, "") and not column.target:
        return constant(schema["default"])
    return "[]" if column.is_list else "false" if column.kind == "flag" else "none"


def _server_value(column: Column) -> str:
    is_stamp = not {"created", "updated", "modified"}.isdisjoint(column.words)
    if is_stamp and column.kind in ("date", "time") and not column.is_list:
        return "today" if column.kind == "date" else "now ~ ':00Z'"
    if column.kind == "choice" and not column.is_list and "default" not in column.schema:
        return constant(column.options[0])
    return _blank(column, column.schema)
