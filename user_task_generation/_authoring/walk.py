"""Searching for new chains, each built around the operation that has been used least."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple, TypeAlias

from .._catalog.app import Catalog
from .._catalog.model import Operation
from .chain import Chain, needs_mapping
from .flaws import Flaws, opens

# A search for one operation at one length gives up after either of these.
MOST_MOVES = 20_000
MOST_REJECTIONS = 12
# How many flaws a chain may have, and the moves spent on that, before more are allowed.
_FLAW_LIMITS = ((0, 400), (1, 400), (math.inf, MOST_MOVES))

# States that hold, and (as 1-tuples) kinds of entity that exist.
_Facts: TypeAlias = frozenset[str | tuple[str | None]]


class _Search(NamedTuple):
    target: Operation
    length: int
    flaws: float
    moves: int


class ChainSearch:
    """Iterating yields every new chain that `works`, until none can be found."""

    def __init__(
        self, catalog: Catalog, lengths: range, random: Random, works: Callable[[Chain], bool]
    ) -> None:
        self._operations = list(catalog.operations.values())
        self._lengths, self._random, self._works = lengths, random, works
        self._taken = {
            tuple(step.operation.name for step in composition.steps)
            for composition in catalog.compositions.values()
        }
        self._broken: set[tuple[str, ...]] = set()
        self._failures: Counter[str] = Counter()
        self._needs = {one.name: _needs(one) for one in self._operations}
        self._gives = {one.name: _gives(one) for one in self._operations}
        self._openers = {one.name for one in self._operations if opens(one)}
        self._flaws = Flaws(catalog)
        self._reachable: dict[tuple[_Facts, _Facts, int, bool], bool] = {}
        launches = [one for one in self._operations if one.launch]
        # With no state to say which steps need the app open, all of them do.
        self._must_launch = bool(launches) and not any(one.provides for one in launches)
        self._moves = 0
        self._new_uses: Counter[str] = Counter()
        self.uses = Counter(name for names in self._taken for name in names)
        self.gave_up = False

    def __iter__(self) -> Iterator[Chain]:
        searches = {
            one.name: [_Search(one, size, *rule) for rule in _FLAW_LIMITS for size in self._lengths]
            for one in self._operations
        }
        while names := [name for name, left in searches.items() if left]:
            left = searches[min(names, key=lambda name: (self.uses[name], self._random.random()))]
            search = self._random.choice([one for one in left if one.flaws == left[0].flaws])
            if chain := self._find(search):
                self._taken.add(chain.names)
                self.uses.update(chain.names)
                self._new_uses.update(chain.names)
                yield chain
            else:
                left.remove(search)

    def _find(self, search: _Search) -> Chain | None:
        is_last_resort = search.flaws == math.inf
        for _ in range(MOST_REJECTIONS):
            self._moves = 0
            chain = self._extend(Chain(), search, search.flaws)
            self.gave_up |= is_last_resort and self._moves > search.moves
            if chain is None or self._works(chain):
                return chain
            self._record_failure(chain)
        self.gave_up |= is_last_resort
        return None

    def _record_failure(self, chain: Chain) -> None:
        """Record the first step that fails, so that later chains avoid its operation."""
        start = Chain()
        for operation in chain.operations:
            start = start.then(operation) or chain
            if len(start.operations) == len(chain.operations) or not self._works(start):
                break
        self._broken.add(start.names)
        self._failures[start.names[-1]] += 1

    def _extend(self, chain: Chain, search: _Search, spare_flaws: float) -> Chain | None:
        names, target, left = chain.names, search.target, search.length - len(chain.operations)
        self._moves += 1
        if names in self._broken or self._moves > search.moves:
            return None
        if target.name not in names and not self._can_reach(chain, target, left, spare_flaws):
            return None
        if not left:
            is_idle = all(one.implied or one.launch for one in chain.operations)
            return None if is_idle or names in self._taken else chain
        options = self._operations if left > 1 or target.name in names else [target]
        judged = [
            (one, flaws)
            for one in options
            if self._may_follow(chain, one)
            and (flaws := self._flaws.of_step(chain, one, is_last=left == 1)) <= spare_flaws
        ]
        for operation, flaws in sorted(judged, key=lambda pair: self._rank(chain, target, *pair)):
            longer = chain.then(operation)
            if longer and (found := self._extend(longer, search, spare_flaws - flaws)):
                return found
        return None

    def _may_follow(self, chain: Chain, operation: Operation) -> bool:
        if not chain.states.issuperset(operation.requires):
            return False
        if not chain.operations:
            return operation.launch or not self._must_launch
        return not operation.launch and operation is not chain.operations[-1]

    def _rank(
        self, chain: Chain, target: Operation, operation: Operation, flaws: int
    ) -> tuple[float, ...]:
        """A sort key for the next step. Best are those without flaws, unused, and related."""
        name, arguments = operation.name, operation.arguments.values()
        steps = [one for one in chain.operations if not one.launch]
        follows = any(chain.available(one.acts_on, operation) for one in arguments) or any(
            state in operation.requires for one in steps[-1:] for state in one.provides
        )
        leads = not steps and _leads_to(operation, target)
        return (
            self._failures[name] if operation is not target else 0,
            flaws,
            not (opens(operation) and (operation is target or leads)),
            not operation.launch,
            self.uses[name] > 0,
            not (follows or leads),
            # Only new uses count, or the least-used opening step would start every new chain.
            self._new_uses[name],
            self._random.random(),
        )

    def _can_reach(self, chain: Chain, target: Operation, left: int, spare_flaws: float) -> bool:
        """Whether the target might fit in the `left` remaining steps. False is certain."""
        may_open = spare_flaws > 0 or all(one.launch for one in chain.operations)
        if not left or (target.launch and chain.operations) or (opens(target) and not may_open):
            return False
        facts = chain.states | {(one.kind,) for one in chain.entities if not one.deleted}
        return self._can_provide(self._needs[target.name] - facts, facts, left - 1, may_open)

    def _can_provide(self, missing: _Facts, facts: _Facts, steps: int, may_open: bool) -> bool:
        if not missing or not steps:
            return not missing
        key = (missing, facts, steps, may_open)
        if key not in self._reachable:
            self._moves += 1
            # Backwards: the last of the steps gives something that is missing.
            self._reachable[key] = self._moves > MOST_MOVES or any(
                self._can_provide(
                    (missing - gives | self._needs[name]) - facts, facts, steps - 1, may_open
                )
                for name, gives in self._gives.items()
                if not gives.isdisjoint(missing) and (may_open or name not in self._openers)
            )
        return self._reachable[key]


def _leads_to(first: Operation, target: Operation) -> bool:
    """Whether `first` creates what the target uses, or provides a state that it removes."""
    made = {one.creates for one in first.arguments.values() if one.creates}
    if first is target:
        return bool(made)
    return any(one.uses in made for one in target.arguments.values()) or (
        not target.requires and not target.provides and bool({*first.provides} & {*target.removes})
    )


def _needs(operation: Operation) -> _Facts:
    kinds = [(one.acts_on,) for one in operation.arguments.values() if needs_mapping(one)]
    return frozenset([*operation.requires, *kinds])


def _gives(operation: Operation) -> _Facts:
    named = [one.creates or one.uses for one in operation.arguments.values() if one.source]
    return frozenset([*operation.provides, *((kind,) for kind in named if kind)])
