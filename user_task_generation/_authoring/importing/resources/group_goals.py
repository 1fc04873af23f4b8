"""Compositions about all the records that match: count, name, change or delete them."""

from collections.abc import Sequence
from typing import NamedTuple

from ...._core.task import Json
from ..grammar import plural_of
from .drafts import Draft, NoGoal, place_word
from .labels import own_name
from .model import Column, Resource
from .record_goals import changing, is_unused, new_value
from .spelling import held_keys, member, options_name, tag, values_of
from .tables import has_listed_options
from .wording import bound_words, bounds_of, condition_words, field_words, flag_words, value_words

_MOST_CHANGED, _MOST_NAMED = 6, 8


class _Group(NamedTuple):
    """`name` is the list of the records, and `words` follow their noun."""

    name: str
    words: str


def _group(draft: Draft, resource: Resource, columns: Sequence[Column]) -> _Group:
    """Pick a value of each column, and list the records that have them all."""
    endpoint = draft.lister(resource, [one for one in columns if not bounds_of(one)])
    if endpoint is None:
        raise NoGoal("no list is sure to show all that match")
    words = draft.settle_scopes(resource, endpoint)
    known, tests, clauses = {}, [], []
    for column in columns:
        held = member("one", column.name)
        if any(resource.scopes.get(route) is column for route in draft.scopes):
            continue
        if bounds := bounds_of(column):
            value = draft.choose(f"{column.name} bound", bounds)
            clauses.append(bound_words(column, value))
            tests.append(f"{held} < {value}")
            continue
        if target := column.target:
            other = draft.existing(target, held_keys(resource.table, column))
            value = known[column] = member(other.name, target.key.name)
            routes = [route for route, one in resource.scopes.items() if one is column]
            draft.scopes |= dict.fromkeys(routes, value)
            if column.is_list:
                clauses.append(f"whose {column.spoken} include {other.words}")
            elif column.spoken == target.noun:
                words += f" {place_word(target)} {other.words}"
            else:
                clauses.append(f"whose {column.spoken} is {other.words}")
            if routes:
                continue
        else:
            value = known[column] = _wanted_value(draft, resource, column)
            clauses.append(condition_words(column, value))
        tests.append(f"{value} in {held}" if column.is_list else f"{held} == {value}")
    tests += draft.in_scope(resource)
    name = draft.select("matching", resource, tests)
    nearer = draft.lister(resource, list(known)) or endpoint
    draft.list_all(
        resource, nearer if nearer.scopes.keys() <= draft.scopes.keys() else endpoint, known
    )
    clauses.sort(key=lambda clause: clause.startswith("whose"))
    joint = " " if len({one.startswith("whose") for one in clauses}) > 1 else " and "
    # After the parent, a clause could be read as being about the parent.
    return _Group(name, f" {joint.join(clauses)}".rstrip() + words)


def _wanted_value(draft: Draft, resource: Resource, column: Column) -> str:
    name, listed = f"wanted {column.name}", options_name(resource, column)
    if column.kind == "named":
        # A goal gives only its name, and a value from a generator has to be given whole.
        return draft.pick(name, listed)
    return draft.choose(
        name, tag(listed) if has_listed_options(resource, column) else column.options
    )


def count(draft: Draft, resource: Resource, columns: Sequence[Column]) -> dict[str, Json]:
    name, words = _group(draft, resource, columns)
    draft.where.append(f"{name} | length > 0")
    nouns = plural_of(resource.noun)
    goals = [
        f"How many {nouns} are there{words}?",
        f"Count the {nouns}{words} for me.",
        f"For a report, I need the number of {nouns}{words}.",
    ]
    closing = f"The number of {nouns}{words} is {tag('answer')}."
    tags = [resource.table, "count"]
    return draft.composition(goals, tags, answer=f"{name} | length", closing=closing)


def name_all(draft: Draft, resource: Resource, columns: Sequence[Column]) -> dict[str, Json]:
    name, words = _group(draft, resource, columns)
    label, nouns = resource.label or resource.key, plural_of(resource.noun)
    answer, labels = values_of(name, label), plural_of(own_name(resource, label))
    draft.where.append(f"1 < {name} | length <= {_MOST_NAMED}")
    draft.where.append(f"{answer} | unique | length == {name} | length")
    goals = [
        f"What are the {labels} of the {nouns}{words}?",
        f"List the {nouns}{words}. I only need their {labels}.",
        f"Give me the {labels} of all the {nouns}{words}.",
    ]
    closing = f"The {nouns}{words} are {tag('answer')}."
    return draft.composition(goals, [resource.table, "list"], answer=answer, closing=closing)


def change_all(
    draft: Draft, resource: Resource, columns: Sequence[Column], changed: Column
) -> dict[str, Json]:
    name, words = _group(draft, resource, columns)
    value, each = new_value(draft, resource, changed), draft.name(f"each {resource.noun}")
    draft.where.append(f"1 < {name} | length <= {_MOST_CHANGED}")
    draft.where.append(f"{value} not in {values_of(name, changed)}")
    step = changing(draft, resource, each, {changed: value})
    draft.steps.append({"for": each, "in": name, "steps": [step]})
    noun, nouns = resource.noun, plural_of(resource.noun)
    field, said = field_words(changed), value_words(changed, value)
    goals = [
        f"Set {field} to {said} for every {noun}{words}.",
        f"Find all the {nouns}{words}, and change {field} of each to {said}.",
        f"For all {nouns}{words}, {field} should now be {said}. Please update them.",
    ]
    if changed.kind == "flag" and (state := flag_words(changed, value)):
        goals[1:] = [f"Find all the {nouns}{words}, and mark them as {state}."]
    closing = f"I've set {field} to {said} for {tag(f'{name} | length')} {nouns}."
    return draft.composition(goals, [resource.table, "change_all"], closing=closing)


def delete_all(draft: Draft, resource: Resource, columns: Sequence[Column]) -> dict[str, Json]:
    name, words = _group(draft, resource, columns)
    draft.where.append(f"1 < {name} | length <= {_MOST_CHANGED}")
    if unused := is_unused(resource, "one"):
        free = draft.select(f"unused {resource.table}", resource, [unused])
        draft.where.append(f"not {name} | reject('in', {free})")
    each, nouns = draft.name(f"each {resource.noun}"), plural_of(resource.noun)
    step = draft.call(resource, resource.having("delete")[0], record=each)
    draft.steps.append({"for": each, "in": name, "steps": [step]})
    goals = [
        f"Delete every {resource.noun}{words}.",
        f"Please remove all the {nouns}{words} from the system.",
        f"We're clearing out old records. Can you delete the {nouns}{words}?",
    ]
    closing = f"I've deleted {tag(f'{name} | length')} {nouns}."
    return draft.composition(goals, [resource.table, "delete_all"], closing=closing)
