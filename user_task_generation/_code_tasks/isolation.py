"""Bubblewrap: no network, and no files but the interpreter's and the system's libraries."""

import shutil
import site
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeAlias

from .._core.notices import notice
from .._core.problems import TaskgenError
from .._files.bundled import BUNDLED_ASSETS

Isolation: TypeAlias = Literal["auto", "required", "off"]

# Not a virtual environment's, which on Windows is a launcher that would outlive its kill.
PYTHON = str(Path(getattr(sys, "_base_executable", sys.executable)).resolve())
SCRATCH = "/scratch"
_SCRATCH_BYTES = 64 * 2**20
# Not all of /usr, since containers often keep a project in /usr/src.
_SYSTEM = (
    "/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/zoneinfo /etc/ld.so.cache".split()
)
_ALSO_OPEN = {
    "darwin": "; its memory is not limited either",
    "win32": "; only its time is limited, not its memory, its files or the programs that it starts",
}


def isolating_command(isolation: Isolation, private: Iterable[Path]) -> list[str]:
    """The prefix that runs the interpreter in a sandbox; empty if there is to be none."""
    if isolation not in ("auto", "required", "off"):
        raise TaskgenError(f'isolation is "auto", "required" or "off", not {isolation!r}')
    if isolation == "off":
        return []
    command, obstacle = _working_command(private)
    if obstacle and isolation == "required":
        raise TaskgenError(f"isolation is required, but {obstacle}")
    if obstacle:
        notice(
            f"{obstacle}, so the code that runs is not isolated: it can use the network, and read "
            "and change your files, the hidden tests among them"
            f"{_ALSO_OPEN.get(sys.platform, '')}. Pass --isolation required to refuse that."
        )
    return command


def _working_command(private: Iterable[Path]) -> tuple[list[str], str]:
    program = shutil.which("bwrap")
    if not program:
        mend = "apt install bubblewrap" if sys.platform == "linux" else "it exists only for Linux"
        return [], f"bubblewrap is not installed ({mend})"
    start = [program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", *_view(private)]
    end = ["--tmpfs", SCRATCH, "--chdir", SCRATCH, "--remount-ro", "/"]
    # Older releases, such as Ubuntu 22.04's, have no --size, and are far better than nothing.
    for size in (["--size", str(_SCRATCH_BYTES)], []):
        command = [*start, *size, *end]
        try:
            probe = [*command, PYTHON, "-I", "-S", "-c", "pass"]
            done = subprocess.run(probe, capture_output=True, timeout=30, check=False)
        except (OSError, subprocess.TimeoutExpired) as error:
            reason = getattr(error, "strerror", "it hangs")
            break
        if done.returncode == 0:
            return command, ""
        reason = " ".join(done.stderr.decode(errors="replace").split())[:200]
    return [], f"bubblewrap is installed but can't run here ({reason or 'it gave no reason'})"


def _view(private: Iterable[Path]) -> list[str]:
    prefixes = [sys.base_prefix, sys.base_exec_prefix]
    libraries = [
        Path(prefix, name).resolve() for prefix in prefixes for name in ("lib", sys.platlibdir)
    ]
    shown = dict.fromkeys([*map(Path, _SYSTEM), *libraries, Path(PYTHON)])
    options = [part for path in shown for part in ("--ro-bind-try", str(path), str(path))]
    # An installed taskgen is among the libraries and holds reference solutions, so it is hidden.
    folders = [*map(Path, site.getsitepackages(prefixes)), BUNDLED_ASSETS, *private]
    covered: list[Path] = []
    for folder in sorted({folder.resolve() for folder in folders if folder.is_dir()}):
        for root in shown:
            if folder.is_relative_to(root.resolve()):
                inside = root / folder.relative_to(root.resolve())
                if not any(map(inside.is_relative_to, covered)):
                    covered.append(inside)
                    options += ["--tmpfs", str(inside), "--remount-ro", str(inside)]
    return [*options, "--dev", "/dev", "--remount-ro", "/dev"]
