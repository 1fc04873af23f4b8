"""The values that `import --with-data` draws for a field, and those that it accepts."""

import re

import pytest
from support.imported_apps import (
    TEXT,
    WHOLE,
    ImportedApp,
    many,
    record,
    request,
    steps_of,
    write_api,
)


def test_null_for_an_optional_value_is_the_same_as_leaving_it_out(cli, tmp_path):
    day, flag = {"type": ["string", "null"], "format": "date"}, {"type": ["boolean", "null"]}
    fields = {"name": TEXT, "opened": day, "active": flag}
    paths = {
        "/banks": {
            "get": request("listBanks", reply=many(record(id=WHOLE, **fields)), active=flag),
            "post": request("addBank", record("name", **fields)),
        },
        "/banks/{id}": {"put": request("putBank", record(**fields))},
    }
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 1)
    made, changed, listed = app.replies(
        ("addBank", {"name": "A", "opened": None, "active": None}),
        ("putBank", {"id": 100001, "opened": "2026-01-05"}),
        ("listBanks", {"active": None}),
    )
    assert made == {"id": 100001, "name": "A", "opened": None, "active": False}
    # This PUT needs no field, so it can't be meant to replace the record.
    assert changed == listed[-1] == made | {"opened": "2026-01-05"}
    assert all("Bank" in one["name"] for one in listed[:-1])


@pytest.mark.parametrize(("unit", "schema"), [("date", TEXT | {"format": "date"}), ("time", TEXT)])
def test_a_range_never_ends_before_it_starts(cli, tmp_path, unit, schema):
    start, end = f"start_{unit}", f"end_{unit}"
    stay = record(f"{start} {end}", id=WHOLE, **{start: schema, end: schema})
    paths = {"/stays": {"get": request("list", reply=many(stay)), "post": request("add", stay)}}
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 20)
    added = [task["changes"][0]["after"] for task in app.of("add_stay", "change")]
    assert added
    assert all(one[start] < one[end] for one in added + app.replies(("list", {}))[0])


def test_a_new_record_gets_its_own_code_and_no_value_that_means_nothing(cli, tmp_path):
    fields = {"printer_id": TEXT, "is3D": {"type": "boolean"}, "motto": TEXT | {"maxLength": 20}}
    printer = record("printer_id", **fields)
    listing = request("list", reply=many(record(id=WHOLE, **fields)))
    paths = {"/printers": {"get": listing, "post": request("add", printer)}}
    task = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 5).of("add_printer", "change")[0]
    assert steps_of(task)[-1][1].keys() == {"printer_id", "is3D"}
    assert '"3d" set to' in task["instruction"]


def test_numbers_are_as_large_as_the_examples_and_short_text_is_a_code(cli, tmp_path):
    fields = {
        "height": WHOLE,
        "watts": WHOLE | {"example": 600, "maximum": 2**63 - 1},
        "built": WHOLE | {"example": 1960},
        "berth": WHOLE | {"example": 2, "minimum": 1, "maximum": 9},
        "mark": TEXT | {"maxLength": 10},
    }
    adding = request("add", record("mark", **fields))
    adding["requestBody"]["content"]["application/json"]["examples"] = {
        "usual": {"value": {"height": 42}}
    }
    paths = {
        "/racks": {"get": request("list", reply=many(record(id=WHOLE, **fields))), "post": adding}
    }
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 1)
    [racks] = app.replies(("list", {}))
    held = {name: {one[name] for one in racks} for name in fields}
    assert held["height"] <= {*range(21, 43)}
    assert held["watts"] <= {*range(300, 601)}
    assert held["built"] <= {*range(1930, 1961)}
    assert held["berth"] == {*range(1, 10)}
    assert all(len(values) > 5 for values in held.values())
    assert all(re.fullmatch("[A-Z]{3}", one) for one in held["mark"])
    assert '"height": its range is a guess from an example (21 to 42)' in app.said


def test_a_number_may_be_sent_as_text_where_the_schema_allows_both(cli, tmp_path):
    decimal = {"anyOf": [{"type": "number"}, TEXT]}
    fine = record(id=WHOLE, amount=TEXT, zip_code=TEXT)
    new_fine = record("amount zip_code", amount=decimal, zip_code={"type": ["string", "integer"]})
    paths = {
        "/fines": {"get": request("list", reply=many(fine)), "post": request("add", new_fine)},
        "/fines/{id}": {"patch": request("change", record(fine=record(amount=decimal)))},
    }
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 30)
    task = app.of("add_fine", "change")[0]
    [(_, given)] = steps_of(task)
    assert app.passes(task, ("add", given | {"amount": f"{given['amount']:.3f}"}))
    assert not app.passes(task, ("add", given | {"amount": f"{given['amount'] + 1}"}))
    task = app.of("change_fine_amount", "change")[0]
    given = steps_of(task)[-1][1]
    assert app.passes(task, ("change", given | {"fine": {"amount": str(given["fine"]["amount"])}}))
    made, changed = app.replies(
        ("add", {"amount": 5, "zip_code": 94105}), ("change", {"id": 100001, "fine": {"amount": 0}})
    )
    assert (made["zip_code"], changed["amount"]) == ("94105", 0)
