"""JSON whose strings are templates, as in `setup` and `evaluator`."""

from collections.abc import Callable, Mapping

from .._core.task import Json
from .._files.document import Pointer
from .._files.schema_check import members
from .context import RenderContext
from .template import Template


class JsonTemplate:
    """A string that is one placeholder and nothing else yields the value with its type."""

    def __init__(self, value: Json, compile_at: Callable[[Pointer], Template | None]) -> None:
        self.required: set[str] = set()
        self._tree = self._compile(value, (), compile_at)

    def _compile(
        self, value: Json, at: Pointer, compile_at: Callable[[Pointer], Template | None]
    ) -> Json:
        if isinstance(value, dict):
            return {k: self._compile(v, (*at, k), compile_at) for k, v in members(value).items()}
        if isinstance(value, list):
            return [self._compile(item, (*at, i), compile_at) for i, item in enumerate(value)]
        # Jinja would turn the \r\n of plain text, such as a file's content, into \n.
        if isinstance(value, str) and "{" in value and (template := compile_at(at)):
            self.required |= template.required
            return template
        return value

    def render(self, values: Mapping[str, Json], context: RenderContext) -> Json:
        """Raises TemplateError."""
        return _render(self._tree, values, context)


def _render(tree: Json, values: Mapping[str, Json], context: RenderContext) -> Json:
    if isinstance(tree, dict):
        return {key: _render(item, values, context) for key, item in tree.items()}
    if isinstance(tree, list):
        return [_render(item, values, context) for item in tree]
    if isinstance(tree, Template):
        return (
            values[tree.lone] if tree.lone and tree.lone in values else tree.render(values, context)
        )
    return tree
