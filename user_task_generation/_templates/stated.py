"""When printed text gives a value.

A render leaves marks: a variable's name, and the part of it that was shown. The value is given
when its parts add up to the whole.
"""

from collections.abc import Collection, Mapping

from .._core.task import Json
from .moments import parse_moment
from .wording import basename, word

WHOLE = ""
TRUTH = "truth"
# A loop's item. Its mark goes on with the item's words.
ITEM = "item "

# A reader can get the value back from what these filters print.
KEEPS_THE_VALUE = frozenset(
    "article capitalize d default join list lower ordinal plural ps_quote quote spaced "
    "spoken_datetime string title tojson trim upper".split()
)
SHOWS_A_PART = frozenset(["basename", "decimals", "dirname", "spoken_date", "spoken_time"])


def given_names(marks: Collection[tuple[str, str]], values: Mapping[str, Json]) -> frozenset[str]:
    shown: dict[str, set[str]] = {}
    for name, part in marks:
        shown.setdefault(name, set()).add(part)
    return frozenset(
        name
        for name, parts in shown.items()
        if name in values and (WHOLE in parts or _add_up(values[name], parts))
    )


def _add_up(value: Json, parts: set[str]) -> bool:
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
