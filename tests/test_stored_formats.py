"""What release 1 stored. The samples are never edited: later releases have to open them."""

import json
import re
import shutil
from pathlib import Path

import msgspec
import pytest
from jsonschema import validate
from support.apps import REPO

from user_task_generation import read_tasks, simulate

SAMPLES = REPO / "tests" / "samples" / "v1"
SCHEMAS = {
    "asset/sheets_primitive_operation.json": "primitive_operation",
    "asset/sheets_primitive_operation_composition.json": "primitive_operation_composition",
    "asset/code_task/count_big/family.json": "code_family",
    "batch.json": "batch_config",
    "notes_data.json": "data",
    "tasks.json": "tasks",
    "workload.jsonl": "workload",
    "transcripts.jsonl": "transcript",
    "calls.jsonl": "calls",
    "grades.jsonl": "grade",
    "report.json": "report",
    "receipts.jsonl": "receipt",
    "code/tasks.jsonl": "code_tasks",
    "code/prompts.jsonl": "code_prompts",
    "code/answers.jsonl": "code_answers",
    "code/results.jsonl": "code_results",
    **{str(path.relative_to(SAMPLES)): "manifest" for path in SAMPLES.rglob("*.manifest")},
}
# A command, and the file that holds the version of what it reads.
READERS = [
    ("generate sheets --num-tasks 3", "asset/sheets_primitive_operation.json"),
    ("validate --strict", "asset/sheets_primitive_operation_composition.json"),
    ("generate --config batch.json", "batch.json"),
    (
        "code generate count_big --num-tasks 1 --out-dir out",
        "asset/code_task/count_big/family.json",
    ),
    ("rephrase tasks.json --rephraser stub", "tasks.json.manifest"),
    ("report tasks.json --out out.html", "tasks.json.manifest"),
    ("export tasks.jsonl --format trl --out out.jsonl", "tasks.jsonl.manifest"),
    ("sessions tasks.json --users 1 --tasks-per-user 2", "tasks.json.manifest"),
    ("simulate tasks.json --agent oracle --out out.jsonl", "tasks.json.manifest"),
    ("simulate workload.jsonl --agent oracle --out out.jsonl", "workload.jsonl.manifest"),
    ("grade workload.jsonl calls.jsonl", "workload.jsonl.manifest"),
    ("report workload.jsonl", "workload.jsonl.manifest"),
    ("report transcripts.jsonl", "transcripts.jsonl.manifest"),
    ("export transcripts.jsonl --format openai --out out.jsonl", "transcripts.jsonl.manifest"),
    ("code grade code code/answers.jsonl", "code/tasks.jsonl.manifest"),
]


@pytest.fixture(autouse=True)
def _among_the_samples(_isolated):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)


def test_every_schema_has_a_sample():
    assert {f"{name}.schema.json" for name in SCHEMAS.values()} == {
        path.name for path in (REPO / "schemas").iterdir()
    }


@pytest.mark.parametrize(("name", "schema"), SCHEMAS.items())
def test_sample_fits_its_schema(name, schema):
    content = Path(name).read_bytes()
    for text in content.splitlines() if name.endswith(".jsonl") else [content]:
        validate(
            json.loads(text), json.loads((REPO / f"schemas/{schema}.schema.json").read_bytes())
        )


@pytest.mark.parametrize(("command", "versioned"), READERS)
def test_sample_opens_and_a_newer_one_asks_for_an_upgrade(cli, command, versioned):
    cli(*command.split())
    text = Path(versioned).read_text("utf-8")
    Path(versioned).write_text(re.sub('format_version": 1', 'format_version": 99', text), "utf-8")
    assert "upgrade taskgen" in cli(*command.split(), status=1).output


@pytest.mark.parametrize("name", ["tasks.json", "tasks.jsonl"])
def test_tasks_open_whole(name):
    stored = json.loads(Path("tasks.json").read_bytes())
    assert json.loads(msgspec.json.encode({one.id: one for one in read_tasks(name)})) == stored


def test_tasks_whose_app_maps_lone_braces_as_text_are_still_graded(cli):
    manifest = json.loads(Path("tasks.json.manifest").read_bytes())
    compositions = manifest["app"]["compositions"]
    mappings = [
        step["argument_mappings"]
        for key, one in compositions.items()
        if not key.startswith("$")
        for step in one["steps"]
        if "argument_mappings" in step
    ]
    assert mappings
    for mapping in mappings:
        mapping.update(dict.fromkeys(mapping, "{{ first_name }}"))
    Path("tasks.json.manifest").write_text(json.dumps(manifest), "utf-8")
    assert simulate("tasks.json", agent="oracle", out="out.jsonl").pass_rate == 1
