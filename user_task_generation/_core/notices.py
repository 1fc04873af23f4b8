"""The library never prints. It logs notices here, and the CLI shows them."""

import logging

LOGGER = logging.getLogger("user_task_generation")
LOGGER.addHandler(logging.NullHandler())


def notice(message: str) -> None:
    LOGGER.warning("%s", message)
