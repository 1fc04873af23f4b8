"""Compositions about one record: change it, delete it, or ask about it."""

from collections.abc import Mapping

from ...._core.task import Json
from .drafts import Draft, NoGoal, Sought, place_word
from .labels import is_part, names_a_person, own_name
from .model import Column, Endpoint, Input, Resource
from .references import handles
from .spelling import constant, held_keys, member, options_name, tag, values_of
from .tables import has_listed_options
from .views import in_form
from .wording import (
    field_words,
    flag_words,
    is_sayable,
    value_words,
)


def new_value(draft: Draft, resource: Resource, column: Column) -> str:
    """Pick a value for the column that a goal can give in full."""
    name, options = f"new {column.name}", options_name(resource, column)
    if column in (resource.key, resource.label) and not (
        column is resource.label and names_a_person(column) and not is_part(column, "last")
    ):
        return draft.pick(name, f"{options} | reject('in', {values_of(resource.table, column)})")
    if column.names_a_record:
        raise NoGoal(f'a goal would have to give "{column.name}", and its record is not known')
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


def argument(endpoint: Endpoint, column: Column, value: str) -> tuple[Input, str]:
    """The input that stores the column, and what to send for that stored value."""
    given = endpoint.fields[column.name]
    return given, in_form(column, given.schema, value, lambda one: one.table)


def writer_of(resource: Resource, column: Column) -> Endpoint | None:
    """The simplest operation that changes the column."""
    able = [
        one
        for one in resource.having("update", "replace")
        if column.name in one.fields
        # An agent can't send back a value that it was never shown.
        if not any(
            given.required and resource.columns[name].is_hidden and name != column.name
            for name, given in one.fields.items()
        )
    ]
    return next(iter(able), None)


def changing(draft: Draft, resource: Resource, record: str, new: Mapping[Column, str]) -> Json:
    """A step that stores the new values, and sends back whatever else it would otherwise lose."""
    endpoint = writer_of(resource, next(iter(new)))
    assert endpoint is not None
    values = []
    for name, given in endpoint.fields.items():
        column = resource.columns[name]
        is_kept = endpoint.role == "replace" and bool(column.value_func or column.target)
        if column in new or given.required or (is_kept and not column.is_hidden):
            values.append(argument(endpoint, column, new.get(column) or member(record, name)))
    return draft.call(resource, endpoint, record=record, values=values)


def change(draft: Draft, resource: Resource, column: Column) -> dict[str, Json]:
    record = draft.sought(resource)
    if column.target and column.is_list:
        return _add_to_list(draft, resource, record, column)
    it, field, questions = record.words, field_words(column), {}
    if target := column.target:
        other = draft.existing(target)
        value, said = member(other.name, target.key.name), other.words
    else:
        value = new_value(draft, resource, column)
        said = value_words(column, value)
    draft.where.append(_is_new(record, column, value))
    if column is resource.label:
        draft.where.append(f"{value} != {record.value}")
    draft.steps.append(changing(draft, resource, record.name, {column: value}))
    goals = [f"Set {field} to {said} for {it}.", f"For {it}, please change {field} to {said}."]
    closing = f"I've set {field} to {said} for {it}."
    if column.kind == "flag" and (state := flag_words(column, value)):
        goals = [f"Mark {it} as {state}.", f"Could you mark {it} as {state}?", goals[0]]
        closing = f"I've marked {it} as {state}."
    elif target and column.spoken in target.noun and place_word(target) == "in":
        goals = [f"Move {it} to {said}.", f"Could you move {it} over to {said}?"]
        closing = f"I've moved {it} to {said}."
    elif target and column.spoken in target.noun:
        goals = [f"Switch {it} to {said}.", f"Please reassign {it} to {said}."]
        closing = f"I've switched {it} to {said}."
    elif target:
        goals = [f"Make {said} {field} of {it}.", goals[1]]
    elif column.is_list:
        goals = [
            f"Replace {field} of {it} with {said}.",
            f"For {it}, {field} should be just {said}. Please update it.",
        ]
    elif column.kind != "flag":
        told = f"{{% if {value} is defined %}}"
        goals += [
            f"Change {field} of {it}{told} to {said}{{% endif %}}.",
            f"We have the wrong {column.spoken} for {it}. "
            f"{told}It should be {said}.{{% else %}}Can you correct it?{{% endif %}}",
        ]
        if column is resource.label and own_name(resource, column) in ("name", "title"):
            goals[-1] = f"Please rename {it}{told} to {said}{{% endif %}}."
        questions = {value: f"What should the new {column.spoken} be?"}
    tags = [resource.table, "change"]
    return draft.composition(goals, tags, questions=questions, closing=closing, **refusal(record))


