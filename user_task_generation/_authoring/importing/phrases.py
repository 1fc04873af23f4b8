"""The template text that states one value."""

import json
import keyword
import re
from typing import NamedTuple

from ..._core.task import Json
from ..._templates.moments import parse_moment
from ..._templates.wording import plural
from ..names import words_of
from .described import states_iso_date
from .grammar import singular, spoken
from .schemas import alternatives

_RESERVED = frozenset("self loop range true false none True False None sep item".split())
_MOST_PARTS = 10
# How many optional neighbours a template tests to choose between a comma and "and".
_LOOKED_AT = 3
# An address, a path, a code or a lower-case choice is clear without quotes.
_BARE = re.compile(r"[a-z][a-z-]*|\S*[\d@/_]\S*(?<![.,])|[A-Z]+|\w+\.\w+")
_QUALITIES = frozenset("complete active public private done read urgent visible default".split())


class Phrase(NamedTuple):
    """Some words, and the condition under which they are said, if there is one."""

    text: str
    condition: str = ""


class Value(NamedTuple):
    """`source` is the Jinja expression that reaches it."""

    source: str
    words: tuple[str, ...]
    schema: Json
    samples: list[Json]
    condition: str = ""
    description: str = ""

    @property
    def states_its_form(self) -> bool:
        """Whether an agent that hears "March 4" can tell how the tool wants it written."""
        forms = alternatives(self.schema)
        if any(one.keys() & {"enum", "pattern"} for one in forms):
            return False
        said = " ".join([self.description, *(str(one.get("description", "")) for one in forms)])
        return states_iso_date(said) or any(
            "const" in one or one.get("format") in ("date", "date-time", "time") for one in forms
        )

    @property
    def is_switch(self) -> bool:
        return all(isinstance(one, bool) for one in self.samples)

    @property
    def label(self) -> str:
        return spoken(self.words) or "value"


def variable(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) and not keyword.iskeyword(name)
    return name if is_plain and name not in _RESERVED else f"self[{literal(name)}]"


def when(condition: str, text: str) -> str:
    return f"{{% if {condition} %}}{text}{{% endif %}}" if condition else text


def printed(value: Value, *, nested: bool = False) -> str:
    """The value alone, as a person would write it."""
    source, samples = value.source, value.samples
    if not nested and (parts := parts_of(value)):
        return f"({series([labelled(one, nested=True) for one in parts], '')})"
    if all(isinstance(one, list) for one in samples):
        samples = item_of(value).samples
        if not nested and parts_of(item_of(value)):
            return for_each(value, printed(item_of(value)))
    elif all(map(parse_moment, samples)) and value.states_its_form:
        return f"{{{{ {source} | spoken_datetime }}}}"
    if all(isinstance(one, str) for one in samples) and not all(map(_BARE.fullmatch, samples)):
        return f"{{{{ {source} | quote }}}}"
    return f"{{{{ {source} }}}}"


def item_of(value: Value) -> Value:
    items = [item for one in value.samples if isinstance(one, list) for item in one]
    return Value("item", (), value.schema.get("items"), items or [None])


def for_each(value: Value, text: str) -> str:
    """The comparison tells the engine that the loop gives the whole list."""
    loop = f"{{% for item in {value.source} %}}{text}{{{{ ' and ' if not loop.last }}}}"
    return f"{when(f'{value.source} == []', 'nothing')}{loop}{{% endfor %}}"


def parts_of(value: Value) -> list[Value]:
    """The members of a small object, if its schema names every one that is drawn."""
    schema = value.schema if isinstance(value.schema, dict) else {}
    known = schema.get("properties", {})
    is_covered = all(
        isinstance(one, dict) and one and one.keys() <= known.keys() for one in value.samples
    )
    if (
        not is_covered
        or len(known) > _MOST_PARTS
        or not all(isinstance(one, dict) for one in known.values())
    ):
        return []
    parts = []
    for name, part in known.items():
        samples = [one[name] for one in value.samples if name in one]
        present = "" if name in schema.get("required", ()) else f"{literal(name)} in {value.source}"
        source = f"{value.source}[{literal(name)}]"
        parts.append(Value(source, tuple(words_of(name)), part, samples or [None], present))
    return parts


