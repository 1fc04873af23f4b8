"""Which arguments say what a tool acts on, and which give new values."""

import re

from .grammar import Action
from .values import Field

_PLACES = frozenset("file directory folder dir document".split())
_NEW = re.compile(r"(?i)^(?:the |an? )?(?:new|updated|replacement)\b|\bto (?:set|assign)\b")
_PICKS = re.compile(
    r"(?i)\bto (?:be )?(?:chang|updat|edit|modif|adjust|configur|renam|patch)[a-z]*\b"
    r"(?! (?:it )?to)"
    r"|\bbeing [a-z]+ed\b|\bidentif(?:ies|ying)\b|^which\b|\bwhose\b|\bto (?:find|look up|match)\b"
    r"|^(?:the |its )?(?:\w+'s )?(?:current|existing|present|old)\b"
)


def subject_of(action: Action, fields: list[Field]) -> Field | None:
    """The argument that says which one the tool acts on: `ticket_id` of `close_ticket`."""
    noun = action.noun
    names: list[tuple[str, ...]] = [(noun, "id"), (noun, "number"), (noun,), (f"{noun}name",)]
    if action.kind == "login":
        names = [("username",), ("user", "name"), ("user",), ("email",)]
    elif not noun or action.kind == "unknown" or (action.kind == "search" and action.is_plural):
        return None
    elif noun in _PLACES:
        names += [("path",), ("paths",), (noun, "path"), (noun, "name"), ("source",)]
        names += [one.words for one in fields if one.schema.get("format") == "binary"]
    elif action.makes:
        return None
    else:
        names += [(noun, "name"), ("id",)]
        if any(one.words == ("new", "name") for one in fields):
            names += [("name",), ("old", "name"), ("current", "name")]
    scalars = {one.words: one for one in fields if one.words == ("paths",) or _is_scalar(one)}
    found = (scalars[name] for name in names if name in scalars and scalars[name].probability)
    if action.kind == "update" or action.verb == "set":
        # In `update_price`, `price` is what changes.
        found = (one for one in found if one.words != (noun,) or _picks(one, fields))
    return next(found, None)


def selectors(action: Action, fields: list[Field]) -> list[Field]:
    """The arguments of an update, besides its subject, that pick the record: a `sku`, a `repo`."""
    if action.kind != "update":
        return []
    subject = subject_of(action, fields)
    before = fields[: fields.index(subject)] if subject else []
    found = [
        one
        for one in fields
        if one is not subject
        and (_is_scalar(one) or (one.probability and _has_successor(one, fields)))
        and not is_new_value(one)
        and (
            _picks(one, fields)
            or (not one.optional and one.words[-1:] == ("id",))
            or (not one.optional and one in before and not one.place and "enum" not in one.schema)
        )
    ]
    given = [one for one in fields if one.probability and one is not subject]
    # Something has to change, unless the path alone says everything.
    return found if len(found) < len(given) else [one for one in found if one.place == "path"]


def is_new_value(field: Field) -> bool:
    return field.words[:1] == ("new",) or bool(_NEW.search(field.description))


def _picks(field: Field, fields: list[Field]) -> bool:
    is_described = not field.optional and bool(_PICKS.search(field.description[:300]))
    return field.place == "path" or _has_successor(field, fields) or is_described


def _has_successor(field: Field, fields: list[Field]) -> bool:
    """Whether another field gives its new value, as `new_email` does for `email` or `old_email`."""
    words = field.words[field.words[:1] in (("old",), ("current",)) :]
    return any(one.words == ("new", *words) for one in fields)


def _is_scalar(field: Field) -> bool:
    return bool(field.probability) and type(field.samples[0]) in (str, int)
