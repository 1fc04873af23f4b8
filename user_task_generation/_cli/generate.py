"""`taskgen generate`."""

from pathlib import Path
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from .._authoring.checking import checked_app
from .._catalog.loading import read_files
from .._core.counting import count_of, share
from .._core.problems import InvalidFileError, TaskgenError
from .._files.replacing import check_output
from .._files.task_file import manifest_of, write_tasks
from .._generation.choosing import NothingChosen
from .._generation.run import generate
from .app_choice import AppChoice, app_options, choose_apps
from .choice_options import choice_options
from .console import DRY_SHOWN, PARTIAL, Progress, explain_dry, summary, table
from .data_options import data_options
from .options import (
    PATH,
    WholeNumber,
    dropoff_option,
    launch_dropoff_option,
    parse_range,
    plugin_option,
    seed_option,
)
from .rephrase_options import Rephraser, rephrase_options, rephrasing_facts, report_failed_calls
from .wording_options import wording_options


class _AppResult(NamedTuple):
    """`status` is None for an app that has none of the chosen tasks."""

    status: int | None
    tasks: int
    note: str


@click.command("generate")
@app_options
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="The task file, in place of --out-dir and --out-file. It may hold {app_name}.",
)
@click.option(
    "--out-dir",
    type=PATH,
    metavar="DIR",
    default="asset/user_task",
    show_default=True,
    help="Where the task files go.",
)
@click.option(
    "--out-file",
    metavar="NAME",
    default="{app_name}_tasks.json",
    show_default=True,
    help="The file's name in --out-dir. End it in .jsonl for a task per line.",
)
@click.option(
    "--num-tasks",
    type=WholeNumber(min=1),
    metavar="N",
    default=10_000,
    show_default=True,
    help="How many tasks for each app.",
)
@seed_option
@dropoff_option
@launch_dropoff_option
@wording_options
@click.option(
    "--llm-rephrase-prob-range",
    "rephrase_probability",
    type=parse_range,
    metavar="RANGE",
    default="[0]",
    show_default=True,
    help="The probability that a task is rephrased.",
)
@choice_options
@data_options
@click.option("--allow-duplicates", is_flag=True, help="Let tasks share an instruction.")
@plugin_option
@click.option(
    "--workers",
    type=WholeNumber(1, 256),
    metavar="N",
    help="Processes that draft tasks.  [default: by the size of the job]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Draft on this Dask cluster.")
@rephrase_options
def command(**options: Any) -> None:
    """Check each APP (by default, bingsearch), and write its tasks.

    APP is looked up in --asset-dir, then among the bundled apps.

    \b
    Example:
      taskgen generate bingsearch --num-tasks 100 --instruction-dropoff-prob-range 0.1,0.2
    """
    apps = choose_apps(options)
    out_dir, out_file = _destination(options, several=len(apps) > 1)
    if len(apps) > 1 and options["composition_ids"]:
        raise click.UsageError("--composition-id is for one app; with several, use --tag")
    rephraser = Rephraser(options, options.pop("rephrase_probability"))

    def run(app: AppChoice) -> _AppResult:
        return _generate_app(app, out_dir, out_file, rephraser, **options)

    if len(apps) == 1:
        raise click.exceptions.Exit(run(apps[0]).status or 0)
    outcomes = []
    for app in apps:
        try:
            outcomes.append(run(app))
        except NothingChosen as error:
            outcomes.append(_AppResult(None, 0, f"skipped: {error}"))
        except TaskgenError as error:
            click.echo(
                error if isinstance(error, InvalidFileError) else f"Error: {error}", err=True
            )
            outcomes.append(_AppResult(1, 0, "failed; see above"))
    click.echo(err=True)
    rows = [[app.name, one.tasks, one.note] for app, one in zip(apps, outcomes, strict=True)]
    table([["App", "Tasks", "Result"], *rows])
    statuses = {outcome.status for outcome in outcomes if outcome.status is not None} or {1}
    raise click.exceptions.Exit(statuses.pop() if len(statuses) == 1 else PARTIAL)