def labelled(value: Value, *, setting: bool = False, nested: bool = False) -> Phrase:
    """ "priority 3", or as a setting, "the priority to 3"."""
    label = value.label
    if value.is_switch:
        yes, no = ("true", "false") if is_quality(value) else ("on", "off")
        said = f"{{{{ '{yes}' if {value.source} else '{no}' }}}}"
        return Phrase(f"{label} {'to ' if setting else ''}{said}", value.condition)
    said = printed(value, nested=nested)
    if setting:
        return Phrase(f"the {label.removeprefix('new ')} to {said}", value.condition)
    if noun := _counted(value):
        return Phrase(f"{{{{ {value.source} | plural('{noun}') }}}}", value.condition)
    if len(label) == 1 or label[-1].isdigit():
        return Phrase(f"{label} = {said}", value.condition)
    is_text = not nested and all(isinstance(one, str) and " " in one for one in value.samples)
    return Phrase(f"{'the ' * is_text}{label} {said}", value.condition)


def _counted(value: Value) -> str:
    """What a whole number counts: "night" for `nights` or `number_of_nights`."""
    words = [word for word in value.words if word not in ("num", "number", "of")]
    if len(words) != 1 or not all(type(one) is int for one in value.samples):
        return ""
    noun = singular(words[0])
    # The filter has to give back the word that the tool uses.
    return noun if len(noun) > 2 and plural(2, noun) == f"2 {words[0]}" else ""


def is_quality(value: Value) -> bool:
    words = value.words
    return words[:1] == ("is",) or (
        len(words) == 1 and (words[0] in _QUALITIES or words[0].endswith("ed"))
    )


def series(phrases: list[Phrase], lead: str) -> str:
    """ "a, b and c" after `lead`, whichever of them are present; nothing if none is."""
    always = [one.text for one in phrases if not one.condition]
    maybe = [one for one in phrases if one.condition]
    if len(always) > 1:
        between = "".join(when(one.condition, f", {one.text}") for one in maybe)
        return f"{lead}{', '.join(always[:-1])}{between} and {always[-1]}"
    pieces = [lead + text for text in always]
    # Where the first is not known, `sep` holds the lead until one has used it.
    remembers = not always and len(maybe) > _LOOKED_AT
    if remembers:
        pieces.append(f"{{% set sep = '{lead}' %}}")
    for at, one in enumerate(maybe):
        earlier, later = _any_of(maybe[:at]), _any_of(maybe[at + 1 :])
        mark = f"', ' if {later} else ' and '" if later else "' and '"
        mark = "', '" if len(maybe) - at - 1 > _LOOKED_AT else mark
        if not always and not earlier:
            mark = f"'{lead}'"
        elif remembers:
            mark = "sep" if mark == "', '" else f"sep if sep != ', ' else {mark}"
        elif not always:
            mark = f"'{lead}' if not ({earlier}) else {mark}"
        said = mark[1:-1] if " if " not in mark and mark != "sep" else f"{{{{ {mark} }}}}"
        pieces.append(when(one.condition, said + one.text + "{% set sep = ', ' %}" * remembers))
    return "".join(pieces)


def _any_of(phrases: list[Phrase]) -> str:
    return " or ".join(one.condition for one in phrases)


def literal(text: str) -> str:
    """A Jinja string. A condition may hold no `{{` or `%}`, even in one."""
    escaped = json.dumps(text, ensure_ascii=False)[1:-1].replace("'", "\\'")
    return "'" + escaped.replace("{", "\\x7b").replace("}", "\\x7d") + "'"
