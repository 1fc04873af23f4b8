"""`taskgen import`."""

from functools import partial
from pathlib import Path

import click

from .._authoring.importing.importing import default_name, import_tools
from .._authoring.importing.sources import read_definitions
from .._core.counting import count_of
from .console import PARTIAL, Progress, summary, table
from .options import PATH, asset_dir_option


@click.command("import")
@click.argument("path", metavar="FILE", type=PATH)
@click.option("--app-name", metavar="NAME", help="The app's name.  [default: from FILE's name]")
@asset_dir_option
def command(path: Path, app_name: str | None, asset_dir: Path) -> None:
    """Turn tool definitions into an app, with one composition for each tool. It never overwrites.

    FILE holds OpenAI tools, MCP's tools/list, OpenAPI 3 in JSON or YAML, or BFCL functions.

    \b
    Example:
      taskgen import petstore.yaml --app-name petstore
    """
    name = default_name(path.name.partition(".")[0]) if app_name is None else app_name
    with Progress(path.name, unit="tools") as progress:
        done = import_tools(partial(read_definitions, path), name, asset_dir, progress.update)
    name, primitives, compositions = done.files
    summary(
        f"Wrote the app {name}, with {count_of(done.operations, 'operation')}",
        {"operations": primitives, "compositions": compositions},
    )
    for heading, rows in (("Check these:", done.notes), ("Left out:", done.left_out)):
        if rows:
            click.echo(heading, err=True)
            table(rows)
    if done.left_out:
        raise click.exceptions.Exit(PARTIAL)
