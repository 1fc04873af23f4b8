import json
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import mcp_server


class NotesServer:
    def __init__(self, log):
        self._log = log

    def command(self, *words):
        return shlex.join([sys.executable, "-S", mcp_server.__file__, str(self._log), *words])

    def logged(self, key):
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        return [one[key] for one in map(json.loads, lines) if key in one]

    def survivors(self):
        running = []
        for pid in self.logged("pid"):
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                if (
                    process.status() != psutil.STATUS_ZOMBIE
                    and psutil.wait_procs([process], 0.5)[1]
                ):
                    running += [pid] * (process.status() != psutil.STATUS_ZOMBIE)
        return running


@pytest.fixture
def server():
    """The notes server. No test may leave one of its processes running."""
    notes = NotesServer(Path("server.log").absolute())
    yield notes
    assert notes.survivors() == []
