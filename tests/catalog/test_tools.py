import pytest
from support.apps import argument, composition, integer, one_of, operation, step, write_app

from user_task_generation import ARGUMENT_GENERATORS, TaskgenError, generate, load_app, write_tasks
from user_task_generation._catalog.tools import tools_of
from user_task_generation._core.json_schema import schema_fault
from user_task_generation._datasets.dataset import Dataset
from user_task_generation._templates.context import RenderContext


def tools_after_a_run(primitives, compositions):
    write_tasks(generate(load_app(*write_app(primitives, compositions)), count=1), "tasks.json")
    return tools_of(Dataset("tasks.json").catalog)


def test_inferred_type_is_wide_enough_for_generated_fixed_and_mapped_values():
    primitives = {
        "Set": operation("{{ a }} {{ b }} {{ c }}", arguments=[integer(n, 1, 9) for n in "abc"])
    }
    second = step("Set", b="none", argument_mappings={"c": "${1.a} / 2"})
    tools = tools_after_a_run(primitives, {"c": composition(step("Set", mapping_id=1), second)})
    assert tools["Set"].parameters["properties"] == {
        "a": {"type": "integer"},
        "b": {"type": ["integer", "string"]},
        "c": {"type": "number"},
    }


def test_tools_come_from_the_manifest_without_the_apps_plug_in():
    ARGUMENT_GENERATORS["mine"] = lambda: "x"
    primitives = {
        "Go": operation("Go {{ to }}.", arguments=[argument("to", "mine", optional=True)])
    }
    tools_after_a_run(primitives, {"c": composition("Go")})
    del ARGUMENT_GENERATORS["mine"]
    parameters = tools_of(Dataset("tasks.json").catalog)["Go"].parameters
    assert (parameters["properties"], parameters["required"]) == ({"to": {}}, [])


def test_local_reference_in_an_arguments_schema_holds_inside_the_tool():
    schema = {"$ref": "#/$defs/small", "$defs": {"small": {"maximum": 5}}}
    primitives = {"Go": operation("Go {{ n }}.", arguments=[one_of("n", 1) | {"schema": schema}])}
    parameters = tools_after_a_run(primitives, {"c": composition("Go")})["Go"].parameters
    assert schema_fault(parameters, {"n": 5}) is None
    assert "maximum" in schema_fault(parameters, {"n": 6})


def test_reference_to_another_file_is_not_followed():
    assert "not inside it" in schema_fault({"$ref": "other.json"}, 1)


def test_tasks_without_a_manifest_ask_for_the_primitive_file():
    with pytest.raises(TaskgenError, match="--primitive-operation"):
        _ = Dataset("tasks.json").catalog


def test_setup_keeps_line_ends_and_the_type_of_a_lone_placeholder():
    parameters = {"plain": "a\r\nb\n", "text": "{{ n }}\n", "lone": "{{ n }}"}
    setup = [{"type": "create_file", "parameters": parameters}]
    primitives = {"Go": operation("Go {{ n }}.", arguments=[one_of("n", 1)], setup=setup)}
    tools_after_a_run(primitives, {"c": composition("Go")})
    [entry] = Dataset("tasks.json").catalog.operations["Go"].setup
    assert entry.render({"n": 1}, RenderContext())["parameters"] == {
        "plain": "a\r\nb\n",
        "text": "1\n",
        "lone": 1,
    }
