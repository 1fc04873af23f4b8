"""Assigning groups of given sizes to parts, so that each part comes close to its share."""

import re
from collections.abc import Sequence
from itertools import combinations
from random import Random

# Larger totals are counted in coarser units, which bounds time and memory.
_RESOLUTION = 50_000
# With three parts or more, a deal can be stuck where no two parts can improve. Few groups make
# that likely, and also make it cheap to start again.
_FEW_GROUPS, _RESTARTS = 30, 20


def balance(sizes: Sequence[int], shares: Sequence[float], random: Random) -> list[int]:
    """Each group's part, as an index into `shares`. No part is empty if there are enough groups.

    The sum of the squared errors is the least possible for two parts, and nearly so for more.
    `random` chooses among deals that are equally good.
    """
    unit = max(1, sum(sizes) // _RESOLUTION)
    sizes = [max(1, round(size / unit)) for size in sizes]
    targets = [share / sum(shares) * sum(sizes) for share in shares]

    def error(parts: list[list[int]]) -> float:
        totals = (sum(sizes[group] for group in part) for part in parts)
        return sum((total - target) ** 2 for total, target in zip(totals, targets, strict=True))

    tries = _RESTARTS if len(shares) > 2 and len(sizes) <= _FEW_GROUPS else 1
    best = min((_deal(sizes, targets, random) for _ in range(tries)), key=error)
    part_of = {group: index for index, part in enumerate(best) for group in part}
    return [part_of[group] for group in range(len(sizes))]


def _deal(sizes: Sequence[int], targets: list[float], random: Random) -> list[list[int]]:
    """Deal the groups in a random order, then divide each pair of parts anew while that helps."""
    parts: list[list[int]] = [[] for _ in targets]
    lacking = list(targets)
    for group in sorted(range(len(sizes)), key=lambda _: random.random()):
        index = max(range(len(parts)), key=lambda at: (not parts[at], lacking[at]))
        parts[index].append(group)
        lacking[index] -= sizes[group]
    improved = True
    while improved:
        improved = False
        for one, other in combinations(range(len(parts)), 2):
            if not (parts[one] and parts[other]) or abs(lacking[one] - lacking[other]) <= 1:
                continue
            held = sum(sizes[group] for group in parts[one])
            wanted = held + (lacking[one] - lacking[other]) / 2
            pool = sorted(parts[one] + parts[other], key=lambda _: random.random())
            chosen = _nearest_subset(pool, sizes, wanted)
            gained = sum(sizes[group] for group in chosen) - held
            if abs(held + gained - wanted) < abs(held - wanted) - 1e-6:
                parts[one], parts[other] = sorted(chosen), sorted(set(pool) - chosen)
                lacking[one] -= gained
                lacking[other] += gained
                improved = True
    return parts


def _nearest_subset(pool: list[int], sizes: Sequence[int], wanted: float) -> set[int]:
    """Some of the groups, but not none or all, whose total size is nearest to `wanted`."""
    whole = sum(sizes[group] for group in pool)
    ideal = min(max(round(wanted), 1), whole - 1)
    # Bit n of `reachable` is set if some subset totals n. `last_group[n]` completes that subset.
    reachable, last_group = 1, {}
    for group in pool:
        fresh = (reachable << sizes[group]) & ~reachable
        reachable |= fresh
        lowest = max((fresh & -fresh).bit_length() - 1, 0)
        for bit in re.finditer("1", f"{fresh >> lowest:b}"[::-1]):
            last_group[lowest + bit.start()] = group
        if ideal in last_group:
            break
    total = min((one for one in last_group if one < whole), key=lambda one: abs(one - wanted))
    chosen = set()
    while total:
        chosen.add(last_group[total])
        total -= sizes[last_group[total]]
    return chosen
