import asyncio
import json
import subprocess
from pathlib import Path

import pytest
from support.notes import safe_calls, write_notes_tasks
from support.serving import SERVE, over_stdio, transcripts

from user_task_generation import Environment

mcp = pytest.importorskip("mcp")


def test_a_client_passes_a_task_and_every_command_reads_its_transcript(cli):
    _, (task, *_) = write_notes_tasks()
    percent = task.steps[1].arguments["percent"]
    episode = Environment("tasks.jsonl", ask_tool=True).start(task.id)

    async def play():
        async with over_stdio("tasks.jsonl", "--task-id", task.id) as client:
            assert client.instructions == episode.system
            tools = (await client.list_tools()).tools
            assert [(one.name, one.input_schema) for one in tools] == [
                (one["function"]["name"], one["function"]["parameters"]) for one in episode.tools
            ]
            reads = [one.name for one in tools if one.annotations.read_only_hint]
            assert reads == ["Count", "ask_user"]
            prompt = await client.get_prompt("task")
            assert prompt.messages[0].content.text == task.instruction
            shown = f"{tools} {prompt} {await client.list_prompts()} {client.server_info}"
            assert task.id not in shown and str(percent) not in shown
            with pytest.raises(mcp.MCPError, match="the only prompt"):
                await client.get_prompt("answer")

            early = await client.call_tool("Count")
            assert early.is_error and 'requires "open"' in early.content[0].text
            asked = await client.call_tool("ask_user", {"question": "By what percent?"})
            assert str(percent) in json.loads(asked.content[0].text)
            for call in safe_calls(task):
                done = await client.call_tool(*call)
                assert (done.is_error, done.content[0].text) == (False, '{"status":"ok"}')

    asyncio.run(play())
    (written,) = transcripts()
    assert (written["task_id"], written["grade"]["passed"]) == (task.id, True)
    cli("grade", "tasks.jsonl", "transcripts.jsonl", "--out", "grades.jsonl")
    assert transcripts("grades.jsonl")[0]["passed"]
    assert "1 conversation" in cli("report", "transcripts.jsonl").output
    cli("export", "transcripts.jsonl", "--format", "trl", "--out", "chats.jsonl")
    (row,) = transcripts("chats.jsonl")
    assert row["tools"] == episode.tools
    assert row["messages"][0]["content"] == episode.system


def test_servers_that_share_a_file_number_their_trials():
    (task, *_), _ = write_notes_tasks()

    async def play(calls, mode):
        async with over_stdio("tasks.jsonl", "--task-id", task.id, mode=mode) as client:
            for call in calls:
                await client.call_tool(*call)

    async def together():
        await asyncio.gather(play(safe_calls(task), "legacy"), play([], "auto"))

    asyncio.run(together())
    assert [one["trial"] for one in transcripts()] == [0, 1]
    assert sorted(one["grade"]["passed"] for one in transcripts()) == [False, True]


def test_bad_lines_do_no_harm_and_a_stopped_server_writes_its_transcript():
    (task, *_), _ = write_notes_tasks()
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    requests = [("initialize", hello)]
    requests += [("tools/call", {"name": name, "arguments": a}) for name, a in safe_calls(task)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*SERVE, "tasks.jsonl", "--task-id", task.id], **pipes) as server:
        for number, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            bad = b'{"\xff\n' if number != 1 else b'{"a": "' + b"x" * 5_000_000 + b'"}\n'
            server.stdin.write(bad + json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            reply = next(one for one in map(json.loads, server.stdout) if one["id"] == number)
            assert "result" in reply
        server.terminate()
        assert server.wait(30) == 0
        assert server.stderr.read().decode() == "Wrote 1 conversation to transcripts.jsonl\n"
    assert transcripts()[0]["grade"]["passed"]


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ([], 2, "name one task, as in --task-id notes_"),
        (["--task-id", "nine"], 1, 'has no task "nine"; its first is "notes_'),
        (["--host", "localhost"], 2, "--host needs --http PORT"),
        (["--http", "0", "--out", "tasks.jsonl"], 1, "is an input of this run"),
        (["--http", "0", "--out", "mine.txt"], 1, "`taskgen serve` did not write it"),
    ],
)
def test_wrong_usage_is_explained(cli, args, status, message):
    write_notes_tasks()
    Path("mine.txt").write_text("mine")
    assert message in cli("serve", "tasks.jsonl", *args, status=status).output
    assert Path("mine.txt").read_text() == "mine"
