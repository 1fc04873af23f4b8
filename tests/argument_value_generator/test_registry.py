import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from jsonschema import Draft202012Validator

from user_task_generation import argument_value_generator as package
from user_task_generation._core.problems import TaskgenError
from user_task_generation.argument_value_generator import ARGUMENT_GENERATORS, Context

NEEDED = {
    "faker": {"provider": "date_time_this_year"},
    "generate_from_schema": {"schema": {"type": "object", "required": ["email", "due", "city"]}},
    "generate_list": {"element_generator": "generate_email", "allow_duplicates": False},
    "generate_setting_value": {"setting_name_arg": "s", "rules": {"__default__": {"max": 999}}},
    "generate_string": {"max_length": 30},
    "select_file_path_in_directory": {"directory": "files", "quantity": 2},
    "select_from_file": {"path": "files/0.txt"},
    "select_from_options": {"options": [1, "two", 3.5, None, [5]]},
}
CASES = {name: NEEDED.get(name, {}) for name in ARGUMENT_GENERATORS}
PRINT_VALUES = """
import json, sys
from random import Random
from user_task_generation.argument_value_generator import ARGUMENT_GENERATORS, Context
for name, parameters in json.loads(sys.argv[1]):
    contexts = [Context(random=Random(seed)) for seed in range(3)]
    print(json.dumps([ARGUMENT_GENERATORS[name](context=one, **parameters) for one in contexts]))
"""


@pytest.fixture(autouse=True)
def _files(_isolated):
    Path("files").mkdir()
    for number in range(9):
        Path(f"files/{number}.txt").write_text("\n".join("abcdefgh"))


def run_python(*args, **environment):
    command = [sys.executable, "-c", *args]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_all_27_are_exported_by_name():
    assert len(CASES) == 27
    assert all(getattr(package, name) is ARGUMENT_GENERATORS[name] for name in CASES)


@pytest.mark.parametrize("name", CASES)
def test_generator_obeys_the_seed_and_yields_json_of_its_declared_type(name, bind):
    binding = bind(name, **CASES[name])

    def values(seed):
        random = Random(seed)
        return [binding.draw(Context(random=random)) for _ in range(40)]

    assert values(1) == values(1) != values(2)
    assert json.loads(json.dumps(values(1), allow_nan=False)) == values(1)
    if binding.types is not None:
        Draft202012Validator({"items": {"type": sorted(binding.types)}}).validate(values(1))


def test_values_are_the_same_under_another_hash_seed_and_time_zone():
    cases = [*CASES.items(), ("faker", {"provider": "city", "locale": "it_IT"})]
    cases += [("faker", {"provider": one}) for one in ("unix_time", "past_datetime", "profile")]
    first = run_python(PRINT_VALUES, json.dumps(cases), PYTHONHASHSEED="1", TZ="UTC")
    second = run_python(PRINT_VALUES, json.dumps(cases), PYTHONHASHSEED="2", TZ="Pacific/Auckland")
    assert first == second
    assert len(first.splitlines()) == len(cases)


def test_only_the_faker_generator_imports_faker():
    cases = [case for case in CASES.items() if case[0] != "faker"]
    output = run_python(PRINT_VALUES + "print('faker' in sys.modules)", json.dumps(cases))
    assert output.splitlines()[-1] == "False"


def test_null_means_the_default_and_a_string_means_a_list_of_one(sample):
    assert sample("generate_a1_cell", min_col=None) == sample("generate_a1_cell")
    assert set(
        sample("generate_location", allowed_countries="jp", allowed_formats="COUNTRY_ONLY")
    ) == {"Japan"}


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("generate_random_number", {"min": 1}, 'did you mean "min_value"'),
        ("generate_random_number", {"min_value": 2, "max_value": 1}, "swap them"),
        ("select_from_options", {"options": [1, 1, 2], "quantity": 3}, "quantity 3 is above"),
        ("select_from_options", {"options": [1, 2], "weights": [1]}, "one for each"),
        ("select_from_options", {"options": [1], "weights": [0]}, "every weight is 0"),
        ("select_file_path_in_directory", {"directory": "gone"}, 'no directory "gone"'),
        ("select_file_path_in_directory", {"directory": "files", "file_extensions": "pdf"}, ".pdf"),
        ("generate_string", {"max_length": 3, "pattern": r"\d{5}"}, "widen the lengths"),
        ("generate_string", {"max_length": 9, "pattern": "(a"}, "not a regular expression"),
        ("generate_string", {"max_length": 9, "pattern": "a{99999}"}, "lower the count"),
        ("generate_string", {"max_length": 9, "pattern": "(" * 99 + "a" + ")" * 99}, "flatten"),
        ("generate_string", {"max_length": 9, "min_words": 6}, "no phrase of 6"),
        ("generate_string", {"max_length": 10**9}, "<= 10000"),
        ("generate_browser_query", {"mode": "image"}, 'did you mean "images"'),
        ("generate_browser_query", {"min_terms": 40}, "widen min_terms"),
        ("generate_location", {"allowed_countries": ["Germny"]}, 'did you mean "Germany"'),
        ("generate_email", {"max_length": 8}, "widen the lengths"),
        ("generate_stream_url", {"providers": "vimeo", "protocols": "rtsp"}, "only http"),
        ("generate_a1_cell", {"min_col": "AA", "max_col": "B"}, "swap them"),
        ("generate_a1_cell", {"max_col": "A1"}, "not a column"),
        ("generate_a1_range", {"max_col": "A", "max_row": 1}, "two cells"),
        ("generate_datetime_range_iso", {"tz": "Europe/Pariss"}, 'did you mean "Europe/Paris"'),
        ("generate_snip_file", {"timestamp_format": "%c"}, "can't use %c"),
        ("generate_list_items", {"item_count": 500}, "lower item_count"),
        ("generate_text_content", {"max_length": 1}, "widen the lengths"),
        ("generate_list", {"element_generator": "generate_mail"}, 'mean "generate_email"'),
        ("generate_list", {"element_generator": "generate_string"}, 'needs the parameter "max_l'),
        ("generate_setting_value", {"setting_name_arg": "s", "rules": {"a": {"mx": 1}}}, "mx"),
        ("generate_setting_value", {"setting_name_arg": "s", "rules": {"a": {"min": 101}}}, "swap"),
        ("faker", {"provider": "nmae"}, 'did you mean "name"'),
        ("faker", {"provider": "name", "locale": "de_D"}, 'did you mean "de_DE"'),
        ("faker", {"provider": "pyint", "min": 1}, 'did you mean "min_value"'),
        ("faker", {"provider": "pyint", "min_value": 9, "max_value": 1}, "check its parameters"),
        ("faker", {"provider": "words", "nb": 10**9}, "lower it"),
        ("faker", {"provider": "seed_instance"}, "no provider"),
        ("faker", {"provider": "pyset"}, "no reproducible JSON value"),
    ],
)
def test_impossible_parameters_are_refused_before_any_draw(name, parameters, message, bind):
    with pytest.raises(TaskgenError, match=message):
        bind(name, **parameters)


def test_a_whole_float_serves_as_an_integer(sample):
    assert set(sample("generate_a1_cell", max_col="A", min_row=5.0, max_row=5.0)) == {"A5"}
