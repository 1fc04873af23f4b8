"""The lowest format version that can express an app's tasks."""

from .app import Catalog
from .composition_model import Composition
from .desktop import names_folders


def task_format_version(catalog: Catalog) -> int:
    """2 if a release that reads only version 1 would misread the app or misgrade its tasks.

    Goals and tags alone leave it at 1, since they change neither the tools nor a grade.
    """
    is_newer = (
        catalog.offers_finish
        or bool(catalog.definition.apps)
        or isinstance(catalog.definition.primitives.get("language"), str)
        or names_folders(catalog)
        or any(one.desktop.opens for one in catalog.compositions.values())
        or any(map(_uses_newer_steps, catalog.compositions.values()))
        or any(
            operation.selects
            or any(one.unordered or one.null_clears for one in operation.arguments.values())
            for operation in catalog.operations.values()
        )
    )
    return 2 if is_newer else 1


def _uses_newer_steps(composition: Composition) -> bool:
    links = (link for step in composition.steps for link in step.links())
    return composition.has_groups or any(link.is_typed for link in links)
