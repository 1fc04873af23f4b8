import json
from collections import Counter
from pathlib import Path

import pytest
from support.imported_apps import ImportedApp, steps_of

TRACKER = Path(__file__).with_name("tracker.yaml")


@pytest.fixture(scope="module")
def tracker(cli, tmp_path_factory):
    return ImportedApp(cli, TRACKER, tmp_path_factory.mktemp("tracker"), 500)


def test_the_app_is_valid_and_its_guesses_are_listed(tracker):
    tracker.run("validate", "--strict")
    assert '"assigned_user_id" refers to users' in tracker.said
    assert "it ignores sort" in tracker.said
    assert {one["kind"] for one in tracker.tasks} == {"change", "question", "refusal"}
    assert "guess" not in tracker.summary


def test_an_operation_that_fits_no_pattern_is_listed_refuses_and_is_in_no_goal(tracker):
    assert "fits no pattern" in next(one for one in tracker.said.splitlines() if "archive" in one)
    assert "not available" in tracker.replies(("archiveProject", {"projectId": 1001}))[0]
    assert all(name != "archiveProject" for task in tracker.tasks for name, _ in steps_of(task))


def test_pages_hold_each_record_once_inside_the_envelope(tracker):
    pages = tracker.replies(*(("listProjects", {"page": page}) for page in range(1, 7)))
    ids = [one["id"] for page in pages for one in page["items"]]
    assert len(pages[0]["items"]) == 10
    assert len({*ids}) == len(ids) == pages[0]["meta"]["total"]
    assert [page["meta"]["has_more"] for page in pages] == [
        10 * page < len(ids) for page in range(1, 7)
    ]


def test_new_records_get_ids_and_are_found_by_filters_and_a_cursor(tracker):
    project = {"projectId": 100001}
    made = [("A", "open", "2026-05-01"), ("B", "done", "2026-05-02"), ("C", "open", "2026-05-03")]
    *_, by_default, early, first, second, orphan, used = tracker.replies(
        ("createProject", {"project": {"name": "Mine"}}),
        *(("createTask", project | {"title": t, "state": s, "due_date": d}) for t, s, d in made),
        ("listTasks", project),
        ("listTasks", project | {"state": "all", "due_before": "2026-05-03"}),
        ("listTasks", project | {"state": "all", "limit": 2}),
        ("listTasks", project | {"state": "all", "limit": 2, "cursor": "100003"}),
        ("createTask", project | {"title": "D", "assigned_user_id": "nobody"}),
        ("deleteProject", project),
    )
    titles = [[one["title"] for one in page["data"]] for page in (by_default, early, first, second)]
    assert titles == [["A", "C"], ["A", "B"], ["A", "B"], ["C"]]
    assert (first["next_cursor"], second["next_cursor"]) == ("100003", None)
    assert (orphan, used) == ("There is no such user.", "This project still has tasks.")


@pytest.mark.parametrize("key", ["7", "seven", "1+1", "1.5", ""])
def test_getting_a_missing_record_is_a_reply(tracker, key):
    assert tracker.replies(("getTask", {"id": key}))[0]["status"] == 404


def test_a_put_that_drops_the_other_fields_fails(tracker):
    task = tracker.of("change_project_name", "change")[0]
    name, arguments = steps_of(task)[-1]
    assert tracker.passes(task, (name, arguments))
    assert not tracker.passes(task, (name, {key: arguments[key] for key in ("projectId", "name")}))


def test_a_refusal_needs_a_lookup(tracker):
    task = next(one for one in tracker.tasks if one["kind"] == "refusal")
    refusing = ("finish", {"outcome": "refused"})
    assert tracker.passes(task, *steps_of(task), refusing)
    assert not tracker.passes(task, refusing)


def test_the_lookups_show_a_record_exactly_when_it_is_not_refused(tracker):
    for kind, expected in (("change", 1), ("refusal", 0)):
        task = tracker.of("delete_project", kind)[0]
        pages = tracker.replies(*(one for one in steps_of(task) if one[0] == "listProjects"))
        names = Counter(one["name"] for page in pages for one in page["items"])
        assert names[task["instruction"].split('"')[1]] == expected


def test_every_text_that_a_change_stores_is_in_its_goal(tracker):
    changes = [(task, one) for task in tracker.tasks for one in task["changes"] if one["after"]]
    assert changes
    for task, change in changes:
        for field in ("name", "title", "state"):
            if (value := change["after"].get(field)) != (change["before"] or {}).get(field):
                assert f'"{value}"' in task["instruction"]


def test_petstore_gives_tasks_of_all_three_kinds(cli, shared_data, tmp_path):
    app = ImportedApp(cli, shared_data / "tools" / "petstore.openapi.yaml", tmp_path, 200)
    assert {one["kind"] for one in app.tasks} == {"change", "question", "refusal"}
    assert "pets, users, orders" in app.said
    lookups = steps_of(app.of("delete_pet", "change")[0])[:-1]
    assert lookups == [
        ("findPetsByStatus", {"status": s}) for s in ("available", "pending", "sold")
    ]


def test_the_flag_is_suggested_only_where_it_would_help(cli):
    assert "--with-data" in cli("import", TRACKER).stderr
    assert not Path("asset/data").exists()
    Path("tools.json").write_text('[{"name": "get_weather", "parameters": {}}]')
    assert "no collection" in cli("import", "tools.json", "--with-data", status=1).stderr
    assert "--with-data" not in cli("import", "tools.json").stderr


def test_two_paths_to_the_same_people_make_one_table_that_goals_name_by_last_name(cli, tmp_path):
    def json_of(schema):
        return {"content": {"application/json": {"schema": schema}}}

    def ids(*names):
        return [{"name": one, "in": "path", "schema": {"type": "integer"}} for one in names]

    text = {"type": "string"}
    phone = text | {"pattern": "^[0-9]*$", "example": "5550100"}
    member = {"properties": {"firstName": text, "lastName": text, "phone": phone}}
    pages = [{"properties": {"data": {"items": one}}} for one in ({"type": "object"}, member)]
    one = {"get": {"responses": {"200": json_of(member)}}, "delete": {}}
    paths = {
        "/members": {"get": {"responses": {"200": json_of({"allOf": pages})}}},
        "/members/{id}": one | {"parameters": ids("id")},
        "/clubs/{club}/members/{id}": one | {"parameters": ids("club", "id")},
    }
    (tmp_path / "api.json").write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
    app = ImportedApp(cli, tmp_path / "api.json", tmp_path, 40)
    assert list(app.data["tables"]) == ["members"]
    assert "the member with the last name" in app.of("delete_member", "change")[0]["instruction"]
    phones = {one["phone"] for one in app.replies(("get_members", {}))[0]["data"]}
    assert len(phones) > 20
    assert {len(one) for one in phones} == {10}
