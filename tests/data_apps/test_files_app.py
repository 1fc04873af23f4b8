"""The expected replies are those of @modelcontextprotocol/server-filesystem 2026.8.31."""

import json

import pytest

from user_task_generation import load_app
from user_task_generation._catalog.tools import tools_of
from user_task_generation._runtime.calls import Toolkit
from user_task_generation._runtime.data.app import DataApp
from user_task_generation._runtime.running_app import RunningApp

TEXTS = {"a/x.md": "one\n  two\n    three\n", "a/b/y.txt": "é" * 900, "B.md": "b b\n"}
TABLES = {
    "folders": [{"path": f"/workspace{path}"} for path in ("", "/a", "/a/b", "/z")],
    "files": [
        {"path": f"/workspace/{path}", "content": text, "modified": "2026-01-05T10:00"}
        for path, text in TEXTS.items()
    ],
}


@pytest.fixture(scope="module")
def catalog():
    return load_app("files")._catalog


@pytest.fixture
def call(catalog):
    data = DataApp(catalog)
    app = RunningApp(Toolkit(tools_of(catalog).values()), {}, data.open(data.from_json(TABLES)))

    def reply(name, **arguments):
        outcome = app.run(app.check(name, arguments))
        assert outcome.author_error is None
        return outcome.result if outcome.status == "ok" else outcome.error

    return reply


def found(call, pattern, **more):
    reply = call("search_files", path="/workspace", pattern=pattern, **more)
    return reply.replace("/workspace/", "").split("\n")


def test_tools_take_the_arguments_of_the_real_server(catalog, shared_data):
    def shape(schema):
        types = {name: one["type"] for name, one in schema.get("properties", {}).items()}
        return types, set(schema.get("required", ()))

    real = json.loads((shared_data / "tools/mcp-server-filesystem.json").read_bytes())
    functions = json.loads(Toolkit(tools_of(catalog).values()).encoded_functions)
    ours = {one["function"]["name"]: shape(one["function"]["parameters"]) for one in functions}
    del ours["finish"]
    assert ours == {one["name"]: shape(one["inputSchema"]) for one in real["tools"]}


@pytest.mark.parametrize(
    ("pattern", "paths"),
    [
        ("*.md", ["B.md"]),
        ("**/*.{md,txt}", ["B.md", "a/b/y.txt", "a/x.md"]),
        ("a/**", ["a/b", "a/b/y.txt", "a/x.md"]),
        ("**/b", ["a/b"]),
        ("b.md", ["No matches found"]),
    ],
)
def test_search_takes_glob_patterns(call, pattern, paths):
    assert found(call, pattern) == paths


def test_an_excluded_folder_hides_what_is_in_it(call):
    assert found(call, "**", excludePatterns=["a"]) == ["B.md", "z"]


@pytest.mark.parametrize("pattern", ["{a,b}" * 30, "*" * 1001])
def test_a_huge_pattern_is_refused(catalog, pattern):
    data = DataApp(catalog)
    app = RunningApp(Toolkit(tools_of(catalog).values()), {}, data.open(data.from_json(TABLES)))
    outcome = app.run(app.check("search_files", {"path": "a", "pattern": pattern}))
    assert "a path pattern" in str(outcome.author_error)


def test_the_tree_is_indented_json(call):
    inner = {"name": "b", "type": "directory", "children": [{"name": "y.txt", "type": "file"}]}
    tree = [
        {"name": "a", "type": "directory", "children": [inner]},
        {"name": "z", "type": "directory", "children": []},
    ]
    reply = call("directory_tree", path="/workspace", excludePatterns=["**/*.md"])
    assert reply == json.dumps(tree, indent=2)


def test_a_folder_moves_with_all_that_is_in_it(call):
    assert call("move_file", source="a", destination="z").startswith("Destination already exists")
    assert call("move_file", source="a", destination="a/b/c").startswith("EINVAL")
    call("move_file", source="a/", destination="z/../z/c")
    assert found(call, "**") == ["B.md", "z", "z/c", "z/c/b", "z/c/b/y.txt", "z/c/x.md"]


@pytest.mark.parametrize(
    ("path", "old", "new", "text"),
    [
        ("B.md", "b", "c", "c b\n"),
        ("a/x.md", " two \n three", "2\n   3\n4", "one\n  2\n    3\n4\n"),
        ("B.md", "absent", "c", "b b\n"),
    ],
)
def test_an_edit_replaces_the_first_match(call, path, old, new, text):
    call("edit_file", path=path, edits=[{"oldText": old, "newText": new}])
    assert call("read_text_file", path=path) == text


def test_sizes_and_base64_are_of_utf8(call):
    assert call("get_file_info", path="a/b/y.txt").startswith("size: 1800\n")
    assert call("read_media_file", path="a/b/y.txt")[0]["resource"]["blob"] == "w6nDqcOp" * 300


def test_a_path_outside_the_workspace_is_refused(call):
    assert call("write_file", path="../workspace2/x", content="").startswith("Access denied")
