"""Tasks and attempts that are easy to label wrongly, and mistakes that hide their cause."""

import json
from copy import deepcopy
from pathlib import Path

import pytest
from support.episodes import graded
from support.lending import COMPOSITIONS, DATA, call, every_task, options, write_lending

from user_task_generation import Environment, validate

OPERATIONS = Path("asset/primitive_operation/lending_primitive_operation.json")


def add_operation(name, *behavior, **arguments):
    operations = json.loads(OPERATIONS.read_bytes())
    listed = [{"name": key, "schema": {"type": kind}} for key, kind in arguments.items()]
    operations[name] = {"arguments": listed, "behavior": list(behavior), "returns": "true"}
    OPERATIONS.write_text(json.dumps(operations))


@pytest.mark.parametrize("answer", ["member.credit", "results.found.credit"])
def test_a_question_is_not_joined_to_a_goal_that_changes_the_introduced_record(answer):
    data = deepcopy(DATA)
    for member in data["tables"]["members"]["rows"]:
        member["credit"] = 1
    top_up = {
        "scenario": [options("amount", 5, 10)],
        "goals": ["Add {{ amount }} to my credit."],
        "steps": [call("top_up", member_id="member.id", amount="amount")],
    }
    credit = {"goals": ["What is my credit?"], "answer": answer, "steps": []}
    kept = {name: COMPOSITIONS[name] for name in ("$introductions", "give_back")}
    write_lending(kept | {"top_up": top_up, "credit": credit}, data)
    change = {"set": {"members[member_id].credit": "members[member_id].credit + amount"}}
    add_operation("top_up", change, member_id="string", amount="integer")
    pairs = {frozenset(task.goals) for task in every_task(count=25, goals_per_task=2)}
    assert pairs == {frozenset(["give_back", other]) for other in ("top_up", "credit")}


def test_a_reference_to_a_deleted_record_does_not_pass_for_one_to_its_replacement():
    add_operation("release", {"delete": "holds[hold_id]", "from": "holds"}, hold_id="string")
    env = Environment(every_task("hold_both", count=1))
    [task] = env.tasks
    salt, other = (
        {"member_id": task.steps[2].arguments["member_id"], "book_id": key} for key in ("B1", "B2")
    )
    first = env.start(task.id).call("hold", salt)["result"]["id"]
    right = [("hold", salt), ("alert", {"hold_id": first}), ("hold", other)]
    assert graded(env, task, right).passed
    again = [("release", {"hold_id": first}), ("hold", salt)]
    assert not graded(env, task, [*right, *again]).passed


def test_a_faulty_statement_is_reported_at_its_place():
    add_operation("check", {"check": "len(loans) < 3", "else": "No."})
    [problem] = validate("asset")
    assert (Path(problem.file), problem.code) == (OPERATIONS, "template-syntax")


@pytest.mark.parametrize("key", ["introductions", "$introductions"])
def test_a_mistake_in_the_introductions_is_not_blamed_on_each_composition(key):
    compositions = dict(COMPOSITIONS)
    written = compositions.pop("$introductions")
    write_lending({key: written[0] if "$" in key else written} | compositions)
    messages = [problem.message for problem in validate("asset")]
    assert len(messages) <= 2 and any("$introductions" in one for one in messages)


def test_only_one_goal_of_a_task_withholds_values():
    def top_up(name):
        return {
            "scenario": [options(name, 5, 10)],
            "goals": [f"Add {{{{ {name} | default('some') }}}} to my {name}."],
            "steps": [call(f"add_{name}", member_id="member.id", amount=name)],
        }

    names = "credit", "deposit"
    data = deepcopy(DATA)
    for member in data["tables"]["members"]["rows"]:
        member.update(dict.fromkeys(names, 0))
    kept = {"$introductions": COMPOSITIONS["$introductions"]}
    write_lending(kept | {name: top_up(name) for name in names}, data)
    for name in names:
        change = {"set": {f"members[member_id].{name}": "amount"}}
        add_operation(f"add_{name}", change, member_id="string", amount="integer")
    tasks = list(every_task(count=30, goals_per_task=2, value_dropoff=0.5))
    hiding = {tuple(name in (task.withheld or {}) for name in task.goals) for task in tasks}
    assert hiding == {(False, False), (True, False), (False, True)}


