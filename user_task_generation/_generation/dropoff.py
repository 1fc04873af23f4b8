"""Which steps' sentences an instruction leaves out."""

from collections.abc import Callable, Sequence

from .._catalog.composition_model import StepSpec
from .context import DraftContext
from .settings import Settings

_NEVER, _AS_A_STEP, _AS_A_LAUNCH = range(3)


def compile_dropoff(
    steps: Sequence[StepSpec], settings: Settings
) -> Callable[[DraftContext], list[int]]:
    kinds = [(index, _kind(step, settings.solvable)) for index, step in enumerate(steps)]
    # One of these always stays, so that an instruction is never empty or a launch alone.
    vital = [i for i, step in enumerate(steps) if not step.operation.launch] or [*range(len(steps))]
    all_gone = frozenset(vital).issubset
    low, high = settings.dropoff
    launch_low, launch_high = settings.launch_dropoff

    def drop(context: DraftContext) -> list[int]:
        uniform = context.dropping
        of_a_step = low + (high - low) * uniform()
        of_a_launch = launch_low + (launch_high - launch_low) * uniform()
        chance = (0.0, of_a_step, of_a_step + of_a_launch - of_a_step * of_a_launch)
        dropped = []
        for index, kind in kinds:
            if uniform() < chance[kind]:
                dropped.append(index)
        if len(dropped) >= len(vital) and all_gone(dropped):
            dropped.remove(vital[int(uniform() * len(vital))])
        return dropped

    return drop


def _kind(step: StepSpec, solvable: bool) -> int:
    if solvable and not step.operation.implied:
        return _NEVER
    return _AS_A_LAUNCH if step.operation.launch else _AS_A_STEP
