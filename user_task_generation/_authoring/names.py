"""The words in a name."""

import re

_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{3})(?=\d)")


def words_of(name: str) -> list[str]:
    """Lower-case words. With only letters and digits, they are safe in templates."""
    return re.findall(r"[^\W_]+", _BOUNDARY.sub(" ", name).lower())
