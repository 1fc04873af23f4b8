"""The options of the commands that start a user's MCP server."""

import click

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long the server or app may take to start, and to give each reply.",
)
