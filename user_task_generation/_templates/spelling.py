"""Naming a part of an expression in a message."""

from jinja2 import nodes


def spelling(node: nodes.Node) -> str:
    """A name and the fields after it, about as they were written."""
    match node:
        case nodes.Name(name=name):
            return f"${{{name}}}" if "." in name else name
        case nodes.Const(value=value):
            return repr(value)
        case nodes.Getattr():
            return f"{spelling(node.node)}.{node.attr}"
        case nodes.Getitem():
            return f"{spelling(node.node)}[{spelling(node.arg)}]"
        case nodes.Filter(node=nodes.Node() as source):
            return f"({spelling(source)} | {node.name})"
    return "..."
