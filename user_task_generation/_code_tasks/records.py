"""The records of `tasks.jsonl`, `prompts.jsonl`, an answers file and a results file."""

from typing import Literal

from msgspec import Struct

from .._core.task import Json
from .outcomes import CodeFault

TASKS_FILE = "tasks.jsonl"
PROMPTS_FILE = "prompts.jsonl"
TASKS_KIND = "code tasks"


class TicketQuestion(Struct, frozen=True):
    question: str
    answer: str
    answer_position_frac: float


class Fact(Struct, frozen=True):
    name: str
    value: str
    char_start: int
    char_end: int


class HiddenTest(Struct, frozen=True):
    input: Json
    expected: Json


class CodeTask(Struct, frozen=True):
    document_id: str
    function: str
    seed: int
    target_tokens: int
    text: str
    char_len: int
    questions: tuple[TicketQuestion, ...]
    facts: tuple[Fact, ...]
    hidden_tests: tuple[HiddenTest, ...]


class CodePrompt(Struct, frozen=True):
    document_id: str
    prompt: str


class CodeAnswer(Struct, frozen=True):
    """A model that gave no reply has a `code` of None."""

    document_id: str
    code: str | None


class CodeResult(Struct, frozen=True):
    """One answer's scores. They are None if the harness failed before it could judge the answer."""

    document_id: str
    passed: int | None
    total: int
    pass_rate: float | None
    correct: bool | None
    error: CodeFault | Literal["harness-failure"] | None
    detail: str | None
