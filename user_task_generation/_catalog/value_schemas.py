"""What a JSON Schema says of a value's parts, through `$ref`, `allOf`, `anyOf` and `oneOf`.

`root` is the schema that references start from.
"""

from .._core.schema_parts import pointed_to
from .._core.task import Json


def property_schemas(schema: Json, root: Json) -> dict[str, Json]:
    found: dict[str, list[Json]] = {}
    for form in _forms(schema, root):
        for name, part in form.get("properties", {}).items():
            found.setdefault(name, []).append(part)
    return {name: {"anyOf": parts} if parts[1:] else parts[0] for name, parts in found.items()}


def item_schema(schema: Json, root: Json) -> Json:
    return {"anyOf": [form["items"] for form in _forms(schema, root) if "items" in form]}


def default_of(schema: Json, root: Json) -> Json:
    """None if there is no default, or if the schema's alternatives disagree on it."""
    if isinstance(schema, dict) and "default" in schema:
        return schema["default"]
    members = _members(schema, root) if isinstance(schema, dict) else []
    defaults = [
        next(form["default"] for form in forms if "default" in form)
        for forms in (_forms(one, root) for one in members)
        if any("default" in form for form in forms)
    ]
    return defaults[0] if defaults and all(one == defaults[0] for one in defaults) else None


def _forms(schema: Json, root: Json) -> list[dict[str, Json]]:
    """The schema, and every other that may apply to the same value. The outermost come first."""
    forms, waiting = dict[int, dict[str, Json]](), [schema]
    for one in waiting:
        if isinstance(one, dict) and id(one) not in forms:
            forms[id(one)] = one
            waiting += _members(one, root)
    return list(forms.values())


def _members(schema: dict[str, Json], root: Json) -> list[Json]:
    listed = [one for key in ("allOf", "anyOf", "oneOf") for one in schema.get(key, ())]
    return [*listed, pointed_to(root, schema["$ref"])] if "$ref" in schema else listed
