"""A template, checked once and rendered many times."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import jinja2
from jinja2.sandbox import safe_range

from .._core.task import Json
from .branching import Pieces, branching
from .context import RenderContext
from .instrument import Instrumenter
from .language import Language
from .limits import DOCUMENT, MAX_NESTING, SENTENCE, TemplateError, too_much
from .parsing import parse_sentence
from .placeholders import to_jinja
from .sandbox import RENDER_CONTEXT, environment
from .shortcut import shortcut
from .stated import WHOLE, given_names


class Template:
    """A sentence, or with `document`, a prompt or a ticket. Raises TemplateError.

    A document may be long, takes only Jinja's own syntax, and loses the lines that hold only a tag.

    Attributes:
        variables: every name that it reads.
        required: those that it can't do without.
        only_if: for each variable, the names that have to be true for it to be read.
        shown: those that it prints or branches on, at least in part and on some path.
        marks: each of those names with each part of it that may be shown.
        always_gives: the names that it gives, if they don't depend on the values.
        quick: if it is simple enough, a bare function that renders strings and integers.
        lone: the name, if the template is nothing else.
    """

    def __init__(
        self, source: str, *, document: bool = False, language: Language | None = None
    ) -> None:
        self.source, self.language = source, language
        self._limits = DOCUMENT if document else SENTENCE
        self._environment = environment(document)
        if len(source) > self._limits.source:
            raise too_much(f"it has over {self._limits.source:,} characters")
        try:
            self._tree = (
                self._environment.parse(source) if document else parse_sentence(to_jinja(source))
            )
            self._shortcut = None if language else shortcut(self._tree)
            found = Instrumenter(self._tree)
        except jinja2.TemplateSyntaxError as error:
            line = f" on its line {error.lineno}" if "\n" in source else ""
            message = f"Jinja syntax error{line}: {error.message}"
            raise TemplateError(message, "template-syntax") from None
        except RecursionError:
            raise too_much(f"it nests over {MAX_NESTING} levels deep") from None
        except ValueError:
            raise too_much("it has a number of thousands of digits") from None
        self.variables = frozenset(found.variables)
        self.required = self.variables - found.guarded
        self.only_if = found.only_if
        self.shown = frozenset(name for name, _ in found.marks)
        self.marks = found.marks
        whole = self._shortcut and all(part == WHOLE for _, part in found.marks)
        self.always_gives = self.shown if whole else None
        self.quick = self._shortcut.quick() if self._shortcut else None
        self.lone = self._shortcut.lone if self._shortcut else None

    def render(self, values: Mapping[str, Json], context: RenderContext | None = None) -> str:
        """Raises TemplateError. Without a context, it has the default clock and a fixed seed."""
        context = context or RenderContext()
        context.begin(values, self._limits, self.language)
        try:
            if self._shortcut and self.variables <= values.keys():
                text = self._shortcut.render(values, context)
                context.marks = self.marks
                context.spend(len(text))
                return text
            return self._render_in_pieces(context)
        except TemplateError:
            raise
        except Exception as error:
            # A template is a small program, and fails in any way that Python can.
            raise TemplateError(str(error) or type(error).__name__) from error

    def say(self, values: Mapping[str, Json], context: RenderContext) -> tuple[str, frozenset[str]]:
        """The text, and the names whose values it gives."""
        text = self.render(values, context)
        return text, self.always_gives or given_names(context.marks, values)

    def normal_form(self) -> str:
        """Equal for templates that differ only in spacing or in how they spell a placeholder."""
        return " ".join(repr(self._tree).split())

    def _render_in_pieces(self, context: RenderContext) -> str:
        pieces, size = [], 0
        for piece in self._branching(context, {}) if self._branching else self._by_jinja(context):
            size += len(piece)
            if size > self._limits.value:
                context.spend(size)
            pieces.append(piece)
        return "".join(pieces)

    def _by_jinja(self, context: RenderContext) -> Iterator[str]:
        # Jinja's low-level way in, which skips copying the globals for each render.
        jinja_context = self._compiled.new_context(
            {RENDER_CONTEXT: context, "range": safe_range}, shared=True
        )
        return self._compiled.root_render_func(jinja_context)

    @cached_property
    def _branching(self) -> Pieces | None:
        return branching(self._tree)

    @cached_property
    def _compiled(self) -> jinja2.Template:
        self._tree.set_lineno(1)
        self._tree.set_environment(self._environment)
        return self._environment.from_string(self._tree)


class Condition:
    """A Jinja expression that values must satisfy. It holds if one that it needs is absent."""

    def __init__(self, source: str) -> None:
        if "{{" in source or "%}" in source:
            message = "write the expression alone, as in old != new, with no {{ }} around it"
            raise TemplateError(message, "template-syntax")
        self.source = source
        self._template = Template(f"{{% if {source} %}}y{{% endif %}}")
        self.variables = self._template.variables

    def holds(self, values: Mapping[str, Json], context: RenderContext) -> bool:
        if not self._template.required <= values.keys():
            return True
        return bool(self._template.render(values, context))
