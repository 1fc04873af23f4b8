"""Grouping the compositions whose tasks share a sequence of operations.

A split by composition keeps each group whole, so no sequence is in two parts.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeAlias

from .._core.seeding import derive_seed
from .._core.task import Task
from .manifest import CompositionGroup
from .scratch import scratch_database

# A domain and a composition's id.
_Key: TypeAlias = tuple[str, str]
# How many of its sequences a stored group lists, to be linked with the groups of other files.
_LISTED_SEQUENCES = 32


class CompositionLinks:
    """Which compositions are linked so far. The sequences are kept on disk."""

    def __init__(self, database: sqlite3.Connection) -> None:
        database.execute("CREATE TABLE sequences (hash INTEGER PRIMARY KEY, domain, composition)")
        self._database = database
        self._parents: dict[_Key, _Key] = {}
        self._add_operations = lru_cache(maxsize=4096)(self._add_new_operations)

    def add_tasks(self, tasks: Iterable[Task]) -> Counter[_Key]:
        """Link the tasks' compositions, and count the tasks of each."""
        counts: Counter[_Key] = Counter()
        for task in tasks:
            key = task.domain, task.composition
            counts[key] += 1
            # A refusal stops after the look-ups, which most compositions of an app start with.
            if task.steps and task.kind != "refusal":
                self._add_operations(key, tuple(step.primitive_operation for step in task.steps))
        return counts

    def add_groups(self, groups: Iterable[CompositionGroup]) -> Counter[_Key]:
        """The same, from the groups that a manifest stores."""
        counts: Counter[_Key] = Counter()
        for group in groups:
            for domain, composition, tasks in group.compositions:
                counts[domain, composition] = tasks
                self._link((domain, composition), group.compositions[0][:2])
            for sequence in group.sequences if group.compositions else ():
                self._add_sequence(group.compositions[0][:2], sequence)
        return counts

    def groups(self, counts: Counter[_Key]) -> list[CompositionGroup]:
        """The groups of these compositions, in an order that does not depend on the tasks'."""
        members: dict[_Key, list[tuple[str, str, int]]] = {}
        for key in sorted(counts):
            members.setdefault(self._root(key), []).append((*key, counts[key]))
        sequences: dict[_Key, list[int]] = {}
        for sequence, *owner in self._database.execute("SELECT * FROM sequences ORDER BY hash"):
            listed = sequences.setdefault(self._root(tuple(owner)), [])
            if len(listed) < _LISTED_SEQUENCES:
                listed.append(sequence)
        return [
            CompositionGroup(tuple(group), tuple(sequences.get(root, ())))
            for root, group in members.items()
        ]

    def _add_new_operations(self, key: _Key, operations: tuple[str, ...]) -> None:
        # Cut to 48 bits, which any JSON reader holds exactly.
        self._add_sequence(key, derive_seed(*operations) >> 15)

    def _add_sequence(self, key: _Key, sequence: int) -> None:
        self._database.execute("INSERT OR IGNORE INTO sequences VALUES (?, ?, ?)", (sequence, *key))
        query = "SELECT domain, composition FROM sequences WHERE hash = ?"
        self._link(key, self._database.execute(query, (sequence,)).fetchone())

    def _link(self, one: _Key, other: _Key) -> None:
        first, second = sorted([self._root(one), self._root(other)])
        if first != second:
            self._parents[second] = first

    def _root(self, key: _Key) -> _Key:
        while (parent := self._parents.get(key)) is not None:
            self._parents[key] = key = self._parents.get(parent, parent)
        return key


@contextmanager
def composition_links() -> Iterator[CompositionLinks]:
    with scratch_database() as database:
        yield CompositionLinks(database)


def composition_groups(tasks: Iterable[Task]) -> list[CompositionGroup]:
    """The groups of one file's tasks, for the manifest of their transcripts."""
    with composition_links() as links:
        return links.groups(links.add_tasks(tasks))
