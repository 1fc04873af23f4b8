"""Counting and sampling a stream of any length in bounded memory."""

import heapq
from collections import Counter
from collections.abc import Hashable
from typing import Generic, TypeVar

from msgspec import Struct

from .._core.seeding import derive_seed, fingerprint

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Estimate(Struct, frozen=True):
    count: int
    exact: bool

    def __str__(self) -> str:
        return f"{self.count:,}" if self.exact else f"about {round(self.count, -3):,}"


class Distinct:
    """Counts different texts. Past its capacity, it estimates from a sample of their hashes."""

    def __init__(self, capacity: int = 2**17) -> None:
        self._capacity = capacity
        self._hashes: set[int] = set()
        # A hash is kept if none of these bits is set in it.
        self._mask = 0

    def add(self, text: str) -> None:
        if not (hashed := fingerprint(text)) & self._mask:
            self._hashes.add(hashed)
            if len(self._hashes) > self._capacity:
                self._mask = self._mask * 2 + 1
                self._hashes = {one for one in self._hashes if not one & self._mask}

    @property
    def exact(self) -> bool:
        return not self._mask

    def __len__(self) -> int:
        return len(self._hashes) * (self._mask + 1)

    def estimate(self, most: int) -> Estimate:
        """The count, capped at `most`, which is the number of texts that were added."""
        return Estimate(min(len(self), most), self.exact)

    def shared_with(self, other: "Distinct") -> int:
        return len(self._hashes & other._hashes) * (max(self._mask, other._mask) + 1)


class Frequent(Generic[K]):
    """Counters of texts under many keys, which share one budget.

    Past the budget, the largest counters forget their rarest texts. Their keys are then in
    `thinned`, and their counts are lower bounds.
    """

    def __init__(self, budget: int = 200_000) -> None:
        self._budget, self._size = budget, 0
        self.counters: dict[K, Counter[str]] = {}
        self.totals: Counter[K] = Counter()
        self.thinned: set[K] = set()

    def add(self, key: K, text: str) -> None:
        counter = self.counters.get(key)
        if counter is None:
            counter = self.counters[key] = Counter()
        seen = counter.get(text, 0)
        counter[text] = seen + 1
        self.totals[key] += 1
        if not seen:
            self._size += 1
            if self._size > self._budget:
                self._thin()

    def _thin(self) -> None:
        # Two at least, so that thinning never makes an argument seem to have one value.
        keep = max(2, self._budget // 2 // len(self.counters))
        for key, counter in self.counters.items():
            if len(counter) > keep:
                self.counters[key] = Counter(dict(counter.most_common(keep)))
                self.thinned.add(key)
        self._size = sum(map(len, self.counters.values()))
        self._budget = max(self._budget, 2 * self._size)


class Sample(Generic[T]):
    """The items whose names hash highest under a seed: a uniform sample, in any input order."""

    def __init__(self, size: int, seed: int) -> None:
        self._size, self._seed = size, seed
        self._heap: list[tuple[int, int, T]] = []
        self._offered = 0

    def offer(self, name: str, item: T) -> None:
        self._offered += 1
        entry = (derive_seed(self._seed, "sample", name), self._offered, item)
        if len(self._heap) < self._size:
            heapq.heappush(self._heap, entry)
        else:
            heapq.heappushpop(self._heap, entry)

    def items(self) -> list[T]:
        """The sampled items. Any prefix of the list is also a uniform sample."""
        return [item for _, _, item in sorted(self._heap, reverse=True)]
