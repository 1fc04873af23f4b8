import json
from pathlib import Path

import pytest
from support.apps import LEDGER_FLAGS, argument, composition, integer, one_of, operation, write_app
from support.bfcl import read_lines, write_lines
from support.full_disk import on_a_full_disk

from user_task_generation import ARGUMENT_GENERATORS, build_users, grade, read_tasks
from user_task_generation._catalog import loading

PRIMITIVES = {
    "DemoLaunch": operation("Start."),
    "Add": operation("Add {{ n }}.", arguments=[integer("n", 100, 999)]),
    "Take": operation("Take {{ n }}.", arguments=[integer("n", 100, 999)]),
    "Hush": operation("Hush.", arguments=[integer("n", 100, 999)]),
    "Save": operation("Save."),
}
SMALL = ("--users", 2, "--tasks-per-user", 2, "--sessions", 3, "--out", "w.jsonl")


@pytest.fixture
def generate(cli):
    def run(compositions, *flags, primitives=PRIMITIVES):
        paths = write_app(primitives, compositions)
        cli("generate", "demo", "--num-tasks", 40, "--out-dir", ".", *flags)
        return paths[0]

    return run


def test_every_query_states_its_steps_and_values_whatever_was_dropped(generate):
    steps = composition("DemoLaunch", "Add", "Take", "Save")
    generate({"a": steps}, "--instruction-dropoff-prob-range", 0.5, "--allow-duplicates")
    originals = {task.id: task.steps[1].arguments for task in read_tasks("demo_tasks.json")}
    queries = list(build_users("demo_tasks.json", users=5, sessions=3))
    for query in queries:
        _, add, take, _ = (call.arguments for call in query.expected_calls)
        assert query.query.removeprefix("Start. ") == f"Add {add['n']}. Take {take['n']}. Save."
        assert query.perturbed == (query.session > 0)
        assert query.perturbed or add == originals[query.signature_id]
    assert len({query.query for query in queries}) == len(queries)


def test_a_task_whose_sentences_never_give_a_value_is_left_out(generate, cli):
    generate({"a": composition("Add"), "quiet": composition("Add", "Hush")})
    assert "no sentence gives a value" in cli("sessions", "demo_tasks.json", *SMALL).stderr
    assert not any("quiet" in line["signature_id"] for line in read_lines("w.jsonl"))


def test_a_value_that_a_sentence_gives_by_its_wording_is_put_back(generate, cli):
    wording = "Turn it {% if to == 'true' %}on{% else %}off{% endif %}."
    turn = operation(wording, arguments=[one_of("to", "true", "false")])
    flags = ("--instruction-dropoff-prob-range", 0.5, "--allow-duplicates")
    generate({"a": composition("Add", "Turn")}, *flags, primitives=PRIMITIVES | {"Turn": turn})
    for query in build_users("demo_tasks.json", users=40, tasks_per_user=1, sessions=1):
        on = query.expected_calls[1].arguments["to"] == "true"
        assert query.query.endswith("Turn it on." if on else "Turn it off.")


def test_a_task_with_no_generated_value_is_not_called_perturbed(generate, cli):
    generate({"a": composition("Save")}, "--allow-duplicates")
    assert "0 (0.0%) of the 40" in cli("sessions", "demo_tasks.json", *SMALL).stderr
    assert not any(line["perturbed"] for line in read_lines("w.jsonl"))


def test_a_users_tasks_are_of_different_compositions(generate):
    generate({"a": composition("Add"), "b": composition("Take")})
    for seed in range(5):
        queries = build_users("demo_tasks.json", users=4, tasks_per_user=2, seed=seed)
        assert len({(query.user_id, query.expected_calls[0].name) for query in queries}) == 8


def test_too_few_compositions_to_tell_tasks_apart_get_a_notice(generate, cli):
    generate({"a": composition("Add")})
    assert "--tasks-per-user 1 or" in cli("sessions", "demo_tasks.json", *SMALL).stderr
    assert "Note" not in cli("sessions", "demo_tasks.json", *SMALL, "--user-consistent").stderr


