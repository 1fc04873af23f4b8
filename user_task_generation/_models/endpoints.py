"""Where a server is, which key it may have, and what must never be repeated."""

import os
from base64 import b64encode
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

from .._core.problems import TaskgenError

OWN_KEY_VARIABLE = "TASKGEN_API_KEY"
PROVIDERS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "deepseek": ("https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "fireworks": ("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "gemini": ("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "mistral": ("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "together": ("https://api.together.ai/v1", "TOGETHER_API_KEY"),
    "xai": ("https://api.x.ai/v1", "XAI_API_KEY"),
    "ollama": ("http://127.0.0.1:11434/v1", OWN_KEY_VARIABLE),
}
_SHORTEST_SECRET = 4


class ServerEndpoint:
    """`url` is free of credentials, and so safe to show and to store."""

    def __init__(self, base_url: str) -> None:
        parts = _split(base_url)
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"
        self.url = origin + parts.path.rstrip("/").removesuffix("/chat/completions")
        self.query = dict(parse_qsl(parts.query))
        # By address and not by provider name, so that a provider's key goes to no one else.
        owners = (name for name, (url, _) in PROVIDERS.items() if _is_at(url, origin))
        self.provider = next(owners, None)
        self.key_variable = PROVIDERS[self.provider][1] if self.provider else OWN_KEY_VARIABLE
        self.key = _read_key(self.key_variable)
        secrets = {self.key, *self.query.values()}
        self.authorization = f"Bearer {self.key or 'none'}"
        if parts.username or parts.password:
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            token = b64encode(f"{user}:{password}".encode()).decode()
            self.authorization = f"Basic {token}"
            secrets |= {password or user, token}
        elif not self.key and self.key_variable != OWN_KEY_VARIABLE:
            raise TaskgenError(f"{self.url} needs a key; set {self.key_variable}")
        secrets |= {quote(secret, safe="") for secret in secrets}
        self._secrets = sorted(secrets, key=len, reverse=True)

    def redact(self, text: str) -> str:
        """Some servers repeat the credentials that they refuse."""
        for secret in self._secrets:
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "***")
        return text


def _is_at(url: str, origin: str) -> bool:
    return f"{url}/".startswith(f"{origin}/")


def _split(base_url: str) -> SplitResult:
    try:
        parts = urlsplit(base_url.strip())
        # An @ after the host means that a password's own / ? or # ended the host early.
        stray = "@" in parts.query + parts.fragment or "@" in parts.path.replace("/@", "")
        plain = parts.geturl().isprintable() and " " not in parts.netloc
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if valid and plain and not stray:
            return parts
    except ValueError:
        pass
    # The address is not repeated: when it can't be parsed, its secrets can't be found either.
    raise TaskgenError("the base URL is not an address; write it like http://127.0.0.1:8000/v1")


def _read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise TaskgenError(f"{variable} holds a character that no key has; copy the key again")
    return key
