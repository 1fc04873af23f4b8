"""Small apps that hold data, written as a user would write them."""

import json
from pathlib import Path

from support.apps import write_app
from user_task_generation import load_app
from user_task_generation._runtime.data.app import DataApp


def write_data_app(operations, data, compositions=None, name="demo"):
    """Write an app's files under asset/, and return the data file's path."""
    write_app(operations, compositions or {}, name)
    path = Path("asset/data") / f"{name}_data.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(data if isinstance(data, str) else json.dumps(data, indent=2), "utf-8")
    return path


def data_app(operations, data):
    write_data_app(operations, data)
    return DataApp(load_app("demo")._catalog)


def behavior(*statements, arguments="", **keys):
    listed = [{"name": name.rstrip("?"), "optional": "?" in name} for name in arguments.split()]
    return {"arguments": listed, "behavior": list(statements), **keys}


def write_calls(*lines, path="calls.jsonl"):
    """Each line is a list of (name, arguments)."""
    records = ({"calls": [{"name": n, "arguments": given} for n, given in line]} for line in lines)
    Path(path).write_text("".join(f"{json.dumps(one)}\n" for one in records), "utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]
