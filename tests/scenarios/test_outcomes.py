import pickle
import shutil
from pathlib import Path

import pytest
from support.bfcl import read_lines
from support.episodes import calls_of, codes, graded
from support.lending import every_task

from user_task_generation import (
    ChatReply,
    Environment,
    TaskgenError,
    export,
    grade,
    rephrase,
    simulate,
    write_tasks,
)

LOOK = ("list_books", {})
DONE, REFUSED = (("finish", {"outcome": outcome}) for outcome in ("done", "refused"))


def episodes(name, words, **settings):
    env = Environment(every_task(name, **settings))
    return env, next(task for task in env.tasks if words in task.instruction)


def renew(loan, weeks):
    return "renew", {"loan_id": loan, "weeks": weeks}


def test_any_calls_that_leave_the_same_records_pass():
    env, task = episodes("renew", '"Bread" for 2 weeks')
    assert "overdue" in env.start(task.id).system
    for calls in (
        [renew("L2", 2)],
        [renew("L2", 1), renew("nothing", 1), renew("L2", 1), DONE],
        [renew("L1", 1), renew("L2", 2), renew("L1", -1)],
    ):
        assert graded(env, task, calls).passed
    assert codes(graded(env, task, [DONE, renew("L2", 2)])) == ["missing-change"]


@pytest.mark.parametrize(
    ("calls", "reasons"),
    [
        ([], ['loans L2: due is "2026-03-12"; it should be "2026-03-26"']),
        ([renew("L2", 1)], ['loans L2: due is "2026-03-19"; it should be "2026-03-26"']),
        (
            [renew("L2", 2), ("give_back", {"loan_id": "L1"})],
            ["loans L1: it should not be deleted"],
        ),
    ],
)
def test_a_reason_names_the_table_the_record_and_the_field(calls, reasons):
    env, task = episodes("renew", '"Bread" for 2 weeks')
    result = graded(env, task, calls)
    assert ([one.message for one in result.reasons], result.reward) == (reasons, 0)


def test_keys_that_were_made_up_are_matched_and_so_are_references_to_them():
    env, task = episodes("hold_both", "ann@")

    def attempt(books, alerted):
        episode = env.start(task.id)
        holds = {
            book: episode.call("hold", {"member_id": "M1", "book_id": book, "note": book})
            for book in books
        }
        for book in alerted:
            episode.call("alert", {"hold_id": holds[book]["result"]["id"]})
        return episode.grade().reward

    assert attempt(["B1", "B2"], ["B1"]) == attempt(["B2", "B1"], ["B1"]) == 1
    assert attempt(["B1", "B2"], ["B2"]) == attempt(["B2", "B1"], ["B2"]) == 0
    assert attempt(["B2", "B1", "B5"], ["B1"]) == 0
    assert attempt(["B2"], []) == pytest.approx(0.5 / 3, abs=1e-6)
    assert attempt(["B1"], ["B1"]) == pytest.approx(1 / 3, abs=1e-6)


def test_a_question_needs_a_lookup_the_answer_and_no_change():
    env, task = episodes("count", "bo@")

    def answer(value, outcome="done"):
        return "finish", {"outcome": outcome, "answer": value}

    attempts = [
        ([LOOK, answer("3")], []),
        ([answer(3)], ["no-lookup"]),
        ([LOOK], ["not-finished"]),
        ([LOOK, answer(2)], ["wrong-answer"]),
        ([LOOK, answer(3, "refused")], ["wrong-outcome"]),
        ([renew("L5", 1), answer(3)], ["extra-change"]),
    ]
    assert [codes(graded(env, task, calls)) for calls, _ in attempts] == [
        one for _, one in attempts
    ]


def test_a_refusal_needs_a_lookup_and_no_change():
    env, task = episodes("renew", 'cy@example.org. Renew "Moths" for 1')
    attempts = [[LOOK, REFUSED], [REFUSED], [LOOK, DONE], [renew("L6", 1), REFUSED]]
    assert [graded(env, task, calls).reward for calls in attempts] == [1, 0, 0, 0]


def test_the_user_gives_a_withheld_value_only_when_asked_and_never_a_key():
    env, task = episodes("renew", "Bread", value_dropoff=1)
    assert env.start(task.id).say("I have renewed it. Anything else?") is None
    reply = env.start(task.id).say("Who is this, and for how long?")
    assert "ann@example.org" in reply and task.withheld["weeks"] in reply
    assert "L2" not in reply and "M1" not in reply

    prompts = []

    class Listener:
        name = "listener"

        def chat(self, requests):
            prompts.append(requests[0].messages[0]["content"])
            yield 0, ChatReply(text='Keep "Bread" out for longer.')

    tasks = every_task("renew", value_dropoff=1)
    Environment(tasks, user="llm", user_model=Listener()).start(task.id)
    [prompt] = prompts
    assert "ann@example.org" in prompt and "L2" not in prompt and "M1" not in prompt


def test_a_file_and_its_manifest_are_all_that_is_needed():
    write_tasks(every_task(count=30, value_dropoff=0.4, goals_per_task=(1, 2)), "tasks.jsonl")
    shutil.rmtree("asset")
    assert simulate("tasks.jsonl", out="oracle.jsonl", agent="oracle").pass_rate == 1
    assert simulate("tasks.jsonl", out="idle.jsonl", agent="idle").passed == 0
    assert all(one.passed for one in grade("tasks.jsonl", "oracle.jsonl"))
    for row in read_lines("oracle.jsonl"):
        assert row["changes"] == row["expected"]["changes"]
    env = pickle.loads(pickle.dumps(Environment("tasks.jsonl")))
    task = next(one for one in env.tasks if one.kind == "change" and one.answer is None)
    assert graded(env, task, calls_of(task)).passed
    with pytest.raises(TaskgenError, match="leave out --app"):
        Environment("tasks.jsonl", app=lambda name, arguments: None)


