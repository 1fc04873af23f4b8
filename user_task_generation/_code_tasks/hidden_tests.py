"""Choosing a task's tests, so that they tell the reference from every wrong version."""

import json
import threading

from .._core.problems import InvalidFileError
from .._core.task import Json
from .draft import CodeDraft
from .model import Program
from .outcomes import Outcome
from .records import HiddenTest
from .runner import Runner

# Generators and Faker share state, so threads overlap only while they wait for an interpreter.
DRAWING = threading.Lock()
_MOST_INPUTS = 1000
_SPARE_INPUTS = 10
_LARGEST_ROUND = 128


def choose_tests(draft: CodeDraft, runner: Runner) -> list[HiddenTest]:
    """The family's cases, some random inputs, and one that fails each wrong variant.

    An input on which an equivalent version disagrees with the reference is skipped, since the rules
    don't decide its result.
    """
    family = draft.family
    with DRAWING:
        right = [family.reference, *filter(draft.applies, family.equivalents)]
        surviving = [family.present, *filter(draft.applies, family.variants)]
        code = {program.label: draft.code(program) for program in [*right, *surviving]}
        inputs = [draft.case(case) for case in family.cases]
    wanted = len(inputs) + family.random_tests
    tests: list[HiddenTest] = []
    drawn, disagreeing = 0, family.reference
    while drawn < _MOST_INPUTS:
        size = min(max(drawn, family.random_tests + _SPARE_INPUTS), _LARGEST_ROUND)
        with DRAWING:
            inputs += [draft.input_of(draft.rows(n), n) for n in range(drawn, drawn + size)]
        drawn += size
        programs = [*right, *surviving]
        labels = [program.label for program in programs]
        table = runner.run([code[label] for label in labels], family.function, inputs)
        for index, (program, row) in enumerate(zip(programs, table, strict=True)):
            for argument, outcome in zip(inputs, row, strict=True):
                _check_ran(program, outcome, argument, index < len(right))
            # A variant that raises on every input has a typo, and would test no rule.
            if program is not family.present and all(outcome.fault for outcome in row):
                _check_ran(program, row[0], inputs[0], True)
        for argument, *column in zip(inputs, *table, strict=True):
            outcomes = dict(zip(labels, column, strict=True))
            expected = column[0].value
            if others := [one for one in right if not outcomes[one.label].gives(expected)]:
                disagreeing = others[0]
                continue
            passing = [one for one in surviving if outcomes[one.label].gives(expected)]
            if len(tests) < wanted or len(passing) < len(surviving):
                tests.append(HiddenTest(argument, expected))
                surviving = passing
            if len(tests) >= wanted and not surviving:
                return tests
        inputs = []
    trial = f"{drawn:,} inputs with the parameters {json.dumps(draft.parameters)}"
    if len(tests) < wanted:
        message = f"{disagreeing.label} disagrees with the reference on nearly all of {trial}"
        raise disagreeing.text.place.fault("not-equivalent", f"{message}; correct one of them")
    mend = 'widen the columns, add to "cases", or say "when" a variant can differ'
    raise InvalidFileError(
        problem
        for one in surviving
        for problem in one.text.place.fault(
            "variant-survives", f"{one.label} matches the reference on {trial}; {mend}"
        ).problems
    )


def _check_ran(program: Program, outcome: Outcome, argument: Json, must_return: bool) -> None:
    """Raise if a version failed in a way that it may not.

    A wrong version may raise an exception. It may not end the interpreter, which the other versions
    share.
    """
    if outcome.fault and (must_return or outcome.fault not in ("exception", "wrong-value")):
        message = f"{program.label} failed: {outcome.value}. The input: {json.dumps(argument):.300}"
        raise program.text.place.fault("code-failed", message)
