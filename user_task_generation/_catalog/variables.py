"""The variables of a composition's own templates, and the steps' values that they show."""

from collections.abc import Iterable, Mapping, Sequence

from .._core.problems import suggest
from .._files.node import Node
from .._templates.item_fields import item_field
from .._templates.stated import ITEM, WHOLE
from .._templates.template import Template
from .composition_model import Generated, Referent, Slot, StepSpec, origin
from .links import check_guard
from .model import Wording
from .steps import StepReader


class Variables:
    """A variable is `label.argument`, a label alone, or an argument name that means one value."""

    def __init__(self, reader: StepReader) -> None:
        self.names: dict[str, Referent] = {}
        self._reader, self._links = reader, reader.links

    def check(self, name: str, node: Node) -> bool:
        if name in self._links.names:
            return True
        referent = self.names.get(name) or self.find(name, node)
        if referent:
            self.names[name] = referent
        return referent is not None

    def find(self, name: str, node: Node) -> Referent | None:
        steps = self._reader.steps
        having = [step for step in steps if name in step.fills]
        if not having and ("." in name or self._reader.labels.get(name)):
            return self._links.find(name, node)
        if len({origin(steps, Slot(step.index, name)) for step in having}) == 1:
            first = having[0]
            return Referent((first.index,), name, many=first.loops > 0, certain=first.certain)
        if having:
            node.error(
                "ambiguous-variable",
                f'several steps have "{name}"; give one a mapping_id, and write ${{label.{name}}}',
            )
        elif self._reader.complete:
            known = [*self._links.names, *(argument for step in steps for argument in step.fills)]
            node.error(
                "unknown-variable", f'no step fills an argument "{name}"{suggest(name, known)}'
            )
        return None

    def require(self, names: Iterable[str], node: Node, needed_by: str) -> None:
        for name in sorted(self.names.keys() & names):
            self._links.require(self.names[name], node, needed_by)

    def check_wordings(self, wordings: Sequence[Wording], needed_by: str) -> None:
        """Make an argument always present if every template needs it, and check the others."""
        if wordings:
            needed = frozenset.intersection(*(template.required for template, _ in wordings))
            self.require(needed, wordings[0].node, needed_by)
        for template, node in wordings:
            for name in sorted(self.names.keys() & template.variables - template.required):
                check_guard(name, self.names[name], node)

    def check_omissions(self, wordings: Sequence[Wording], *, are_goals: bool) -> None:
        """Warn of a generated value that an instruction omits, or that every goal omits."""
        steps = self._reader.steps
        shown = [shown_origins(template, steps, self.names) for template, _ in wordings]
        by_any = frozenset().union(*shown)
        for wording, own in zip(wordings[:1] if are_goals else wordings, shown, strict=False):
            omitted = [
                f'"{name}" of {steps[index].operation.name}'
                for index, name in generated_slots(steps)
                if (index, name) not in (own if steps[index].certain and not are_goals else by_any)
            ]
            if omitted:
                wording.node.warning(
                    "omitted-value",
                    f"{'every goal' if are_goals else 'the instruction'} omits the generated "
                    f"{', '.join(omitted)}, which no agent can guess; "
                    "print it, or fix its value in the step",
                )


def generated_slots(steps: Sequence[StepSpec]) -> list[Slot]:
    return [
        Slot(step.index, name)
        for step in steps
        for name, fill in step.fills.items()
        if isinstance(fill, Generated) and fill.probability
    ]


def shown_origins(
    template: Template, steps: Sequence[StepSpec], names: Mapping[str, Referent]
) -> frozenset[Slot]:
    """Where the values that a template shows, at least in part, were first drawn."""
    return frozenset(
        origin(steps, Slot(index, argument))
        for name, part in template.marks
        if name in names
        for index in names[name].steps
        for argument in steps[index].fills
        if argument == names[name].argument
        or (names[name].argument is None and part in (WHOLE, ITEM, item_field(argument)))
    )
