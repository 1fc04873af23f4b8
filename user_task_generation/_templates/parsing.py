"""Parsing a sentence. An app's sentences repeat a few tags, so each tag is parsed only once."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jinja2 import TemplateSyntaxError, nodes

from .sandbox import environment

_TAG = re.compile(r"(\{\{.*?\}\}|\{%.*?%\})")
_KEYWORD = re.compile(r"\{% *(if|elif|set|else(?= *%)|endif(?= *%))\b(.*)%\}")
# With these, a tag can't be read apart from the text around it.
_NEEDS_THE_WHOLE = re.compile(r"\{#|\{[{%][-+]|[-+][}%]\}|[\r\n]")
_DEEPEST = 8


class _NeedsTheWhole(Exception):
    """Only Jinja's parser can read the sentence, or say what is wrong with it."""


def parse_sentence(source: str) -> nodes.Template:
    """The tree that Jinja would give, which the caller may change. Raises as Jinja does."""
    if not _NEEDS_THE_WHOLE.search(source):
        # A tag that doesn't parse alone may go on past a "}}" in a string or an object.
        with suppress(TemplateSyntaxError, _NeedsTheWhole):
            return nodes.Template(_assembled(_TAG.split(source)), lineno=1)
    return environment(False).parse(source)


def _assembled(pieces: list[str]) -> list[nodes.Node]:
    """From text and tags in turn. Of the statements, it knows only `if` and `set`."""
    top: list[nodes.Node] = []
    body, open_ifs = top, list[tuple[nodes.If, list[nodes.Node]]]()
    for index, piece in enumerate(pieces):
        if not index % 2:
            if "{{" in piece or "{%" in piece or piece.endswith("{"):
                raise _NeedsTheWhole
            if piece:
                _print(body, nodes.TemplateData(piece, lineno=1))
        elif piece.startswith("{{"):
            _print(body, _copy(_parsed(piece).nodes[0]))
        elif not (found := _KEYWORD.fullmatch(piece)):
            raise _NeedsTheWhole
        elif found[1] == "set":
            body.append(_copy(_parsed(piece)))
        elif found[1] == "if" and len(open_ifs) < _DEEPEST:
            opened = _empty_if(found[2])
            open_ifs.append((opened, body))
            body.append(opened)
            body = opened.body
        elif found[1] == "if" or not open_ifs or (found[1] != "elif" and found[2].strip(" ")):
            raise _NeedsTheWhole
        elif found[1] == "endif":
            body = open_ifs.pop()[1]
        elif body is open_ifs[-1][0].else_:
            raise _NeedsTheWhole
        elif found[1] == "else":
            body = open_ifs[-1][0].else_
        else:
            open_ifs[-1][0].elif_.append(branch := _empty_if(found[2]))
            body = branch.body
    if open_ifs:
        raise _NeedsTheWhole
    return top


def _print(body: list[nodes.Node], node: nodes.Expr) -> None:
    if body and isinstance(body[-1], nodes.Output):
        body[-1].nodes.append(node)
    else:
        body.append(nodes.Output([node], lineno=1))


def _empty_if(test: str) -> nodes.If:
    statement: nodes.If = _copy(_parsed(f"{{% if{test}%}}{{% endif %}}"))
    return statement


@lru_cache(maxsize=4096)
def _parsed(source: str) -> Any:
    [statement] = environment(False).parse(source).body
    return statement


def _copy(value: Any) -> Any:
    if isinstance(value, list):
        return [_copy(item) for item in value]
    if not isinstance(value, nodes.Node):
        return value
    copy = object.__new__(type(value))
    vars(copy).update(vars(value), **{name: _copy(getattr(value, name)) for name in value.fields})
    return copy
