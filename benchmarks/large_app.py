"""The CPU that an imported app of 300 operations takes to import, validate and make sessions of.

    python benchmarks/large_app.py [OTHER_TREE]

OTHER_TREE is a checkout of another version. The same commands are then timed with it, on
the app that it imports from the same file. Each command runs in a process of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
NOUNS = "order invoice ticket project booking parcel course device lease policy".split()
OWNERS = "shop team fleet school clinic hotel".split()
TEXT = {"type": "string"}
FIELDS = {
    "name": TEXT | {"maxLength": 60},
    "email": TEXT | {"format": "email"},
    "status": TEXT | {"enum": ["open", "pending", "closed"]},
    "due_date": TEXT | {"format": "date"},
    "amount": {"type": "number", "minimum": 0},
    "code": TEXT | {"pattern": "^[A-Z]{3}-[0-9]{4}$"},
    "tags": {"type": "array", "items": TEXT},
    "address": {"type": "object", "properties": dict.fromkeys(["street", "city", "zip"], TEXT)},
}


def tools() -> list[dict[str, object]]:
    """Five tools for each of 60 kinds of record."""
    found: list[dict[str, object]] = []
    for owner, noun in ((owner, noun) for owner in OWNERS for noun in NOUNS):
        key = {f"{noun}_id": {"type": "integer"}}
        filters = {"status": FIELDS["status"], "limit": {"type": "integer"}, "query": TEXT}
        verbs = {
            "get": key,
            "delete": key,
            "list": filters,
            "create": FIELDS,
            "update": key | FIELDS,
        }
        for verb, properties in verbs.items():
            schema = {"type": "object", "properties": properties, "required": [*properties][:1]}
            found.append({"name": f"{verb}_{owner}_{noun}", "parameters": schema})
    return found


def measure(tree: Path) -> dict[str, float]:
    commands = (
        "import tools.json --app-name large",
        "validate",
        "generate large --num-tasks 600 --workers 1 --out-dir . --out-file tasks.jsonl",
        "sessions tasks.jsonl --users 2",
    )
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tools.json").write_text(json.dumps(tools()))
        for command in map(str.split, commands):
            process = subprocess.Popen(
                [sys.executable, "-m", "user_task_generation", *command],
                cwd=folder,
                env=os.environ | {"PYTHONPATH": str(tree)},
                stderr=subprocess.DEVNULL,
            )
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"failed in {tree}: taskgen {' '.join(command)}")
            seconds[command[0]] = usage.ru_utime + usage.ru_stime
    return seconds


if __name__ == "__main__":
    ours = measure(HERE)
    theirs = measure(Path(sys.argv[1]).resolve()) if sys.argv[1:] else {}
    print(f"{len(tools())} imported operations, in CPU seconds")
    for name, seconds in ours.items():
        other = f", against {theirs[name]:5.1f}: {seconds / theirs[name]:.2f}" if theirs else ""
        print(f"  {name:9} {seconds:5.1f}{other}")
