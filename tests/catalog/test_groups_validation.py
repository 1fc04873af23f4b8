from itertools import permutations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.apps import composition, operation, step, write_app
from support.calendar_app import codes_of, labelled, mapped, problems_of

from user_task_generation import validate

LAUNCH, CLOSE, PRINT, UNDO = map(step, ["Launch", "Close", "Print", "Undo"])
ADD, TEAM = labelled("Add", "a"), labelled("Team", "t")
SHOW, DELETE = mapped("Show", title="${a.title}"), mapped("Delete", title="${a.title}")
ADD_X, SHOW_X, DELETE_X = (mapped(name, title="{{ x }}") for name in ("Add", "Show", "Delete"))
GUESTS = "${t.guests}"


def maybe(*steps, chance=0.5):
    return {"maybe": chance, "steps": list(steps)}


def repeat(times, *steps):
    return {"repeat": times, "steps": list(steps)}


def each(listed, *steps, name="x"):
    return {"for": name, "in": listed, "steps": list(steps)}


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ([{"steps": [UNDO]}], "missing-key"),
        ([{"maybe": 0.5}], "missing-key"),
        ([{"for": "x", "steps": [UNDO]}], "missing-key"),
        ([{"maybe": 0.5, "repeat": 2, "steps": [UNDO]}], "bad-group"),
        ([maybe(UNDO, chance=30)], "bad-value"),
        ([maybe(UNDO, chance="0.3")], "wrong-type"),
        ([maybe()], "bad-value"),
        ([maybe(3)], "wrong-type"),
        ([{"one_of": [UNDO]}], "wrong-type"),
        ([repeat([4, 2], UNDO)], "bad-value"),
        ([repeat([1, "2"], UNDO)], "wrong-type"),
        ([repeat([1, 40], repeat([1, 40], UNDO))], "too-many-steps"),
        ([repeat(10**30, UNDO)], "too-many-steps"),
        ([TEAM, each("${t.guests}", repeat(400, UNDO))], "too-many-steps"),
        ([TEAM, each("${t.guests} * 2000", UNDO)], "too-many-steps"),
        ([each([1], UNDO, name="a b")], "bad-value"),
        ([each([1], each([2], UNDO))], "bad-value"),
        ([each([1], UNDO, name="a, b")], "expression-failed"),
        ([ADD, each("${a.title}", UNDO)], "expression-failed"),
        ([each([1], UNDO), mapped("Show", title="{{ x }}")], "unknown-variable"),
        ([each([1], step("Show", title="{{ x }}"))], "reference-in-value"),
        ([each([{"t": 1}], mapped("Show", title="${x.t}"))], "unknown-reference"),
        ([{"if": "${a.title} == 'x'", "steps": [ADD]}], "forward-reference"),
        ([{"if": "{{ 1 }}", "steps": [UNDO]}], "template-syntax"),
        ([maybe(ADD), SHOW], "conditional-reference"),
        ([{"one_of": [[ADD], [SHOW]]}], "conditional-reference"),
        ([{"one_of": [[ADD], [labelled("Undo", "a")]]}, SHOW], "conditional-reference"),
        ([ADD, maybe(ADD)], "duplicate-label"),
        ([repeat(2, ADD), SHOW], "bad-reference"),
        ([maybe(ADD), {"if": "a is defined", "steps": [UNDO]}], "bad-reference"),
        ([ADD, mapped("Show", title="{{ a.title }}")], "bad-reference"),
        ([ADD, mapped("Show", title=["${a.titel}"])], "unknown-reference"),
        ([ADD, mapped("Show", title="{{ ${a.title} | lowr }}")], "unknown-filter"),
        ([mapped("Show", title="A {{ ['b', 'c'] | choose }}")], "unknown-filter"),
        ([ADD, mapped("Move", to="{{ ${a.start} + 60 }}")], "mapping-failed"),
        ([ADD, maybe(mapped("Move", to="{{ ${a.start} + 1 }}"), chance=1e-9)], "mapping-failed"),
        ([], "empty-steps"),
    ],
)
def test_mistake_is_one_error(steps, code):
    assert codes_of(composition(*steps)) == [("error", code)]


