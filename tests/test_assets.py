import json

import pytest
from support.apps import REPO

from user_task_generation import generate, load_app, validate

SUFFIX = "_primitive_operation.json"
WITH_DATA = {path.name.removesuffix("_data.json") for path in REPO.glob("asset/data/*")}
APPS = sorted(
    {path.name.removesuffix(SUFFIX) for path in REPO.glob(f"asset/*/*{SUFFIX}")} - WITH_DATA
)


def operations_of(name):
    content = json.loads((REPO / "asset/primitive_operation" / f"{name}{SUFFIX}").read_bytes())
    return {key: value for key, value in content.items() if not key.startswith("$")}


def test_bundled_assets_have_no_warning():
    assert validate(REPO / "asset") == []
    assert len(APPS) == 11


@pytest.mark.parametrize("name", APPS)
def test_app_gives_different_tasks_that_state_every_value(name):
    app = load_app(name)
    count = 10_000 if name in ("bingsearch", "retail_support") else 2_500
    tasks = list(generate(app, count=count))
    assert len({task.instruction for task in tasks}) == count
    assert [task.id for task in tasks if task.unstated] == []
    assert {step.primitive_operation for task in tasks for step in task.steps} == {*app.operations}
    assert len(app.compositions) >= (20 if name == "bingsearch" else 15)
    operations = operations_of(name).values()
    assert min(len(one["instructions"]) for one in operations) >= (4 if name == "bingsearch" else 3)
    assert any(one.get("requires") for one in operations)


def test_operations_and_arguments_have_the_names_that_cua_skills_executor_takes(shared_data):
    theirs = json.loads((shared_data / "cua_skill_operations.json").read_bytes())
    for name, expected in theirs.items():
        ours = {
            operation: {argument["name"] for argument in body.get("arguments", [])}
            for operation, body in operations_of(name).items()
        }
        assert ours == {operation: set(arguments) for operation, arguments in expected.items()}
