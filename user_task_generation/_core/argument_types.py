"""Saying which argument of a public function had the wrong type, and what to pass."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from numbers import Integral, Number
from types import UnionType
from typing import Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from .problems import TaskgenError

P = ParamSpec("P")
R = TypeVar("R")

# By the type's name, since some of these belong to higher layers.
_WANTED = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "PathLike": "a path",
    "datetime": "a datetime",
    "Callable": "a function",
    "Mapping": "a dict",
    "Iterable": "a list",
    "App": "an App",
    "ChatModel": "a model",
    "Task": "Task records",
}
_ADVICE = {
    "App": "call load_app(name) first",
    "ChatModel": "call load_model(name) first",
    "Task": "call read_tasks(path) or generate(app)",
}
_ANY_OF_ITS_KIND: dict[type, type] = {int: Integral, float: Number}


class WrongTypeError(TaskgenError, TypeError):
    pass


def explains_types(function: Callable[P, R]) -> Callable[P, R]:
    """If a call fails on a type, name the argument that doesn't fit its annotation.

    Nothing is checked beforehand, so a call that works is never refused: `on_progress=False`.
    """

    @wraps(function)
    def explained(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except TaskgenError:
            raise
        except (TypeError, AttributeError) as error:
            if misfit := _misfit(function, args, kwargs):
                raise misfit from error
            raise

    return explained


def wrong_type(title: str, name: str, wanted: list[str], value: object) -> WrongTypeError:
    """`wanted` has the names of the types that the argument `name` of `title` may have."""
    kinds = [one for one in wanted if one in _WANTED and (one != "str" or "PathLike" not in wanted)]
    advice = "".join(f"; {_ADVICE[one]}" for one in kinds if one in _ADVICE)
    shown = "None" if value is None else type(value).__name__
    if isinstance(value, str | os.PathLike):
        shown = f"{os.fspath(value)!r:.60}"
        advice = re.sub(r"\((?:name|path)\)", lambda _: f"({os.fspath(value)!r})", advice)
    elif isinstance(value, list | tuple) and value:
        shown += f" of {type(value[0]).__name__}"
    allowed = " or ".join(dict.fromkeys(_WANTED[one] for one in kinds))
    return WrongTypeError(f'"{name}" of {title}() must be {allowed}, not {shown}{advice}')


def name_of(function: object, decorator: str) -> str:
    """The name under which a decorator registers a function."""
    name = getattr(function, "__name__", None)
    if not isinstance(name, str):
        raise WrongTypeError(
            f"{decorator} takes a function, and uses its name; "
            f"write @{decorator} above a def, with no brackets"
        )
    return name


def _misfit(
    function: Callable[..., object], args: tuple[object, ...], kwargs: Mapping[str, object]
) -> WrongTypeError | None:
    signature = inspect.signature(function)
    title = function.__qualname__.removesuffix(".__init__")
    try:
        given = signature.bind(*args, **kwargs).arguments
    except TypeError:
        return None
    # False and None often just turn something off, so they are the last to be blamed.
    for name, value in sorted(given.items(), key=lambda one: one[1] is None or one[1] is False):
        parameter = signature.parameters[name]
        wanted = _types(parameter.annotation)
        names = [getattr(one, "__name__", "") for one in wanted]
        if name == "seed" or not set(names) <= {*_WANTED, "NoneType"}:
            continue
        many = parameter.kind is parameter.VAR_POSITIONAL
        for one in value if many else [value]:
            if not any(_fits(one, kind) for kind in wanted):
                error = wrong_type(title, name, names, one)
                is_list = many and isinstance(one, list | tuple)
                return WrongTypeError(f"{error}; write {title}(*{name})") if is_list else error
    return None


def _types(annotation: object) -> list[type]:
    """The classes in an annotation, without their parameters. `Iterable[Task]` gives `Task`."""
    origin, inside = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return [kind for member in inside for kind in _types(member)]
    if origin is Iterable and getattr(inside[0], "__name__", "") == "Task":
        return [inside[0]]
    kind = str if origin is Literal else origin or annotation
    return [kind if isinstance(kind, type) else object]


def _fits(value: object, kind: type) -> bool:
    if kind.__name__ == "ChatModel":
        return hasattr(value, "chat")
    if kind.__name__ == "Task":
        if isinstance(value, list | tuple):
            return all(isinstance(one, kind) for one in value)
        return isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return isinstance(value, _ANY_OF_ITS_KIND.get(kind, kind))
