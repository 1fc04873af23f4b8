import gc
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from user_task_generation._cli.main import taskgen
from user_task_generation.argument_value_generator import ARGUMENT_GENERATORS

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    # This one check depends on how busy the machine is.
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    # Otherwise each full collection walks everything that torch and the rest have imported.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Each test works in its own folder, and leaves the registry as it found it."""
    monkeypatch.chdir(tmp_path)
    before = dict(ARGUMENT_GENERATORS)
    yield
    ARGUMENT_GENERATORS.clear()
    ARGUMENT_GENERATORS.update(before)


@pytest.fixture(scope="session")
def cli():
    """Run `taskgen` in this process. A traceback, or another exit status, fails the test."""

    def run(*args, status=0, input=None):
        result = CliRunner().invoke(taskgen, [*map(str, args)], input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public files to test against."""
    folder = os.environ.get("TASKGEN_TEST_DATA")
    if not folder:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("TASKGEN_TEST_DATA does not name the folder of public test files")
    return Path(folder)
