"""Finding the values that a template would put into a PowerShell command unquoted."""

from collections.abc import Iterator

from jinja2 import nodes

from .instrument import variable_of
from .placeholders import to_jinja
from .sandbox import environment

# What these print can't end a string or start a command.
_SAFE_FILTERS = frozenset(["ps_quote", "int", "float", "length", "count", "decimals", "round"])


def unquoted_names(source: str) -> list[str]:
    """The variables that a valid template prints other than through `ps_quote` or as a number."""
    tree = environment(False).parse(to_jinja(source))
    # What a name that the template sets stands for: the unquoted variables in its value.
    local: dict[str, list[str]] = {}
    found: list[str] = []
    for node in tree.find_all((nodes.Assign, nodes.For, nodes.Output)):
        if isinstance(node, nodes.Output):
            found += [name for child in node.nodes for name in _unquoted(child, local)]
        elif isinstance(node, nodes.Assign | nodes.For) and isinstance(node.target, nodes.Name):
            value = node.iter if isinstance(node, nodes.For) else node.node
            local[node.target.name] = list(_unquoted(value, local))
            local.setdefault("loop", [])
    return list(dict.fromkeys(found))


def _unquoted(node: nodes.Node, local: dict[str, list[str]]) -> Iterator[str]:
    if (name := variable_of(node)) is not None:
        yield from local.get(name, [name])
        return
    printed = list(node.iter_child_nodes())
    if isinstance(node, nodes.Filter):
        mapped = node.args[0] if node.name == "map" and node.args else None
        if (mapped.value if isinstance(mapped, nodes.Const) else node.name) in _SAFE_FILTERS:
            return
    elif isinstance(node, nodes.CondExpr):
        printed = list(node.iter_child_nodes(exclude=("test",)))
    elif isinstance(node, nodes.Getitem):
        printed = [node.node]
    for child in printed:
        yield from _unquoted(child, local)
