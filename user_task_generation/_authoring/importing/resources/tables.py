"""The data file: tables that draw records, the values that they draw from, and the policy."""

from collections.abc import Sequence

from ...._core.task import Json
from .columns import ranges
from .labels import person_value
from .model import Column, Resource
from .spelling import constant, member, options_name, repeated_key, values_of

# Times are stored in UTC, and `datetime` puts them on the app's clock.
_NOW = "2026-03-02T09:00+00:00"
# References go to a table's first records, so that each of those has several that refer to it.
_REFERRED_TO = 10
_WEIGHTS = (6, 4, 3, 2)
_EXACT = frozenset(["password", "token", "secret", "key"])
_POLICY = [
    "You look after the records of this service for the user, through its tools.",
    "Look a record up before you change it, delete it or refer to it in another.",
    "A name or an id has to match in full, though letter case doesn't count. A record with a "
    "similar name is another record.",
    "If a request names a record that isn't there, refuse it and change nothing. Don't create "
    "the record, and don't use a similar one.",
    "Store only the values that the user gave. In a new record, leave out every other optional "
    "field. In an existing one, keep every other field as it is.",
    "If a change needs a value that the user didn't give, ask for it. A clear request needs no "
    "confirmation.",
    "Times are in UTC. A date with no year is in this year.",
]


def data_file(resources: Sequence[Resource]) -> dict[str, Json]:
    constants = {
        options_name(one, column): column.options
        for one in resources
        for column in one.columns.values()
        if has_listed_options(one, column)
    }
    tables = {one.table: _table(one) for one in resources}
    return {"policy": _POLICY, "now": _NOW, "tables": tables, "constants": constants}


def has_listed_options(resource: Resource, column: Column) -> bool:
    """Whether a constant lists its values."""
    is_listed = column in (resource.key, resource.label, *resource.scopes.values())
    return bool(column.options) and (is_listed or column.is_list or column.kind == "named")


def _table(resource: Resource) -> dict[str, Json]:
    first = [
        resource.key,
        *sorted(resource.scopes.values(), key=lambda one: -_depth(resource, one)),
    ]
    rest = sorted(resource.plain_columns, key=lambda one: one is not resource.label)
    # A field's expression sees only the fields before it.
    leaders = [found[0] for one in first + rest if (found := _leader(resource, one))]
    columns = sorted(first + rest, key=lambda one: one is not resource.key and one not in leaders)
    table = {
        "key": resource.key.name,
        "count": resource.size,
        "fields": [{"name": one.name} | _source(resource, one) for one in columns],
    }
    if pairs := [(member("self", a.name), member("self", b.name)) for a, b in ranges(resource)]:
        table["where"] = " and ".join(f"{low} < {high}" for low, high in pairs)
    rules = {one.name: rule for one in resource.plain_columns if (rule := _compared(one))}
    return table | {"compare": rules} if rules else table


def _depth(resource: Resource, column: Column) -> int:
    return max(len(route) for route, one in resource.scopes.items() if one is column)


def _source(resource: Resource, column: Column) -> dict[str, Json]:
    options = options_name(resource, column)
    if column is resource.key:
        return {"value": f"{options} | choose"}
    if inherited := _inherited(resource, column):
        return {"value": inherited}
    if line := column.line:
        fields = [{"name": one.name} | _source(line, one) for one in line.plain_columns]
        return {"count": [1, 2], "fields": fields}
    if column.repeats:
        return {"value": repeated_key(column, member("self", column.repeats.name))}
    if target := column.target:
        keys = values_of(target.table, target.key)
        return {"value": f"({keys})[:{_REFERRED_TO}] | {_draw(column, target.size)}"}
    if column is resource.label:
        taken = values_of(resource.table, column)
        fresh = f"{options} | reject('in', {taken})"
        if resource.referrers or column.person_part in ("email", "username"):
            return {"value": f"{fresh} | choose"}
        # The last few records are namesakes of earlier ones.
        return {"value": f"({fresh} if index < {resource.size * 11 // 12} else {taken}) | choose"}
    if column.person_part:
        known = member("self", (resource.label or resource.key).name)
        return {"value": person_value(resource, column, known)}
    if has_listed_options(resource, column):
        return {"value": f"{options} | {_draw(column, len(column.options))}"}
    if column.options[1:]:
        # Uneven shares give questions about counts different answers.
        weights = [_WEIGHTS[min(at, len(_WEIGHTS) - 1)] for at in range(len(column.options))]
        arguments = {"options": column.options, "weights": weights}
        return {"value_func": {"name": "select_from_options", "arguments": arguments}}
    return {"value_func": column.value_func} if column.value_func else {"value": constant(None)}


def _draw(column: Column, options: int) -> str:
    return f"sample([1, {min(2, options)}] | choose)" if column.is_list else "choose"


def _inherited(resource: Resource, column: Column) -> str:
    """A task's organization is that of its project."""
    for route in (route for route, one in resource.scopes.items() if one is column):
        for inner, one in resource.scopes.items():
            if one.target and len(inner) > len(route) and route in one.target.scopes:
                parent = f"{one.target.table}[{member('self', one.name)}]"
                return member(parent, one.target.scopes[route].name)
    if found := _leader(resource, column):
        leader, target = found
        return member(f"{target.table}[{member('self', leader.name)}]", column.name)
    return ""


def _leader(resource: Resource, column: Column) -> tuple[Column, Resource] | None:
    """Another reference whose target has this one too: a booking's ticket has an `event_id`."""

    def leads(one: Column, follower: Column) -> bool:
        same = one.target.columns.get(follower.name) if one.target else None
        is_single = same and not (one.is_list or follower.is_list or same.is_list)
        return bool(same and is_single and same.target and same.target is follower.target)

    columns = resource.columns.values()
    for one in resource.plain_columns:
        if one.target and leads(one, column) and not any(leads(other, one) for other in columns):
            return one, one.target
    return None


def _compared(column: Column) -> Json:
    if column.repeats or column.is_confirmation:
        return "ignore"
    if column.is_list:
        return "unordered"
    is_free_text = column.kind in ("text", "choice", "object") and not column.target
    is_text = is_free_text and column.schema.get("type") in ("string", "object")
    return "text" if is_text and _EXACT.isdisjoint(column.words) else None
