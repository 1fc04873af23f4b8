import json
from collections import Counter
from itertools import accumulate
from pathlib import Path

import pytest
from support.apps import composition, step
from support.calendar_app import (
    calls,
    codes_of,
    labelled,
    mapped,
    tasks_of,
    values,
    write_calendar,
)

from user_task_generation import build_users, generate, load_app

ROOM = labelled("Room", "r")
TOO_BIG = composition("Launch", "Show", ROOM, "Undo", refuse_if="${r.seats} > 10")
NEVER = composition(goals="Book me a flight.", refuse_if=True)


def run(count, *, options=None, **compositions):
    return list(generate(load_app(*write_calendar(**compositions)), count=count, **options or {}))


def test_question_has_an_answer_and_no_write():
    it = composition("Show", goals="How long is the word {{ title }}?", answer="title | length")
    for task in tasks_of(it, wording="steps"):
        assert task.instruction.startswith("How long")
        assert (task.kind, task.answer) == ("question", len(values(task, "title")[0]))


def test_answer_with_a_write_is_a_change():
    for task in tasks_of(composition(ROOM, answer="${r.seats} > 10")):
        assert (task.kind, task.answer) == ("change", values(task, "seats")[0] > 10)


def test_every_task_has_a_kind_only_in_an_app_that_offers_finish():
    plain = composition("Add")
    assert {task.kind for task in run(8, plain=plain)} == {None}
    kinds = {(task.composition, task.kind) for task in run(8, plain=plain, never=NEVER)}
    assert kinds == {("plain", "change"), ("never", "refusal")}


def test_steps_may_be_empty():
    [task] = tasks_of(composition(instruction="What is 4 times 7?", answer="4 * 7"), 1)
    assert (task.steps, task.kind, task.answer) == ((), "question", 28)


def test_refusal_keeps_its_words_and_stops_before_the_first_write():
    tasks = tasks_of(TOO_BIG)
    assert {task.kind for task in tasks} == {"change", "refusal"}
    for task in tasks:
        seats = int(task.instruction.split("Book ")[1].split()[0])
        whole = ["Launch", "Show", "Room", "Undo"]
        assert (task.kind, calls(task)) == (
            ("refusal", whole[:2]) if seats > 10 else ("change", whole)
        )


def test_refusal_always_asks_for_what_is_refused():
    refusals = [task for task in tasks_of(TOO_BIG, 200, dropoff=0.6) if task.kind == "refusal"]
    assert any(task.dropped_steps for task in refusals)
    assert all(
        "Book " in task.instruction and set(task.dropped_steps) < {0, 1, 9} for task in refusals
    )


@pytest.mark.parametrize(("options", "share"), [({}, 0.2), ({"max_refusal_share": 0.4}, 0.4)])
def test_refusals_keep_to_their_share_in_every_prefix(options, share):
    tasks = run(300, options=options, big=TOO_BIG, never=NEVER)
    counts = list(accumulate(task.kind == "refusal" for task in tasks))
    assert all(count <= share * number for number, count in enumerate(counts, 1))
    assert counts[-1] > 0.9 * share * 300
    assert "never" in {task.composition for task in tasks[:10]}
    assert run(37, options=options, big=TOO_BIG, never=NEVER) == tasks[:37]


def test_always_refused_composition_still_makes_tasks():
    assert [task.kind for task in run(30, it=composition(ROOM, refuse_if=True))] == ["refusal"] * 30
    assert [task.composition for task in run(9, one=composition("Undo"), never=NEVER)] == [
        "one",
        "never",
    ]


def test_share_of_nothing_gives_no_refusal():
    tasks = run(30, options={"max_refusal_share": 0}, big=TOO_BIG, never=NEVER)
    assert Counter(task.kind for task in tasks) == {"change": 30}


@pytest.mark.parametrize(
    ("it", "codes"),
    [
        (composition(answer="28"), ["missing-key"]),
        (composition(ROOM, answer="${r.seat}"), ["unknown-reference"]),
        (composition(ROOM, answer="none"), ["expression-failed"]),
        (
            composition({"maybe": 0.5, "steps": [ROOM]}, answer="${r.seats}"),
            ["conditional-reference"],
        ),
        (
            composition(ROOM, goals="A room on {{ floor }}.", refuse_if="seats > 0"),
            ["omitted-value", "unstated-refusal"],
        ),
    ],
)
def test_mistake_is_found(it, codes):
    assert [code for _, code in codes_of(it)] == codes


def test_workload_keeps_the_order_kind_and_answer_of_each_variation(cli):
    invite = {"any_order": [{"repeat": [2, 4], "steps": [step("Invite")]}]}
    length = composition("Show", goals="How long is {{ title }}?", answer="title | length")
    write_calendar(invite=composition(invite), length=length, big=TOO_BIG)
    cli("generate", "demo", "--num-tasks", 20, "--out", "t.json")
    queries = list(build_users("t.json", users=2, tasks_per_user=10, sessions=3))
    assert {one.kind for one in queries if one.perturbed} == {"change", "question", "refusal"}
    for one in queries:
        if one.query.startswith("Invite"):
            assert one.any_order == (tuple((at,) for at in range(one.query.count("Invite"))),)
        elif one.query.startswith("How"):
            assert one.answer == len(one.query.split()[-1]) - 1
        else:
            assert (one.kind == "refusal") == (int(one.query.split("Book ")[1].split()[0]) > 10)


def test_waa_export_marks_a_refusal_infeasible(cli):
    write_calendar(
        big=TOO_BIG | {"evaluator": {"func": "exact_match", "expected": {"n": "${r.seats}"}}}
    )
    cli("generate", "demo", "--num-tasks", 10, "--out", "t.json")
    cli("export", "t.json", "--format", "waa", "--out", "waa")
    tasks = json.loads(Path("t.json").read_text())
    examples = [json.loads(path.read_text()) for path in Path("waa").glob("**/examples/*/*.json")]
    assert len(examples) == 10
    found = {(tasks[one["id"]]["kind"], one["evaluator"]["func"]) for one in examples}
    assert found == {("change", "exact_match"), ("refusal", "infeasible")}


@pytest.mark.parametrize(
    ("it", "version"),
    [
        (composition(ROOM, mapped("Show", title="Floor ${r.floor}")), 1),
        (composition("Invite", goals="Get {{ name }} along."), 1),
        (composition(ROOM, mapped("Show", title="{{ ${r.floor} }}")), 2),
        (composition({"any_order": [step("Undo"), ROOM]}), 2),
        (TOO_BIG, 2),
    ],
)
def test_format_version_is_the_lowest_that_can_express_the_tasks(cli, it, version):
    write_calendar(it=it)
    cli("generate", "demo", "--num-tasks", 2, "--out", "t.json")
    assert json.loads(Path("t.json.manifest").read_text())["format_version"] == version
