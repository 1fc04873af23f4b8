import json
import shutil
from pathlib import Path

import pytest
from support.apps import composition, one_of, operation, step, write_app
from support.data_apps import behavior, read_lines, write_calls, write_data_app

from user_task_generation import Environment, generate, load_app, validate
from user_task_generation._runtime.data.app import DataApp

EVALUATOR = {"func": "exact_match", "result": {"type": "rule"}, "expected": {"type": "rule"}}


def editor(name):
    """Two of these have the same names for a state, a target and the operation Save."""
    page = [one_of("page", "one", "two")]
    return {
        f"{name}Open": operation(f"Open {name}.", provides="open"),
        f"{name}Go": operation(
            "Go to {{ page }}.", arguments=page, requires="open", selects="page", read_only=True
        ),
        f"{name}Write": operation(f"Write in {name}.", requires="open"),
        "Save": operation(f"Save {name}.", requires="open"),
    }


def write_joining(*steps, apps=("ink", "pad"), **keys):
    for name in ("ink", "pad"):
        write_app(editor(name), {"a": composition(f"{name}Open")}, name)
    primitives, path = write_app({}, {"a": composition(*steps, apps=list(apps), **keys)}, "both")
    primitives.unlink()
    return path


@pytest.mark.parametrize(
    ("steps", "apps", "message"),
    [
        (["inkOpen", "padWrite"], ["ink", "pad"], '"pad.open"'),
        (["inkOpen", "Save"], ["ink", "pad"], 'write "ink.Save" or "pad.Save"'),
        (["inkOpn"], ["ink"], 'did you mean "inkOpen"'),
        (["inkOpen"], ["inkk"], 'did you mean "ink"'),
    ],
)
def test_a_mistake_says_how_to_mend_it(steps, apps, message):
    [problem] = validate(write_joining(*steps, apps=apps))
    assert message in problem.message


def test_a_task_across_apps_is_graded_from_its_manifest_with_each_apps_own_targets(cli):
    go = [step(f"{name}Go", page="one") for name in ("ink", "pad")]
    write_joining("inkOpen", "padOpen", *go, "inkWrite", "pad.Save")
    cli("generate", "both", "--num-tasks", 1, "--out", "tasks.jsonl")
    shutil.rmtree("asset")
    environment = Environment("tasks.jsonl")
    [task] = environment.tasks

    def passes(*detour):
        episode = environment.start(task.id)
        calls = [(one.primitive_operation, one.arguments) for one in task.steps]
        for call in [*calls[:4], *detour[:1], calls[4], *detour[1:], calls[5]]:
            assert episode.call(*call)["status"] == "ok"
        return episode.grade().passed

    assert passes()
    assert passes(("padGo", {"page": "two"}), ("padGo", {"page": "one"}))
    assert not passes(("inkGo", {"page": "two"}), ("inkGo", {"page": "one"}))


def test_the_waa_export_lists_the_apps_of_the_steps(cli):
    write_joining("padOpen", "inkOpen", apps=["ink", "pad", "clock"], evaluator=EVALUATOR)
    cli("generate", "both", "--num-tasks", 1, "--out", "tasks.jsonl")
    cli("export", "tasks.jsonl", "--format", "waa", "--out", "waa")
    [example] = Path("waa/examples/both").glob("*.json")
    assert json.loads(example.read_bytes())["related_apps"] == ["pad", "ink"]


def test_joined_apps_share_the_table_that_the_joining_app_declares(cli):
    def people(*keys):
        return {"key": "id", "rows": [{"id": key} for key in keys]}

    for name in ("mail", "diary"):
        fields = [{"name": "id", "value": "index"}, {"name": "owner", "key_of": "people"}]
        tables = {"people": people(name), name: {"key": "id", "count": 1, "fields": fields}}
        data = {"policy": f"Mind the {name}.", "tables": tables, "blocks": {
            "look": [{"let": {"found": f"{name}[0].owner"}}]
        }}  # fmt: skip
        write_data_app(
            {f"{name}_owner": behavior({"run": "look"}, returns="found")}, data, name=name
        )
    steps = composition("mail_owner", apps=["mail", "diary"], goals=["Who?"], answer="'ann'")
    write_app({}, {"a": steps}, "office")
    calls = write_calls([("mail_owner", {}), ("diary_owner", {})])
    assert 'both have "people"' in cli("replay", "office", calls, status=1).output
    drawn = {"key": "id", "count": 1, "fields": [{"name": "id", "key_of": "staff"}]}
    data = {"policy": "Be brief.", "tables": {"staff": people("ann"), "people": drawn}}
    write_data_app({}, data, {"a": steps}, "office")
    cli("replay", "office", calls, "--out", "out.jsonl")
    assert [reply["result"] for reply in read_lines("out.jsonl")[0]["replies"]] == ["ann", "ann"]
    policy = DataApp(load_app("office")._catalog).data.policy
    assert policy == "Mind the mail.\n\nMind the diary.\n\nBe brief."


def test_an_introduction_may_use_another_apps_operations():
    tables = {"people": {"key": "id", "rows": [{"id": "ann"}]}}
    write_data_app({"who": behavior(returns="'ann'")}, {"tables": tables}, name="staff")
    introduction = composition("who", apps=["staff"], goals=["Hello."])
    question = {"steps": [], "goals": ["How many of us are there?"], "answer": "people | length"}
    write_data_app({}, {"tables": {}}, {"$introductions": [introduction], "a": question}, "firm")
    [task] = generate(load_app("firm"), count=1)
    assert ([one.primitive_operation for one in task.steps], task.answer) == (["who"], 1)
