"""Files of format version 2. The samples are never edited: later releases have to open them."""

import json
import re
import shutil
from pathlib import Path

import msgspec
import pytest
from jsonschema import validate
from support.apps import REPO

from user_task_generation import grade, read_tasks

SAMPLES = REPO / "tests" / "samples" / "v2"
SCHEMAS = {
    **{
        f"asset/{app}_{schema}.json": schema
        for app in ("chores", "rooms")
        for schema in ("primitive_operation", "primitive_operation_composition")
    },
    "asset/chores_data.json": "data",
    "data_tasks.jsonl": "tasks",
    "tasks.json": "tasks",
    "workload.jsonl": "workload",
    "transcripts.jsonl": "transcript",
    "grades.jsonl": "grade",
    **{path.name: "manifest" for path in SAMPLES.glob("*.manifest")},
}
# A command, and the file that holds the version of what it reads.
READERS = [
    ("generate chores --num-tasks 3", "asset/chores_data.json"),
    ("validate --strict", "asset/rooms_primitive_operation_composition.json"),
    ("rephrase data_tasks.jsonl --rephraser stub", "data_tasks.jsonl.manifest"),
    ("report data_tasks.jsonl --out out.html", "data_tasks.jsonl.manifest"),
    ("export data_tasks.jsonl --format trl --out out.jsonl", "data_tasks.jsonl.manifest"),
    ("sessions tasks.json --users 1 --tasks-per-user 2", "tasks.json.manifest"),
    ("simulate workload.jsonl --agent oracle --out out.jsonl", "workload.jsonl.manifest"),
    ("report transcripts.jsonl", "transcripts.jsonl.manifest"),
    ("export transcripts.jsonl --format openai --out out.jsonl", "transcripts.jsonl.manifest"),
]


@pytest.fixture(autouse=True)
def _among_the_samples(_isolated):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)


def records_in(name):
    content = Path(name).read_bytes()
    return [*map(json.loads, content.splitlines() if name.endswith(".jsonl") else [content])]


@pytest.mark.parametrize(("name", "schema"), SCHEMAS.items())
def test_sample_fits_its_schema(name, schema):
    for record in records_in(name):
        validate(
            {record["id"]: record} if name == "data_tasks.jsonl" else record,
            json.loads((REPO / f"schemas/{schema}.schema.json").read_bytes()),
        )


@pytest.mark.parametrize(("command", "versioned"), READERS)
def test_sample_opens_and_a_newer_one_asks_for_an_upgrade(cli, command, versioned):
    cli(*command.split())
    text = Path(versioned).read_text("utf-8")
    Path(versioned).write_text(re.sub(r'(format_version": )\d', r"\g<1>99", text), "utf-8")
    assert "upgrade taskgen" in cli(*command.split(), status=1).output


def test_tasks_open_whole():
    def opened(name):
        return json.loads(msgspec.json.encode(list(read_tasks(name))))

    assert opened("data_tasks.jsonl") == records_in("data_tasks.jsonl")
    assert opened("tasks.json") == [*records_in("tasks.json")[0].values()]


def test_stored_transcripts_get_their_stored_grades_without_the_apps_files():
    shutil.rmtree("asset")
    grades = json.loads(msgspec.json.encode(list(grade("data_tasks.jsonl", "transcripts.jsonl"))))
    assert grades == records_in("grades.jsonl")
    assert [one["reward"] for one in grades] == [1] * 8
