import json
import sys
from pathlib import Path

import pytest

SDK_SERVER = '''
from mcp.server import MCPServer

server = MCPServer("sums")

@server.tool()
def add_numbers(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b

server.run()
'''


def operations(app):
    found = json.loads(
        Path(f"asset/primitive_operation/{app}_primitive_operation.json").read_text()
    )
    return {name: one for name, one in found.items() if name != "$schema"}


def test_every_page_is_read_and_no_tool_is_called(cli, server):
    said = cli("import", "--mcp", server.command(), "--app-name", "notes").stderr
    reads = {name: "read_only" in one for name, one in operations("notes").items()}
    assert reads == {"create_note": False, "read_note": True, "list_notes": False}
    assert server.logged("method") == ["initialize", *["tools/list"] * 3]
    assert "taskgen verify" in said
    cli("validate", "--strict")


def test_the_app_takes_the_name_that_the_server_gives(cli):
    Path("my server.py").write_text(SDK_SERVER)
    cli("import", "--mcp", f'"{sys.executable}" "my server.py"')
    assert [one["name"] for one in operations("sums")["add_numbers"]["arguments"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (
            "crash",
            'exited with status 1; on stdout: "Notes server 1.0 is ready"; on stderr: "the disk',
        ),
        ("hang", "gave no reply in 1 s"),
        ("loop", "never end"),
    ],
)
def test_a_faulty_server_gets_its_cause(cli, server, fault, message):
    timeout = 1 if fault == "hang" else 30
    said = cli("import", "--mcp", server.command(fault), "--timeout", timeout, status=1).stderr
    assert message in said
    assert not Path("asset").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [("", "is empty"), ("no-such-server --stdio", "no program"), ("python 'a", "no closing")],
)
def test_a_wrong_command_gets_its_cause(cli, command, message):
    assert message in cli("import", "--mcp", command, status=1).stderr
