"""Which task a user asks in which session. A task is an index, with the known ones first."""

import math
from random import Random
from typing import Literal, NamedTuple, TypeAlias, get_args

from .._core.problems import TaskgenError, suggest

Arrival: TypeAlias = Literal["spread", "burst", "late"]

_BURST_SESSION = 2
# One user's schedule is held in memory.
_MOST_QUERIES_OF_A_USER = 1_000_000


class Options(NamedTuple):
    users: int
    tasks_per_user: int
    sessions: int
    queries_per_session: int
    warmup_frac: float
    arrival: Arrival
    novel_weight: float
    perturb_prob: float
    overlap_frac: float
    user_consistent: bool

    @property
    def known(self) -> int:
        return max(1, rounded(self.tasks_per_user * self.warmup_frac))

    @property
    def novel(self) -> int:
        return self.tasks_per_user - self.known

    @property
    def shared(self) -> int:
        return rounded(self.tasks_per_user * self.overlap_frac)

    @property
    def queries(self) -> int:
        return self.users * (self.known + (self.sessions - 1) * self.queries_per_session)


def rounded(number: float) -> int:
    """Round halves up, even where floating point falls just short, as with 0.58 * 25."""
    return math.floor(round(number, 9) + 0.5)


def check_options(options: Options) -> None:
    """Refuse a schedule that can't be met, with the numbers that would work."""
    for name in ("users", "tasks_per_user", "sessions", "queries_per_session"):
        if (value := getattr(options, name)) < 1:
            raise TaskgenError(f"{_flag(name)} must be at least 1, not {value}")
    for name in ("warmup_frac", "perturb_prob", "overlap_frac"):
        if not 0 <= (value := getattr(options, name)) <= 1:
            hint = f"; for {value:g}%, write {value / 100:g}" if 1 < value <= 100 else ""
            raise TaskgenError(f"{_flag(name)} must be from 0 to 1, not {value:g}{hint}")
    if not 0 <= options.novel_weight <= 1e9:
        raise TaskgenError(f"--novel-weight must be from 0 to 1e9, not {options.novel_weight:g}")
    if options.arrival not in get_args(Arrival):
        tail = suggest(options.arrival, get_args(Arrival))
        raise TaskgenError(f'there is no --arrival "{options.arrival}"{tail}')
    longest = max(options.sessions * options.queries_per_session, options.tasks_per_user)
    if longest > _MOST_QUERIES_OF_A_USER:
        raise TaskgenError(
            f"one user can ask up to {_MOST_QUERIES_OF_A_USER:,} queries; "
            "lower --sessions, --queries-per-session or --tasks-per-user"
        )
    if options.arrival == "burst" and options.sessions <= _BURST_SESSION:
        raise TaskgenError(
            f"--arrival burst introduces tasks in session {_BURST_SESSION}, counting from 0, "
            f"so it needs --sessions {_BURST_SESSION + 1} or more, not {options.sessions}"
        )
    if options.novel and options.sessions == 1:
        raise TaskgenError(
            "novel tasks arrive after session 0; use --sessions 2 or more, or --warmup-frac 1"
        )
    _check_room(options)


def _check_room(options: Options) -> None:
    most, room = max(introductions(options)), options.queries_per_session
    if most <= room:
        return
    mends = [f"--queries-per-session {most}"]
    if options.arrival == "spread":
        mends.append(f"--sessions {1 + math.ceil(options.novel / room)}")
        room *= options.sessions - 1
    warmup = math.ceil(1000 * (options.tasks_per_user - room) / options.tasks_per_user) / 1000
    mends.append(f"--warmup-frac {warmup:g}")
    raise TaskgenError(
        f"a session would introduce {most} tasks, and has room for {options.queries_per_session}; "
        f"use at least {', or '.join(mends)}"
    )


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def introductions(options: Options) -> list[int]:
    """How many novel tasks each session introduces."""
    counts = [0] * options.sessions
    for index in range(options.novel):
        if options.arrival == "spread":
            counts[1 + index * (options.sessions - 1) // options.novel] += 1
        else:
            burst = options.arrival == "burst"
            counts[_BURST_SESSION if burst else max(1, options.sessions - 3)] += 1
    return counts


def draw_schedule(options: Options, arriving: list[int], random: Random) -> list[list[int]]:
    """The tasks that one user asks in each session."""
    old = options.known
    schedule = [list(range(old))]
    for new in arriving[1:]:
        asked = list(range(old, old + new))
        weight = new * options.novel_weight
        for _ in range(options.queries_per_session - new):
            fresh = random.random() * (old + weight) < weight
            asked.append(old + random.randrange(new) if fresh else random.randrange(old))
        schedule.append(asked)
        old += new
    _make_novel_tasks_recur(schedule, arriving, old, random)
    for asked in schedule:
        random.shuffle(asked)
    return schedule


def _make_novel_tasks_recur(
    schedule: list[list[int]], arriving: list[int], total: int, random: Random
) -> None:
    """Make each novel task recur in a later session, if it doesn't already.

    The tasks that are introduced last have the fewest later queries, so they are placed first.
    """
    # Queries of later sessions that are neither an introduction nor a task's one recurrence.
    spare: list[tuple[int, int]] = []
    claimed: set[tuple[int, int]] = set()
    places: dict[int, list[tuple[int, int]]] = {}
    for session in range(len(schedule) - 1, 0, -1):
        new = arriving[session]
        for task in range(total - new, total):
            place = next((one for one in places.get(task, ()) if one not in claimed), None)
            while place is None and spare:
                at = random.randrange(len(spare))
                spare[at], spare[-1] = spare[-1], spare[at]
                place = None if (drawn := spare.pop()) in claimed else drawn
            if place is not None:
                claimed.add(place)
                schedule[place[0]][place[1]] = task
        total -= new
        for position in range(new, len(schedule[session])):
            spare.append((session, position))
            places.setdefault(schedule[session][position], []).append((session, position))
