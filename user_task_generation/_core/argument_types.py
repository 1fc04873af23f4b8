"""Refusing an argument of the wrong type at the public API, with a word on what to pass."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cache, wraps
from types import NoneType, UnionType
from typing import Literal, NamedTuple, ParamSpec, TypeVar, Union, get_args, get_origin

from .problems import TaskgenError
from .task import Task

P = ParamSpec("P")
R = TypeVar("R")


class WrongTypeError(TaskgenError, TypeError):
    pass


class _Kind(NamedTuple):
    name: str
    fits: Callable[[object], bool]
    advice: str = ""


def _is_text(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_number(value: object) -> bool:
    # By its method, so that NumPy's numbers and fractions count.
    return hasattr(value, "__float__")


def _is_number_or_its_text(value: object) -> bool:
    return _is_number(value) or (isinstance(value, str) and bool(re.fullmatch(r"[\d.]+", value)))


def _are_tasks(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(one, Task) for one in value)
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


# τ-bench names a user strategy by a member of its own Enum.
_TEXT = _Kind("text", lambda value: _is_text(value) or isinstance(value, Enum))
_MODEL = _Kind("a model", lambda value: hasattr(value, "chat"), "call load_model(name) first")
_KINDS: dict[object, _Kind] = {
    NoneType: _Kind("None", lambda value: value is None),
    int: _Kind("a whole number", _is_number),
    float: _Kind("a number", _is_number_or_its_text),
    str: _TEXT,
    Literal: _TEXT,
    os.PathLike: _Kind("a path", _is_text),
    Callable: _Kind("a function", callable),
    Mapping: _Kind("a dict", lambda value: isinstance(value, Mapping)),
    Iterable[str]: _Kind("a list of names", lambda value: isinstance(value, Iterable)),
    Iterable[Task]: _Kind("Task records", _are_tasks, "call read_tasks(path) or generate(app)"),
}


def checks_types(function: Callable[P, R]) -> Callable[P, R]:
    """Check each argument against its annotation, if all of that is known here.

    The others are left to the function. So is `seed`, which may be anything that can be hashed.
    """

    @cache
    def expected() -> tuple[inspect.Signature, dict[str, list[_Kind]]]:
        signature = inspect.signature(function)
        kinds = {name: _kinds(one.annotation) for name, one in signature.parameters.items()}
        return signature, kinds | {"seed": []}

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        signature, kinds = expected()
        title = function.__qualname__.removesuffix(".__init__")
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError:
            given = {}  # The call below fails in Python's own words.
        for name, value in given.items():
            many = signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
            for one in value if many else [value]:
                if kinds[name] and not any(kind.fits(one) for kind in kinds[name]):
                    raise WrongTypeError(_message(title, name, kinds[name], one, many=many))
        return function(*args, **kwargs)

    return checked


def name_of(function: object, decorator: str) -> str:
    """The name under which a decorator registers a function."""
    name = getattr(function, "__name__", None)
    if not callable(function) or not isinstance(name, str):
        raise WrongTypeError(
            f"{decorator} takes a function, and uses its name; "
            f"write @{decorator} above a def, with no brackets"
        )
    return name


def _kinds(annotation: object) -> list[_Kind]:
    """What an annotation allows, or nothing if any part of it is unknown."""
    if isinstance(annotation, str):
        return [_MODEL, _KINDS[NoneType]] if annotation == "ChatModel | None" else []
    is_union = get_origin(annotation) in (Union, UnionType)
    found = [_kind(one) for one in (get_args(annotation) if is_union else [annotation])]
    return [kind for kind in found if kind] if all(found) else []


def _kind(member: object) -> _Kind | None:
    # These two are known by name, since they belong to higher layers.
    if isinstance(member, type) and member.__name__ == "App":
        return _Kind("an App", lambda value: isinstance(value, member), "call load_app(name) first")
    if isinstance(member, type) and member.__name__ == "ChatModel":
        return _MODEL
    if isinstance(member, type) and member.__name__ == "datetime":
        return _Kind("a datetime", lambda value: isinstance(value, member))
    origin = get_origin(member)
    return _KINDS.get(member if origin in (None, Iterable) else origin)


def _message(title: str, name: str, kinds: list[_Kind], value: object, *, many: bool) -> str:
    names = [kind.name for kind in kinds if kind.name != "None"]
    if "a path" in names:
        names.remove("text")
    advice = next((kind.advice for kind in kinds if kind.advice), "")
    if _is_text(value):
        advice = re.sub(r"\((?:name|path)\)", lambda _: f"({str(value)!r})", advice)
    elif many and isinstance(value, list | tuple):
        advice = f"write {title}(*{name})"
    shown = f"{value!r:.60}" if _is_text(value) or value is None else type(value).__name__
    if isinstance(value, list | tuple) and value:
        shown += f" of {type(value[0]).__name__}"
    wanted = " or ".join(dict.fromkeys(names))
    return f'"{name}" of {title}() must be {wanted}, not {shown}' + (advice and f"; {advice}")
