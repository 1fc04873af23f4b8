import subprocess
import sys

import pytest
from support.apps import REPO

INTERRUPTED = """
import runpy, signal, sys

def interrupt(event, arguments):
    if event == "import" and arguments[0] == module:
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
module = sys.argv.pop()
sys.addaudithook(interrupt)
"""
SCRIPT = REPO / "user_task_generation/user_task_generator.py"


@pytest.mark.parametrize("module", ["click", "msgspec"])
@pytest.mark.parametrize(
    "start",
    [
        "sys.argv[1:] = ['generate']; runpy.run_module('user_task_generation', None, '__main__')",
        f"runpy.run_path({str(SCRIPT)!r}, None, '__main__')",
    ],
)
def test_ctrl_c_during_the_imports_shows_no_traceback(start, module):
    command = [sys.executable, "-c", INTERRUPTED + start, module]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (1, "Aborted!")
