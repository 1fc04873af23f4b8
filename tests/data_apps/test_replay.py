import json
from pathlib import Path

import msgspec
import pytest
from support.data_apps import behavior, data_app, read_lines, write_calls

from user_task_generation import InvalidFileError, load_app
from user_task_generation._catalog.loading import runnable_catalog
from user_task_generation._files.manifest import AppDefinition
from user_task_generation._runtime.data.app import DataApp

TEAMS = {"key": "id", "rows": [{"id": 1}, {"id": 2}]}
FIELDS = [
    {"name": "id", "value": "'P' ~ index"},
    {"name": "team", "key_of": "teams"},
    {"name": "pay", "value": 1.5},
    {"name": "active", "value": True},
    {"name": "since", "value": "today"},
    {"name": "tags", "value": "['a']"},
    {"name": "home", "fields": [{"name": "zip", "value": "'02134'"}]},
    {"name": "note", "type": "string"},
]
PEOPLE = {"key": "id", "count": 3, "fields": FIELDS, "invariants": "self.pay > 0"}
ZOE = {
    "id": "Zoë",
    "team": 2,
    "pay": 1200.5,
    "active": False,
    "since": "2020-01-31",
    "tags": ["x"],
    "home": {"zip": "00501"},
}
CSV = (
    'id,team,pay,active,since,tags,home.zip,note\nZoë,2,1200.5,false,2020-01-31,"[""x""]",00501,\n'
)


@pytest.fixture
def app():
    return data_app({"op": behavior(returns="1")}, {"tables": {"teams": TEAMS, "people": PEOPLE}})


def read_csv(app, content, name="people.csv"):
    Path("own").mkdir()
    Path("own", name).write_bytes(content)
    return app.read("own").to_json()


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode(),
        (CSV.replace("\n", "\r\n") + "\r\n,,,\r\n").encode("utf-8-sig"),
        CSV.replace(",", "\t").encode("utf-16"),
        CSV.replace(",", ";").replace("1200.5", "1.200,50").encode("cp1252"),
        CSV.replace("id,team", "ID, Team").replace("false", "FALSE").encode(),
        CSV.replace("1200.5", '"1,200.50"').encode(),
        CSV.replace("home.zip", "home").replace("00501", '"{""zip"": ""00501""}"').encode(),
        CSV.replace("Zoë,2,", "Zoë,2.0,").encode(),
    ],
    ids=range(8),
)
def test_csv_as_people_save_it_gives_typed_records(app, content):
    assert read_csv(app, content, "People.CSV") == {"teams": TEAMS["rows"], "people": [ZOE]}


def test_a_cell_that_does_not_fit_names_its_line_table_key_and_field(app):
    with pytest.raises(
        InvalidFileError, match=r'people.csv:2:1: .* people Zoë: "since" must be a date'
    ):
        read_csv(app, CSV.replace("2020-01-31", "1/31/2020").encode())


def test_a_number_with_two_readings_is_refused(app):
    with pytest.raises(InvalidFileError, match='"pay" must be a number'):
        read_csv(app, CSV.replace(",", ";").replace("1200.5", "1.200").encode())


def test_json_tables_are_lists_or_objects_by_key(app):
    keyless = {name: value for name, value in ZOE.items() if name != "id"}
    Path("own.json").write_text(json.dumps({"teams": {"2": {}}, "people": {"Zoë": keyless}}))
    assert app.read("own.json").to_json() == {"teams": [{"id": 2}], "people": [ZOE]}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"people": [ZOE | {"pay": "a lot"}]}, 'people Zoë: "pay" must be a number'),
        ({"people": [ZOE | {"pay": 0}]}, "people Zoë breaks the invariant self.pay > 0"),
        ({"people": [ZOE | {"team": 7}]}, '"team" is the number 7, which is no key of teams'),
        ({"people": [ZOE | {"home": {"zipp": "1"}}]}, '"home.zip" has no value; is it "zipp"'),
        ({"people": [ZOE, ZOE]}, "people Zoë: another record"),
        ({"people": [ZOE | {"id": None}]}, 'record 1 of people: it has no "id"'),
        ({"people": {"Al": ZOE}}, "make the two the same"),
        ({"people": [3]}, "a record of people is an object"),
        ({"poeple": []}, 'did you mean "people"'),
        ({"teams": []}, 'it has no table "people"'),
        ([ZOE], "an object of tables"),
    ],
)
def test_data_that_does_not_fit_is_refused(app, tables, message):
    Path("own.json").write_text(json.dumps(tables))
    with pytest.raises(InvalidFileError, match=message):
        app.read("own.json")


def test_a_stored_definition_draws_the_same_records(app):
    stored = msgspec.json.encode(load_app("demo")._catalog.definition)
    again = DataApp(runnable_catalog(msgspec.json.decode(stored, type=AppDefinition)))
    assert again.draw(5).to_json() == app.draw(5).to_json()


def test_the_starter_app_replays_each_line_from_the_start_state(cli):
    cli("init", "chores", "--with-data")
    done = ("complete_chore", {"chore_id": "C0001"})
    new = ("add_chore", {"person_id": "P001", "title": "Sweep", "due": "2026-04-01"})
    calls = write_calls(
        [done, done, ("complete", {})], [done, new, ("complete_chore", {"chore_id": 1})]
    )
    shown = cli("replay", "chores", calls).stdout
    assert shown.count("chores C0001: done false -> true") == 2
    assert "refused: It is already done." in shown
    cli("replay", "chores", calls, "--out", "out.jsonl")
    first, second = read_lines("out.jsonl")
    assert [reply["status"] for reply in first["replies"]] == ["ok", "refused", "refused"]
    assert [reply["status"] for reply in second["replies"]] == ["ok", "ok", "refused"]
    added = second["replies"][1]["result"]
    assert second["changes"][1] == {
        "table": "chores",
        "key": added["id"],
        "before": None,
        "after": added,
    }


def test_replay_needs_an_app_that_holds_data(cli):
    assert "holds no data" in cli("replay", "clock", write_calls([]), status=1).output
