"""The command line that starts a user's MCP server."""

import os
import shlex
import shutil
from pathlib import Path

from .._core.problems import TaskgenError


def server_command(text: str) -> list[str]:
    """Its words, split as a shell would and expanded in no way.

    The program, any word that names a file, and any path to a folder are made absolute, so that
    the command works in another folder. "." stays, and so means the folder that it runs in.
    """
    try:
        words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError as error:
        raise TaskgenError(f"the server's command can't be read: {str(error).lower()}") from None
    if not words:
        raise TaskgenError("the server's command is empty")
    program = shutil.which(words[0])
    if program is None:
        raise TaskgenError(
            f'there is no program "{words[0]}"; give the command that starts the server, such as '
            '"python server.py". No shell runs it, so set variables before taskgen'
        )
    return [str(Path(program).absolute()), *map(_anchored, words[1:])]


def _anchored(word: str) -> str:
    # Unlike Path's methods, these don't raise for a word that is too long to be a path.
    is_folder = "/" in word and Path(word) != Path() and os.path.isdir(word)  # noqa: PTH112
    return str(Path(word).absolute()) if is_folder or os.path.isfile(word) else word  # noqa: PTH113
