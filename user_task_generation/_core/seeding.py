"""Seeds hashed from names, so that drawing from one random stream never changes another."""

from hashlib import blake2b
from random import Random

import msgspec


def derive_seed(*parts: str | int) -> int:
    """A 63-bit seed for the stream that `parts` name, the same on every machine."""
    digest = blake2b(msgspec.json.encode(parts), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def stream(*parts: str | int) -> Random:
    return Random(derive_seed(*parts))


def fingerprint(text: str) -> int:
    """A 64-bit hash of a text, to keep in a set instead of the text."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())
