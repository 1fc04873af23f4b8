"""The Jinja environment: strict, sandboxed, and counted against the limits."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import StrictUndefined, pass_context
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

from .._core.task import Json
from .context import RenderContext
from .filters import FILTERS, Filter
from .limits import TemplateError, too_much
from .stated import ITEM
from .wording import word

# No template can spell a name with a dollar sign.
RENDER_CONTEXT = "$context"

# Jinja's own filters that can't make much out of little.
_JINJA_FILTERS = (
    "abs count d default dictsort first float int items last length list map max min reject "
    "rejectattr reverse select selectattr sort sum unique"
).split()
_METHODS = frozenset(
    ["endswith", "get", "items", "keys", "lower", "split", "startswith", "strip", "upper", "values"]
)
_LOOP_FACTS = frozenset(["first", "index", "index0", "last", "length", "revindex", "revindex0"])
FILTER_NAMES = sorted([*_JINJA_FILTERS, *FILTERS])


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["+", "*", "**", "%"])

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        return attr in (_LOOP_FACTS if isinstance(obj, LoopContext) else _METHODS)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A key called "items" is the user's, not the dict's method.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call_binop(self, jinja_context: Context, operator: str, left: Any, right: Any) -> Any:
        context: RenderContext = jinja_context[RENDER_CONTEXT]
        if operator == "%" and isinstance(left, str):
            raise TemplateError("% does not format text here; use the decimals filter, or ~")
        if operator == "**" and abs(right) > 100:
            raise too_much("it raises to a power above 100")
        if operator == "*":
            for repeated, times in ((left, right), (right, left)):
                if isinstance(repeated, str | list | tuple) and isinstance(times, int):
                    context.spend(max(0, len(repeated) * times))
        return context.bounded(super().call_binop(jinja_context, operator, left, right))


def _with_context(function: Filter) -> Callable[..., Json]:
    @pass_context
    def apply(jinja_context: Context, /, *args: Json, **keywords: Json) -> Json:
        return function(jinja_context[RENDER_CONTEXT], *args, **keywords)

    return apply


def _value(context: RenderContext, name: str) -> Json:
    return context.values[name] if name in context.values else StrictUndefined(name=name)


def _mark(context: RenderContext, value: Json, name: str, part: str) -> Json:
    context.marks.add((name, part + word(value) if part.startswith(ITEM) else part))
    return value


# What `instrument` weaves into a template.
_WOVEN: dict[str, Filter] = {
    "$bounded": RenderContext.bounded,
    "$chance": lambda context, odds: context.random.random() * odds < 1,
    "$mark": _mark,
    "$turn": RenderContext.turn,
    "$value": _value,
    "$word": lambda context, value: context.bounded(context.word(value)),
}
OWN_FILTERS = FILTERS | _WOVEN


@cache
def environment(document: bool) -> ImmutableSandboxedEnvironment:
    # Unoptimized, since folding constants would do a template's work while compiling it.
    sandbox = _Sandbox(
        undefined=StrictUndefined,
        optimized=False,
        trim_blocks=document,
        lstrip_blocks=document,
        keep_trailing_newline=True,
    )
    sandbox.globals = {}
    sandbox.filters = {name: sandbox.filters[name] for name in _JINJA_FILTERS} | {
        name: _with_context(function) for name, function in OWN_FILTERS.items()
    }
    return sandbox
