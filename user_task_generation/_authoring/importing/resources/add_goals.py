"""The composition that adds a record."""

from ...._core.task import Json
from ..grammar import singular
from .columns import ranges
from .drafts import Draft, NoGoal, Sought, place_word
from .labels import person_value
from .model import Column, Endpoint, Resource
from .record_goals import argument, new_value, refusal
from .spelling import member, object_of, repeated_key
from .wording import is_settable, series, setting_words, with_article

_OPTIONAL_GIVEN, _MOST_GIVEN = 3, 6


def add(draft: Draft, resource: Resource) -> dict[str, Json]:
    endpoint = max(resource.having("create"), key=lambda one: len(one.scopes))
    new = _NewRecord(draft, resource, draft.settle_scopes(resource, endpoint))
    for column in _given_columns(resource, endpoint):
        new.give(column)
    for low, high in ranges(resource):
        if low in new.values and high in new.values:
            draft.where.append(f"{new.values[low]} < {new.values[high]}")
    stored = [argument(endpoint, column, value) for column, value in new.values.items()]
    draft.steps.append(draft.call(resource, endpoint, values=stored))
    noun, place, details = resource.noun, new.place, series(new.parts)
    described = place + ("," * bool(place) + f" with {details}") * bool(details)
    goals = [
        f"Add {with_article(noun)}{described}.",
        f"Please create a new {noun}{described}.",
        f"I need a new {noun}{place}." + f" It should have {details}." * bool(details),
        f"Could you enter {with_article(noun)}{described}?",
    ]
    tags, closing = [resource.table, "add"], f"I've added the {noun}{described}."
    return draft.composition(goals, tags, closing=closing, **refusal(new.sought))


class _NewRecord:
    """An expression for each value that a goal gives, and the words for them.

    `sought` is the one record that the goal may name though it isn't there.
    """

    def __init__(self, draft: Draft, resource: Resource, place: str) -> None:
        self._draft, self._resource, self.place = draft, resource, place
        self.values: dict[Column, str] = {}
        self.parts: list[str] = []
        self.sought: Sought | None = None

    def give(self, column: Column) -> None:
        self.values[column] = self._value(column)

    def _value(self, column: Column) -> str:
        draft, resource = self._draft, self._resource
        if column.repeats:
            route = next(key for key, one in resource.scopes.items() if one is column.repeats)
            if route not in draft.scopes:
                raise NoGoal(f'nothing gives "{column.name}"')
            return repeated_key(column, draft.scopes[route])
        passwords = [value for one, value in self.values.items() if "password" in one.words]
        if column.is_confirmation and passwords:
            return passwords[-1]
        if column.line:
            return self._one_line(column.line)
        if column.target:
            key, words = self._reference(column, column.target)
            if column.spoken == column.target.noun and not self.place:
                self.place = f" {place_word(column.target)} {words}"
            else:
                self.parts.append(words)
            return key
        known = resource.label or resource.key
        if column.person_part and column is not known and known in self.values:
            value = person_value(resource, column, self.values[known])
            value = draft.let(f"new {column.name}", value)
        else:
            value = new_value(draft, resource, column)
        self.parts.append(setting_words(column, value))
        return value

    def _reference(self, column: Column, target: Resource) -> tuple[str, str]:
        record = self._draft.existing(target) if self.sought else self._draft.sought(target)
        self.sought = self.sought or record
        key, role = member(record.name, target.key.name), singular(column.spoken)
        is_implied = {*role.split()} <= {*target.noun.split()}
        words = record.words if is_implied else f"{record.words} as its {role}"
        return f"[{key}]" if column.is_list else key, words

    def _one_line(self, line: Resource) -> str:
        members, parts = [], []
        for column in sorted(line.plain_columns, key=lambda one: not one.target):
            if column.target:
                value, words = self._reference(column, column.target)
            else:
                value = new_value(self._draft, line, column)
                words = setting_words(column, value)
            members.append((column.name, value))
            parts.append(words)
        self.parts.append(f"one {line.noun} ({series(parts)})")
        return f"[{object_of(members)}]"


def _given_columns(resource: Resource, endpoint: Endpoint) -> list[Column]:
    needed: list[Column] = []
    others = []
    for name, given in endpoint.fields.items():
        column = resource.columns[name]
        is_central = column in (resource.key, resource.label) or column.person_part
        is_first_reference = column.target and not any(one.target for one in needed)
        has_references = any(one.target for one in column.parts)
        if given.required or is_central or is_first_reference or has_references:
            needed.append(column)
        elif is_settable(column) and not column.is_vague:
            others.append(column)
    # A status is what an agent would be most tempted to fill in unasked.
    others.sort(key=lambda one: (one.kind != "choice", one.kind == "flag", one.is_list))
    given_too = others[: max(0, min(_OPTIONAL_GIVEN, _MOST_GIVEN - len(needed)))]
    first = resource.label or resource.key
    return sorted(
        needed + given_too, key=lambda one: (one is not first, one.is_confirmation, bool(one.line))
    )
