"""The mark that printing one field of a loop's item leaves, as `{{ write.cell }}` does."""

from .stated import ITEM


def item_field(key: str) -> str:
    """The start of the mark. Rendering appends the words for the whole item to it."""
    return f"{ITEM}.{key} "
