"""Mistakes that leave an app usable, and that `validate` reports as warnings."""

import pytest
from support.apps import composition, integer, one_of, operation, step, write_app

from user_task_generation import generate, load_app

TO, ROW = one_of("to", "Ada", "Bo"), integer("row", 1, 9, optional=True)
EXISTS = {"type": "vm_file_exists_in_vm_folder", "folder_name": "C:\\", "file_name": "{{ to }}"}
RULE = {"type": "rule", "rules": {"expected": 1.0}}


def app(*templates, arguments=(TO,), first="Send", **keys):
    operations = {"Send": operation(*templates or ["Write to {{ to }}."], arguments=arguments)}
    return load_app(*write_app(operations, {"send": composition(first, **keys)}))


def codes(*templates, **keys):
    return [warning.code for warning in app(*templates, **keys).warnings]


def execute(*command):
    return [{"type": "execute", "parameters": {"command": list(command)}}]


def test_a_duplicate_template_is_found_however_it_is_spelt():
    [warning] = app("Mail {{ to }}.", "Ask {{ to }}.", "Mail  ${to}.").warnings
    assert (warning.code, "number 1" in warning.message) == ("duplicate-template", True)
    assert codes(instruction=["Tell {{to}}.", "Tell {{ to }}."]) == ["duplicate-template"]


@pytest.mark.parametrize(
    ("templates", "unused"),
    [
        (["Mail {{ to }}, {{ row }}.", "Mail {{ to }}.", "Mail them."], ["Mail them."]),
        (["Mail {{ to }}, {{ row }}.", "Mail {{ to }}.", "Row {{ row }}."], ["Row "]),
        (["Mail {{ to }}{{ row | default('') }}.", "Ask {{ to }}."], []),
        (["Mail {{ to }}, {{ row }}.", "Ask {{ to }}."], []),
    ],
)
def test_templates_are_called_unused_exactly_when_no_task_has_them(templates, unused):
    loaded = app(*templates, arguments=[TO, ROW])
    assert [warning.code for warning in loaded.warnings] == ["unused-template"] * len(unused)
    said = {task.instruction for task in generate(loaded, count=200, allow_duplicates=True)}
    assert not any(text.startswith(start) for text in said for start in unused)


def test_an_unused_template_is_said_to_be_drawn_under_value_dropoff():
    loaded = app("Mail {{ to }}.", "Mail them.")
    [warning] = loaded.warnings
    assert 'not drawn unless value drop-off hides "to"' in warning.message
    tasks = generate(loaded, count=5, allow_duplicates=True, value_dropoff=1)
    assert {task.instruction for task in tasks} == {"Mail them."}


def test_a_template_for_a_step_that_sets_a_value_to_null_is_used():
    first = step("Send", arguments={"to": None})
    assert codes("Mail {{ to }}.", "Mail everyone.", first=first) == []


@pytest.mark.parametrize(
    ("keys", "code", "words"),
    [
        ({"setup": [{"type": "craete_file"}]}, "unknown-setup", '"create_file"?'),
        (
            {"setup": [{"type": "sleep", "parameters": {"second": 1}}]},
            "unknown-setup",
            '"seconds"?',
        ),
        ({"setup": [{"type": "open"}]}, "unknown-setup", 'needs the parameter "path"'),
        ({"setup": execute("powershell", "-c", "ni '{{ to }}'")}, "unquoted-value", '"to"'),
        ({"setup": execute("PWSH.exe -c ni {{ to | ps_quote }}{{ to }}")}, "unquoted-value", "to"),
        ({"setup": execute("pwsh", "{% set a = to %}{{ a | quote }}")}, "unquoted-value", '"to"'),
        ({"evaluator": {"func": "exact", "result": EXISTS}}, "unknown-evaluator", 'metric "exact"'),
        ({"evaluator": {"func": "exact_match"}}, "unknown-evaluator", '"result"'),
        (
            {"evaluator": {"func": "exact_match", "result": {"type": "vm_fle"}}},
            "unknown-evaluator",
            '"vm_file"?',
        ),
        (
            {
                "evaluator": {
                    "func": ["exact_match"] * 2,
                    "result": [EXISTS] * 2,
                    "expected": [RULE],
                }
            },
            "unequal-lists",
            '"expected" is a list of 1, and "func" is a list of 2',
        ),
        ({"evaluator": {"func": "exact_match", "result": [EXISTS]}}, "unequal-lists", "not a list"),
        (
            {"evaluator": {"func": "infeasible", "postconfig": [{"type": "slep"}]}},
            "unknown-setup",
            '"sleep"?',
        ),
    ],
)
def test_a_setup_or_evaluator_that_the_arena_could_not_run(keys, code, words):
    [warning] = app(**keys).warnings
    assert warning.code == code
    assert words in warning.message


@pytest.mark.parametrize(
    "command",
    [
        ["powershell", "ni {{ ('C:/' ~ to) | ps_quote }} {{ to | length }}"],
        ["powershell", "{% set a = to | ps_quote %}ni {{ a if to else 'x' }}"],
        ["powershell", "ni {{ [to] | map('ps_quote') | join(',') }} {{ {'Ada': 1, 'Bo': 2}[to] }}"],
        ["powershell", "-File", "make.ps1", "{{ to }}"],
        ["notepad", "{{ to }}"],
    ],
)
def test_a_value_that_powershell_cannot_read_as_code_is_fine(command):
    evaluator = {"func": ["exact_match"] * 2, "result": [EXISTS] * 2, "expected": [RULE, None]}
    assert codes(setup=execute(*command), evaluator=evaluator) == []
