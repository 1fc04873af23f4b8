"""The random streams of one block of drafts, and the draft in hand."""

from datetime import datetime
from typing import TYPE_CHECKING

from .._core.seeding import stream
from .._core.task import Json
from .._files.node import Node
from .._templates.context import RenderContext
from ..argument_value_generator import Context

if TYPE_CHECKING:
    from .walking import DrawnSteps


class Redraw(Exception):
    """This draft can't become a task, though another may. `node` is the asset's part to blame."""

    def __init__(self, node: Node, code: str, message: str) -> None:
        super().__init__(message)
        self.node, self.code = node, code


class DraftContext(Context):
    """Values, wording and drop-off each have a stream, so that one's options don't move another."""

    __slots__ = ("drawn", "dropping", "filled", "gaps", "hiding", "render_context", "wording")
    # Which written steps the draft has. It is set before the first of them is filled.
    drawn: "DrawnSteps"

    def __init__(self, now: datetime, *position: str | int) -> None:
        super().__init__(random=stream(*position, "values"), now=now)
        self.render_context = RenderContext(random=stream(*position, "wording"), now=now)
        self.wording = self.render_context.random.random
        self.dropping = stream(*position, "drop-off").random
        self.hiding = stream(*position, "value drop-off").random
        # The values of each step so far.
        self.filled: list[dict[str, Json]] = []
        # For each step whose words don't give all of its values, the ones that they do.
        self.gaps: dict[int, frozenset[str]] = {}
