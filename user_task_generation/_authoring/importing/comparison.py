"""The declarations that change how an argument is graded: `unordered` and `null_clears`."""

import re
from collections.abc import Iterator

from ..._core.task import Json
from .definition import Definition
from .grammar import Action
from .schemas import alternatives
from .values import Field

_ANY_ORDER = re.compile(
    r"\b(?:any|no particular|arbitrary|whatever|regardless of(?: the| their)?) order\b"
    r"|\bunordered|\border[- ](?:insensitive|independent|agnostic)"
    r"|\b(?:order|ordering|sequence)\b[^.;]{0,40}?"
    r"(?:(?:\bnot|n't|\bnever) (?:matter|count|important|significant|relevant|preserved)"
    r"|\b(?:irrelevant|ignored|unimportant|insignificant|immaterial)|\bno (?:effect|difference))"
)
_SOME_ORDER = re.compile(r"\b(?:order|sequen|first|last|rank|priorit|prefer|preced|position|sort)")
_A_SET = re.compile(r"\b(?:an?|the|as a) set\b|^set of\b")
_NULL = re.compile(r"\bnull\b|\bNone\b|\bNULL\b|\bNull\b")
_CLEARS = re.compile(r"(?i)\b(?:clear|remov|delet|eras|reset|un(?!less|til|chang|touch)[a-z]{3})")
_AS_LEFT_OUT = re.compile(r"(?i)\b(?:keep|kept|leav|unchanged|untouched|ignor|default|omit|not\b)")


def declarations(tool: Definition, action: Action, field: Field) -> tuple[dict[str, Json], str]:
    """The keys to add to an argument, and a note if one of them is a guess."""
    unordered, clearing, note = [], [], ""
    schema = field.schema | {"description": field.description}
    for path, part, is_optional in _parts(schema, (), field.optional):
        forms = alternatives(part)
        said = " ".join(dict.fromkeys(str(one.get("description", ""))[:1000] for one in forms))
        name = path[-1] if path else field.name
        about = [one for one in _clauses(tool.description) if name.lower() in one.lower()]
        if any("items" in one or one.get("type") == "array" for one in forms):
            words = " ".join([said, *about]).lower().strip()
            is_set = _A_SET.search(words) or any(one.get("uniqueItems") for one in forms)
            if any("prefixItems" in one for one in forms):
                pass
            elif _ANY_ORDER.search(words):
                unordered.append(path)
            elif is_set and not _SOME_ORDER.search(words):
                unordered.append(path)
                note = 'taken for a set; if the order of its items counts, remove "unordered"'
        if is_optional and _null_clears(tool, action, forms, said):
            clearing.append(path)
    found = {"unordered": unordered, "null_clears": clearing}
    return {key: _written(paths) for key, paths in found.items() if paths}, note


def _null_clears(tool: Definition, action: Action, forms: list[dict[str, Json]], said: str) -> bool:
    if own := [clause for clause in _clauses(said) if _NULL.search(clause)]:
        return any(_gives_null_a_meaning(clause, action.kind == "update") for clause in own)
    if not any(map(_admits_null, forms)):
        return False
    general = (clause for clause in _clauses(tool.description) if _NULL.search(clause))
    # In a PATCH, what is left out stays, so a null that the schema allows can only be a new value.
    return tool.method == "patch" or any(_gives_null_a_meaning(one, False) for one in general)


def _gives_null_a_meaning(clause: str, is_update: bool) -> bool:
    if _CLEARS.search(clause) and not re.search(r"(?i)\bnot\b|n't\b|\bomit", clause):
        return True
    return is_update and not _AS_LEFT_OUT.search(clause) and not re.search(r"or null\W*$", clause)


def _admits_null(schema: dict[str, Json]) -> bool:
    kind = schema.get("type")
    return "null" in (kind if isinstance(kind, list) else [kind])


def _clauses(text: str) -> list[str]:
    return re.split(
        r"(?<=[.;])\s|\n\s*[-*\n]|,? (?:or|and|but) (?=omit|leave)|, (?=omit|leave)", text
    )


def _parts(
    schema: Json, path: tuple[str, ...], is_optional: bool
) -> Iterator[tuple[tuple[str, ...], Json, bool]]:
    """A schema, and those of the fields inside it. A path passes through lists."""
    yield path, schema, is_optional
    for form in alternatives(schema):
        for holder in (form, *alternatives(form.get("items"))):
            for name, part in holder.get("properties", {}).items():
                if name and "." not in name:
                    yield from _parts(part, (*path, name), name not in holder.get("required", ()))


def _written(paths: list[tuple[str, ...]]) -> Json:
    return True if paths == [()] else list(dict.fromkeys(".".join(one) or "." for one in paths))