def write_noting(value_func, goal, kind="string", now=None, compare=None):
    """An app whose one goal stores the pick `value` in the member's record."""
    note = {
        "scenario": [{"pick": "value", "value_func": value_func}],
        "goals": goal if isinstance(goal, list) else [goal],
        "steps": [call("note", member_id="member.id", value="value")],
    }
    data = deepcopy(DATA) | ({"now": now} if now else {})
    for member in data["tables"]["members"]["rows"]:
        member["note"] = 0.0 if kind == "number" else ""
    if compare:
        data["tables"]["members"]["compare"] = {"note": compare}
    write_lending({"$introductions": COMPOSITIONS["$introductions"], "note": note}, data)
    change = {"set": {"members[member_id].note": "value"}}
    add_operation("note", change, member_id="string", value=kind)


def one_of(*values):
    return options("value", *values)["value_func"]


def noted(**settings):
    return {task.steps[-1].arguments["value"] for task in every_task(**settings)}


@pytest.mark.parametrize(
    ("goal", "fair", "unfair"),
    [
        ("{{ value | decimals(0) }}", [12.0], [40.25]),
        ("{{ value | round | int }}", [12.0], [40.75]),
        ("{{ value | int }}", [12.0], [40.75]),
        ("{{ (value / 1000) | round | int }}k", [5000], [7250]),
        ("{{ value // 60 }} hours", [60, 180], [130, 400]),
        ("{% set hours = value // 60 %}{{ hours }} hours", [60, 180], [130]),
        ("{{ value | hour }} o'clock", ["09:00"], ["14:15"]),
        ("{{ value | split(' ') | first }}", ["Cher"], ["Ada King"]),
        ("{{ value[-4:] }}", ["1234"], ["99995678"]),
        ("{{ value | spoken_datetime }}", ["2026-03-04T09:30:00"], ["2026-03-05T10:15:42"]),
    ],
)
def test_a_value_that_the_goal_rounds_makes_no_task(goal, fair, unfair):
    kind = "string" if isinstance(fair[0], str) else "number"
    write_noting(one_of(*fair, *unfair), f"Note {goal}.", kind)
    assert noted() == set(fair)
    assert [(one.severity, one.code) for one in validate("asset")] == [
        ("warning", "unprinted-value")
    ]


MOMENTS = [f"2026-03-{day:02}T{day + 6:02}:00" for day in range(1, 15)]
PATHS = [f"/home/{name}/{name}.txt" for name in "abcdefghijklmn"]


@pytest.mark.parametrize(
    ("values", "goal"),
    [
        (MOMENTS, "{{ value | spoken_date }}"),
        (MOMENTS, "{{ value | spoken_time }}"),
        (PATHS, "{{ value | basename }}"),
        (PATHS, "it{% if member.id == 'nobody' %} as {{ value }}{% endif %}"),
    ],
)
def test_a_goal_that_prints_a_part_of_a_value_makes_no_task(values, goal):
    write_noting(one_of(*values), [f"Note {goal}.", "Note exactly {{ value }}."])
    assert {"exactly" in task.instruction for task in every_task(count=20)} == {True}


def test_a_part_that_never_varies_need_not_be_printed():
    times = {"2026-03-04T09:00", "2026-03-04T11:30"}
    write_noting(one_of(*sorted(times)), "Note March 4 at {{ value | spoken_time }}.")
    assert noted() == times


@pytest.mark.parametrize(
    ("value", "printed", "told"),
    [
        (2, "{{ value * 7 }} days", "2"),
        (2, "{{ value | plural('week') }}", "2 weeks"),
        ("2026-03-04", "the day after {{ value | add_days(-1) | spoken_date }}", "2026-03-04"),
    ],
)
def test_a_withheld_value_is_true_without_the_words_around_it(value, printed, told):
    goal = f"Note {{% if value is defined %}}{printed}{{% else %}}something{{% endif %}}."
    write_noting(one_of(value), goal, "string" if isinstance(value, str) else "number")
    assert {task.withheld["value"] for task in every_task(value_dropoff=1)} == {told}


@pytest.mark.parametrize(
    ("wanted", "sent", "passes"),
    [
        ("2026-03-04T09:30", "2026-03-04 09:30:00", True),
        ("2026-03-04T09:30", "2026-03-04T09:30:00-05:00", True),
        ("2026-03-04T09:30:00-05:00", "2026-03-04T14:30:00.000Z", True),
        ("2026-03-04T09:30", "2026-03-04T09:30Z", False),
        ("2026-03-04T00:00", "2026-03-04", False),
        ("09:30", "09:30:00", True),
        ("09:30", "09:31", False),
        ("09:30", "09:30:00-05:00", True),
        ("09:30", "09:30Z", False),
        ("2026-03-04T09:30", "2026-03-04t14:30z", True),
        (2.675, 2.68, True),
        (2.675, 2.67, True),
        (2.675, 2.69, False),
        (2.67, 2.68, False),
        (12.5, 12.501, True),
        (12.5, 12.51, False),
        (0.031, 0.0310001, True),
        (0.031, 0.034, False),
        (0.004, 0.001, False),
    ],
)
def test_stored_times_and_numbers_compare_by_what_they_mean(wanted, sent, passes):
    kind = "string" if isinstance(wanted, str) else "number"
    write_noting(one_of(wanted), "Note {{ value }}.", kind, "2026-03-02T08:00:00-05:00")
    env = Environment(every_task(count=1))
    [task] = env.tasks
    arguments = task.steps[-1].arguments | {"value": sent}
    assert graded(env, task, [("note", arguments)]).passed == passes


