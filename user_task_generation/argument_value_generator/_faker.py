"""Any of Faker's providers."""

import copy
import inspect
import math
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from random import Random
from uuid import UUID

from .._core.problems import suggest
from .._core.task import Json
from ._builtin import Draw, ParameterError, builtin
from ._context import Context, faker_for, pinned
from ._limits import MAX_CHARACTERS

# These yield bytes or Python objects, or differ between runs whatever the seed.
_REFUSED = re.compile(
    r"binary|image|zip|tar|json_bytes|enum|time_series|pytimezone|passport_dates"
    r"|py(set|iterable|struct|object)"
)
_SIZE = re.compile(r"(^|_)(nb|num|length|len|chars|size|count|quantity|digits|rows|depth|levels)")


@builtin(yields=lambda: None)
def faker(provider: str, locale: str = "en_US", **more: Json) -> Draw:
    """The value of a Faker provider, as JSON. Further parameters go to the provider."""
    from difflib import get_close_matches

    from faker.config import AVAILABLE_LOCALES

    wanted = locale.strip().replace("-", "_").lower()
    known = next((one for one in AVAILABLE_LOCALES if one.lower() == wanted), None)
    if known is None:
        message = f'Faker has no locale "{locale}"{suggest(wanted, AVAILABLE_LOCALES)}'
        raise ParameterError(message, "locale")
    providers = _providers(known)
    if _REFUSED.fullmatch(provider):
        message = f'Faker\'s "{provider}" has no reproducible JSON value; choose another provider'
        raise ParameterError(message, "provider")
    if provider not in providers:
        near = suggest(provider, get_close_matches(provider, providers) or providers)
        message = f'Faker has no provider "{provider}" for {known}{near}'
        raise ParameterError(message, "provider")
    method = providers[provider]
    keywords = _keywords(provider, method, more)

    def draw(context: Context) -> Json:
        faker_for(context, known)
        try:
            with pinned(context):
                return _as_json(method(**copy.deepcopy(keywords)))
        except Exception as error:  # Providers check little, so a bad value can raise anything.
            raise ParameterError(
                f'Faker\'s "{provider}" failed: {error}; check its parameters'
            ) from error

    draw(Context(random=Random(0)))
    return draw


@cache
def _providers(locale: str) -> dict[str, Callable[..., object]]:
    """The public methods of Faker's providers. An asset can't reach `seed` or `add_provider`."""
    shared = faker_for(Context(random=Random(0)), locale)
    names = {
        name
        for provider in shared.get_providers()
        for name, _ in inspect.getmembers(provider, inspect.isroutine)
        if not name.startswith("_")
    }
    return {name: getattr(shared, name) for name in sorted(names)}


def _keywords(
    provider: str, method: Callable[..., object], given: dict[str, Json]
) -> dict[str, Json]:
    declared = inspect.signature(method).parameters
    named = [key for key, one in declared.items() if one.kind is not one.VAR_KEYWORD]
    keywords = dict(given)
    for key, value in given.items():
        if key not in named:
            message = f'Faker\'s "{provider}" has no parameter "{key}"{suggest(key, named)}'
            raise ParameterError(message, key)
        if _SIZE.search(key) and isinstance(value, int | float) and value > MAX_CHARACTERS:
            raise ParameterError(f'"{key}" is above {MAX_CHARACTERS:,}; lower it', key)
        # JSON has no dates, and Faker takes only offsets such as "-30d" as text.
        if "date" in key and re.fullmatch(r"\d{4}-\d\d-\d\d.*", str(value)):
            try:
                moment = datetime.fromisoformat(value)
            except ValueError as error:
                raise ParameterError(f'"{key}" is not a date: {error}', key) from None
            keywords[key] = moment
    return keywords


def _as_json(value: object) -> Json:
    if isinstance(value, Decimal | timedelta):
        value = float(value) if isinstance(value, Decimal) else value.total_seconds()
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"JSON can't hold {value}")
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, datetime | time):
        return value.isoformat(timespec="seconds")
    if isinstance(value, date | UUID):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): _as_json(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    raise ValueError(f"JSON can't hold its {type(value).__name__}")
