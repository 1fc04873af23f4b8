"""Models that are small enough for tests on a CPU."""

from importlib.resources import files

import pytest

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def one_thread_torch():
    """torch, or a skip without the llm extra. More threads are slower on busy cores."""
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)
    return torch


def tiny_qwen(folder):
    """Save a random Qwen2.5-VL with SmolLM2's tokenizer. It has a context of 512 tokens."""
    one_thread_torch()
    from transformers import Qwen2_5_VLConfig, Qwen2_5_VLForConditionalGeneration

    rope = {"rope_type": "default", "rope_theta": 10000.0, "mrope_section": [2, 3, 3]}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2}
    config = Qwen2_5_VLConfig(
        text_config={**_TEXT, "rope_parameters": rope},
        vision_config={**vision, "out_hidden_size": 32, "fullatt_block_indexes": [0]},
    )
    return _save(Qwen2_5_VLForConditionalGeneration, config, folder)


def tiny_sliding_window(folder):
    """Save a random Mistral that attends to the last 8 tokens only."""
    one_thread_torch()
    from transformers import MistralConfig, MistralForCausalLM

    return _save(MistralForCausalLM, MistralConfig(**_TEXT, sliding_window=8), folder)


def tool_template():
    """A chat template that has tools, and whose replies TRL can parse."""
    return files("trl") / "chat_templates" / "qwen3.jinja"


def tiny_tool_model(text=""):
    """A random Llama of one layer, and a tokenizer for `text` whose template has tools."""
    torch = one_thread_torch()
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    template = tool_template().read_text("utf-8")
    # A step's cost is mostly in proportion to the vocabulary.
    tokenizer = AutoTokenizer.from_pretrained(SMOL).train_new_from_iterator([template, text], 2048)
    tokenizer.chat_template = template
    sizes = {"vocab_size": len(tokenizer), "num_hidden_layers": 1, "max_position_embeddings": 2**15}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return LlamaForCausalLM(LlamaConfig(**_TEXT | sizes)), tokenizer


_TEXT = {
    "vocab_size": 49152,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 512,
    "bos_token_id": 1,
    "eos_token_id": 2,
    # Large weights, so that a wrong position or mask changes the reply.
    "initializer_range": 0.5,
}


def _save(model_class, config, folder):
    import torch
    from transformers import AutoTokenizer

    with torch.random.fork_rng():
        torch.manual_seed(0)
        model_class(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(SMOL).save_pretrained(folder)
    return str(folder)
