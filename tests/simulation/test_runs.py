"""The transcript file: its format, its order, resuming it, and the inputs that fill it."""

import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from jsonschema import validate
from support.apps import REPO
from support.chat_server import STALL, ChatServer, Fault, Reply

from user_task_generation import ChatReply, TaskgenError, load_model, simulate
from user_task_generation._episodes.transcript import read_transcripts

PLANS = ["Launch Open (Indent)", "Launch Zoom", "(Launch) Open Count", "Launch Open (Close)"]
ORACLE = ("--agent", "oracle", "--out", "out.jsonl")
OUT = Path("out.jsonl")


def schema(name):
    return json.loads((REPO / "schemas" / f"{name}.schema.json").read_bytes())


def test_the_sample_opens_and_fits_the_schema(rows):
    sample = REPO / "tests" / "samples" / "v1" / "transcripts.jsonl"
    passed, failed = read_transcripts(sample)
    assert (passed.grade.passed, passed.composition, passed.turns) == (True, "edit", 2)
    assert (failed.ended, failed.error.by, failed.grade.fault) == ("error", "agent", "agent")
    for row in rows(sample):
        validate(row, schema("transcript"))


def test_lines_and_manifest_fit_their_schemas_and_name_no_folder(cli, notes, rows, tmp_path):
    cli("simulate", tmp_path / notes(*PLANS), "--agent", "idle", "--out", tmp_path / OUT)
    for row in rows():
        validate(row, schema("transcript"))
    text = Path("out.jsonl.manifest").read_text(encoding="utf-8")
    validate(manifest := json.loads(text), schema("manifest"))
    assert (manifest["kind"], manifest["app"]["name"]) == ("transcripts", "notes")
    assert (manifest["counts"]["attempted"], manifest["options"]["tools"]) == (4, "app")
    assert tmp_path.name not in text


def test_grade_agrees_with_the_transcripts_own_verdicts(cli, notes, rows):
    cli("simulate", notes("Launch Open (Indent) Count", "(Launch) Open Zoom"), *ORACLE)
    cli("grade", "tasks.jsonl", OUT, "--out", "graded.jsonl")
    assert [row["passed"] for row in rows("graded.jsonl")] == [True, True]


def test_the_summary_has_the_rate_and_pass_k(notes):
    seen = []

    def right_but_once(turn):
        seen.append(turn.seed)
        if len(seen) > 1:
            turn.call("Open", {"name": "plan.txt"})

    options = {"agent": right_but_once, "trials": 3, "concurrency": 1, "limit": 2}
    result = simulate(notes(*["Launch Open"] * 3), out=OUT, **options)
    assert (result.attempted, result.graded, result.errored, result.passed) == (6, 6, 0, 5)
    assert result.pass_k == pytest.approx({1: 5 / 6, 2: (1 / 3 + 1) / 2, 3: 1 / 2})
    assert (result.endings, len(set(seen))) == ({"agent-ended": 6}, 6)


def test_the_bytes_do_not_depend_on_the_concurrency(cli, notes):
    def script(body):
        said = body["messages"][-1]["role"] == "tool" or "tools" not in body
        calls = () if said else (("Zoom", {"percent": body["seed"] % 100}),)
        return Reply(f"Word {'abcdef'[body['seed'] % 6]}.", calls, delay=body["seed"] % 7 / 500)

    tasks = notes(*PLANS)
    with ChatServer(script) as server:
        servers = ("--user", "llm", "--user-base-url", server.url, "--agent-base-url", server.url)
        for name, concurrency, seed in [("a", 1, 0), ("b", 8, 0), ("c", 8, 1)]:
            flags = ("--out", name, "--cache-dir", f"cache_{name}", "--concurrency", concurrency)
            cli(
                "simulate", tasks, *servers, *flags, "--trials", 2, "--max-turns", 2, "--seed", seed
            )
    assert Path("a").read_bytes() == Path("b").read_bytes() != Path("c").read_bytes()
    assert Path("a.manifest").read_bytes() == Path("b.manifest").read_bytes()


