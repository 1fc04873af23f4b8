"""Messages to tokens, such that only the chat template can write a special token."""

import re
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

from .._core.problems import TaskgenError
from .protocol import Message

# A Unicode noncharacter, which is reserved for uses like this and is in no real text.
_BREAK = "\ufdd0"


class PromptEncoder:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder
        self._special = {token.content: id_ for id_, token in added.items() if token.special}
        spellings = "|".join(map(re.escape, sorted(self._special, key=len, reverse=True))) or "(?!)"
        self._whole = re.compile(f"({spellings})")
        self._first_character = re.compile(f"(?={spellings}).", re.DOTALL)
        self._faults: dict[tuple[str, ...], str | None] = {}

    def encode(self, messages: Sequence[Message]) -> list[int]:
        text = self._render([self._broken_up(message) for message in messages])
        if _BREAK not in text:
            return self._tokens(text, split_special_tokens=False)
        tokens: list[int] = []
        for position, piece in enumerate(self._whole.split(text)):
            if position % 2:
                tokens.append(self._special[piece])
            else:
                tokens += self._tokens(piece.replace(_BREAK, ""), split_special_tokens=True)
        return tokens

    def _broken_up(self, message: Message) -> Message:
        content = self._first_character.sub(rf"\g<0>{_BREAK}", message.get("content") or "")
        return {"role": message["role"], "content": content}

    def _render(self, messages: list[Message]) -> str:
        roles = tuple(message["role"] for message in messages)
        if roles not in self._faults:
            self._faults[roles] = self._fault_with(roles)
        if (fault := self._faults[roles]) is None:
            try:
                return self._apply_template(messages)
            except TemplateError as error:
                fault = f"refuses: {error}"
        if roles[:2] != ("system", "user"):
            raise TaskgenError(f"the model's chat template {fault}")
        # Some templates, such as Gemma 2's, have no system role.
        opening = f"{messages[0]['content']}\n\n{messages[1]['content']}"
        return self._render([{"role": "user", "content": opening}, *messages[2:]])

    def _fault_with(self, roles: tuple[str, ...]) -> str | None:
        """Tried on plain words, because a sound template may still trim or escape real text."""
        words = [f"word{number}here" for number in range(len(roles))]
        probe = [{"role": role, "content": word} for role, word in zip(roles, words, strict=True)]
        try:
            text = self._apply_template(probe)
        except TemplateError as error:
            return f"refuses: {error}"
        if all(word in text for word in words):
            return None
        return "drops the text of our messages; use another model, or serve this one"

    def _apply_template(self, messages: list[Message]) -> str:
        text: str = self._tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return text

    def _tokens(self, text: str, *, split_special_tokens: bool) -> list[int]:
        tokens: list[int] = self._tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=split_special_tokens, verbose=False
        )
        return tokens
