"""`taskgen simulate`."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import click

from .._core.counting import count_of
from .._core.notices import notice
from .._episodes.episode import DEFAULT_MAX_TURNS
from .._episodes.model_user import JUDGED_ATTEMPTS
from .._episodes.speech import shown
from .._episodes.users import STRATEGIES
from .._models.cache import DEFAULT_CACHE_DIR
from .._models.protocol import Message
from .._simulation.simulation import (
    DEFAULT_CONCURRENCY,
    DEFAULT_TURN_TIMEOUT,
    SimulationResult,
    simulate,
)
from .console import PARTIAL, Progress, summary
from .model_options import ModelChoice, local_model_options, model_server_options
from .options import PATH, WholeNumber, answers_option, plugin_option, seed_option, tools_option

_COUNT = WholeNumber(min=1)
_SPEAKERS = {"user": "customer", "assistant": "agent", "tool": "  app", "system": "system"}


@click.command("simulate")
@click.argument("tasks", type=PATH)
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    default="transcripts.jsonl",
    show_default=True,
    help="A line for each conversation. Those already in it are not run again.",
)
@click.option(
    "--agent",
    metavar="AGENT",
    default="model",
    show_default=True,
    help="model, oracle, idle, or your own as package.module:name.",
)
@click.option("--agent-model", metavar="NAME", help="The agent's model.")
@model_server_options("agent")
@click.option(
    "--user",
    type=click.Choice(STRATEGIES, case_sensitive=False),
    default="scripted",
    show_default=True,
    help="Who plays the user.",
)
@click.option("--user-model", metavar="NAME", help="The user's model; local without a server.")
@model_server_options("user")
@local_model_options
@click.option("--persona", metavar="TEXT", help="Who the user is, for a model or a person.")
@click.option("--prompt-dir", type=PATH, metavar="DIR", help="Templates that replace our prompts.")
@click.option("--app", metavar="package.module:name", help="Your own app, to answer the calls.")
@answers_option
@tools_option
@plugin_option
@click.option(
    "--max-turns",
    type=_COUNT,
    metavar="N",
    default=DEFAULT_MAX_TURNS,
    show_default=True,
    help="The most lines that the user may say.",
)
@click.option(
    "--turn-timeout",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    default=DEFAULT_TURN_TIMEOUT,
    show_default=True,
    help="How long one turn of the agent's may take.",
)
@click.option(
    "--trials",
    type=_COUNT,
    metavar="N",
    default=1,
    show_default=True,
    help="Conversations for each task, for pass^k.",
)
@click.option("--limit", type=_COUNT, metavar="N", help="Only the first N tasks.")
@click.option(
    "--concurrency",
    type=WholeNumber(1, 1024),
    metavar="N",
    help=f"Conversations at once.  [default: {DEFAULT_CONCURRENCY}; 1 with --watch]",
)
@click.option("--watch", is_flag=True, help="Show each turn as it happens.")
@seed_option
@click.option(
    "--cache-dir",
    type=PATH,
    metavar="DIR",
    default=DEFAULT_CACHE_DIR,
    show_default=True,
    help="Where models' replies are kept.",
)
def command(tasks: Path, watch: bool, **options: Any) -> None:
    """Have a simulated user take each task to an agent, and grade what the agent does.

    TASKS is a task file, a BFCL file or a workload. Repeat a command to resume it.

    \b
    Example:
      taskgen simulate asset/user_task/bingsearch_tasks.json --agent oracle
      taskgen simulate tasks.json --agent my_agent:respond --trials 4 --out mine.jsonl
      taskgen simulate tasks.json --agent-base-url http://127.0.0.1:8000/v1 --out model.jsonl
    """
    options["concurrency"] = options["concurrency"] or (1 if watch else DEFAULT_CONCURRENCY)
    wanted = {
        "agent": options["agent"].strip().lower() == "model",
        "user": options["user"] in JUDGED_ATTEMPTS,
    }
    choices = {role: ModelChoice.take(options, role) for role in wanted}
    if wanted["agent"] and not choices["agent"].is_served:
        raise click.UsageError(
            "name a model's server with --agent-base-url or --agent-provider, "
            "or choose --agent oracle, idle or package.module:name"
        )
    for role, needed in wanted.items():
        if any(choices[role]) and not needed:
            fix = "--agent model" if role == "agent" else "--user llm"
            raise click.UsageError(f"--{role} {options[role]} uses no model; did you mean {fix}?")
    local = {name: options.pop(name) for name in ("device", "precision")}
    if any(local.values()) and (not wanted["user"] or choices["user"].is_served):
        raise click.UsageError("--device and --precision are for a user that a local model plays")
    if wanted["agent"]:
        options["agent_model"] = choices["agent"].load(batch_size=options["concurrency"])
    if wanted["agent"] and wanted["user"] and choices["agent"] == choices["user"]:
        # The roles share what is learnt of their server, such as how much it can take at once.
        options["user_model"] = options["agent_model"]
    elif wanted["user"]:
        options["user_model"] = choices["user"].load(batch_size=options["concurrency"], **local)
    quiet = watch or options["user"] == "human"
    with ExitStack() as stack:

        @cache
        def bar(total: int) -> Progress:
            return stack.enter_context(Progress("simulate", unit="conversations", total=total))

        try:
            result = simulate(
                tasks,
                **options,
                on_message=_watcher() if watch else None,
                on_progress=None if quiet else lambda done, total: bar(total).update(done),
            )
        except KeyboardInterrupt:
            notice(f"the finished conversations are in {options['out']}; repeat this to resume")
            raise
    _conclude(result, options["out"], options["seed"])


def _watcher() -> Callable[[str, int, Message], None]:
    latest: list[tuple[str, int]] = []

    def show(task_id: str, trial: int, message: Message) -> None:
        lines = []
        if latest != [(task_id, trial)]:
            latest[:] = [(task_id, trial)]
            lines += ["", shown("task", f"{task_id}, trial {trial}")]
        if message["content"] is not None:
            lines.append(shown(_SPEAKERS[message["role"]], message["content"]))
        for call in message.get("tool_calls", ()):
            lines.append(shown("  call", "{name} {arguments}".format(**call["function"])))
        click.echo("\n".join(lines), err=True)

    return show


def _conclude(result: SimulationResult, out: Path, seed: int) -> None:
    store = result._store
    facts = store.tally.facts() | store.app_errors.facts()
    for name, counts in (("endings", store.endings), ("user's flags", store.flags)):
        if counts:
            facts[name] = ", ".join(f"{key} {count:,}" for key, count in sorted(counts.items()))
    facts["cost"] = "unknown" if result.cost is None else f"${result.cost:,.4f}"
    facts["seed"] = str(seed)
    if store.kept:
        facts["from an earlier run"] = f"{store.kept:,} (delete the file to run them again)"
    summary(f"Wrote {count_of(result.attempted - store.kept, 'conversation')} to {out}", facts)
    if store.first_error:
        notice(shown("the first error", store.first_error))
    if store.to_rerun:
        notice(f"repeat this command to rerun {count_of(store.to_rerun, 'error')} of the harness")
        raise click.exceptions.Exit(PARTIAL if store.to_rerun < result.attempted else 1)
