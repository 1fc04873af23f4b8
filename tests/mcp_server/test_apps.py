import asyncio
import json
from pathlib import Path

import pytest
from support.apps import REPO
from support.serving import over_stdio

pytest.importorskip("mcp")

LIBRARY = REPO / "benchmarks" / "library" / "library_primitive_operation.json"


def test_an_app_is_served_from_the_users_records_with_no_task():
    loan = {"id": "L000001", "member_id": "M00001", "book_id": "B1", "days": 7, "renewals": 1}
    member = {"id": "M00001", "email": "ann@example.com"}
    records = {"members": [member], "loans": [loan | {"due": "2026-03-09"}]}
    Path("mine.json").write_text(json.dumps(records))

    async def play():
        async with over_stdio(str(LIBRARY), "--data", "mine.json") as client:
            assert client.instructions.endswith("Don't renew a loan that is overdue.")
            assert client.server_capabilities.prompts is None
            tools = (await client.list_tools()).tools
            writes = [one.name for one in tools if not one.annotations.read_only_hint]
            assert (len(tools), writes) == (5, ["renew_loan", "place_hold"])
            renewal = "renew_loan", {"loan_id": "L000001", "weeks": 1}
            first, second = [await client.call_tool(*renewal) for _ in range(2)]
            assert json.loads(first.content[0].text) == loan | {"due": "2026-03-16", "renewals": 2}
            assert second.is_error and second.content[0].text == "A loan can be renewed only twice."

    asyncio.run(play())
    assert [path.name for path in Path().iterdir()] == ["mine.json"]


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["notepad", "--out", "talks.jsonl"], 2, "--out is for a task file"),
        (["notepad", "--data", "mine.json"], 1, "notepad holds no data"),
        (["notpad"], 1, "notepad"),
        (["tasks.jsonl", "--seed", "3"], 2, "--seed is for an app"),
    ],
)
def test_flags_for_tasks_and_for_apps_are_not_mixed(cli, args, status, message):
    assert message in cli("serve", *args, status=status).output
