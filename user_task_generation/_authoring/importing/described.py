"""What a description says of a value's form, as schema keywords to draw values by.

They go into the argument's `value_func`. The schema that an agent sees stays the source's own.
"""

import re
from collections.abc import Callable

from ..._core.task import Json
from ..._generation.settings import Settings
from ..._templates.moments import parse_moment
from ...argument_value_generator._schema_kinds import Hint, string_kind

_QUOTED = re.compile(r"""(?<!\w)['"`‘“]([^'"`‘’“”]{1,60})['"`’”](?!\w)""")
_CHOICES = re.compile(
    r"(?i)\b(?:(?:one|any) of(?: the following| these)?(?: values)?|either|(?:can|must|may) be"
    r"|(?:options|values|choices)(?: are| include|(?=:)))(?! (?:one of|either))[:\s]+(.{1,400})"
)
_EXAMPLES = re.compile(
    r"(?i)(?:\be\.?g\b\.?|\b(?:such as|for example|for instance|like|examples?(?=:)))"
    r"[:,\s]+(.{1,300})"
)
_FORM = re.compile(r"(?i:\bform(?:at)?(?:ted)?\b(?: of| is| as)?)[:\s]+['\"`]?([^\s'\"`,;)]+)")
_SEPARATOR = re.compile(r"\s*(?:,\s*(?:or |and )?|\bor\b|\|)\s*")
_END_OF_LIST = re.compile(r"\.(?:\s|$)|[;)\]\n]|,? etc\b")
_TOKEN = re.compile(r"[\w#+./:@-]{1,40}")
_UNIT = r"(?:YYYY|YY|MM|DD|HH|SS)"
_DATE_MASK = re.compile(rf"(?i)(?<![a-z]){_UNIT}(?:(?:[-/.: T]|'T')?{_UNIT})+Z?(?![a-z])")
_ISO = re.compile(r"(?i)\bISO[- ]?8601|\bRFC[- ]?3339|\bISO (?:date|format)")
# Any text will do for these, so an example in the description is only an illustration.
_FREE_TEXT = ("sentence", "complaint", "title", "subject", "query", "sql", "password", "person")
_FEW = 8

Sampler = Callable[[dict[str, Json], Hint], list[Json]]


def with_described_forms(schema: Json, hint: Hint, sample: Sampler) -> Json:
    """The schema with an `enum`, a `pattern` or a `format` wherever a description gives one."""
    if not isinstance(schema, dict) or schema.keys() & {"enum", "const", "pattern", "format"}:
        return schema
    said = f"{schema.get('description', '')} {hint.description}".strip()[:1000]
    hint, found = hint._replace(description=said), dict(schema)
    for key in schema.keys() & {"anyOf", "oneOf"}:
        found[key] = [with_described_forms(one, hint, sample) for one in schema[key]]
    if "items" in schema:
        found["items"] = with_described_forms(schema["items"], hint, sample)
    if "properties" in schema:
        found["properties"] = {
            name: with_described_forms(part, Hint(name, within=hint.name), sample)
            for name, part in schema["properties"].items()
        }
    types = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    if "string" in types:
        return found | _text_form(schema, hint, sample)
    if "integer" in types or "number" in types:
        choices = _choices(said)
        if choices and all(re.fullmatch(r"-?[0-9]{1,15}", one) for one in choices):
            return found | {"enum": [int(one) for one in choices]}
    return found


def states_iso_date(description: str) -> bool:
    mask = _DATE_MASK.search(description)
    return bool(mask and mask[0].upper() == "YYYY-MM-DD")


def _text_form(schema: dict[str, Json], hint: Hint, sample: Sampler) -> dict[str, Json]:
    said, kind = hint.description, string_kind(hint)
    if states_iso_date(said):
        return {"format": "date"}
    if mask := _DATE_MASK.search(said):
        is_usual = mask[0].upper() == "YYYY-MM-DDTHH:MM:SSZ"
        return {"format": "date-time"} if is_usual else {"pattern": _date_pattern(mask[0])}
    if choices := _choices(said):
        return {"enum": choices}
    form = found[1].rstrip(".") if (found := _FORM.search(said)) else ""
    if re.search(r"XX|NN|##|\d\d\d", form) and not _ISO.search(form) and not parse_moment(form):
        return {"pattern": _code_pattern([form], is_mask=True)}
    introduced = _EXAMPLES.search(said)
    examples = _items(introduced[1], loosely=True) if introduced else []
    if not examples and _ISO.search(said) and kind in (None, "id") and "duration" not in said:
        return {"format": "date-time" if re.search("(?i)time|3339", said) else "date"}
    if kind == "postal_code" and examples:
        kind = "id"
    if kind not in (None, "id"):
        examples += [one for one in schema.get("examples", ()) if isinstance(one, str) and one]
    return _like(examples, kind, lambda: sample(schema, hint)) if examples else {}


