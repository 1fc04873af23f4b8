"""Asking workers for drafts: far enough ahead to keep them busy, and not much beyond the need."""

import pickle
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from math import ceil, fsum, sqrt

from .._core.problems import TaskgenError
from .blocks import Drafter, DraftOutcome, Series
from .remote import DraftJob, WorkerPool


class DraftFetcher:
    """Gives the attempts that `Drafter.series` would, for a run of `count` tasks.

    `chosen` has the compositions that the run draws from; by default, all of them.
    """

    def __init__(
        self, pool: WorkerPool, drafter: Drafter, count: int, chosen: Collection[str] = ()
    ) -> None:
        self._pool, self._drafter, self._count = pool, drafter, count
        chosen = chosen or drafter.shares
        total = fsum(drafter.shares[name] for name in chosen)
        self._shares = {name: drafter.shares[name] / total for name in chosen}
        self._started: dict[Series, _Prefetch] = {}
        # Such a run uses every composition, so the workers can start on them all.
        for name in chosen if count >= len(chosen) else ():
            series = Series(name, False)
            self._started[series] = _Prefetch(pool, drafter, series, 0, self._planned(series))

    def series(self, series: Series) -> Iterator[DraftOutcome]:
        pool, drafter, planned = self._pool, self._drafter, self._planned(series)
        yield from self._started.pop(series, None) or _Prefetch(pool, drafter, series, 0, planned)
        # Few more drafts may be needed, so finish the block here, where it can stop at any draft.
        block, done = divmod(planned, drafter.block_size(series.composition))
        yield from islice(drafter.block(series, block), done, None)
        yield from _Prefetch(pool, drafter, series, block + 1, sys.maxsize)

    def _planned(self, series: Series) -> int:
        """How many drafts to order at first: enough in about nine runs of ten, and no retries."""
        expected = self._count * self._shares[series.composition]
        return (
            0 if series.retries else min(self._count, max(1, int(expected + 1.5 * sqrt(expected))))
        )


class _Prefetch:
    """A series from the block `first` up to the draft `end`. The first job starts at once."""

    def __init__(
        self, pool: WorkerPool, drafter: Drafter, series: Series, first: int, end: int
    ) -> None:
        self._pool, self._series, self._end = pool, series, end
        self._size = drafter.block_size(series.composition)
        self._most_jobs = 1 + ceil(2 * pool.size * drafter.shares[series.composition])
        self._used = self._ordered = first
        self._waiting: deque[tuple[int, Callable[[], bytes]]] = deque()
        self._order_more()

    def __iter__(self) -> Iterator[DraftOutcome]:
        while self._waiting:
            span, result = self._waiting.popleft()
            attempts = pickle.loads(result())
            if isinstance(attempts, str):
                raise TaskgenError(f"a worker failed: {attempts}")
            yield from attempts
            self._used += span
            self._order_more()

    def _order_more(self) -> None:
        """Submit jobs, but no more blocks ahead than have been used: a composition may run dry."""
        ahead = max(1, self._used)
        span = max(1, min(self._pool.blocks_per_job, ahead // self._most_jobs))
        while len(self._waiting) < self._most_jobs and self._ordered + span <= self._used + ahead:
            most = min(span * self._size, self._end - self._ordered * self._size)
            if most <= 0:
                return
            job = DraftJob(self._series, range(self._ordered, self._ordered + span), most)
            self._waiting.append((span, self._pool.submit(job)))
            self._ordered += span