@pytest.mark.parametrize(("operation", "name"), [("Invite", "name"), ("Move", "to")])
def test_arithmetic_on_a_time_points_to_add_minutes(operation, name):
    problem = problems_of(composition(ADD, mapped(operation, **{name: "${a.start} + 60"})))[-1]
    assert (problem.severity, problem.code) == ("warning", "time-as-text")
    assert "{{ ${a.start} | add_minutes(60) }}" in problem.message


@pytest.mark.parametrize(
    ("steps", "warns"),
    [
        ([ADD, DELETE, DELETE], True),
        ([ADD, maybe(DELETE), SHOW], True),
        ([ADD, repeat(2, DELETE)], True),
        ([ADD, {"any_order": [SHOW, DELETE]}], True),
        ([step("Delete", title="A"), step("Show", title="A")], True),
        ([each(["A"], mapped("Delete", title="{{ x }}"), mapped("Show", title="{{ x }}"))], True),
        ([TEAM, each(GUESTS, DELETE_X), each(GUESTS, SHOW_X)], True),
        ([TEAM, repeat(2, each(GUESTS, DELETE_X))], True),
        ([each(["A", "B"], DELETE_X), step("Show", title="B")], True),
        ([step("Delete", title="B"), each(["A", "B"], SHOW_X)], True),
        ([each(["A", "A"], DELETE_X)], True),
        ([each(["A", "B"], step("Show", title="A"), DELETE_X)], True),
        ([each([["A", 1]], DELETE_X, name="x, n"), step("Show", title="A")], True),
        ([ADD, each("[${a.title}]", DELETE_X), SHOW], True),
        ([repeat(2, ADD, DELETE), each("${a.title}", SHOW_X)], True),
        ([repeat(2, ADD), each("${a.title}", DELETE_X), each("${a.title}", DELETE_X)], True),
        ([TEAM, each(GUESTS, SHOW_X), each(GUESTS, SHOW_X, DELETE_X)], False),
        ([TEAM, *(each(GUESTS, one) for one in (DELETE_X, ADD_X, SHOW_X))], False),
        ([repeat(2, TEAM, each(GUESTS, DELETE_X))], False),
        ([each(["A"], DELETE_X), each(["B"], SHOW_X)], False),
        ([each(["A", "A"], SHOW_X)], False),
        ([each(["A", "A"], ADD_X, DELETE_X)], False),
        ([each([["A"], ["B"]], each("y", DELETE_X), name="y")], False),
        ([ADD, SHOW, DELETE], False),
        ([ADD, {"one_of": [[DELETE], [SHOW]]}], False),
        ([ADD, DELETE, mapped("Add", title="${a.title}"), SHOW], False),
        ([repeat(2, ADD, DELETE)], False),
        ([repeat(2, step("Delete"))], False),
        ([each(["A", "B"], mapped("Delete", title="{{ x }}"))], False),
    ],
)
def test_using_a_deleted_thing_is_a_warning(steps, warns):
    assert codes_of(composition(*steps)) == [("warning", "deleted-value")] * warns


def any_order(*items):
    return {"any_order": [{"steps": one} if isinstance(one, list) else one for one in items]}


