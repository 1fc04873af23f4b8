"""Strings and numbers for a JSON Schema, chosen by what the value is called."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from fractions import Fraction
from functools import cache
from random import Random
from typing import NoReturn, cast
from uuid import UUID

from .._core.task import Json
from ._builtin import Builtin, Draw, ParameterError
from ._context import Context
from ._files import AssetFiles
from ._limits import MAX_CHARACTERS
from ._numbers import integers_from
from ._paths import generate_file_path, generate_filename
from ._patterns import compiled
from ._places import Place, generate_location, places
from ._products import generate_product_name
from ._queries import generate_browser_query
from ._schema_kinds import Hint, owner_of, rule_for, string_kind, timed_kind
from ._strings import generate_string
from ._texts import generate_text_content
from ._web import generate_email, generate_url
from ._words import one_of, phrases, sometimes

_FORMATS = {
    "idn-email": "email",
    "idn-hostname": "hostname",
    "time": "time_with_offset",
    "byte": "token",
    **dict.fromkeys(["uri", "iri", "url", "uri-reference", "iri-reference", "uri-template"], "url"),
    **{name: name for name in ("email", "hostname", "ipv4", "ipv6", "uuid", "date", "date-time")},
    **{name: name for name in ("duration", "regex", "json-pointer", "relative-json-pointer")},
    **{name: name for name in ("password", "path")},
}
_PLACE_PARTS = ("street", "city", "state", "postal_code", "country", "country_code", "airport")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_TRIES = 60


def strings(schema: dict[str, Json], hint: Hint, given: list[Json]) -> Draw:
    """A draw of strings for the schema. `given` holds its own examples and default."""
    low, high = schema.get("minLength", 0), min(schema.get("maxLength", math.inf), MAX_CHARACTERS)
    low, high, text = int(low), int(high), schema.get("pattern", "")
    if low > high:
        raise ParameterError(f"minLength {low} is above maxLength or the limit, {high}")
    # A schema's pattern may match anywhere in the string.
    loose = text and not re.match(r"\(\?[a-zA-Z]+\)", text)
    before = ".*" if loose and not text.startswith("^") else ""
    after = ".*" if loose and not text.endswith("$") else ""
    pattern = text and compiled(f"{before}(?:{text}){after}" if loose else text)

    def fits(value: Json) -> bool:
        return low <= len(value) <= high and (not pattern or pattern.matches(value))

    formatted = _FORMATS.get(schema.get("format", ""))
    kind = formatted or string_kind(hint) or ("url" if "http" in text else None)
    if kind == "country" and high == 2:
        kind = "country_code"
    examples = [one for one in given if isinstance(one, str) and one]
    listed = [] if formatted else _listed(hint.description)
    sources = [one_of(listed)] if listed else []
    if examples and not kind:
        sources.append(one_of(examples))
    if kind == "id" and any(re.search(r"\d", one) for one in examples):
        sources.append(_renumbered(examples))
    if kind in _PLACE_PARTS:
        sources.append(_place_part(kind, owner_of(hint)))
    else:
        timed = kind in ("date", "date-time")
        sources.append(_source(timed_kind(kind, hint) if kind and timed else kind or "title"))
    if not pattern and (low, high) == (0, MAX_CHARACTERS):
        return sources[0]
    if examples and kind:
        sources.append(one_of(examples))
    for source in sources:
        if draw := _filtered(source, fits):
            return draw
    if pattern:
        return compiled(text).strings(low, high) or pattern.strings(low, high) or _none(low, high)
    if kind == "email":
        return _prepared(generate_email, min_length=low, max_length=high)
    if formatted and formatted not in ("password", "path"):
        _none(low, high)
    if kind in ("password", "token", "id", "username", "postal_code", "phone"):
        characters = "[0-9]*" if kind in ("postal_code", "phone") else "[a-z0-9]*"
        return compiled(characters).strings(max(low, min(high, 6)), high) or _none(low, high)
    if low > 30:
        with suppress(ParameterError):
            return _prepared(generate_text_content, min_length=low, max_length=high)
    if high == 0:
        return one_of([""])
    return _prepared(generate_string, min_length=low, max_length=high, topic="general")


def numbers(schema: dict[str, Json], hint: Hint, given: list[Json], *, whole: bool) -> Draw:
    rule = rule_for("number_rules", hint)
    stated = re.search(
        r"(?:from|between) (\d{1,9}) (?:to|and) (\d{1,9})\b(?!\.\d)", hint.description
    )
    start, stop, *grain = map(Fraction, (rule or ("1 100" if whole else "1 100 0.1")).split())
    if stated:
        start, stop = sorted(map(Fraction, stated.groups()))
    step = Fraction(str(schema.get("multipleOf", 1 if whole or not grain else grain[0])))
    if whole:
        step = Fraction(step.numerator)
    first, last = _multiples(schema, step)
    # Without multipleOf, a narrow range gets more decimal places.
    while not whole and "multipleOf" not in schema and last - first < 4 and step > 1e-12:
        step /= 10
        first, last = _multiples(schema, step)
    if first > last:
        raise ParameterError("no number lies within its bounds")
    low, high = math.ceil(start / step), math.floor(stop / step)
    if not (rule or stated) and last - first < math.inf and (last - first) * step <= 10_000:
        low, high = int(first), int(last)
    elif max(low, first) < min(high, last):
        low, high = int(max(low, first)), int(min(high, last))
    else:
        width = max(high - low, 10)
        low = int(max(first, min(low, last - width)))
        high = int(min(last, low + width))
    multiples, top, bottom = integers_from(low, high), step.numerator, step.denominator

    def draw(context: Context) -> Json:
        return multiples(context) * top if bottom == 1 else multiples(context) * top / bottom

    examples = [one for one in given if type(one) is int or (type(one) is float and not whole)]
    return sometimes(0.3, one_of(examples), draw) if examples and not (rule or stated) else draw


def _multiples(schema: dict[str, Json], step: Fraction) -> tuple[float, float]:
    """The least and the greatest multiplier of `step` within the bounds; infinite for no bound."""
    ends = []
    for sign, name in ((1, "Minimum"), (-1, "Maximum")):
        bound, strict, least = schema.get(name.lower()), schema.get(f"exclusive{name}"), -math.inf
        if isinstance(strict, bool):  # Draft 4 marks the plain bound instead.
            strict = bound if strict else None
        if bound is not None:
            least = math.ceil(sign * Fraction(str(bound)) / step)
        if strict is not None:
            least = max(least, math.floor(sign * Fraction(str(strict)) / step) + 1)
        ends.append(sign * least)
    return ends[0], ends[1]


def _none(low: int, high: int) -> NoReturn:
    raise ParameterError(f"found no string of {low} to {high} characters in its pattern or format")


def _filtered(source: Draw, fits: Callable[[Json], bool]) -> Draw | None:
    """The source's values that fit, or None where too few do for a varied choice."""
    trial = Context(random=Random(0))
    known = [value for _ in range(_TRIES) if fits(value := source(trial))]
    if len(known) < _TRIES // 10:
        return None
    return lambda context: next(filter(fits, (source(context) for _ in range(_TRIES))), known[0])


