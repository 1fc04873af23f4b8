"""What a demonstration's agent says of a request: its questions, and its closing message."""

from collections.abc import Sequence

from ..._catalog.scenario_model import ANSWER
from ..._core.task import Change
from ..._runtime.data.matching import ChangeMatcher
from ..._templates.wording import listed, spaced, word
from .requests import Request
from .wording import say_one

_MOST_NAMED = 4


def questions_of(request: Request) -> dict[str, str]:
    """For each withheld value that the composition has a question for."""
    templates, context = request.plan.scenario.questions, request.run.state.context()
    asked = (name for name in request.goal.withheld if templates.get(name))
    return {
        name: say_one(templates[name], request.names, context, request.choice.seed) or ""
        for name in asked
    }


def closing_of(request: Request, earlier: Sequence[Change], matcher: ChangeMatcher) -> str:
    """`earlier` has the changes that other requests had made before it."""
    scenario, run = request.plan.scenario, request.run
    templates = scenario.refusal_closings if run.refused else scenario.closings
    names = run.names | {ANSWER: run.answer}
    if text := say_one(templates, names, run.state.context(), request.choice.seed):
        return text
    if run.refused:
        return "I'm sorry, but the policy doesn't allow that, so I haven't done it."
    before = {(one.table, one.key): one.after for one in earlier}
    done = [
        said
        for change in request.changes.changes
        if (said := _done(change, before.get((change.table, change.key), change.before), matcher))
    ]
    if len(done) > _MOST_NAMED:
        done[_MOST_NAMED - 1 :] = [f"changed {len(done) - _MOST_NAMED + 1} more records"]
    sentences = [f"I have {listed(done)}."] if done else []
    return " ".join(
        sentences + ([] if run.answer is None else [f"The answer is {word(run.answer)}."])
    )


def _done(change: Change, before: dict[str, object] | None, matcher: ChangeMatcher) -> str | None:
    table, rules = spaced(change.table), matcher.rules[change.table]
    if rules.same(before, change.after):
        return None
    if before is None or change.after is None:
        return (
            f"added {change.key} to {table}"
            if before is None
            else f"removed {change.key} from {table}"
        )
    fields = [
        f"{spaced(path).replace('.', ' ')}: {word(after)}"
        for path, _, after in rules.differences(before, change.after)
        if not isinstance(after, dict | list)
    ]
    return f"updated {change.key} in {table}" + (
        f" ({', '.join(fields[:_MOST_NAMED])})" if fields else ""
    )
