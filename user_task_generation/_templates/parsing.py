"""Parsing a sentence. An app's sentences repeat a few tags, so each tag is parsed only once."""

import re
from functools import lru_cache
from typing import Any

from jinja2 import TemplateSyntaxError, nodes

from .sandbox import environment

_TAG = re.compile(r"(\{\{.*?\}\})")
# With these, a tag can't be read apart from the text around it.
_NEEDS_THE_WHOLE = re.compile(r"\{[%#]|\{\{[-+]|[-+]\}\}|[\r\n]")


def parse_sentence(source: str) -> nodes.Template:
    """The tree that Jinja would give, which the caller may change. Raises as Jinja does."""
    pieces = _TAG.split(source)
    if source and not _NEEDS_THE_WHOLE.search(source) and "{{" not in pieces[-1]:
        try:
            printed = [
                _copy(_expression_in(piece)) if index % 2 else nodes.TemplateData(piece, lineno=1)
                for index, piece in enumerate(pieces)
                if piece
            ]
            return nodes.Template([nodes.Output(printed, lineno=1)], lineno=1)
        except TemplateSyntaxError:
            pass  # The tag may go on past a "}}" that is part of a string or an object.
    return environment(False).parse(source)


@lru_cache(maxsize=4096)
def _expression_in(tag: str) -> nodes.Node:
    [output] = environment(False).parse(tag).body
    [expression] = output.iter_child_nodes()
    return expression


def _copy(value: Any) -> Any:
    if isinstance(value, list):
        return [_copy(item) for item in value]
    if not isinstance(value, nodes.Node):
        return value
    copy = object.__new__(type(value))
    vars(copy).update(vars(value), **{name: _copy(getattr(value, name)) for name in value.fields})
    return copy
