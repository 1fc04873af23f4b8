"""Reading the compositions of an app that holds data."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TypeAlias

from .._core.problems import suggest
from .._files.node import Node
from .._templates.limits import TemplateError
from .._templates.typed_template import TypedTemplate
from ..argument_value_generator._files import AssetFiles
from .app_language import wording_language
from .composition_model import (
    AnyOrder,
    Branch,
    BranchItem,
    Composition,
    ForEach,
    Generated,
    IfElse,
    Link,
    Mapped,
    OneOf,
    StepSpec,
)
from .data_model import DataModel
from .expression_checks import ExpressionChecker, check_expression
from .groups import read_body
from .model import Operation
from .operations import has_errors_since
from .scenario_model import (
    ANSWER,
    INTRODUCTIONS,
    RESULTS,
    PlacedTemplate,
    Scenario,
    ValuePick,
    sources_of,
)
from .scenarios import ScenarioReader, check_computed
from .shapes import Shape, item_of, merge_all
from .statement_checks import unpacked
from .statements import read_expression
from .steps import StepReader

# Makes the reader of a composition's steps, given the names that its expressions may use.
NewStepReader: TypeAlias = Callable[[Node, Collection[str]], StepReader]
_Shapes: TypeAlias = Mapping[str, Shape | None]

# The keys that only one of the two kinds of app has.
_KEYS_WITH_DATA = ("scenario", "closing", "closing_if_refused", "questions")
_KEYS_WITHOUT_DATA = ("instruction", "setup", "evaluator")
_KEYS_OF_A_REQUEST = ("answer", "refuse_if", "closing", "closing_if_refused")


class DataCompositionReader:
    """Reads a file's introductions at once, and then each composition as it is asked to."""

    def __init__(
        self, root: Node, data: DataModel, new_reader: NewStepReader, files: AssetFiles
    ) -> None:
        self._data, self._new_reader, self._files = data, new_reader, files
        self._given: dict[str, Shape | None] = {}
        self._labels: list[str] = []
        self._introductions: tuple[Composition, ...] = ()
        listed = root.each(INTRODUCTIONS) if isinstance(root.value, dict) else []
        read = [self._read(f"{INTRODUCTIONS}.{node.key}", node) for node in listed]
        for node in listed:
            _refuse_keys(node, _KEYS_OF_A_REQUEST, "an introduction only says who the user is")
        if read:
            # A composition can count on only what every introduction gives.
            self._introductions = tuple(composition for composition, _ in read)
            shared = [name for name in read[0][1] if all(name in own for _, own in read)]
            self._given = {name: merge_all(own[name] for _, own in read) for name in shared}
            labels = [_labels(one.steps) for one in self._introductions]
            self._labels = [one for one in labels[0] if all(one in each for each in labels)]

    def read(self, name: str, node: Node) -> Composition:
        return self._read(name, node)[0]

    def _read(self, name: str, node: Node) -> tuple[Composition, _Shapes]:
        """The composition, and the shapes of the names that its scenario binds."""
        reported = len(node.document.problems)
        _refuse_keys(node, _KEYS_WITHOUT_DATA, "an app that holds data words its tasks by goals")
        scenario = ScenarioReader(
            node.each("scenario"), self._data.shapes, self._given, self._files
        )
        shapes = scenario.shapes
        reader = self._new_reader(node, [*shapes, RESULTS])
        body = read_body(node, reader)
        labels = dict.fromkeys([*self._labels, *_labels(reader.steps)])
        after = {**shapes, RESULTS: Shape("object", fields=labels) if reader.complete else None}
        links = list(_checked_links(body, after))
        answer, refuse_if = (
            reader.links.expression(one) if (one := node.child(key)) else None
            for key in (ANSWER, "refuse_if")
        )
        for link, names in ((answer, after), (refuse_if, shapes)):
            if link:
                _check_link(link, names)
        if refuse_if and refuse_if.referents:
            refuse_if.node.error("bad-reference", "it is decided before any step; use the scenario")
        where = tuple(filter(None, map(read_expression, node.each("where"))))
        for condition in where:
            check_expression(condition, shapes)

        deciding = filter(None, [*links, answer, refuse_if])
        used = frozenset().union(*(one.expression.variables for one in deciding))
        picks = {one.name: one for one in scenario.statements if isinstance(one, ValuePick)}
        needed = sources_of(used, scenario.sources).intersection(picks)
        goals = _templates(node.each("goals"), shapes)
        if not node.value.get("goals"):
            node.error(
                "missing-key", 'it needs "goals": the request, as a user would word it', key=True
            )
        elif len(goals) == len(node.each("goals")):
            _check_printed([picks[one] for one in sorted(needed)], goals, scenario.sources)
        if not reader.steps and reader.complete and not (answer or refuse_if):
            node.error("empty-steps", 'with no steps, it needs "answer" or "refuse_if"', key=True)
        read = Scenario(
            statements=scenario.statements,
            sources=scenario.sources,
            used=used,
            needed=needed,
            where=where,
            goals=goals,
            closings=_templates(node.each("closing"), {**after, ANSWER: None}),
            refusal_closings=_templates(node.each("closing_if_refused"), shapes),
            questions=_questions(node, scenario.sources, shapes),
            introductions=self._introductions,
        )
        parts: list[Operation | Composition | DataModel] = [
            *(step.operation for step in reader.steps),
            *self._introductions,
            self._data,
        ]
        faultless = not any(at[: len(node.at)] == node.at for at in node.faulty)
        composition = Composition(
            id=name,
            steps=tuple(reader.steps),
            body=body,
            wordings=(),
            goals=(),
            names={},
            weight=node.get("weight", 1),
            where=(),
            answer=answer,
            refuse_if=refuse_if,
            setup=(),
            evaluator=None,
            sound=faultless
            and reader.complete
            and all(part.sound for part in parts)
            and not has_errors_since(node, reported),
            node=node,
            scenario=read,
        )
        return composition, {name: shapes.get(name) for name in scenario.sources}