def test_conversations_run_at_once_up_to_the_limit(notes):
    meeting, inside, peaks = threading.Barrier(4, timeout=60), [], []

    def agent(turn):
        inside.append(turn)
        meeting.wait()
        peaks.append(len(inside))
        inside.remove(turn)

    result = simulate(notes(*["Open"] * 8), out=OUT, agent=agent, concurrency=4)
    assert (result.endings, max(peaks)) == ({"agent-ended": 8}, 4)


@pytest.mark.parametrize(
    ("damage", "rerun"),
    [
        (lambda lines: lines[0] + lines[2] + lines[3][:50], ["notes_1", "notes_3"]),
        (lambda lines: lines[3] + lines[0].rstrip(), ["notes_1", "notes_2"]),
        (lambda lines: b"\xef\xbb\xbf" + b"\r\n".join(lines[:3] + lines[:1]), ["notes_3"]),
        (lambda lines: b"".join(lines), []),
    ],
)
def test_repeating_a_killed_run_holds_only_the_missing_conversations(notes, damage, rerun):
    tasks, held = notes(*PLANS), []

    def agent(turn):
        held.append(turn.task_id)

    simulate(tasks, out=OUT, agent=agent)
    whole = OUT.read_bytes()
    OUT.write_bytes(damage(whole.splitlines(keepends=True)))
    held.clear()
    assert simulate(tasks, out=OUT, agent=agent).attempted == 4
    assert (sorted(held), OUT.read_bytes()) == (rerun, whole)


def test_a_damaged_line_in_the_middle_is_named_and_nothing_is_lost(cli, notes):
    cli("simulate", notes(*PLANS), *ORACLE)
    OUT.write_bytes(damaged := OUT.read_bytes().replace(b'"notes_1"', b"oops"))
    assert "out.jsonl:2:1" in cli("simulate", "tasks.jsonl", *ORACLE, status=1).stderr
    assert OUT.read_bytes() == damaged


def test_only_the_harnesss_errors_are_rerun(cli, notes, rows):
    Path("own_code.py").write_text(
        "import os\n"
        "def agent(turn):\n"
        "    open('held', 'a').write(turn.task_id[-1])\n"
        "    turn.call('Launch') if turn.task_id == 'notes_0' else 1 / 0\n"
        "def app(name, arguments): os.stat('mended')\n"
    )
    command = ("simulate", notes("Open", "Open"), "--out", OUT, "--concurrency", 1)
    command += ("--agent", "own_code:agent", "--app", "own_code:app")
    assert "rerun 1 error of the harness" in cli(*command, status=3).stderr
    Path("mended").touch()
    cli(*command)
    assert Path("held").read_text() == "010"
    assert [row["ended"] for row in rows()] == ["agent-ended", "error"]


def test_more_trials_or_tasks_extend_a_file(cli, notes):
    tasks = notes(*PLANS)
    cli("simulate", tasks, *ORACLE, "--limit", 1)
    assert "Wrote 7 conversations" in cli("simulate", tasks, *ORACLE, "--trials", 2).stderr
    cli("simulate", tasks, *ORACLE, "--limit", 1)
    cli("simulate", tasks, "--agent", "oracle", "--trials", 2, "--out", "once")
    for ending in ("", ".manifest"):
        assert Path(f"out.jsonl{ending}").read_bytes() == Path(f"once{ending}").read_bytes()


@pytest.mark.parametrize(
    ("flags", "plans", "message"),
    [
        (("--agent", "idle"), PLANS, 'agent was "oracle", and is now "idle"'),
        (("--seed", 5, "--max-turns", 3), PLANS, "seed was 0, and is now 5; max_turns was 10"),
        ((), PLANS[::-1], "was made from other tasks"),
    ],
)
def test_resuming_another_runs_file_is_refused_with_the_mend(cli, notes, flags, plans, message):
    cli("simulate", notes(*PLANS), *ORACLE)
    before = OUT.read_bytes(), Path("out.jsonl.manifest").read_bytes()
    error = cli("simulate", notes(*plans), *ORACLE, *flags, status=1).stderr
    assert message in error
    assert "name another file with --out" in error
    assert (OUT.read_bytes(), Path("out.jsonl.manifest").read_bytes()) == before


