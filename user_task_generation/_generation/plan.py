"""A composition, compiled once, that drafts tasks."""

import re
from collections.abc import Sequence

from msgspec import Struct

from .._catalog.composition_model import Composition, Fixed, Mapped, Slot, origin
from .._core.task import Json, Step, Unstated
from .._templates.mentions import atoms, mentions
from .context import DraftContext, Redraw
from .dropoff import compile_dropoff
from .filling import compile_filler, unmet
from .sentences import Wordings, compile_step_writer
from .settings import Settings

_NOTHING: frozenset[str] = frozenset()
_BRACED = re.compile(r"\{[^{}]*\}")


class Draft(Struct, gc=False):
    """A task that has no id yet. The fields are `Task`'s, in its order."""

    instruction: str
    domain: str
    steps: list[Step]
    composition: str
    dropped_steps: Sequence[int]
    unstated: Sequence[Unstated]


class Plan:
    def __init__(self, app_name: str, composition: Composition, settings: Settings) -> None:
        steps = composition.steps
        self._domain, self._composition = app_name, composition
        self._solvable = settings.solvable
        self._fillers = [compile_filler(step) for step in steps]
        self._step_writers = [compile_step_writer(index, step) for index, step in enumerate(steps)]
        self._drop = compile_dropoff(steps, settings)
        self._own_wordings = Wordings(composition.wordings) if composition.wordings else None
        self._origins = {name: origin(steps, slot) for name, slot in composition.names.items()}
        self._typed_out = {t: self._fixed_values_in(t.source) for t, _ in composition.wordings}
        self._sources = [
            {name: fill.link.slots for name, fill in step.fills.items() if isinstance(fill, Mapped)}
            for step in steps
        ]

    def draft(self, context: DraftContext) -> Draft:
        """Raises Redraw."""
        composition = self._composition
        filled: list[dict[str, Json]] = []
        gaps: dict[int, frozenset[str]] = {}
        context.filled, context.gaps = filled, gaps
        if context._memory:
            context._memory = {}
        for fill in self._fillers:
            fill(context)
        if composition.where and (
            failure := unmet(composition.where, self._named(filled), context)
        ):
            raise failure
        steps = []
        sentences = []
        for index, write_step in enumerate(self._step_writers):
            step = write_step(filled[index], context)
            steps.append(step)
            sentences.append(step.instruction)
        dropped: Sequence[int] = ()
        if self._own_wordings:
            instruction, gaps = self._own_instruction(self._own_wordings, context)
        else:
            dropped = self._drop(context)
            for index in dropped[::-1]:
                del sentences[index]
                if filled[index]:
                    gaps[index] = _NOTHING
            instruction = " ".join(sentences)
        unstated = self._unstated(filled, gaps) if gaps else ()
        if unstated and self._solvable:
            message = f'it leaves "{unstated[0].argument}" unstated, and --solvable is set'
            raise Redraw(composition.node, "unsolvable", message)
        return Draft(instruction, self._domain, steps, composition.id, dropped, unstated)

    def _named(self, filled: list[dict[str, Json]]) -> dict[str, Json]:
        return named_values(self._composition, filled)

    def _own_instruction(
        self, wordings: Wordings, context: DraftContext
    ) -> tuple[str, dict[int, frozenset[str]]]:
        text, given, wording = wordings.say(self._named(context.filled), context)
        gaps = dict.fromkeys(range(len(context.filled)), _NOTHING)
        for step, argument in [
            *map(self._origins.__getitem__, given),
            *self._typed_out[wording.template],
        ]:
            gaps[step] |= {argument}
        return text, gaps

    def _fixed_values_in(self, source: str) -> list[Slot]:
        """The fixed values that an instruction's author typed into its words."""
        words = _BRACED.sub(" ", source)
        return [
            Slot(index, name)
            for index, step in enumerate(self._composition.steps)
            for name, fill in step.fills.items()
            if isinstance(fill, Fixed) and any(atoms(fill.value)) and mentions(words, fill.value)
        ]

    def _unstated(
        self, filled: list[dict[str, Json]], gaps: dict[int, frozenset[str]]
    ) -> list[Unstated]:
        missing: set[tuple[int, str]] = set()
        unstated = []
        for index in sorted(gaps):
            given, sources = gaps[index], self._sources[index]
            for name, value in filled[index].items():
                if name in given or value is None:
                    continue
                if name not in sources or not missing.isdisjoint(sources[name]):
                    missing.add((index, name))
                    unstated.append(Unstated(index, name))
        return unstated


def named_values(composition: Composition, filled: Sequence[dict[str, Json]]) -> dict[str, Json]:
    """What a composition's own templates see, given the arguments of each step."""
    return {
        name: filled[step][argument]
        for name, (step, argument) in composition.names.items()
        if argument in filled[step]
    }