def _listed(description: str) -> list[str]:
    """The choices that a description quotes, as in: Either 'asc' or 'desc'."""
    found = re.search(r"(?i)\b(one of|either|can be|must be|options|values)\b(.*)", description)
    quoted = re.findall(r"""(?<!\w)['"`]([\w./-]{1,40})['"`]""", found[2]) if found else []
    return quoted if len(quoted) > 1 else []


def _prepared(generator: Builtin, **parameters: Json) -> Draw:
    return generator.prepare(parameters, AssetFiles())


def _day(context: Context, earliest: int, latest: int) -> str:
    return str(context.now.date() + timedelta(days=context.random.randint(earliest, latest)))


def _renumbered(examples: list[str]) -> Draw:
    """A draw of the examples with other digits, such as TSH-482 for TSH-001."""
    example = one_of(examples)
    return lambda context: re.sub(
        r"\d", lambda _: str(context.random.randint(1, 9)), example(context)
    )


def _place_part(part: str, owner: tuple[str, ...]) -> Draw:
    """A draw of one part of a place. Within a step, the parts agree until one is repeated."""
    codes = dict(row.split(";")[:2] for row in phrases("places", "countries"))

    def draw(context: Context) -> str:
        key = ("place", id(context.values), owner)
        known = cast("tuple[Place, set[str], object] | None", context._memory.get(key))
        if known is None or part in known[1]:
            known = context.random.choice(places()), set(), None
        place, said, _ = known
        # Keeping a reference to the values stops Python from reusing their id().
        context._memory[key] = place, said | {part}, context.values
        if part == "street":
            return place.street.replace("#", str(context.random.randint(1, 199)))
        if part == "country_code":
            return codes[place.country]
        return place.iata if part == "airport" else str(getattr(place, part))

    return draw


def _ending(kind: str) -> Draw:
    """A draw of an end date or time, soon after the step's latest start if it has one."""
    form, alone = _DAY if kind == "date" else _MOMENT, _source(kind)

    def draw(context: Context) -> Json:
        starts = [one for one in context.values.values() if form.fullmatch(str(one))]
        with suppress(IndexError, ValueError, OverflowError):
            if kind == "date":
                return str(
                    date.fromisoformat(starts[-1]) + timedelta(context.random.randint(1, 14))
                )
            length = timedelta(minutes=30 * context.random.randint(1, 4))
            return (datetime.fromisoformat(starts[-1]) + length).isoformat().replace("+00:00", "Z")
        return alone(context)

    return draw


@cache
def _source(kind: str) -> Draw:
    match kind:
        case "email":
            return _prepared(generate_email)
        case "username":
            address = _prepared(generate_email)
            return lambda context: address(context).partition("@")[0]
        case "url":
            return _prepared(generate_url)
        case "path":
            folders = list(phrases("hints", "folder"))
            return _prepared(
                generate_file_path, base_paths=folders, extensions=["txt", "md", "csv"]
            )
        case "filename":
            return _prepared(generate_filename)
        case "address":
            return _prepared(generate_location, allowed_formats=["address_like"])
        case "product":
            return _prepared(generate_product_name)
        case "query":
            return _prepared(generate_browser_query, allow_operators=False)
        case "title":
            return _prepared(generate_string, max_length=40, topic="general")
        case "sentence":
            return _prepared(generate_text_content, content_type="sentence", min_length=20)
        case "date":
            return lambda context: _day(context, 1, 90)
        case "past date":
            return lambda context: _day(context, -90, -1)
        case "birthday":
            return lambda context: _day(context, -80 * 365, -19 * 365)
        case "date-time" | "past date-time":
            day, time = _source(kind.removesuffix("-time")), _source("time_with_offset")
            return lambda context: f"{day(context)}T{time(context)}"
        case "ending date" | "ending date-time":
            return _ending(kind.removeprefix("ending "))
        case "uuid":
            return lambda context: str(UUID(int=context.random.getrandbits(128), version=4))
        case "token":
            return lambda context: f"{context.random.getrandbits(96):024x}"
        case "id":
            return lambda context: str(context.random.randint(10_000, 999_999))
    return one_of(phrases("hints", kind))
