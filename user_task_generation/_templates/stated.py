"""Deciding which values a rendered template gives its reader.

Rendering records marks. A mark is a variable's name and the part of its value that was printed,
such as its date or its file name. A value is given if all of its parts were printed.
"""

from collections.abc import Collection, Mapping

from .._core.task import Json
from .moments import parse_moment
from .wording import basename, word

WHOLE = ""
TRUTH = "truth"
# The mark of an item that a loop printed is this prefix and then the item's text.
ITEM = "item "

# A reader can get the value back from what these filters print.
KEEPS_THE_VALUE = frozenset(
    "article capitalize d default join list lower ordinal plural ps_quote quote spaced "
    "spoken_datetime string title tojson trim upper "
    "in_folder spoken_folder spoken_path".split()
)
SHOWS_A_PART = frozenset(["basename", "decimals", "dirname", "spoken_date", "spoken_time"])


def given_names(marks: Collection[tuple[str, str]], values: Mapping[str, Json]) -> frozenset[str]:
    """The names whose values a reader can work out from the marked parts."""
    shown: dict[str, set[str]] = {}
    for name, part in marks:
        shown.setdefault(name, set()).add(part)
    _add_shared_day(shown, values)
    return frozenset(
        name
        for name, parts in shown.items()
        if name in values and (WHOLE in parts or _parts_make_the_whole(values[name], parts))
    )


def _add_shared_day(shown: dict[str, set[str]], values: Mapping[str, Json]) -> None:
    """In "March 4 at 9 AM until 10 AM", a time said alone is on the one day that is named."""
    if not any("spoken_time" in parts for parts in shown.values()):
        return
    days = {name: one.day for name in shown if (one := parse_moment(values.get(name))) and one.day}
    named = {day for name, day in days.items() if shown[name] & {WHOLE, "spoken_date"}}
    for name, day in days.items():
        if named == {day}:
            shown[name].add("spoken_date")


def _parts_make_the_whole(value: Json, parts: set[str]) -> bool:
    if isinstance(value, bool):
        return TRUTH in parts
    if isinstance(value, int | float):
        return any(f"decimals {n}" in parts and round(value, n) == value for n in range(13))
    if isinstance(value, dict):
        return all(f".{key}" in parts for key in value)
    if isinstance(value, list):
        return all(f".{i}" in parts or ITEM + word(item) in parts for i, item in enumerate(value))
    if moment := parse_moment(value):
        return (moment.day is None or "spoken_date" in parts) and (
            moment.minute is None or "spoken_time" in parts
        )
    return "basename" in parts and ("dirname" in parts or basename(value) == value)
