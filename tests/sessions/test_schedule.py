import math
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from support.apps import LEDGER_FLAGS
from support.bfcl import function, read_lines, write_bfcl
from support.properties import SHARES_FIXTURES

from user_task_generation import TaskgenError, build_users

SHARES = st.sampled_from([0, 0.1, 0.25, 0.5, 0.7, 1])
OPTIONS = st.fixed_dictionaries(
    {
        "users": st.integers(1, 4),
        "tasks_per_user": st.integers(1, 10),
        "sessions": st.integers(2, 8),
        "queries_per_session": st.integers(1, 8),
        "warmup_frac": SHARES,
        "overlap_frac": SHARES,
        "perturb_prob": SHARES,
        "arrival": st.sampled_from(["spread", "burst", "late"]),
        "novel_weight": st.sampled_from([0, 1, 3, 50]),
        "user_consistent": st.booleans(),
        "seed": st.integers(0, 99),
    }
)


@pytest.fixture
def build():
    tools = [function("buy", count="integer")]
    rows = [(f"Buy {n} pens.", tools, [{"buy": {"count": [n]}}]) for n in range(201, 241)]
    questions, answers = write_bfcl(*rows)
    return lambda **options: list(build_users(questions, answers=answers, **options))


def possible(build, options):
    try:
        return build(**options)
    except TaskgenError as error:
        assert "would introduce" in str(error) or "burst" in str(error)
        assume(False)


def half_up(count, share):
    return math.floor(count * Fraction(str(share)) + Fraction(1, 2))


def sessions_by_task(queries):
    users = defaultdict(lambda: defaultdict(list))
    for query in queries:
        users[query.user_id][query.signature_id].append(query.session)
    return users


@settings(suppress_health_check=SHARES_FIXTURES)
@given(OPTIONS)
def test_every_user_has_the_tasks_and_sessions_asked_for(build, options):
    queries = possible(build, options)
    each, room = options["tasks_per_user"], options["queries_per_session"]
    known = max(1, half_up(each, options["warmup_frac"]))
    places = [(query.user_id, query.session) for query in queries]
    assert places == [
        (f"user_{user:02d}", session)
        for user in range(options["users"])
        for session in range(options["sessions"])
        for _ in range(room if session else known)
    ]
    assert len({query.id for query in queries}) == len(queries)
    users = sessions_by_task(queries)
    for tasks in users.values():
        assert len(tasks) == each
        assert sum(asked[0] == 0 for asked in tasks.values()) == known
    assert all(q.novel == (users[q.user_id][q.signature_id][0] > 0) for q in queries)
    shared = half_up(each, options["overlap_frac"])
    owners = Counter(task for tasks in users.values() for task in tasks)
    assert sorted(owners.values()) == [1] * (each - shared) * len(users) + [len(users)] * shared


@settings(suppress_health_check=SHARES_FIXTURES)
@given(OPTIONS)
@example({"tasks_per_user": 9, "sessions": 4, "queries_per_session": 3, "warmup_frac": 0.45})
def test_novel_tasks_arrive_on_time_and_recur_as_far_as_there_is_room(build, options):
    options = {"users": 4, "arrival": "spread"} | options
    last, room = options["sessions"] - 1, options["queries_per_session"]
    for tasks in sessions_by_task(possible(build, options)).values():
        novel = [asked for asked in tasks.values() if asked[0]]
        arrivals = Counter(asked[0] for asked in novel)
        if options["arrival"] == "spread":
            loads = [arrivals[session] for session in range(1, last + 1)]
            assert max(loads) - min(loads) <= 1
        else:
            assert set(arrivals) <= {2 if options["arrival"] == "burst" else max(1, last - 2)}
        free = can_recur = 0
        for session in range(last, 0, -1):
            served = min(free, arrivals[session])
            can_recur += served
            free += room - arrivals[session] - served
        assert sum(asked[-1] > asked[0] for asked in novel) == can_recur


@settings(suppress_health_check=SHARES_FIXTURES)
@given(OPTIONS, SHARES, st.booleans())
def test_variation_leaves_the_schedule_as_it_was(build, options, probability, consistent):
    other = options | {"perturb_prob": probability, "user_consistent": consistent}
    one, two = ([(q.id, q.signature_id) for q in possible(build, o)] for o in (options, other))
    assert one == two


