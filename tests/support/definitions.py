"""Short ways to write the tool definitions that `import` reads."""

TEXT, WHOLE, SWITCH = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}


def schema(required=(), /, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def fixed(**values):
    return schema(values, **{name: {"const": value} for name, value in values.items()})


def tool(name, parameters=None, **keys):
    return {"name": name, "description": "", "parameters": parameters or schema(), **keys}


def described(description, base=TEXT):
    return base | {"description": description}
