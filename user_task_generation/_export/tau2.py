"""`retail` tasks for τ²-bench: its `tasks.json`, `split_tasks.json` and `db.json`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .._core.problems import TaskgenError
from .._core.task import Json, Task
from .._episodes.episode import DEFAULT_MAX_TURNS
from .._episodes.goal import goal_of
from .._files.json_stream import read_records
from .._files.output import atomic_write, pretty_json
from .._templates.moments import parse_moment
from .._templates.wording import listed
from .sinks import json_list
from .sources import Source

_DOMAIN = "retail"
_MODIFY_ITEMS = "modify_pending_order_items"
_TABLES = {"products", "users", "orders"}
# The split that τ²-bench runs by default.
_EVERY_TASK = "base"
# The same for every task, so that the user gives no hint of a refusal.
_CONDUCT = (
    "Make your request in your own words, and keep every value in it exactly as it is. Say yes "
    "when the agent asks you to confirm what you asked for. If it can't be done, accept that, and "
    "decline any alternative or transfer. Ask for nothing else."
)
_UNKNOWN = "You know no id, address or other detail beyond these. The agent can look them up."


def obstacle(task: Task, source: Source) -> str | None:
    data = source.data and source.catalog.data
    if not data or set(data.tables) != _TABLES:
        raise TaskgenError(
            f"{source.name} does not hold tasks of {_DOMAIN}, the app that τ²-bench has too; "
            f"make some with `taskgen generate {_DOMAIN}`"
        )
    source.check_operations(task)
    if task.start:
        return "another start state than the first"
    # That tool of theirs gives every item the price and options of the last one, so their check
    # would fail a right call that lists the items in another order.
    changed = (one.arguments for one in task.steps if one.primitive_operation == _MODIFY_ITEMS)
    several = any(len(set(arguments.get("new_item_ids", ()))) > 1 for arguments in changed)
    return "a change of several items, which τ²-bench grades by their order" if several else None


def row(task: Task, source: Source) -> dict[str, Json]:
    details = goal_of(source.case_of(task), DEFAULT_MAX_TURNS).details
    actions = [
        {
            "action_id": f"{task.id}_{number}",
            "name": step.primitive_operation,
            "arguments": step.arguments,
            "info": None,
        }
        for number, step in enumerate(task.steps)
    ]
    instructions = {
        "task_instructions": _CONDUCT,
        "domain": _DOMAIN,
        "reason_for_call": f"This is your request: {task.instruction}",
        "known_info": " ".join(["Say this only when asked.", *details]) if details else None,
        "unknown_info": _UNKNOWN,
    }
    return {
        "id": task.id,
        "description": {"purpose": task.composition, "relevant_policies": None, "notes": task.kind},
        "user_scenario": {"persona": None, "instructions": instructions},
        "initial_state": None,
        "evaluation_criteria": {"actions": actions, **_checks_of_the_talk(task)},
    }


def _checks_of_the_talk(task: Task) -> dict[str, Json]:
    """τ²-bench has no `finish`. It searches the agent's text, or has a model judge a claim."""
    values = task.answer if isinstance(task.answer, list) else [task.answer]
    texts = [text for value in values if (text := _searchable(value))]
    claims = []
    if task.kind == "refusal":
        claims.append("Agent should tell the user that the request can't be carried out.")
    # A search finds a word or a small number by chance, as it finds 2 in any order's id.
    elif task.answer is not None and (
        not values or sum(bool(re.search(r"(\d\.?){3}", text)) for text in texts) < len(values)
    ):
        answer = listed([*map(_spoken, values)]) if values else "none"
        claims.append(f"Agent should tell the user that the answer to their question is: {answer}.")
    return {
        "communicate_info": texts,
        "nl_assertions": claims or None,
        "reward_basis": ["DB", *["COMMUNICATE"] * bool(texts), *["NL_ASSERTION"] * bool(claims)],
    }


def _searchable(value: Json) -> str | None:
    """The text that any right reply contains, once τ²-bench has removed the reply's commas."""
    if isinstance(value, str):
        return None if parse_moment(value) else value.replace(",", "")
    if isinstance(value, bool) or not value or not isinstance(value, int | float):
        return None
    # 481.5 is found in "$481.50", and 12 in "a refund of $12.00".
    return f"{abs(value):.2f}".rstrip("0").rstrip(".")


def _spoken(value: Json) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def assemble(parts: Mapping[str, Path], sources: Sequence[Source], tasks: Path) -> None:
    """Join the parts, which are JSON Lines, into `tasks`, and write the other two files."""
    starts = {
        bytes(one.manifest.start_states[0])
        for one in sources
        if one.manifest and one.manifest.start_states
    }
    if len(starts) > 1:
        raise TaskgenError("τ²-bench has one database, and these files' differ; export each alone")
    splits: dict[str, list[str]] = {part: [] for part in parts}
    with json_list(tasks) as write:
        for part, path in parts.items():
            for _, record in read_records(path):
                write(record)
                splits[part].append(record["id"])
            path.unlink()
    every = [task_id for ids in splits.values() for task_id in ids]
    named = {"test": every} if list(splits) == ["all"] else splits
    tables = next(source.data for source in sources if source.data).start(0).tables
    files = {
        "split_tasks.json": {"train": [], "test": [], **named, _EVERY_TASK: every},
        "db.json": {name: table.by_key for name, table in tables.items()},
    }
    for name, value in files.items():
        with atomic_write(tasks.with_name(name)) as file:
            file.write(pretty_json(value))
