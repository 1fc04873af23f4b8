"""What a server's failure means: stop the run, fail this request, or try again."""

import re
import time
from email.utils import mktime_tz, parsedate_tz

import openai

from .._core.problems import TaskgenError
from .endpoints import ServerEndpoint

_WRONG_KEY = re.compile(r"api[ _]key", re.IGNORECASE)
_FLAGGED = re.compile(r"flagged|moderation|guardrail|content[ _](policy|filter)", re.IGNORECASE)
_WRONG_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|is pinned to"
    r"|model\b.{0,120}?\b(not exist|not found)",
    re.IGNORECASE,
)
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unknown|unrecognized|not permitted|deprecated|only \S+ is allowed",
    re.IGNORECASE,
)
_ADJUSTABLE = ("max_tokens", "temperature", "seed")


def describe(error: openai.APIError, endpoint: ServerEndpoint) -> str:
    if isinstance(error, openai.APITimeoutError):
        return "timed out"
    if isinstance(error, openai.APIStatusError):
        detail = error.body.get("message") if isinstance(error.body, dict) else None
        return f"HTTP {error.status_code}: {excerpt(str(detail or error.response.text), endpoint)}"
    return excerpt(str(error.__cause__ or error), endpoint)


def excerpt(text: str, endpoint: ServerEndpoint) -> str:
    """A server's words on one short line, without our secrets or its control characters."""
    words = " ".join(endpoint.redact(text).split())[:300]
    return "".join(filter(str.isprintable, words))


def is_unreachable(error: openai.APIError) -> bool:
    # By name, because the SDK's HTTP library differs between its major versions.
    return type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout")


def unreachable(error: openai.APIError, endpoint: ServerEndpoint) -> TaskgenError:
    return TaskgenError(
        f"can't connect to {endpoint.url} ({describe(error, endpoint)}); "
        "check the base URL, and that the server is running"
    )


def fatal(
    error: openai.APIError, endpoint: ServerEndpoint, model: str | None
) -> TaskgenError | None:
    """The error that ends the run, if every other request would fail like this one."""
    if not isinstance(error, openai.APIStatusError):
        return None
    status, words = error.status_code, error.response.text[:2000]
    if status in (400, 403) and _FLAGGED.search(words):
        # The message may quote the prompt, so its other words prove nothing.
        return None
    # A 403 can be about one prompt, unless the request had none.
    about_the_key = _WRONG_KEY.search(words) or (status == 403 and model is None)
    if status == 401 or (status in (400, 403) and about_the_key):
        fault = "refused the key" if endpoint.key else "wants a key"
        mend = f"set {endpoint.key_variable} to a key that it accepts"
    elif status == 402 or error.code == "insufficient_quota":
        fault, mend = "says that the account has no credit", "add some, and run this again"
    elif model and status in (400, 404, 422) and _WRONG_MODEL.search(words):
        fault, mend = f'has no model "{model}"', "check the model's name"
    elif status in (404, 405, 501) or status < 400:
        fault = "does not know this address or model"
        mend = "check the model's name and the base URL, which usually ends in /v1"
    else:
        return None
    return TaskgenError(f"{endpoint.url} {fault} ({describe(error, endpoint)}); {mend}")


def refused_parameters(error: openai.APIError) -> set[str]:
    """Which of the parameters that we can do without this server or model does not take."""
    if not isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError):
        return set()
    words = error.response.text[:2000]
    if not _UNSUPPORTED.search(words):
        return set()
    return {name for name in _ADJUSTABLE if re.search(rf"\b{name}\b", words)}


def is_transient(error: openai.APIError) -> bool:
    if not isinstance(error, openai.APIStatusError):
        return True
    return error.status_code in (408, 409, 429) or error.status_code >= 500


def retry_after(error: openai.APIError) -> float | None:
    """The seconds that the server asks us to wait, which it gives as a number or a date."""
    if not isinstance(error, openai.APIStatusError):
        return None
    header = error.response.headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    date = parsedate_tz(header)
    return max(0.0, mktime_tz(date) - time.time()) if date else None
