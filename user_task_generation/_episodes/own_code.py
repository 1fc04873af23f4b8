"""Finding a user's own agent or app, and checking its shape."""

import inspect
import sys
from collections.abc import Sequence
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from .._core.problems import TaskgenError, suggest
from .errors import describe


def import_own(reference: str, what: str, choices: Sequence[str] = ()) -> Any:
    """What `package.module:name` names, looked for from the working directory first."""
    module, _, name = reference.strip().rpartition(":")
    if module.endswith(".py"):
        mend = f"{Path(module).stem}:{name}"
        raise TaskgenError(f'"{reference}" is no {what}; in its folder, name it as {mend}')
    if not all(part.isidentifier() for part in f"{module}.{name}".split(".")):
        near = f", or a built-in one{suggest(reference, choices)}" if choices else ""
        raise TaskgenError(f'"{reference}" is no {what}; write package.module:name{near}')
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    try:
        found = import_module(module)
    except (Exception, SystemExit) as error:
        raise TaskgenError(f"can't import the {what} {reference}: {describe(error)}") from error
    try:
        return reduce(getattr, name.split("."), found)
    except AttributeError:
        own = [key for key, one in vars(found).items() if inspect.getmodule(one) is found]
        raise TaskgenError(f'{module} has no "{name}"{suggest(name, own)}') from None


def check_shape(own: Any, what: str, method: str, call: str, *, made_with: str = "") -> None:
    """Refuse now what would fail in every conversation. `call` names the method's parameters."""
    if isinstance(own, type):
        fits = hasattr(own, method) and _takes(own, made_with)
    else:
        fits = _takes(getattr(own, method, own), call)
    if not fits:
        raise TaskgenError(
            f"the {what} {name_of(own)} must be a function of ({call}), "
            f"or a class made with ({made_with}) that has a method {method}({call})"
        )


def _takes(function: Any, parameters: str) -> bool:
    try:
        inspect.signature(function).bind(*parameters.split())
    except (TypeError, ValueError):
        return False
    return True


def name_of(own: Any) -> str:
    named = own if hasattr(own, "__qualname__") else type(own)
    return f"{named.__module__}:{named.__qualname__}"
