"""Run as a script, this is `taskgen generate`, under the name that CUA-Skill's users know."""

import sys
from pathlib import Path

if __name__ == "__main__":
    if not __package__:
        # Python put the package's own folder first, where its parent has to be.
        sys.path[0] = str(Path(__file__).resolve().parent.parent)
    try:
        from user_task_generation.__main__ import main

        main(["generate", *sys.argv[1:]])
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. Install the dependencies first: python -m pip install -e .")
