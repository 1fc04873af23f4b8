"""Scoring by outcome: the records must end as the reference left them, by whatever calls."""

from collections.abc import Iterator

from .._core.task import Change, Json
from .._runtime.data.comparing import CompareRules, FieldDifference
from .._runtime.data.matching import ChangeMatcher, ChangeSet, renamed
from .case import Attempt, Case, Rules
from .finishing import finishing_reasons
from .verdict import Reason, Verdict, shown, verdict_from

_MOST_FIELDS_NAMED = 5


class EndStateScorer:
    name: Rules = "steps"

    def score(self, case: Case, attempt: Attempt) -> Verdict:
        state = attempt.app.data
        assert case.data is not None and case.task is not None and state is not None
        matcher = ChangeMatcher(case.data.app.grading_rules(case.now))
        expected, actual = case.task.changes or (), state.changes(matcher.rules)
        keys: dict[Json, Json] = {}
        if state.made_up_keys and not matcher.count_equal(expected, actual) == len(expected) == len(
            actual
        ):
            ours = ChangeSet(expected, _made_up_by_the_reference(case))
            keys = matcher.renaming(ours, ChangeSet(actual, state.made_up_keys))
            actual = renamed(actual, keys)

        wanted = {(one.table, one.key): one for one in expected}
        made = {(one.table, one.key): one for one in actual}
        reasons: list[Reason] = []
        done, strayed = 0.0, False
        for place, change in (made | wanted).items():
            rules = matcher.rules[change.table]
            should, ended = (
                side[place].after if place in side else change.before for side in (wanted, made)
            )
            if rules.same(should, ended):
                done += place in wanted
                continue
            reasons += _reasons(change, should, ended, rules, asked=place in wanted)
            share = _share_done(change.before, should, ended, rules) if place in made else 0.0
            done += share or 0
            strayed = strayed or share is None
        reasons += finishing_reasons(case, attempt, keys)
        return verdict_from(reasons, done / len(wanted) if wanted and not strayed else 0)


END_STATE = EndStateScorer()


def _made_up_by_the_reference(case: Case) -> list[tuple[str, Json]]:
    app = case.start_app()
    for step in case.expected or ():
        app.run(app.check(step.name, step.arguments))
    return app.data.made_up_keys if app.data else []


def _share_done(before: Json, should: Json, ended: Json, rules: CompareRules) -> float | None:
    """The share of a record's asked-for fields that were set; None if anything else changed."""
    if before is None or should is None or ended is None:
        return None
    asked = {one.path for one in rules.differences(before, should)}
    touched = {one.path for one in rules.differences(before, ended)}
    wrong = {one.path for one in rules.differences(should, ended)}
    if not touched or not touched <= asked or touched & wrong:
        return None if touched else 0
    return len(touched) / len(asked)


def _reasons(
    change: Change, should: Json, ended: Json, rules: CompareRules, *, asked: bool
) -> Iterator[Reason]:
    record = f"{change.table} {change.key}"
    untouched = rules.same(change.before, ended)
    code = "missing-change" if untouched else "wrong-change" if asked else "extra-change"
    if should is None:
        fault = "it should be deleted" if asked else f"it should not be added: {shown(ended)}"
        yield Reason(code, f"{record}: {fault}")
    elif ended is None:
        fault = f"it should be added: {shown(should)}" if untouched else "it should not be deleted"
        yield Reason(code, f"{record}: {fault}")
    else:
        fields = list(rules.differences(should, ended))
        yield from (
            Reason(code, f"{record}: {_worded(one)}") for one in fields[:_MOST_FIELDS_NAMED]
        )


def _worded(field: FieldDifference) -> str:
    path, expected, actual = field
    if isinstance(expected, list) and isinstance(actual, list):
        # Long lists that start alike would look the same once they are cut short.
        lacking = [item for item in expected if item not in actual]
        extra = [item for item in actual if item not in expected]
        if len(shown(expected)) + len(shown(actual)) > 120 and (lacking or extra):
            faults = [f"lacks {shown(lacking)}"] if lacking else []
            faults += [f"should not have {shown(extra)}"] if extra else []
            return f"{path} {', and '.join(faults)}"
    return f"{path} is {shown(actual)}; it should be {shown(expected)}"
