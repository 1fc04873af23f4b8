import subprocess
import sys

import pytest

from user_task_generation._core.problems import TaskgenError
from user_task_generation._models import loading
from user_task_generation._models.endpoints import ServerEndpoint
from user_task_generation._models.loading import load_model

# Never connected to: every test here ends before a request is made.
URL = "http://127.0.0.1:8000/v1"


@pytest.mark.parametrize(
    ("provider", "variable", "url"),
    [
        ("openai", "OPENAI_API_KEY", "https://api.openai.com/v1"),
        (" Groq", "GROQ_API_KEY", "https://api.groq.com/openai/v1"),
        ("deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com"),
    ],
)
def test_provider_has_its_own_address_and_key(provider, variable, url, monkeypatch):
    pytest.importorskip("openai")
    with pytest.raises(TaskgenError, match=f"needs a key; set {variable}"):
        load_model("m", provider=provider)
    monkeypatch.setenv(variable, "a-key")
    assert load_model("m", provider=provider).endpoint == url


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("HTTPS://API.OpenAI.com/v1/", "theirs"),
        ("http://api.openai.com/v1", "ours"),
        ("https://api.openai.com.example/v1", "ours"),
        ("https://api.openai.co", "ours"),
        ("https://api.openai.com@host.example/v1", "ours"),
    ],
)
def test_key_is_chosen_by_the_exact_host(url, key, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    monkeypatch.setenv("TASKGEN_API_KEY", "ours")
    assert ServerEndpoint(url).key == key


@pytest.mark.parametrize(
    "url",
    [
        "",
        "localhost:8000",
        "ftp://h",
        "http://",
        "http://[",
        "http://u:secret/x@h",
        "http://u:1/secret@h",
    ],
)
def test_malformed_address_is_refused_without_being_repeated(url):
    with pytest.raises(TaskgenError, match="the base URL is not an address") as refusal:
        load_model("m", base_url=url)
    assert "secret" not in str(refusal.value)


def test_key_that_no_header_can_carry_is_refused_without_being_repeated(monkeypatch):
    monkeypatch.setenv("TASKGEN_API_KEY", "“secret”")
    with pytest.raises(TaskgenError, match="TASKGEN_API_KEY holds a character") as refusal:
        load_model("m", base_url=URL)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"provider": "opnai"}, 'did you mean "openai"'),
        ({"provider": "local", "base_url": URL}, "takes no base URL"),
        ({"base_url": URL, "device": "cuda"}, "are for local models"),
        ({"base_url": URL, "timeout": 0}, "must be a number of seconds"),
        ({"precision": "int3"}, "choose bf16, fp16 or fp32"),
        ({"batch_size": 0}, "at least 1"),
        ({"name": "./missing"}, "is not a folder"),
    ],
)
def test_wrong_option_is_named(options, message):
    with pytest.raises(TaskgenError, match=message):
        load_model(**{"name": "m", **options})


@pytest.mark.parametrize(
    ("package", "options", "extra"),
    [("accelerate", {}, "llm"), ("genai_prices", {"base_url": URL}, "server")],
)
def test_missing_extra_is_named_at_once(package, options, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(TaskgenError, match=f'needs the "{extra}" extra'):
        load_model("m", **options)


def test_cuda_is_ready_only_with_a_gpu_and_the_extra(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(loading.shutil, "which", lambda name: name)
    for available in (False, True):
        monkeypatch.setattr(torch.cuda, "is_available", lambda answer=available: answer)
        assert loading.cuda_is_ready() is available
    monkeypatch.setitem(sys.modules, "accelerate", None)
    assert not loading.cuda_is_ready()


def test_nothing_heavy_is_imported_before_a_call():
    script = """
import sys
from user_task_generation._models import client, loading
loading.shutil.which, loading.Path.exists = lambda name: None, lambda path: False
print(loading.cuda_is_ready(), client.ModelClient(loading.load_model()).name)
print(*{"torch", "transformers", "openai"} & sys.modules.keys())
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split() == ["False", "Qwen/Qwen2.5-VL-7B-Instruct"], result.stderr
