"""Wording a whole task with one of its composition's goals, or with its `instruction`."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from .._catalog.composition_model import Composition, Fixed, Slot, origin
from .._catalog.model import Wording
from .._catalog.variables import generated_slots, shown_origins
from .._core.task import Json
from .._templates.item_fields import item_field
from .._templates.mentions import atoms, mentions
from .._templates.printed import as_printed
from .._templates.template import Template
from .._templates.wording import word
from .context import DraftContext, Redraw
from .sentences import Wordings, say_one_of
from .settings import Settings
from .value_dropoff import Withheld
from .walking import ChanceBranch, DrawnSteps

_BRACED = re.compile(r"\{[^{}]*\}")
_REMEMBERED = 4096


class WordedRequest(NamedTuple):
    """`given` has the draft's arguments that the text gives, each where it was first drawn."""

    text: str
    given: set[Slot]
    withheld: Sequence[Withheld] = ()


class _Situation(NamedTuple):
    """All that decides which templates suit a draft. `values` are slots of written steps."""

    names: tuple[str, ...]
    values: frozenset[Slot]
    branches: tuple[ChanceBranch, ...]
    undrawn_labels: tuple[str, ...]
    hidden_names: frozenset[str] = frozenset()


class RequestWriter:
    def __init__(self, composition: Composition, settings: Settings, *, goals: bool) -> None:
        steps = composition.steps
        self._composition, self._settings = composition, settings
        self._wordings = composition.goals if goals else composition.wordings
        # An instruction that doesn't branch is chosen as a step's sentence is.
        self._as_a_sentence = None if goals or composition.branches else Wordings(self._wordings)
        self._generated = generated_slots(steps)
        templates = [template for template, _ in self._wordings]
        self._shown = {one: shown_origins(one, steps, composition.names) for one in templates}
        self._typed_out = {one: self._fixed_values_in(one.source) for one in templates}
        self._origins = {
            name: {origin(steps, Slot(index, referent.argument)) for index in referent.steps}
            for name, referent in composition.names.items()
            if referent.argument is not None
        }
        self._labels = [name for name in composition.names if name not in self._origins]
        self._best: dict[_Situation, list[Wording]] = {}

    def write(self, context: DraftContext) -> WordedRequest:
        """Raises Redraw."""
        values = context.drawn.template_values(self._composition, context.filled)
        if self._as_a_sentence and not self._settings.hides_values:
            text, names, wording = self._as_a_sentence.say(values, context)
            return WordedRequest(text, self._given(text, names, wording.template, values, context))
        values = {name: value for name, value in values.items() if value is not None}
        whole = _Situation(
            tuple(values),
            self._present(context),
            tuple(context.drawn.chance_branches),
            tuple([name for name in self._labels if not values.get(name)]),
        )
        if not self._suiting(whole):
            raise self._unworded(context)
        situation = self._with_values_hidden(whole, context)
        shown = {name: values[name] for name in situation.names} if situation != whole else values
        text, names, wording = say_one_of(self._suiting(situation), shown, context)
        given = self._given(text, names, wording.template, shown, context)
        if situation == whole:
            return WordedRequest(text, given)
        lost = sorted(self._shown_in(whole) - (situation.values & self._shown[wording.template]))
        return WordedRequest(text, given, [self._withheld(one, values, context) for one in lost])

    def _present(self, context: DraftContext) -> frozenset[Slot]:
        """The generated arguments that have a value in this draft."""
        filled, places = context.filled, context.drawn.places
        return frozenset(
            [
                slot
                for slot in self._generated
                for at in places.get(slot.step, ())
                if filled[at].get(slot.argument) is not None
            ]
        )

    def _suiting(self, situation: _Situation) -> list[Wording]:
        """Of the templates that fit the draft, those that show the most generated values."""
        if situation not in self._best:
            if len(self._best) == _REMEMBERED:
                self._best.clear()
            fitting = [one for one in self._wordings if self._fits(one.template, situation)]
            counts = [len(self._shown[one.template] & situation.values) for one in fitting]
            most = max(counts, default=0)
            self._best[situation] = [a for a, n in zip(fitting, counts, strict=True) if n == most]
        return self._best[situation]

    def _fits(self, template: Template, situation: _Situation) -> bool:
        lacking = template.required.difference(situation.names)
        if any(template.only_if[name].isdisjoint(situation.undrawn_labels) for name in lacking):
            return False
        referents, steps = self._composition.names, self._composition.steps
        read = [
            referents[name].steps
            for name in (template.variables - situation.hidden_names) & referents.keys()
        ]

        def speaks_of(span: range) -> bool:
            return any(all(index in span for index in indexes) for indexes in read)

        # Without its value, a step that may be absent would drop out of the words as a whole.
        return all(
            referents[name].certain or any(set(referents[name].steps) & set(one) for one in read)
            for name in template.variables & situation.hidden_names
        ) and all(
            speaks_of(span)
            or (others is not None and all(map(speaks_of, others)))
            or all(steps[index].operation.implied for index in span)
            for span, others in situation.branches
        )

    def _unworded(self, context: DraftContext) -> Redraw:
        node = self._wordings[0].node
        if not self._composition.branches:
            message = "no template fits the values that were drawn; add one that does"
            return Redraw(node, "no-fitting-template", message)
        steps = ", ".join(dict.fromkeys(spec.operation.name for spec in context.drawn.specs))
        return Redraw(
            node,
            "unworded-branch",
            f"no template both fits and asks for a draft of {steps or 'no steps'}; give each step "
            "that is not always drawn a mapping_id, and word it inside {% if that_id %}",
        )

    def _shown_in(self, situation: _Situation) -> frozenset[Slot]:
        shown = (self._shown[template] for template, _ in self._suiting(situation))
        return frozenset().union(*shown) & situation.values

    def _with_values_hidden(self, situation: _Situation, context: DraftContext) -> _Situation:
        if not self._settings.hides_values:
            return situation
        chance = self._settings.value_dropoff.at(context.hiding())
        for slot in sorted(self._shown_in(situation)):
            if context.hiding() < chance:
                names = {name for name, origins in self._origins.items() if slot in origins}
                without = _Situation(
                    tuple(name for name in situation.names if name not in names),
                    situation.values - {slot},
                    situation.branches,
                    situation.undrawn_labels,
                    situation.hidden_names | names,
                )
                if self._suiting(without):
                    situation = without
        return situation

    def _withheld(self, slot: Slot, values: Mapping[str, Json], context: DraftContext) -> Withheld:
        places = [
            at for at in context.drawn.places[slot.step] if slot.argument in context.filled[at]
        ]
        each = [context.filled[at][slot.argument] for at in places]
        text = word(each if len(each) > 1 else each[0])
        for wording in reversed(self._wordings):
            for name in sorted(wording.template.shown & self._origins.keys() & values.keys()):
                if slot in self._origins[name]:
                    text = as_printed(name, values[name], [wording.template], context.now)
        return Withheld(slot.argument, text, tuple(Slot(at, slot.argument) for at in places))

    def _given(
        self,
        text: str,
        names: Collection[str],
        template: Template,
        values: Mapping[str, Json],
        context: DraftContext,
    ) -> set[Slot]:
        drawn, filled, marks = context.drawn, context.filled, context.render_context.marks
        slots = []
        for name in template.shown:
            referent = self._composition.names.get(name)
            if referent is None:
                continue
            if referent.argument is None:
                slots += [
                    Slot(at, argument)
                    for at in drawn.positions(referent)
                    for argument in filled[at]
                    if name in names or (name, item_field(argument) + word(filled[at])) in marks
                ]
            elif name in names:
                slots += [Slot(at, referent.argument) for at in drawn.positions(referent)]
        # Words inside a tag's branch give a value only if that branch was printed.
        recheck = self._as_a_sentence is None and "{%" in template.source
        slots += [
            Slot(at, argument)
            for index, argument in self._typed_out[template]
            for at in drawn.places.get(index, ())
            if not recheck or mentions(text, filled[at][argument])
        ]
        slots += [
            slot
            for slot in drawn.constants
            if any(atoms(value := filled[slot.step][slot.argument])) and mentions(text, value)
        ]
        return {_first_drawn(slot, drawn) for slot in slots}

    def _fixed_values_in(self, source: str) -> list[Slot]:
        """The fixed values that the author typed into a template's words."""
        words = _BRACED.sub(" ", source)
        return [
            Slot(step.index, name)
            for step in self._composition.steps
            for name, fill in step.fills.items()
            if isinstance(fill, Fixed) and any(atoms(fill.value)) and mentions(words, fill.value)
        ]


def _first_drawn(slot: Slot, drawn: DrawnSteps) -> Slot:
    while (inputs := drawn.inputs[slot.step].get(slot.argument)) and inputs.carried:
        slot = inputs.slots[0]
    return slot
