import itertools
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.apps import REPO, composition, integer, one_of, operation, write_app

NAMES = ("North", "South", "East", "West", "Plan", "Costs")
PLAIN = {name: operation(f"Do {name}.") for name in "ABC"}


def sheet(name, role):
    return one_of(name, *NAMES) | {role: "sheet"}


BOOK = {
    "BookLaunch": operation("Start.", provides=["app"]),
    "BookOpen": operation("Open the file.", requires=["app"], provides=["file"]),
    "BookClose": operation("Close the file.", requires=["file"], removes=["file"]),
    "BookAdd": operation("Add {name}.", arguments=[sheet("name", "creates")], requires=["file"]),
    "BookRename": operation(
        "Rename {old} to {new}.",
        arguments=[sheet("old", "deletes"), sheet("new", "creates")],
        where=["old != new"],
        requires=["file"],
    ),
    "BookDrop": operation("Drop {name}.", arguments=[sheet("name", "deletes")], requires=["file"]),
    "BookTint": operation(
        "Tint {name}.", arguments=[{"name": "name", "uses": "sheet"}], requires=["file"]
    ),
}


def chains(compositions):
    listed = compositions.values() if isinstance(compositions, dict) else compositions
    return [tuple(step["primitive_operation"] for step in one["steps"]) for one in listed]


@pytest.fixture(scope="session")
def compose(cli):
    def run(wanted, low, high, *more, status=0, app="demo"):
        flags = ("--num-compositions", wanted, "--min-steps", low, "--max-steps", high)
        result = cli("compose", app, *flags, *more, status=status)
        cli("validate", "--strict")
        return result.stderr

    return run


def test_tasks_replay_in_a_model_of_the_app(compose, tasks):
    write_app(BOOK, {})
    compose(80, 4, 7)
    mapped = 0
    for task in tasks(count=800):
        assert [step.primitive_operation for step in task.steps].count("BookLaunch") == 1
        present, gone = set(), set()
        for step in task.steps:
            name, values = step.primitive_operation, step.arguments
            if name in ("BookOpen", "BookClose"):
                gone |= present
                present = set()
            if name in ("BookRename", "BookDrop", "BookTint"):
                used = values.get("old", values.get("name"))
                assert used in present if present or name == "BookTint" else used not in gone
                mapped += used in present
                if name != "BookTint":
                    present.discard(used)
                    gone.add(used)
            if name in ("BookAdd", "BookRename"):
                made = values.get("new", values.get("name"))
                assert made not in present
                present.add(made)
    assert mapped > 300


states = st.lists(st.sampled_from("pq"), unique=True, max_size=2)


@settings(max_examples=25)
@given(st.lists(st.tuples(states, states, states), min_size=2, max_size=3))
def test_every_valid_chain_is_found_once(compose, saved, rules):
    operations = {"Start": operation("Start.", provides=["p", "q"], launch=True)}
    for name, (requires, provides, removes) in zip("ABC", rules, strict=False):
        operations[name] = operation("Go.", requires=requires, provides=provides, removes=removes)

    def is_valid(chain):
        held = set()
        for name in chain:
            one = operations[name]
            if not held.issuperset(one.get("requires", ())):
                return False
            held = held.difference(one.get("removes", ())).union(one["provides"])
        return "Start" not in chain[1:] and all(a != b for a, b in itertools.pairwise(chain))

    write_app(operations, {})
    assert "the app has no other valid chain of 2 to 3 steps" in compose(999, 2, 3, status=3)
    possible = [one for size in (2, 3) for one in itertools.product(operations, repeat=size)]
    assert sorted(chains(saved("compositions"))) == sorted(filter(is_valid, possible))


def test_unused_operations_come_first(compose, saved):
    operations = {f"Op{number}": operation("Go.") for number in range(12)}
    write_app(operations, {"old": composition("Op0", "Op1", "Op2")})
    compose(3, 3, 3)
    assert sorted(itertools.chain(*chains(saved("compositions")))) == sorted(operations)


