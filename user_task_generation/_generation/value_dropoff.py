"""Leaving out values that the wording can do without, so that an agent has to ask for them."""

from collections.abc import Collection, Iterable
from itertools import count
from typing import NamedTuple

from .._catalog.composition_model import Composition, Generated, Mapped, Slot
from .._core.probability import ProbabilityRange
from .._core.task import Step
from .._templates.printed import as_printed
from .context import DraftContext
from .sentences import Wordings


class Withheld(NamedTuple):
    """A hidden value: its argument's name, the words for it, and its places in the draft."""

    name: str
    text: str
    slots: tuple[Slot, ...]


def by_name(hidden: Iterable[Withheld], missing: Collection[Slot]) -> dict[str, str] | None:
    """The hidden values that the instruction really lacks, by name. A repeated name is `name_2`."""
    named: dict[str, str] = {}
    for name, text, slots in hidden:
        if any(slot in missing for slot in slots):
            options = (name if number == 1 else f"{name}_{number}" for number in count(1))
            named[next(one for one in options if one not in named)] = text
    return named or None


class SentenceValueDropoff:
    """Value drop-off for a task that is worded step by step."""

    def __init__(self, composition: Composition, probability: ProbabilityRange) -> None:
        steps = composition.steps
        self._probability = probability
        self._wordings = [Wordings(step.operation.wordings) for step in steps]
        # A later step's sentence would give such a value away.
        passed_on = {
            Slot(index, referent.argument)
            for step in steps
            for fill in step.fills.values()
            if isinstance(fill, Mapped)
            for referent in fill.link.referents.values()
            for index in referent.steps
            if referent.argument
        }
        self._may_hide = [
            [
                name
                for name, fill in step.fills.items()
                if isinstance(fill, Generated) and (step.index, name) not in passed_on
            ]
            for step in steps
        ]

    def reword(self, steps: list[Step], context: DraftContext) -> list[Withheld]:
        """Replace the steps that lose a value, and record what their sentences still give."""
        chance, hidden = self._probability.at(context.hiding()), []
        for at, (spec, step) in enumerate(zip(context.drawn.specs, steps, strict=True)):
            wordings = self._wordings[spec.index]
            values = {name: value for name, value in step.arguments.items() if value is not None}
            templates = [template for template, _ in wordings.best(tuple(values))]
            before = context.gaps.get(at, values.keys())
            candidates = [
                name for name in self._may_hide[spec.index] if name in before and name in values
            ]
            shown = values
            for name in candidates:
                rest = {other: value for other, value in shown.items() if other != name}
                if context.hiding() < chance and wordings.best(tuple(rest)):
                    shown = rest
            if shown is not values:
                text, context.gaps[at], _ = wordings.say(shown, context)
                steps[at] = Step(step.primitive_operation, text, step.arguments)
                for name in values:
                    if name in before and name not in context.gaps[at]:
                        printed = as_printed(name, values[name], templates, context.now)
                        hidden.append(Withheld(name, printed, (Slot(at, name),)))
        return hidden
