"""Targets, and which steps may swap."""

import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.apps import composition, operation, write_app
from support.bfcl import write_lines

from user_task_generation import grade, validate


def _op(argument=None, **keys):
    kinds = {key: keys.pop(key) for key in ("creates", "uses") if key in keys}
    arguments = [{"name": argument, "schema": {}, **kinds}] if argument else []
    return operation("So.", arguments=arguments, **keys)


APP = {
    "Sheet": _op("name", uses="sheet", read_only=True, selects="sheet", within=[]),
    "Add": _op("title", creates="sheet", selects="sheet", within=[]),
    "Next": _op(read_only=True, selects="sheet", within="sheet"),
    "Cell": _op("cell", read_only=True, selects="range", within="sheet"),
    "Row": _op("row", read_only=True, selects="range", within="sheet"),
    "Bold": _op(),
    "Put": _op("value", within="sheet"),
    "Save": _op(within=[]),
    "Look": _op("cell", read_only=True),
    "Help": _op("topic", read_only=True, within=[]),
    "Find": _op("text", read_only=True, within=[], provides="results"),
    "Quote": _op("ticker", read_only=True, within=[], removes="results"),
    "Page": _op("n", read_only=True, selects={"page": "n | int"}, within=[]),
    "Turn": _op(read_only=True, selects={"page": "page + 1"}, within="page"),
    "Return": _op(read_only=True, selects={"page": "previous.page"}, within="page"),
    "Panel": _op("name", implied=True, selects="panel", within=[]),
    "Track": _op("name", uses="sheet", read_only=True, selects="sheet", within=[]),
    "Zoom": _op("level", read_only=True, selects={"page": "1"}, within=[]),
    "Open": _op("x", read_only=True, selects={"page": "page if x == 'file' else x"}, within="page"),
    "Play": _op(read_only=True, selects={"page": "1"}, within=[], provides="playing"),
    "Pick": _op("n", read_only=True, within=[], requires="results"),
}


def parse(plan):
    """ "Sheet:a Bold" as calls."""
    calls = []
    for name, _, value in (word.partition(":") for word in plan.split()):
        calls.append((name, {one["name"]: value for one in APP[name]["arguments"]}))
    return calls


@pytest.fixture(scope="module")
def grades(tmp_path_factory):
    folder = tmp_path_factory.mktemp("targets")
    primitives, _ = write_app(APP, {"any": composition("Save")}, folder=folder)

    def run(reference, attempts, any_order=()):
        steps = [
            {"primitive_operation": name, "instruction": "So.", "arguments": arguments}
            for name, arguments in parse(reference)
        ]
        task = {"id": "t", "instruction": "So.", "domain": "demo", "composition": "any"}
        task |= {"steps": steps, "dropped_steps": [], "unstated": [], "any_order": any_order}
        lines = [
            {
                "task_id": "t",
                "trial": n,
                "calls": [{"name": a, "arguments": b} for a, b in parse(plan)],
            }
            for n, plan in enumerate(attempts)
        ]
        path = write_lines(folder / "tasks.jsonl", [task])
        return list(grade(path, lines, primitive_operation=primitives))

    return run


