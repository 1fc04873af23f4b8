"""Templates that ask for a tool as a person would, and state every value."""

import re
from itertools import cycle

from ..._templates.moments import parse_moment
from ..._templates.wording import article
from .grammar import Action, singular, spoken
from .phrases import (
    Phrase,
    Value,
    for_each,
    is_quality,
    item_of,
    labelled,
    literal,
    parts_of,
    printed,
    series,
    variable,
    when,
)
from .targets import is_new_value, selectors, subject_of
from .values import Field

_FRAMES = ("{}.", "please {}.", "can you {}?", "I need to {}.")
_LONG = 400
_CONTAINERS = frozenset("body data updates update changes fields options params request".split())
_COUNTED = re.compile(r"\b((?:only )?the (?:first|last|top|next)) N ([a-z]+)s\b")
# How a value with one of these names joins the sentence, in the order that they are said.
_LEADS = {
    "named": "name",
    "titled": "title",
    "matching": "query q pattern search_term search_query keyword keywords",
    "from": "from source src origin sender start_date start_time",
    "to": "to destination dest recipient end_date end_time",
    "in": "city country folder directory",
    "on": "date",
    "sorted by": "sort_by order_by",
}
_LEAD_OF = {
    tuple(name.split("_")): lead for lead, names in _LEADS.items() for name in names.split()
}


def templates(action: Action, fields: list[Field]) -> list[str]:
    values = {one.name: _value(one) for one in fields if one.probability}
    target, in_target = _target(action, fields)
    picking = [one for one in selectors(action, fields) if one.name != in_target]
    for name in {in_target, *(one.name for one in picking)} & values.keys():
        del values[name]
    picked = series([_selector(one) for one in picking], " for ")
    joined, asides, details = _sorted_out(action, values, fields)
    # With nothing known to pick the record, any required value may, so none is called new.
    unsure = [one for one in fields if not one.optional and not is_new_value(one)]
    sets = action.kind == "update" and bool(in_target or picking or not unsure or len(details) < 2)
    tail, also = _tail(action, fields)
    details.sort(key=_is_sentence)
    quoted = [printed(one) for one in (*details, *map(_value, fields)) if _is_sentence(one)]
    starts: dict[str, list[str]] = {}
    verbs = cycle(_verbs_of(action, fields))
    for number, (frame, verb) in enumerate(zip(_FRAMES, verbs, strict=False)):
        if verb.endswith(" me") and frame.startswith("I "):
            verb = "see"
        setting = (sets or (verb == "add" and number == 1)) and not also
        lead = " with " if not setting else " to set " if sets else " and set "
        said = series([*also, *(labelled(one, setting=setting) for one in details)], lead)
        start, _, stop = frame.replace("{}", verb + "{}").partition("{}")
        acted_on = "".join(f" {one}" for one in (target, tail, action.qualifier) if one)
        rest = _with_one_stop(acted_on + picked + joined + said + asides + stop, quoted)
        starts.setdefault(rest, []).append(start[0].upper() + start[1:])
    return [start + rest for rest, own in starts.items() for start in _merged(own, rest)]


def _merged(starts: list[str], rest: str) -> list[str]:
    """A long template is written once, for its author's sake and for the parser's."""
    if len(starts) == 1 or len(rest) < _LONG:
        return starts
    return [f"{{{{ [{', '.join(map(literal, starts))}] | choose }}}}"]


def openings(action: Action, fields: list[Field]) -> set[str]:
    """How the tool's sentences start, with a blank for each value."""
    target = re.sub(r"\{[{%].*[%}]\}", "_", _target(action, fields)[0])
    tail, also = _tail(action, fields)
    rest = [target, tail, action.qualifier, *(one.text for one in also)]
    return {" ".join([verb, *rest]) for verb in _verbs_of(action, fields)}


