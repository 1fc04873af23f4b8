"""The mark that printing one field of a loop's item leaves, as `{{ write.cell }}` does."""

from .stated import ITEM


def item_field(key: str) -> str:
    """When the template is rendered, the mark goes on with the words for the whole item."""
    return f"{ITEM}.{key} "
