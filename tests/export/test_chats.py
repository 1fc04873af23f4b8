import json
from pathlib import Path

import jsonschema
import pytest
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam
from pydantic import TypeAdapter
from support.apps import composition, operation

from user_task_generation import TaskgenError, export, simulate

TEMPLATE = """{% for tool in tools %}TOOL {{ tool.function | tojson }}
{% endfor %}{% for message in messages %}{{ message.role + ": " + message.content }}
{% for call in message.tool_calls or [] %}CALL {{ call.function.arguments | tojson }}
{% endfor %}{% endfor %}"""


def calls_in(messages):
    return [call["function"] for message in messages for call in message.get("tool_calls", ())]


def check_against_the_sdk(row):
    assert row.keys() == {"messages", "tools", "task_id"}
    for message in TypeAdapter(list[ChatCompletionMessageParam]).validate_python(row["messages"]):
        # The SDK types this as an iterable, which is checked only as it is read.
        list(message.get("tool_calls", ()))
    TypeAdapter(list[ChatCompletionFunctionToolParam]).validate_python(row["tools"])
    assert row["messages"][-1]["role"] == "assistant"


def test_openai_rows_fit_the_sdks_types_and_their_own_tools(gappy, rows):
    export("mail.jsonl", "out.jsonl", format="openai")
    for row in rows("out.jsonl")[:30]:
        check_against_the_sdk(row)
        schemas = {one["function"]["name"]: one["function"]["parameters"] for one in row["tools"]}
        assert "mail_write" in schemas
        for call in calls_in(row["messages"]):
            jsonschema.validate(json.loads(call["arguments"]), schemas[call["name"]])
        asked = [call["id"] for one in row["messages"] for call in one.get("tool_calls", ())]
        replies = [one for one in row["messages"] if one["role"] == "tool"]
        assert [one["tool_call_id"] for one in replies] == asked == sorted(set(asked))
        assert {one["content"] for one in replies} == {'{"status":"ok"}'}


def test_no_call_uses_a_value_before_the_user_has_given_it(gappy, rows):
    export("mail.jsonl", "out.jsonl", format="trl")
    spoken = {"2031-05-06": "May 6", "2031-07-08": "July 8"}
    for task, row in zip(gappy, rows("out.jsonl"), strict=True):
        said = ""
        for message in row["messages"]:
            said += message["content"] if message["role"] == "user" else ""
            for call in calls_in([message]):
                assert all(spoken.get(v, str(v)) in said for v in call["arguments"].values())
        made = [(call["name"], call["arguments"]) for call in calls_in(row["messages"])]
        steps = [
            (s["primitive_operation"].replace(".", "_"), s["arguments"]) for s in task["steps"]
        ]
        assert sorted(map(repr, made)) == sorted(map(repr, steps))
        turns = sum(message["role"] == "user" for message in row["messages"])
        assert (turns > 1) == bool(task["unstated"] or set(task["dropped_steps"]) - {0})


def talk_of(task, gappy, rows):
    export("mail.jsonl", "out.jsonl", format="trl")
    messages = rows("out.jsonl")[gappy.index(task)]["messages"]
    return [one["content"] or one["tool_calls"][0]["function"]["name"] for one in messages[1:]
            if one["role"] != "tool"]  # fmt: skip


def test_the_agent_asks_for_a_value_that_it_lacks(gappy, rows):
    task = next(t for t in gappy if t["composition"] == "flag" and t["dropped_steps"] == [0])
    assert talk_of(task, gappy, rows) == [
        task["instruction"],
        "MailLaunch",
        "MailPin",
        "What should I use for the position?",
        f'For "Flag a message", the position is {task["steps"][2]["arguments"]["position"]}.',
        "MailFlag",
        "That is done. Is there anything else?",
    ]


def test_the_agent_does_not_claim_to_have_done_a_step_that_is_waiting(gappy, rows):
    task = next(t for t in gappy if t["composition"] == "send" and 1 in t["dropped_steps"])
    assert talk_of(task, gappy, rows)[1:6] == [
        "MailLaunch",
        "Something has to be done before I can go on. What should I do first?",
        task["steps"][1]["instruction"],
        "mail_write",
        "MailSend",
    ]


def test_no_row_does_what_was_asked_in_another_order(make_tasks, rows):
    app = {
        "Select": operation("Select it.", provides=["selection"]),
        "Bold": operation("Make it bold.", requires=["selection"]),
        "Save": operation("Save it."),
    }
    flags = ("--instruction-dropoff-prob-range", "0.4", "--allow-duplicates")
    tasks = make_tasks(*flags, count=40, app=(app, {"c": composition("Select", "Bold", "Save")}))
    assert any(task["dropped_steps"] == [0] for task in tasks)
    export("mail.jsonl", "out.jsonl", format="trl")
    assert len(rows("out.jsonl")) == len(tasks)
    orders = [
        [call["name"] for call in calls_in(row["messages"])]
        for row in rows("out.jsonl")
        if "Make it bold. Save it." in row["messages"][1]["content"]
    ]
    assert orders and all(order == ["Select", "Bold", "Save"] for order in orders)


def test_each_file_gives_its_own_clock(make_tasks, rows):
    make_tasks(count=1)
    make_tasks("--now", "2031-03-04T10:30+01:00", name="post", count=1)
    export(["mail.jsonl", "post.jsonl"], "out.jsonl", format="openai")
    first, second = (row["messages"][0] for row in rows("out.jsonl"))
    assert first["role"] == "system"
    assert first["content"].endswith("It is now 2031-01-02T09:00+00:00, a Thursday.")
    assert second["content"].endswith("It is now 2031-03-04T10:30+01:00, a Tuesday.")


