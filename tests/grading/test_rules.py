import json
from collections import Counter
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from user_task_generation._catalog.tool_names import safe_names
from user_task_generation._grading.matching import pair_in_any_order

LAUNCH, SAVE, QUIT = ("DemoLaunch", {}), ("Save", {}), ("Quit", {})
OPEN = ("Open", {"file": "a"})


def put(value):
    return ("Put", {"value": value})


def read(line):
    return ("Read", {"line": line})


def causes(result):
    return [(reason.code, reason.step, reason.argument, reason.call) for reason in result.reasons]


@pytest.mark.parametrize(
    ("steps", "calls"),
    [
        ([LAUNCH, OPEN, SAVE], [LAUNCH, OPEN, SAVE]),
        ([LAUNCH, OPEN, SAVE], [OPEN, SAVE]),
        ([LAUNCH, OPEN, SAVE], [OPEN, LAUNCH, SAVE, LAUNCH]),
        ([put(1), put(1)], [put(1), put(1)]),
        ([read(2), put(1)], [read(9), read(2), read(2), put(1), read(3)]),
        ([put(1), read(2)], [read(2), put(1), read(2)]),
        ([LAUNCH, OPEN, SAVE], [SAVE, ("Nope", {}), ("Open", {"file": 3}), OPEN, SAVE]),
        ([LAUNCH, QUIT, LAUNCH, OPEN], [QUIT, OPEN]),
        ([LAUNCH], []),
    ],
    ids="exact skips-implied implied-anywhere repeats extra-reads early-read refused "
    "implied-again nothing-needed".split(),
)
def test_what_costs_nothing(graded, steps, calls):
    result = graded(steps, calls)
    assert (result.passed, result.fault, result.reasons) == (True, None, ())


@pytest.mark.parametrize(
    ("steps", "calls", "expected"),
    [
        ([LAUNCH, read(2), put(1)], [put(1)], [("missing-step", 1, None, None)]),
        ([put(1), put(1)], [put(1)], [("missing-step", 1, None, None)]),
        ([put(1)], [put(1), put(1)], [("extra-call", None, None, 1)]),
        ([put(1), put(2)], [put(2), put(1)], [("out-of-order", 1, None, 0)]),
        ([put(1), read(2)], [read(2), put(1)], [("out-of-order", 1, None, 0)]),
        ([put(1), put(2)], [put(7), put(2)], [("wrong-value", 0, "value", 0)]),
        ([put(1), put(2), put(1)], [put(7), put(2), put(1)], [("wrong-value", 0, "value", 0)]),
        ([put(1)], [("Put", {"value": 1, "x": 2})], [("wrong-value", 0, "x", 0)]),
        ([put(1)], [("Put", {"value": 1, "x": None})], [("missing-step", 0, None, 0)]),
        ([put(1)], [("Put", '{"value": 1')], [("missing-step", 0, None, 0)]),
        ([put(1)], [("Put", [1])], [("missing-step", 0, None, 0)]),
        ([LAUNCH, OPEN, SAVE], [SAVE, OPEN], [("missing-step", 2, None, 0)]),
        ([LAUNCH, OPEN, QUIT], [QUIT, OPEN], [("missing-step", 1, None, 1)]),
    ],
)
def test_a_failure_names_its_step_value_and_call(graded, steps, calls, expected):
    result = graded(steps, calls)
    assert (result.passed, result.fault) == (False, "agent")
    assert causes(result) == expected


@pytest.mark.parametrize(
    ("wanted", "got", "same"),
    [
        (12, 12.0, True),
        ({"a": [12.0, {"b": 3}]}, {"a": [12, {"b": 3.0}]}, True),
        (10, 100, False),
        (1, True, False),
        ([False], [0], False),
        (12, "12", False),
        ("Lyon", "lyon", False),
        ([1, 2], [2, 1], False),
        (2**53 + 1, float(2**53), False),
        ("2026-03-04T09:30:00+00:00", "2026-03-04T09:30", True),
        ("2026-03-04T09:30:00Z", "2026-03-04T10:30:00+01:00", True),
        ("2026-03-04T09:30:00Z", "2026-03-04T09:30:00+01:00", False),
        ("2026-03-04T09:30:00Z", "2025-03-04T09:30:00Z", False),
        ("2026-03-04T09:30:17Z", "2026-03-04 09:30", True),
        ("2026-03-04", "2026-03-04T00:00", False),
        ("09:30", "09:30:00", True),
        ("09:30", "2000-01-02T09:30", False),
        ("2026-03-04T09:30|2026-03-04T10:00", "2026-03-04T09:30Z|2026-03-04T10:00:00Z", True),
        ("2026-03-04T09:30|2026-03-04T10:00", "2026-03-04T09:30", False),
        ("0001-01-01T00:00+05:00", "9999-12-31T23:59-05:00", False),
    ],
)
def test_values_are_compared_by_meaning(graded, wanted, got, same):
    assert graded([put(wanted)], [put(got)]).passed is same


