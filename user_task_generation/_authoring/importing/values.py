"""Choosing each argument's generator: a plain one where it fits, since authors edit the result."""

import math
import re
from contextlib import suppress
from random import Random
from typing import NamedTuple

from ..._core.json_schema import schema_fault, schema_mistake
from ..._core.task import Json
from ...argument_value_generator import Context
from ...argument_value_generator._builtin import ParameterError
from ...argument_value_generator._files import AssetFiles
from ...argument_value_generator._schema_kinds import Hint
from ...argument_value_generator._schemas import generate_from_schema
from ..names import words_of
from .definition import Origin
from .described import with_described_forms
from .grammar import Action
from .schemas import ANNOTATIONS

SAMPLES = 120
NOTHING_SAID = "nothing says what it holds, so it gets a short phrase"
_FEW = 8
PEOPLE = frozenset(
    "user customer client person contact employee student patient member guest artist author "
    "player actor driver doctor owner recipient sender".split()
)
_PERSONAL = PEOPLE | {"account", "full", "middle", "display"}
_MEDIA = {"media": ["png", "jpg", "mp3"], "image": ["png", "jpg"], "audio": ["mp3", "wav"]}
_PLAIN_TEXTS = {
    "generate_email": re.compile(r"[\w.+-]+@[\w.-]+"),
    "generate_url": re.compile(r"https?://(?!images\.)\S+"),
}


class Field(NamedTuple):
    """An argument. `samples` is empty if no value could be found, and `doubt` is for the author.

    `words` are what a person calls it, and `place` is where an HTTP request carries it.
    """

    name: str
    description: str
    schema: dict[str, Json]
    optional: bool
    probability: float
    value_func: Json
    samples: list[Json]
    doubt: str = ""
    words: tuple[str, ...] = ()
    place: str = ""

    def among(self, options: list[Json]) -> "Field":
        value_func = _func("select_from_options", options=options)
        return self._replace(value_func=value_func, samples=options, doubt="")


def field_of(
    name: str, whole_schema: dict[str, Json], optional: bool, action: Action, origin: Origin
) -> Field:
    schema = dict(whole_schema)
    description = str(schema.pop("description", "")).strip()
    chance = 1 if not optional else 0 if schema.get("deprecated") is True else 0.5
    words = tuple(words_of(origin.name))
    if name != origin.name:
        is_new = origin.place == "body" and action.kind not in ("read", "search", "create")
        words = ("new" if is_new else origin.place, *words)
    blank = Field(name, description, schema, optional, chance, None, [], "", words, origin.place)
    hint = _hint(origin.name, description, schema, action)
    try:
        field = _drawn_from(blank, schema, hint, action)
    except ParameterError as error:
        if valid := _own_examples(schema):
            return blank.among(valid)
        return blank._replace(probability=0, doubt=str(error))
    # A description may contradict its schema, which then wins.
    with suppress(ParameterError):
        described = with_described_forms(schema, Hint(origin.name, description), _usual_values)
        if described != schema:
            field = _drawn_from(blank, described, hint, action)
            if all(isinstance(one, str) for one in field.samples) and len({*field.samples}) <= _FEW:
                listed = ", ".join(dict.fromkeys(field.samples))
                return field._replace(doubt=f"it takes only the values that it names ({listed})")
    return field


def _drawn_from(blank: Field, schema: dict[str, Json], hint: str, action: Action) -> Field:
    value_func = _func("generate_from_schema", schema=schema, hint=hint)
    field = blank._replace(schema=schema, value_func=value_func, samples=draws(schema, hint))
    return _plainest(field, action)._replace(schema=blank.schema)


def _usual_values(schema: dict[str, Json], hint: Hint) -> list[Json]:
    return draws(schema, f"{hint.name}: {hint.description}")


