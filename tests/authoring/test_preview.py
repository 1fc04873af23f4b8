from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from support.apps import composition, one_of, operation, write_app

from user_task_generation._cli.main import taskgen

BARE = ("--launch-app-instruction-dropoff-prob", 1)


@pytest.fixture(autouse=True)
def app():
    operations = {
        "Launch": operation("Open {{ site }}.", arguments=[one_of("site", "Bing")]),
        "Find": operation("Look up {{ query }}.", arguments=[one_of("query", "tide tables")]),
        "Type": operation("Type {{ text }}.", arguments=[one_of("text", "a\n\x1b[2Jb")]),
    }
    write_app(operations, {"basic": composition("Launch", "Find"), "typing": composition("Type")})


def test_marks_need_no_colour(cli):
    result = cli("preview", "demo", "--composition-id", "basic", *BARE)
    assert result.stdout.splitlines() == [
        "1. basic",
        "   Look up [tide tables].",
        '     Launch(site="Bing" (unstated))',
        "       dropped: Open Bing.",
        '     Find(query="tide tables")',
        "",
    ]
    assert "only 1 different task" in result.stderr
    assert not Path("asset/user_task").exists()


def test_no_tasks_is_a_failure_with_its_cause(cli):
    result = cli("preview", "demo", "--composition-id", "basic", "--solvable", *BARE, status=3)
    assert "Found no tasks" in result.stderr
    assert "basic  after 0 tasks" in result.stderr


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_is_added_on_a_terminal(cli, no_color):
    args = ["preview", "demo", *map(str, BARE)]
    shown = CliRunner().invoke(taskgen, args, color=True, env={"NO_COLOR": no_color}).stdout
    assert ("\x1b[36m" in shown) == (not no_color)
    assert click.unstyle(shown) == cli(*args).stdout


def test_control_characters_are_shown_not_sent(cli):
    assert r"Type [a\n\x1b[2Jb]." in cli("preview", "demo", "--composition-id", "typing").stdout


def test_unknown_composition_gets_a_suggestion(cli):
    result = cli("preview", "demo", "--composition-id", "basci", status=1)
    assert 'did you mean "basic"' in result.stderr
