"""Numbers in words, and the units of all numbers: what makes "5 minutes" not "5 hours"."""

import re
from collections.abc import Container

from .stated_values import ORDINALS

_NUMBER_WORDS = (ORDINALS - {"first"}) | frozenset(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand million billion dozen half quarter twice double triple".split()
)
_ANY_NUMBER_WORD = "|".join(sorted(_NUMBER_WORDS, key=lambda word: (-len(word), word)))
_SPELLED = rf"\b(?:{_ANY_NUMBER_WORD})(?:[ -](?:{_ANY_NUMBER_WORD}|first))*\b"
_QUANTITY = re.compile(rf"((?<![\w.,:])\d+(?:[.,:]\d+)*|{_SPELLED})(?=[ -]?([^\W\d]+))")
_DOTTED_HALF_DAY = re.compile(r"\b([ap])\.m\b")
_TIMES = re.compile(r"(?<=\d) times(?= -?\d)")
_PERIODS = {
    "minute": "minutes",
    "hour": "hours hourly",
    "day": "days daily",
    "week": "weeks weekly",
    "fortnight": "fortnights fortnightly",
    "month": "months monthly",
    "year": "years yearly annual annually",
}
# These are units only after a number: "the second", "a point", "min".
_MEASURES = {
    "millisecond": "milliseconds ms",
    "second": "seconds sec secs s",
    "minute": "min mins",
    "hour": "hr hrs h",
    "millimetre": "millimetres millimeter millimeters mm",
    "centimetre": "centimetres centimeter centimeters cm",
    "metre": "metres meter meters m",
    "kilometre": "kilometres kilometer kilometers km",
    "inch": "inches",
    "foot": "feet ft",
    "mile": "miles mi",
    "gram": "grams g",
    "kilogram": "kilograms kilo kilos kg",
    "ounce": "ounces oz",
    "pound": "pounds lb lbs",
    "litre": "litres liter liters l",
    "millilitre": "millilitres milliliter milliliters ml",
    "kilobyte": "kilobytes kb",
    "megabyte": "megabytes mb",
    "gigabyte": "gigabytes gb",
    "terabyte": "terabytes tb",
    "pixel": "pixels px",
    "point": "points pt pts",
    "dollar": "dollars usd",
    "euro": "euros eur",
    "cent": "cents",
    "am": "",
    "pm": "",
}


def _by_spelling(units: dict[str, str]) -> dict[str, str]:
    return {one: unit for unit, others in units.items() for one in (unit, *others.split())}


_PERIOD_OF = _by_spelling(_PERIODS)
_UNIT_OF = _PERIOD_OF | _by_spelling(_MEASURES)


def number_words(text: str) -> set[str]:
    """The numbers that lower-case text spells out. "One" alone is too often a pronoun."""
    return {found.replace("-", " ") for found in re.findall(_SPELLED, text)} - {"one"}


def changed_units(old: str, new: str, ignored: Container[str]) -> tuple[list[str], list[str]]:
    """The quantities and units that `new` lost, and those that it added. Both are in lower case.

    A unit may be spelled another way, or stand apart from its number: "set the minutes to 5". Any
    other plural after a number, unless it is in `ignored`, must still be somewhere.
    """
    old, new = (_TIMES.sub(" *", _DOTTED_HALF_DAY.sub(r"\1m", text)) for text in (old, new))
    before, after = _measured(old), _measured(new)
    old_words, new_words = (re.findall(r"[^\W\d]+", text) for text in (old, new))
    lost = _unmatched(before, after, new_words)
    added = _unmatched(after, before, old_words)
    units = {_UNIT_OF.get(word) for word in new_words}
    lost += [word for word in old_words if word in _PERIOD_OF and _PERIOD_OF[word] not in units]
    for number, noun in _QUANTITY.findall(old):
        is_plural = re.fullmatch(r"[a-z]{2,}[^isu]s", noun) and noun not in ignored
        stem = re.sub("i?e?s$", "", noun)
        if is_plural and noun not in _UNIT_OF and not any(w.startswith(stem) for w in new_words):
            lost.append(f"{number} {noun}")
    return lost, added


def _measured(text: str) -> dict[tuple[str, str], str]:
    """Each number with its unit, and how the text writes the two."""
    return {
        (number.replace("-", " "), _UNIT_OF[word]): f"{number} {word}"
        for number, word in _QUANTITY.findall(text)
        if word in _UNIT_OF
    }


def _unmatched(
    ours: dict[tuple[str, str], str], theirs: dict[tuple[str, str], str], their_words: list[str]
) -> list[str]:
    """Our quantities whose unit the other text lacks, or whose number has another unit there."""
    units = {_UNIT_OF.get(word) for word in their_words}
    numbers = {number for number, _ in theirs}
    return [
        written
        for (number, unit), written in ours.items()
        if (number, unit) not in theirs and (unit not in units or number in numbers)
    ]
