"""One value as a template prints it, without the words around it."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from .._core.task import Json
from .context import RenderContext
from .language import Language
from .limits import TemplateError
from .placeholders import printing_tags
from .template import Template
from .wording import word


def as_printed(name: str, value: Json, templates: Iterable[Template], now: datetime) -> str:
    """From the first `{{ ... }}` in the templates that gives the value and reads no other."""
    for template in templates:
        for tag in _tags_of(template.source, template.language):
            if tag.variables == {name}:
                with suppress(TemplateError):
                    text, given = tag.say({name: value}, RenderContext(now=now))
                    if given:
                        return text
    return word(value)


@lru_cache(maxsize=4096)
def _tags_of(source: str, language: Language | None) -> tuple[Template, ...]:
    return tuple(Template(tag, language=language) for tag in printing_tags(source))