@pytest.mark.parametrize(("sent", "passes"), [(0.1 + 0.012, True), (0.11, False), (0.1121, False)])
def test_an_exact_field_is_compared_in_all_its_digits(sent, passes):
    write_noting(one_of(0.112), "Note {{ value }}.", "number", compare="exact")
    assert not validate("asset")
    env = Environment(every_task(count=1))
    [task] = env.tasks
    arguments = task.steps[-1].arguments | {"value": sent}
    assert graded(env, task, [("note", arguments)]).passed == passes


def test_validation_warns_of_a_given_number_that_grading_would_round():
    write_noting(one_of(0.112), "Note {{ value }}.", "number")
    [problem] = validate("asset")
    assert (problem.severity, problem.code) == ("warning", "rounded-value")
    assert '"note": "exact"' in problem.message


def generator(name, **arguments):
    return {"name": name, "arguments": arguments}


def slots(days):
    return generator("generate_datetime_range_iso", max_minutes_from_now=days * 24 * 60)


WEEKDAY = "{{ value | weekday }} at {{ value | spoken_time }}"
LETTERS = list("abcdefghijklmnop")


@pytest.mark.parametrize(
    ("value_func", "kind", "goal"),
    [
        (slots(7), "string", "{{ value | spoken_date }}"),
        (slots(7), "string", "{{ value | spoken_time }}"),
        (slots(28), "string", WEEKDAY),
        (generator("select_from_options", options=LETTERS, quantity=3), "array", "{{ value[:2] }}"),
        (
            generator("generate_random_number", min_value=1, max_value=100, return_float_prob=0),
            "number",
            "{{ 'a lot' if value > 90 else 'a little' }}",
        ),
    ],
)
def test_a_goal_that_fits_other_draws_of_a_generator_makes_no_task(value_func, kind, goal):
    write_noting(value_func, [f"Note {goal}.", "Note exactly {{ value }}."], kind)
    assert {"exactly" in task.instruction for task in every_task(count=30)} == {True}


def test_a_weekday_gives_a_day_where_only_one_can_be_drawn():
    write_noting(slots(5), f"Note {WEEKDAY}.")
    assert len(noted(count=20)) > 10 and not validate("asset")


def test_two_options_that_read_alike_make_no_task_however_many_others_there_are():
    write_noting(one_of(*LETTERS), "Note {{ 'x' if value in ['a', 'b'] else value }}.")
    assert noted() == set(LETTERS[2:])


@pytest.mark.parametrize(
    ("values", "goal"),
    [
        ([30, 60], "{% if value == 30 %}half an hour{% else %}an hour{% endif %}"),
        ([0.5, 1.5], "{{ 'a half' if value < 1 else 'one and a half' }}"),
        ([70, 135], "{{ value // 60 }} hours and {{ value % 60 }} minutes"),
        ([90, 150], "{{ (value // 60) | gives(value) }} and a half hours"),
    ],
)
def test_a_number_that_the_goal_gives_in_other_words_makes_a_task(values, goal):
    write_noting(one_of(*values), f"Note {goal}.", "number")
    assert noted() == set(values)


def test_two_records_that_read_alike_are_not_blamed_on_a_value():
    note = {
        "scenario": [{"pick": "other", "in": "members"}, options("size", 20, 30)],
        "goals": ["Note {{ [size, 10] | min }} for someone."],
        "steps": [call("note", member_id="member.id", value="other.email ~ ([size, 10] | min)")],
    }
    write_noting(one_of("a"), "Note {{ value }}.")
    path = next(Path("asset").rglob("lending_*_composition.json"))
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"note": note}))
    assert [one.code for one in validate("asset")] == ["ambiguous"]


def test_a_value_that_only_the_refusal_depends_on_has_to_be_printed():
    scenario = [*COMPOSITIONS["renew"]["scenario"], options("age", 12, 30)]
    write_lending(scenario=scenario, refuse_if="age < 18")
    [problem] = validate("asset")
    assert (problem.code, '"age"' in problem.message) == ("unprinted-value", True)