def check_introductions(root: Node) -> bool:
    """False if they are misspelt or no list, which would make every use of their names an error."""
    for key, value in root.value.items() if isinstance(root.value, dict) else ():
        if key == INTRODUCTIONS and not isinstance(value, list):
            return False
        if (
            key != INTRODUCTIONS
            and isinstance(value, list)
            and key.lower().strip("$s") == "introduction"
        ):
            message = f'did you mean "{INTRODUCTIONS}"?'
            root.document.error((*root.at, key), "bad-name", message, key=True)
            return False
    return True


def check_needs_no_data(node: Node) -> None:
    """For a member of the composition file of an app that holds none."""
    why = "the app holds no data; `taskgen init APP --with-data` writes one that does"
    if node.key == INTRODUCTIONS:
        node.error("misplaced-key", f'"{INTRODUCTIONS}" has no use here: {why}', key=True)
    else:
        # Releases without scenarios ignored these keys, and their files still load.
        for key in filter(node.child, _KEYS_WITH_DATA):
            node.member(key).warning("misplaced-key", f'"{key}" has no use here: {why}', key=True)


def _refuse_keys(node: Node, keys: Collection[str], why: str) -> None:
    for key in keys:
        if node.child(key):
            node.member(key).error("misplaced-key", f'"{key}" has no use here: {why}', key=True)


def _labels(steps: Collection[StepSpec]) -> list[str]:
    return [step.label for step in steps if step.label is not None]


def _templates(nodes: list[Node], shapes: _Shapes) -> tuple[PlacedTemplate, ...]:
    templates = []
    for node in nodes:
        try:
            template = TypedTemplate(node.value, language=wording_language(node))
        except TemplateError as error:
            node.error(error.code, str(error))
            continue
        for expression, own in template.expressions():
            ExpressionChecker({**shapes, **dict.fromkeys(own)}, node).shape(expression.tree)
        templates.append(PlacedTemplate(template, node))
    return tuple(templates)


def _questions(
    composition: Node, own: Collection[str], shapes: _Shapes
) -> dict[str, tuple[PlacedTemplate, ...]]:
    questions = {}
    for node in composition.each("questions"):
        if node.key not in own:
            message = f'the scenario gives no "{node.key}"{suggest(node.key, own)}'
            node.error("unknown-variable", message, key=True)
        # The agent that asks does not know the value.
        known = {name: shape for name, shape in shapes.items() if name != node.key}
        questions[node.key] = _templates(list(node.children()), known)
    return questions


def _check_printed(
    picks: list[ValuePick], goals: tuple[PlacedTemplate, ...], sources: dict[str, frozenset[str]]
) -> None:
    printed = [sources_of(goal.template.variables, sources) for goal in goals]
    for pick in picks:
        if not any(pick.name in names for names in printed):
            pick.node.error(
                "unprinted-value",
                f'the outcome depends on "{pick.name}" and no goal prints it, so no agent could '
                "know it; print it, or give the step a fixed value",
            )
    wanted = {pick.name for pick in picks}
    if wanted <= frozenset().union(*printed) and not any(wanted <= names for names in printed):
        message = f"no goal prints all of {', '.join(sorted(wanted))}; add one that does"
        goals[0].node.error("unprinted-value", message)


def _check_link(link: Link, shapes: _Shapes) -> Shape | None:
    return check_computed(link.expression, link.node, {**shapes, **dict.fromkeys(link.referents)})


def _checked_links(part: Branch | BranchItem, shapes: _Shapes) -> Iterator[Link]:
    """Each expression in the steps, once its fields have been checked."""
    match part:
        case Branch():
            for item in part.items:
                yield from _checked_links(item, shapes)
        case StepSpec():
            _refuse_generated(part)
            for fill in part.fills.values():
                if isinstance(fill, Mapped):
                    _check_link(fill.link, shapes)
                    yield fill.link
        case ForEach():
            each = item_of(_check_link(part.items, shapes))
            yield part.items
            yield from _checked_links(part.body, {**shapes, **unpacked(part.names, each)})
        case IfElse():
            _check_link(part.condition, shapes)
            yield part.condition
            for branch in (part.body, part.otherwise):
                yield from _checked_links(branch, shapes)
        case AnyOrder():
            yield from _checked_links(part.body, shapes)
        case _:
            for branch in part.branches if isinstance(part, OneOf) else [part.body]:
                yield from _checked_links(branch, shapes)
                if _writes(branch):
                    message = "chance can't decide a write, since the goal would not tell of it"
                    part.node.error("bad-group", f'{message}; pick in the scenario, and use "if"')


def _writes(part: Branch | BranchItem) -> bool:
    match part:
        case StepSpec():
            return not part.operation.read_only
        case Branch():
            return any(map(_writes, part.items))
        case OneOf():
            return any(map(_writes, part.branches))
        case IfElse():
            return _writes(part.body) or _writes(part.otherwise)
    return _writes(part.body)


def _refuse_generated(step: StepSpec) -> None:
    """A value that a step drew for itself would be in no goal."""
    for name, fill in list(step.fills.items()):
        if isinstance(fill, Generated):
            del step.fills[name]
            if not step.operation.arguments[name].optional:
                step.node.error(
                    "unfilled-argument",
                    f'nothing fills "{name}" of {step.operation.name}; in an app that holds data, '
                    'draw it with a "pick" in the scenario, and map it here',
                )
