"""Workers on a Dask distributed cluster, which reruns the jobs of one that dies."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .._core.notices import notice
from .._core.problems import TaskgenError, needs_extra
from .remote import DraftJob, do_job

_SECONDS_TO_CONNECT = 10


class DaskPool:
    # The scheduler spends about a millisecond on a job, so a job should take far longer.
    blocks_per_job = 8

    def __init__(self, client: Any, recipe: bytes) -> None:
        self._client = client
        self.size = len(client.nthreads())
        if not self.size:
            notice("the cluster has no workers yet; waiting for one")
            client.wait_for_workers(1)
            self.size = len(client.nthreads())
        # As a task, not scattered data, so that it survives the loss of the worker that holds it.
        self._recipe = client.submit(bytes, recipe)

    def submit(self, job: DraftJob) -> Callable[[], bytes]:
        with _watching():
            future = self._client.submit(do_job, self._recipe, job, pure=False)

        def result() -> bytes:
            with _watching():
                return bytes(future.result())

        return result


@contextmanager
def dask_pool(recipe: bytes, address: str) -> Iterator[DaskPool]:
    with needs_extra("cluster", "a scheduler"):
        import distributed
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise TaskgenError(f"can't reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield DaskPool(client, recipe)


@contextmanager
def _watching() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise TaskgenError(
            f"the cluster failed ({type(error).__name__}: {error}); "
            "check that it is up, and that its workers have this version of taskgen"
        ) from error
