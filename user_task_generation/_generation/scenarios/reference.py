"""Running a composition's steps, the reference solution, on an app's data."""

from random import Random
from typing import NamedTuple

import msgspec

from ..._catalog.composition_model import Composition, Fixed, Link, Mapped, StepSpec
from ..._catalog.scenario_model import RESULTS
from ..._core.task import Json, Step
from ..._runtime.calls import CheckedCall
from ..._runtime.data.interpreter import AuthorError
from ..._runtime.data.matching import with_keys
from ..._runtime.data.search import Locals
from ..._runtime.data.state import DataState
from ..._runtime.running_app import CallResult, RunningApp
from ..._templates.context import RenderContext
from ..._templates.expression import UNUSED_RANDOM
from ..._templates.expression_values import copy_value
from ..._templates.limits import TemplateError
from ..context import Redraw
from ..walking import DrawnSteps
from .caching import StartStateCache, is_unchanged


class ReferenceRun(NamedTuple):
    """One run of the steps.

    Attributes:
        app: as the steps left it.
        names: the scenario's, with the tables as they ended, and `results`.
        results: what each step returned.
    """

    app: RunningApp
    names: Locals
    specs: list[StepSpec]
    steps: list[Step]
    results: list[Json]
    refused: bool
    answer: Json

    @property
    def state(self) -> DataState:
        return data_of(self.app)

    def verdict(self) -> tuple[bool, Json]:
        """Whether it is a refusal, and the answer, in a form that can be compared between runs."""
        answer = self._masked(self.answer)
        return self.refused, sorted(answer, key=repr) if isinstance(answer, list) else answer

    def writes(self) -> list[bytes]:
        """The calls that may change data, in no order, and without the keys that were made up."""
        return sorted(
            msgspec.json.encode(
                [step.primitive_operation, self._masked(step.arguments)], order="sorted"
            )
            for spec, step in zip(self.specs, self.steps, strict=True)
            if not spec.operation.read_only
        )

    def _masked(self, value: Json) -> Json:
        made_up = self.state.made_up_keys
        return with_keys(value, {key: table for table, key in made_up}) if made_up else value


def data_of(app: RunningApp) -> DataState:
    assert app.data is not None
    return app.data


def run_reference(
    composition: Composition,
    before: RunningApp,
    given: Locals,
    reads: StartStateCache,
    random: Random = UNUSED_RANDOM,
) -> ReferenceRun:
    """`given` has the names of the scenario, and `results`. Raises Redraw or AuthorError."""
    app = before.fork()
    labelled = dict(given.get(RESULTS, {}))
    drawn = DrawnSteps(data_of(app).scope() | given | {RESULTS: labelled}, traces=False)
    context = data_of(app).context()
    filled: list[dict[str, Json]] = []
    steps, results = [], []
    refused = bool(composition.refuse_if and _value(composition.refuse_if, drawn, filled, context))
    for spec in drawn.walk(composition, filled, random, context):
        if refused and not spec.operation.read_only:
            break
        arguments: dict[str, Json] = {}
        filled.append(arguments)
        for name, fill in spec.fills.items():
            if isinstance(fill, Mapped):
                arguments[name] = _value(fill.link, drawn, filled, context)
            elif isinstance(fill, Fixed):
                arguments[name] = fill.value
        call = app.check(spec.operation.name, arguments)
        outcome = _read(app, call, reads) if spec.operation.read_only else app.run(call)
        if outcome.author_error:
            raise outcome.author_error
        if outcome.status != "ok":
            code = "invalid-call" if call.refusal else "call-refused"
            raise Redraw(spec.node, code, f"{call.name} was refused: {outcome.error}")
        steps.append(Step(call.name, "", call.arguments))
        results.append(outcome.result)
        if spec.label is not None:
            labelled[spec.label] = outcome.result
    answer = None
    if composition.answer and not refused:
        answer = _value(composition.answer, drawn, filled, context)
        if answer is None or any(isinstance(one, dict | list | None) for one in _listed(answer)):
            message = "an answer is a number, text, a boolean, or a list of those"
            raise AuthorError(composition.answer.node, message, "bad-answer")
    return ReferenceRun(
        app, drawn.names, drawn.specs[: len(steps)], steps, results, refused, answer
    )


def _read(app: RunningApp, call: CheckedCall, reads: StartStateCache) -> CallResult:
    state = data_of(app)
    if call.refusal or not is_unchanged(state):
        return app.run(call)
    key = state.start, call.name, msgspec.json.encode(call.arguments)
    outcome = reads.get(key, lambda: app.fork().run(call))
    if outcome.status == "ok":
        app.accept(call)
    return outcome


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _value(
    link: Link, drawn: DrawnSteps, filled: list[dict[str, Json]], context: RenderContext
) -> Json:
    try:
        return copy_value(drawn.evaluate(link, filled, context), context)
    except TemplateError as error:
        raise AuthorError(link.node, str(error), "expression-failed") from None
