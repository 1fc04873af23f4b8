"""How goals speak of a column and its values."""

from ...._core.task import Json
from ....argument_value_generator._schema_kinds import Hint, string_kind
from ..grammar import singular
from .model import Column
from .spelling import member, tag

_SECRETS = frozenset(["password", "token", "secret", "hash"])
_LONGEST_ANSWER, _MOST_GROUPS = 40, 12
_ADJECTIVE_ENDINGS = ("ed", "en", "ive", "ble", "ic", "al", "nt", "te", "one")
_STAMPS = frozenset(["created", "updated", "modified", "deleted"])


def is_sayable(column: Column) -> bool:
    """Whether words can give a value so that only one argument stores it."""
    if column.target:
        return False
    if column.is_list:
        return column.kind in ("text", "choice", "date")
    return column.kind not in ("other", "named", "object")


def is_settable(column: Column) -> bool:
    """Whether a person would ask to set it, when the API doesn't insist."""
    if column.schema.get("format") in ("binary", "byte") or _is_internal(column):
        return False
    return is_sayable(column) and _STAMPS.isdisjoint(column.words) and not column.is_confirmation


def _is_internal(column: Column) -> bool:
    return "".join(column.words[-1:]) in ("version", "revision", "etag", "by", "self", "href")


def is_grouping(column: Column) -> bool:
    """Whether many records share each of its values."""
    is_few = 1 < len(column.options) <= _MOST_GROUPS and _SECRETS.isdisjoint(column.words)
    is_few = is_few and column.kind in ("choice", "flag", "named", "text")
    return bool(column.target) or (is_few and not column.is_hidden)


def bounds_of(column: Column) -> list[Json]:
    """Values that split the records, for "under 40" and "before March 9"; or none."""
    if column.kind not in ("number", "date") or column.is_list or column.target:
        return []
    is_code = string_kind(Hint("".join(column.words[-1:]))) in (
        "id",
        "phone",
        "postal_code",
        "status",
    )
    if is_code or _is_internal(column) or column.is_hidden:
        return []
    values = {one if isinstance(one, str) else int(float(f"{one:.2g}")) for one in column.samples}
    inner = sorted(values)[1:-1]
    return inner[:: len(inner) // _MOST_GROUPS + 1] if inner[2:] else []


def bound_words(column: Column, value: str) -> str:
    side = "before" if column.kind == "date" else "under"
    return f"whose {column.spoken} is {side} {value_words(column, value)}"


def is_askable(column: Column) -> bool:
    """Whether its value is a short answer, and not one of only two."""
    if column.target:
        return bool(column.target.label) and not column.is_list
    if column.person_part or _SECRETS & {*column.words} or _is_internal(column):
        return False
    if column.is_hidden:
        return False
    # "What items do we have?" doesn't ask for a number.
    if column.kind == "number" and singular(column.spoken) != column.spoken:
        return False
    if column.kind == "named" or column.options:
        return len(column.options) > 2
    is_short = all(len(str(one)) <= _LONGEST_ANSWER for one in column.samples)
    return column.kind in ("number", "text", "date") and is_short and not column.is_list


def value_words(column: Column, value: str) -> str:
    """Template text for the whole value; for a column of named objects, for one of them."""
    if column.kind == "named":
        return tag(f"{member(value, 'name')} | quote")
    if column.kind == "flag":
        return tag(value)
    if column.kind == "object":
        return f"({tag(value)})"
    if column.kind == "date" and column.is_list:
        return tag(value)
    if column.kind in ("date", "time"):
        moment = f"{tag(f'{value} | date | spoken_date')}"
        return f"{moment} at {tag(f'{value} | time')} UTC" if column.kind == "time" else moment
    is_text = any(isinstance(one, str | list) for one in column.samples[:1] + column.options[:1])
    return tag(f"{value} | quote" if is_text else value)


def setting_words(column: Column, value: str) -> str:
    """Such as 'the status "sold"', to follow "with"."""
    if column.kind == "flag":
        return f"{field_words(column)} set to {tag(value)}"
    if column.is_list:
        one = singular(column.spoken.removesuffix("s"))
        noun = f"{{% if {value} | length > 1 %}}{column.spoken}{{% else %}}{one}{{% endif %}}"
        return f"the {noun} {value_words(column, value)}"
    return f"the {column.spoken} {value_words(column, value)}"


def field_words(column: Column) -> str:
    return f'"{column.spoken}"' if column.kind == "flag" else f"the {column.spoken}"


def flag_words(column: Column, value: str) -> str:
    """Such as "archived" or "not archived"; or nothing, if its name is no adjective."""
    words = column.words or [""]
    is_adjective = words[0] == "is" or (len(words) == 1 and words[0].endswith(_ADJECTIVE_ENDINGS))
    return f"{{% if not {value} %}}not {{% endif %}}{column.spoken}" if is_adjective else ""


def condition_words(column: Column, value: str) -> str:
    """A clause that reads alike after one record and after several."""
    if column.is_list:
        return f"whose {column.spoken} include{'s' * (column.spoken[-1] != 's')} " + value_words(
            column, value
        )
    if column.kind == "flag":
        adjective = flag_words(column, value)
        return f"marked as {adjective}" if adjective else f"with {setting_words(column, value)}"
    return f"whose {column.spoken} is {value_words(column, value)}"


def series(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def with_article(noun: str) -> str:
    is_vowel = noun[0].lower() in "aeio" or noun.lower().startswith(("up", "un", "um"))
    return f"{'an' if is_vowel and not noun.startswith('uni') else 'a'} {noun}"
