"""A Swagger 2 operation's parameters, in the form that OpenAPI 3 gives them."""

from ..._core.task import Json

_OF_THE_PARAMETER = ("name", "in", "description", "required")


def upgraded(parameters: list[dict[str, Json]]) -> tuple[list[dict[str, Json]], Json]:
    """The parameters that stay parameters, and the request body that the others make."""
    kept, form, body = [], {}, None
    for one in parameters:
        own = {key: value for key, value in one.items() if key in _OF_THE_PARAMETER}
        schema = one.get("schema") or {key: one[key] for key in one if key not in own}
        if isinstance(schema, dict) and schema.get("type") == "file":
            schema = schema | {"type": "string", "format": "binary"}
        if one.get("in") == "body":
            body = own | {"content": {"application/json": {"schema": schema}}}
        elif one.get("in") == "formData" and isinstance(schema, dict):
            form[str(one.get("name"))] = own | schema
        else:
            kept.append(own | {"schema": schema})
    if form and not body:
        required = [name for name, one in form.items() if one.get("required") is True]
        schema = {"type": "object", "properties": form, "required": required}
        body = {"content": {"multipart/form-data": {"schema": schema}}}
    return kept, body
