"""Checking a `value_func` against its generator."""

from collections.abc import Collection, Mapping

from .._core.problems import suggest
from .._core.task import Json
from .._files.node import Node
from .._files.schema_check import members
from .._templates.limits import TemplateError
from .._templates.references import SELF, ReferenceText
from ..argument_value_generator import ARGUMENT_GENERATORS
from ..argument_value_generator._binding import Binding, parameter_faults, parameters_of
from ..argument_value_generator._builtin import ParameterError
from ..argument_value_generator._files import AssetFiles
from ..argument_value_generator._plugins import find_generator
from .app_language import with_faker_locale
from .model import ValueSource


def read_source(node: Node, earlier: Collection[str], files: AssetFiles) -> ValueSource:
    """`earlier` names the arguments before this one, which `${self.x}` may refer to."""
    name, given = node.get("name", ""), members(node.get("arguments", {}))
    places = {key: node.member("arguments", key) for key in given}
    generator = find_generator(name) if node.child("name") else None
    if generator is None:
        if node.child("name"):
            message = f'there is no generator "{name}"{_generator_hint(name)}'
            node.member("name").error("unknown-generator", message)
        return ValueSource(name, {}, {}, None, node)
    if "seed" in given and "seed" not in parameters_of(generator):
        del given["seed"]
        message = "a generator's own seed is ignored; remove it, and use --seed"
        places["seed"].warning("ignored-seed", message, key=True)
    referring = [key for key, value in given.items() if _refers_to_self(value)]
    varying = {key: made for key in referring if (made := _own_expression(places[key], earlier))}
    fixed = {key: value for key, value in given.items() if key not in referring}
    fixed = with_faker_locale(node, name, fixed)
    binding = None
    if not node.is_faulty("arguments"):
        binding = bind(name, fixed, referring, files, places, node)
    return ValueSource(name, fixed, varying, binding, node)


def bind(
    name: str,
    fixed: Mapping[str, Json],
    varying: Collection[str],
    files: AssetFiles,
    places: Mapping[str, Node],
    fallback: Node,
) -> Binding | None:
    """The binding, or None once its faults are reported, each at its parameter's place."""
    generator = ARGUMENT_GENERATORS[name]
    faults = list(parameter_faults(name, generator, fixed, varying))
    if not faults:
        try:
            return Binding(name, generator, fixed, files, varying)
        except ParameterError as error:
            faults = [("impossible-parameter", error)]
    for code, fault in faults:
        node = places.get(fault.parameter or "", fallback)
        node.error(code, str(fault), key=code == "unknown-parameter" or node is fallback)
    return None


def _generator_hint(name: str) -> str:
    hint = suggest(name, ARGUMENT_GENERATORS)
    if "did you mean" in hint:
        return hint
    return "; `taskgen generators` lists them, and --plugin loads your own"


def _refers_to_self(value: Json) -> bool:
    return isinstance(value, str) and f"${{{SELF}." in value


def _own_expression(node: Node, earlier: Collection[str]) -> ReferenceText | None:
    try:
        expression = ReferenceText(node.value)
    except TemplateError as error:
        node.error(error.code, str(error))
        return None
    for reference in expression.references:
        if reference.label != SELF or reference.argument not in earlier:
            message = f"{reference} is not an earlier argument of this operation"
            node.error("unknown-reference", message + suggest(reference.argument, earlier))
            return None
    return expression
