"""Choosing among templates, and wording a step."""

from collections.abc import Callable, Mapping, Sequence
from math import floor
from typing import TypeAlias

from .._catalog.composition_model import StepSpec
from .._catalog.model import Wording
from .._core.task import Json, Step
from .._templates.limits import SENTENCE, TemplateError
from .context import DraftContext, Redraw
from .filling import failed_template

# Takes the step's place in the draft, and its values.
StepWriter: TypeAlias = Callable[[int, dict[str, Json], DraftContext], Step]

_PRINTED_AS_THEY_ARE = frozenset([str, int])
_REMEMBERED = 4096


class Wordings:
    """Of the templates whose variables all have values, draws one that mentions the most."""

    def __init__(self, wordings: tuple[Wording, ...]) -> None:
        self._wordings = wordings
        self._best: dict[tuple[str, ...], list[Wording]] = {}

    def best(self, names: tuple[str, ...]) -> list[Wording]:
        if names not in self._best:
            if len(self._best) == _REMEMBERED:
                self._best.clear()
            fitting = [one for one in self._wordings if one.template.required.issubset(names)]
            mentioned = [len(one.template.variables.intersection(names)) for one in fitting]
            most = max(mentioned, default=0)
            self._best[names] = [
                one for one, n in zip(fitting, mentioned, strict=True) if n == most
            ]
        return self._best[names]

    def say(
        self, values: Mapping[str, Json], context: DraftContext
    ) -> tuple[str, frozenset[str], Wording]:
        """The text, the names that it gives, and the template that was drawn."""
        if None in values.values():
            values = {name: value for name, value in values.items() if value is not None}
        best = self.best(tuple(values))
        if not best:
            having = (
                f"only {', '.join(values)} has a value" if values else "no argument has a value"
            )
            message = f"no template fits when {having}; add one that does"
            raise Redraw(self._wordings[0].node, "no-fitting-template", message)
        return say_one_of(best, values, context)


def say_one_of(
    wordings: Sequence[Wording], values: Mapping[str, Json], context: DraftContext
) -> tuple[str, frozenset[str], Wording]:
    """The text of a template drawn from these, the names that it gives, and the template."""
    wording = wordings[floor(context.wording() * len(wordings))]
    try:
        text, given = wording.template.say(values, context.render_context)
    except TemplateError as error:
        raise failed_template(wording.node, error) from None
    if not text.strip():
        raise Redraw(wording.node, "template-failed", "it printed nothing")
    return text.strip(), given, wording


def compile_step_writer(step: StepSpec) -> StepWriter:
    operation = step.operation.name
    wordings = Wordings(step.operation.wordings)

    def write_step(index: int, values: dict[str, Json], context: DraftContext) -> Step:
        text, given, _ = wordings.say(values, context)
        if len(given) < len(values):
            context.gaps[index] = given
        return Step(operation, text, values)

    whole = len(step.fills)
    best = [template for template, _ in wordings.best(tuple(step.fills))]
    quick = [one.quick for one in best if one.quick and len(one.always_gives or ()) == whole]
    if not quick or len(quick) < len(best):
        return write_step
    count, longest = len(quick), SENTENCE.value

    def write_step_quickly(index: int, values: dict[str, Json], context: DraftContext) -> Step:
        if len(values) < whole:
            return write_step(index, values, context)
        for value in values.values():
            if type(value) not in _PRINTED_AS_THEY_ARE:
                return write_step(index, values, context)
        pick = floor(context.wording() * count)
        try:
            text = quick[pick](values).strip()
        except Exception:
            text = ""
        if not 0 < len(text) <= longest:
            # The slow way fails too, and says why.
            Wordings((wordings.best(tuple(values))[pick],)).say(values, context)
        return Step(operation, text, values)

    if whole or not all(render({}).strip() for render in quick):
        return write_step_quickly
    steps = [Step(operation, render({}).strip(), {}) for render in quick]
    return lambda index, values, context: steps[floor(context.wording() * count)]
