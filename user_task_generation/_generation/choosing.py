"""Narrowing a run to some compositions, and to tasks with a certain number of steps."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from .._catalog.app import Catalog
from .._catalog.composition_model import (
    MOST_STEPS,
    AnyOrder,
    Branch,
    BranchItem,
    Composition,
    ForEach,
    IfElse,
    Maybe,
    OneOf,
    Repeat,
)
from .._core.notices import notice
from .._core.problems import TaskgenError, suggest
from .._core.task import Json
from .blocks import DraftOutcome, Miss


class NothingChosen(TaskgenError):
    """No composition of the app has the tags or the number of steps that were asked for."""


class _StepsOnly(msgspec.Struct):
    steps: list[msgspec.Raw]


class TaskFilter(NamedTuple):
    """A task must have one of the ids and one of the tags, if any are given, and fit the limits."""

    composition_ids: tuple[str, ...]
    tags: tuple[str, ...]
    min_steps: int | None
    max_steps: int | None

    @classmethod
    def of(
        cls,
        composition_ids: str | Iterable[str],
        tags: str | Iterable[str],
        min_steps: int | None,
        max_steps: int | None,
    ) -> "TaskFilter":
        """Raises TaskgenError."""
        chosen = cls(_names(composition_ids), _names(tags), min_steps, max_steps)
        if chosen._fewest > chosen._most:
            message = f"--min-steps {chosen._fewest} is above --max-steps {max_steps}"
            raise TaskgenError(f"{message}; swap them, or leave one out")
        return chosen

    def options(self) -> dict[str, Json]:
        """Those that were given, for the manifest."""
        return {key: value for key, value in self._asdict().items() if value not in (None, ())}

    def compositions(self, catalog: Catalog) -> dict[str, Composition]:
        """The compositions that can make such a task. Raises TaskgenError if there are none."""
        app, found = catalog.definition.name, catalog.compositions
        for name in self.composition_ids:
            if name not in found:
                raise TaskgenError(f'{app} has no composition "{name}"{suggest(name, found)}')
        known = sorted({tag for one in found.values() for tag in _tags_of(one)})
        unknown = [tag for tag in self.tags if tag not in known]
        if unknown and len(unknown) == len(self.tags):
            hint = suggest(unknown[0], known) or '; give its compositions "tags"'
            raise NothingChosen(f'no composition of {app} has the tag "{unknown[0]}"{hint}')
        for tag in unknown:
            notice(f'no composition of {app} has the tag "{tag}"{suggest(tag, known)}')
        found = {
            name: one
            for name, one in found.items()
            if (name in self.composition_ids or not self.composition_ids)
            and (_tags_of(one).intersection(self.tags) or not self.tags)
        }
        if not found:
            raise NothingChosen("no composition has both one of these ids and one of these tags")
        if not self._limits_steps:
            return found
        lengths = {name: _step_range(one) for name, one in found.items()}
        fitting = {
            name: found[name]
            for name, (fewest, most) in lengths.items()
            if fewest <= self._most and most >= self._fewest
        }
        if not fitting:
            fewest, most = zip(*lengths.values(), strict=True)
            raise NothingChosen(
                f"no task of {app} can have {self._limits_in_words}; the chosen compositions "
                f"have from {min(fewest):g} to {min(max(most), MOST_STEPS):g}"
            )
        return fitting

    def within_limits(self, drafts: Iterator[DraftOutcome]) -> Iterator[DraftOutcome]:
        """The drafts, with a miss in place of each one that has too few or too many steps."""
        if not self._limits_steps:
            return drafts
        decode = msgspec.json.Decoder(_StepsOnly).decode
        miss = Miss("step-count", f"its tasks seldom or never have {self._limits_in_words}")
        return (
            draft
            if isinstance(draft, Miss) or self._fewest <= len(decode(draft[2]).steps) <= self._most
            else miss
            for draft in drafts
        )

    @property
    def _limits_steps(self) -> bool:
        return (self.min_steps, self.max_steps) != (None, None)

    @property
    def _fewest(self) -> int:
        return self.min_steps or 0

    @property
    def _most(self) -> float:
        return math.inf if self.max_steps is None else self.max_steps

    @property
    def _limits_in_words(self) -> str:
        if self.max_steps is None:
            return f"{self._fewest} or more steps"
        return f"{self._fewest} to {self.max_steps} steps"


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({*map(str, [given] if isinstance(given, str) else given)}))


def _tags_of(composition: Composition) -> set[str]:
    return {tag.value for tag in composition.node.each("tags")}


def _step_range(composition: Composition) -> tuple[float, float]:
    """Bounds on the number of steps in its tasks. A refusal can stop at any step."""
    fewest, most = _bounds(composition.body)
    return 0 if composition.refuse_if else fewest, most


def _bounds(item: Branch | BranchItem) -> tuple[float, float]:
    match item:
        case Branch():
            parts = [_bounds(one) for one in item.items]
            return sum(fewest for fewest, _ in parts), sum(most for _, most in parts)
        case OneOf() | IfElse():
            branches = item.branches if isinstance(item, OneOf) else (item.body, item.otherwise)
            options = [_bounds(one) for one in branches]
            return min(fewest for fewest, _ in options), max(most for _, most in options)
        case Repeat():
            fewest, most = _bounds(item.body)
            return item.fewest * fewest, item.most * most
        case ForEach():
            return 0, (MOST_STEPS if item.most is None else item.most) * _bounds(item.body)[1]
        case Maybe():
            return 0, _bounds(item.body)[1]
        case AnyOrder():
            return _bounds(item.body)
    return 1, 1
