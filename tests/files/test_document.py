import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from user_task_generation import InvalidFileError
from user_task_generation._files.document import Document

KEYS = st.text('ab"\\,:{[é', max_size=3)
VALUES = st.recursive(
    st.none() | st.integers() | KEYS,
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


def parts(value, at=()):
    yield at, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from parts(value[key], (*at, key))


@given(VALUES, st.sampled_from([None, 0, 2, "\t"]), st.booleans())
def test_line_and_column_of_each_value_are_where_it_starts(value, indent, escaped):
    text = json.dumps(value, indent=indent, ensure_ascii=escaped)
    Path("file.json").write_text(text, encoding="utf-8")
    document = Document.read("file.json")
    for at, expected in parts(value):
        document.error(at, "code", "message")
        problem = document.problems[-1]
        rest = "\n".join(text.split("\n")[problem.line - 1 :])[problem.column - 1 :]
        assert json.JSONDecoder().raw_decode(rest)[0] == expected


@given(st.text('{}[],:" \n\\/1ae-', max_size=12))
def test_what_is_refused_is_what_the_standard_library_refuses(text):
    Path("file.json").write_text(text)
    try:
        expected = json.loads(text)
    except ValueError:
        expected = "refused"
    try:
        found = Document.read("file.json").value
    except InvalidFileError:
        found = "refused"
    assert found == expected
