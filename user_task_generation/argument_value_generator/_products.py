"""Things to buy."""

from functools import cache
from typing import Literal, TypeAlias, get_args

from .._core.task import Json
from ._builtin import Draw, ParameterError, builtin
from ._context import Context
from ._words import phrases

_Category: TypeAlias = Literal[
    "electronics",
    "home_appliances",
    "furniture",
    "fitness",
    "outdoor",
    "clothing",
    "beauty",
    "toys",
    "books",
    "kitchen",
    "pet_supplies",
    "automotive",
]
_Modifier: TypeAlias = Literal["quality", "size", "tech", "material", "color", "generation"]
# What suits a product unless its row says otherwise.
_USUAL = ("quality=premium,budget", "color=black,white,gray,blue", "generation=new,latest")
_PREFERRED_SHARE = 3


@builtin(yields=lambda as_dict: ["object" if as_dict else "string"])
def generate_product_name(
    categories: list[_Category] | None = None,
    prefer_categories: list[_Category] | None = None,
    include_brand: bool = False,
    include_modifier: bool = False,
    modifier_types: list[_Modifier] | None = None,
    complexity: Literal["simple", "moderate", "complex"] = "simple",
    as_dict: bool = False,
) -> Draw:
    """A product, with a brand and a modifier that suit it where they are asked for."""
    branded = include_brand or complexity == "complex"
    modified = include_modifier or complexity == "complex"
    either = complexity == "moderate" and not (branded or modified)
    pool = []
    for category in categories or get_args(_Category):
        share = _PREFERRED_SHARE if category in (prefer_categories or ()) else 1
        for base, traits in _products(category):
            kinds = modifier_types or get_args(_Modifier)
            modifiers = [word for kind in kinds for word in traits.get(kind, ()) if word]
            if modifiers or not modified:
                pool += [(category, base, traits["brand"], modifiers)] * share
    if not pool:
        raise ParameterError(
            "no product in these categories takes such a modifier; add a modifier type",
            "modifier_types",
        )

    def draw(context: Context) -> Json:
        choice = context.random.choice
        category, base, brands, suitable = choice(pool)
        with_brand = branded or (either and (not suitable or choice((True, False))))
        brand = choice(brands) if with_brand else None
        modifiers = [choice(suitable)] if modified or (either and not with_brand) else []
        components = [*([brand] if brand else []), *modifiers, base]
        if brand and modifiers in (["new"], ["latest"], ["budget"]):
            components[:2] = components[1::-1]
        name = " ".join(components)
        if not as_dict:
            return name
        return {
            "name": name,
            "base_product": base,
            "category": category,
            "brand": brand,
            "modifiers": modifiers,
            "components": components,
        }

    return draw


@cache
def _products(category: str) -> list[tuple[str, dict[str, list[str]]]]:
    """A row is `product,product;trait=word,word;...`."""
    found = []
    for row in phrases("products", category):
        bases, *own = row.split(";")
        pairs = (trait.split("=") for trait in (*_USUAL, *own))
        traits = {kind: words.split(",") for kind, words in pairs}
        found += [(base, traits) for base in bases.split(",")]
    return found
