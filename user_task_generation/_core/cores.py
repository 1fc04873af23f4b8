"""How many processes can run at once."""

import os


def usable_cores() -> int:
    """In a container or under SLURM, this may be fewer than the machine has."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
