"""The CPU of one episode of `retail_support`, beside that of a conversation of `simulate`.

    python benchmarks/episodes.py [CHECKOUT]

With the path of another checkout, such as the last release's, `simulate` is measured there too.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from user_task_generation import Environment

TASKS, ROUNDS = 2000, 5
SIMULATE = """
import sys, time
from user_task_generation import generate, load_app, simulate, write_tasks
write_tasks(generate(load_app("retail_support"), count=int(sys.argv[1])), "tasks.jsonl")
def seconds(limit):
    started = time.process_time()
    result = simulate("tasks.jsonl", out=f"{limit}.jsonl", agent="oracle", limit=limit)
    assert result.pass_rate == 1
    return time.process_time() - started
seconds(2)
print((seconds(int(sys.argv[1])) - seconds(1)) / int(sys.argv[1]))
"""


def conversation(checkout, folder):
    """Less the cost of starting a run."""
    folder.mkdir()
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, "-c", SIMULATE, str(TASKS)]
    return float(subprocess.check_output(command, cwd=folder, env=environment))


def episode(path):
    env = Environment(path)
    started = time.process_time()
    for task in env.tasks:
        running = env.start(task.id)
        for step in task.steps:
            running.call(step.primitive_operation, step.arguments)
        assert running.grade().passed
    return (time.process_time() - started) / len(env.tasks)


def main():
    checkouts = [
        Path(__file__).resolve().parents[1],
        *(Path(one).resolve() for one in sys.argv[1:]),
    ]
    episodes, conversations = [], [[] for _ in checkouts]
    with tempfile.TemporaryDirectory() as name:
        for number in range(ROUNDS):
            for index, checkout in enumerate(checkouts):
                conversations[index].append(conversation(checkout, Path(name, f"{number}_{index}")))
            episodes.append(episode(Path(name, f"{number}_0", "tasks.jsonl")))
    print(f"an episode (start, its steps, grade): {median(episodes) * 1000:.3f} ms")
    for checkout, seconds in zip(checkouts, conversations, strict=True):
        ratios = sorted(one / other for one, other in zip(episodes, seconds, strict=True))
        print(f"a conversation of simulate in {checkout.name}: {median(seconds) * 1000:.3f} ms")
        print(
            f"  an episode takes {median(ratios):.2f} of it ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        )
    print("target: under 0.25 of a conversation in release 1")


if __name__ == "__main__":
    main()