def labels(action: Action, fields: list[Field]) -> tuple[set[str], set[str]]:
    """The words that introduce a value in all the tool's sentences, and in any of them."""
    in_target = _target(action, fields)[1]
    given = [_value(one) for one in fields if one.probability and one.name != in_target]
    said = [
        ("".join(_lead(action, value)) or value.label, value.condition)
        for one in given
        for value in (_unpacked(action, one) if {*one.words[-1:]} & _CONTAINERS else [one])
    ]
    return {label for label, condition in said if not condition}, {label for label, _ in said}


def _selector(field: Field) -> Phrase:
    value = _value(field)
    words = value.words[:-1] if value.words[1:] and value.words[-1] == "id" else value.words
    return Phrase(f"{spoken(words)} {printed(value)}".strip(), value.condition)


def _verbs_of(action: Action, fields: list[Field]) -> tuple[str, ...]:
    """One searches the web for a phrase, but searches for flights."""
    if action.verbs[0] != "search" or not action.object:
        return action.verbs
    has_query = any(_LEAD_OF.get(one.words) == "matching" for one in fields)
    return ("search",) if has_query and not action.is_plural else ("search for", *action.verbs[1:])


def _is_sentence(value: Value) -> bool:
    return bool(value.samples) and all(str(text).endswith(".") for text in value.samples)


def _with_one_stop(sentence: str, quoted: list[str]) -> str:
    """A quoted sentence brings its own full stop."""
    for text in quoted:
        if sentence.endswith(f"{text}."):
            return sentence[:-1]
        if re.search(re.escape(text) + r"(\{% set [^%]*%\})?\{% endif %\}\.\Z", sentence):
            return sentence.removesuffix("{% endif %}.") + "{% else %}.{% endif %}"
    return sentence


def _value(field: Field) -> Value:
    source = variable(field.name)
    condition = f"{source} is defined" if field.probability < 1 or None in field.samples else ""
    words = ("file",) if field.schema.get("format") == "binary" and field.name == "body" else None
    return Value(
        source, words or field.words, field.schema, field.samples, condition, field.description
    )


def _target(action: Action, fields: list[Field]) -> tuple[str, str]:
    """The verb's object, and the name of the argument that it states, if it states one."""
    if subject := subject_of(action, fields):
        return _object(action, _value(subject)), subject.name
    # "Create the relations A and B", not "Create relations with relations A and B".
    for field in fields if action.kind not in ("update", "unknown") else ():
        value = _value(field)
        words = value.words[:-1] if value.words[-1:] in (("ids",), ("names",)) else value.words
        is_object = (
            words and [*map(singular, words)] == [*map(singular, action.object)][-len(words) :]
        )
        if is_object and field.probability and not value.condition and not value.is_switch:
            to = " to" * (action.verb == "set")
            return f"the {spoken(action.object)}{to} {printed(value)}", field.name
    return _object(action, None), ""


def _object(action: Action, subject: Value | None) -> str:
    thing = spoken(action.object)
    if subject is None:
        is_open = action.kind == "create" or (action.kind == "search" and action.verbs[0] != "list")
        if not thing or (is_open and action.is_plural):
            return thing
        if action.kind == "unknown":
            return f"the {thing} tool"
        return article(thing) if action.kind == "create" else f"the {thing}"
    if action.kind == "login":
        return f"as {printed(subject)}"
    if subject.words[-1] in ("id", "number") or subject.words[-1].endswith("username"):
        return f"{spoken([*action.object[:-1], action.noun])} {printed(subject)}"
    return printed(subject) if subject.words == ("paths",) else f"the {thing} {printed(subject)}"


def _tail(action: Action, fields: list[Field]) -> tuple[str, list[Phrase]]:
    """The rest of the name, unless the arguments say it: "with sizes", but not "by id"."""
    lead, *words = action.tail or ("",)
    stated = {singular(word) for one in fields if one.probability for word in one.words}
    if not words or singular(words[-1]) in {*stated, "input", "list", "array", "id", "name"}:
        return "", []
    if words == ["form"]:
        return "through the form", []
    return ("", [Phrase(spoken(words))]) if lead == "with" else (spoken(action.tail), [])


