"""Real places."""

from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from .._core.problems import suggest
from .._core.task import Json
from ._builtin import Draw, ParameterError, builtin
from ._context import Context
from ._words import phrases

_PlaceFormat: TypeAlias = Literal[
    "city_state_country",
    "city_country",
    "city_only",
    "state_country",
    "country_only",
    "coords",
    "coords_bbox",
    "postal_country",
    "iata_airport",
    "neighborhood_city",
    "address_like",
]
# The fields of a Place that each format prints.
_PARTS: dict[_PlaceFormat, tuple[str, ...]] = {
    "city_state_country": ("city", "state", "country"),
    "city_country": ("city", "country"),
    "city_only": ("city",),
    "state_country": ("state", "country"),
    "country_only": ("country",),
    "coords": ("lat", "lon"),
    "coords_bbox": ("lat", "lon"),
    "postal_country": ("postal_code", "country"),
    "iata_airport": ("iata", "city", "country"),
    "neighborhood_city": ("neighborhood", "city"),
    "address_like": ("street", "city", "country"),
}
_PREFERRED_SHARE = 3


class Place(NamedTuple):
    city: str
    state: str
    country: str
    iata: str
    lat: str
    lon: str
    postal_code: str
    neighborhood: str
    street: str  # With "#" where the house number goes.


@cache
def places() -> list[Place]:
    return [Place(*row.split(";")) for row in phrases("places", "cities")]


@builtin(yields=lambda as_dict: ["object" if as_dict else "string"])
def generate_location(
    allowed_countries: list[str] | None = None,
    prefer_countries: list[str] | None = None,
    allowed_formats: list[_PlaceFormat] | None = None,
    as_dict: bool = False,
    include_coords: bool = False,
) -> Draw:
    """A real place whose parts agree."""
    allowed = _countries(allowed_countries, "allowed_countries")
    preferred = _countries(prefer_countries, "prefer_countries")
    pool = [place for place in places() if not allowed or place.country in allowed]
    pool += [place for place in pool if place.country in preferred] * (_PREFERRED_SHARE - 1)
    formats = allowed_formats or [name for name in _PARTS if name != "coords_bbox"]

    def draw(context: Context) -> Json:
        place, form = context.random.choice(pool), context.random.choice(formats)
        # A city that is its own state is named once.
        text = ", ".join(dict.fromkeys(getattr(place, part) for part in _PARTS[form]))
        more: dict[str, Json] = {}
        if form == "address_like":
            text = text.replace("#", str(context.random.randint(1, 199)))
        elif form == "coords_bbox":
            more["radius_km"] = context.random.choice((1, 2, 5, 10, 25))
            text += f" (within {more['radius_km']} km)"
        elif form == "postal_country":
            more["postal_code"] = place.postal_code
        if not as_dict:
            return text
        if include_coords or form.startswith("coords"):
            more |= {"lat": float(place.lat), "lon": float(place.lon)}
        named = {part: getattr(place, part) for part in ("city", "state", "country", "iata")}
        return {"format": form, "text": text} | named | more

    return draw


def _countries(given: list[str] | None, parameter: str) -> list[str]:
    rows = [row.split(";") for row in phrases("places", "countries")]
    by_alias = {alias.lower(): row[0] for row in rows for alias in row}
    found = []
    for name in given or []:
        country = by_alias.get(name.strip().replace(".", "").lower())
        if country is None:
            known = suggest(name, [row[0] for row in rows])
            raise ParameterError(f'no place in "{name}" is known{known}', parameter)
        found.append(country)
    return found
