"""A user played by a model. No draft is delivered before it has been checked."""

import json
import re
from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

from .._core.seeding import derive_seed
from .._core.task import Json
from .._models.client import ModelClient
from .._models.endings import FILTERED, NOT_AN_ANSWER
from .._models.protocol import ChatRequest, Message
from .._models.receipts import Receipt
from .errors import ConversationError
from .goal import Goal, Need
from .prompting import Prompts
from .speech import SILENCE, Said, invented, parrots, read_draft, speaks_as_agent, waits

# How many drafts of a line the judge sees.
JUDGED_ATTEMPTS = {"llm": 0, "react": 0, "verify": 3, "reflection": 2}
RETRIES = 3
# The search for a step can miss a loose wording, and must not keep the user for ever.
_REMINDERS = 2
# A greeting, because a small model answers a stage direction with another.
_BEGIN = "Hello! What would you like me to do for you?"
_APPROVAL = re.compile(r"\W*(?:(?:verdict|answer|classification)\W+)?(?:true|yes)\b(?!\?)", re.I)
_NEVER_DELIVERED = ("empty", "cut-off", "role-swap")


class _Defect(NamedTuple):
    code: str
    repair: str


class ModelUser:
    """One conversation's user. Its history holds only what was delivered, as (speaker, text)."""

    waits_to_be_asked = False

    def __init__(
        self,
        goal: Goal,
        needs: Sequence[Need],
        *,
        strategy: str,
        client: ModelClient,
        prompts: Prompts,
        persona: str | None,
        seed: int,
    ) -> None:
        self.receipts: list[Receipt] = []
        self._history: list[tuple[str, str]] = []
        self._needs, self._strategy, self._seed = needs, strategy, seed
        self._client, self._prompts = client, prompts
        # For each step, the turns at which the model was reminded of it.
        self._reminded: dict[int, set[int]] = {}
        today = goal.now.date().isoformat()
        self._goal = "\n".join([goal.text, *goal.details, persona or "", today])
        self._facts: dict[str, Json] = {
            "goal": goal.text,
            "details": goal.details,
            "persona": persona or "",
            "today": today,
        }
        self._system = prompts.render("user", **self._facts, thinks=strategy == "react")

    def __copy__(self) -> "ModelUser":
        other = ModelUser.__new__(ModelUser)
        vars(other).update(vars(self))
        other.receipts, other._history = [*self.receipts], [*self._history]
        other._reminded = deepcopy(self._reminded)
        return other

    def speak(self, heard: str | None, *, acted: bool = False) -> Said:
        if heard is not None:
            self._history.append(("agent", heard))
        said = self._judged()
        if said.text:
            self._history.append(("customer", said.text))
        return said

    def _judged(self) -> Said:
        said = self._sound("")
        attempts = JUDGED_ATTEMPTS[self._strategy]
        for attempt in range(1, attempts + 1):
            if _APPROVAL.match(self._review("judge", said)):
                break
            if attempt == attempts:
                return said._replace(flags=(*said.flags, "judge-refused"))
            advice = ""
            if self._strategy == "reflection":
                advice = f"Your draft {_quoted(said.written())} was not sent. "
                advice += self._review("critique", said)
            said = self._sound(advice)
        return said

    def _sound(self, advice: str) -> Said:
        """A draft free of mechanical faults; or, flagged, the last that may still be sent."""
        repair, fallback = "", None
        for _ in range(1 + RETRIES):
            receipt = self._ask("user", self._messages(f"{advice} {repair}".strip()))
            said = read_draft(receipt.reply)
            defects = self._defects(said, receipt)
            if not defects:
                return said
            if defects[0].code not in _NEVER_DELIVERED:
                fallback = said._replace(flags=tuple(defect.code for defect in defects))
            repair = " ".join(defect.repair for defect in defects)
        if fallback is None and receipt.finish_reason == FILTERED:
            message = "the provider's content filter withheld the user's line"
            raise ConversationError("harness", message)
        if fallback is None:
            message = f"the user's model gave no usable line in {1 + RETRIES} attempts"
            raise ConversationError("user", f"{message} ({defects[0].code})")
        return fallback

    def _defects(self, said: Said, receipt: Receipt) -> list[_Defect]:
        if receipt.finish_reason in NOT_AN_ANSWER:
            return [_Defect("cut-off", "Your message was cut off. Write a much shorter one.")]
        if not said.text and not (said.ending and self._history):
            return [_Defect("empty", "You wrote no message for the agent. Write one.")]
        heard = self._history[-1][1] if self._history else _BEGIN
        if speaks_as_agent(said.text, self._goal) or parrots(said.text, heard):
            repair = "You wrote as the agent. You are the customer: say what you need."
            return [_Defect("role-swap", repair)]
        defects = []
        if strange := invented(said.text, [self._goal, *(text for _, text in self._history)]):
            repair = f"You made up {', '.join(strange[:5])}. Use only the values that you know."
            defects.append(_Defect("invented-value", repair))
        if not said.text and waits(heard):
            repair = "The agent is waiting for your answer. Give it, or say that you don't know."
            defects.append(_Defect("left-agent-waiting", repair))
        if said.ending == "finished" and (need := self._unsaid(said.text)):
            self._reminded.setdefault(need.step, set()).add(len(self._history))
            repair = f"You can't leave yet. First ask for this too: {need.text}"
            defects.append(_Defect("step-not-given", repair))
        return defects

    def _unsaid(self, draft: str) -> Need | None:
        own = " ".join([*(text for who, text in self._history if who == "customer"), draft])
        for need in self._needs:
            earlier = self._reminded.get(need.step, set()) - {len(self._history)}
            if len(earlier) < _REMINDERS and not need.is_in(own):
                return need
        return None

    def _messages(self, note: str) -> list[Message]:
        """The model plays the customer, so for this call alone the roles are turned round."""
        messages = [{"role": "system", "content": self._system}]
        for who, text in [("agent", _BEGIN), *self._history]:
            role = "user" if who == "agent" else "assistant"
            messages.append({"role": role, "content": text or SILENCE})
        if note:
            # In the last message, since some chat templates insist that the roles alternate.
            messages[-1]["content"] += f"\n\nA private note, not from the agent: {note}"
        return messages

    def _review(self, purpose: str, said: Said) -> str:
        conversation = "\n".join(f"{who}: {_quoted(text)}" for who, text in self._history)
        prompt = self._prompts.render(
            purpose,
            **self._facts,
            conversation=conversation or "(nothing yet)",
            line=_quoted(said.written()),
        )
        return self._ask(purpose, [{"role": "user", "content": prompt}]).reply

    def _ask(self, purpose: str, messages: list[Message]) -> Receipt:
        request = ChatRequest(
            messages=tuple(messages),
            seed=derive_seed(self._seed, "user", len(self.receipts)),
            temperature=0 if purpose == "judge" else 0.7,
        )
        receipt = self._client.ask(request, purpose=purpose)
        self.receipts.append(receipt)
        if receipt.error is not None:
            raise ConversationError("harness", f"the user's model failed: {receipt.error}")
        return receipt


def _quoted(text: str) -> str:
    """On one line, so that no text can pass for another speaker's turn."""
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda found: json.dumps(found[0])[1:-1], quoted)