def test_seconds_count_when_the_instruction_prints_them(graded):
    assert not graded([put("09:30:17")], [put("09:30")], "Put 09:30:17.").passed


def test_a_moment_without_an_offset_is_on_the_runs_clock(graded):
    manifest = {"kind": "tasks", "format_version": 1, "options": {"now": "2026-03-02T09:00+01:00"}}
    Path("tasks.jsonl.manifest").write_text(json.dumps(manifest))
    steps = [put("2026-03-04T09:30:00+01:00")]
    assert graded(steps, [put("2026-03-04T09:30")]).passed
    assert not graded(steps, [put("2026-03-04T09:30Z")]).passed


@pytest.mark.parametrize(
    ("wanted", "got", "passed"),
    [
        ({}, {"limit": None, "filter": None}, True),
        ({}, {"limit": 10}, True),
        ({}, {"limit": 11}, False),
        ({}, "", True),
        ({"limit": 3}, {"limit": None}, False),
        ({"limit": 3}, '{"limit": 3}', True),
        ({"filter": {}}, {"filter": {"tag": None}}, True),
    ],
)
def test_null_or_a_default_is_an_argument_left_out(graded, wanted, got, passed):
    assert graded([("Find", wanted)], [("Find", got)]).passed is passed


def test_steps_may_follow_the_order_in_which_the_user_gave_them(graded):
    steps = [put(0), put(1), put(2)]
    passing = {
        order
        for order in permutations(range(3))
        if graded(steps, list(map(put, order)), order=[1, 2, 0]).passed
    }
    assert passing == {(0, 1, 2), (1, 0, 2), (1, 2, 0)}


def test_identical_steps_may_be_given_in_another_order(graded):
    assert graded([put(1), put(1), put(2)], [put(1), put(2), put(1)], order=[1, 2, 0]).passed


def test_the_status_that_an_app_recorded_stands(graded):
    assert graded([put(1)], [(*put(2), "refused"), (*put(1), "success")]).passed
    assert not graded([put(1)], [put(1), (*SAVE, "ok")]).passed
    assert graded([put(1)], [(*put(1), "crashed")]).fault == "harness"


def test_a_task_that_its_own_steps_fail_is_not_held_against_the_agent(graded):
    result = graded([("Gone", {})], [("Gone", {})])
    assert (result.fault, result.reasons[0].code) == ("harness", "bad-ground-truth")


def _reads_between_writes(calls):
    counts = [Counter()]
    for name, arguments in calls:
        if name == "Put":
            counts.append(Counter())
        else:
            counts[-1][arguments["line"]] += 1
    return counts


# The fixture writes its files afresh for each example.
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    steps=st.lists(st.sampled_from([put(1), put(2), read(1), read(2)]), max_size=4),
    noise=st.lists(st.tuples(st.integers(0, 4), st.sampled_from([put(1), read(1), read(2)]))),
    lost=st.integers(0, 8),
)
def test_a_pass_is_every_step_in_order_and_no_other_change(graded, steps, noise, lost):
    calls = steps[:lost] + steps[lost + 1 :]
    for place, call in noise[:2]:
        calls.insert(place, call)
    wanted, made = (_reads_between_writes(side) for side in (steps, calls))
    in_order = all(one <= other for one, other in zip(wanted, made, strict=False))
    changes = [[one for one in side if one[0] == "Put"] for side in (steps, calls)]
    assert graded(steps, calls).passed is (in_order and changes[0] == changes[1])


@given(st.lists(st.lists(st.integers(0, 3), unique=True), min_size=4, max_size=4))
def test_pairing_in_any_order_pairs_as_many_as_can_be(fits):
    pairs = pair_in_any_order(dict(enumerate(fits)))
    best = max(sum(map(list.__contains__, fits, calls)) for calls in permutations(range(4)))
    assert len(set(pairs.values())) == len(pairs) == best
    assert all(call in fits[step] for step, call in pairs.items())


@given(st.lists(st.text("a._é", max_size=3) | st.text("ab", min_size=63, max_size=66), unique=True))
def test_safe_names_are_valid_distinct_and_free_of_order(names):
    safe = safe_names(names)
    assert safe == safe_names(names[::-1])
    assert len(set(safe.values())) == len(names)
    assert all(0 < len(one) <= 64 and one.isascii() and "." not in one for one in safe.values())
