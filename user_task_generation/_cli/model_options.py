"""The flags that choose a model. They are the same for rephrasing, the agent and the user."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from .._core.task import Json
from .options import F, parsed_by

if TYPE_CHECKING:
    from .._models.protocol import ChatModel


class ModelChoice(NamedTuple):
    """What the flags `--ROLE-model`, `--ROLE-base-url` and so on hold."""

    model: str | None
    base_url: str | None
    provider: str | None
    extra: dict[str, Json] | None

    @classmethod
    def take(cls, options: dict[str, Any], role: str) -> "ModelChoice":
        """Removes the role's flags from `options`."""
        return cls(*(options.pop(f"{role}_{field}") for field in cls._fields))

    @property
    def is_served(self) -> bool:
        return self.base_url is not None or (self.provider or "local").strip().lower() != "local"

    def load(self, **options: Any) -> "ChatModel":
        from .._models.loading import load_model

        return load_model(
            self.model, base_url=self.base_url, provider=self.provider, extra=self.extra, **options
        )


def model_server_options(role: str) -> Callable[[F], F]:
    """The flags that follow `--ROLE-model`."""
    url = click.option(f"--{role}-base-url", metavar="URL", help="Its OpenAI-compatible server.")
    provider = click.option(
        f"--{role}-provider", metavar="NAME", help="Or its provider, such as openai."
    )
    extra = click.option(
        f"--{role}-extra",
        type=parsed_by(_parse_extra),
        metavar="JSON",
        help='More fields for each request, such as {"reasoning_effort": "none"}.',
    )
    return lambda function: url(provider(extra(function)))


def local_model_options(function: F) -> F:
    device = click.option(
        "--device", metavar="NAME", help="For a local model: cpu, cuda, cuda:1 or mps."
    )
    precision = click.option(
        "--precision", metavar="NAME", help="For a local model: bf16, fp16 or fp32."
    )
    return device(precision(function))


def _parse_extra(text: str) -> dict[str, Json]:
    from .._models.loading import checked_extra

    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(
            f"{text:.60} is not JSON ({error}); in a shell, put single quotes around it"
        ) from None
    return checked_extra(fields)