def test_a_chat_template_prints_the_tools_and_encodes_arguments_once(gappy, offline):
    export("mail.jsonl", "out.jsonl", format="trl")
    texts = offline(f"""if True:
        import json, sys
        sys.modules["torch"] = None  # A tokenizer does without it, and starts much sooner.
        from tokenizers import Tokenizer, models
        from transformers import PreTrainedTokenizerFast
        words = Tokenizer(models.WordLevel({{"?": 0}}, unk_token="?"))
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, chat_template={TEMPLATE!r})
        print(json.dumps([
            tokenizer.apply_chat_template(row["messages"], tools=row["tools"], tokenize=False)
            for row in map(json.loads, open("out.jsonl", "rb"))
        ]))
    """)
    for task, text in zip(gappy, texts, strict=True):
        assert 'TOOL {"name": "mail_write", "description": "Start a draft."' in text
        for step in task["steps"]:
            assert f"CALL {json.dumps(step['arguments'], ensure_ascii=False)}\n" in text


def test_tasks_without_a_manifest_take_their_tools_from_the_primitive_file(cli, gappy, rows):
    Path("mail.jsonl.manifest").unlink()
    command = ("export", "mail.jsonl", "--format", "openai", "--out", "out.jsonl")
    assert "--primitive-operation" in cli(*command, status=1).stderr
    cli(
        *command, "--primitive-operation", "asset/primitive_operation/mail_primitive_operation.json"
    )
    assert len(rows("out.jsonl")) == len(gappy)


def test_a_step_that_the_app_lacks_is_named(gappy):
    path = Path("mail.jsonl")
    path.write_bytes(path.read_bytes().replace(b"MailSend", b"MailSned"))
    with pytest.raises(TaskgenError, match=r'"MailSned".*did you mean "MailSend"'):
        export(path, "out.jsonl", format="trl")


@pytest.fixture
def talks(cli, make_tasks, rows):
    """Twenty conversations, in which the agent gets the tasks of `pin` right."""
    tasks = {task["id"]: task for task in make_tasks(count=20)}

    def agent(turn):
        task = tasks[turn.task_id]
        if task["composition"] == "pin":
            turn.call("MailPin", task["steps"][1]["arguments"])
        if task["composition"] == "snooze":
            turn.call("MailPin", '{"number": ')
        return None if task["composition"] == "send" else "Done."

    simulate("mail.jsonl", out="talks.jsonl", agent=agent)
    return rows("talks.jsonl")


def test_transcripts_become_rows_unless_nothing_can_be_learnt(talks, rows):
    done = export("talks.jsonl", "out.jsonl", format="openai")
    kinds = [talk["composition"] for talk in talks]
    assert done.left_out == {
        "no reply from the agent": kinds.count("send"),
        "a call whose arguments are not a JSON object": kinds.count("snooze"),
    }
    kept = [talk for talk in talks if talk["composition"] not in ("send", "snooze")]
    for talk, row in zip(kept, rows("out.jsonl"), strict=True):
        check_against_the_sdk(row)
        assert "2031-01-02" in row["messages"][0]["content"]
        assert row["messages"][1:] == talk["messages"][: len(row["messages"]) - 1]


def test_only_the_transcripts_that_passed_on_request(cli, talks, rows):
    cli("export", "talks.jsonl", "--format", "trl", "--passed-only", "--out", "out.jsonl")
    passed = [talk for talk in talks if talk["composition"] == "pin"]
    assert [calls_in(row["messages"]) for row in rows("out.jsonl")] == [
        [{"name": "MailPin", "arguments": talk["calls"][0]["arguments"]}] for talk in passed
    ]


def test_failed_transcripts_are_not_written_in_silence(cli, talks):
    failed = sum(talk["composition"] in ("pin_twice", "flag") for talk in talks)
    result = cli("export", "talks.jsonl", "--format", "trl", "--out", "out.jsonl")
    assert f"Note: {failed} of the conversations written did not pass" in result.stderr


@pytest.mark.parametrize("own", [[], [{"role": "system", "content": "Be brief."}]])
def test_a_transcript_starts_with_what_its_agent_was_told(rows, own):
    function = {"name": "go", "description": "", "parameters": {"type": "dict", "properties": {}}}
    question = [[*own, {"role": "user", "content": "Go."}]]
    Path("q.jsonl").write_text(
        json.dumps({"id": "a", "question": question, "function": [function]})
    )
    Path("a.jsonl").write_text(json.dumps({"id": "a", "ground_truth": [{"go": {}}]}))
    told = []

    def agent(turn):
        told.append(turn.system)
        return "Done."

    simulate("q.jsonl", answers="a.jsonl", out="talks.jsonl", agent=agent)
    export("talks.jsonl", "out.jsonl", format="openai")
    system, first, *_ = rows("out.jsonl")[0]["messages"]
    assert (system, first["role"]) == ({"role": "system", "content": told[0]}, "user")


def test_a_transcript_edited_out_of_shape_is_left_out(talks):
    talks[0]["messages"].append({"content": "no role"})
    Path("talks.jsonl").write_text("\n".join(map(json.dumps, talks)))
    done = export("talks.jsonl", "out.jsonl", format="trl")
    assert done.left_out["a message that is not in OpenAI's format"] == 1


def test_transcripts_and_options_that_do_not_suit_are_refused(cli, talks):
    result = cli("export", "talks.jsonl", "--format", "csv", "--out", "out", status=1)
    assert "only openai and trl" in result.stderr
    result = cli("export", "mail.jsonl", "--format", "trl", "--passed-only", "--out", "o", status=1)
    assert "is for transcripts" in result.stderr
