"""Drawn records hang together in ways that a table's invariants don't state."""

from collections import defaultdict

from support.data_apps import behavior, data_app

from user_task_generation import load_app
from user_task_generation._runtime.data.app import DataApp


def tables_of(app):
    return {name: table.by_key for name, table in app.draw(seed=3).tables.items()}


def bundled(name):
    return tables_of(DataApp(load_app(name)._catalog))


def grouped(table, field):
    groups = defaultdict(list)
    for record in table.values():
        groups[record[field]].append(record)
    return groups


def test_local_index_starts_again_for_each_item_and_index_does_not():
    fields = [{"name": "id", "value": "index"}, {"name": "seat", "value": "row ~ local_index"}]
    seats = {"key": "id", "for": "row", "in": "['A', 'B']", "count": 2, "fields": fields}
    drawn = tables_of(data_app({"op": behavior(returns="1")}, {"tables": {"seats": seats}}))
    seat_by_id = {key: record["seat"] for key, record in drawn["seats"].items()}
    assert seat_by_id == {0: "A0", 1: "A1", 2: "B0", 3: "B1"}


def test_a_tracker_error_code_has_one_original_in_one_component():
    reports = grouped(bundled("tracker")["tracker_issues"], "error_code")
    del reports[None]
    repeated = [bugs for bugs in reports.values() if len(bugs) > 1]
    assert len(repeated) > 20
    for bugs in repeated:
        original, *later = sorted(bugs, key=lambda bug: bug["created_on"])
        assert original["created_on"] < later[0]["created_on"]
        assert {bug["component"] for bug in later} == {original["component"]}
        assert {bug["duplicate_of"] for bug in later} <= {None, original["id"]}


def test_a_crm_contact_has_the_domain_of_its_account():
    tables = bundled("crm")
    for contact in tables["crm_contacts"].values():
        domain = tables["crm_accounts"][contact["account_id"]]["domain"]
        assert contact["email"].endswith(f"@{domain}")


def test_a_bank_transaction_uses_only_its_customers_cards_and_payees():
    tables = bundled("bank")
    links = {"card_id": "cards", "payee_id": "payees", "fee_id": "transactions"}
    for entry in tables["transactions"].values():
        for field in links.keys() & entry.keys():
            assert tables[links[field]][entry[field]]["customer_id"] == entry["customer_id"]
