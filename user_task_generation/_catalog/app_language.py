"""An app's `language`: reading it, and what it means for its templates and for Faker."""

import re
from collections.abc import Iterable

from .._core.task import Json
from .._files.document import Document
from .._files.node import Node
from .._templates.folders import FOLDER_FILTERS
from .._templates.language import Language, language_of

_ENGLISH_FILTER = re.compile(rf"\|\s*(article|ordinal|{'|'.join(FOLDER_FILTERS)})\b")


def read_language(root: Node, documents: Iterable[Document | None]) -> Node:
    """Give the app's documents its language. Returns the primitive file's root without that key."""
    # An object of that name is an operation.
    if not isinstance(tag := root.value.get("language"), str):
        return root
    try:
        language_of(tag)
    except ValueError:
        message = f'there is no language "{tag}"; write a tag such as de, pt-BR or ja'
        root.member("language").error("unknown-language", message)
    else:
        for document in filter(None, documents):
            document.language = tag
    return root._replace(value={key: one for key, one in root.value.items() if key != "language"})


def language_at(node: Node) -> Language | None:
    return language_of(node.document.language)


def wording_language(node: Node) -> Language | None:
    """The language of a template for a task's words. A filter that lacks it is reported."""
    language = language_at(node)
    if language and language.code != "en" and (found := _ENGLISH_FILTER.search(node.value)):
        message = f'"{found[1]}" prints English, and the app\'s language is {language.tag}'
        node.error("english-only", f"{message}; write those words in the template")
    return language


def with_faker_locale(node: Node, generator: str, parameters: dict[str, Json]) -> dict[str, Json]:
    """The parameters, with the app's language as the `locale` of a Faker that names none."""
    language = language_at(node)
    inner = parameters.get("generator_arguments")
    if language and generator == "generate_list" and isinstance(inner, dict):
        element = str(parameters.get("element_generator"))
        return parameters | {"generator_arguments": with_faker_locale(node, element, inner)}
    if not language or generator != "faker" or "locale" in parameters:
        return parameters
    from faker.config import AVAILABLE_LOCALES

    locale = next((name for name in language.locale_names if name in AVAILABLE_LOCALES), None)
    if locale is None:
        message = f'Faker has no locale for {language.tag}, so this is English; set "locale"'
        node.warning("english-only", message)
    return parameters | {"locale": locale or "en_US"}
