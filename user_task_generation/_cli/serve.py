"""`taskgen serve`."""

import logging
import os
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from .._catalog.locating import split_name
from .._core.counting import count_of
from .._core.problems import needs_extra
from .._datasets.dataset import Dataset
from .._mcp.address import DEFAULT_HOST, TOKEN_VARIABLE, checked_address
from .._mcp.served import ServedTasks, served_app, served_tasks
from .console import summary
from .options import (
    PATH,
    WholeNumber,
    answers_option,
    asset_dir_option,
    plugin_option,
    seed_option,
    tools_option,
)

_FOR_HTTP = ("host", "allow_host", "max_episodes", "idle_timeout")
_FOR_TASKS = ("task_id", "out", "answers", "primitive_operation")
_FOR_APPS = ("data", "seed", "asset_dir")


@click.command("serve")
@click.argument("source", metavar="TASKS|APP", type=PATH)
@click.option("--task-id", metavar="ID", help="The task to serve. With --http, all by default.")
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    default="transcripts.jsonl",
    show_default=True,
    help="Each episode's graded transcript is appended to it.",
)
@click.option(
    "--max-calls",
    type=WholeNumber(min=1),
    metavar="N",
    default=1000,
    show_default=True,
    help="The most calls in an episode.",
)
@click.option(
    "--http",
    "port",
    type=WholeNumber(0, 65535),
    metavar="PORT",
    help="Serve many episodes over HTTP. 0 is any free port.",
)
@click.option(
    "--host",
    metavar="HOST",
    default=DEFAULT_HOST,
    show_default=True,
    help=f"Where to listen. Any other needs a token in {TOKEN_VARIABLE}.",
)
@click.option(
    "--allow-host",
    metavar="NAME",
    multiple=True,
    help="Another name by which clients reach the server. Repeatable.",
)
@click.option(
    "--max-episodes",
    type=WholeNumber(min=1),
    metavar="N",
    default=1000,
    show_default=True,
    help="The most HTTP episodes that may be open at once.",
)
@click.option(
    "--idle-timeout",
    type=click.FloatRange(min=0.1),
    metavar="SECONDS",
    default=600,
    show_default=True,
    help="An HTTP episode ends after this long without a request.",
)
@answers_option
@tools_option
@click.option(
    "--data", type=PATH, metavar="PATH", help="For APP: your own records, as the start state."
)
@seed_option
@asset_dir_option
@plugin_option
def command(source: Path, port: int | None, **options: Any) -> None:
    """Serve tasks to an agent that speaks MCP, and grade what it does.

    Over stdio it serves one episode, which ends at `finish` or when the client leaves.
    Given an app, it serves a start state with no task, to try from a chat client.

    \b
    Example:
      taskgen serve tasks.json --task-id ID --out talks.jsonl
      taskgen serve tasks.json --http 8000 --out talks.jsonl
      taskgen serve retail
    """
    address = None
    if port is None:
        _refuse_given(_FOR_HTTP, "needs --http PORT")
    else:
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        address = checked_address(options["host"], port, token, options["allow_host"])
    with needs_extra("mcp", "taskgen serve"):
        from .._mcp.http import serve_http
        from .._mcp.stdio import serve_stdio
    # The SDK logs each request that it refuses, and the client has been told already.
    logging.getLogger("mcp").setLevel(logging.ERROR)
    is_app = split_name(source) or not (source.suffix or source.is_file())
    tasks = _app(source, options) if is_app else _tasks(source, options, one=address is None)
    if address is None:
        serve_stdio(tasks.start(None))
    else:
        limits = {name: options[name] for name in ("max_episodes", "idle_timeout")}
        serve_http(tasks, address, **limits, on_ready=partial(_announce, tasks))
    if file := tasks.file:
        written = count_of(file.tally.attempted, "conversation")
        # A client can read its stdio server's stderr, so that shows no grade.
        facts = file.tally.facts() if address and file.tally.attempted else {}
        summary(f"Wrote {written} to {file.path}", facts)


def _app(source: Path, options: dict[str, Any]) -> ServedTasks:
    from .._authoring.checking import load_app

    _refuse_given(_FOR_TASKS, f"is for a task file, and {source} is not one")
    catalog = load_app(source, asset_dir=options["asset_dir"])._catalog
    return served_app(catalog, options["data"], options["seed"], options["max_calls"])


def _tasks(source: Path, options: dict[str, Any], *, one: bool) -> ServedTasks:
    _refuse_given(_FOR_APPS, "is for an app; a task file has its own start states")
    files = {name: options[name] for name in ("answers", "primitive_operation")}
    dataset = Dataset(source, **files)
    if one and options["task_id"] is None:
        first, *others = islice(dataset.cases(), 2)
        if others:
            raise click.UsageError(f"name one task, as in --task-id {first.id}, or add --http PORT")
    return served_tasks(dataset, options["task_id"], options["out"], options["max_calls"])


def _refuse_given(names: tuple[str, ...], why: str) -> None:
    for name in names:
        if click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} {why}")


def _announce(tasks: ServedTasks, url: str) -> None:
    body = ' {"task_id": ID}' if len(tasks.cases) > 1 else ""
    click.echo(f"POST{body} to this URL to open an episode. Ctrl-C stops the server.", err=True)
    click.echo(url)
