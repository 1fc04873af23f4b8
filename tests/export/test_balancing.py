from itertools import product
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from user_task_generation._export.balancing import balance


def error(sizes, shares, parts):
    totals = [0] * len(shares)
    for size, part in zip(sizes, parts, strict=True):
        totals[part] += size
    return sum((got - share * sum(sizes)) ** 2 for got, share in zip(totals, shares, strict=True))


@given(
    st.lists(st.integers(1, 300), min_size=3, max_size=6),
    st.sampled_from([(0.8, 0.2), (0.5, 0.5), (0.8, 0.1, 0.1), (0.5, 0.3, 0.2)]),
)
def test_no_deal_without_an_empty_part_is_nearer_to_the_shares(sizes, shares):
    deals = product(range(len(shares)), repeat=len(sizes))
    best = min(error(sizes, shares, deal) for deal in deals if len(set(deal)) == len(shares))
    found = balance(sizes, shares, Random(0))
    assert len(set(found)) == len(shares)
    assert error(sizes, shares, found) < best + 1e-6


def test_thousands_of_large_groups_meet_the_shares():
    sizes = [Random(n).randint(1, 5000) for n in range(2000)]
    parts = balance(sizes, (0.7, 0.2, 0.1), Random(0))
    assert error(sizes, (0.7, 0.2, 0.1), parts) ** 0.5 < sum(sizes) / 1000