@pytest.mark.parametrize(
    ("reference", "passing", "failing"),
    [
        (
            "Sheet:a Put:1",
            ["Sheet:a Sheet:x Sheet:a Put:1", "Sheet:a Put:1 Sheet:x", "Sheet:a Cell:z Put:1"],
            ["Sheet:a Sheet:x Put:1", "Sheet:a Next Put:1", "Put:1 Sheet:a"],
        ),
        ("Put:1", ["Put:1 Sheet:x"], ["Sheet:x Put:1"]),
        ("Add:a Put:1", ["Add:a Sheet:x Sheet:a Put:1"], ["Add:a Sheet:x Put:1"]),
        (
            "Sheet:a Cell:3 Bold",
            ["Sheet:a Cell:3 Sheet:x Cell:9 Sheet:a Bold", "Sheet:a Cell:3 Row:3 Cell:3 Bold"],
            ["Sheet:a Sheet:x Cell:3 Sheet:a Bold", "Sheet:a Cell:3 Row:3 Bold"],
        ),
        (
            "Sheet:a Next Put:1",
            ["Sheet:a Next Next Sheet:a Next Put:1"],
            ["Sheet:a Next Next Put:1", "Sheet:a Sheet:x Next Put:1"],
        ),
        (
            "Sheet:a Put:1 Sheet:b Put:1 Save",
            ["Sheet:a Put:1 Sheet:x Sheet:b Put:1 Sheet:x Save"],
            ["Sheet:a Put:1 Put:1 Sheet:b Save", "Sheet:a Sheet:b Put:1 Put:1 Save"],
        ),
        ("Sheet:a Save", ["Sheet:a Save"], ["Sheet:a Sheet:x Save"]),
        ("Look:1 Look:2 Put:1", ["Look:2 Look:1 Put:1"], ["Look:1 Put:1 Look:2"]),
        ("Look:1 Put:1 Look:2", [], ["Look:2 Put:1 Look:1"]),
        ("Sheet:a Look:1 Help:x", ["Help:x Sheet:a Look:1"], ["Look:1 Sheet:a Help:x"]),
        ("Quote:a Quote:b", ["Quote:b Quote:a"], []),
        ("Sheet:a Look:1", ["Sheet:a Look:1 Sheet:x"], ["Sheet:a Sheet:x Look:1"]),
        ("Sheet:a Cell:1", [], ["Sheet:a Sheet:x Cell:1"]),
        (
            "Page:2 Bold",
            ["Page:2 Turn Return Bold", "Page:2 Page:1 Turn Bold", "Turn Return Page:2 Bold"],
            ["Page:2 Turn Bold", "Page:2 Turn Turn Return Bold", "Page:2 Page:x Bold"],
        ),
        ("Page:2 Turn", [], ["Page:2 Page:5 Turn"]),
        (
            "Panel:a Bold Panel:b Bold",
            ["Bold Bold", "Panel:a Bold Bold", "Panel:x Panel:a Bold Panel:b Bold"],
            ["Panel:x Bold Bold", "Panel:a Bold Panel:b Panel:a Bold"],
        ),
        ("Find:a Find:b Pick:1", [], ["Find:b Find:a Pick:1", "Find:a Pick:1 Find:b"]),
    ],
)
def test_writes_keep_their_targets_and_independent_reads_swap(grades, reference, passing, failing):
    results = grades(reference, [reference, *passing, *failing])
    assert [one.passed for one in results] == [True] * (1 + len(passing)) + [False] * len(failing)


@pytest.mark.parametrize(
    ("reference", "passing", "failing"),
    [
        ("Sheet:a", ["Sheet:x Sheet:a", "Sheet:a Next Sheet:a Help:x"], ["Sheet:a Sheet:x"]),
        (
            "Sheet:a Cell:1",
            ["Sheet:a Cell:1 Sheet:x Cell:2 Sheet:a"],
            ["Sheet:a Cell:1 Row:1", "Sheet:a Cell:1 Sheet:x", "Sheet:a Cell:1 Sheet:x Cell:1"],
        ),
        ("Put:1 Page:2", ["Put:1 Page:2 Cell:1"], ["Put:1 Page:2 Turn", "Page:2 Put:1 Turn"]),
        ("Page:2 Help:x", [], ["Page:2 Page:3 Help:x"]),
        (
            "Sheet:a Cell:1 Sheet:b Cell:2",
            ["Sheet:a Cell:1 Sheet:b Cell:3 Cell:2"],
            ["Sheet:a Cell:1 Cell:3 Sheet:b Cell:2"],
        ),
        ("Cell:1 Cell:2", [], ["Cell:1 Cell:2 Cell:1"]),
    ],
)
def test_the_selection_that_ends_a_task_has_to_last(grades, reference, passing, failing):
    results = grades(reference, [reference, *passing, *failing])
    assert [one.passed for one in results] == [True] * (1 + len(passing)) + [False] * len(failing)


def test_any_item_may_make_the_last_selection(grades):
    attempts = ["Cell:1 Row:2", "Row:2 Cell:1", "Row:2 Cell:1 Cell:3"]
    results = grades("Cell:1 Row:2", attempts, [[[0], [1]]])
    assert [one.passed for one in results] == [True, True, False]
    message = 'at the end, the range was the one from Cell("3"); it should be the one from '
    assert results[2].reasons[0].message == f'{message}Cell("1")'


