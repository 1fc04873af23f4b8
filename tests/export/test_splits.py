from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from user_task_generation import export, simulate


def doing(composition, *operations, **more):
    steps = [
        {"primitive_operation": one, "instruction": "Go.", "arguments": {}} for one in operations
    ]
    return {"composition": composition, "steps": steps, **more}


@pytest.fixture(scope="session")
def parts(rows):
    def split(path, shares="train=0.8,test=0.2", key="id", **options):
        done = export(path, "out", format="jsonl", split=shares, **options)
        return {part: {row[key] for row in rows(file)} for part, file in done.files.items()}

    return split


def test_a_split_follows_its_shares_and_its_seed(write_records, parts):
    ids = {record["id"] for record in write_records("in.jsonl", *[{}] * 1000)}
    first = parts("in.jsonl")
    assert first["train"] ^ first["test"] == ids
    assert 160 < len(first["test"]) < 240
    assert parts("in.jsonl", {"test": 0.2, "train": 0.8}) == first
    assert parts("in.jsonl", seed=1) != first


def test_added_tasks_move_no_others(write_records, parts):
    write_records("few.jsonl", *[{}] * 100)
    write_records("more.jsonl", *[{}] * 300)
    few, more = parts("few.jsonl"), parts("more.jsonl")
    assert few["train"] < more["train"] and few["test"] < more["test"]


@settings(max_examples=20)
@given(st.integers(), st.integers(3, 8))
def test_by_composition_no_part_is_empty_and_none_is_shared(write_records, parts, seed, count):
    write_records("in.jsonl", *[doing(f"c{n % count}", f"Do{n % count}") for n in range(16)])
    shares = "train=0.9,valid=0.05,test=0.05"
    found = parts("in.jsonl", shares, "composition", split_by="composition", seed=seed).values()
    assert all(found)
    assert sorted(name for part in found for name in part) == [f"c{n}" for n in range(count)]


@pytest.mark.parametrize("seed", range(4))
def test_compositions_that_share_a_sequence_stay_together(write_records, parts, seed):
    linked = [doing("a", "X"), doing("b", "X"), doing("b", "X", "Y"), doing("c", "X", "Y")]
    others = [doing("d", "Y", "X"), doing("d", "X", kind="refusal"), doing("e", "Y"), doing("f")]
    write_records("in.jsonl", *linked, *others)
    found = parts("in.jsonl", "a=0.5,b=0.5", "composition", split_by="composition", seed=seed)
    assert sorted(map(sorted, found.values())) == [["a", "b", "c"], ["d", "e", "f"]]


def test_a_split_by_composition_meets_the_shares_whatever_the_order(write_records, parts):
    tasks = [doing(f"c{size}", f"Do{size}") for size in (41, 23, 13, 11, 7, 5) for _ in range(size)]
    write_records("in.jsonl", *tasks)
    write_records("back.jsonl", *tasks[::-1])
    for seed, path in enumerate(["in.jsonl", "back.jsonl"] * 2):
        assert parts(path, key="composition", split_by="composition", seed=seed)["test"] == {
            "c13",
            "c7",
        }


def test_transcripts_land_where_their_tasks_do_though_only_some_were_run(make_tasks, rows):
    tasks = make_tasks(count=40)
    simulate("mail.jsonl", out="talks.jsonl", agent="oracle", limit=9)
    composition_of = {task["id"]: task["composition"] for task in tasks}

    def compositions(paths, seed):
        options = {"split": "a=0.6,b=0.4", "split_by": "composition", "seed": seed}
        files = export(paths, "out", format="trl", **options).files
        return {
            (composition_of[row["task_id"]], part) for part in files for row in rows(files[part])
        }

    for seed in range(3):
        of_tasks = compositions("mail.jsonl", seed)
        assert compositions("talks.jsonl", seed) <= of_tasks
        assert compositions(["talks.jsonl", "mail.jsonl"], seed) >= of_tasks


def test_compositions_that_are_left_out_do_not_count_as_filling_a_part(gappy):
    for seed in range(6):
        shares = dict.fromkeys("abcd", 0.25)
        done = export(
            "mail.jsonl", "o", format="bfcl", split=shares, split_by="composition", seed=seed
        )
        assert all(done.written.values())


def test_the_summary_counts_the_sentence_patterns_that_parts_share(cli, write_records):
    def task(name, word, text):
        call = {"primitive_operation": name, "instruction": text, "arguments": {"word": word}}
        return {"composition": name, "instruction": text, "steps": [call]}

    write_records(
        "in.jsonl",
        task("a", "cat", "Open it. Find cat. Stop."),
        task("a", "hen", "Open it. Find hen. Stop."),
        task("b", "dog", "Open it. Find dog. Print dog."),
    )
    flags = ("--format", "csv", "--out", "out", "--split-by", "composition")
    result = cli("export", "in.jsonl", "--split", "a=0.5,b=0.5", *flags)
    assert "sentence patterns in both a and b  2 (of 3 in a, 3 in b)" in result.stderr
    result = cli("export", "in.jsonl", "--split", "a=0.33, b=0.33, c=0.33", *flags)
    assert "is empty; there are too few compositions" in result.stderr


def test_a_file_name_as_out_gives_parts_beside_it(write_records):
    write_records("in.jsonl", *[{}] * 20)
    export("in.jsonl", "data/my{}.csv", format="csv", split="train=0.5,test=0.5")
    export("in.jsonl", "data/other.csv", format="csv", split="a=1")
    export("in.jsonl", "data/my{}.csv", format="csv", split="train=0.5,dev=0.5")
    names = sorted(path.name for path in Path("data").glob("*.csv"))
    assert names == ["my{}.dev.csv", "my{}.train.csv", "other.a.csv"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--split", "train=80,test=20"], "at most 1"),
        (["--split", "train=0.8,test=0.1"], "add up to 0.9"),
        (["--split", "train=0,8,test=0,2"], "is not a split"),
        (["--split", "train=nan,test=1"], "over 0"),
        (["--split", "a=0.5,A=0.5"], "same name"),
        (["--split", "../a=1"], "can't name a part"),
        (["--split-by", "composition"], "needs --split"),
    ],
)
def test_a_wrong_split_is_wrong_usage(cli, flags, message):
    result = cli("export", "in.jsonl", "--format", "csv", "--out", "out", *flags, status=2)
    assert message in result.stderr
