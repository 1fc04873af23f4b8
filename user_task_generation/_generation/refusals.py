"""Keeping refusals within their share of the tasks, at every point in a run."""

from collections import Counter

from .blocks import Encoded

DEFAULT_REFUSAL_SHARE = 0.2


class RefusalQuota:
    """`waiting` has a postponed refusal for each composition that has made no task yet."""

    def __init__(self, share: float) -> None:
        self.share = share
        self.waiting: dict[str, Encoded] = {}

    def has_room(self, kinds: Counter[str]) -> bool:
        """Whether the next task may be a refusal, given how many there are of each kind."""
        return (kinds["refusal"] + 1) / (kinds.total() + 1) <= self.share

    def hold(self, composition: str, refusal: Encoded) -> None:
        if self.share:
            self.waiting.setdefault(composition, refusal)

    def release(self) -> tuple[str, Encoded]:
        """The refusal that has waited longest, and its composition."""
        composition = next(iter(self.waiting))
        return composition, self.waiting.pop(composition)
