"""Formatting JSON for people to edit, and appending to a file in its own format."""

import json
import re

from .._core.task import Json

_WIDTH = 100


def layout(value: Json, indent: str = "  ", depth: int = 0, used: int = 0) -> str:
    """Indented JSON. A part that fits stays on one line, except an entry or a list of objects."""
    flat = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or not value:
        return flat
    has_objects = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    if depth > 1 and not has_objects and len(indent) * depth + used + len(flat) < _WIDTH:
        return flat
    return f"{flat[0]}\n{_members(value, indent, depth + 1)}\n{indent * depth}{flat[-1]}"


def _members(value: Json, indent: str, depth: int) -> str:
    if isinstance(value, dict):
        pairs = [(f"{json.dumps(key, ensure_ascii=False)}: ", one) for key, one in value.items()]
    else:
        pairs = [("", one) for one in value]
    return ",\n".join(
        f"{indent * depth}{key}{layout(one, indent, depth, len(key))}" for key, one in pairs
    )


def extended(saved: bytes, members: Json) -> bytes:
    """A JSON object or list with more members, in its own encoding, line ends and indent."""
    encoding = json.detect_encoding(saved)
    text = saved.decode(encoding)
    closing = len(text.rstrip()) - 1
    end = len(text[:closing].rstrip())
    indented = re.search(r"\n([ \t]+)\S", text)
    added = "" if text[end - 1] in "{[" else ","
    added += "\n" + _members(members, indented[1] if indented else "  ", 1)
    added += "" if "\n" in text[end:closing] else "\n"
    if "\r\n" in text:
        added = added.replace("\n", "\r\n")
    return (text[:end] + added + text[end:]).encode(encoding)
