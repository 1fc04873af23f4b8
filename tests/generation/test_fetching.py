"""Workers give the same tasks as one process, without drafting many more."""

import os
import signal
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from support.apps import LEDGER, composition, integer, operation, write_app

from user_task_generation import generate, load_app
from user_task_generation._generation import cluster, processes
from user_task_generation._generation.blocks import Drafter, Series
from user_task_generation._generation.remote import DraftJob, do_job, write_recipe


def scarce():
    """An app of only 700 tasks."""
    zoom = operation("Zoom to {{ n }}.", arguments=[integer("n", 1, 700)])
    write_app({"Zoom": zoom}, {"zoom": composition("Zoom")}, "scarce")
    return load_app("scarce")


@pytest.mark.parametrize(
    ("app", "count"),
    [("ledger", 1), ("ledger", 600), ("ledger", 9000), ("notepad", 600), ("scarce", 10**6)],
)
def test_a_large_cluster_drafts_at_most_three_times_what_one_process_does(monkeypatch, app, count):
    app = scarce() if app == "scarce" else load_app(*LEDGER if app == "ledger" else [app])
    drafts, block = [], Drafter.block

    def counted(*arguments):
        for draft in block(*arguments):
            drafts.append(None)
            yield draft

    def eager_pool(recipe, address):
        def submit(job):
            result = do_job(recipe, job)
            return lambda: result

        span = cluster.DaskPool.blocks_per_job
        return nullcontext(SimpleNamespace(size=64, blocks_per_job=span, submit=submit))

    monkeypatch.setattr(Drafter, "block", counted)
    monkeypatch.setattr(cluster, "dask_pool", eager_pool)
    tasks = list(generate(app, count=count))
    alone = len(drafts)
    assert list(generate(app, count=count, scheduler="stand-in")) == tasks
    assert len(drafts) - alone <= 3 * alone


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signal mask")
def test_a_worker_outlives_a_ctrl_c_that_comes_while_it_starts():
    stream = generate(load_app(*LEDGER))
    recipe = write_recipe(stream._catalog.definition, stream._settings)
    series = Series(next(iter(stream._catalog.compositions)), False)
    with processes.process_pool(recipe, 1) as pool:
        for worker in processes.multiprocessing.active_children():
            os.kill(worker.pid, signal.SIGINT)
        assert b"ledger" in pool.submit(DraftJob(series, range(1), 1))()
