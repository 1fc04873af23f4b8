"""A change to a record, as a person reads it."""

import json
from collections.abc import Iterator

from ..._core.task import Change, Json
from .comparing import CompareRules

_EXACTLY = CompareRules({})


def described(change: Change) -> Iterator[str]:
    """A line for each field that changed, or one for a record that was added or deleted."""
    record = f"{change.table} {change.key}"
    if change.before is None or change.after is None:
        yield f"{record}: added {_shown(change.after)}" if change.after else f"{record}: deleted"
        return
    for path, old, new in _EXACTLY.differences(change.before, change.after):
        if isinstance(old, list) and isinstance(new, list) and new[: len(old)] == old:
            yield from (f"{record}: {path} gained {_shown(item)}" for item in new[len(old) :])
        else:
            yield f"{record}: {path} {_shown(old)} -> {_shown(new)}"


def _shown(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
