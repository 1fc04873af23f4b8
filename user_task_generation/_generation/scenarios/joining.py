"""Checking that several requests, each valid alone, also work together as one task."""

from collections.abc import Sequence

from ..._runtime.data.matching import ChangeMatcher
from ..._runtime.running_app import RunningApp
from ..context import Redraw
from .picking import DeadEnd
from .reference import data_of
from .requests import Request, Situation, changed_since


def in_turn(
    requests: Sequence[Request],
    introduction: Request | None,
    situation: Situation,
    matcher: ChangeMatcher,
) -> list[Request]:
    """The requests, each run on what the one before left. Raises Redraw or AuthorError.

    The user speaks before anything has changed, and an agent may take the requests in any order.
    So each must mean the same at the start, after those before it, and after those behind it.
    """
    node = requests[-1].plan.composition.node
    forward = _run(requests, introduction, situation, matcher)
    backward = _run(requests[::-1], introduction, situation, matcher)
    ended = forward[-1].changes
    if not matcher.same(ended, backward[-1].changes):
        raise Redraw(node, "goals-conflict", "the order of its goals changes the outcome")
    still_changed = {(one.table, one.key): one for one in ended.changes}
    for request in requests:
        for change in request.changes.changes:
            if change.before is None:
                continue
            last, rules = still_changed.get((change.table, change.key)), matcher.rules[change.table]
            asked = {one.path for one in rules.differences(change.before, change.after)}
            if last is None or not asked <= {
                one.path for one in rules.differences(last.before, last.after)
            }:
                raise Redraw(node, "goals-conflict", "one of its goals undoes another")
    return forward


def _run(
    requests: Sequence[Request],
    introduction: Request | None,
    situation: Situation,
    matcher: ChangeMatcher,
) -> list[Request]:
    done = [requests[0]]
    for request in requests[1:]:
        app = done[-1].run.app
        again = _run_again(request, introduction, app, matcher)
        had_changes = changed_since(situation.app, request, matcher)
        if again is None or had_changes != changed_since(app, again, matcher):
            node = request.plan.composition.node
            raise Redraw(node, "goals-conflict", "one of its goals changes what another means")
        done.append(again)
    return done


def _situation_in(app: RunningApp, introduction: Request | None) -> Situation:
    """The introduction's names and results are worked out again, since a goal may change them."""
    situation = Situation(app, {})
    if introduction is None:
        return situation
    plan = introduction.plan
    names = plan.runner.refreshed(data_of(app), introduction.names)
    return plan.after(introduction, plan.run(names, situation), names)._replace(app=app)


def _run_again(
    request: Request, introduction: Request | None, app: RunningApp, matcher: ChangeMatcher
) -> Request | None:
    """None unless its words still lead to the same writes and the same answer, and to no other."""
    try:
        situation = _situation_in(app, introduction)
        runs = list(request.plan.rival_runs(request, situation, rivals_only=False))
    except (DeadEnd, Redraw):
        return None
    wanted = request.run.verdict(), request.run.writes()
    if not runs or any((run.verdict(), run.writes()) != wanted for run in runs):
        return None
    return request._replace(run=runs[0], changes=matcher.changes_of(runs[0].state))
