"""How many tasks of each bundled desktop app the waa export can score, as docs/desktop.md's table.

python benchmarks/desktop.py
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from wording import APPS, TASKS_PER_APP

from user_task_generation import export, generate, load_app

if __name__ == "__main__":
    print("| App | Scored | Only with `--allow-unscored` | Left out |\n| --- | --- | --- | --- |")
    for name in APPS.split(","):
        tasks = generate(load_app(name), count=TASKS_PER_APP, solvable=True)
        with TemporaryDirectory() as folder:
            done = export(tasks, folder, format="waa", allow_unscored=True)
            paths = Path(folder).glob("examples/*/*.json")
            scored = sum(json.loads(path.read_bytes()).get("scored", True) for path in paths)
        unscored, left_out = done.written["all"] - scored, sum(done.left_out.values())
        print(f"| `{name}` | {scored} | {unscored} | {left_out} |")
