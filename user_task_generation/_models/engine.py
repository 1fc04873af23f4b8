"""Generating one batch with a loaded model.

transformers' own `generate` is not used: it samples every row from one global seed, keeps
computing rows that have ended, and reads a shared prefix once for each row.
"""

import inspect
import sys
import threading
import weakref
from collections.abc import Sequence
from itertools import takewhile
from random import Random
from typing import Any, TypeAlias

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer

from .prompting import PromptEncoder
from .protocol import ChatReply, ChatRequest
from .sampling import sample

EncodedRequest: TypeAlias = tuple[list[int], ChatRequest]
_SHORTEST_SHARED_PREFIX = 16


class _Brake:
    """Parks a background thread between two passes when Python exits.

    If the exit finds it inside torch, as after Ctrl-C in `simulate`, the process aborts.
    """

    def __init__(self) -> None:
        self.computing = threading.Condition()
        self._applied = False

    def apply(self) -> None:
        self._applied = True
        with self.computing:
            pass

    def check(self) -> None:
        self.computing.wait_for(lambda: not self._applied)


class Engine:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self._tokenizer = model, tokenizer
        self.encode = PromptEncoder(tokenizer).encode
        text_config = model.config.get_text_config()
        self.context: int = getattr(text_config, "max_position_embeddings", None) or sys.maxsize
        ends = model.generation_config.eos_token_id
        self.end_tokens = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        parameters = inspect.signature(model.forward).parameters
        # transformers renamed this argument within version 5.
        self._cache_name = "cache" if "cache" in parameters else "past_key_values"
        self._last_only = {"logits_to_keep": 1} if "logits_to_keep" in parameters else {}
        # Sharing puts the padding after the prefix, where a sliding window or a recurrent layer
        # would count it.
        layers = DynamicCache(config=model.config).layers
        self._shares_prefix = all(type(layer) is DynamicLayer for layer in layers)
        self._brake = _Brake()
        weakref.finalize(self, self._brake.apply)

    def generate(self, rows: Sequence[EncodedRequest]) -> list[ChatReply] | None:
        """A reply for each prompt, or None if the batch does not fit in memory."""
        try:
            with self._brake.computing, torch.inference_mode():
                self._brake.check()
                outputs = self._decode(rows)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        else:
            return [self._reply(row[0], tokens) for row, tokens in zip(rows, outputs, strict=True)]
        # Only here, since the exception held on to the batch's tensors.
        torch.cuda.empty_cache()
        return None

    def _decode(self, rows: Sequence[EncodedRequest]) -> list[list[int]]:
        budgets = [min(request.max_tokens, self.context - len(prompt)) for prompt, request in rows]
        streams = [Random(str(request.seed)) for _, request in rows]
        outputs: list[list[int]] = [[] for _ in rows]
        live = list(range(len(rows)))
        tokens, mask, cache = self._start([prompt for prompt, _ in rows])
        while True:
            logits, cache = self._forward(tokens, mask, cache)
            temperatures = [rows[row][1].temperature for row in live]
            tokens = sample(logits, temperatures, [streams[row] for row in live]).to(mask.device)
            going = []
            for place, (row, (token,)) in enumerate(zip(live, tokens.tolist(), strict=True)):
                outputs[row].append(token)
                if token not in self.end_tokens and len(outputs[row]) < budgets[row]:
                    going.append(place)
            if not going:
                return outputs
            if len(going) < len(live):
                live = [live[place] for place in going]
                kept = self._tensor(going)
                tokens, mask = tokens[kept], mask[kept]
                cache.reorder_cache(kept)
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)

    def _start(self, prompts: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor, Any]:
        """The tokens still to read, padded on the left; their mask; the shared prefix's cache."""
        # Each row keeps at least one token of its own, to have something to go on from.
        columns = map(set, zip(*(prompt[:-1] for prompt in prompts), strict=False))
        prefix = [token for (token,) in takewhile(lambda column: len(column) == 1, columns)]
        shared, cache = 0, None
        if self._shares_prefix and len(prompts) > 1 and len(prefix) >= _SHORTEST_SHARED_PREFIX:
            shared = len(prefix)
            _, cache = self._forward(self._tensor([prefix]), self._tensor([[1] * shared]), None)
            cache.reorder_cache(self._tensor([0] * len(prompts)))
        longest = max(map(len, prompts))
        tokens, mask = [], []
        for prompt in prompts:
            padding, rest = [0] * (longest - len(prompt)), prompt[shared:]
            tokens.append(padding + rest)
            mask.append([1] * shared + padding + [1] * len(rest))
        return self._tensor(tokens), self._tensor(mask), cache

    def _forward(
        self, tokens: torch.Tensor, mask: torch.Tensor, cache: Any
    ) -> tuple[torch.Tensor, Any]:
        self._brake.check()
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        output = self.model(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=positions,
            use_cache=True,
            **{self._cache_name: cache},
            **self._last_only,
        )
        return output.logits[:, -1], output[self._cache_name]

    def _tensor(self, values: Sequence[object]) -> torch.Tensor:
        return torch.tensor(values, device=self.model.device)

    def _reply(self, prompt: list[int], tokens: list[int]) -> ChatReply:
        ended = tokens[-1] in self.end_tokens
        return ChatReply(
            text=self._tokenizer.decode(
                tokens[:-1] if ended else tokens,
                skip_special_tokens=True,
                clean_up_tokenization_spaces=False,
            ),
            finish_reason="stop" if ended else "length",
            input_tokens=len(prompt),
            output_tokens=len(tokens),
        )


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an exception for it; the CPU and Apple allocators raise a plain RuntimeError.
    phrases = ("out of memory", "can't allocate memory", "not enough memory")
    named = isinstance(error, torch.OutOfMemoryError | MemoryError)
    return named or any(phrase in str(error) for phrase in phrases)