def _is_new(record: Sought, column: Column, value: str) -> str:
    """An expression: whether the record doesn't have the value yet."""
    held = member(record.name, column.name)
    if column.kind not in ("flag", "choice") or column.is_list:
        return f"not {record.name} or {held} != {value}"
    # With few values this drops many drafts, so a missing record is taken to have one too.
    # Otherwise refusals would be much of what is left.
    some = f"{constant(column.options)}[{record.value} | string | length % {len(column.options)}]"
    return f"({held} if {record.name} else {some}) != {value}"


def _add_to_list(
    draft: Draft, resource: Resource, record: Sought, column: Column
) -> dict[str, Json]:
    assert column.target
    other, held = draft.existing(column.target), member(record.name, column.name)
    key = member(other.name, column.target.key.name)
    draft.where.append(f"not {record.name} or {key} not in {held}")
    draft.steps.append(changing(draft, resource, record.name, {column: f"{held} + [{key}]"}))
    added = f"{other.words} to the {column.spoken} of {record.words}"
    goals = [f"Add {added}.", f"Could you add {added}? Keep the others."]
    closing = f"I've added {added}."
    return draft.composition(goals, [resource.table, "change"], closing=closing, **refusal(record))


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
    return draft.composition(goals, [resource.table, "delete"], closing=closing, **refusal(record))


def is_unused(resource: Resource, record: str) -> str:
    """An expression: whether no other record refers to it."""
    key = member(record, resource.key.name)
    return " and ".join(
        f"{key} not in {held_keys(other.table, column)}" for other, column in resource.referrers
    )


def ask(draft: Draft, resource: Resource, column: Column) -> dict[str, Json]:
    record = draft.sought(resource, unsaid=column)
    it, field, answer = record.words, column.spoken, member(record.name, column.name)
    if column is resource.key and record.handle is column:
        raise NoGoal("its goal would give the answer")
    if column.target:
        answer, field = _name_of_target(draft, resource, record, column)
    elif column.kind == "named":
        answer = f"{answer} | map(attribute='name')" if column.is_list else f"{answer}.name"
    form = " Give it as YYYY-MM-DD." * (column.kind == "date")
    form = form or f" Just the name{'s' * column.is_list}, please." * (column.kind == "named")
    verb = "are" if column.is_list else "is"
    goals = [
        f"What {verb} the {field} of {it}?{form}",
        f"Can you look up {it} and tell me the {field}?{form}",
        f"I need to know the {field} of {it}.{form}",
    ]
    if not column.target:
        goals.append(f"Please check what {field} we have on record for {it}.{form}")
    closing = f"For {it}, the {field} {verb} {tag('answer')}."
    tags = [resource.table, "ask"]
    return draft.composition(goals, tags, answer=answer, closing=closing, **refusal(record))


def _name_of_target(
    draft: Draft, resource: Resource, record: Sought, column: Column
) -> tuple[str, str]:
    """The label of the record that the column refers to, and the words for that."""
    target, key = column.target, member(record.name, column.name)
    assert target and target.label
    if target.label not in handles(target, resource.properties.get(column.name, {})):
        _look_up(draft, target, key, record)
    words = f"{own_name(target, target.label)} of the {column.spoken}"
    return member(f"{target.table}[{key}]", target.label.name), words


def _look_up(draft: Draft, target: Resource, key: str, referrer: Sought) -> None:
    getter = next((one for one in target.having("get") if not one.scopes), None)
    if (lister := draft.lister(target, [])) and not lister.scopes:
        draft.list_all(target, lister, {})
    elif getter:
        draft.steps.append({"if": referrer.name, "steps": [draft.call(target, getter, key=key)]})
    else:
        raise NoGoal(f"no operation is sure to find a record of {target.table}")


def refusal(record: Sought | None) -> dict[str, Json]:
    if record is None:
        return {}
    closing = f"I couldn't find {record.words}, so I can't do that. Nothing was changed."
    return {"refuse_if": f"not {record.name}", "closing_if_refused": closing}