def _destination(options: dict[str, Any], *, several: bool) -> tuple[Path, str]:
    """Takes the --out flags out of `options`. Returns a folder, and the file's name in it."""
    out, folder, name = (options.pop(key) for key in ("out", "out_dir", "out_file"))
    if out is not None:
        source_of = click.get_current_context().get_parameter_source
        if ParameterSource.COMMANDLINE in (source_of("out_dir"), source_of("out_file")):
            raise click.UsageError("--out takes the place of --out-dir and --out-file")
        folder, name = Path(), str(out)
    if several and "{app_name}" not in name:
        flag = "--out-file" if out is None else "--out"
        raise click.UsageError(f"with several apps, {flag} must hold {{app_name}}")
    return folder, name


def _generate_app(
    choice: AppChoice,
    out_dir: Path,
    out_file: str,
    rephraser: Rephraser,
    *,
    num_tasks: int,
    seed: int,
    **options: Any,
) -> _AppResult:
    files = choice.locate()
    app = checked_app(read_files(files))
    for warning in app.warnings:
        click.echo(warning, err=True)
    path = out_dir / out_file.replace("{app_name}", app.name)
    check_output(path, "tasks", *files[1:], options["data"], *rephraser.inputs)
    with Progress(app.name, unit="tasks", total=num_tasks) as progress:

        def report(done: int, attempts: int) -> None:
            progress.update(done, f"{attempts:,} attempts")

        if rephraser.probability.high:
            drafted = generate(app, count=num_tasks, seed=seed, **options)
            tasks = rephraser.apply(drafted, path, seed, progress)
        else:
            tasks = generate(app, count=num_tasks, seed=seed, on_progress=report, **options)
        written = write_tasks(tasks, path)
    manifest = manifest_of(tasks)
    assert manifest is not None
    counts = manifest.counts
    covered = (
        f"{sum(map(bool, counts['compositions'].values())):,} of {len(counts['compositions']):,}"
    )
    facts = {
        "compositions covered": covered
        + (f"; {len(counts['dry']):,} ran dry" if counts["dry"] else ""),
        "with an unstated value": share(counts["with_unstated"], written),
        **_further_facts(counts, written),
        **rephrasing_facts(manifest.rephrasing, path),
        "seed": str(seed),
    }
    summary(f"Wrote {count_of(written, 'task')} to {path}", facts)
    failed_calls = report_failed_calls(manifest.rephrasing)
    if written == num_tasks and failed_calls:
        return _AppResult(PARTIAL, written, f"{path} (model calls failed)")
    if written == num_tasks:
        return _AppResult(0, written, str(path))
    _explain_shortfall(num_tasks - written, counts["compositions"], counts["dry"])
    return _AppResult(PARTIAL, written, f"{path} (ran dry)")


def _further_facts(counts: dict[str, Any], written: int) -> dict[str, str]:
    facts = {}
    if empty := [name for name in counts["dry"] if not counts["compositions"][name]]:
        rest = f" and {len(empty) - DRY_SHOWN:,} more" if len(empty) > DRY_SHOWN else ""
        facts["yielded nothing"] = ", ".join(empty[:DRY_SHOWN]) + rest
    if "with_lost_step" in counts:
        facts["lost a step but no value"] = share(counts["with_lost_step"], written)
    if "kinds" in counts:
        facts["kinds"] = ", ".join(count_of(n, kind) for kind, n in counts["kinds"].items())
    if "guessable" in counts and counts["misses"]:
        dropped = sorted(counts["misses"].items(), key=lambda item: -item[1])
        facts["drafts dropped"] = ", ".join(f"{code} {n:,}" for code, n in dropped)
    if guessable := counts.get("guessable"):
        facts["one guess passes"] = "; ".join(f"{name}: {how}" for name, how in guessable.items())
    return facts


def _explain_shortfall(missing: int, made: dict[str, int], dry: dict[str, str]) -> None:
    click.echo(f"That is {missing:,} short, because every composition ran dry:", err=True)
    explain_dry(made, dry, rest=", which the manifest lists")
    click.echo("Add templates, values or compositions, or pass --allow-duplicates.", err=True)
