"""The `taskgen` command, and `python -m user_task_generation`."""

import sys


def main(args: list[str] | None = None) -> None:
    try:
        from ._cli.main import main as run

        run(args)
    except KeyboardInterrupt:
        # Ctrl-C came before click had started, so this ends the run as click would.
        sys.exit("\nAborted!")


if __name__ == "__main__":
    main()
