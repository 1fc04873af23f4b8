"""The prompt: a template of chat messages that the user can replace."""

import re
from hashlib import sha256
from pathlib import Path

from .._core.problems import invalid_file, suggest
from .._files.output import StrPath
from .._files.text import read_text
from .._models.protocol import ChatRequest, Message
from .._templates.limits import DOCUMENT, TemplateError
from .._templates.template import Template
from .stated_values import StatedValues

DEFAULT_PROMPT = Path(__file__).with_name("prompt.txt")
_VARIABLES = ("instruction", "values", "app")
_ROLE = re.compile(r"^[ \t]*\[(system|user|assistant)\][ \t]*$", re.MULTILINE | re.IGNORECASE)
_TEMPERATURE = 0.5
_SPARE_TOKENS = 24


class RephrasePrompt:
    """It is cut into messages before it is filled in, so that no task can start a message."""

    def __init__(self, path: StrPath | None = None) -> None:
        self._path = path or DEFAULT_PROMPT
        self.text = read_text(self._path, limit=DOCUMENT.source)
        self.hash = sha256(self.text.encode()).hexdigest()
        self._messages: list[tuple[str, Template, int]] = []
        parts, line = ["user", *_ROLE.split(self.text)], 1
        for role, source in zip(parts[::2], parts[1::2], strict=True):
            if source.strip():
                self._messages.append((role.lower(), self._compile(source, line), line))
            line += source.count("\n")
        if not any("instruction" in template.shown for _, template, _ in self._messages):
            message = "the prompt never shows the task; put {{ instruction }} in it"
            raise invalid_file(self._path, "bad-prompt", message)
        if self._messages[-1][0] != "user":
            message = "the last message must be a [user] message, for the model to answer"
            raise invalid_file(self._path, "bad-prompt", message, self._messages[-1][2])

    def request(self, given: StatedValues, app: str, seed: int) -> ChatRequest:
        values = {"instruction": given.text, "values": given.values, "app": app}
        messages: list[Message] = []
        for role, template, line in self._messages:
            try:
                messages.append({"role": role, "content": template.render(values).strip()})
            except TemplateError as error:
                raise invalid_file(self._path, error.code, str(error), line) from None
        return ChatRequest(
            messages=tuple(messages),
            seed=seed,
            max_tokens=_budget(given.text),
            temperature=_TEMPERATURE,
        )

    def _compile(self, source: str, line: int) -> Template:
        try:
            template = Template(source, document=True)
        except TemplateError as error:
            raise invalid_file(self._path, error.code, str(error), line) from None
        for name in sorted(template.variables.difference(_VARIABLES)):
            message = f'a prompt has no variable "{name}"{suggest(name, _VARIABLES)}'
            line += source.partition(name)[0].count("\n")
            raise invalid_file(self._path, "unknown-variable", message, line)
        return template


def second_request(first: ChatRequest, advice: str) -> ChatRequest:
    """The task again, after the reason. Shown its refused reply, a small model repeats it."""
    again = f"(An earlier attempt was refused. {advice})\n{first.messages[-1]['content']}"
    return ChatRequest(
        messages=(*first.messages[:-1], {"role": "user", "content": again}),
        seed=first.seed + 1,
        max_tokens=first.max_tokens * 3 // 2,
        temperature=first.temperature,
    )


def _budget(text: str) -> int:
    """Half as much again as the text, at a token for three English letters or any other byte."""
    letters = sum(map(str.isalpha, text.encode("ascii", "ignore").decode()))
    others = len(text.encode()) - letters - text.count(" ")
    return (letters // 3 + others) * 3 // 2 + _SPARE_TOKENS
