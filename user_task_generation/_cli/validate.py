"""`taskgen validate`."""

from pathlib import Path

import click

from .._catalog.locating import find_app
from .._core.counting import count_of
from .._core.problems import Problem, TaskgenError
from .._files.output import pretty_json
from .._validation import Survey
from .options import PATH, asset_dir_option, format_option, plugin_option


@click.command("validate")
@click.argument("paths", metavar="[PATH|APP]...", nargs=-1, type=PATH)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@asset_dir_option
@plugin_option
@format_option("JSON is a list of {file, line, column, severity, code, message}.")
def command(paths: tuple[Path, ...], strict: bool, asset_dir: Path, output_format: str) -> None:
    """Report every problem in asset files, folders and apps (by default, all of --asset-dir).

    Given one file of an app, it finds the other.

    \b
    Example:
      taskgen validate --strict asset
    """
    located = [_located(path, asset_dir) for path in paths] or [asset_dir]
    survey = Survey(one for one in located if isinstance(one, Path))
    problems = sorted(survey.problems | {one for one in located if isinstance(one, Problem)})
    if output_format == "json":
        click.echo(pretty_json(problems), nl=False)
    else:
        for problem in problems:
            click.echo(problem)
    errors = sum(problem.severity == "error" for problem in problems)
    checked = count_of(len(survey.apps), "app")
    if families := len(survey.families):
        checked += f" and {count_of(families, 'code family', 'code families')}"
    found = f"{count_of(errors, 'error')}, {count_of(len(problems) - errors, 'warning')}"
    click.echo(f"Checked {checked}: {found}", err=True)
    if errors or (strict and problems):
        raise click.exceptions.Exit(1)


def _located(path: Path, asset_dir: Path) -> Path | Problem:
    """The file of an app that is given by name. A path is left for the survey to report."""
    if path.exists():
        return path
    try:
        files = find_app(str(path), asset_dir)
    except TaskgenError as error:
        if path.suffix or len(path.parts) > 1:
            return path
        return Problem(str(path), 1, 1, "error", "unreadable-file", str(error))
    return files.primitives if files.primitives.exists() else files.compositions