def test_a_deep_requirement_is_reached_among_many_operations(compose, saved):
    operations = {f"Idle{number}": operation("Go.") for number in range(60)}
    for depth in range(8):
        requires = [f"s{depth - 1}"] if depth else []
        operations[f"Deep{depth}"] = operation("Go.", requires=requires, provides=[f"s{depth}"])
    write_app(operations, {"old": composition(*list(operations)[:-1])})
    compose(1, 8, 8)
    assert chains(saved("compositions"))[1] == tuple(f"Deep{depth}" for depth in range(8))


def test_a_way_in_comes_first_and_once(compose, saved):
    operations = {name: operation("In.", provides=["known"]) for name in ("ByMail", "ByPhone")}
    operations |= {name: operation("Look.") for name in ("Browse", "Compare", "Ask")}
    operations |= {name: operation("Act.", requires=["known"]) for name in ("Buy", "Pay", "Rate")}
    operations["Leave"] = operation("Out.", removes=["known"])
    write_app(operations, {})
    compose(20, 3, 4)
    found = chains(saved("compositions"))
    assert not any({"ByMail", "ByPhone"} & {*chain[1:]} for chain in found)
    assert all(len({*chain}) == len(chain) and "Leave" not in chain[:-1] for chain in found)
    assert {chain[0] for chain in found if chain[-1] == "Leave"} == {"ByMail", "ByPhone"}


def test_a_selection_is_acted_on(compose, saved):
    operations = PLAIN | {
        "AppLaunch": operation("Start.", provides=["app"]),
        "Select": operation("Select.", requires=["app"], provides=["chosen"], read_only=True),
        "Bold": operation("Bold.", requires=["chosen"]),
        "Tint": operation("Tint.", requires=["chosen"]),
    }
    write_app(operations, {})
    compose(12, 3, 5)
    after = {
        chain[chain.index("Select") + 1 :][:1]
        for chain in chains(saved("compositions"))
        if "Select" in chain
    }
    assert after == {("Bold",), ("Tint",)}


def test_chains_end_as_the_authors_do(compose, saved):
    plus = operation("Plus.", requires=["typed"], provides=["pending"])
    operations = PLAIN | {"Type": operation("Type.", provides=["typed"]), "Plus": plus}
    write_app(operations, {"old": composition("Type", "Plus", "A")})
    compose(10, 3, 4)
    assert {chain[-1] for chain in chains(saved("compositions"))} == {"A", "B", "C"}


def test_a_lone_creator_is_not_overused_or_undone(compose, saved):
    operations = {f"Set{number}": operation("Set.") for number in range(10)}
    operations["Add"] = operation("Add {name}.", arguments=[sheet("name", "creates")])
    operations["Drop"] = operation("Drop {name}.", arguments=[sheet("name", "deletes")])
    write_app(operations, {})
    compose(20, 3, 3)
    made = [chain for chain in chains(saved("compositions")) if "Add" in chain]
    assert 4 <= len(made) <= 6
    assert not any("Drop" in chain[chain.index("Add") :] for chain in made)


def test_a_launch_without_states_opens_every_chain(compose, saved):
    implied = {"AppLaunch": operation("Open."), "Wait": operation("Wait.", implied=True)}
    write_app(implied | {"A": operation("Do.")}, {})
    compose(9, 1, 2, status=3)
    assert saved("compositions") == {"a": composition("AppLaunch", "A")}


def test_ids_are_readable(compose, saved):
    write_app(BOOK, {})
    compose(9, 2, 3, status=3)
    assert sorted(saved("compositions")) == [
        *("open", "open_then_add", "open_then_close", "open_then_drop", "open_then_rename")
    ]


