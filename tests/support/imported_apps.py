"""An app from `import --with-data` with some of its tasks, and parts of OpenAPI files for it."""

import json
from pathlib import Path

from user_task_generation import Environment

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def record(required="", **properties):
    return {"type": "object", "required": required.split(), "properties": properties}


def many(schema):
    return {"type": "array", "items": schema}


def request(name, body=None, reply=None, **query):
    def json_of(schema):
        return {"content": {"application/json": {"schema": schema}}}

    parameters = [{"name": key, "in": "query", "schema": one} for key, one in query.items()]
    whole = {"operationId": name, "parameters": parameters}
    whole |= {"requestBody": json_of(body)} if body else {}
    return whole | ({"responses": {"200": json_of(reply)}} if reply else {})


def write_api(folder, paths, key=WHOLE):
    for path, item in paths.items():
        names = [part[1:-1] for part in path.split("/") if part.startswith("{")]
        item["parameters"] = [{"name": one, "in": "path", "schema": key} for one in names]
    (folder / "api.json").write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
    return folder / "api.json"


def steps_of(task):
    return [(one["primitive_operation"], one["arguments"]) for one in task["steps"]]


def scalars_in(value):
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return [scalar for one in members for scalar in scalars_in(one)]
    return [value]


class ImportedApp:
    def __init__(self, cli, source, folder, count):
        self._cli = cli
        self._where = ("--asset-dir", folder / "asset")
        self.said = cli("import", source, "--with-data", "--app-name", "demo", *self._where).stderr
        self.data = json.loads((folder / "asset" / "data" / "demo_data.json").read_bytes())
        self.file = folder / "tasks.jsonl"
        self.summary = self.run("generate", "--num-tasks", count, "--out", self.file).stderr
        self.tasks = [json.loads(one) for one in Path(self.file).read_text("utf-8").splitlines()]
        self._environment = Environment(self.file)

    def run(self, command, *arguments):
        return self._cli(command, "demo", *arguments, *self._where)

    def attempt(self, task, calls):
        episode = self._environment.start(task["id"])
        return episode, [episode.call(*one) for one in calls]

    def replies(self, *calls):
        given = self.attempt(self.tasks[0], calls)[1]
        return [one["result"] if one["status"] == "ok" else one["error"] for one in given]

    def of(self, composition, kind):
        return [t for t in self.tasks if (t["composition"], t["kind"]) == (composition, kind)]

    def passes(self, task, *calls):
        return self.attempt(task, calls)[0].grade().passed

    def oracle_passes(self, task):
        ending = {"outcome": "refused" if task["kind"] == "refusal" else "done"}
        ending |= {"answer": task["answer"]} if task["kind"] == "question" else {}
        return self.passes(task, *steps_of(task), ("finish", ending))

    def untold(self, task):
        """The texts that the reference sends or answers, which no words and no reply gave."""
        steps = steps_of(task)
        replies = self.attempt(task, steps)[1]
        needs = [(at, arguments) for at, (_, arguments) in enumerate(steps) if task["changes"]]
        return [
            one
            for at, needed in [*needs[-1:], (len(steps), task.get("answer"))]
            for one in scalars_in(needed)
            if isinstance(one, str) and not one.startswith("2026-")
            if one not in task["instruction"] and one not in map(str, scalars_in(replies[:at]))
        ]
