"""Does a model learn from our demonstrations? Its pass rate before and after fine-tuning.

    python benchmarks/learning.py [--minutes 30] [--model NAME --device cuda]

It trains on `export --format trl` of the app in `library/`, and is tested through `Environment` on
tasks of another seed, whose members and loans it has not seen. The budget covers the whole run:
CPU time on the CPU, and wall time on a GPU.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from small_agent import Agent

from user_task_generation import Environment, export, generate, load_app

APP = Path(__file__).parent / "library" / "library_primitive_operation.json"
# Tuned for SmolLM2-135M on one core, where a run has time for only a few hundred examples.
BATCH, WARM_UP_STEPS = 3, 3
MAX_CALLS = 8


def parse_flags():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    add("--device", default="cpu")
    add("--threads", type=int, default=1)
    add("--minutes", type=float, default=30, help="for the whole run")
    add("--train-tasks", type=int, default=2000)
    add("--test-tasks", type=int, default=40)
    add("--learning-rate", type=float, default=3e-4)
    add("--trained-share", type=float, default=0.5, help="of the layers, from the top")
    add("--seed", type=int, default=0)
    add("--out", type=Path, help="a JSON Lines file for the test's conversations")
    return parser.parse_args()


def demonstrations(app, count, seed):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "train.jsonl")
        export(generate(app, count=count, seed=seed), path, format="trl")
        return [json.loads(line) for line in path.read_bytes().splitlines()]


def evaluate(agent, env, label):
    """Prints the result, and returns a record of each conversation."""
    episodes = [env.start(task.id) for task in env.tasks]
    agent.play(episodes, turns=MAX_CALLS)
    grades = [episode.grade() for episode in episodes]
    passed = sum(grade.passed for grade in grades)
    reward = sum(grade.reward for grade in grades) / len(grades)
    print(f"{label}: {passed} of {len(grades)} passed, mean reward {reward:.2f}")
    groups = [(task.composition, task.kind) for task in env.tasks]
    passes = Counter(group for group, grade in zip(groups, grades, strict=True) if grade.passed)
    for group, count in sorted(Counter(groups).items()):
        print(f"  {group[0]} ({group[1]}): {passes[group]} of {count}")
    causes = Counter(grade.reasons[0].code for grade in grades if not grade.passed)
    print(f"  first reasons: {dict(causes.most_common())}", flush=True)
    return [
        {
            "model": label,
            "task_id": grade.task_id,
            "reasons": [reason.message for reason in grade.reasons],
            "messages": episode.messages,
        }
        for episode, grade in zip(episodes, grades, strict=True)
    ]


def train(agent, rows, flags, clock, deadline):
    """The learning rate falls to nothing at the deadline, however many steps fit."""
    optimizer = agent.optimizer(flags.trained_share)
    order, started, step = random.Random(flags.seed), clock(), 0
    queue, losses = [], []
    while (left := deadline - clock()) > 0:
        if len(queue) < BATCH:
            queue += order.sample(rows, len(rows))
        batch, queue = queue[:BATCH], queue[BATCH:]
        step += 1
        rate = flags.learning_rate * min(step / WARM_UP_STEPS, left / (deadline - started))
        losses.append(agent.learn(batch, optimizer, rate))
        if step % 10 == 0:
            print(f"step {step}: loss {sum(losses[-10:]) / 10:.3f}", flush=True)
    print(f"trained on {step * BATCH:,} conversations in {step:,} steps")


def main():
    flags = parse_flags()
    clock = time.process_time if flags.device == "cpu" else time.monotonic
    began = 0 if flags.device == "cpu" else clock()
    app = load_app(APP)
    rows = demonstrations(app, flags.train_tasks, flags.seed)
    seen = {row["messages"][1]["content"] for row in rows}
    tests = generate(app, count=flags.test_tasks, seed=flags.seed + 1)
    env = Environment(tests.filter(lambda task: task.instruction not in seen), max_calls=MAX_CALLS)
    agent = Agent(flags.model, flags.device, flags.threads)

    started = clock()
    records = evaluate(agent, env, "before")
    # A tuned model takes more turns, so its test takes longer.
    reserve = max(2 * (clock() - started), 0.2 * 60 * flags.minutes)
    train(agent, rows, flags, clock, began + 60 * flags.minutes - reserve)
    records += evaluate(agent, env, "after")
    print(f"{(clock() - began) / 60:.1f} minutes in all")
    if flags.out:
        flags.out.write_text("".join(f"{json.dumps(record)}\n" for record in records), "utf-8")


if __name__ == "__main__":
    main()
