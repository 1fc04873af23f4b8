"""Where an app's tools go past what the large model providers accept."""

import re
from collections.abc import Iterable, Mapping

_MOST_TOOLS = 128
_ARGUMENT_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")


def broken_limits(app: str, tools: Mapping[str, Iterable[str]]) -> list[tuple[str, str]]:
    """The app's or a tool's name, and a remark. `tools` has each tool's argument names."""
    found = []
    if len(tools) > _MOST_TOOLS:
        remark = f"it has {len(tools):,} tools, and OpenAI takes {_MOST_TOOLS}; split the app"
        found.append((app, remark))
    for tool, arguments in tools.items():
        if names := [f'"{name}"' for name in arguments if not _ARGUMENT_NAME.fullmatch(name)]:
            rule = "an argument's name is up to 64 letters, digits, _, . and -"
            found.append((tool, f"Anthropic refuses {', '.join(names)}: {rule}; rename to fit"))
    return found
