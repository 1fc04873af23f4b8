"""`taskgen verify`."""

from pathlib import Path

import click

from .._core.counting import count_of, share
from .._core.problems import invalid_file, needs_extra
from .._episodes.own_app import find_own_app
from .._files.replacing import check_output
from .._files.task_file import read_tasks, write_tasks
from .._mcp.command import server_command
from .._simulation.verification import NoneSucceeded, OwnAppRunner, Runner, Verification
from .console import PARTIAL, Progress, summary, table
from .options import PATH
from .server_options import timeout_option

_OPERATIONS_SHOWN = 30


@click.command("verify")
@click.argument("source", metavar="TASKS", type=PATH)
@click.option("--mcp", metavar="COMMAND", help="The command that starts an MCP server over stdio.")
@click.option("--app", metavar="package.module:name", help="Your own app, in place of a server.")
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="End it in .jsonl for a task per line.  [default: NAME_verified beside TASKS]",
)
@timeout_option
def command(
    source: Path, mcp: str | None, app: str | None, out: Path | None, timeout: float
) -> None:
    """Run each task's steps on the real app, and write the tasks that succeed, with its replies.

    This makes REAL CHANGES, and undoes none: the app writes, sends and deletes whatever the tasks
    say. Point it only at a test account or a copy. It is started afresh for each task, in a new
    scratch folder, which does not confine it. Nothing is run but what you name here.

    \b
    Example:
      taskgen verify tasks.json --mcp "npx -y @modelcontextprotocol/server-filesystem ."
    """
    if (mcp is None) == (app is None):
        raise click.UsageError("name the real app with either --mcp or --app")
    tasks = read_tasks(source)
    # A fault in the last line is found before anything is changed.
    if not (total := sum(1 for _ in tasks)):
        raise invalid_file(source, "empty-file", "it holds no tasks")
    out = out or source.with_stem(f"{source.stem}_verified")
    check_output(out, "tasks", source)
    run = OwnAppRunner(find_own_app(app), timeout) if mcp is None else _on_server(mcp, timeout)
    try:
        with Progress("verify", unit="tasks", total=total) as progress:
            verification = Verification(run, progress.update)
            written = write_tasks(verification.kept(tasks), out)
    except NoneSucceeded:
        _list_failures(verification)
        raise
    facts = {
        "tried": total,
        "succeeded": share(written, total),
        "refused": total - written - verification.crashes,
        "hung or crashed": verification.crashes,
    }
    summary(f"Wrote {count_of(written, 'task')} to {out}", facts)
    _list_failures(verification)
    if verification.crashes:
        raise click.exceptions.Exit(PARTIAL)


def _on_server(text: str, timeout: float) -> Runner:
    words = server_command(text)
    with needs_extra("mcp", "--mcp"):
        from .._mcp.client import call_tools
    return lambda task, folder: call_tools(words, task.steps, folder, timeout)


def _list_failures(verification: Verification) -> None:
    rows = [
        [name, f"{count:,} of {verification.calls[name]:,}", f"{error:.200}"]
        for name, count in verification.failures.most_common()
        for error in [" ".join(verification.errors[name].split())]
    ]
    if rows:
        click.echo(err=True)
        table([["Operation", "Failed", "First error"], *rows], most=1 + _OPERATIONS_SHOWN)
