import asyncio
import time
from pathlib import Path

import pytest
from support.notes import safe_calls, write_notes_tasks
from support.serving import async_http, client_of, over_http, transcripts

from user_task_generation import TaskgenError
from user_task_generation._mcp.address import checked_address

pytest.importorskip("mcp")
httpx = pytest.importorskip("httpx2")

TOKEN = "a-secret-of-enough-length"


def test_200_episodes_at_once_do_not_mix_whatever_else_is_sent():
    tasks = write_notes_tasks(150)[0][:100]

    async def play(url, http, everyone, task, right):
        opened = (await http.post(url, json={"task_id": task.id})).json()
        assert opened["instruction"] == task.instruction
        first, (name, arguments), last = safe_calls(task)
        async with client_of(opened["url"], http, mode="auto" if right else "legacy") as client:
            await client.call_tool(*first)
            await everyone.wait()
            await client.call_tool(name, arguments if right else {"line": 1})
            await client.call_tool(*last)
        return task.id, (await http.delete(opened["url"])).json()["trial"], right

    async def send_bad_requests(url, http, everyone):
        own = (await http.post(url, json={"task_id": tasks[0].id})).json()["url"]
        await everyone.wait()
        headers = {"content-type": "application/json", "accept": "application/json"}
        bodies = [b"{", b"\xff", b"[" * 100_000, b" " * 5_000_000]
        for target in (url, own):
            replies = [await http.post(target, content=body, headers=headers) for body in bodies]
            assert [reply.status_code for reply in replies] == [400, 400, 400, 413]
        assert (await http.post(url, json={"task_id": "nine"})).status_code == 404
        assert (await http.post(url)).status_code == 400
        assert (await http.post(f"{url}/unknown/mcp", json={})).status_code == 404

    async def together(url):
        everyone = asyncio.Barrier(201)
        async with async_http() as http:
            plays = [play(url, http, everyone, task, ok) for task in tasks for ok in (True, False)]
            return await asyncio.gather(*plays, send_bad_requests(url, http, everyone))

    with over_http("tasks.jsonl") as url:
        *played, _ = asyncio.run(together(url))
        written = transcripts()
    assert len(written) == 200
    assert {(one["task_id"], one["trial"], one["grade"]["passed"]) for one in written} == {*played}
    assert {len(one["calls"]) for one in written} == {3}


def test_the_token_the_host_and_the_origin_are_checked_on_every_route():
    (task, *_), _ = write_notes_tasks()
    bearer = {"Authorization": f"Bearer {TOKEN}"}

    async def play(address):
        async with async_http(headers=bearer) as http, client_of(address, http) as client:
            for call in safe_calls(task):
                await client.call_tool(*call)

    with (
        over_http("tasks.jsonl", "--task-id", task.id, TASKGEN_SERVE_TOKEN=TOKEN) as url,
        httpx.Client(trust_env=False) as http,
    ):
        address = http.post(url, headers=bearer).json()["url"]
        refused = [
            ({}, 401),
            ({"Authorization": "Bearer é".encode()}, 401),
            (bearer | {"Host": "other.invalid"}, 421),
            (bearer | {"Origin": "http://other.invalid"}, 403),
        ]
        for method, target in [("POST", url), ("POST", address), ("DELETE", address)]:
            for headers, status in refused:
                assert http.request(method, target, headers=headers).status_code == status
        asyncio.run(play(address))
    # The episode was open when the server stopped.
    assert [one["grade"]["passed"] for one in transcripts()] == [True]
    assert "still open: 1 episode" in Path("serve.log").read_text()


def test_open_episodes_are_bounded_in_number_and_in_idle_time():
    (task, *_), _ = write_notes_tasks()
    flags = ["--task-id", task.id, "--max-episodes", "2", "--idle-timeout", "2"]
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    with over_http("tasks.jsonl", *flags) as url, httpx.Client(trust_env=False) as http:
        unused, used = (http.post(url).json()["url"] for _ in range(2))
        assert http.post(url).status_code == 503
        assert http.post(used, json=ping).status_code == 200
        while not transcripts():
            time.sleep(0.1)
        assert [http.post(one, json=ping).status_code for one in (unused, used)] == [404, 404]
        assert http.post(url).status_code == 201
    assert [one["grade"]["fault"] for one in transcripts()] == ["agent"]


@pytest.mark.parametrize(
    ("host", "token", "names", "message"),
    [
        ("0.0.0.0", None, ("box.invalid",), "clients need a token"),
        ("box.invalid", "", (), "clients need a token"),
        ("127.0.0.1", None, ("box.invalid",), "clients need a token"),
        ("box.invalid", "short", (), "16 or more characters"),
        ("::", TOKEN, (), "--allow-host"),
    ],
)
def test_another_host_needs_a_token_and_a_name(host, token, names, message):
    """This function opens no socket."""
    with pytest.raises(TaskgenError, match=message):
        checked_address(host, 0, token, names)


def test_the_command_refuses_another_host_before_it_listens(cli, monkeypatch):
    write_notes_tasks()
    monkeypatch.delenv("TASKGEN_SERVE_TOKEN", raising=False)
    monkeypatch.setattr(
        "user_task_generation._mcp.http.serve_http", lambda *_, **__: pytest.fail("it listened")
    )
    result = cli("serve", "tasks.jsonl", "--http", "0", "--host", "box.invalid", status=1)
    assert "set TASKGEN_SERVE_TOKEN" in result.output
