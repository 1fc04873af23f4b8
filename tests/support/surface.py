"""The public surface, a promise on each line. As a script, it adds new lines to the snapshot."""

import dis
import inspect
from importlib import import_module
from pathlib import Path

import click
import msgspec

import user_task_generation
from user_task_generation import argument_value_generator
from user_task_generation._cli.main import taskgen
from user_task_generation._templates.expression_operators import TESTS
from user_task_generation._templates.filters import FILTERS

SNAPSHOT = Path(__file__).resolve().parents[1] / "public_surface.txt"
# Only the library makes these.
PRIVATE_CONSTRUCTORS = {
    "App",
    "Episode",
    "Grades",
    "SimulationResult",
    "TaskStream",
    "Turn",
    "User",
    "Workload",
}


def commands(command=taskgen, name="taskgen"):
    yield name, command
    if isinstance(command, click.Group):
        for inner in command.list_commands(None):
            yield from commands(command.get_command(None, inner), f"{name} {inner}")


def surface():
    lines = {f"filter {name}" for name in FILTERS} | {f"test {name}" for name in TESTS}
    modules = {"": user_task_generation, "generators.": argument_value_generator}
    for name in ("integrations.trl", "integrations.inspect"):
        modules[f"{name}."] = import_module(f"user_task_generation.{name}")
    for prefix, module in modules.items():
        for name in module.__all__:
            lines.add(prefix + name)
            member = getattr(module, name)
            if isinstance(member, type):
                lines.update(_of_a_class(prefix + name, member))
            elif callable(member):
                lines.update(_of_a_function(prefix + name, member))
    for name, command in commands():
        lines.update(_of_a_command(name, command))
    return lines


def _of_a_function(name, function):
    parameters = [
        one for one in inspect.signature(function).parameters.values() if one.name != "self"
    ]
    for position, one in enumerate(parameters):
        place = "keyword" if one.kind in (one.KEYWORD_ONLY, one.VAR_KEYWORD) else position
        yield f"{name}({place}: {one.replace(annotation=one.empty, kind=one.kind)})"


def _of_a_class(name, kind):
    if issubclass(kind, msgspec.Struct):
        yield from _of_a_function(name, kind)
        return
    yield from (
        f"{name} is a {base.__name__}" for base in kind.__bases__ if issubclass(base, Exception)
    )
    for key, member in vars(kind).items():
        if key == "__init__" and member.__module__ != "typing":
            stored = [
                one.argval
                for one in dis.get_instructions(inspect.unwrap(member))
                if one.opname == "STORE_ATTR"
            ]
            yield from (f"{name}.{one}" for one in stored if not one.startswith("_"))
            if name not in PRIVATE_CONSTRUCTORS:
                yield from _of_a_function(name, member)
        elif not key.startswith("_") or key == "__iter__":
            yield f"{name}.{key}"
            if inspect.isfunction(member):
                yield from _of_a_function(f"{name}.{key}", member)


def _of_a_command(name, command):
    yield name
    for position, one in enumerate(command.params):
        if isinstance(one, click.Argument):
            before = sum(isinstance(other, click.Argument) for other in command.params[:position])
            many = "any number of" if one.nargs < 0 else "one"
            yield f"{name} argument {before}: {many}, {'required' if one.required else 'optional'}"
            continue
        plain = isinstance(one.default, str | int | float) and not one.is_flag
        tail = " (required)" if one.required else f" = {one.default}" if plain else ""
        for flag in one.opts:
            yield f"{name} {flag}{tail}"
            yield from (f"{name} {flag} {choice}" for choice in getattr(one.type, "choices", ()))


if __name__ == "__main__":
    promised = SNAPSHOT.read_text("utf-8").splitlines() if SNAPSHOT.exists() else []
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted({*promised, *surface()})), "utf-8")
