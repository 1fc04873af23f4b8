from pathlib import Path

import pytest
from support.apps import argument, composition, integer, one_of, operation, step, write_app

from user_task_generation import Unstated, generate, load_app

PICK = {"Pick": operation("Pick {{ n }}.", arguments=[integer("n", 1, 1000)])}


def tasks(primitives, *steps, count=200, options=None, **keys):
    app = load_app(*write_app(primitives, {"c": composition(*steps, **keys)}))
    return list(generate(app, count=count, allow_duplicates=True, **options or {}))


def arguments(task):
    return [one.arguments for one in task.steps]


def test_fixed_value_overrides_the_generator_in_both_spellings():
    [task] = tasks(PICK, step("Pick", n="${{x}}"), step("Pick", arguments={"n": [1, 2]}), count=1)
    assert task.instruction == "Pick ${{x}}. Pick 1 and 2."


def test_mapped_value_keeps_its_type():
    first = step("Pick", n="2024-10-15", mapping_id=1)
    [task] = tasks(PICK, first, step("Pick", argument_mappings={"n": "${1.n}"}), count=1)
    assert arguments(task) == [{"n": "2024-10-15"}] * 2


def test_mapped_parameter_bounds_the_generator_and_an_impossible_one_is_redrawn():
    first = step("Pick", mapping_id="a", value_func_mapping={"n.max_value": 3})
    made = tasks(PICK, first, step("Pick", value_func_mapping={"n.max_value": "${a.n} - 1"}))
    assert {(one["n"], two["n"]) for one, two in map(arguments, made)} == {(2, 1), (3, 1), (3, 2)}


def test_self_reference_sets_a_parameter_from_an_earlier_argument():
    span = operation(
        "{{ a }} to {{ b }}.", arguments=[integer("a", 1, 50), integer("b", "${self.a} + 1", 51)]
    )
    assert all(one["a"] < one["b"] for [one] in map(arguments, tasks({"Span": span}, "Span")))


def test_where_holds_within_a_step_and_across_steps():
    names = [one_of("old", "A", "B"), one_of("new", "A", "B")]
    rename = operation("Rename {{ old }} to {{ new }}.", arguments=names, where="old != new")
    two = [step("Rename", mapping_id=n) for n in (1, 2)]
    made = tasks({"Rename": rename}, *two, where=["${1.new} == ${2.old}"])
    assert {task.instruction for task in made} == {
        "Rename A to B. Rename B to A.",
        "Rename B to A. Rename A to B.",
    }


def sort(order):
    return {"Sort": operation("Sort.", "Sort {{ order }}.", arguments=[order])}


def test_optional_argument_is_present_by_its_probability_and_then_always_mentioned():
    for probability, expected in [({}, 0.5), ({"probability": 0.9}, 0.9)]:
        made = tasks(sort(one_of("order", "up", optional=True) | probability), "Sort", count=2000)
        present = [task for task in made if task.steps[0].arguments]
        assert abs(len(present) / 2000 - expected) < 0.04
        assert {task.instruction for task in present} == {"Sort up."}


def test_optional_argument_is_always_present_when_a_mapping_or_every_template_needs_it():
    order = one_of("order", "up", optional=True)
    second = step("Sort", argument_mappings={"order": "${1.order}"})
    mapped = tasks(sort(order), step("Sort", mapping_id=1), second)
    needed = tasks({"Sort": operation("Sort {{ order }}.", arguments=[order])}, "Sort")
    assert {task.instruction for task in mapped + needed} == {"Sort up. Sort up.", "Sort up."}


def test_null_is_no_value():
    [task] = tasks(sort(one_of("order", "up")), step("Sort", order=None), count=1)
    assert (task.instruction, arguments(task), task.unstated) == ("Sort.", [{"order": None}], ())


def test_explicit_instruction_sees_references_and_names_and_is_never_thinned():
    primitives = PICK | {"Say": operation("Say {{ word }}.", arguments=[one_of("word", "hi")])}
    steps = [step("Pick", mapping_id=1), step("Pick", n=3), "Say", step("Pick", n=1)]
    instruction = "Take ${1.n} and the third, then say {word}."
    for task in tasks(primitives, *steps, instruction=instruction, options={"dropoff": 1}):
        assert (
            task.instruction == f"Take {task.steps[0].arguments['n']} and the third, then say hi."
        )
        assert (task.dropped_steps, task.unstated) == ((), (Unstated(3, "n"),))


def test_value_mapped_from_a_given_one_is_given():
    primitives = PICK | {"Use": operation("Use it.", arguments=[{"name": "n"}])}
    steps = [step("Pick", mapping_id=1), step("Use", argument_mappings={"n": "${1.n} + 1"})]
    made = tasks(primitives, *steps, options={"dropoff": 0.5})
    assert {task.dropped_steps: task.unstated for task in made} == {
        (): (),
        (1,): (),
        (0,): (Unstated(0, "n"), Unstated(1, "n")),
    }


def test_start_and_end_agree_and_each_task_draws_anew():
    times = [argument(n, "generate_datetime_range_iso", return_field=n) for n in ("start", "end")]
    meet = operation(
        "{{ start | spoken_datetime }} to {{ end | spoken_datetime }}.", arguments=times
    )
    slots = [
        one
        for [one] in map(arguments, tasks({"Meet": meet}, "Meet", options={"now": "2031-05-01"}))
    ]
    assert all("2031-05" < slot["start"] < slot["end"] < "2031-06" for slot in slots)
    assert len({slot["start"] for slot in slots}) > 100


def test_relative_directory_is_sought_beside_the_asset_file():
    folder = Path("asset/primitive_operation/docs")
    folder.mkdir(parents=True)
    (folder / "a.txt").touch()
    path = argument("path", "select_file_path_in_directory", directory="docs")
    [task] = tasks({"Open": operation("Open {{ path }}.", arguments=[path])}, "Open", count=1)
    assert task.instruction == "Open docs/a.txt."


@pytest.mark.parametrize("text", ["Dear {{ first_name }},", "{% block %} {{", ["Hi {{ who }}!"]])
def test_a_mapping_whose_braces_name_nothing_stays_text_as_in_release_1(text):
    send = operation("Send {{ body }}.", arguments=[{"name": "body"}])
    write_app({"Send": send}, {"send": composition(step("Send", argument_mappings={"body": text}))})
    app = load_app("demo")
    [task] = generate(app, count=1)
    assert (task.steps[0].arguments, task.unstated) == ({"body": text}, ())
    assert [one.code for one in app.warnings] == ["not-a-reference"]
