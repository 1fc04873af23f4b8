"""YAML as the JSON that OpenAPI means by it.

PyYAML's own loaders follow YAML 1.1, which reads a date as an object, NO as false and 12:30 as
750. They also recurse, and let aliases multiply without limit. So only its parser is used.
"""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field

import yaml

from ..._core.task import Json
from ..._files.json_syntax import MAX_DEPTH
from .definition import SourceFault

MAX_VALUES = 2_000_000
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_MENDS = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "type an ordinary space for each no-break space",
    "```": "remove the Markdown fence",
}
_NUMBER = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


@dataclass
class _YamlValue:
    """`size` and `depth` count what its aliases stand for."""

    value: Json = None
    spelling: str | None = None
    size: int = 1
    depth: int = 0
    members: list["_YamlValue"] = field(default_factory=list)


def read_yaml(text: str) -> list[Json]:
    """The value of each document. Raises SourceFault."""
    anchors: dict[str | None, _YamlValue] = {}
    stack: list[tuple[str | None, _YamlValue]] = [(None, _YamlValue())]
    total = 0
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append((event.anchor, _YamlValue()))
                _check_limits(event, total := total + 1, len(stack))
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                anchor, part = stack.pop()
                part = anchors[anchor] = _closed(part, event)
            elif isinstance(event, yaml.ScalarEvent):
                part = anchors[event.anchor] = _YamlValue(_scalar(event), event.value)
                total += 1
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    message = f"*{event.anchor} names no finished anchor; for recursion, use $ref"
                    raise _fault(event, "invalid-yaml", message)
                part = anchors[event.anchor]
                total += part.size
            else:
                continue
            _check_limits(event, total, len(stack) + part.depth)
            stack[-1][1].members.append(part)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = (mark.line + 1, mark.column + 1) if mark else (1, 1)
        near = "".join(text.split("\n")[max(place[0] - 2, 0) : place[0]])
        mend = next((f"; {mend}" for typed, mend in _MENDS.items() if typed in near), "")
        raise SourceFault(
            "invalid-yaml", f"not valid YAML: {error.problem}{mend}", *place
        ) from None
    except yaml.YAMLError as error:
        raise SourceFault("invalid-yaml", f"not valid YAML: {str(error).splitlines()[0]}") from None
    return [part.value for part in stack[0][1].members if part.value is not None]


def _scalar(event: yaml.ScalarEvent) -> Json:
    text: str = event.value
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return text
    if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        with suppress(ValueError):
            return int(text)
        return float(text)
    return _CONSTANTS.get(text.lower(), text)


def _closed(part: _YamlValue, event: yaml.Event) -> _YamlValue:
    members = part.members
    size = 1 + sum(one.size for one in members)
    depth = 1 + max((one.depth for one in members), default=0)
    if isinstance(event, yaml.SequenceEndEvent):
        return _YamlValue([one.value for one in members], None, size, depth)
    mapping: dict[str, Json] = {}
    for key, member in zip(members[::2], members[1::2], strict=True):
        if key.spelling is None:
            raise _fault(event, "invalid-yaml", "a key above is a list or a mapping; quote it")
        merged = member.value if isinstance(member.value, list) else [member.value]
        if key.spelling == "<<" and all(isinstance(one, dict) for one in merged):
            for name, value in (pair for one in merged for pair in one.items()):
                mapping.setdefault(name, value)
        else:
            mapping[key.spelling] = member.value
    return _YamlValue(mapping, None, size, depth)


def _check_limits(event: yaml.Event, values: int, depth: int) -> None:
    if values > MAX_VALUES:
        message = f"with its aliases expanded, it has over {MAX_VALUES:,} values; split it"
        raise _fault(event, "too-large", message)
    if depth > MAX_DEPTH:
        raise _fault(event, "too-deep", f"it nests over {MAX_DEPTH} levels deep; flatten it")


def _fault(event: yaml.Event, code: str, message: str) -> SourceFault:
    mark = event.start_mark
    return SourceFault(code, message, *((mark.line + 1, mark.column + 1) if mark else ()))