@pytest.mark.parametrize("role", ["user", "tool"])
def test_a_failing_watcher_ends_the_run_and_is_not_held_against_the_agent(notes, role):
    def watch(task_id, trial, message):
        if message["role"] == role:
            raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        simulate(notes("Launch Open"), out=OUT, agent="oracle", on_message=watch)
    assert simulate("tasks.jsonl", out=OUT, agent="oracle").passed == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
@pytest.mark.parametrize("full", ["out.jsonl", "out.jsonl.agent.receipts"])
def test_a_full_disk_names_the_file_and_the_run_resumes(notes, full):
    import resource

    class Model:
        name = "m"

        def chat(self, requests):
            yield 0, ChatReply(text="No.")

    tasks, limits = notes(*["Launch Open"] * 50), resource.getrlimit(resource.RLIMIT_FSIZE)
    options = {"agent": "model", "agent_model": Model()} if "agent" in full else {"agent": "idle"}

    def fill_disk(done, total):
        if done == 40:
            resource.setrlimit(resource.RLIMIT_FSIZE, (Path(full).stat().st_size + 9, limits[1]))

    try:
        with pytest.raises(TaskgenError, match=f"can't write {full}: File too large"):
            simulate(tasks, out=OUT, concurrency=1, on_progress=fill_disk, **options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert simulate(tasks, out=OUT, **options).attempted == 50
    assert all(map(json.loads, Path(full).read_bytes().splitlines()))


def test_a_file_that_is_not_ours_is_left_alone(cli, notes):
    OUT.write_text("my notes")
    assert "exists" in cli("simulate", notes("Open"), *ORACLE, status=1).stderr
    assert OUT.read_text() == "my notes"
    flags = ("--agent", "oracle", "--out", "tasks.jsonl")
    assert "is an input" in cli("simulate", "tasks.jsonl", *flags, status=1).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGINT for another process")
@pytest.mark.parametrize("concurrency", [1, 2])
def test_ctrl_c_keeps_what_finished_and_closes_the_agents(notes, rows, concurrency):
    Path("own_bot.py").write_text(
        "import pathlib, signal, time\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "class A:\n"
        "    def respond(self, turn):\n"
        "        self.id = turn.task_id\n"
        "        if self.id > 'notes_1':\n"
        "            pathlib.Path(self.id).touch()\n"
        "            time.sleep(9999)\n"
        "    def close(self): pathlib.Path(self.id + '.closed').touch()\n"
    )
    command = [sys.executable, "-m", "user_task_generation", "simulate", notes(*PLANS)]
    flags = f"--agent own_bot:A --concurrency {concurrency} --out out.jsonl".split()
    hung = ["notes_2", "notes_3"][:concurrency]
    with subprocess.Popen([*command, *flags], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not all(Path(name).exists() for name in hung):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        error = process.communicate(timeout=60)[1]
    assert "repeat this to resume" in error
    assert "Traceback" not in error
    assert sorted(row["task_id"] for row in rows()) == ["notes_0", "notes_1"]
    assert all(Path(f"{name}.closed").exists() for name in hung)


def test_a_stopped_run_closes_an_agent_whose_user_is_still_waiting_for_its_model(notes):
    both_asked, closed = threading.Barrier(2, timeout=60), []

    class Agent:
        def respond(self, turn): ...
        def close(self):
            closed.append(self)

    with ChatServer(lambda body: [STALL, Fault(401)][both_asked.wait()]) as server:
        user = {"user": "llm", "user_model": load_model("m", base_url=server.url)}
        with pytest.raises(TaskgenError, match="wants a key"):
            simulate(notes("Open", "Open"), out=OUT, agent=Agent, **user)
        assert len(closed) == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "name a model's server"),
        (("--agent-model", "gpt-4o"), "name a model's server"),
        (("--agent", "idle", "--agent-model", "m"), "did you mean --agent model"),
        (("--agent", "idle", "--user-model", "m"), "did you mean --user llm"),
        (("--agent", "idle", "--max-turns", 0), "--max-turns"),
    ],
)
def test_wrong_usage_is_named(cli, notes, flags, message):
    assert message in cli("simulate", notes("Open"), *flags, status=2).stderr


