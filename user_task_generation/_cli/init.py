"""`taskgen init`."""

from pathlib import Path

import click

from .._authoring.new_app import write_starter
from .console import summary
from .options import asset_dir_option


@click.command("init")
@click.argument("name", metavar="APP")
@click.option(
    "--with-data", is_flag=True, help="An app that holds data, with tables and behaviors."
)
@asset_dir_option
def command(name: str, with_data: bool, asset_dir: Path) -> None:
    """Write a small working app to start from. It never overwrites.

    \b
    Example:
      taskgen init notes
    """
    files = write_starter(name, asset_dir, with_data=with_data)
    written = {"operations": files.primitives, "compositions": files.compositions}
    summary(
        f"Wrote the app {name}; edit its files, and see its tasks with `taskgen preview {name}`",
        written | ({"data": files.data} if with_data else {}),
    )