def test_a_chain_that_fails_its_trials_is_not_written(compose, saved):
    counted = {"name": "n", "uses": "thing", "schema": {"type": "integer"}}
    operations = PLAIN | {
        "Make": operation("Make {n}.", arguments=[one_of("n", "x", "y") | {"creates": "thing"}]),
        "Count": operation("Count {n}.", arguments=[counted]),
        "Ask": operation("Ask {n}.", arguments=[{"name": "n"}]),
    }
    write_app(operations, {})
    said = compose(20, 2, 3)
    assert {*itertools.chain(*chains(saved("compositions")))} == {"A", "B", "C", "Make"}
    assert "breaks its schema" in said
    assert 'nothing fills "n"' in said


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("brackets", ["{}", "[]"])
def test_the_authors_text_stays(compose, saved, encoding, newline, brackets):
    key = '"b_then_a" :  ' if brackets == "{}" else ""
    entry = '{"id": "b_then_a", "x-n": 1.50, "steps": [{"primitive_operation":"C"}], "x-é": "}"}'
    start, end = f"{brackets[0]}{newline}\t{key}{entry}", f"{newline}{brackets[1]}{newline}"
    _, path = write_app(PLAIN, "")
    path.write_bytes((start + end).encode(encoding))
    compose(6, 2, 2)
    text = path.read_bytes().decode(encoding)
    assert text.startswith(f"{start},{newline}\t") and text.endswith(end)
    assert path.read_bytes() == text.encode(encoding)
    assert text.count("\n") == text.count(newline)
    assert len(set(chains(saved("compositions")))) == 7
    assert '"id": "b_then_a_2"' in text


@pytest.mark.parametrize("text", [None, "", "{}", "[ ]", '{"$comment": "none yet"}'])
def test_the_file_may_be_empty_or_missing(compose, saved, text):
    _, path = write_app(PLAIN, text or "")
    if text is None:
        path.unlink()
    compose(2, 2, 2)
    assert path.read_text().count('"steps"') == 2


def test_an_exhausted_app_is_left_alone(compose):
    _, path = write_app(PLAIN, {})
    compose(6, 2, 2)
    before = path.read_bytes()
    assert "That is 1 short" in compose(1, 2, 2, status=3)
    assert path.read_bytes() == before


def test_a_broken_file_is_reported_and_kept(cli):
    _, path = write_app(PLAIN, '{"a": {"steps": []},}')
    assert "trailing-comma" in cli("compose", "demo", status=1).stderr
    assert path.read_text() == '{"a": {"steps": []},}'


def test_the_seed_decides(compose):
    operations = {name: operation("Go {n}.", arguments=[integer("n", 1, 9)]) for name in "ABCDEF"}
    results = []
    for seed in (1, 1, 2):
        _, path = write_app(operations, {})
        compose(5, 2, 4, "--seed", seed)
        results.append(path.read_bytes())
    assert results[0] == results[1] != results[2]


def test_a_bundled_app_is_copied_first(compose, saved, monkeypatch):
    bundled = Path("package/asset").resolve()
    for path in (REPO / "asset").glob("primitive_operation*/bingsearch_*"):
        (bundled / path.parent.name).mkdir(parents=True)
        shutil.copy(path, bundled / path.parent.name)
    for module in ("_catalog.locating", "_files.bundled"):
        monkeypatch.setattr(f"user_task_generation.{module}.BUNDLED_ASSETS", bundled)
    [original] = bundled.glob("*/*_composition.json")
    before = original.read_bytes()
    assert "copied the bundled app" in compose(3, 3, 4, app="bingsearch")
    assert original.read_bytes() == before
    kept = {name: one for name, one in json.loads(before).items() if name != "$schema"}
    assert list(saved("compositions", "bingsearch").items())[:-3] == list(kept.items())


def test_lengths_must_be_in_order(cli):
    assert "above" in cli("compose", "demo", "--min-steps", 4, "--max-steps", 3, status=2).stderr


def test_an_app_that_only_joins_others_is_told_why_nothing_is_written(cli):
    said = cli("compose", "desktop", status=1).stderr
    assert "no operations of its own" in said
    assert "calculator" in said
    assert not Path("asset").exists()
