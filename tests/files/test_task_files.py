import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.apps import LEDGER, LEDGER_FLAGS

from user_task_generation import (
    InvalidFileError,
    Step,
    Task,
    TaskgenError,
    Unstated,
    generate,
    load_app,
    read_tasks,
    write_tasks,
)
from user_task_generation._files import json_stream

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)
NAMES = ["tasks.json", "tasks.jsonl"]


def task(number, value=1):
    return Task(f"t{number}", "Go.", "demo", (Step("Go", "Go.", {"to": value}),), "c", (), ())


@pytest.mark.parametrize("name", NAMES)
@given(values=st.lists(VALUES, max_size=4), window=st.integers(1, 60))
def test_any_values_come_back_wherever_the_window_cuts_them(name, values, window):
    tasks = [task(number, value) for number, value in enumerate(values)]
    assert write_tasks(tasks, name) == len(tasks)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "CHUNK", window)
        assert list(read_tasks(name)) == tasks


def test_json_file_is_one_indented_object_keyed_by_id():
    write_tasks([task(number, "é") for number in range(600)], "tasks.json")
    text = Path("tasks.json").read_text(encoding="utf-8")
    assert text == json.dumps(json.loads(text), indent=2, ensure_ascii=False) + "\n"
    assert [*json.loads(text)] == [f"t{number}" for number in range(600)]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_saved_on_windows_reads_the_same(name, encoding):
    tasks = [task(1, "é\u2028"), task(2)]
    write_tasks(tasks, name)
    text = Path(name).read_text(encoding="utf-8")
    Path(name).write_bytes(f"\n{text}\n".replace("\n", "\r\n").encode(encoding))
    assert list(read_tasks(name)) == tasks


def test_minified_file_a_list_and_misnamed_lines_read_the_same():
    tasks = [task(1), task(2)]
    write_tasks(tasks, "tasks.json")
    keyed = json.loads(Path("tasks.json").read_bytes())
    lines = "\n".join(map(json.dumps, keyed.values()))
    from_jq = "\n".join(json.dumps(one, indent=2) for one in keyed.values())
    for text in (json.dumps(keyed), json.dumps([*keyed.values()]), lines, from_jq):
        Path("other.json").write_text(text)
        assert list(read_tasks("other.json")) == tasks
    Path("one.json").write_text(json.dumps(keyed["t1"], indent=2))
    assert list(read_tasks("one.json")) == tasks[:1]


@pytest.mark.parametrize("name", NAMES)
def test_markdown_fence_is_named(name):
    write_tasks([task(1)], name)
    Path(name).write_text(f"```json\n{Path(name).read_text()}```\n")
    with pytest.raises(InvalidFileError, match=r":1:1: .* Markdown fence"):
        list(read_tasks(name))


@pytest.mark.parametrize("name", NAMES)
def test_cut_off_file_is_refused_with_its_line(name):
    write_tasks([task(1), task(2)], name)
    text = Path(name).read_text()[:-30]
    Path(name).write_text(text)
    with pytest.raises(InvalidFileError) as raised:
        list(read_tasks(name))
    [problem] = raised.value.problems
    assert (problem.code, problem.line) == ("cut-off", text.count("\n") + 1)


def test_cua_skills_output_gets_its_gaps_worked_out():
    steps = [
        {"primitive_operation": "Find", "instruction": "Find 100.", "arguments": {"n": 100}},
        {"primitive_operation": "Open", "instruction": "Open 10.", "arguments": {"n": 10}},
    ]
    name = "mail_find_open_4f9a2c91a1b2c3d4"
    record = {"id": name, "instruction": "Find 100.", "domain": "mail", "steps": steps}
    Path("theirs.json").write_text(json.dumps({name: record}, indent=4))
    [read] = read_tasks("theirs.json")
    assert (read.composition, read.dropped_steps) == ("find_open", (1,))
    assert read.unstated == (Unstated(1, "n"),)


def test_copy_keeps_the_manifest():
    write_tasks(generate(load_app(*LEDGER), count=9), "a.json")
    write_tasks(read_tasks("a.json"), "b.jsonl")
    assert Path("a.json.manifest").read_bytes() == Path("b.jsonl.manifest").read_bytes()


def test_file_from_a_newer_release_asks_for_an_upgrade():
    write_tasks([task(1)], "tasks.json")
    Path("tasks.json.manifest").write_text('{"kind": [], "format_version": 2}')
    with pytest.raises(TaskgenError, match="upgrade taskgen"):
        read_tasks("tasks.json")


@pytest.mark.parametrize("name", NAMES)
def test_reading_holds_a_small_part_of_the_file(name):
    write_tasks((task(number, "x" * 5000) for number in range(4000)), name)
    tracemalloc.start()
    count = sum(1 for _ in read_tasks(name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 4000
    assert peak < Path(name).stat().st_size / 3


@pytest.mark.skipif(os.name != "posix", reason="it fills the disk through a POSIX limit")
def test_full_disk_leaves_the_earlier_file_whole(cli):
    import resource

    cli("generate", *LEDGER_FLAGS, "--num-tasks", 3, "--out-dir", "out")
    earlier = {path: path.read_bytes() for path in Path("out").iterdir()}
    run = subprocess.run(
        [sys.executable, "-m", "user_task_generation", "generate", *LEDGER_FLAGS, "--out-dir=out"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20)),
    )
    assert run.returncode == 1
    assert run.stderr.startswith("Error: can't write out/ledger_tasks.json")
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == earlier
