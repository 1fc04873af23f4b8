"""The bundled families, against solutions written from their rules in other ways."""

import json
import re
from datetime import date
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

from user_task_generation import generate_code_tasks, grade_code, validate
from user_task_generation._code_tasks.draft import CodeDraft
from user_task_generation._code_tasks.family import find_family, load_family


def net_revenue(rows, excl_region, min_units, thr_days, tax, rounding, number=Fraction):
    amounts = [
        row["units"]
        * number(str(row["unit_price"]))
        * (100 - min(50, row["discount_pct"] + 5 * (row["shipped_days"] > thr_days)))
        for row in rows
        if not row["returned"] and row["region"] != excl_region and row["units"] >= min_units
    ]
    return float(round(sum(amounts) * (100 + number(str(tax))) / 10_000, rounding))


def away_periods(rows, counts_pending, window_start, window_end, bridge_days, min_days):
    def day(text):
        return date.fromisoformat(text).toordinal()

    window = range(day(window_start), day(window_end) + 1)
    result = {}
    for person in {row["employee"] for row in rows}:
        away = {
            day(row["first_day"]) + offset
            for row in rows
            if row["employee"] == person
            and (row["status"] == "approved" or (counts_pending and row["status"] == "pending"))
            for offset in range(row["days"])
        }
        strip = "".join("x" if one in away else "." for one in window)
        for run in re.finditer(rf"x(\.{{0,{bridge_days}}}x)*", strip):
            if len(run[0]) >= min_days:
                ends = (window[run.start()], window[run.end() - 1])
                result.setdefault(person, []).append([str(date.fromordinal(end)) for end in ends])
    return result


def parse_settings(text, marker, separator, top_section, words, winner):
    section, pairs = top_section, []
    for line in text.splitlines():
        line = re.match(rf'("[^"]*"|[^{marker}])*', line)[0].strip()
        if found := re.fullmatch(r"\[ *(.*?) *\]", line):
            section = found[1].lower()
        elif found := re.fullmatch(rf"(.*?) *{separator} *(.*)", line):
            value = found[2]
            if value.startswith('"'):
                value = value[1:-1]
            elif value.lower() in words:
                value = value.lower() == words[0]
            elif re.fullmatch("-?[0-9]+", value):
                value = int(value)
            pairs.append((f"{section}.{found[1].lower()}", value))
    return dict(pairs if winner == "last" else reversed(pairs))


SOLUTIONS = {one.__name__: one for one in (net_revenue, away_periods, parse_settings)}


@pytest.fixture(scope="module", params=SOLUTIONS)
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    generate_code_tasks(request.param, folder, count=20, seed=11, isolation="off")
    tasks = [json.loads(line) for line in (folder / "tasks.jsonl").read_bytes().splitlines()]
    return request.param, folder, tasks


def test_family_has_no_problems(run):
    assert validate(find_family(run[0])) == []


def test_rules_decide_every_hidden_test(run):
    name, _, tasks = run
    for task in tasks:
        parameters = json.loads(task["facts"][0]["value"])
        for test in task["hidden_tests"]:
            assert SOLUTIONS[name](test["input"], **parameters) == test["expected"]


def test_reference_passes_and_the_tickets_code_and_every_variant_fail(run):
    name, folder, tasks = run
    family, _ = load_family(find_family(name))
    for number, task in enumerate(tasks[:3], 1):
        draft = CodeDraft(family, 11, number)
        variants = [draft.code(one) for one in family.variants if draft.applies(one)]
        # The ticket itself is an answer whose only Python block is the present code.
        codes = [task["questions"][0]["answer"], task["text"], *variants]
        answers = [{"document_id": task["document_id"], "code": code} for code in codes]
        results = grade_code(folder, answers, isolation="off").results
        assert [one.error for one in results] == [None] + ["wrong-value"] * (len(codes) - 1)


def test_prompts_hold_no_reference_test_or_seed(run, lines):
    _, folder, tasks = run
    for shown, task in zip(lines(folder / "prompts.jsonl"), tasks, strict=True):
        assert shown == {
            "document_id": task["document_id"],
            "prompt": f"{task['text']}\n{task['questions'][0]['question']}",
        }
        assert task["questions"][0]["answer"].splitlines()[-2].strip() not in shown["prompt"]
        for given in (test["input"] for test in task["hidden_tests"] if test["input"]):
            start = (
                given[:60] if isinstance(given, str) else ",\n  ".join(map(json.dumps, given[:2]))
            )
            assert start not in shown["prompt"]


def test_net_revenue_follows_its_specification_and_any_order_of_summing_passes(lines):
    generate_code_tasks("net_revenue", "run", count=60, isolation="off")
    drawn = {}
    for task in lines("run/tasks.jsonl"):
        parameters = json.loads(task["facts"][0]["value"])
        for name, value in parameters.items():
            drawn.setdefault(name, set()).add(value)
        assert task["text"].count('{"region": ') == 6
        assert task["hidden_tests"][0] == {"input": [], "expected": 0}
        for test in task["hidden_tests"][1:]:
            assert 12 <= len(test["input"]) <= 24
            shuffled = Random(0).sample(test["input"], len(test["input"]))
            assert net_revenue(shuffled, **parameters, number=float) == test["expected"]
    assert drawn["min_units"] == {2, 3, 4, 5, 6}
    assert drawn["thr_days"] == {3, 4, 5, 6, 7, 8, 9}
    assert drawn["tax"] == {0, 5, 9.975, 14.975}
    assert drawn["rounding"] == {0, 1, 2}


def test_family_in_the_docs_works(cli, lines):
    page = (Path(__file__).parents[2] / "docs/code-tasks.md").read_text(encoding="utf-8")
    folder = Path("asset/code_task/late_fees")
    folder.mkdir(parents=True)
    for name, _, text in re.findall(r"^`([\w.]+)`:\n\n(`{3,})\w*\n(.*?)^\2$", page, re.M | re.S):
        (folder / name).write_text(text, encoding="utf-8")
    cli("validate", "--strict", folder)
    cli("code", "generate", "late_fees", "--out-dir", "run", "--num-tasks", 3)
    assert len(lines("run/prompts.jsonl")) == 3