@pytest.mark.parametrize(
    ("steps", "codes"),
    [
        ([any_order(ADD, SHOW)], ["order-matters"]),
        ([any_order(ADD, maybe(DELETE))], ["order-matters"]),
        ([any_order(ADD, mapped("Show", title="${a.title}/notes"))], ["order-matters"]),
        ([any_order(step("Add", title="A"), step("Show", title="A"))], ["order-matters"]),
        ([TEAM, any_order(each(GUESTS, ADD_X), each(GUESTS, SHOW_X))], ["order-matters"]),
        ([any_order(LAUNCH, PRINT)], ["unmet-requirement"]),
        ([LAUNCH, any_order(PRINT, CLOSE)], ["unmet-requirement"]),
        ([any_order([ADD, SHOW], UNDO)], []),
        ([any_order(repeat(2, ADD, SHOW))], []),
        ([ADD, any_order(SHOW, SHOW)], []),
        ([any_order(ADD, mapped("Invite", name="${a.title}"))], []),
    ],
)
def test_an_item_may_not_need_what_another_makes(steps, codes):
    assert [code for _, code in codes_of(composition(*steps))] == codes


SHEET, NEXT, CELL, BOLD, SAVE = map(step, ["Sheet", "Next", "Cell", "Bold", "Save"])


@pytest.mark.parametrize(
    ("items", "warnings"),
    [
        ([[SHEET, BOLD], BOLD], 1),
        ([SHEET, [CELL, SAVE]], 1),
        ([[SHEET, BOLD], [maybe(SHEET), BOLD]], 1),
        ([repeat(2, NEXT, BOLD)], 1),
        ([[SHEET, BOLD], [SHEET, CELL, BOLD], SAVE], 0),
        ([repeat(2, CELL, BOLD)], 0),
    ],
)
def test_an_item_may_not_depend_on_a_target_that_another_selects(items, warnings):
    operations = {
        "Sheet": operation("Go.", read_only=True, selects="sheet"),
        "Next": operation("Go on.", read_only=True, selects="sheet", within="sheet"),
        "Cell": operation("Select it.", read_only=True, selects="cell", within="sheet"),
        "Bold": operation("Make it bold."),
        "Save": operation("Save.", within=[]),
    }
    problems = validate(*write_app(operations, {"it": composition(any_order(*items))}))
    assert [problem.code for problem in problems] == ["order-matters"] * warnings


def test_check_does_not_go_path_by_path():
    forks = [{"one_of": [[PRINT], [UNDO]]} for _ in range(100)]
    assert codes_of(composition(LAUNCH, *forks, maybe(CLOSE), PRINT)) == [
        ("error", "unmet-requirement")
    ]


def groups_of(items):
    lists = st.lists(items, min_size=1, max_size=2)
    return st.one_of(
        lists.map(lambda steps: maybe(*steps)),
        lists.map(lambda steps: repeat([0, 2], *steps)),
        lists.map(lambda steps: repeat(2, *steps)),
        st.lists(lists, min_size=2, max_size=2).map(lambda choices: {"one_of": choices}),
        lists.map(lambda steps: {"any_order": steps}),
    )


def paths(item):
    """Every sequence of operations, by brute force."""
    if isinstance(item, list):
        return {sum(parts, ()) for parts in product(*map(paths, item))}
    if "primitive_operation" in item:
        return {(item["primitive_operation"],)}
    if "one_of" in item:
        return set().union(*map(paths, item["one_of"]))
    if "any_order" in item:
        return set().union(*(paths(list(order)) for order in permutations(item["any_order"])))
    times = [0, 1] if "maybe" in item else [2] if item["repeat"] == 2 else [0, 1, 2]
    return set().union(*(paths(item["steps"] * count) for count in times))


def runs(path):
    is_open = False
    for name in path:
        if name != "Launch" and not is_open:
            return False
        is_open = name != "Close"
    return True


@given(
    st.lists(
        st.recursive(st.sampled_from([LAUNCH, CLOSE, PRINT]), groups_of, max_leaves=3), max_size=2
    )
)
def test_composition_that_passes_the_state_check_runs_on_every_path(items):
    steps = [LAUNCH, *items, PRINT]
    passes = ("error", "unmet-requirement") not in codes_of(composition(*steps))
    valid = all(map(runs, paths(steps)))
    assert valid if passes else not valid or "any_order" in str(steps)
