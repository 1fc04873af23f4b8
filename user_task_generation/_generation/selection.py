"""The one serial part of a run: choosing compositions, refusing duplicates, numbering tasks."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import accumulate

import msgspec

from .._catalog.app import Catalog
from .._core.notices import notice
from .._core.problems import TaskgenError
from .._core.seeding import stream
from .blocks import DraftOutcome, Encoded, Miss, Series
from .refusals import DEFAULT_REFUSAL_SHARE, RefusalQuota

# A composition that fails this often in a row has, in practice, nothing new left.
MOST_MISSES = 1000
# A draft from data costs a hundred times as much, and has already been drawn again many times.
_MOST_MISSES_WITH_DATA = 200
_TASKS_BETWEEN_REPORTS = 64
_DUPLICATE = Miss("duplicate", "its instructions repeat")
_ONLY_REFUSALS = "only refusals are left, and --max-refusal-share allows no more"


class _KindField(msgspec.Struct, gc=False):
    kind: str = "change"


_decode_kind = msgspec.json.Decoder(_KindField).decode


class Selection:
    """Iterating yields each task's id and record as JSON. The attributes count as it goes.

    Args:
        names: the compositions to draw from; by default, all.
    """

    def __init__(
        self,
        catalog: Catalog,
        open_series: Callable[[Series], Iterator[DraftOutcome]],
        *,
        count: int,
        seed: int,
        allow_duplicates: bool,
        on_progress: Callable[[int, int], None] | None,
        names: Collection[str] | None = None,
        refusal_share: float = DEFAULT_REFUSAL_SHARE,
    ) -> None:
        # By name, so that a formatter that sorts the file's keys changes no task.
        self._names = sorted(catalog.compositions if names is None else names)
        self._quota = RefusalQuota(refusal_share)
        self._catalog, self._open_series, self._count = catalog, open_series, count
        self._allow_duplicates, self._on_progress = allow_duplicates, on_progress
        self._random = stream(seed, catalog.definition.name, "compositions")
        self._retries: dict[str, Iterator[DraftOutcome]] = {}
        self._seen: set[int] = set()
        self.made = dict.fromkeys(catalog.compositions, 0)
        self.with_unstated = self.with_lost_step = 0
        self.kinds: Counter[str] = Counter()
        self.misses: Counter[str] = Counter()
        self.dry: dict[str, str] = {}

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        app_name, seen, made = self._catalog.definition.name, self._seen, self.made
        starts = {name: msgspec.json.encode(f"{app_name}_{name}_")[:-1] for name in made}
        drafts = self._new_drafts()
        if self._catalog.offers_finish:
            drafts = self._within_quota(drafts)
        for number, (name, (key, digest, record, has_unstated, lost_a_step)) in enumerate(
            drafts, 1
        ):
            if not self._allow_duplicates:
                seen.add(key)
            made[name] += 1
            self.with_unstated += has_unstated
            self.with_lost_step += lost_a_step
            task_id = b'%b%06d_%b"' % (starts[name], number, digest.encode())
            yield task_id, b'{"id":%b,%b' % (task_id, record[1:])
            if number == self._count:
                break
            if self._on_progress and not number % _TASKS_BETWEEN_REPORTS:
                self._on_progress(number, number + self.misses.total())
        seen.clear()

    def _new_drafts(self) -> Iterator[tuple[str, Encoded]]:
        firsts: dict[str, Iterator[DraftOutcome]] = {}
        seen = self._seen
        for name in self._order():
            if name not in firsts:
                firsts[name] = self._open_series(Series(name, False))
            attempt = next(firsts[name])
            if not isinstance(attempt, Miss) and attempt[0] not in seen:
                yield name, attempt
            elif retried := self._retry(name, attempt):
                yield name, retried

    def _within_quota(self, drafts: Iterator[tuple[str, Encoded]]) -> Iterator[tuple[str, Encoded]]:
        """Passes over the refusals that there is no room for, and counts the kinds."""
        quota, kinds, passed_over = self._quota, self.kinds, 0
        for name, draft in drafts:
            kind = _decode_kind(draft[2]).kind
            if kind != "refusal" or quota.has_room(kinds):
                passed_over = 0
                kinds[kind] += 1
                yield name, draft
            else:
                passed_over += 1
                self.misses["refusal-share"] += 1
                if not self.made[name]:
                    quota.hold(name, draft)
            if passed_over == MOST_MISSES:
                if kinds or not quota.share:
                    self.dry |= {one: _ONLY_REFUSALS for one in self._names if one not in self.dry}
                    break
                notice("every task is a refusal, so their share has no limit")
                quota.share = 1
            while quota.waiting and quota.has_room(kinds):
                yield from self._released()
        # Even a run too short to have room for them shows each composition once.
        while quota.waiting:
            yield from self._released()

    def _released(self) -> Iterator[tuple[str, Encoded]]:
        name, draft = self._quota.release()
        if not self.made[name] and draft[0] not in self._seen:
            self.kinds["refusal"] += 1
            yield name, draft

    def _order(self) -> Iterator[str]:
        """Each composition once, and then those that are not dry, by weight."""
        compositions, dry, uniform = self._catalog.compositions, self.dry, self._random.random
        names = self._names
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
        most = min(MOST_MISSES, _MOST_MISSES_WITH_DATA) if self._catalog.data else MOST_MISSES
        for _ in range(most):
            if not isinstance(attempt, Miss) and attempt[0] not in self._seen:
                return attempt
            miss = attempt if isinstance(attempt, Miss) else _DUPLICATE
            if miss.fatal:
                raise TaskgenError(f'in the composition "{name}", {miss.reason}')
            self.misses[miss.code] += 1
            attempt = next(attempts)
        self.dry[name] = miss.reason
        return None
