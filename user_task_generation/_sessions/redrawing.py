"""Varying one of our own tasks: the same composition, with values drawn afresh."""

from datetime import datetime

from msgspec.structs import replace

from .._catalog.app import Catalog
from .._catalog.composition_model import Generated
from .._core.probability import ProbabilityRange
from .._core.problems import TaskgenError
from .._generation.context import DraftContext, Redraw
from .._generation.filling import BrokenGenerator
from .._generation.plan import Plan
from .._generation.settings import Settings
from .._grading.expected import ExpectedCall
from .pool import Signature

_ATTEMPTS = 20


class Redrawer:
    def __init__(self, catalog: Catalog, now: datetime, launch_dropoff: ProbabilityRange) -> None:
        # Solvable, so that a query states every step and value that its expected calls need.
        settings = Settings(launch_dropoff=launch_dropoff, solvable=True, now=now)
        self._now, has_kinds = now, catalog.offers_finish
        self._plans = {
            name: Plan(catalog.definition.name, composition, settings, offers_finish=has_kinds)
            for name, composition in catalog.compositions.items()
            if any(isinstance(f, Generated) for s in composition.steps for f in s.fills.values())
        }

    def __call__(self, signature: Signature, *position: str | int) -> Signature | None:
        """The task with new values; None if it has no value that can differ."""
        plan = self._plans.get(signature.composition or "")
        if plan is None:
            return None
        context = DraftContext(self._now, *position)
        for _ in range(_ATTEMPTS):
            try:
                draft = plan.draft(context)
            except BrokenGenerator as broken:
                raise TaskgenError(f"{signature.composition}: {broken}") from broken
            except Redraw:
                continue
            calls = tuple(ExpectedCall(s.primitive_operation, s.arguments) for s in draft.steps)
            # A refusal stays one, which keeps their share. Its values are not in its calls.
            differs = calls != signature.expected or draft.kind == "refusal"
            if differs and draft.kind == signature.kind and draft.instruction != signature.query:
                return replace(
                    signature,
                    query=draft.instruction,
                    expected=calls,
                    any_order=draft.any_order,
                    answer=draft.answer,
                )
        return None
