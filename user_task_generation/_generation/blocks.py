"""Drafts in seeded blocks, the unit of work that any process can do alone.

Each composition has two endless series of blocks: one for a task's first attempt, and one for
the attempts after a duplicate, so that a duplicate does not shift the tasks that follow it.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from hashlib import sha1
from itertools import chain, count
from math import fsum
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import msgspec

from .._catalog.app import Catalog
from .._core.seeding import fingerprint
from .context import DraftContext, Redraw
from .filling import BrokenGenerator
from .plan import Plan, TaskDraft
from .settings import Settings

if TYPE_CHECKING:
    from .scenarios.sampler import Sampler

# The instruction's fingerprint, the content hash, the draft as JSON, whether a value is unstated,
# and whether it lost a required step but no value. A plain tuple, because a million of them cross
# between processes.
Encoded: TypeAlias = tuple[int, str, bytes, bool, bool]


class Miss(NamedTuple):
    code: str
    reason: str
    fatal: bool = False


DraftOutcome: TypeAlias = Encoded | Miss

# Blocks shrink with a composition's share, so that one block of each fits in a few megabytes.
_DRAFTS_IN_A_ROUND = 8192
_SMALLEST, _LARGEST = 8, 512
# A draft from data takes milliseconds, and a run waits for a worker's whole block.
_LARGEST_WITH_DATA = 32


class Series(NamedTuple):
    composition: str
    retries: bool


class Drafter:
    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog, self._settings = catalog, settings
        self._offers_finish = catalog.offers_finish
        self._plans: dict[str, Plan] = {}
        self._implied = {name for name, one in catalog.operations.items() if one.implied}
        total = fsum(composition.weight for composition in catalog.compositions.values())
        self.shares = {name: one.weight / total for name, one in catalog.compositions.items()}

    def block_size(self, composition: str) -> int:
        largest = _LARGEST_WITH_DATA if self._catalog.data else _LARGEST
        return min(largest, max(_SMALLEST, int(_DRAFTS_IN_A_ROUND * self.shares[composition])))

    def series(self, series: Series) -> Iterator[DraftOutcome]:
        return chain.from_iterable(self.block(series, number) for number in count())

    @cached_property
    def _sampler(self) -> "Sampler":
        from .scenarios.sampler import Sampler

        return Sampler(self._catalog, self._settings)

    def _drafting(self, name: str) -> Callable[[DraftContext], TaskDraft]:
        catalog = self._catalog
        if catalog.data:
            return partial(self._sampler.draft, name)
        if name not in self._plans:
            self._plans[name] = Plan(
                catalog.definition.name,
                catalog.compositions[name],
                self._settings,
                offers_finish=self._offers_finish,
            )
        return self._plans[name].draft

    def block(self, series: Series, number: int) -> Iterator[DraftOutcome]:
        name, settings, app_name = series.composition, self._settings, self._catalog.definition.name
        draft_one, encode = self._drafting(name), msgspec.json.Encoder().encode
        context = DraftContext(settings.now, settings.seed, app_name, *series, number)
        for _ in range(self.block_size(name)):
            try:
                draft = draft_one(context)
            except Redraw as redraw:
                yield Miss(redraw.code, str(redraw), isinstance(redraw, BrokenGenerator))
            else:
                record = encode(draft)
                digest = sha1(record).hexdigest()[:16]
                has_unstated, lost_a_step = bool(draft.unstated), False
                for index in () if has_unstated else draft.dropped_steps:
                    lost_a_step |= draft.steps[index].primitive_operation not in self._implied
                yield fingerprint(draft.instruction), digest, record, has_unstated, lost_a_step
