"""The entry point. It finds subcommands lazily and turns errors into messages."""

import atexit
import gc
import io
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import Any

import click

from .._core.version import __version__

# Each name's module has a `command`. The summaries are here so that --help imports none of them.
_COMMANDS = {
    "init": ("init", "Write a small working app to start from."),
    "import": ("import_tools", "Turn tool definitions into an app."),
    "compose": ("compose", "Add valid compositions to an app."),
    "validate": ("validate", "Report every problem in asset files."),
    "preview": ("preview", "Show a few tasks of an app."),
    "replay": ("replay", "Run calls on an app that holds data, and show what changed."),
    "generators": ("generators", "List the argument generators, with samples."),
    "generate": ("generate", "Write tasks that carry their own ground truth."),
    "verify": ("verify", "Keep the tasks that work on the real app. It makes real changes."),
    "rephrase": ("rephrase", "Reword tasks without losing a value."),
    "report": ("report", "Summarise tasks, transcripts or a workload."),
    "export": ("export", "Convert tasks for a trainer or a harness."),
    "sessions": ("sessions", "Build multi-session user workloads."),
    "simulate": ("simulate", "Have simulated users talk to an agent, and grade it."),
    "serve": ("serve", "Serve tasks to an agent that speaks MCP."),
    "grade": ("grade", "Grade calls that were recorded elsewhere."),
    "code": ("code", "Generate and grade code tasks with hidden tests."),
}


class _Taskgen(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f".{_COMMANDS[cmd_name][0]}", __package__).command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from .._core.problems import suggest

            ctx.fail(f'there is no command "{args[0]}"{suggest(args[0], _COMMANDS)}')
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        from .._core.problems import InvalidFileError, TaskgenError
        from .console import showing_notices

        try:
            with showing_notices():
                return super().invoke(ctx)
        except InvalidFileError as error:
            click.echo(error, err=True)
            ctx.exit(1)
        except TaskgenError as error:
            raise click.ClickException(str(error)) from error
        except UnicodeEncodeError as error:
            # Bytes that are not UTF-8 reach us from file names and flags, and JSON can't hold them.
            text = error.object[max(0, error.start - 40) : error.end + 40]
            raise click.ClickException(f"{text!r} is not valid Unicode; rename it") from error
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error


@click.group("taskgen", cls=_Taskgen, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="taskgen")
def taskgen() -> None:
    """Tasks for computer-use and tool-calling agents, from a JSON description of an app.

    \b
    Example:
      taskgen generate bingsearch --num-tasks 100
    """


def main(args: list[str] | None = None) -> None:
    for output in (sys.stdout, sys.stderr):
        if isinstance(output, io.TextIOWrapper):
            # A console in a narrow code page must not fail on a task's text.
            output.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, _interrupt)
    # Imports and assets make many objects that live until exit. Scanning them repeatedly for cycles
    # took a tenth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    taskgen.main(args, prog_name="taskgen")


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Unwind as Ctrl-C does, so that workers stop and temporary files go."""
    # An event loop has a handler of its own, which cancels its tasks in order.
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(number, frame)