def test_a_bad_task_is_found_before_anything_runs(notes):
    line = Path(notes("Open")).read_text()
    for second, message in [(line, 'two tasks have the id "notes_0"'), ("{}", "not a task")]:
        Path("tasks.jsonl").write_text(line + second)
        with pytest.raises(TaskgenError, match=message):
            simulate("tasks.jsonl", out=OUT, agent="oracle")
        assert not OUT.exists()


def test_tasks_without_a_manifest_take_a_primitive_file(cli, notes, rows):
    shutil.copy(notes("Launch Open"), "bare.jsonl")
    assert "--primitive-operation" in cli("simulate", "bare.jsonl", *ORACLE, status=1).stderr
    primitives = "asset/primitive_operation/notes_primitive_operation.json"
    cli("simulate", "bare.jsonl", *ORACLE, "--primitive-operation", primitives)
    assert rows()[0]["grade"]["passed"]


@pytest.fixture
def bfcl():
    parameters = {"type": "dict", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    question = [
        {"role": "system", "content": "Be exact."},
        {"role": "user", "content": "5! and 7!"},
    ]
    function = {"name": "math.factorial", "description": "n!", "parameters": parameters}
    truth = [{"math.factorial": {"n": [n]}} for n in (5, 7)]
    Path("answers").mkdir()
    Path("q.json").write_text(
        json.dumps({"id": "p_0", "question": [question], "function": [function]})
    )
    Path("answers/q.json").write_text(json.dumps({"id": "p_0", "ground_truth": truth}))
    return "q.json", "--answers", "answers/q.json"


def test_bfcl_names_are_made_safe_and_mapped_back_and_calls_come_in_any_order(cli, rows, bfcl):
    def script(body):
        name = body["tools"][0]["function"]["name"]
        first = body["messages"][-1]["role"] == "user"
        return Reply(calls=((name, {"n": 7}), (name, {"n": 5}))) if first else "120 and 5040."

    with ChatServer(script) as server:
        cli("simulate", *bfcl, "--agent-base-url", server.url, "--out", OUT)
    system, user = server.requests[0]["messages"]
    assert system["content"].endswith("Be exact.")
    assert server.requests[0]["tools"][0]["function"]["name"] == "math_factorial"
    (row,) = rows()
    validate(row, schema("transcript"))
    assert [call["name"] for call in row["calls"]] == ["math.factorial"] * 2
    assert (user["content"], row["tools"][0]["name"]) == ("5! and 7!", "math.factorial")
    assert row["grade"]["passed"]


def test_bfcl_without_answers_is_held_but_not_graded(cli, rows, bfcl):
    told = cli("simulate", bfcl[0], *ORACLE).stderr
    assert "--answers" in told
    assert f"the first error: p_0: {rows()[0]['grade']['reasons'][0]['message']}" in told
    assert (rows()[0]["ended"], rows()[0]["grade"]["fault"]) == ("finished", "harness")


def test_the_oracle_passes_public_bfcl_rows(shared_data):
    name = "BFCL_v4_parallel.json"
    folder = shared_data / "bfcl"
    options = {"answers": folder / "possible_answer" / name, "agent": "oracle"}
    result = simulate(folder / name, out=OUT, **options)
    assert (result.attempted, result.pass_rate) == (200, 1)
    assert result.errored <= 2


@pytest.mark.parametrize("source", ["tasks", "bfcl"])
def test_a_workload_is_simulated(cli, bfcl, source):
    cli("generate", "bingsearch", "--num-tasks", 4, "--out-dir", ".")
    tasks = bfcl if source == "bfcl" else ["bingsearch_tasks.json"]
    sizes = ("--users", 1, "--tasks-per-user", 1, "--sessions", 2, "--queries-per-session", 2)
    cli("sessions", *tasks, *sizes, "--out", "workload.jsonl")
    for agent, passed in (("oracle", 3), ("idle", 0)):
        result = simulate("workload.jsonl", out=f"{agent}.jsonl", agent=agent)
        assert (result.graded, result.passed) == (3, passed)
