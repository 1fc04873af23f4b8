"""Finding, announcing and loading a local model's weights."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from safetensors import SafetensorError

from .._core.notices import notice
from .._core.problems import TaskgenError
from .engine import Engine, is_out_of_memory


def load_engine(source: str, *, device: str, dtype: str | None) -> Engine:
    """`source` is a folder or a name on the Hugging Face hub."""
    place = _device(device)
    precision = getattr(torch, dtype) if dtype else best_dtype(place)
    try:
        downloading = not Path(source).is_dir() and not _is_downloaded(source)
        if downloading:
            _announce(source)
        with _progress_bars(shown=downloading):
            # Stated, or transformers would stop to ask on the terminal whether to run the code.
            config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            tokenizer.chat_template = tokenizer.chat_template or _processor_template(source)
            model = _model_class(config).from_pretrained(
                source,
                dtype=precision,
                device_map="auto" if device == "auto" and place.type == "cuda" else place,
                attn_implementation=attention(place, precision, config),
                trust_remote_code=False,
            )
    except (OSError, ValueError, RuntimeError, MemoryError, SafetensorError) as error:
        mend = "check the name or the folder, and the network; a server's model needs its base URL"
        if is_out_of_memory(error):
            mend = "use a smaller model, or a server"
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise TaskgenError(f"can't load the model {source} ({cause}); {mend}") from error
    return Engine(model, tokenizer)


def best_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware has it. Where it is only emulated, it is the slowest choice."""
    if device.type == "cuda":
        return torch.bfloat16 if _is_ampere_or_later(device) else torch.float16
    if device.type == "cpu":
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    return torch.bfloat16


def attention(device: torch.device, dtype: torch.dtype, config: Any) -> str | None:
    """FlashAttention 2 where it can run. None has transformers take SDPA if the model has it."""
    if device.type != "cuda" or dtype == torch.float32 or not _is_ampere_or_later(device):
        return None
    try:
        # Imported and not just found: a build for another torch is there but does not load.
        import flash_attn  # type: ignore[import-not-found]  # noqa: F401
    except ImportError:
        return None
    return "flash_attention_2" if _supports_flash_attention(config) else None


def _supports_flash_attention(config: Any) -> bool:
    """transformers raises if it is asked of a model, or of a part of one, that lacks it."""
    for classes in (
        transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
        transformers.MODEL_FOR_CAUSAL_LM_MAPPING,
        transformers.MODEL_MAPPING,
    ):
        if type(config) in classes:
            if not getattr(classes[type(config)], "_supports_flash_attn", False):
                return False
            break
    parts = (getattr(config, name, None) for name in config.sub_configs)
    return all(_supports_flash_attention(part) for part in parts if part is not None)


def _processor_template(source: str) -> str:
    """Some models with vision keep their chat template only in their processor's file."""
    try:
        file = Path(source, "chat_template.json")
        if not Path(source).is_dir():
            file = Path(huggingface_hub.hf_hub_download(source, file.name))
        return str(json.loads(file.read_bytes())["chat_template"])
    except (OSError, KeyError, huggingface_hub.errors.EntryNotFoundError):
        raise TaskgenError(f"{source} has no chat template; use a chat or instruct model") from None


def _is_ampere_or_later(device: torch.device) -> bool:
    return torch.cuda.get_device_capability(device) >= (8, 0)


def _device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    # torch asserts when it was built without the device.
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0][:80]
        raise TaskgenError(
            f'can\'t use the device "{name}" ({cause}); choose auto, cpu, cuda, cuda:N or mps'
        ) from error


def _model_class(config: Any) -> Any:
    if type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        return transformers.AutoModelForImageTextToText
    return transformers.AutoModelForCausalLM


def _is_downloaded(name: str) -> bool:
    def cached(file: str) -> str | None:
        found = huggingface_hub.try_to_load_from_cache(name, file)
        return found if isinstance(found, str) else None

    for weights in ("model.safetensors", "pytorch_model.bin"):
        if index := cached(f"{weights}.index.json"):
            return all(
                map(cached, set(json.loads(Path(index).read_bytes())["weight_map"].values()))
            )
        if cached(weights):
            return True
    return False


def _announce(name: str) -> None:
    with _progress_bars(shown=False):
        files = huggingface_hub.snapshot_download(
            name, allow_patterns="model*.safetensors", dry_run=True
        )
    size = sum(file.file_size or 0 for file in files if file.will_download)
    amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
    notice(
        f"downloading {name} ({amount if size else 'size unknown'}) from Hugging Face, once; to "
        "avoid it, press Ctrl-C and name a smaller model, a folder or a server's base URL"
    )


@contextmanager
def _progress_bars(*, shown: bool) -> Iterator[None]:
    """transformers draws a bar for every load, and only a download is slow enough to need one."""
    logging: Any = transformers.utils.logging
    hide = not shown and logging.is_progress_bar_enabled()
    if hide:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        if hide:
            logging.enable_progress_bar()
