"""Warning of a composition that never states all of its values."""

from collections import Counter

from .._catalog.composition_model import Composition
from .._generation.context import DraftContext, Redraw
from .._generation.plan import Plan

_DRAFTS = 200
_SAME_CAUSE = ("unmentioned-argument", "omitted-value")


def check_solvable(composition: Composition, plan: Plan, context: DraftContext) -> None:
    """Draft until one leaves nothing unstated, and record a warning if none does."""
    gaps: Counter[tuple[str, str]] = Counter()
    for _ in range(_DRAFTS):
        try:
            draft = plan.draft(context)
        except Redraw:
            continue
        if not draft.unstated:
            return
        gaps.update(
            (draft.steps[gap.step].primitive_operation, gap.argument) for gap in draft.unstated
        )
    for (operation, argument), _ in gaps.most_common(1):
        if _is_reported(composition, argument):
            return
        composition.node.warning(
            "unsolvable",
            f'"{composition.id}" yields nothing under --solvable: its trial tasks leave '
            f'"{argument}" of {operation} unstated; print the whole value, or if your own wording '
            f"gives it, say so with | gives({argument})",
            key=True,
        )


def _is_reported(composition: Composition, argument: str) -> bool:
    """Whether a warning already says that no template prints this argument."""
    documents = {step.operation.node.document for step in composition.steps}
    return any(
        problem.code in _SAME_CAUSE and f'"{argument}"' in problem.message
        for document in (composition.node.document, *documents)
        for problem in document.problems
    )
