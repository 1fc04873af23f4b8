"""What code tasks cost, and whether their tests tell right from wrong.

python benchmarks/code_tasks.py               the two speed targets, and 10 seeds a family
python benchmarks/code_tasks.py --seeds 500   only the check of the tests, on 500 seeds
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from user_task_generation import generate_code_tasks, grade_code
from user_task_generation._code_tasks.draft import CodeDraft
from user_task_generation._code_tasks.family import find_family, load_family
from user_task_generation._code_tasks.runner import Runner

FAMILIES = ("net_revenue", "away_periods", "parse_settings")
ANSWERS = 50
REPEATS = 3


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def tasks_in(folder):
    return [json.loads(line) for line in (folder / "tasks.jsonl").read_bytes().splitlines()]


def grading(folder):
    generate_code_tasks("net_revenue", folder, count=ANSWERS)
    answers = [
        {"document_id": task["document_id"], "code": f"```\n{task['questions'][0]['answer']}```"}
        for task in tasks_in(folder)
    ]

    def start_bare():
        for _ in answers:
            subprocess.run([sys.executable, "-I", "-c", "pass"], check=True)

    def grade(isolation):
        grades = grade_code(folder, answers, isolation=isolation, workers=1)
        assert grades.pass_at[1] == 1

    # Interleaved, so that a change in the machine's load falls on all three.
    works = (start_bare, lambda: grade("off"), lambda: grade("auto"))
    rounds = [[seconds(work) * 1000 / ANSWERS for work in works] for _ in range(REPEATS)]
    bare, plain, isolated = map(min, zip(*rounds, strict=True))
    print(f"python -I -c pass             {bare:5.1f} ms")
    print(
        f"an answer, without isolation  {plain:5.1f} ms  {plain / bare:.2f}x  (target: at most 2x)"
    )
    print(f"an answer, --isolation auto   {isolated:5.1f} ms  {isolated / bare:.2f}x")


def generation(folder):
    small, large = (
        seconds(lambda count=count: generate_code_tasks("net_revenue", folder, count=count))
        for count in (100, 1000)
    )
    print(
        f"100 tasks in {small:.1f} s, 1,000 in {large:.1f} s: {large / small:.1f}x  (target: 10x)"
    )


def discrimination(folder, name, seeds):
    """Each task of a run has a seed of its own, hashed from the run's and its number."""
    generate_code_tasks(name, folder, count=seeds, isolation="off")
    tasks = tasks_in(folder)

    def errors(code_of):
        answers = [{"document_id": task["document_id"], "code": code_of(task)} for task in tasks]
        return [one.error for one in grade_code(folder, answers, isolation="off").results]

    references = errors(lambda task: task["questions"][0]["answer"]).count(None)
    # A ticket's only Python block is its present code.
    tickets = errors(lambda task: task["text"]).count("wrong-value")
    family, _ = load_family(find_family(name))
    failed = []
    with Runner(timeout=60, isolation="off", workers=1, private=[]) as runner:
        for number, task in enumerate(tasks, 1):
            draft, tests = CodeDraft(family, 0, number), task["hidden_tests"]
            # In one interpreter, since one for each variant would take twenty times as long.
            codes = [draft.code(one) for one in family.variants if draft.applies(one)]
            for row in runner.run(codes, name, [test["input"] for test in tests]):
                pairs = zip(row, tests, strict=True)
                failed.append(any(not (one.fault or one.gives(t["expected"])) for one, t in pairs))
    print(
        f"{name}, {seeds} seeds: {references} references pass, {tickets} tickets' code fails, "
        f"{sum(failed):,} of {len(failed):,} variants fail  (target: all)"
    )
    return references == tickets == seeds and all(failed)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seeds", type=int)
    seeds = parser.parse_args().seeds
    with tempfile.TemporaryDirectory() as scratch:
        if seeds is None:
            grading(Path(scratch))
            generation(Path(scratch))
        sound = [discrimination(Path(scratch), name, seeds or 10) for name in FAMILIES]
    sys.exit(0 if all(sound) else 1)


if __name__ == "__main__":
    main()
