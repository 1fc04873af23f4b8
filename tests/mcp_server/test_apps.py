import asyncio
import json
from pathlib import Path

import pytest
from support.library import LIBRARY, solution, write_library_tasks
from support.serving import async_http, client_of, over_http, over_stdio, transcripts

from user_task_generation import Environment

pytest.importorskip("mcp")
httpx = pytest.importorskip("httpx2")


def test_tasks_from_data_end_at_finish_and_look_alike_whatever_their_outcome(cli):
    tasks = write_library_tasks()
    question = tasks["question"]
    wrong = [*solution(question)[:-1], ("finish", {"outcome": "done", "answer": 99})]
    attempts = [*((task, solution(task)) for task in tasks.values()), (question, wrong)]

    async def play(url, http, task, calls):
        opened = http.post(url, json={"task_id": task.id}).json()
        async with async_http() as own, client_of(opened["url"], own) as client:
            seen = [client.instructions, await client.list_tools(), await client.list_prompts()]
            replies = [await client.call_tool(*call) for call in calls]
            assert transcripts()[-1]["task_id"] == task.id
            late = await client.call_tool(*calls[0])
        assert late.is_error and not any(reply.is_error for reply in replies)
        return repr([*seen, replies[-1], late, list(http.delete(opened["url"]).json())])

    with over_http("tasks.jsonl") as url, httpx.Client(trust_env=False) as http:
        assert len({asyncio.run(play(url, http, *attempt)) for attempt in attempts}) == 1
    cli("grade", "tasks.jsonl", "transcripts.jsonl", "--out", "grades.jsonl")
    for grades in ([one["grade"] for one in transcripts()], transcripts("grades.jsonl")):
        assert [grade["passed"] for grade in grades] == [True, True, True, False]
    assert "4 conversations" in cli("report", "transcripts.jsonl").output
    cli("export", "transcripts.jsonl", "--format", "trl", "--passed-only", "--out", "chats.jsonl")
    episode = Environment("tasks.jsonl", ask_tool=True).start(question.id)
    prompts = [(row["messages"][0]["content"], row["tools"]) for row in transcripts("chats.jsonl")]
    assert prompts == [(episode.system, episode.tools)] * 3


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
