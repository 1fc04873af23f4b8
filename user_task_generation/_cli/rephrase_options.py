"""The rephrase flags that `generate` and `rephrase` share, and their part of the summary."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .._core.counting import count_of, share
from .._core.notices import notice
from .._core.probability import ProbabilityRange
from .._core.task import Json, Task
from .._files.output import check_writable
from .._files.task_file import TaskStream
from .._rephrasing.rephrasing import rephrase
from .console import Progress
from .model_options import ModelChoice, local_model_options, model_server_options
from .options import PATH, F, WholeNumber

if TYPE_CHECKING:
    from .._models.protocol import ChatModel


_OPTIONS = [
    click.option(
        "--rephraser",
        type=click.Choice(["auto", "local", "server", "stub"], case_sensitive=False),
        default="auto",
        show_default=True,
        help="auto takes the server if one is named, else local if a model is named or "
        "there is a CUDA GPU, else the rule-based stub.",
    ),
    click.option(
        "--rephrase-model",
        metavar="NAME",
        help="A model's name or folder.  [default: Qwen/Qwen2.5-VL-7B-Instruct, or the server's]",
    ),
    model_server_options("rephrase"),
    click.option(
        "--rephrase-reuse",
        type=WholeNumber(min=0),
        metavar="K",
        default=1,
        show_default=True,
        help="Let one paraphrase serve up to K tasks that differ only in their values.",
    ),
    click.option(
        "--rephrase-prompt", type=PATH, metavar="FILE", help="A template to replace the prompt."
    ),
    click.option(
        "--batch-size",
        type=WholeNumber(min=1),
        metavar="N",
        default=32,
        show_default=True,
        help="Prompts in a local batch, or requests in flight on a server.",
    ),
    click.option(
        "--cache-dir",
        type=PATH,
        metavar="DIR",
        default=".taskgen_cache",
        show_default=True,
        help="Where the model's replies are kept.",
    ),
    local_model_options,
]
_OUTCOMES = {
    "model": "by the model",
    "model_retried": "by the model, on a retry",
    "reused": "by a reused paraphrase",
    "stub": "by the stub",
    "unchanged": "that the stub can't reword",
}


def rephrase_options(function: F) -> F:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


class Rephraser:
    """Rephrases for every app of one command. It removes its own flags from `options`."""

    def __init__(self, options: dict[str, Any], probability: ProbabilityRange) -> None:
        self.probability = probability
        self._prompt: Path | None = options.pop("rephrase_prompt")
        self._reuse, self._cache_dir = options.pop("rephrase_reuse") or 1, options.pop("cache_dir")
        self._kind, self._batch_size = options.pop("rephraser"), options.pop("batch_size")
        self._choice = choice = ModelChoice.take(options, "rephrase")
        self._device, self._precision = options.pop("device"), options.pop("precision")
        self._model: ChatModel | None = None
        if self._kind == "stub" and any(choice):
            raise click.UsageError("--rephraser stub takes no model and no server")
        if self._kind == "server" and not choice.is_served:
            raise click.UsageError(
                "--rephraser server needs --rephrase-base-url or --rephrase-provider"
            )
        if self._kind == "local" and choice.is_served:
            raise click.UsageError("--rephraser local takes no base URL and no provider")
        chosen = self._kind != "auto" or any(choice) or self._prompt
        if chosen and not probability.high:
            notice("no task is rephrased until --llm-rephrase-prob-range is above 0")

    @property
    def inputs(self) -> list[Path]:
        return [self._prompt] if self._prompt else []

    def apply(self, tasks: Iterable[Task], out: Path, seed: int, progress: Progress) -> TaskStream:
        model = self._load() if self.probability.high else None
        receipts = _receipts_path(out)
        if model:
            check_writable(receipts, inputs=self.inputs)

        def report(done: int, calls: int) -> None:
            progress.update(done, count_of(calls, "model call") if model else "")

        return rephrase(
            tasks,
            model=model,
            probability=self.probability,
            seed=seed,
            reuse=self._reuse,
            prompt=self._prompt,
            cache_dir=self._cache_dir,
            receipts=receipts,
            on_progress=report,
        )

    def _load(self) -> "ChatModel | None":
        if self._model or self._kind == "stub":
            return self._model
        from .._models.loading import cuda_is_ready

        if self._kind == "auto" and not any(self._choice) and not cuda_is_ready():
            self._kind = "stub"
            notice(
                "rephrasing with the rule-based stub, since there is no CUDA GPU with the llm "
                "extra; for a model, pass --rephrase-model or --rephrase-base-url"
            )
            return None
        self._model = self._choice.load(
            device=self._device, precision=self._precision, batch_size=self._batch_size
        )
        return self._model


def rephrasing_facts(rephrasing: dict[str, Json] | None, out: Path) -> dict[str, object]:
    """The lines of the closing summary, from the manifest's `rephrasing`."""
    if not rephrasing:
        return {}
    outcomes = rephrasing["outcomes"]
    facts: dict[str, object] = {
        label if key == "unchanged" else f"rephrased {label}": share(
            outcomes[key], sum(outcomes.values())
        )
        for key, label in _OUTCOMES.items()
        if key in outcomes
    }
    for label, key in [("left to the stub for", "fallbacks"), ("replies refused for", "refusals")]:
        if counts := rephrasing.get(key):
            ranked = sorted(counts.items(), key=lambda pair: -pair[1])
            facts[label] = ", ".join(f"{reason} {count:,}" for reason, count in ranked)
    if (totals := rephrasing.get("totals")) and totals["calls"]:
        cost = "unknown" if totals["cost"] is None else f"${totals['cost']:.4f}"
        facts["model"] = (
            f"{rephrasing['rephraser']}: {count_of(totals['calls'], 'call')}, cost {cost}"
        )
        facts["receipts"] = _receipts_path(out)
    return facts


def report_failed_calls(rephrasing: dict[str, Json] | None) -> bool:
    """Say how to mend calls that failed, if any did. The exit status is then PARTIAL."""
    failed = (rephrasing or {}).get("totals", {}).get("failed", 0)
    if failed:
        click.echo(
            f"{count_of(failed, 'model call')} failed, for the reasons in the receipts. "
            "Run this again: it asks only for what is missing.",
            err=True,
        )
    return bool(failed)


def _receipts_path(out: Path) -> Path:
    return Path(f"{out}.receipts")
