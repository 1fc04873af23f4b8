"""docs/validation.md lists each code that the source can report, with its severity."""

import ast
import json
import re

import pytest
from support.apps import REPO

PACKAGE = REPO / "user_task_generation"
CHECKING_CODE = [
    "_validation.py",
    "_authoring/*.py",
    "_code_tasks/family.py",
    "_code_tasks/hidden_tests.py",
    "_code_tasks/reading.py",
    "_code_tasks/ticket.py",
    *(f"{name}/**/*.py" for name in "_catalog _files _generation _runtime _templates".split()),
    "argument_value_generator/*.py",
]
# Every other text of this form in those files is taken for a code.
CODE = re.compile(r"(?!x-|idn-|[iu]ri-)[a-z]+(-[a-z]+)+")
NOT_CODES = set(
    "date-time drop-off en-us json-pointer relative-json-pointer not-replayable "
    "user-task-generation wrong-value".split()
)
SECTION = (REPO / "docs" / "validation.md").read_text("utf-8").partition("## Codes")[2]
MARKS = dict(re.findall(r"`([a-z][a-z-]+)`([*†]?)", SECTION.partition("| Code | Meaning")[0]))


@pytest.fixture(scope="module")
def nodes():
    paths = [path for pattern in CHECKING_CODE for path in PACKAGE.glob(pattern)]
    return [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]


def codes_in(nodes):
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    return {text for text in texts if isinstance(text, str) and CODE.fullmatch(text)} - NOT_CODES


def test_the_page_lists_every_code_and_no_other(nodes):
    schemas = json.dumps([json.loads(one.read_bytes()) for one in REPO.glob("schemas/*.json")])
    codes = codes_in(nodes) | set(re.findall(r'"x-code": "(.*?)"', schemas))
    assert codes == set(filter(CODE.fullmatch, MARKS))


@pytest.mark.parametrize(("method", "marks"), [("error", ["", "†"]), ("warning", ["*", "†"])])
def test_the_page_gives_each_codes_severity(nodes, method, marks):
    calls = [one for one in nodes if getattr(getattr(one, "func", None), "attr", "") == method]
    codes = codes_in(argument for call in calls for argument in call.args)
    assert len(codes) > 10
    assert {code for code in codes if MARKS[code] not in marks} == set()
