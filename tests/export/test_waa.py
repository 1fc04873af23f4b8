import json
import re
from pathlib import Path

import pytest
from support.apps import composition, integer, one_of, operation, step

from user_task_generation import export


def entry(kind, **parameters):
    return {"type": kind, "parameters": parameters}


DISK = {
    "DiskOpen": operation(
        "Open file {{ number }}{% if tag is defined %}, tagged {{ tag }}{% endif %}.",
        arguments=[integer("number", 1, 9999), one_of("tag", "red", optional=True)],
        setup=[
            entry("create_folder", path="C:\\work"),
            entry("create_file", path="C:\\work\\f{{ number }}.txt"),
            entry("create_file", path="C:\\work\\{{ tag }}.tag"),
        ],
    ),
    "DiskWipe": operation("Wipe it.", setup=[entry("create_folder", path="C:\\work")]),
}
CHECK = {"func": "exact_match", "expected": {"rules": {"expected": "{{ number }}"}}}
COMPOSITIONS = {
    "wipe": composition(
        step("DiskOpen", mapping_id=1),
        "DiskWipe",
        setup=[entry("sleep", seconds="${1.number}"), {"type": "close_all"}],
        evaluator=CHECK,
    ),
    "look": composition("DiskOpen"),
}


def load(path):
    return json.loads(Path(path).read_bytes())


def examples(index="test_all.json"):
    return [
        load(f"out/examples/{domain}/{name}.json")
        for domain, names in load(f"out/{index}").items()
        for name in names
    ]


@pytest.fixture
def disk(make_tasks):
    return make_tasks(name="disk", count=30, app=(DISK, COMPOSITIONS))


def test_config_is_each_steps_setup_and_then_the_compositions(disk):
    done = export("disk.jsonl", "out", format="waa")
    wipes = [task for task in disk if task["composition"] == "wipe"]
    assert done.left_out == {"no evaluator": len(disk) - len(wipes)}
    assert {len(task["steps"][0]["arguments"]) for task in wipes} == {1, 2}
    for task, example in zip(wipes, examples(), strict=True):
        values = task["steps"][0]["arguments"]
        assert example == {
            "id": task["id"],
            "snapshot": "disk",
            "instruction": task["instruction"],
            "source": f"taskgen {task['id']}",
            "config": [
                entry("create_folder", path="C:\\work"),
                entry("create_file", path=f"C:\\work\\f{values['number']}.txt"),
                *[entry("create_file", path="C:\\work\\red.tag")] * ("tag" in values),
                entry("sleep", seconds=values["number"]),
                entry("close_all"),
            ],
            "trajectory": "trajectories/",
            "related_apps": ["disk"],
            "evaluator": {
                "func": "exact_match",
                "expected": {"rules": {"expected": values["number"]}},
            },
            "domain": "disk",
            "steps": task["steps"],
        }


def test_each_part_of_a_split_has_an_index_of_the_shared_examples(disk):
    export("disk.jsonl", "out", format="waa", split="train=0.5,test=0.5")
    train, test = ({one["id"] for one in examples(f"{part}.json")} for part in ("train", "test"))
    assert train and test and not train & test
    assert train | test == {path.stem for path in Path("out/examples/disk").iterdir()}


def test_ids_and_domains_become_safe_and_distinct_file_names(disk):
    task = next(task for task in disk if task["composition"] == "wipe")
    names = ["../up", "a/b", "a\\b", "a:b", "NUL", "nul", "Ab", "aB", "", "..", "é", "x" * 400]
    records = [task | {"id": name, "domain": name} for name in names]
    Path("disk.jsonl").write_text("\n".join(map(json.dumps, records)))
    export("disk.jsonl", "out", format="waa")
    paths = [path.relative_to("out/examples") for path in Path("out/examples").rglob("*.json")]
    assert len({path.name.lower() for path in paths}) == len(examples()) == len(names)
    for path in paths:
        assert re.fullmatch(r"[\w-]{1,120}/[\w-]{1,120}\.json", path.as_posix(), re.ASCII)
        assert "nul" not in (path.parent.name.lower(), path.stem.lower())
    assert {one["source"] for one in examples()} == {f"taskgen {name}" for name in names}


def test_a_task_that_no_longer_fits_its_composition_is_left_out(disk):
    wipes = [task for task in disk if task["composition"] == "wipe"][:3]
    wipes[0]["steps"].pop()
    wipes[1]["steps"][0]["arguments"].clear()
    Path("disk.jsonl").write_text("\n".join(map(json.dumps, wipes)))
    done = export("disk.jsonl", "out", format="waa")
    assert done.left_out == {"steps differ from the composition's": 2}


@pytest.mark.parametrize("app", ["notepad", "file_explorer"])
def test_the_bundled_desktop_apps_export_filled_in_checks(cli, app):
    cli("generate", app, "--num-tasks", 60, "--out-dir", ".", "--out-file", "tasks.json")
    export("tasks.json", "out", format="waa")
    assert len(examples()) > 25
    for example in examples():
        assert not re.search(r"\{\{|\$\{|\{%", json.dumps(example))
        assert example["evaluator"].keys() >= {"func", "result", "expected"}
        assert "infeasible" not in example["evaluator"]["func"]
        assert all(one.keys() == {"type", "parameters"} for one in example["config"])
