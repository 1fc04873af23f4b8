from fractions import Fraction

import pytest

import user_task_generation as taskgen


def clock():
    return taskgen.load_app("clock")


def tasks():
    return taskgen.generate(clock(), count=2)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: taskgen.generate("retail"), "call load_app('retail') first"),
        (lambda: taskgen.generate(clock(), count="5"), "must be a whole number, not '5'"),
        (lambda: taskgen.generate(clock(), now=2026), "a datetime or text, not int"),
        (lambda: taskgen.generate(clock(), tags=None), "must be text or a list, not None"),
        (lambda: taskgen.rephrase(clock()), "must be Task records, not App"),
        (lambda: taskgen.load_app(clock()), "must be a path, not App"),
        (lambda: taskgen.rephrase("t.json"), "call read_tasks('t.json')"),
        (lambda: taskgen.rephrase(tasks(), model="gpt-4o"), "call load_model('gpt-4o') first"),
        (lambda: taskgen.write_tasks(clock(), "t.json"), "generate(app)"),
        (lambda: taskgen.write_tasks("t.json", tasks()), "must be Task records, not 't.json'"),
        (lambda: taskgen.write_tasks([{"id": "a"}], "t.json"), "not list of dict"),
        (lambda: taskgen.read_tasks(tasks()), "must be a path"),
        (lambda: taskgen.validate(["a", "b"]), "write validate(*paths)"),
        (lambda: taskgen.Environment(clock()), "call generate(app) first"),
        (lambda: taskgen.Environment("retail"), 'generate(load_app("retail"))'),
        (lambda: taskgen.Environment(tasks(), max_turns="3"), "of Environment() must be a whole"),
        (lambda: taskgen.Environment(tasks(), max_turns=None), "a whole number, not None"),
        (lambda: taskgen.simulate(tasks(), out=None, agent="oracle"), '"out" of simulate()'),
        (lambda: taskgen.export(tasks(), "t.csv", format=None), "must be text, not None"),
        (lambda: taskgen.register_generator("ticket"), "write @register_generator above a def"),
        (lambda: taskgen.register_behavior("renew"), "write @register_behavior above a def"),
    ],
)
def test_wrong_type_gets_an_error_that_says_what_to_pass(call, advice):
    with pytest.raises(taskgen.TaskgenError) as caught:
        call()
    assert advice in str(caught.value)


def test_a_workload_can_be_written_from_a_stream(tmp_path):
    workload = taskgen.build_users(taskgen.generate(clock(), count=30), users=1, sessions=2)
    assert workload.write(tmp_path / "w.jsonl") == len(list(workload)) > 0


def test_values_that_act_like_the_right_type_are_taken(tmp_path):
    made = taskgen.generate(clock(), count=2, seed="run-a", max_refusal_share=Fraction(1, 5))
    assert taskgen.write_tasks((task for task in made), tmp_path / "t.json") == 2


@pytest.mark.parametrize(
    "unusual",
    [{"concurrency": None}, {"on_progress": False}, {"on_message": ()}, {"cache_dir": False}],
)
def test_a_call_that_works_is_not_refused_for_its_types(tmp_path, unusual):
    result = taskgen.simulate(tasks(), out=tmp_path / "r.jsonl", agent="oracle", **unusual)
    assert result.passed == 2


def test_options_that_rephrasing_by_rule_ignores_may_be_anything():
    assert len(list(taskgen.rephrase(tasks(), cache_dir=False, receipts=False, prompt=0))) == 2


def test_an_option_that_is_turned_off_is_not_blamed_for_another():
    with pytest.raises(taskgen.TaskgenError, match='"count" of generate'):
        taskgen.generate(clock(), on_progress=False, count="5")


def test_a_float_that_fails_as_a_count_is_named(tmp_path):
    with pytest.raises(taskgen.TaskgenError, match="must be a whole number, not float"):
        taskgen.simulate(tasks(), out=tmp_path / "r.jsonl", agent="oracle", trials=2.0)