def draws(schema: dict[str, Json], hint: str, count: int = SAMPLES) -> list[Json]:
    """Raises ParameterError."""
    draw = generate_from_schema.prepare({"schema": schema, "hint": hint}, AssetFiles())
    context = Context(random=Random(0))
    is_plain = schema.get("type") not in ("object", "array") and "$defs" not in schema
    return [draw(context) for _ in range(count if is_plain else min(count, SAMPLES // 4))]


def _own_examples(schema: dict[str, Json]) -> list[Json]:
    if schema_mistake(schema):
        return []
    given = [*schema.get("examples", ()), schema.get("default")]
    return [one for one in given if one is not None and not schema_fault(schema, one)]


def _hint(name: str, description: str, schema: dict[str, Json], action: Action) -> str:
    """The name and the description, and what the tool's name adds to a vague one."""
    words = words_of(name)
    if schema.get("format") == "binary":
        return "filename"
    about = " ".join(description.replace("${", "").split())[:200]
    if words[-1:] == ["name"] and (owner := [action.noun, *words][-2]):
        about = f"the {owner}{'' if owner in _PERSONAL else ' title'}. {about}"
    elif words[1:] and words[0] in ("number", "num", "no", "n") and not words[1].isdigit():
        return f"count: {about}".strip(": ")
    elif words[-1:] in (["path"], ["paths"]) and not description:
        about = f"the {place_kind(action)}"
    elif words[-1:] in (["source"], ["destination"], ["origin"]):
        about = f"{about} ({' '.join([action.verbs[0], *action.object])})".strip()
    elif not words or words == ["body"]:
        return " ".join([action.noun or "text", *words])
    return f"{' '.join(words)}: {about}".strip(": ")


def place_kind(action: Action) -> str:
    """What a tool's `path` leads to."""
    if action.kind == "search" or {"directory", "folder", "dir"} & {*action.object}:
        return "directory"
    return " ".join([*(word for word in action.object if word in _MEDIA), "file"][-2:])


def _plainest(field: Field, action: Action) -> Field:
    schema, samples = _without_null(field.schema), field.samples
    rules = schema.keys() - {*ANNOTATIONS, "type", "format"}
    types = {type(one) for one in samples}
    if isinstance(schema.get("enum"), list) and rules == {"enum"}:
        options = [one for one in schema["enum"] if type(one) in types]
        return field.among(options or samples[:1])
    if "const" in rules or (types == {bool} and not rules):
        return field.among([schema["const"]] if rules else [True, False])
    if types <= {int, float} and rules <= {"minimum", "maximum"}:
        return _ranged(field, whole=types == {int})
    if types != {str} or rules:
        return field
    for generator, form in _PLAIN_TEXTS.items():
        if all(map(form.fullmatch, samples)):
            return field._replace(value_func=_func(generator))
    medium = place_kind(action).partition(" ")[0]
    if medium in _MEDIA and field.words[-1:] == ("path",):
        parameters = {"base_paths": ["/home/user/media"], "extensions": _MEDIA[medium]}
        return field._replace(value_func=_func("generate_file_path", **parameters))
    if len(options := list(dict.fromkeys(samples))) <= _FEW:
        stated = f"{field.description} {schema}"
        guessed = [one for one in options if one not in stated]
        doubt = f"its choices are a guess ({', '.join(options)})" if guessed else ""
        return field.among(options)._replace(doubt=doubt)
    if samples[:5] != draws({"type": "string"}, "", 5):
        return field
    if {"name", "title", "subject"} & {*field.words}:
        return field
    return field._replace(doubt=NOTHING_SAID)


def _without_null(schema: dict[str, Json]) -> dict[str, Json]:
    """Pydantic spells an optional value as that value or null, and null is never drawn."""
    options = schema.get("anyOf", ())
    others = [one for one in options if one != {"type": "null"}]
    if len(others) != 1 or not isinstance(others[0], dict):
        return schema
    rest = {key: value for key, value in schema.items() if key != "anyOf"}
    return rest | others[0] if rest.keys() <= {*ANNOTATIONS} else schema


def _ranged(field: Field, *, whole: bool) -> Field:
    """The range of the samples, rounded outwards to what a person would write."""
    schema, low, high = _without_null(field.schema), min(field.samples), max(field.samples)
    if not 0 < high - low < 1e15:
        return field
    # A coarser unit would take a longitude to 200.
    unit = 10 ** math.floor(math.log10((high - low) / 10))
    if high - low > 20 or not whole:
        finer = min(unit, 10 ** math.floor(math.log10(low))) if low > 0 else unit
        low = math.floor(low / finer) * finer
        high = math.ceil(high / unit) * unit
    low = max(round(low, 12), schema.get("minimum", low))
    high = min(round(high, 12), schema.get("maximum", high))
    if whole:
        low, high = math.ceil(low), math.floor(high)
    value_func = _func(
        "generate_random_number", min_value=low, max_value=high, return_float_prob=int(not whole)
    )
    is_unknown = field.samples[:5] == draws({"type": "integer" if whole else "number"}, "", 5)
    doubt = f"its range is a guess ({low} to {high})" if is_unknown else ""
    return field._replace(value_func=value_func, doubt=doubt)


def _func(name: str, **arguments: Json) -> Json:
    return {"name": name, "arguments": arguments} if arguments else {"name": name}
