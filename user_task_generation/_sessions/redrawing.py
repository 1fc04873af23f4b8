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
        self._now = now
        self._plans = {
            name: Plan(catalog.definition.name, composition, settings)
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
            if calls != signature.expected and draft.instruction != signature.query:
                return replace(signature, query=draft.instruction, expected=calls)
        return None
