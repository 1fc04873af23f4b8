"""Choosing a goal, hiding some of its values, and recording the values that it printed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jinja2 import nodes

from ..._catalog.scenario_model import PlacedTemplate, Scenario
from ..._core.task import Json
from ..._runtime.data.interpreter import AuthorError
from ..._runtime.data.search import Locals
from ..._templates.context import RenderContext
from ..._templates.expression import walk
from ..._templates.limits import TemplateError
from ..._templates.typed_template import Printed, TypedTemplate
from ..._templates.wording import word
from ..context import DraftContext
from ..settings import Settings
from .picking import StatedValue

_SEEDS = 2**48
_ARITHMETIC = nodes.Add | nodes.Sub | nodes.Mul | nodes.Div | nodes.FloorDiv | nodes.Mod | nodes.Neg
_SHIFTS = ("add_days", "add_minutes")


class GoalChoice(NamedTuple):
    """`seed` decides each `choose` in the goal, so that a rival is worded in the same way."""

    goal: int
    hidden: tuple[str, ...]
    seed: int


class WordedGoal(NamedTuple):
    """`printed` has the values in `text`. `stated` adds the withheld ones, to find rivals."""

    text: str
    withheld: dict[str, str]
    printed: list[str]
    stated: list[StatedValue]

    def reads_as(self, other: "WordedGoal") -> bool:
        mine, theirs = ([one.text, *one.withheld.values()] for one in (self, other))
        return [*map(str.casefold, mine)] == [*map(str.casefold, theirs)]


class GoalWriter:
    def __init__(self, scenario: Scenario, settings: Settings) -> None:
        self._goals, self._settings = scenario.goals, settings
        templates = [template for template, _ in scenario.goals]
        # For each goal, the needed picks that it never prints. It fits only if they are withheld.
        self._lacking = [scenario.needed - scenario.sources_of(one.variables) for one in templates]
        optional = {name for one in templates for name in one.variables - one.required}
        optional = optional.intersection(scenario.sources).union(*self._lacking)
        self._parts = {
            name: [template.parts_about(name) for template in templates]
            for name in sorted(optional)
        }
        self._hideable = [
            name for name, parts in self._parts.items() if any(parts) or name in scenario.needed
        ]
        self._whole = self._suiting(frozenset())

    def choose(
        self, draft: DraftContext, *, taken: Mapping[str, str], may_hide: bool
    ) -> GoalChoice:
        """`taken` has the values that the introduction withholds, whose names are in use."""
        hidden: frozenset[str] = frozenset()
        if may_hide and self._settings.hides_values:
            chance = self._settings.value_dropoff.at(draft.hiding())
            for name in self._hideable:
                if draft.hiding() < chance and name not in taken and self._suiting(hidden | {name}):
                    hidden |= {name}
        goals = self._suiting(hidden) if hidden else self._whole
        goal = goals[int(draft.wording() * len(goals))]
        matter = self._goals[goal].template.variables | self._lacking[goal]
        return GoalChoice(goal, tuple(sorted(hidden & matter)), int(draft.wording() * _SEEDS))

    def say(self, choice: GoalChoice, names: Locals, context: RenderContext) -> WordedGoal:
        """Raises AuthorError."""
        (template, node), hidden, seed = self._goals[choice.goal], choice.hidden, choice.seed
        shown = (
            {name: one for name, one in names.items() if name not in hidden} if hidden else names
        )
        try:
            text, printed = template.say(shown, context, seed)
            stated = [one for one in printed if one.tag.expression.names.isdisjoint(hidden)]
            withheld = {}
            for name in hidden:
                said = [
                    part.say(names, context, seed) for part in self._parts_of(name, choice.goal)
                ]
                if _was_worked_on(name, names[name], said):
                    said = []
                withheld[name] = ", ".join(one for one, _ in said if one) or word(names[name])
                stated += [one for _, values in said for one in values]
        except TemplateError as error:
            raise AuthorError(node, str(error), error.code) from None
        return WordedGoal(text, withheld, [one.text for one in printed], _stated(stated))

    def _suiting(self, hidden: frozenset[str]) -> list[int]:
        return [
            index
            for index, (template, _) in enumerate(self._goals)
            if template.required.isdisjoint(hidden) and self._lacking[index] <= hidden
        ]

    def _parts_of(self, name: str, goal: int) -> list[TypedTemplate]:
        """How the goal would have printed the value, or else how another does."""
        return self._parts[name][goal] or next(filter(None, self._parts[name]), [])


def _was_worked_on(name: str, value: Json, said: Sequence[tuple[str, list[Printed]]]) -> bool:
    """Without the words around it, the 14 of `{{ weeks * 7 }} days` would be taken for weeks."""
    return not isinstance(value, dict | list) and any(
        isinstance(node, _ARITHMETIC) or (isinstance(node, nodes.Filter) and node.name in _SHIFTS)
        for _, printed in said
        for one in printed
        if name in one.tag.expression.names
        for node in walk(one.tag.expression.tree)
    )


def _stated(printed: Sequence[Printed]) -> list[StatedValue]:
    return [StatedValue(one.tag, one.text.casefold()) for one in printed if not one.local]


def say_one(
    templates: Sequence[PlacedTemplate],
    names: Mapping[str, Json],
    context: RenderContext,
    seed: int,
) -> str | None:
    """One of the templates, chosen by the seed; None if there are none. Raises AuthorError."""
    if not templates:
        return None
    template, node = templates[seed % len(templates)]
    try:
        return template.render(names, context, seed)
    except TemplateError as error:
        raise AuthorError(node, str(error), error.code) from None