def test_grade_replays_the_calls_whatever_a_log_says_of_them():
    tasks = every_task("renew")
    task = next(one for one in tasks if '"Bread" for 2' in one.instruction)
    logs = [[("L2", "refused")], [("L2", "ok"), ("L9", "ok")], [("L9", "ok")]]
    attempts = [
        {
            "task_id": task.id,
            "trial": trial,
            "calls": [
                {"name": "renew", "arguments": {"loan_id": loan, "weeks": 2}, "status": status}
                for loan, status in log
            ],
        }
        for trial, log in enumerate(logs)
    ]
    assert [one.passed for one in grade(tasks, attempts)] == [True, True, False]


def test_an_agent_may_finish_after_the_user_has_left():
    def agent(turn):
        if "has left" in turn.text:
            turn.call("finish", {"outcome": "done", "answer": 2})
        turn.call(*LOOK)
        return "You have two."

    tasks = every_task("count").filter(lambda task: "ann@" in task.instruction)
    assert simulate(tasks, out="talks.jsonl", agent=agent).passed == 1


def test_an_error_in_the_app_is_undone_graded_and_counted(cli):
    write_tasks(every_task("renew", count=1), "tasks.jsonl")
    Path("own_agent.py").write_text(
        "def a(turn): turn.call('renew', {'loan_id': 'L1', 'weeks': 10**9})\n"
    )
    said = cli("simulate", "tasks.jsonl", "--agent", "own_agent:a").stderr
    [row] = read_lines("transcripts.jsonl")
    assert (row["changes"], row["grade"]["fault"]) == ([], "agent")
    assert "errors in the app" in said
    assert "errors in the app" in cli("grade", "tasks.jsonl", "transcripts.jsonl").stderr


def test_a_demonstration_asks_looks_up_finishes_and_says_what_it_did():
    tasks = every_task("renew", value_dropoff=1).filter(lambda task: "Bread" in task.instruction)
    export(tasks, "chats.jsonl", format="trl")
    [task], [row] = tasks, read_lines("chats.jsonl")
    system, _, question, reply, *rest, closing = row["messages"]
    assert system["content"] == Environment(tasks).start(task.id).system
    assert question["content"] == "What is your email address? What should I use for the weeks?"
    assert reply["content"] == f"Member: ann@example.org\nWeeks: {task.withheld['weeks']}"
    assert rest[1]["content"] == '{"status":"ok","result":{"id":"M1","email":"ann@example.org"}}'
    assert rest[-2]["tool_calls"][0]["function"] == {
        "name": "finish",
        "arguments": {"outcome": "done"},
    }
    assert closing["content"].startswith("It is now due on ")


def test_max_tools_keeps_the_needed_tools_and_a_seeded_few_others():
    tasks = every_task(count=20)
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        export(tasks, name, format="openai", max_tools=4, seed=seed)
    assert Path("a").read_bytes() == Path("b").read_bytes() != Path("c").read_bytes()
    for task, row in zip(tasks, read_lines("a"), strict=True):
        offered = {tool["function"]["name"] for tool in row["tools"]}
        needed = {"finish", *(step.primitive_operation for step in task.steps)}
        assert needed <= offered and len(offered) == max(4, len(needed))


def test_rephrasing_keeps_what_the_goal_printed_and_what_narrows_it():
    tasks = every_task("shortest").filter(
        lambda task: task.printed == ("ann@example.org", "nature")
    )
    good = "Hi, ann@example.org here. Please hold the shortest nature book for me, and not another."

    def accepted(reply):
        class Model:
            name = "model"

            def chat(self, requests):
                yield from ((index, ChatReply(text=reply)) for index in range(len(requests)))

        [task] = rephrase(tasks, model=Model())
        return task.rephrased_by == "model"

    swaps = [("shortest", "longest"), ("shortest ", ""), ("nature", "wildlife"), ("and not", "and")]
    assert accepted(good)
    assert not any(accepted(good.replace(*swap)) for swap in swaps)
    assert all(
        word in next(iter(rephrase(tasks))).instruction
        for word in ("ann@example.org", "shortest nature")
    )


def test_every_other_command_takes_these_tasks_or_says_why_not(cli):
    assert "loans L" in cli("preview", "lending", "--composition-id", "give_back").stdout
    write_tasks(every_task(count=20, start_states=4, goals_per_task=(1, 2)), "tasks.jsonl")
    cli("simulate", "tasks.jsonl", "--agent", "idle")
    assert "question" in cli("report", "tasks.jsonl").output
    cli("report", "transcripts.jsonl", "--out", "talks.html")
    assert "Expected changes" in Path("talks.html").read_text("utf-8")
    for format in ("csv", "parquet", "json"):
        cli("export", "tasks.jsonl", "--format", format, "--out", f"out.{format}")
    assert "changes" in Path("out.csv").read_text("utf-8").splitlines()[0]
    cli(
        "export",
        "tasks.jsonl",
        "--format",
        "jsonl",
        "--split",
        "a=0.75,b=0.25",
        "--split-by",
        "start",
        "--out",
        "parts",
    )
    starts = [{row["start"] for row in read_lines(f"parts/{part}.jsonl")} for part in "ab"]
    assert sorted(map(len, starts)) == [1, 3] and not starts[0] & starts[1]
    assert simulate("parts/b.jsonl", out="b.jsonl", agent="oracle").pass_rate == 1
    for command in (
        "sessions tasks.jsonl",
        "compose lending",
        "export tasks.jsonl --format bfcl --out b",
    ):
        assert "data" in cli(*command.split(), status=1).stderr
