import math

import pytest
from support.library import solution, write_library_tasks
from support.notes import safe_calls, write_notes_tasks

from user_task_generation import Environment

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402
from inspect_ai.solver import generate  # noqa: E402

from user_task_generation.integrations.inspect import inspect_task  # noqa: E402


def evaluate(task, scripts, **options):
    """`scripts` has the model's turns for each instruction: a call, or something to say."""
    offered = []

    def reply(messages, tools, tool_choice, config):
        offered.append(tools)
        turns = scripts[messages[1].text]
        turn = turns[min(sum(one.role == "assistant" for one in messages), len(turns) - 1)]
        output = (
            ModelOutput.from_content("mockllm", turn)
            if isinstance(turn, str)
            else ModelOutput.for_tool_call("mockllm", *turn)
        )
        # Otherwise the mock downloads a tokenizer to count with.
        output.usage = ModelUsage()
        return output

    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = inspect_ai.eval(task, model=model, display="none", log_dir="logs", **options)
    assert log.status == "success", log.error
    return log, {sample.id: sample for sample in log.samples}, offered[0]


def test_eval_runs_our_tools_our_user_and_our_grading():
    (right, wrong, endless, *_), (zoom, *_) = write_notes_tasks()
    opening, zooming = safe_calls(zoom)
    scripts = {
        right.instruction: [("Count", {}), *safe_calls(right), "Done."],
        wrong.instruction: [safe_calls(wrong)[0], ("Indent", {"line": 1}), "Done."],
        endless.instruction: [("Unknown", {})],
        zoom.instruction: [opening, "By what percent?", zooming, "Done."],
    }
    env = Environment("tasks.jsonl")
    ids = [task.id for task in (right, wrong, endless, zoom)]
    log, samples, offered = evaluate(inspect_task(env, message_limit=14), scripts, sample_id=ids)

    scores = [samples[one].scores["taskgen"] for one in ids]
    assert [score.value for score in scores] == ["C", "I", "I", "C"]
    assert log.results.scores[0].metrics["accuracy"].value == 0.5
    assert "line" in scores[1].explanation and scores[0].metadata["reward"] == 1
    assert samples[right.id].messages[0].text == env.start(right.id).system
    assert '"refused"' in samples[right.id].messages[3].text
    assert str(zooming[1]["percent"]) in samples[zoom.id].messages[5].text
    assert [tool.name for tool in offered] == ["notes_open", "Indent", "Zoom", "Count"]
    assert offered[1].parameters.properties["line"].type == "integer"


def test_every_kind_of_task_from_data_ends_at_finish_in_each_epoch():
    tasks = write_library_tasks().values()
    scripts = {task.instruction: solution(task) for task in tasks}
    ids = [task.id for task in tasks]
    evaluated = inspect_task(Environment("tasks.jsonl"), epochs=2)
    log, samples, _ = evaluate(evaluated, scripts, sample_id=ids)
    assert [sample.scores["taskgen"].value for sample in log.samples] == ["C"] * 6
    for task in tasks:
        assert len(samples[task.id].messages) == 2 + 2 * len(solution(task))


def test_another_solver_has_the_tools_and_a_crash_of_the_app_is_unscored():
    (good, bad, *_), _ = write_notes_tasks()

    def app(name, arguments):
        if arguments == bad.steps[1].arguments:
            raise RuntimeError("the app is broken")

    task = inspect_task(Environment("tasks.jsonl", app=app), solver=generate())
    scripts = {one.instruction: [*safe_calls(one), "Done."] for one in (good, bad)}
    log, samples, _ = evaluate(task, scripts, sample_id=[good.id, bad.id])
    assert math.isnan(samples[bad.id].scores["taskgen"].value)
    assert log.results.scores[0].metrics["accuracy"].value == 1