@settings(suppress_health_check=SHARES_FIXTURES)
@given(OPTIONS)
def test_queries_vary_as_asked_and_their_calls_follow(build, options):
    versions = defaultdict(set)
    for query in possible(build, options):
        count = query.expected_calls[0].arguments["count"]
        assert query.query == f"Buy {count} pens."
        assert query.perturbed == (count != 201 + int(query.signature_id[4:]))
        versions[query.user_id, query.signature_id].add(count)
        if query.session == 0 and not options["user_consistent"]:
            assert not query.perturbed
        elif options["perturb_prob"] in (0, 1):
            assert query.perturbed == options["perturb_prob"]
    if options["user_consistent"]:
        assert all(len(counts) == 1 for counts in versions.values())


def test_common_tasks_are_known_and_novel_alike_and_each_user_has_a_version(build):
    queries = build(users=5, overlap_frac=0.5, user_consistent=True)
    owners = Counter(task for tasks in sessions_by_task(queries).values() for task in tasks)
    common = [query for query in queries if owners[query.signature_id] == 5]
    kinds = Counter(
        (u, novel) for u, _, novel in {(q.user_id, q.signature_id, q.novel) for q in common}
    )
    assert list(kinds.values()) == [2] * 10
    assert len({query.query for query in common}) > 8


def test_a_task_is_weighted_only_in_the_session_that_introduces_it(build):
    options = {"tasks_per_user": 2, "sessions": 3, "queries_per_session": 2000, "perturb_prob": 0}
    novel = Counter(query.session for query in build(users=1, **options) if query.novel)
    assert [novel[1] / 2000, novel[2] / 2000] == pytest.approx([0.75, 0.5], abs=0.04)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--arrival burst --sessions 2", "needs --sessions 3 or more"),
        ("--sessions 1", "--sessions 2 or more, or --warmup-frac 1"),
        ("--warmup-frac 50", "for 50%, write 0.5"),
        ("--perturb-prob nan", "must be from 0 to 1"),
        ("--novel-weight -1", "must be from 0"),
        ("--users 0", "--users must be at least 1"),
        ("--sessions 9999999999", "up to 1,000,000 queries"),
        ("--users 6", "needs 48 different tasks, and 40 can be used"),
    ],
)
def test_an_impossible_schedule_is_refused(build, cli, flags, message):
    assert message in cli("sessions", "questions.json", *flags.split(), status=1).stderr
    assert not list(Path().glob("*.jsonl*"))


@pytest.mark.parametrize(
    "flags",
    [
        "--users 7",
        "--users 9 --tasks-per-user 11 --overlap-frac 0.3",
        "--users 1 --tasks-per-user 41",
        "--users 1 --tasks-per-user 30 --sessions 3 --queries-per-session 4",
        "--users 1 --tasks-per-user 7 --warmup-frac 0 --arrival late --queries-per-session 2",
    ],
)
def test_each_number_that_a_refusal_offers_works(build, cli, flags):
    command = ("sessions", "questions.json", *flags.split())
    mends = re.findall(r"--[a-z-]+ [\d.]+", cli(*command, status=1).stderr.partition(";")[2])
    assert mends
    for mend in mends:
        cli(*command, *mend.split())


def test_the_summary_shows_what_each_memory_has_seen(build, cli):
    result = cli(
        "sessions", "questions.json", "--users", 5, "--perturb-prob", 0, "--out", "w.jsonl"
    )
    seen, totals = set(), defaultdict(lambda: [0, 0, 0])
    for query in read_lines("w.jsonl"):
        key, row = (query["user_id"], query["signature_id"]), totals[query["session"]]
        for column, holds in enumerate([query["novel"], not query["novel"], key in seen]):
            row[column] += holds
        seen.add(key)
    rows = [line.split() for line in result.stderr.splitlines()[-9:]]
    assert [row[2:5] for row in rows] == [[f"{2 * n}.0%" for n in totals[s]] for s in range(1, 10)]


def test_one_seed_gives_the_same_bytes_in_any_process(build, cli):
    cli("generate", *LEDGER_FLAGS, "--num-tasks", 40, "--out-dir", ".")
    for source in (["ledger_tasks.json"], ["questions.json", "--answers", "answers.json"]):
        command = ["sessions", *source, "--users", "3", "--overlap-frac", "0.5", "--out"]
        cli(*command, "here")
        cli(*command, "other", "--seed", 1)
        env = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
        program = [sys.executable, "-m", "user_task_generation"]
        subprocess.run([*program, *command, "there"], env=env, check=True, capture_output=True)
        for ending in ("", ".manifest"):
            assert Path(f"here{ending}").read_bytes() == Path(f"there{ending}").read_bytes()
        assert Path("here").read_bytes() != Path("other").read_bytes()
