"""Tools as a chat API accepts them."""

import re
from collections.abc import Iterable, Mapping

from .._core.seeding import fingerprint
from .._core.task import Json
from .tools import Tool

_LONGEST = 64
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")


def safe_names(names: Iterable[str]) -> dict[str, str]:
    """Each name's API-safe form, no two alike.

    A dot becomes an underscore, as in BFCL. A name that would then be too long, or the same as
    another, ends in a hash of itself, so the result does not depend on the order of the names.
    """
    plain = {name: _UNSAFE.sub("_", name) for name in names}
    claims: dict[str, int] = {}
    for form in plain.values():
        claims[form] = claims.get(form, 0) + 1
    return {
        name: form
        if 0 < len(form) <= _LONGEST and (form == name or claims[form] == 1)
        else f"{form[: _LONGEST - 9]}_{fingerprint(name) >> 32:08x}"
        for name, form in plain.items()
    }


def functions(tools: Mapping[str, Tool]) -> list[Json]:
    """Tools in OpenAI's format, under names that its API accepts."""
    names = safe_names(tools)
    return [
        {
            "type": "function",
            "function": {
                "name": names[name],
                "description": tool.description,
                "parameters": tool.parameters,
            },
        }
        for name, tool in tools.items()
    ]