def _like(
    examples: list[str], kind: str | None, usual: Callable[[], list[Json]]
) -> dict[str, Json]:
    """Keywords for values in the examples' form; none if the usual values have it already."""
    if moment := parse_moment(examples[0]):
        if not moment.minute or (moment.day and moment.minute.tzinfo):
            return {"format": "date-time" if moment.minute else "date"}
        mask = "YYYY-MM-DD" + examples[0][10] if moment.day else ""
        return {"pattern": _date_pattern(mask + "HH:MM:SS"[: len(examples[0]) - len(mask)])}
    codes = [one for one in examples if re.fullmatch(r"\S*\d\S*", one)]
    is_code = kind == "id" or (kind is None and all(re.search(r"\d{3}", one) for one in codes))
    if codes and is_code and not re.search(r"\d[/.]\d+[/.]\d", codes[0]):
        return {"pattern": _code_pattern(codes)}
    if kind in _FREE_TEXT:
        return {}
    values = {str(one) for one in usual()} if kind not in (None, "id") else set()
    alike = [one for one in values if _shape(one) in map(_shape, examples)]
    if len(values) > _FEW and len(alike) > len(values) / 2:
        return {}
    return {"enum": list(dict.fromkeys(examples))}


def _shape(text: str) -> tuple[bool, ...]:
    """Enough to tell "CA" from "California", and "Austin, TX" from "Austin"."""
    return text.isupper(), "," in text, "/" in text, bool(re.search(r"\d", text))


def _choices(description: str) -> list[str]:
    """The values in "Either express or economy", "Size: S, M or L" or "Size (small|large)"."""
    starts = [found[1] for found in _CHOICES.finditer(description)]
    if not _EXAMPLES.search(description):
        starts += re.findall(
            r"(?:^|[:(]\s*)(?=([^:(]{1,300}(?:\bor\b|\|)[^:(]{1,100}))", description
        )
        # A whole description such as "Name or id" lists what may be given, not values.
        starts = [one for one in starts if one[0] in "'\"`" or not description.startswith(one)]
    for text in starts:
        items = list(dict.fromkeys(_items(text)))
        if len(items) > 1 and not {"null", "empty", "omitted"} & {*items}:
            return items
    return []


def _items(text: str, *, loosely: bool = False) -> list[str]:
    """The values at the start of a text. Unless quoted or read `loosely`, each is one word."""
    text = text.lstrip("[({ -*")
    if _QUOTED.match(text):
        quotes_hidden = _QUOTED.sub(lambda found: "x" * len(found[0]), text)
        end = re.search(r"\.(?:\s|$)", quotes_hidden)
        return _QUOTED.findall(text[: end.start() if end else None])
    if re.match(r"[^.]*\w \([^)]*\)(?:,| or)", text):
        text = re.sub(r" \([^)]*\)", "", text)
    items = [one.strip() for one in _SEPARATOR.split(_END_OF_LIST.split(text)[0]) if one.strip()]
    if not loosely:
        return items if all(map(_TOKEN.fullmatch, items)) else []
    if len(items) == 2 and re.fullmatch("[A-Z]{2}", items[1]) and not items[0].isupper():
        return [", ".join(items)]
    if items and parse_moment(items[0]):
        return items[:1]
    if items and re.match(r"\S*\d\S* [a-z]+ ", items[0]):
        return items[0].split()[:1]
    return [one for one in items if _TOKEN.fullmatch(one) or (one.istitle() and len(one) < 40)]


def _date_pattern(mask: str) -> str:
    """Real days of the year after the default clock's, and times on the quarter hour."""
    year, pieces, after_hour = str(Settings().now.year + 1), [], False
    units = {"YYYY": year, "YY": year[2:], "DD": "(0[1-9]|1[0-9]|2[0-8])", "SS": "00"}
    units |= {"HH": "(0[89]|1[0-2])" if "hh" in mask and "MM" in mask else "(0[89]|1[0-8])"}
    for piece in re.findall(rf"{_UNIT}|[^']", mask.upper()):
        after_hour = after_hour or piece == "HH" or mask.upper().startswith("MM:")
        units["MM"] = "(00|15|30|45)" if after_hour else "(0[1-9]|1[0-2])"
        pieces.append(units.get(piece, _escaped(piece)))
    return f"^{''.join(pieces)}$"


def _code_pattern(examples: list[str], *, is_mask: bool = False) -> str:
    """The examples with other digits. In a mask, a run of X, N or # also stands for digits."""
    digits = r"([0-9]+|X{2,}|N{2,}|#{2,})" if is_mask else r"([0-9]+)"
    forms = (
        "".join(
            f"[0-9]{{{len(piece)}}}" if at % 2 else _escaped(piece)
            for at, piece in enumerate(re.split(digits, example))
        )
        for example in examples
    )
    return f"^({'|'.join(dict.fromkeys(forms))})$"


def _escaped(text: str) -> str:
    """Unlike `re.escape`, only as JSON Schema's dialect allows."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)
