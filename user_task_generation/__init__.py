"""Tasks for computer-use and tool-calling agents. docs/api.md describes every public name.

Each name is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module as _import_module

from ._core.version import __version__ as __version__

_OFFERED = {
    "_authoring.checking": ["load_app"],
    "_catalog.behavior_functions": ["register_behavior"],
    "_catalog.bfcl": ["Function"],
    "_catalog.app": ["App"],
    "_code_tasks.generation": ["CodeTaskSet", "generate_code_tasks"],
    "_code_tasks.grading": ["CodeGrades", "grade_code"],
    "_code_tasks.records": ["CodeResult"],
    "_simulation.simulation": ["SimulationResult", "simulate"],
    "_simulation.turn": ["Turn"],
    "_episodes.environment": ["Environment"],
    "_episodes.episode": ["Episode"],
    "_episodes.users": ["User", "load_user"],
    "_export.exporting": ["ExportResult", "export"],
    "_generation.run": ["generate"],
    "_grading.expected": ["ExpectedCall"],
    "_simulation.grading": ["Grades", "grade"],
    "_grading.verdict": ["Grade", "Reason"],
    "_models.loading": ["load_model"],
    "_models.protocol": ["ChatModel", "ChatReply", "ChatRequest", "ToolCall"],
    "_models.receipts": ["Receipt"],
    "_core.problems": ["InvalidFileError", "Problem", "TaskgenError"],
    "_core.task": ["Step", "Task", "Unstated"],
    "_files.task_file": ["TaskStream", "read_tasks", "write_tasks"],
    "_rephrasing.rephrasing": ["rephrase"],
    "_sessions.workload": ["Query", "Workload", "build_users"],
    "_validation": ["validate"],
    "argument_value_generator": [
        "ARGUMENT_GENERATORS",
        "Context",
        "load_plugin",
        "register_generator",
    ],
}
_HOMES = {name: module for module, names in _OFFERED.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
