"""Whether two sets of changes are the same, whichever keys `insert` made up for each."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from ..._core.task import Change, Json
from .comparing import CompareRules
from .state import DataState

Place: TypeAlias = tuple[str, Json]
_MOST_PAIRINGS = 1000
_ANY_KEY = "\0a key that was made up"


class ChangeSet(NamedTuple):
    """`made_up` has the table and the key of each record whose key `insert` chose."""

    changes: Sequence[Change]
    made_up: Collection[Place] = ()

    def new_records(self) -> list[Change]:
        made_up = set(self.made_up)
        return [one for one in self.changes if (one.table, one.key) in made_up]


class ChangeMatcher:
    def __init__(self, rules: Mapping[str, CompareRules]) -> None:
        self.rules = rules

    def changes_of(self, state: DataState) -> ChangeSet:
        """Without those that grading would not see, such as a fraction of a cent."""
        return ChangeSet(state.changes(self.rules), state.made_up_keys)

    def same(self, expected: ChangeSet, actual: ChangeSet) -> bool:
        if len(expected.changes) != len(actual.changes):
            return False
        changes = renamed(actual.changes, self.renaming(expected, actual))
        return self.count_equal(expected.changes, changes) == len(changes)

    def count_equal(self, expected: Sequence[Change], actual: Sequence[Change]) -> int:
        wanted = {(one.table, one.key): one for one in expected}
        return sum(
            (other := wanted.get((one.table, one.key))) is not None
            and self.rules[one.table].same(other.after, one.after)
            for one in actual
        )

    def renaming(self, expected: ChangeSet, actual: ChangeSet) -> dict[Json, Json]:
        """For each made-up key of `actual`, the key of the expected record that it best matches.

        A new record that matches none keeps its key, unless an expected one has taken it.
        """
        ours, theirs = expected.new_records(), actual.new_records()
        if not ours or not theirs:
            return {}
        masked = [_masked(one, side) for one, side in ((ours, expected), (theirs, actual))]
        fits = [
            [
                index
                for index, other in enumerate(masked[0])
                if other.table == one.table and self.rules[one.table].same(other.after, one.after)
            ]
            for one in masked[1]
        ]
        # A reference to a record that was added and then deleted must not pass for a live one.
        gone = {key for _, key in actual.made_up} - {one.key for one in theirs}
        deleted = {one.key: f"{one.key} (deleted)" for one in ours if one.key in gone}
        best: dict[Json, Json] = {}
        most = -1
        for pairing in islice(_pairings(fits), _MOST_PAIRINGS):
            keys = deleted | _completed(pairing, ours, theirs)
            equal = self.count_equal(expected.changes, renamed(actual.changes, keys))
            if equal > most:
                best, most = keys, equal
            if most == len(expected.changes):
                break
        return best


def _masked(records: list[Change], side: ChangeSet) -> list[Change]:
    return renamed(records, dict.fromkeys((key for _, key in side.made_up), _ANY_KEY))


def _pairings(fits: list[list[int]]) -> Iterator[dict[int, int]]:
    """Each way to pair the records with distinct ones that they fit. Some may stay unpaired."""
    pending: list[tuple[int, dict[int, int]]] = [(0, {})]
    while pending:
        index, pairs = pending.pop()
        if index == len(fits):
            yield pairs
            continue
        taken = set(pairs.values())
        longer = [pairs | {index: one} for one in reversed(fits[index]) if one not in taken]
        pending += [(index + 1, one) for one in longer or [pairs]]


def _completed(pairs: dict[int, int], ours: list[Change], theirs: list[Change]) -> dict[Json, Json]:
    """The pairs as a mapping of keys.

    A record that fits none is paired with a spare one of its table, so that the reason for the
    failure can name the field that differs.
    """
    keys = {theirs[index].key: ours[other].key for index, other in pairs.items()}
    spare = [one for index, one in enumerate(ours) if index not in pairs.values()]
    taken = {one.key for one in ours}
    for record in theirs:
        if record.key not in keys:
            if other := next((one for one in spare if one.table == record.table), None):
                spare.remove(other)
                keys[record.key] = other.key
            elif record.key in taken:
                keys[record.key] = f"{record.key} (another)"
    return keys


def renamed(changes: Sequence[Change], keys: Mapping[Json, Json]) -> list[Change]:
    if all(old == new for old, new in keys.items()):
        return list(changes)
    return [
        Change(one.table, with_keys(one.key, keys), one.before, with_keys(one.after, keys))
        for one in changes
    ]


def with_keys(value: Json, keys: Mapping[Json, Json]) -> Json:
    """The value with each made-up key replaced. Such a key equals no other value in the data."""
    if isinstance(value, dict):
        return {keys.get(name, name): with_keys(item, keys) for name, item in value.items()}
    if isinstance(value, list):
        return [with_keys(item, keys) for item in value]
    return value if isinstance(value, bool) else keys.get(value, value)
