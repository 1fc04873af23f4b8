"""Restoring what an instruction leaves out, since a workload has no user for an agent to ask."""

from datetime import datetime

from .._catalog.app import Catalog
from .._catalog.composition_model import Mapped, written_steps
from .._core.task import Task, Unstated
from .._generation.context import DraftContext
from .._generation.sentences import Wordings
from .._templates.limits import TemplateError
from .._templates.mentions import atoms, mentions


class Completer:
    def __init__(self, catalog: Catalog, now: datetime) -> None:
        self._catalog, self._render_context = catalog, DraftContext(now).render_context
        self._implied = {name for name, one in catalog.operations.items() if one.implied}
        self._wordings = {name: Wordings(one.wordings) for name, one in catalog.operations.items()}

    def __call__(self, task: Task) -> str | None:
        """An instruction with every needed step and value; None if the sentences lack a value."""
        if task.kind in ("question", "refusal") or task.answer is not None:
            # Only its own words ask the question, or for the steps that are refused.
            whole = not (task.unstated or task.withheld) and all(
                task.steps[index].primitive_operation in self._implied
                for index in task.dropped_steps
            )
            return task.instruction if whole else None
        needed = {gap.step for gap in task.unstated}
        silent = {
            index
            for index in task.dropped_steps
            if index not in needed and task.steps[index].primitive_operation in self._implied
        }
        if not needed and len(silent) == len(task.dropped_steps):
            return task.instruction
        text = " ".join(step.instruction for i, step in enumerate(task.steps) if i not in silent)
        return text if all(self._is_given(task, gap, text) for gap in task.unstated) else None

    def _is_given(self, task: Task, gap: Unstated, text: str) -> bool:
        step = task.steps[gap.step]
        value = step.arguments[gap.argument]
        if (any(atoms(value)) and mentions(text, value)) or self._is_mapped(task, gap):
            return True
        # A sentence can give a value by its wording, as "Turn it off" does. Which template
        # made it is not recorded, so all that could have must agree.
        values = {name: one for name, one in step.arguments.items() if one is not None}
        wordings = self._wordings.get(step.primitive_operation)
        best = wordings.best(tuple(values)) if wordings else []
        try:
            given = [template.say(values, self._render_context)[1] for template, _ in best]
        except TemplateError:
            return False
        return bool(given) and all(gap.argument in names for names in given)

    def _is_mapped(self, task: Task, gap: Unstated) -> bool:
        """Whether it is mapped from other values, which are checked in their own right."""
        composition = self._catalog.compositions.get(task.composition)
        specs = written_steps(task, composition) if composition else None
        fill = specs[gap.step].fills.get(gap.argument) if specs else None
        return isinstance(fill, Mapped) and bool(fill.link.carried or not fill.link.is_typed)
