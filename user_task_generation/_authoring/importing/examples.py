"""The numbers in an OpenAPI file's examples, which show how large a field's values are."""

from ..._core.task import Json

_EXAMPLE_KEYS = ("example", "examples", "x-example")


def example_numbers(document: dict[str, Json]) -> dict[str, list[float]]:
    """By property name, from the examples of whole objects anywhere in the file."""
    found: dict[str, list[float]] = {}
    waiting: list[tuple[Json, bool]] = [(document, False)]
    while waiting:
        part, is_example = waiting.pop()
        if isinstance(part, list):
            waiting += [(one, is_example) for one in part]
        elif isinstance(part, dict):
            for name, one in part.items():
                if is_example and type(one) in (int, float):
                    found.setdefault(name, []).append(one)
                waiting.append((one, is_example or name in _EXAMPLE_KEYS))
    return found
