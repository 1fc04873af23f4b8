"""Which steps a `mapping_id` stands for, at each place in a composition."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from .._core.problems import suggest
from .._core.task import Json
from .._files.node import Node
from .composition_model import Referent

# A referent with no steps stands for a step that could not be read.
LabelTable: TypeAlias = dict[str, Referent]
_INNER_LISTS = ("steps", "else", "one_of", "any_order")


class Labels:
    """The labels so far. `loops` counts the loops around the place that is being read."""

    def __init__(self, items: Json) -> None:
        self.loops = 0
        self._visible: ChainMap[str, Referent] = ChainMap()
        self._written = dict.fromkeys(_labels_in(items))
        self._passed: set[str] = set()

    def get(self, label: str) -> Referent | None:
        return self._visible.get(label)

    def is_written(self, label: str) -> bool:
        return label in self._written

    def add(self, label: str, index: int | None) -> None:
        self._visible[label] = Referent(() if index is None else (index,), None, self.loops)
        self._passed.add(label)

    @contextmanager
    def branch(self, *, is_loop: bool = False) -> Iterator[LabelTable]:
        """Collects the labels of a branch, which are out of sight after it until `join`."""
        inner: LabelTable = {}
        self._visible = self._visible.new_child(inner)
        self.loops += is_loop
        yield inner
        self.loops -= is_loop
        self._visible = self._visible.parents

    def join(self, branches: Sequence[LabelTable], *, is_loop: bool = False) -> None:
        """Bring in the labels of a group that takes exactly one of these branches."""
        found: dict[str, list[Referent]] = {}
        for branch in branches:
            for label, referent in branch.items():
                found.setdefault(label, []).append(referent)
        for label, each in found.items():
            readable = all(one.steps for one in each)
            self._visible[label] = Referent(
                steps=tuple(step for one in each for step in one.steps) if readable else (),
                argument=None,
                loops=self.loops,
                many=is_loop or any(one.many for one in each),
                certain=len(each) == len(branches) and all(one.certain for one in each),
            )

    def report_unknown(self, label: str, spelling: str, node: Node) -> None:
        if label in self._passed:
            message = f"{spelling} refers to a step of another branch, which is never drawn with it"
            node.error("conditional-reference", f"{message}; move that step before the group")
        elif label in self._written:
            message = f"{spelling} refers to a later step; move that step up, or map the other way"
            node.error("forward-reference", message)
        else:
            hint = suggest(label, self._written) or f'; give a step "mapping_id": "{label}"'
            message = f'{spelling}: no step has the mapping_id "{label}"{hint}'
            node.error("unknown-reference", message)


def _labels_in(item: Json) -> Iterator[str]:
    if isinstance(item, list):
        for inner in item:
            yield from _labels_in(inner)
    elif isinstance(item, dict):
        if item.get("mapping_id") is not None:
            yield str(item["mapping_id"])
        if "primitive_operation" not in item:
            yield from _labels_in([item.get(key) for key in _INNER_LISTS])
