"""A step's arguments, compiled to one function."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from .._catalog.composition_model import Fill, Fixed, Generated, Link, Mapped, StepSpec
from .._catalog.model import Constraint
from .._core.task import Json
from .._files.node import Node
from .._templates.limits import TemplateError
from .._templates.references import ReferencePart
from ..argument_value_generator._binding import GeneratorFailure
from ..argument_value_generator._builtin import ParameterError
from .context import DraftContext, Redraw

STEP_REDRAWS = 25

# Adds the step's values to `context.filled`.
Filler: TypeAlias = Callable[[DraftContext], None]
_DrawValue: TypeAlias = Callable[[DraftContext], Json]


class BrokenGenerator(Redraw):
    """A user's generator is broken, so the run ends."""


def compile_filler(step: StepSpec, *, branches: bool = True) -> Filler:
    """Without `branches`, a step has the same place in every draft, which is quicker to read."""
    draws = [
        (name, _draw(fill, branches), fill.probability if isinstance(fill, Generated) else 1)
        for name, fill in step.fills.items()
    ]

    if not draws and not step.operation.where:
        return lambda context: context.filled.append({})

    def fill(context: DraftContext) -> None:
        values: dict[str, Json] = {}
        context.values = values
        context.filled.append(values)
        try:
            for name, draw, probability in draws:
                if probability == 1 or context.random.random() < probability:
                    values[name] = draw(context)
        except ParameterError as error:
            raise Redraw(step.fills[name].node, "impossible-parameter", str(error)) from None
        except TemplateError as error:
            raise Redraw(step.fills[name].node, "mapping-failed", str(error)) from None
        except GeneratorFailure as error:
            raise BrokenGenerator(step.fills[name].node, "generator-failed", str(error)) from error

    return _constrained(fill, step) if step.operation.where else fill


def unmet(
    where: Iterable[Constraint], values: Mapping[str, Json], context: DraftContext
) -> Redraw | None:
    """The first constraint that does not hold."""
    present = {name: value for name, value in values.items() if value is not None}
    for condition, node in where:
        try:
            if not condition.holds(present, context.render_context):
                return Redraw(node, "impossible-constraint", f"{condition.source} does not hold")
        except TemplateError as error:
            raise failed_template(node, error) from None
    return None


def failed_template(node: Node, error: TemplateError) -> Redraw:
    return Redraw(node, error.code, str(error))


def _constrained(fill: Filler, step: StepSpec) -> Filler:
    where = step.operation.where

    def fill_until_it_holds(context: DraftContext) -> None:
        for _ in range(STEP_REDRAWS):
            memory = dict(context._memory)
            fill(context)
            failure = unmet(where, context.values, context)
            if failure is None:
                return
            context.filled.pop()
            context._memory = memory
        assert failure is not None
        raise failure

    return fill_until_it_holds


def _draw(fill: Fill, branches: bool) -> _DrawValue:
    if isinstance(fill, Fixed):
        value = fill.value
        return lambda context: value
    if isinstance(fill, Mapped):
        return _follow(fill.link, branches)
    binding = fill.binding
    assert binding is not None
    if binding.draw:
        return binding.draw
    links = [(parameter, _follow(link, branches)) for parameter, link in fill.varying.items()]
    return lambda context: binding.with_parameters({name: get(context) for name, get in links})(
        context
    )


def _follow(link: Link, branches: bool) -> _DrawValue:
    if not branches and link.carried:
        step, argument = link.carried
        return lambda context: context.filled[step][argument]
    if not branches and isinstance(link.expression, ReferencePart):
        evaluate = link.expression.text.evaluate
        slots = [slot for name in link.expression.names if (slot := link.referents[name].slot)]
        return lambda context: evaluate([context.filled[step][name] for step, name in slots])
    return lambda context: context.drawn.evaluate(link, context.filled, context.render_context)
