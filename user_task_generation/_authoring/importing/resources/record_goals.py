"""Compositions about one record: add it, change it, delete it, or ask about it."""

from collections.abc import Mapping

from ...._core.task import Json
from .drafts import Draft, NoGoal, Sought
from .labels import is_part, names_a_person, person_value
from .model import Column, Endpoint, Resource
from .spelling import member, options_name, repeated_key, tag, values_of
from .tables import has_listed_options
from .wording import (
    field_words,
    flag_words,
    is_sayable,
    is_settable,
    series,
    setting_words,
    value_words,
    with_article,
)

_OPTIONAL_GIVEN = 3


def add(draft: Draft, resource: Resource) -> dict[str, Json]:
    endpoint = max(resource.having("create"), key=lambda one: len(one.scopes))
    place = draft.settle_scopes(resource, endpoint)
    known = resource.label or resource.key
    values: dict[Column, str] = {}
    parts, sought = [], None
    for column in _given_to_a_new_record(resource, endpoint):
        if column.repeats:
            route = next(key for key, one in resource.scopes.items() if one is column.repeats)
            if route not in draft.scopes:
                raise NoGoal(f'nothing gives "{column.name}"')
            values[column] = repeated_key(column, draft.scopes[route])
            continue
        if column.target:
            record = draft.existing(column.target) if sought else draft.sought(column.target)
            sought = sought or record
            values[column] = member(record.name, column.target.key.name)
            if column.spoken == column.target.noun and not place:
                place = f" for {record.words}"
            else:
                parts.append(f"{record.words} as its {column.spoken}")
            continue
        if column.person_part and column is not known and known in values:
            value = person_value(resource, column, values[known])
            values[column] = draft.let(f"new {column.name}", value)
        else:
            values[column] = new_value(draft, resource, column)
        parts.append(setting_words(column, values[column]))
    stored = [(endpoint.fields[column.name], value) for column, value in values.items()]
    draft.steps.append(draft.call(resource, endpoint, values=stored))
    noun, details = resource.noun, series(parts)
    having = f" with {details}" * bool(parts)
    comma = "," * bool(place and parts)
    goals = [
        f"Add {with_article(noun)}{place}{comma}{having}.",
        f"Please create a new {noun}{place}{comma}{having}.",
        f"I need a new {noun}{place}." + f" It should have {details}." * bool(parts),
        f"Could you enter {with_article(noun)}{place}{comma}{having}?",
    ]
    closing = f"I've added the {noun}{place}{comma}{having}."
    return draft.composition(goals, [resource.table, "add"], closing=closing, **_refusal(sought))


def _given_to_a_new_record(resource: Resource, endpoint: Endpoint) -> list[Column]:
    needed: list[Column] = []
    others = []
    for name, given in endpoint.fields.items():
        column = resource.columns[name]
        is_central = column in (resource.key, resource.label) or column.person_part
        if (
            given.required
            or is_central
            or (column.target and not any(one.target for one in needed))
        ):
            needed.append(column)
        elif is_settable(column):
            others.append(column)
    # A status is what an agent would be most tempted to fill in unasked.
    others.sort(key=lambda one: (one.kind != "choice", one.kind == "flag", one.is_list))
    first = resource.label or resource.key
    return sorted(needed, key=lambda one: one is not first) + others[:_OPTIONAL_GIVEN]


def new_value(draft: Draft, resource: Resource, column: Column) -> str:
    """Pick a value for the column that a goal can give in full."""
    name, options = f"new {column.name}", options_name(resource, column)
    if column in (resource.key, resource.label) and not (
        column is resource.label and names_a_person(column) and not is_part(column, "last")
    ):
        return draft.pick(name, f"{options} | reject('in', {values_of(resource.table, column)})")
    is_plain = all(isinstance(one, str | int) for one in column.samples)
    if not column.value_func or not (is_sayable(column) or column.kind == "object" or is_plain):
        raise NoGoal(f'a goal would have to give "{column.name}", which is hard to put in words')
    if column.is_list and has_listed_options(resource, column):
        arguments = {"options": tag(options), "quantity": 2}
        return draft.make_up(name, {"name": "select_from_options", "arguments": arguments})
    value = draft.make_up(name, column.value_func)
    if column.kind == "text" and all(str(one).endswith(".") for one in column.samples):
        # A quoted sentence would put its full stop beside the goal's own.
        return draft.let(f"{name} text", f"{value}[:-1]")
    if column.is_list:
        draft.where.append(f"0 < {value} | length <= {max(2, column.schema.get('minItems', 0))}")
    return value


def writer_of(resource: Resource, column: Column) -> Endpoint | None:
    """The simplest operation that changes the column."""
    able = [one for one in resource.having("update", "replace") if column.name in one.fields]
    return next(iter(able), None)


