"""The report on a workload: how much of each session its users had asked before."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct

from .._core.counting import count_of, share
from .._core.task import Json
from .findings import Finding, Report
from .sketches import Distinct, Sample

_QUERIES_SHOWN = 400


class ReportedQuery(Struct, frozen=True):
    """What the report needs of a workload's line."""

    id: str
    user_id: str
    session: Annotated[int, Meta(ge=0)]
    query: str
    signature_id: str
    novel: bool
    perturbed: bool
    expected_calls: Json = None


class Session(Struct):
    """Counts of a session's queries, and of those that an agent's memory would already hold.

    A frozen memory holds the queries of session 0, and a growing one every earlier query.
    """

    queries: int = 0
    novel: int = 0
    seen_by_frozen: int = 0
    seen_by_growing: int = 0
    perturbed: int = 0


def report_workload(queries: Iterable[ReportedQuery], *, seed: int) -> Report:
    sessions: defaultdict[int, Session] = defaultdict(Session)
    users, tasks, sample = Distinct(), Distinct(), Sample[ReportedQuery](_QUERIES_SHOWN, seed)
    user, last, asked = None, 0, set[str]()
    stretches = ungraded = 0
    for query in queries:
        if query.user_id != user or query.session < last:
            stretches += 1
            users.add(query.user_id)
            asked.clear()
        user, last = query.user_id, query.session
        counts = sessions[query.session]
        counts.queries += 1
        counts.novel += query.novel
        counts.seen_by_frozen += query.session > 0 and not query.novel
        counts.seen_by_growing += query.signature_id in asked
        counts.perturbed += query.perturbed
        asked.add(query.signature_id)
        tasks.add(query.signature_id)
        ungraded += query.expected_calls is None
        sample.offer(query.id, query)

    total = sum(one.queries for one in sessions.values())

    def share_of(name: str) -> str:
        return share(sum(getattr(one, name) for one in sessions.values()), total)

    attention = []
    if stretches > len(users) * (1 if users.exact else 1.03):
        message = "The lines are not ordered by user and session, so too few count as seen before."
        attention.append(Finding("unordered", message))
    if ungraded:
        having = count_of(ungraded, "query has", "queries have")
        message = f"{having} no expected calls to grade by; give `taskgen sessions` --answers."
        attention.append(Finding("no-ground-truth", message))
    if not any(one.novel for one in sessions.values()):
        message = "No query is novel, so a memory has nothing to learn after session 0."
        attention.append(Finding("nothing-novel", message))
    facts = {
        "users": str(users.estimate(total)),
        "sessions": len(sessions),
        "tasks": str(tasks.estimate(total)),
        "novel": share_of("novel"),
        "seen by a frozen memory": share_of("seen_by_frozen"),
        "seen by a growing memory": share_of("seen_by_growing"),
        "with varied values": share_of("perturbed"),
    }
    data = {
        "queries": total,
        "users": users.estimate(total),
        "tasks": tasks.estimate(total),
        "sessions": dict(sorted(sessions.items())),
    }
    headline = count_of(total, "query", "queries")
    return Report("workload", headline, attention, facts, data, sample.items())
