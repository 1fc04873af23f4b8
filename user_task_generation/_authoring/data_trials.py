"""Drawing a start state and a few tasks, to find faults that reading the files can't show."""

from .._catalog.app import Catalog
from .._runtime.data.app import DataApp
from .._runtime.data.interpreter import AuthorError
from .scenario_trials import try_scenarios

_MOST_ROWS_REPORTED = 20


def try_start_state(catalog: Catalog) -> None:
    """Record what fails, in the documents that the catalog was read from."""
    if catalog.data is None or not catalog.data.sound:
        return
    app = DataApp(catalog)
    try:
        start = app.draw_unchecked(0, 0, None)
    except AuthorError as error:
        error.node.error(error.code, f"in a trial draw: {error}")
        return
    reported: list[object] = []
    for invariant, key, field, message in app.breaches(start):
        table = invariant.table
        position = start.tables[table.name].positions[key]
        if position < len(table.rows) and reported.count(invariant) < _MOST_ROWS_REPORTED:
            at = (*table.node.at, "rows", position, *filter(None, [field]))
            table.node.document.error(at, "broken-invariant", message)
            reported.append(invariant)
        elif invariant not in reported:
            invariant.node.error("broken-invariant", f"in a trial draw: {message}")
            reported.append(invariant)
    if not reported and all(one.sound for one in catalog.operations.values()):
        try_scenarios(catalog, start)
