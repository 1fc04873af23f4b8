"""`taskgen import`."""

from pathlib import Path

import click

from .._authoring.importing.importing import default_name, import_tools
from .._authoring.importing.sources import FoundTools, definitions_in, read_definitions
from .._authoring.new_app import vacant_files
from .._core.counting import count_of
from .._core.problems import needs_extra
from .._mcp.command import server_command
from .console import PARTIAL, Progress, summary, table
from .options import asset_dir_option
from .server_options import timeout_option

_NO_DATA = "none, so tasks may fail on the real app; `taskgen verify` keeps those that work"
_TRY_DATA = "it has collections that can be read and written; --with-data makes tables of them"


@click.command("import")
@click.argument("source", metavar="FILE")
@click.option(
    "--mcp",
    "is_command",
    is_flag=True,
    help="FILE is a command that starts an MCP server over stdio. No tool is called.",
)
@click.option(
    "--with-data",
    is_flag=True,
    help="Turn an OpenAPI file's collections into tables, with behaviors and goals.",
)
@timeout_option
@click.option(
    "--app-name", metavar="NAME", help="The app's name.  [default: FILE's or the server's]"
)
@asset_dir_option
def command(
    source: str,
    is_command: bool,
    with_data: bool,
    timeout: float,
    app_name: str | None,
    asset_dir: Path,
) -> None:
    """Turn tool definitions into an app, with one composition for each tool. It never overwrites.

    FILE holds a chat API's tools, MCP's tools/list, OpenAPI in JSON or YAML, or BFCL functions.

    \b
    Examples:
      taskgen import petstore.yaml --app-name petstore
      taskgen import petstore.yaml --with-data
      taskgen import --mcp "python server.py"
    """
    if app_name is not None:
        vacant_files(app_name, asset_dir)
    tools = _of_server(source, timeout) if is_command else read_definitions(Path(source))
    own_name = tools.name if is_command else Path(source).name.partition(".")[0]
    with Progress(own_name, unit="tools") as progress:
        name = default_name(own_name) if app_name is None else app_name
        done = import_tools(tools, name, asset_dir, progress.update, with_data=with_data)
    name, primitives, compositions = done.files
    rows = {"operations": primitives, "compositions": compositions, "data": _NO_DATA}
    if done.tables:
        rows |= {"data": done.files.data, "tables": ", ".join(done.tables)}
    elif done.could_hold_data:
        rows["hint"] = _TRY_DATA
    summary(
        f"Wrote the app {name}, with {count_of(done.operations, 'operation')}",
        rows,
    )
    for heading, remarks in (("Check these:", done.notes), ("Left out:", done.left_out)):
        if remarks:
            click.echo(heading, err=True)
            table(remarks)
    if done.left_out:
        raise click.exceptions.Exit(PARTIAL)


def _of_server(command: str, timeout: float) -> FoundTools:
    with needs_extra("mcp", "--mcp"):
        from .._mcp.client import list_tools

    name, tools = list_tools(server_command(command), timeout)
    return definitions_in(tools, name)
