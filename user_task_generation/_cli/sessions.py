"""`taskgen sessions`."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any, get_args

import click

from .._core.counting import count_of, share
from .._files.manifest import read_manifest
from .._files.replacing import check_output
from .._sessions.schedule import Arrival, Options
from .._sessions.workload import build_users
from .console import Progress, summary, table
from .options import PATH, answers_option, plugin_option, seed_option, tools_option

_COLUMNS = {
    "novel": "Novel",
    "seen_by_frozen": "Seen by a frozen memory",
    "seen_by_growing": "Seen by a growing memory",
    "same_words": "In the same words",
}
_SESSIONS_SHOWN = 50


def _option(flag: str, metavar: str, help: str) -> Callable[[Any], Any]:
    """An option of `build_users`, with its default. Its limits are checked there."""
    default = signature(build_users).parameters[flag[2:].replace("-", "_")].default
    return click.option(flag, metavar=metavar, default=default, show_default=True, help=help)


@click.command("sessions")
@click.argument("tasks", type=PATH)
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="Where the queries go, one on a line.  [default: ./NAME_sessions.jsonl]",
)
@answers_option
@_option("--users", "N", "How many users.")
@_option("--tasks-per-user", "N", "How many signature tasks each user has.")
@_option("--sessions", "N", "How many sessions, counting session 0.")
@_option("--queries-per-session", "N", "How many queries in each session after session 0.")
@_option("--warmup-frac", "SHARE", "The share of a user's tasks that is known from session 0.")
@click.option(
    "--arrival",
    type=click.Choice(get_args(Arrival), case_sensitive=False),
    default="spread",
    show_default=True,
    help="When novel tasks arrive: evenly, in session 2, or in the third from the end.",
)
@_option("--novel-weight", "WEIGHT", "A task's weight in the session that introduces it.")
@_option("--perturb-prob", "P", "The probability that a query's values are varied.")
@_option("--overlap-frac", "SHARE", "The share of a user's tasks that every user has.")
@click.option("--user-consistent", is_flag=True, help="Give a user one version of each task.")
@seed_option
@tools_option
@plugin_option
def command(tasks: Path, out: Path | None, **options: Any) -> None:
    """Build users whose habits recur and grow, from a task file or a BFCL file.

    \b
    Example:
      taskgen sessions asset/user_task/bingsearch_tasks.json --users 10 --out workload.jsonl
    """
    out = out or Path(f"{tasks.stem}_sessions.jsonl")
    check_output(out, "workload", tasks, options["answers"], options["primitive_operation"])
    workload = build_users(tasks, **options)
    schedule = Options(*(options[name] for name in Options._fields))
    with Progress("sessions", unit="queries", total=schedule.queries) as progress:
        workload.write(out, on_progress=progress.update)
    _summarise(out, schedule)


def _summarise(out: Path, options: Options) -> None:
    manifest = read_manifest(out)
    assert manifest
    perturbed, due = manifest.counts["perturbed"], manifest.counts["to_perturb"]
    facts: dict[str, object] = {
        "users": options.users,
        "tasks of each": f"{options.known:,} known and {options.novel:,} novel"
        + (f"; {options.shared:,} in common" if options.shared else ""),
        "varied": f"{share(perturbed, due)} of the {due:,} drawn for it"
        + ("; the rest have no value that can safely change" if perturbed < due else ""),
    }
    if completed := manifest.counts["completed_tasks"]:
        facts["sentences put back"] = f"in {count_of(completed, 'task')} that had gaps"
    headline = f"Wrote {count_of(options.queries, 'query', 'queries')} to {out}"
    summary(headline, facts | {"seed": str(manifest.seed)})
    sessions = manifest.counts["sessions"]
    click.echo(err=True)
    rows = [
        [
            session,
            counts["queries"],
            *(f"{counts[key] / counts['queries']:.1%}" for key in _COLUMNS),
        ]
        for session, counts in enumerate(sessions)
    ]
    header = ["Session", "Queries", *_COLUMNS.values()]
    table([header, *rows], most=1 + _SESSIONS_SHOWN, rest=", which the manifest lists")
