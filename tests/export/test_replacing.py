import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from support.apps import REPO
from support.full_disk import on_a_full_disk

from user_task_generation import TaskgenError, export
from user_task_generation._export.staging import staged
from user_task_generation._files.manifest import Manifest
from user_task_generation._files.output import atomic_write

HALVES = "train=0.5,test=0.5"


def snapshot(folder="out"):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in Path(folder).rglob("*")
    }


@pytest.fixture
def notepad(cli):
    for seed in (0, 1):
        flags = ("--out-dir", ".", "--out-file", f"{seed}.jsonl", "--seed", seed)
        cli("generate", "notepad", "--num-tasks", 12, *flags)


def test_a_new_export_leaves_nothing_of_the_last_and_all_that_is_the_users(notepad):
    export("0.jsonl", "out", format="waa", split=HALVES)
    Path("out/examples/mine").mkdir()
    Path("out/examples/mine/a.json").write_bytes(b"mine")
    mine = {"examples": False, "examples/mine": False, "examples/mine/a.json": b"mine"}
    for kind in ("waa", "bfcl", "waa"):
        export("1.jsonl", "out", format=kind)
        export("1.jsonl", "fresh", format=kind)
        assert snapshot() == snapshot("fresh") | mine
        shutil.rmtree("fresh")


@pytest.mark.parametrize("name", ["test_all.json", "examples/notepad/mine.json"])
@pytest.mark.parametrize("earlier", [False, True])
def test_what_the_user_wrote_or_changed_is_never_replaced(notepad, name, earlier):
    if earlier:
        export("0.jsonl", "out", format="waa")
    Path("out/examples/notepad" if "/" in name else "out").mkdir(parents=True, exist_ok=True)
    Path("out", name).write_text("mine")
    before = snapshot()
    with pytest.raises(TaskgenError, match="is in the way"):
        export("1.jsonl", "out", format="waa")
    assert snapshot() == before


@pytest.mark.parametrize("out", ["out/a.parquet", "out"])
def test_a_fault_late_in_the_input_changes_nothing(write_records, out):
    write_records("in.jsonl", *[{}] * 20)
    options = {"format": "parquet", "split": HALVES if out == "out" else None}
    export("in.jsonl", out, **options)
    before = snapshot()
    write_records("in.jsonl", *[{}] * 30, {"steps": "none"})
    with pytest.raises(TaskgenError, match=r"in\.jsonl:31:"):
        export("in.jsonl", out, **options)
    assert snapshot() == before


@pytest.mark.parametrize("failing", range(8))
def test_a_rename_that_fails_puts_the_last_export_back(write_records, monkeypatch, failing):
    write_records("in.jsonl", *[{}] * 20)
    export("in.jsonl", "out", format="csv", split=HALVES)
    before, rename, calls = snapshot(), Path.rename, iter(range(99))

    def flaky(source, target):
        if next(calls) == failing:
            raise PermissionError(13, "the file is open in Excel")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", flaky)
    with pytest.raises(PermissionError):
        export("in.jsonl", "out", format="csv", split="a=0.5,b=0.5")
    assert snapshot() == before


@pytest.mark.parametrize(("kind", "out"), [("parquet", "out/a.parquet"), ("waa", "out")])
def test_a_full_disk_is_named_and_changes_nothing(notepad, kind, out):
    export("0.jsonl", out, format=kind)
    before = snapshot()
    said = on_a_full_disk("export", "1.jsonl", "--format", kind, "--out", out, room=900)
    assert said == f"Error: can't write {out}: File too large\n"
    assert snapshot() == before


def test_an_input_is_never_replaced(write_records):
    write_records("in.jsonl", *[{}] * 20)
    export("in.jsonl", "out", format="jsonl", split=HALVES)
    for source, out, split in [("in.jsonl", "in.jsonl", None), ("out/train.jsonl", "out", "a=1")]:
        with pytest.raises(TaskgenError, match="is an input"):
            export(source, out, format="jsonl", split=split)


def test_a_manifest_can_not_have_files_outside_its_folder_removed(write_records):
    write_records("in.jsonl", {})
    export("in.jsonl", "out", format="csv", split="a=1")
    shutil.copy("out/a.csv", "a.csv")
    manifest = Path("out/export.manifest")
    manifest.write_text(manifest.read_text().replace('"a.csv"', '"../a.csv"'))
    with pytest.raises(TaskgenError, match="is not from an export here"):
        export("in.jsonl", "out", format="csv", split="b=1")
    assert Path("a.csv").exists()


@pytest.mark.parametrize(
    ("source", "out", "message"),
    [
        ("none.jsonl", "o.csv", "can't read it"),
        ("in.jsonl", ".", "it is a folder"),
        ("in.jsonl", "in.jsonl/o.csv", "is a file, not a folder"),
        ("empty.jsonl", "o.csv", "there are none"),
    ],
)
def test_wrong_paths_get_a_message(cli, write_records, source, out, message):
    write_records("in.jsonl", {})
    write_records("empty.jsonl")
    assert message in cli("export", source, "--format", "csv", "--out", out, status=1).stderr


def test_another_process_writes_the_same_bytes_and_a_valid_manifest(notepad):
    export("0.jsonl", "here", format="waa", split=HALVES, split_by="composition")
    flags = f"0.jsonl --format waa --split {HALVES} --split-by composition --out out".split()
    env = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C"}
    subprocess.run([sys.executable, "-m", "user_task_generation", "export", *flags], env=env)
    assert snapshot() == snapshot("here")
    schema = json.loads((REPO / "schemas" / "manifest.schema.json").read_bytes())
    jsonschema.validate(json.loads(snapshot()["export.manifest"]), schema)


def test_a_folder_from_version_1_is_recognised_and_replaced(write_records):
    shutil.copytree(REPO / "tests" / "samples" / "v1" / "export", "out")
    write_records("in.jsonl", {})
    export("in.jsonl", "out", format="csv", split="new=1")
    assert snapshot().keys() == {"new.csv", "export.manifest", ".huggingface.yaml"}


def test_a_rerun_removes_what_a_killed_export_left_and_not_a_running_ones(notepad):
    program = (
        "import os, sys; from user_task_generation import export; os.fsync = lambda _: os._exit(9);"
        "export('0.jsonl', sys.argv[1], format='jsonl', split=sys.argv[2] or None)"
    )
    for out, split in [("out/a.jsonl", HALVES), ("out/c.jsonl", "")]:
        assert subprocess.run([sys.executable, "-c", program, out, split]).returncode == 9
    assert len(list(Path("out").glob(".*.tmp"))) >= 2
    running = staged(Path("out/b.export"), lambda: Manifest(kind="export"), inputs=[])
    with running as folder, atomic_write("out/c.jsonl"):
        export("0.jsonl", "out/a.jsonl", format="jsonl", split=HALVES)
        export("0.jsonl", "out/c.jsonl", format="jsonl")
        assert folder.is_dir()
    assert list(Path("out").glob(".*")) == []
