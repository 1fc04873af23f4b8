"""Walking a JSON Schema, and rewriting what `jsonschema_rs` would refuse or try to fetch."""

from collections.abc import Iterator
from urllib.parse import quote, unquote

from .patterns import search
from .task import Json

_DATA_KEYWORDS = frozenset({"const", "enum", "default", "example", "examples"})
_SCHEMAS_BY_NAME = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
BROKEN_REF = "x-taskgen-broken-ref"
_ROOT = "x-taskgen-root"


def pointed_to(root: Json, reference: str) -> Json:
    """The part of `root` that a `$ref` such as `#/$defs/name` names, or None."""
    if reference.partition("/")[0] != "#":
        return None
    try:
        for token in unquote(reference).split("/")[1:]:
            key = token.replace("~1", "/").replace("~0", "~")
            root = root[int(key) if isinstance(root, list) else key]
    except (LookupError, TypeError, ValueError):
        return None
    return root


def with_safe_refs(schema: Json, root: Json) -> Json:
    """A copy of the schema in which every `$ref` is one that the validator can resolve."""
    copied = _copy(schema)
    parts = [part for _, part in subschemas(copied, ())]
    if not any("$ref" in part for part in parts):
        return copied
    prefix = "#"
    if root is not schema:
        prefix, copied[_ROOT] = f"#/{_ROOT}", _copy(root)
        parts += [part for _, part in subschemas(copied[_ROOT], ())]
    elif any("$id" in part for part in parts[1:]):
        return copied  # Each $id starts a document of its own, which the validator keeps apart.
    anchors = {f"#{part.get(key)}" for part in parts for key in ("$anchor", "$dynamicAnchor")}
    own_id = str(root.get("$id", "")).rstrip("#")
    for part in parts:
        part.pop("$id", None)
        written = part.get("$ref")
        if not isinstance(written, str) or written in anchors:
            continue
        del part["$ref"]
        reference = written.removeprefix(own_id) or "#"
        if not isinstance(pointed_to(root, reference), dict | bool):
            part[BROKEN_REF] = f"the schema's $ref {written} is not inside it"
        elif _is_ref_loop(root, reference):
            part[BROKEN_REF] = "the schema's $ref leads back to itself"
        else:
            part["$ref"] = prefix + quote(unquote(reference[1:]), safe="/$~")
    return copied


def _is_ref_loop(root: Json, reference: Json) -> bool:
    seen = set()
    while isinstance(reference, str) and reference not in seen:
        seen.add(reference)
        target = pointed_to(root, reference)
        reference = target.get("$ref") if isinstance(target, dict) else None
    return isinstance(reference, str)


def with_names_for_patterns(schema: Json, names: set[str]) -> Json:
    """A copy in which each key of `patternProperties` lists those of `names` that it matches."""
    copied = _copy(schema)
    for _, part in list(subschemas(copied, ())):
        if patterns := property_patterns(part):
            listed = {}
            for number, (pattern, member) in enumerate(patterns.items()):
                found = [_escaped(name) for name in sorted(names) if search(pattern, name)]
                # The first option matches nothing. It keeps two equal lists of names apart.
                listed[f"^(?:{'|'.join([f'a^{number}', *found])})$"] = member
            part["patternProperties"] = listed
    return copied


def _escaped(name: str) -> str:
    return "".join(f"\\{one}" if one in r"\^$.|?*+()[]{}" else one for one in name)


def property_patterns(schema: dict[str, Json]) -> dict[str, Json]:
    patterns = schema.get("patternProperties")
    return patterns if isinstance(patterns, dict) else {}


def subschemas(
    schema: Json, path: tuple[str | int, ...]
) -> Iterator[tuple[tuple[str | int, ...], dict[str, Json]]]:
    """The schema and every schema inside it, each with its path."""
    if isinstance(schema, list):
        for index, item in enumerate(schema):
            yield from subschemas(item, (*path, index))
    elif isinstance(schema, dict):
        yield path, schema
        for key, value in schema.items():
            if key in _SCHEMAS_BY_NAME and isinstance(value, dict):
                for name, member in value.items():
                    yield from subschemas(member, (*path, key, name))
            elif key not in _DATA_KEYWORDS and isinstance(value, dict | list):
                yield from subschemas(value, (*path, key))


def _copy(value: Json) -> Json:
    """Unlike `deepcopy`, this gives a part that is used twice two separate copies."""
    if isinstance(value, dict):
        return {key: _copy(member) for key, member in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value
