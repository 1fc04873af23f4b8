import json
from pathlib import Path

import pytest

from user_task_generation import generate, load_app


@pytest.fixture(scope="session")
def saved():
    """An app's operations or compositions as its file has them, without `$schema`."""

    def read(kind, app="demo"):
        folder = {"operations": "primitive_operation"}.get(kind, "primitive_operation_composition")
        value = json.loads(Path("asset", folder, f"{app}_{folder}.json").read_bytes())
        if isinstance(value, dict):
            value.pop("$schema", None)
        return value

    return read


@pytest.fixture(scope="session")
def tasks():
    def draw(app="demo", count=200):
        return list(generate(load_app(app), count=count, launch_dropoff=0, allow_duplicates=True))

    return draw


@pytest.fixture(scope="session")
def imported(cli):
    """Import a value or a text as the app `demo`, which must pass a strict validation."""

    def run(source, file="tools.json", status=0):
        text = source if isinstance(source, str) else json.dumps(source)
        Path(file).write_text(text, encoding="utf-8")
        result = cli("import", file, "--app-name", "demo", status=status)
        if status == 1:
            assert not Path("asset").exists()
        else:
            cli("validate", "--strict")
        return result.stderr

    return run
