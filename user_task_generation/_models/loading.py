"""From a name and a provider to a ChatModel, importing only what that back end needs."""

import os
import shutil
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

import msgspec

from .._core.argument_types import explains_types
from .._core.problems import TaskgenError, needs_extra, suggest
from .._core.task import Json
from .endpoints import PROVIDERS, ServerEndpoint
from .protocol import ChatModel

DEFAULT_LOCAL_MODEL = "Qwen/Qwen2.5-VL-7B-Instruct"
DEFAULT_BATCH_SIZE = 32
PRECISIONS = {"bf16": "bfloat16", "fp16": "float16", "fp32": "float32"}
_LLM_PACKAGES = ("torch", "transformers", "accelerate")
_DEFAULT_TIMEOUT = 120


@explains_types
def load_model(
    name: str | None = None,
    *,
    provider: str | None = None,
    base_url: str | None = None,
    device: str | None = None,
    precision: str | None = None,
    batch_size: int = DEFAULT_BATCH_SIZE,
    timeout: float | None = None,
    extra: Mapping[str, Json] | None = None,
) -> ChatModel:
    """A local model, or one on an OpenAI-compatible server. Weights load on the first call.

    `provider` is "local", "openai" or another well-known endpoint. Without one, a `base_url`
    means that server, and no `base_url` means local. `device` and `precision` (bf16, fp16 or
    fp32) are for local models. On a server, `batch_size` bounds the requests in flight, and
    `timeout` the seconds of one attempt. `extra` has more fields for each request's body, such as
    `reasoning_effort`; they replace ours, and None removes one.
    """
    provider = None if provider is None else provider.strip().lower()
    if provider not in (None, "local", *PROVIDERS):
        tail = suggest(str(provider), ["local", *PROVIDERS])
        raise TaskgenError(f'there is no provider "{provider}"{tail} (or give a base URL)')
    if batch_size < 1:
        raise TaskgenError(f"the batch size must be at least 1, not {batch_size}")
    if provider == "local" or (provider is None and base_url is None):
        if base_url is not None:
            raise TaskgenError("a local model takes no base URL; leave out one or the other")
        if extra:
            raise TaskgenError("extra request fields are for a server, not for a local model")
        return _local(name or DEFAULT_LOCAL_MODEL, device, precision, batch_size)
    if device or precision:
        raise TaskgenError("the device and the precision are for local models, not for a server")
    if base_url is None:
        moved = os.environ.get("OPENAI_BASE_URL") if provider == "openai" else None
        base_url = moved or PROVIDERS[str(provider)][0]
    endpoint = ServerEndpoint(base_url)
    with needs_extra("server", "a model on a server"):
        _require("openai", "genai_prices")
        from .server import ServerModel
    return ServerModel(
        name,
        endpoint,
        provider=provider,
        concurrency=batch_size,
        timeout=_seconds(timeout),
        extra=checked_extra(extra or {}),
    )


def checked_extra(extra: object) -> dict[str, Json]:
    """A copy of a user's request fields. Raises if one would break the conversation."""
    try:
        fields = msgspec.json.decode(msgspec.json.encode(extra), type=dict[str, Json])
    except (TypeError, msgspec.MsgspecError):
        raise TaskgenError(
            'the extra request fields must be a JSON object, such as {"reasoning_effort": "none"}'
        ) from None
    for name in ("model", "messages", "tools", "stream"):
        if fields.get(name, False) is not False:
            raise TaskgenError(f'taskgen sets "{name}" itself; leave it out of the extra fields')
    return fields


def cuda_is_ready() -> bool:
    """Whether the llm extra and a CUDA GPU are here. Without a driver, torch is not imported."""
    driver = shutil.which("nvidia-smi") or any(
        Path(device).exists() for device in ("/dev/nvidiactl", "/dev/dxg")
    )
    if not driver or not all(map(find_spec, _LLM_PACKAGES)):
        return False
    import torch

    return torch.cuda.is_available()


def _local(name: str, device: str | None, precision: str | None, batch_size: int) -> ChatModel:
    dtype = None
    if precision and (wanted := precision.strip().lower()) != "auto":
        dtype = PRECISIONS.get(wanted, wanted)
        if dtype not in PRECISIONS.values():
            raise TaskgenError(f'there is no precision "{precision}"; choose bf16, fp16 or fp32')
    with needs_extra("llm", "a local model"):
        _require(*_LLM_PACKAGES)
    from .local import LocalModel

    device = (device or "auto").strip().lower()
    return LocalModel(name, device=device, dtype=dtype, batch_size=batch_size)


def _require(*packages: str) -> None:
    """Fail now for what is imported later, if at all."""
    for package in packages:
        if not find_spec(package):
            raise ModuleNotFoundError(f"No module named {package!r}")


def _seconds(timeout: float | None) -> float:
    given = (os.environ.get("TASKGEN_TIMEOUT") or _DEFAULT_TIMEOUT) if timeout is None else timeout
    try:
        if 0 < float(given) <= 86400:
            return float(given)
    except ValueError:
        pass
    source = "TASKGEN_TIMEOUT" if timeout is None else "the timeout"
    raise TaskgenError(f'{source} must be a number of seconds, above 0 and up to a day: "{given}"')
