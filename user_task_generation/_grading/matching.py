"""Pairing the steps that a task needs with the calls that were made."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from .ordering import StepOrder

_MOST_PAIRINGS = 512
# For each step, the calls that would do for it, in the order in which they were made.
Fits: TypeAlias = Mapping[int, Sequence[int]]


def pair_in_order(fits: Fits, order: StepOrder) -> dict[int, int]:
    """Each step's call, such that the calls keep the order that the steps must."""
    own = list(fits)

    def earliest(steps: list[int]) -> dict[int, int]:
        pairs: dict[int, int] = {}
        for step in steps:
            after = max((call for one, call in pairs.items() if order(one, step)), default=-1)
            taken = set(pairs.values())
            call = next((call for call in fits[step] if call > after and call not in taken), None)
            if call is not None:
                pairs[step] = call
        return pairs

    pairs = earliest(own)
    if len(pairs) == len(own):
        return pairs
    if all(fits.values()) and (complete := _search(fits, order)):
        return complete
    # Of two identical steps, either may be the one that a call belongs to. The pairing that
    # leaves the fewest steps over blames the right ones.
    theirs = [step for step in order.given if step in fits]
    chains = [_longest_chain(steps, fits) for steps in (own, theirs)]
    return max(pairs, earliest(theirs), *chains, key=len)


def _search(fits: Fits, order: StepOrder) -> dict[int, int] | None:
    """A call for every step, where one call would do for steps of several items."""
    steps_for: dict[int, list[int]] = {}
    for step, calls in fits.items():
        for call in calls:
            steps_for.setdefault(call, []).append(step)
    if all(len(steps) == 1 for steps in steps_for.values()):
        return None
    earlier = {step: {one for one in fits if order(one, step)} for step in fits}
    pairings: list[dict[int, int]] = [{}]
    for call, steps in sorted(steps_for.items()):
        following: dict[frozenset[int], dict[int, int]] = {}
        for pairs in pairings:
            ready = [step for step in steps if step not in pairs and earlier[step] <= pairs.keys()]
            # To use a call is never worse than to leave it.
            for longer in [pairs | {step: call} for step in ready] or [pairs]:
                following.setdefault(frozenset(longer), longer)
        pairings = sorted(following.values(), key=len, reverse=True)[:_MOST_PAIRINGS]
    return pairings[0] if len(pairings[0]) == len(fits) else None


def _longest_chain(steps: list[int], fits: Fits) -> dict[int, int]:
    """The most pairs that keep these steps, and their calls, in order."""
    # For each length, the chain that ends at the earliest call.
    chains: list[tuple[tuple[int, int], ...]] = [()]
    for step in steps:
        for call in reversed(fits[step]):
            length = bisect_left(chains, call, 1, key=lambda chain: chain[-1][1])
            if length == len(chains) or call < chains[length][-1][1]:
                chains[length : length + 1] = [(*chains[length - 1], (step, call))]
    return dict(chains[-1])


def pair_in_any_order(fits: Fits) -> dict[int, int]:
    """As many pairs as can be made: a call that two steps accept goes to the one that needs it."""
    pairs: dict[int, int] = {}
    holders: dict[int, int] = {}
    for first in fits:
        reached_from: dict[int, int] = {}
        steps, free = [first], None
        while steps and free is None:
            step = steps.pop()
            for call in fits[step]:
                if call not in reached_from:
                    reached_from[call] = step
                    if call not in holders:
                        free = call
                        break
                    steps.append(holders[call])
        while free is not None:
            step = holders[free] = reached_from[free]
            pairs[step], free = free, pairs.get(step)
    return pairs
