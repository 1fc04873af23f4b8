"""Tying a generator, built-in or a user's, to the parameters that an asset gives it."""

import copy
import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import get_origin

import msgspec

from .._core.problems import TaskgenError, suggest
from .._core.task import Json
from .._files.json_syntax import JsonFault, decode
from ._builtin import Builtin, Draw, ParameterError
from ._context import Context, pinned
from ._files import AssetFiles
from ._registry import Generator

_REMEMBERED = 1024
_RETURNS = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array"}


class GeneratorFailure(TaskgenError):
    """A user's generator raised, or returned something that is not JSON."""


class Binding:
    """A generator with its fixed parameters. Those named in `varying` come with each draw.

    Raises ParameterError. `parameter_faults` must have found nothing first.
    """

    def __init__(
        self,
        name: str,
        generator: Generator,
        fixed: Mapping[str, Json],
        files: AssetFiles,
        varying: Collection[str] = (),
    ) -> None:
        self.name, self._generator, self._files = name, generator, files
        self.parameters = {key: self._checked(key, value) for key, value in fixed.items()}
        self._prepared: dict[bytes, Draw] = {}
        self.draw: Draw | None = None if varying else self._prepare(self.parameters)
        self.types = (
            generator.types(self.parameters, varying)
            if isinstance(generator, Builtin)
            else _annotated_type(generator)
        )

    def with_parameters(self, varying: Mapping[str, Json]) -> Draw:
        """The draw for these values of the varying parameters. Raises ParameterError."""
        key = msgspec.json.encode(varying)
        draw = self._prepared.get(key)
        if draw is None:
            if len(self._prepared) == _REMEMBERED:
                self._prepared.clear()
            checked = {name: self._checked(name, value) for name, value in varying.items()}
            draw = self._prepared[key] = self._prepare(self.parameters | checked)
        return draw

    def _checked(self, name: str, value: Json) -> Json:
        return self._generator.check(name, value) if isinstance(self._generator, Builtin) else value

    def _prepare(self, parameters: dict[str, Json]) -> Draw:
        if isinstance(self._generator, Builtin):
            return self._generator.prepare(parameters, self._files)
        return _users_draw(self.name, self._generator, parameters)


@cache
def parameters_of(generator: Generator) -> Mapping[str, inspect.Parameter]:
    """What an asset may pass to a generator, `**more` included."""
    declared = inspect.signature(generator).parameters
    return {
        name: parameter
        for name, parameter in declared.items()
        if name != "context" and parameter.kind is not parameter.VAR_POSITIONAL
    }


def parameter_faults(
    name: str, generator: Generator, fixed: Mapping[str, Json], varying: Collection[str] = ()
) -> Iterator[tuple[str, ParameterError]]:
    """Each unknown, missing or mistyped parameter, with its problem code."""
    declared = parameters_of(generator)
    named = {key: one for key, one in declared.items() if one.kind is not one.VAR_KEYWORD}
    for key in [*fixed, *varying]:
        if key not in named and len(named) == len(declared):
            message = f'{name} has no parameter "{key}"{suggest(key, named)}'
            yield "unknown-parameter", ParameterError(message, key)
        elif key in fixed and isinstance(generator, Builtin):
            try:
                generator.check(key, fixed[key])
            except ParameterError as error:
                yield "bad-parameter", error
    for key, parameter in named.items():
        if parameter.default is parameter.empty and key not in fixed and key not in varying:
            yield "missing-parameter", ParameterError(f'{name} needs the parameter "{key}"; add it')


def _annotated_type(generator: Generator) -> frozenset[str] | None:
    returned = inspect.signature(generator).return_annotation
    for kind, name in _RETURNS.items():
        if (get_origin(returned) or returned) in (kind, kind.__name__):
            return frozenset([name])
    return None


def _users_draw(name: str, function: Callable[..., Json], parameters: dict[str, Json]) -> Draw:
    wants_context = "context" in inspect.signature(function).parameters

    def draw(context: Context) -> Json:
        keywords = copy.deepcopy(parameters)
        if wants_context:
            keywords["context"] = context
        try:
            with pinned(context):
                value = function(**keywords)
        except Exception as error:
            raise GeneratorFailure(f"the generator {name} raised {error!r}") from error
        return _as_json(name, value)

    return draw


def _as_json(name: str, value: object) -> Json:
    import json

    try:
        return decode(json.dumps(value))
    except (TypeError, ValueError, RecursionError, JsonFault) as error:
        raise GeneratorFailure(
            f"the generator {name} returned {value!r:.80}, which JSON can't hold; "
            "return text, a finite number, a boolean, a list or a dict"
        ) from error
