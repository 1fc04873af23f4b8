"""What one task draws: its parameters, its inputs and its versions of the function."""

from collections.abc import Mapping

from .._catalog.model import ValueSource
from .._core.seeding import stream
from .._core.task import Json
from .._templates.context import RenderContext
from .._templates.limits import TemplateError
from ..argument_value_generator import Context
from ..argument_value_generator._binding import GeneratorFailure
from ..argument_value_generator._builtin import ParameterError
from .model import Family, FixedInput, Program, SourcePosition


class CodeDraft:
    """One task's random choices. The ticket and the tests use separate random streams.

    Raises InvalidFileError. Generators share state, so only one thread may draw at a time.
    """

    def __init__(self, family: Family, seed: int, number: int) -> None:
        self.family = family
        self._name = (seed, "code", family.name, number)
        self.parameters = _fill(family.parameters, {}, self._context("parameters"))
        self.values = {**self.parameters, "function": family.function}

    def render_context(self, *part: str | int) -> RenderContext:
        return RenderContext(random=stream(*self._name, "wording", *part))

    def rows(self, part: str | int) -> list[dict[str, Json]]:
        family, context = self.family, self._context("table", part)
        count = context.random.randint(family.min_rows, family.max_rows)
        return [_fill(family.columns, self.parameters, context) for _ in range(count)]

    def input_of(self, rows: list[dict[str, Json]], part: str | int) -> Json:
        """The function's argument: the rows, or the text that the family makes of them."""
        text = self.family.input_text
        return (
            text.render({**self.values, "rows": rows}, self.render_context(part)) if text else rows
        )

    def case(self, case: FixedInput) -> Json:
        try:
            return case.template.render(self.values, self.render_context("case"))
        except TemplateError as error:
            raise SourcePosition.of(case.node).fault(error.code, str(error)) from None

    def code(self, program: Program) -> str:
        return program.text.render(self.values, self.render_context("code")).strip("\n") + "\n"

    def applies(self, program: Program) -> bool:
        for condition, node in program.when:
            try:
                if not condition.holds(self.values, RenderContext()):
                    return False
            except TemplateError as error:
                raise SourcePosition.of(node).fault(error.code, str(error)) from None
        return True

    def _context(self, *part: str | int) -> Context:
        return Context(random=stream(*self._name, *part))


def _fill(
    sources: Mapping[str, ValueSource], outer: Mapping[str, Json], context: Context
) -> dict[str, Json]:
    values = context.values = dict(outer)
    for name, source in sources.items():
        assert source.binding is not None
        try:
            draw = source.binding.draw or source.binding.with_parameters(
                {
                    key: expression.evaluate([values[one] for _, one in expression.references])
                    for key, expression in source.varying.items()
                }
            )
            values[name] = draw(context)
        except (ParameterError, TemplateError, GeneratorFailure) as error:
            raise SourcePosition.of(source.node).fault("generator-failed", str(error)) from None
    return {name: values[name] for name in sources}
