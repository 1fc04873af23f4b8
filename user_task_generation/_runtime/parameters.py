"""Reading the JSON Schema of a tool's parameters."""

from .._core.task import Json


def member_schema(schema: Json, key: str | int) -> dict[str, Json]:
    """What a schema says directly about an object's key, or about a list's items."""
    if isinstance(key, int):
        found = schema.get("items")
    else:
        properties = schema.get("properties")
        found = properties.get(key) if isinstance(properties, dict) else None
    return found if isinstance(found, dict) else {}


def required_by(schema: Json) -> list[str]:
    required = schema.get("required")
    return [name for name in required if isinstance(name, str)] if type(required) is list else []
