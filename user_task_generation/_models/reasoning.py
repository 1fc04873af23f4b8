"""Keeping a model's private reasoning apart from what it says."""

import re

from .protocol import ChatReply

_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)(?-i:THINK)\]", re.IGNORECASE)


def split_reasoning(text: str) -> tuple[str, str]:
    """The visible text and the reasoning, both stripped.

    A block that never closes runs to the end. A closing tag on its own ends a block that the
    chat template opened, so all before it is reasoning.
    """
    visible: list[str] = []
    private: list[str] = []
    start, inside = 0, False
    for tag in _TAG.finditer(text):
        closes = bool(tag[1] or tag[2])
        (private if inside else visible).append(text[start : tag.start()])
        if closes and not inside:
            private.extend(visible)
            visible.clear()
        start, inside = tag.end(), not closes
    (private if inside else visible).append(text[start:])
    return "".join(visible).strip(), "\n".join(filter(None, map(str.strip, private)))


def is_empty(reply: ChatReply) -> bool:
    """Whether a reply neither says nor calls anything, whatever it thought."""
    return not reply.tool_calls and not split_reasoning(reply.text)[0]
