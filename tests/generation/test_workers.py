import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support.apps import LEDGER_FLAGS, argument, composition, one_of, operation, write_app

from user_task_generation import ARGUMENT_GENERATORS, TaskgenError, generate, load_app

PLUGIN = """
import random
from user_task_generation import register_generator

@register_generator
def lucky(top, context):
    return f"{random.randint(1, top)} {context.faker.first_name()}"
"""
posix = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")


def write_varied_app():
    """An app with a plug-in, a file of its own, duplicates and a composition that runs dry."""
    Path("plugin.py").write_text(PLUGIN)
    Path("cities.txt").write_text("Lyon\nOslo\nLima\n")
    trip = [
        argument("who", "lucky", top=3),
        argument("city", "select_from_file", path="cities.txt"),
    ]
    primitives = {
        "Trip": operation("Send {{ who }} to {{ city }}.", arguments=trip),
        "Few": operation("Pick {{ n }}.", arguments=[one_of("n", 1, 2)]),
    }
    write_app(primitives, {"trip": composition("Trip"), "few": composition("Few")})


def written(name):
    return [Path(f"asset/user_task/{name}{tail}").read_bytes() for tail in ("", ".manifest")]


def test_several_workers_write_the_same_bytes_as_one(cli):
    write_varied_app()
    for workers in (1, 3):
        cli(
            "generate",
            "demo",
            "--plugin",
            "plugin.py",
            "--num-tasks",
            1500,
            "--workers",
            workers,
            "--out-file",
            f"{workers}.json",
        )
    assert written("1.json") == written("3.json")


def test_generator_that_cannot_reach_a_worker_is_named():
    ARGUMENT_GENERATORS["mine"] = lambda: 1
    primitives = {"Go": operation("Go {{ n }}.", arguments=[argument("n", "mine")])}
    app = load_app(*write_app(primitives, {"c": composition("Go")}))
    with pytest.raises(TaskgenError, match=r"mine.*plug-in file"):
        list(generate(app, workers=2))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix
@pytest.mark.parametrize("blow", ["ctrl-c", "terminate", "kill", "kill a worker"])
def test_interrupted_run_keeps_the_earlier_file_and_leaves_no_process(cli, blow):
    cli("generate", *LEDGER_FLAGS, "--num-tasks", 5)
    earlier, folder = written("ledger_tasks.json"), Path("asset/user_task")
    command = [sys.executable, "-m", "user_task_generation", "generate", *LEDGER_FLAGS]
    run = subprocess.Popen(
        [*command, "--num-tasks=2000000", "--workers=2"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_until(lambda: any(path.stat().st_size for path in folder.glob(".*.tmp") if path.exists()))
    children = psutil.Process(run.pid).children()
    worker = next(child for child in children if "spawn_main" in " ".join(child.cmdline()))
    blows = {
        "ctrl-c": lambda: os.killpg(run.pid, signal.SIGINT),
        "terminate": run.terminate,
        "kill": run.kill,
        "kill a worker": worker.kill,
    }
    blows[blow]()
    message = run.communicate()[1]
    wait_until(lambda: all(map(has_ended, children)))
    assert written("ledger_tasks.json") == earlier
    assert "Traceback" not in message
    if blow != "kill":
        assert (run.returncode, list(folder.glob(".*.tmp"))) == (1, [])
        assert ("worker process died" if blow == "kill a worker" else "Aborted") in message


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Two worker processes, in a folder of their own that has none of the app's files."""
    from distributed import LocalCluster

    (tmp_path / "workers").mkdir()
    monkeypatch.chdir(tmp_path / "workers")
    with LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
        n_workers=2,
        threads_per_worker=2,
        local_directory=str(tmp_path / "workers"),
    ) as started:
        monkeypatch.chdir(tmp_path)
        yield started


def test_cluster_writes_the_same_bytes_even_if_a_worker_is_killed(cli, cluster):
    write_varied_app()
    Path("plugin.py").write_text(PLUGIN.replace("{random.", "{context.random."))
    run = ["generate", "demo", "--plugin", "plugin.py", "--num-tasks", 1500]
    cli(*run, "--out-file", "alone.json")
    cli(*run, "--out-file", "cluster.json", "--scheduler", cluster.scheduler_address)
    assert written("alone.json") == written("cluster.json")
    cli("init", "chores", "--with-data")
    run = ["generate", "chores", "--num-tasks", 60, "--start-states", 2]
    cli(*run, "--out-file", "alone.json")
    cli(*run, "--out-file", "cluster.json", "--scheduler", cluster.scheduler_address)
    assert written("alone.json") == written("cluster.json")
    shutil.rmtree("asset")

    ledger = load_app(*LEDGER_FLAGS[1::2])
    remote = iter(generate(ledger, count=40_000, scheduler=cluster.scheduler_address))
    for number, task in enumerate(generate(ledger, count=40_000)):
        if number == 100:
            psutil.Process(cluster.workers[0].pid).kill()
        assert next(remote) == task
    assert next(remote, None) is None
