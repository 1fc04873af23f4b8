"""How a built-in generator is declared.

A built-in is a function that takes its parameters, checks them, does all the work that needs no
randomness, and returns a `Draw`. Validation and generation share that one step, so a parameter
that can't be met is found before a run, and a draw costs only its random part.
"""

import inspect
import random
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args, get_origin

import msgspec

from .._core.problems import TaskgenError, suggest
from .._core.task import Json
from ._context import Context

if TYPE_CHECKING:
    from ._files import AssetFiles

Draw: TypeAlias = Callable[[Context], Json]
# A JSON type's name, or a function from some of the parameters to the names (None: any type).
Yields: TypeAlias = str | Callable[..., Iterable[str] | None]


class ParameterError(TaskgenError):
    """A generator can't meet its parameters. `parameter` is the one to point at, if any."""

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter


class Builtin:
    """A built-in generator. Calling it draws one value, as calling a user's generator does.

    A `prepare` function that declares `files` gets the asset's `AssetFiles`. One that declares
    `**more` takes any further parameter. Annotations are checked before it is called.
    """

    def __init__(self, prepare: Callable[..., Draw], yields: Yields) -> None:
        self._prepare, self._yields = prepare, yields
        declared = dict(inspect.signature(prepare).parameters)
        self._wants_files = declared.pop("files", None) is not None
        self._declared = declared
        self.__signature__ = inspect.Signature(list(declared.values()))
        self.__name__, self.__doc__ = prepare.__name__, prepare.__doc__

    def __call__(self, *args: Json, context: Context | None = None, **parameters: Json) -> Json:
        from ._files import AssetFiles

        parameters.pop("seed", None)
        named = dict(zip(self._declared, args, strict=False)) | parameters
        checked = {name: self.check(name, value) for name, value in named.items()}
        draw = self.prepare(checked, AssetFiles())
        return draw(context or Context(random=random.Random(random.getrandbits(64))))

    def check(self, name: str, value: Json) -> Json:
        """A parameter's value as its annotation asks for it. Raises ParameterError."""
        if name not in self._declared:
            return value
        annotation, default = self._declared[name].annotation, self._declared[name].default
        if value is None and default is not inspect.Parameter.empty:
            return default
        if isinstance(value, str) and _wants_list(annotation):
            value = [value]
        choices = choices_in(annotation)
        if choices and isinstance(value, str | list):
            value = _matched(value, choices, name)
        try:
            return msgspec.convert(value, annotation)
        except msgspec.ValidationError as error:
            # A division in a mapping gives 5.0 where 5 is meant.
            if isinstance(value, float) and value.is_integer():
                return self.check(name, int(value))
            reason = str(error).replace("`", "")
            raise ParameterError(f'"{name}" can\'t be {value!r:.40}: {reason}', name) from None

    def prepare(self, checked: Mapping[str, Json], files: "AssetFiles") -> Draw:
        """Raises ParameterError."""
        if self._wants_files:
            return self._prepare(files=files, **checked)
        return self._prepare(**checked)

    def types(self, checked: Mapping[str, Json], varying: Iterable[str]) -> frozenset[str] | None:
        """The JSON types of the values, or None if they could be any."""
        if isinstance(self._yields, str):
            return frozenset([self._yields])
        needed = inspect.signature(self._yields).parameters
        if not needed.keys().isdisjoint(varying):
            return None
        names = self._yields(*(checked.get(name, self._declared[name].default) for name in needed))
        return None if names is None else frozenset(names)


def builtin(*, yields: Yields) -> Callable[[Callable[..., Draw]], Builtin]:
    return lambda prepare: Builtin(prepare, yields)


def check_order(low_name: str, low: float, high_name: str, high: float) -> None:
    if low > high:
        raise ParameterError(f"{low_name} {low} is above {high_name} {high}; swap them", low_name)


class DefaultBound(int):
    """A parameter's default bound, which is ignored if it conflicts with a given parameter."""


def bounds(low_name: str, low: int, high_name: str, high: int) -> tuple[int, int]:
    if isinstance(low, DefaultBound):
        low = min(low, high)
    elif isinstance(high, DefaultBound):
        high = max(low, high)
    check_order(low_name, low, high_name, high)
    return int(low), int(high)


def _wants_list(annotation: object) -> bool:
    return get_origin(annotation) is list or any(map(_wants_list, get_args(annotation)))


def choices_in(annotation: object) -> list[str]:
    """The allowed strings of each `Literal` in an annotation."""
    if get_origin(annotation) is Literal:
        return [choice for choice in get_args(annotation) if isinstance(choice, str)]
    return [choice for inner in get_args(annotation) for choice in choices_in(inner)]


def _matched(value: Json, choices: list[str], name: str) -> Json:
    if isinstance(value, list):
        return [_matched(item, choices, name) for item in value]
    if not isinstance(value, str):
        return value
    for choice in choices:
        if choice.lower() == value.strip().lower():
            return choice
    raise ParameterError(f'"{name}" can\'t be "{value}"{suggest(value, choices)}', name)
