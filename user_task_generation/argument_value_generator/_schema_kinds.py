"""What kind of value a name and a description call for."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ._words import lists_in

# What "name" means beside these kinds. Beside any other, it is a short title.
_NAMED = {"pet": "pet", "path": "filename", "username": "person"} | {
    kind: kind for kind in ("person", "city", "company", "product", "tag", "category", "repository")
}
_ENDS = ("source", "destination", "src", "dest", "origin")
# A kind that the name suggests, and the narrower kind that a description can make it.
_NARROWER = (
    ("address", "email", r"e-?mail"),
    ("address", "ipv4", r"\bIP\b"),
    ("city", "airport", r"IATA|airport code"),
    ("country", "country_code", r"\bISO|\bcode|two-letter|2-letter"),
    ("query", "sql", r"\bSQL"),
    ("time", "date-time", r"\bdate|YYYY|ISO.?8601(?!.*HH)|RFC.?3339|timestamp"),
    ("date", "date-time", r"date.?(and.)?time|RFC.?3339"),
)
_FILES = re.compile(r"(?i)file|path|director|folder")
_PAST = frozenset("created updated modified since".split())
_LATER = frozenset("end ends until return out checkout".split())


class Hint(NamedTuple):
    """A value's name, its description, and the name of the object that holds it."""

    name: str = ""
    description: str = ""
    within: str = ""


def string_kind(hint: Hint) -> str | None:
    kind = _broad_kind(hint)
    for broad, narrow, sign in _NARROWER:
        if kind == broad and re.search(sign, hint.description, re.IGNORECASE):
            return narrow
    return kind


def timed_kind(kind: str, hint: Hint) -> str:
    """Which kind of date a name calls for: future by default, or past, or the end of a span."""
    words = _words(hint.name)
    if not _PAST.isdisjoint(words):
        return f"past {kind}"
    return kind if _LATER.isdisjoint(words) else f"ending {kind}"


def owner_of(hint: Hint) -> tuple[str, ...]:
    """The words that say whose address this is part of: `billing` in `billing_city`."""
    words = [word for word in _words(hint.name) if word not in ("name", "postal", "line")]
    return (hint.within, *(word for word in words if word not in _rules("string_rules")))


def _broad_kind(hint: Hint) -> str | None:
    last = "".join(_words(hint.name)[-1:])
    around = f"{hint.description} {hint.within}"
    if last in _ENDS:
        if re.search(r"(?i)\b(city|airport|flight|travel|trip|route|ride|location)", around):
            return "city"
        is_file = last not in ("origin", "destination") or _FILES.search(around)
        return "path" if is_file else "city"
    if last == "line" and "address" in hint.within.lower():
        return "street"
    if last == "name":
        nearby = _matches("string_rules", _words(f"{hint.name} {around}"))
        kind = next(nearby, "title" if hint.within else "person")
        return kind if kind.endswith("name") else _NAMED.get(kind, "title")
    kind_by_rule = rule_for("string_rules", hint)
    if kind_by_rule in ("subject", "sentence"):
        is_support = re.search("(?i)ticket|issue|bug|incident", around)
        if kind_by_rule == "subject":
            return "subject" if is_support else "title"
        return "complaint" if is_support else "sentence"
    if kind_by_rule == "path" and re.search("(?i)director|folder", around):
        return "path" if re.search(r"(?i)\bfile", hint.description) else "folder"
    return kind_by_rule


def rule_for(table: str, hint: Hint) -> str | None:
    """The rule for the name's last known word (ship_date), or else the description's first."""
    by_name = list(_matches(table, _words(hint.name)))
    described = [word for word in _words(hint.description)[:6] if word not in ("at", "number")]
    return by_name[-1] if by_name else next(_matches(table, described), None)


def _matches(table: str, words: list[str]) -> Iterator[str]:
    rules, at = _rules(table), 0
    while at < len(words):
        for size in (2, 1):
            term = " ".join(words[at : at + size])
            if found := rules.get(term) or rules.get(term.removesuffix("s")):
                yield found
                break
        at += size


def _words(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+", text[:500])]


@cache
def _rules(table: str) -> dict[str, str]:
    rows = (row.split("=") for row in lists_in("hints")[table])
    return {term: kind for kind, terms in rows for term in terms.split(",")}
