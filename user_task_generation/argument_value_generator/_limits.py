"""The stated limits on what a generator may be asked for, and the annotations that hold them."""

from typing import Annotated, TypeAlias

from msgspec import Meta

MAX_ITEMS = 1000
MAX_CHARACTERS = 10_000
MAX_WORDS = 100

Chance: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_ITEMS)]
Quantity: TypeAlias = Annotated[int, Meta(ge=1, le=MAX_ITEMS)]
Length: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_CHARACTERS)]
WordCount: TypeAlias = Annotated[int, Meta(ge=1, le=MAX_WORDS)]
Name: TypeAlias = Annotated[str, Meta(min_length=1)]
