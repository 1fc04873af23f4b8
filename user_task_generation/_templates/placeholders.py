"""CUA-Skill's placeholder spellings, and references to steps, rewritten as Jinja."""

import json
import re

_NAME = r"[^\W\d][\w-]*+"
_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_REFERENCE = r"[^\s{}.]++\.[^{}]++"
_IN_TAG = re.compile(rf"{_STRING}|\$\{{({_REFERENCE})\}}", re.DOTALL)
_TAG_PART = rf"{_STRING}|\$\{{{_REFERENCE}\}}|."
# An unclosed tag runs to the end, so that the scan stays linear and Jinja reports it.
_PIECE = re.compile(
    rf"""
      \$\{{\{{(?P<doubled>{_NAME}|\d++\.{_NAME})\}}\}}
    | \$\{{(?P<dollar>{_NAME}|{_REFERENCE})\}}
    | \{{(?P<bare>{_NAME})\}}
    | \{{%-?\s*+raw\s*+-?%\}}.*?(?:\{{%-?\s*+endraw|\Z)
    | \{{\#.*?(?:\#\}}|\Z)
    | (?:\$(?=\{{\{{\S))?(?P<print>\{{\{{(?:{_TAG_PART})*?(?:\}}\}}|\Z))
    | (?P<block>\{{%(?:{_TAG_PART})*?(?:%\}}|\Z))
    """,
    re.DOTALL | re.VERBOSE,
)


def to_jinja(source: str) -> str:
    """Each placeholder becomes `self["name"]`, which reaches a name of any spelling."""
    return _PIECE.sub(_rewrite, source)


def _rewrite(piece: re.Match[str]) -> str:
    if name := piece["doubled"] or piece["dollar"] or piece["bare"]:
        return f"{{{{ {_lookup(name)} }}}}"
    if tag := piece["print"] or piece["block"]:
        return _IN_TAG.sub(lambda found: _lookup(found[1]) if found[1] else found[0], tag)
    return piece[0]


def _lookup(name: str) -> str:
    return f"self[{json.dumps(name.removeprefix('self.'), ensure_ascii=False)}]"


def printing_tags(source: str) -> list[str]:
    """Each `{{ ... }}` of a template."""
    return [piece["print"] for piece in _PIECE.finditer(source) if piece["print"]]
