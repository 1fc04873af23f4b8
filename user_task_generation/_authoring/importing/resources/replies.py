"""Finding the records in a reply's schema, and putting records in that envelope."""

from collections.abc import Mapping

from ...._core.task import Json
from ...names import words_of
from ..grammar import plural_of
from ..schemas import merged, with_definitions
from .spelling import constant, object_of

_WRAPPERS = ("data", "result", "results", "item", "items", "record", "records", "value", "content")
_DEEPEST = 2
# JSON:API holds a record's fields here, beside its id.
ATTRIBUTES = "attributes"
_FACTS = {
    "total": "total,count,total count,total items,total results,total elements,total size,"
    "total records,total entries",
    "pages": "pages,total pages,page count,last page",
    "size": "limit,per page,page size,size,max results",
    "page": "page,current page,page number",
    "offset": "offset,skip,start,start at",
    "more": "has more,more,has next,has next page",
    "next": "next,next page,next cursor,cursor,next token,next page token,after,next offset",
    "success": "success,ok",
}
_FACT_OF = {name: fact for fact, names in _FACTS.items() for name in names.split(",")}


def opened(schema: Json, whole: dict[str, Json]) -> dict[str, Json]:
    """A part of `whole`, with a `$ref` at its top resolved and its first non-null form chosen."""
    if not isinstance(schema, dict):
        return {}
    if "$ref" in schema:
        target = whole.get("$defs", {}).get(str(schema["$ref"]).removeprefix("#/$defs/"), {})
        schema = merged({key: one for key, one in schema.items() if key != "$ref"}, target)
    # A general envelope says that its items are objects, and what extends it says which.
    for member in schema.get("allOf", ()):
        if isinstance(member, dict) and "items" in member:
            schema = schema | {"items": merged(schema.get("items", {}), member["items"])}
    for key in ("anyOf", "oneOf"):
        forms = [one for one in schema.get(key, ()) if one != {"type": "null"}]
        if forms and not schema.get("properties"):
            rest = {name: one for name, one in schema.items() if name != key}
            return opened(merged(rest, forms[0]), {} if "$ref" not in str(forms[0]) else whole)
    if isinstance(kinds := schema.get("type"), list):
        schema = schema | {"type": next((one for one in kinds if one != "null"), "null")}
    return with_definitions(schema, whole)


def takes_number_or_text(schema: Json) -> bool:
    """As Pydantic's `Decimal` does."""
    if not isinstance(schema, dict):
        return False
    forms = [schema, *schema.get("anyOf", ()), *schema.get("oneOf", ())]
    stated = [one.get("type") for one in forms if isinstance(one, dict)]
    types = [kind for one in stated for kind in (one if isinstance(one, list) else [one])]
    return "string" in types and ("number" in types or "integer" in types)


def properties_of(schema: dict[str, Json]) -> dict[str, dict[str, Json]]:
    return {name: opened(one, schema) for name, one in schema.get("properties", {}).items()}


def items_of(schema: dict[str, Json]) -> dict[str, Json]:
    return opened(schema.get("items"), schema)


def is_wrapper(name: str, noun: str) -> bool:
    words = words_of(name)
    return name.lower() in _WRAPPERS or any(
        word in (last, plural_of(last)) for word in words[-1:] for last in words_of(noun)[-1:]
    )


def is_opaque(reply: dict[str, Json]) -> bool:
    """Whether it is an envelope that doesn't say what it holds."""
    parts = properties_of(reply)
    held = parts.get("data", parts.get("result"))
    is_unknown = held is not None and not (items_of(held) or held).get("properties")
    return is_unknown and not parts.keys() & {"id", "name"}


def list_in(reply: dict[str, Json], noun: str, depth: int = 0) -> tuple[str, ...] | None:
    """The path to a reply's list of records, if it has one."""
    if items_of(reply).get("properties"):
        return ()
    parts = properties_of(reply) if depth < _DEEPEST else {}
    found = {name: list_in(part, noun, depth + 1) for name, part in parts.items()}
    paths = [(name, *path) for name, path in found.items() if path is not None]
    named = [path for path in paths if is_wrapper(path[-1], noun)]
    # A record with a list inside it is no envelope.
    is_record = "id" in parts or "name" in parts
    return min(named or ([] if is_record or paths[1:] else paths), key=len, default=None)


def record_in(reply: dict[str, Json], noun: str) -> tuple[str, ...]:
    """The path to the record in a reply that has one."""
    parts = properties_of(reply)
    for name, part in {} if "id" in parts or "name" in parts else parts.items():
        if is_wrapper(name, noun) and part.get("properties"):
            return (name, *record_in(part, noun)) if "$defs" not in part else (name,)
    return ()


def record_schema(reply: dict[str, Json], noun: str, *, is_list: bool) -> dict[str, Json]:
    if is_list:
        return items_of(schema_at(reply, list_in(reply, noun) or ()))
    return schema_at(reply, record_in(reply, noun))


def has_attributes(record: dict[str, Json]) -> bool:
    parts = properties_of(record)
    is_bare = parts.keys() <= {"id", "type", ATTRIBUTES, "relationships", "links", "meta"}
    return is_bare and bool(parts.get(ATTRIBUTES, {}).get("properties"))


def fields_of(record: dict[str, Json]) -> dict[str, dict[str, Json]]:
    parts = properties_of(record)
    if not has_attributes(record):
        return parts
    return {"id": parts.get("id", {"type": "string"})} | properties_of(parts[ATTRIBUTES])


def schema_at(reply: dict[str, Json], path: tuple[str, ...]) -> dict[str, Json]:
    for name in path:
        reply = properties_of(reply)[name]
    return reply


def enveloped(
    reply: dict[str, Json], path: tuple[str, ...], content: str, facts: Mapping[str, str]
) -> str:
    """An expression for the reply. `facts` has expressions for such things as "total"."""
    if not path:
        return content
    members = []
    for name, part in properties_of(reply).items():
        if name == path[0]:
            members.append((name, enveloped(part, path[1:], content, facts)))
        elif value := _fact(name, part, facts):
            members.append((name, value))
        elif inner := [
            (key, value)
            for key, one in properties_of(part).items()
            if (value := _fact(key, one, facts))
        ]:
            members.append((name, object_of(inner)))
    return object_of(members)


def _fact(name: str, schema: dict[str, Json], facts: Mapping[str, str]) -> str:
    if len(schema.get("enum", ())) == 1:
        return constant(schema["enum"][0])
    fact = _FACT_OF.get(" ".join(words_of(name)), "")
    return "" if "properties" in schema else {"success": "true", **facts}.get(fact, "")
