"""`generate_code_tasks`: from a family to `prompts.jsonl` and `tasks.jsonl`."""

import json
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from .._core.argument_types import explains_types
from .._core.notices import notice
from .._core.probability import Probability, ProbabilityRange
from .._core.problems import TaskgenError
from .._core.seeding import fingerprint
from .._files.manifest import Manifest, read_manifest, write_manifest
from .._files.output import StrPath, atomic_write, json_line
from .._files.replacing import check_output
from .draft import CodeDraft
from .family import find_family, load_family
from .hidden_tests import DRAWING, choose_tests
from .isolation import Isolation
from .records import (
    PROMPTS_FILE,
    TASKS_FILE,
    TASKS_KIND,
    CodePrompt,
    CodeTask,
    Fact,
    TicketQuestion,
)
from .runner import DEFAULT_TIMEOUT, Runner
from .ticket import CHARACTERS_PER_TOKEN, bare_ticket, padded

MAX_TOKENS = 1_000_000
_REQUEST = (
    "Rewrite `{function}` so that it follows the rules in the ticket above. Reply with the whole "
    "function, and any imports and helpers that it needs, in one Python code block. Use only the "
    "standard library."
)


class CodeTaskSet(Struct, frozen=True, kw_only=True):
    """The two files of a run, and how many tasks and hidden tests they hold."""

    prompts_path: Path
    tasks_path: Path
    tasks: int
    hidden_tests: int
    isolated: bool


@explains_types
def generate_code_tasks(
    family: StrPath,
    out_dir: StrPath,
    *,
    count: int = 100,
    seed: int = 0,
    target_tokens: int = 2000,
    rules_depth: Probability = (0.1, 0.9),
    asset_dir: StrPath = "asset",
    timeout: float = DEFAULT_TIMEOUT,
    isolation: Isolation = "auto",
    workers: int | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> CodeTaskSet:
    """Write tickets for an agent, and their hidden tests for `grade_code`, to `out_dir`.

    `family` is a folder, or a name in `asset_dir` or among the bundled families. `rules_depth` is
    how far into its ticket a task's rules start: a fraction, or a range for each to draw from.
    `timeout` is the seconds that the family's code has for one batch of inputs.

    Anyone with the family and the seed can make the tests again, so an evaluation needs a private
    seed.
    """
    if count < 1:
        raise TaskgenError("the number of tasks must be at least 1")
    if not 1 <= target_tokens <= MAX_TOKENS:
        raise TaskgenError(f"the target must be from 1 to {MAX_TOKENS:,} tokens")
    depths = ProbabilityRange.of(rules_depth)
    folder = find_family(family, asset_dir)
    loaded, warnings = load_family(folder)
    for warning in warnings:
        notice(str(warning))
    prompts_path, tasks_path = Path(out_dir, PROMPTS_FILE), Path(out_dir, TASKS_FILE)
    check_output(prompts_path, "code prompts")
    check_output(tasks_path, TASKS_KIND)
    earlier = read_manifest(tasks_path) if tasks_path.exists() else None
    if earlier and earlier.seed and earlier.seed != seed:
        raise TaskgenError(
            f"{out_dir} has the hidden tests of another seed, which may be its only record; "
            "write to another folder, or delete that one first"
        )
    private = [folder, Path(out_dir)]
    runner = Runner(timeout=timeout, isolation=isolation, workers=workers, private=private)

    def make(number: int) -> CodeTask:
        with DRAWING:
            draft = CodeDraft(loaded, seed, number)
        tests = choose_tests(draft, runner)
        with DRAWING:
            depth = depths.at(draft.render_context("depth").random.random())
            ticket = padded(bare_ticket(draft), draft, target_tokens, depth)
            reference = draft.code(loaded.reference)
        text, start = ticket.text, len(ticket.before)
        request = _REQUEST.format(function=loaded.function)
        parameters = json.dumps(draft.parameters, ensure_ascii=False)
        return CodeTask(
            # Hashed from the text alone, so that the id tells an agent nothing more.
            document_id=f"{loaded.name}_{number:06d}_{fingerprint(text):016x}",
            function=loaded.function,
            seed=seed,
            target_tokens=target_tokens,
            text=text,
            char_len=len(text),
            questions=(TicketQuestion(request, reference, round(start / len(text), 4)),),
            facts=(Fact("rules", parameters, start, start + len(ticket.rules)),),
            hidden_tests=tuple(tests),
        )

    tests = longest = 0
    with runner, atomic_write(prompts_path) as prompts, atomic_write(tasks_path) as tasks:
        for done, task in enumerate(runner.map(make, range(1, count + 1), ahead=4), 1):
            prompt = f"{task.text.rstrip()}\n\n{task.questions[0].question}"
            prompts.write(json_line(CodePrompt(task.document_id, prompt)))
            tasks.write(json_line(task))
            tests += len(task.hidden_tests)
            longest = max(longest, task.char_len // CHARACTERS_PER_TOKEN)
            if on_progress:
                on_progress(done)
        # Flushed first, so that a full disk stops the run before any file is replaced.
        prompts.flush()
        tasks.flush()
        manifest = Manifest(
            kind=TASKS_KIND,
            seed=seed,
            options={"family": loaded.name, "target_tokens": target_tokens, "rules_depth": depths},
            inputs=loaded.hashes,
            counts={"tasks": count, "hidden_tests": tests},
        )
        write_manifest(manifest, tasks_path)
    if longest > target_tokens + 150:
        notice(
            f"tickets are never cut, so these have up to {longest:,} tokens, not {target_tokens:,}"
        )
    return CodeTaskSet(
        prompts_path=prompts_path,
        tasks_path=tasks_path,
        tasks=count,
        hidden_tests=tests,
        isolated=runner.isolated,
    )