def test_new_values_need_the_apps_plugin(generate, cli):
    Path("dice.py").write_text(
        "from user_task_generation import register_generator\n"
        "@register_generator\n"
        "def roll(context):\n"
        "    return context.random.randrange(5000, 6000)\n"
    )
    primitives = {"Add": operation("Add {{ n }}.", arguments=[argument("n", "roll")])}
    generate({"a": composition("Add")}, "--plugin", "dice.py", primitives=primitives)
    del ARGUMENT_GENERATORS["roll"]
    assert "--perturb-prob 0" in cli("sessions", "demo_tasks.json", *SMALL, status=1).stderr
    cli("sessions", "demo_tasks.json", *SMALL, "--perturb-prob", 0)
    Path("dice.py").rename("again.py")
    cli("sessions", "demo_tasks.json", *SMALL, "--plugin", "again.py")
    values = {line["expected_calls"][0]["arguments"]["n"] for line in read_lines("w.jsonl")}
    assert len(values) > 20 and values <= set(range(5000, 6000))


def test_cua_skills_tasks_need_their_primitive_file(generate, cli):
    primitives = generate({"a": composition("Add")})
    tasks = json.loads(Path("demo_tasks.json").read_bytes())
    keys = ("id", "instruction", "domain", "steps")
    bare = {name: {key: task[key] for key in keys} for name, task in tasks.items()}
    Path("cua.json").write_text(json.dumps(bare, indent=4))
    assert "--primitive-operation" in cli("sessions", "cua.json", *SMALL, status=1).stderr
    cli("sessions", "cua.json", *SMALL, "--primitive-operation", primitives)
    assert all(line["perturbed"] == (line["session"] > 0) for line in read_lines("w.jsonl"))


def test_a_workload_is_graded_and_simulated_by_its_apps_rules(cli):
    cli("generate", *LEDGER_FLAGS, "--num-tasks", 40, "--out-dir", ".", "--now", "2031-05-06")
    cli("sessions", "ledger_tasks.json", *SMALL, "--tasks-per-user", 8)
    lines = read_lines("w.jsonl")
    assert json.loads(Path("w.jsonl.manifest").read_bytes())["options"]["now"][:4] == "2031"
    right = [
        {
            "task_id": line["id"],
            "calls": [c for c in line["expected_calls"] if "Launch" not in c["name"]],
        }
        for line in lines
    ]
    wrong = [line | {"calls": line["calls"][:-1]} for line in right]
    grades = grade("w.jsonl", write_lines("calls.jsonl", right + wrong))
    assert [one.passed for one in grades] == [True] * len(lines) + [False] * len(lines)
    cli("simulate", "w.jsonl", "--agent", "oracle", "--out", "talks.jsonl")
    assert [talk["grade"]["passed"] for talk in read_lines("talks.jsonl")] == [True] * len(lines)
    assert "it is a workload" in cli("sessions", "w.jsonl", status=1).stderr


def test_progress_counts_the_queries_written(generate):
    generate({"a": composition("Add")})
    workload = build_users("demo_tasks.json", users=1, tasks_per_user=1, sessions=2)
    told = []
    assert workload.write("w.jsonl", on_progress=told.append) == 11
    assert told == list(range(1, 12))


def test_a_full_temporary_folder_is_named_once(generate):
    generate({"a": composition("Add")})
    (said,) = on_a_full_disk("sessions", "demo_tasks.json", *SMALL, room=2000).splitlines()
    assert said.startswith("Error: can't write a temporary file")


def test_the_app_is_loaded_once(cli, monkeypatch):
    cli("generate", "clock", "--num-tasks", 60, "--out-dir", ".", "--out-file", "tasks.jsonl")
    loads, read = [], loading.read_operations
    monkeypatch.setattr(loading, "read_operations", lambda *given: loads.append(1) or read(*given))
    cli("sessions", "tasks.jsonl", "--users", 2)
    assert len(loads) == 1
