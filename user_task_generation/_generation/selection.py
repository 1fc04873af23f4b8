"""The one serial part of a run: choosing compositions, refusing duplicates, numbering tasks."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate

import msgspec

from .._catalog.app import Catalog
from .._core.problems import TaskgenError
from .._core.seeding import stream
from .blocks import DraftOutcome, Encoded, Miss, Series

# A composition that fails this often in a row has, in practice, nothing new left.
MOST_MISSES = 1000
_TASKS_BETWEEN_REPORTS = 64
_DUPLICATE = Miss("duplicate", "its instructions repeat")


class Selection:
    """Iterating yields each task's id and record as JSON. The attributes count as it goes."""

    def __init__(
        self,
        catalog: Catalog,
        open_series: Callable[[Series], Iterator[DraftOutcome]],
        *,
        count: int,
        seed: int,
        allow_duplicates: bool,
        on_progress: Callable[[int, int], None] | None,
    ) -> None:
        self._catalog, self._open_series, self._count = catalog, open_series, count
        self._allow_duplicates, self._on_progress = allow_duplicates, on_progress
        self._random = stream(seed, catalog.definition.name, "compositions")
        self._retries: dict[str, Iterator[DraftOutcome]] = {}
        self._seen: set[int] = set()
        self.made = dict.fromkeys(catalog.compositions, 0)
        self.with_unstated = 0
        self.misses: Counter[str] = Counter()
        self.dry: dict[str, str] = {}

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        firsts: dict[str, tuple[Iterator[DraftOutcome], bytes]] = {}
        seen, made, number = self._seen, self.made, 0
        for name in self._order():
            if name not in firsts:
                start = msgspec.json.encode(f"{self._catalog.definition.name}_{name}_")[:-1]
                firsts[name] = self._open_series(Series(name, False)), start
            attempts, start = firsts[name]
            attempt = next(attempts)
            if isinstance(attempt, Miss) or attempt[0] in seen:
                if (retried := self._retry(name, attempt)) is None:
                    continue
                attempt = retried
            key, digest, record, has_unstated = attempt
            if not self._allow_duplicates:
                seen.add(key)
            number += 1
            made[name] += 1
            self.with_unstated += has_unstated
            task_id = b'%b%06d_%b"' % (start, number, digest.encode())
            yield task_id, b'{"id":%b,%b' % (task_id, record[1:])
            if number == self._count:
                break
            if self._on_progress and not number % _TASKS_BETWEEN_REPORTS:
                self._on_progress(number, number + self.misses.total())
        seen.clear()

    def _order(self) -> Iterator[str]:
        """Each composition once, and then those that are not dry, by weight."""
        compositions, dry, uniform = self._catalog.compositions, self.dry, self._random.random
        # By name, so that a formatter that sorts the file's keys changes no task.
        names = sorted(compositions)
        yield from sorted(names, key=lambda name: uniform())
        while live := [name for name in names if name not in dry]:
            *bounds, total = accumulate(compositions[name].weight for name in live)
            retired = len(dry)
            while len(dry) == retired:
                yield live[bisect(bounds, uniform() * total)]

    def _retry(self, name: str, first: DraftOutcome) -> Encoded | None:
        if name not in self._retries:
            self._retries[name] = self._open_series(Series(name, True))
        attempt, attempts = first, self._retries[name]
        for _ in range(MOST_MISSES):
            if not isinstance(attempt, Miss) and attempt[0] not in self._seen:
                return attempt
            miss = attempt if isinstance(attempt, Miss) else _DUPLICATE
            if miss.fatal:
                raise TaskgenError(f'in the composition "{name}", {miss.reason}')
            self.misses[miss.code] += 1
            attempt = next(attempts)
        self.dry[name] = miss.reason
        return None