@pytest.mark.parametrize(
    ("reference", "passing", "failing"),
    [
        ("Page:2 Bold", ["Page:1 Turn Bold"], ["Bold", "Page:1 Bold Turn", "Page:2 Turn Bold"]),
        ("Page:2 Turn Turn Bold", ["Page:4 Bold", "Page:3 Turn Bold"], ["Page:3 Bold"]),
        ("Page:2 Bold Turn Put:1", ["Page:2 Bold Page:3 Put:1"], ["Page:2 Bold Put:1"]),
        ("Page:2 Turn", ["Page:2 Page:3", "Page:1 Turn Turn"], ["Page:3", "Page:2", ""]),
        ("Sheet:a Put:1 Sheet:a Put:2", ["Sheet:a Put:1 Put:2"], ["Put:1 Put:2"]),
        ("Add:a Sheet:a Put:1", ["Add:a Put:1"], ["Sheet:a Put:1"]),
        ("Cell:1 Bold Cell:1 Bold", ["Cell:1 Bold Bold"], ["Cell:1 Bold Cell:2 Bold"]),
        # These reads do more than go somewhere.
        ("Sheet:a Put:1 Sheet:a", [], ["Sheet:a Put:1"]),
        ("Track:a Put:1", [], ["Sheet:a Put:1"]),
        ("Zoom:9 Bold", [], ["Page:1 Bold", "Zoom:8 Bold"]),
        ("Page:2 Open:file Bold", [], ["Page:2 Bold"]),
        ("Page:2 Bold Play", [], ["Page:2 Bold Page:1"]),
    ],
)
def test_a_named_target_may_be_reached_by_any_route(grades, reference, passing, failing):
    results = grades(reference, [reference, *passing, *failing])
    assert [one.passed for one in results] == [True] * (1 + len(passing)) + [False] * len(failing)


@pytest.mark.parametrize(
    ("reference", "items", "passing", "failing"),
    [
        (
            "Sheet:a Put:1 Sheet:b Put:2",
            [[1], [2, 3]],
            ["Sheet:a Sheet:b Put:2 Sheet:a Put:1"],
            ["Sheet:a Sheet:b Put:1 Put:2", "Sheet:a Sheet:b Put:2 Put:1"],
        ),
        ("Put:1 Sheet:b Put:2", [[0], [1, 2]], [], ["Sheet:b Put:1 Put:2"]),
        ("Sheet:a Bold Sheet:b Cell:1 Bold", [[0, 1], [2, 3, 4]], [], ["Sheet:b Cell:1 Bold Bold"]),
        (
            "Panel:a Bold Panel:b Look:1 Save",
            [[0, 1], [2, 3, 4]],
            ["Panel:b Look:1 Save Panel:a Bold"],
            ["Panel:a Panel:b Look:1 Save Bold"],
        ),
        (
            "Sheet:a Put:1 Sheet:a Put:2",
            [[0, 1], [2, 3]],
            ["Sheet:a Put:2 Put:1"],
            ["Put:2 Sheet:a Put:1"],
        ),
    ],
)
def test_an_item_does_not_write_on_the_target_of_another(
    grades, reference, items, passing, failing
):
    results = grades(reference, [reference, *passing, *failing], [items])
    assert [one.passed for one in results] == [True] * (1 + len(passing)) + [False] * len(failing)


def test_a_wrong_target_is_named_and_earns_nothing(grades):
    [result] = grades("Sheet:a Put:1 Save", ["Sheet:a Sheet:x Put:1 Save"])
    [reason] = result.reasons
    assert (reason.code, reason.step, reason.call, result.reward) == ("wrong-target", 1, 2, 0)
    assert reason.message == 'Put was called while the sheet was "x"; it should be "a"'


@pytest.mark.parametrize(
    ("name", "code"), [("pgae + 1", "unknown-variable"), ("page +", "template-syntax")]
)
def test_a_faulty_name_is_reported(name, code):
    files = write_app({"Turn": _op(selects={"page": name})}, {"any": composition("Turn")})
    assert [problem.code for problem in validate(*files)] == [code]


ITEMS = ["Cell:1 Bold", "Cell:2 Bold", "Put:1", "Put:1 Put:2", "Put:1 Put:3", "Help:1"]


@given(st.lists(st.sampled_from(ITEMS), min_size=2, max_size=4))
def test_items_pass_in_every_order_and_stay_before_what_follows(grades, items):
    sizes = [len(item.split()) for item in items]
    group = [[*range(sum(sizes[:n]), sum(sizes[: n + 1]))] for n in range(len(items))]
    orders = [" ".join(order) for order in permutations(items)]
    attempts = [*(f"{order} Bold Save" for order in orders), f"Save {orders[0]} Bold"]
    results = grades(f"{orders[0]} Bold Save", attempts, json.loads(json.dumps([group])))
    assert [one.passed for one in results] == [True] * len(orders) + [False]


def test_an_item_keeps_its_own_order_and_target(grades):
    attempts = ["Cell:1 Cell:2 Bold Bold", "Bold Cell:1 Cell:2 Bold", "Cell:2 Bold Cell:1 Bold"]
    results = grades("Cell:1 Bold Cell:2 Bold", attempts, [[[0, 1], [2, 3]]])
    assert [one.passed for one in results] == [False, False, True]
