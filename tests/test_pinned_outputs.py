"""The files in tests/pinned/outputs were written by release 1. Later ones only add fields."""

import json
import shutil
from pathlib import Path

from support.apps import REPO
from support.pinned import write_outputs

PINNED = REPO / "tests" / "pinned"


def as_release_1_wrote_it(line):
    row = json.loads(line)
    for holder in (row, row.get("grade", {})):
        holder.pop("reward", None)
    for call in row.get("calls", ()):
        call.pop("result", None)
    if "tools" in row and "trial" not in row:
        row.pop("task_id", None)
        row.pop("order", None)
    return json.dumps(row, ensure_ascii=False, separators=(",", ":"))


def test_transcripts_grades_and_chats_are_those_of_release_1():
    shutil.copytree(PINNED / "inputs", ".", dirs_exist_ok=True)
    written = write_outputs()
    assert sorted(written) == sorted(path.name for path in (PINNED / "outputs").iterdir())
    for name in written:
        lines = Path(name).read_text("utf-8").splitlines()
        pinned = (PINNED / "outputs" / name).read_text("utf-8").splitlines()
        assert [*map(as_release_1_wrote_it, lines)] == pinned, name
