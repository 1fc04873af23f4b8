"""The filters that templates and expressions share. Each takes the context, then the value."""

import json
from collections.abc import Callable
from typing import TypeAlias

from .._core.task import Json
from . import moments, wording
from .context import RenderContext
from .folders import FOLDER_FILTERS
from .language import in_any_language
from .limits import TemplateError
from .time_filters import TIME_FILTERS
from .value_filters import VALUE_FILTERS
from .wording import word

Filter: TypeAlias = Callable[..., Json]


def _choose(context: RenderContext, options: Json) -> Json:
    if not isinstance(options, list | tuple) or not options:
        raise TemplateError('choose needs a list of wordings, as in ["Open", "Start"] | choose')
    return options[int(context.random.random() * len(options))]


def _join(context: RenderContext, items: Json, separator: str = "") -> str:
    words = [context.word(item) for item in items]
    context.spend(len(separator) * len(words))
    return separator.join(words)


def _replace(context: RenderContext, value: Json, old: Json, new: Json, count: int = -1) -> str:
    text, old, new = word(value), word(old), word(new)
    context.spend(text.count(old) * len(new))
    return text.replace(old, new, count)


def _round(value: Json, places: int = 0) -> Json:
    if abs(places) > 20:
        raise TemplateError("round takes at most 20 places")
    return round(value, places)


def _plain(function: Filter) -> Filter:
    return lambda context, value, *args, **keywords: function(value, *args, **keywords)


def _of_text(function: Callable[[str], str]) -> Filter:
    return lambda value: function(word(value))


def _by_the_clock(function: Filter) -> Filter:
    return lambda context, value: function(context.now, value)


# These need no context, and make text about as long as what they are given.
PURE_FILTERS: dict[str, Filter] = {
    "article": wording.article,
    "basename": wording.basename,
    "capitalize": _of_text(str.capitalize),
    "decimals": wording.decimals,
    "dirname": wording.dirname,
    "lower": _of_text(str.lower),
    "ordinal": wording.ordinal,
    "plural": wording.plural,
    "ps_quote": wording.ps_quote,
    "quote": wording.quote,
    "spaced": wording.spaced,
    "string": word,
    "title": _of_text(lambda text: " ".join(part.capitalize() for part in text.split(" "))),
    "tojson": lambda value: json.dumps(value, ensure_ascii=False),
    "trim": _of_text(str.strip),
    "upper": _of_text(str.upper),
}
_ENGLISH_FILTERS: dict[str, Filter] = {
    **{name: _plain(function) for name, function in PURE_FILTERS.items()},
    **FOLDER_FILTERS,
    **TIME_FILTERS,
    **VALUE_FILTERS,
    "choose": _choose,
    "gives": lambda context, wording, *values: wording,
    "join": _join,
    "random": _choose,
    "replace": _replace,
    "round": _plain(_round),
    "spoken_date": _by_the_clock(moments.spoken_date),
    "spoken_datetime": _by_the_clock(moments.spoken_datetime),
    "spoken_time": _by_the_clock(moments.spoken_time),
}
FILTERS = in_any_language(_ENGLISH_FILTERS)
