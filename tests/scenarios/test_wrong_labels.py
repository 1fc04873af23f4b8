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