def _sorted_out(
    action: Action, values: dict[str, Value], fields: list[Field]
) -> tuple[str, str, list[Value]]:
    """The words that follow the object, those that end the sentence, and the values between."""
    joined: dict[str, str] = {}
    asides, details = [], []
    descriptions = {one.name: one.description for one in fields}
    for name, value in values.items():
        lead, owner = _lead(action, value)
        if aside := _aside(value, descriptions[name]):
            asides.append(when(value.condition, f", {aside}"))
        elif lead and lead not in joined:
            joined[lead] = when(value.condition, f" {lead} {owner}{printed(value)}")
        elif value.words and value.words[-1] in _CONTAINERS:
            details += _unpacked(action, value)
        else:
            details.append(value)
    order = ["named", "titled", "for", *_LEADS]
    sorting = joined.pop("sorted by", "").replace(" sorted by ", ", sorted by ", 1)
    after = "".join(joined[lead] for lead in sorted(joined, key=order.index))
    return after, sorting + "".join(asides), details


def _lead(action: Action, value: Value) -> tuple[str, str]:
    """The word that joins a value to the sentence, and the noun that goes before the value."""
    words = value.words
    if not all(type(one) in (str, int) for one in value.samples):
        return "", ""
    if words[:1] == ("new",) and action.verb == "rename":
        return "to", ""
    if action.kind == "update":
        return "", ""
    if (
        len(words) in (2, 3)
        and words[0] != "new"
        and words[-1] == "id"
        and words[-2] != action.noun
    ):
        return ("for", f"{spoken(words[:-1])} ") if words[0] not in ("x", "request") else ("", "")
    if words == ("path",):
        return ("in" if action.kind == "search" else "for"), ""
    if words == ("location",):
        return ("for" if action.kind == "read" else "in"), ""
    lead = _LEAD_OF.get(words[1:] if words[:1] == (action.noun,) else words, "")
    if lead == "matching" and action.verbs[0] == "search" and not action.is_plural:
        return "for", ""
    if lead == "matching" and action.kind not in ("read", "search"):
        return "", ""
    if lead == "on" and not all(map(parse_moment, value.samples)):
        return "", ""
    return ("" if lead in ("named", "titled") and not action.object else lead), ""


def _aside(value: Value, description: str) -> str:
    """A value that reads best as a clause of its own."""
    words, source = value.words, value.source
    if value.is_switch:
        if is_quality(value) and words != ("is",):
            return (
                f"marked as {{{{ '' if {source} else 'not ' }}}}{spoken(words[words[0] == 'is' :])}"
            )
        if words[:1] in (("include",), ("get",), ("show",), ("with",)) and words[1:]:
            return f"{{{{ 'including' if {source} else 'without' }}}} the {spoken(words[1:])}"
        if words == ("dry", "run"):
            return f"{{{{ 'as a dry run' if {source} else 'not as a dry run' }}}}"
    elif all(type(one) is int for one in value.samples):
        if counted := _COUNTED.search(description):
            but = "but " * counted[1].startswith("only")
            return f"{but}{counted[1]} {{{{ {source} | plural('{counted[2]}') }}}}"
        if words in (("limit",), ("max", "results"), ("num", "results"), ("top", "k")):
            return f"up to {{{{ {source} | plural('result') }}}}"
    elif words[:1] == ("exclude",):
        return f"leaving out {printed(value)}"
    elif len(parts := parts_of(item_of(value))) == 2:
        old, new = parts
        if (old.words[:1], new.words[:1], old.condition, new.condition) == (
            ("old",),
            ("new",),
            "",
            "",
        ):
            return f"replacing {for_each(value, f'{printed(old)} with {printed(new)}')}"
    return ""


def _unpacked(action: Action, value: Value) -> list[Value]:
    """Nobody says "updates" or "body": they name what is in it."""
    parts = parts_of(value)
    if not parts:
        is_records = value.words == ("body",) and isinstance(value.samples[0], dict | list)
        return [value._replace(words=("details",)) if is_records else value]
    return [
        one._replace(condition=" and ".join(filter(None, [value.condition, one.condition])))
        for one in parts
    ]