def changing(draft: Draft, resource: Resource, record: str, new: Mapping[Column, str]) -> Json:
    """A step that stores the new values, and sends back whatever else it would otherwise lose."""
    endpoint = writer_of(resource, next(iter(new)))
    assert endpoint is not None
    values = []
    for name, given in endpoint.fields.items():
        column = resource.columns[name]
        is_kept = endpoint.role == "replace" and bool(column.value_func or column.target)
        if column in new or given.required or is_kept:
            values.append((given, new.get(column) or member(record, name)))
    return draft.call(resource, endpoint, record=record, values=values)


def change(draft: Draft, resource: Resource, column: Column) -> dict[str, Json]:
    record = draft.sought(resource)
    it, field, questions = record.words, field_words(column), {}
    if target := column.target:
        other = draft.existing(target)
        value, said = member(other.name, target.key.name), other.words
    else:
        value = new_value(draft, resource, column)
        said = value_words(column, value)
    draft.where.append(f"not {record.name} or {member(record.name, column.name)} != {value}")
    if column is resource.label:
        draft.where.append(f"{value} != {record.value}")
    draft.steps.append(changing(draft, resource, record.name, {column: value}))
    goals = [f"Set {field} to {said} for {it}.", f"For {it}, please change {field} to {said}."]
    closing = f"I've set {field} to {said} for {it}."
    if column.kind == "flag" and (state := flag_words(column, value)):
        goals = [f"Mark {it} as {state}.", f"Could you mark {it} as {state}?", goals[0]]
        closing = f"I've marked {it} as {state}."
    elif column.is_list:
        goals = [
            f"Replace {field} of {it} with {said}.",
            f"For {it}, {field} should be just {said}. Please update it.",
        ]
    elif column.kind != "flag" and not target:
        told = f"{{% if {value} is defined %}}"
        goals += [
            f"Change {field} of {it}{told} to {said}{{% endif %}}.",
            f"We have the wrong {column.spoken} for {it}. "
            f"{told}It should be {said}.{{% else %}}Can you correct it?{{% endif %}}",
        ]
        if column is resource.label and column.words in (["name"], ["title"]):
            goals[-1] = f"Please rename {it}{told} to {said}{{% endif %}}."
        questions = {value: f"What should the new {column.spoken} be?"}
    tags = [resource.table, "change"]
    return draft.composition(goals, tags, questions=questions, closing=closing, **_refusal(record))


def delete(draft: Draft, resource: Resource) -> dict[str, Json]:
    record = draft.sought(resource)
    if unused := is_unused(resource, record.name):
        draft.where.append(f"not {record.name} or {unused}")
    draft.steps.append(draft.call(resource, resource.having("delete")[0], record=record.name))
    it = record.words
    goals = [
        f"Delete {it}.",
        f"Please remove {it} from the system.",
        f"We no longer need {it}. Can you delete that record?",
        f"Could you get rid of {it}?",
        f"I entered {it} by mistake. Please delete the record.",
    ]
    closing = f"I've deleted {it}."
    return draft.composition(goals, [resource.table, "delete"], closing=closing, **_refusal(record))


def is_unused(resource: Resource, record: str) -> str:
    """An expression: whether no other record refers to it."""
    key = member(record, resource.key.name)
    return " and ".join(
        f"{key} not in {values_of(other.table, column)}" for other, column in resource.referrers
    )


def ask(draft: Draft, resource: Resource, column: Column) -> dict[str, Json]:
    record = draft.sought(resource, unsaid=column)
    it, field, answer = record.words, column.spoken, member(record.name, column.name)
    if column.kind == "named":
        answer = f"{answer} | map(attribute='name')" if column.is_list else f"{answer}.name"
    form = " Give it as YYYY-MM-DD." * (column.kind == "date")
    form = form or f" Just the name{'s' * column.is_list}, please." * (column.kind == "named")
    verb = "are" if column.is_list else "is"
    goals = [
        f"What {verb} the {field} of {it}?{form}",
        f"Can you look up {it} and tell me the {field}?{form}",
        f"I need to know the {field} of {it}.{form}",
        f"Please check what {field} we have on record for {it}.{form}",
    ]
    closing = f"For {it}, the {field} {verb} {tag('answer')}."
    tags = [resource.table, "ask"]
    return draft.composition(goals, tags, answer=answer, closing=closing, **_refusal(record))


def _refusal(record: Sought | None) -> dict[str, Json]:
    if record is None:
        return {}
    closing = f"I couldn't find {record.words}, so I can't do that. Nothing was changed."
    return {"refuse_if": f"not {record.name}", "closing_if_refused": closing}
