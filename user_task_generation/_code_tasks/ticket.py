"""A ticket's text, padded so that its rules lie at a chosen depth."""

from collections.abc import Iterator
from typing import NamedTuple

from .._templates.context import RenderContext
from .draft import CodeDraft
from .model import Text

CHARACTERS_PER_TOKEN = 4
_PEOPLE = "Amara Bao Carmen Dmitri Elif Femi Greta Hiro Imani Jonas Kavya Luis Mei Noor".split()
# Stands in for the rules, so that their place is known even if a value spells them too.
_RULES = "\0rules\0"
_NEAR_ENOUGH = 120


class Ticket(NamedTuple):
    before: str
    rules: str
    after: str

    @property
    def text(self) -> str:
        return "".join(self)


def bare_ticket(draft: CodeDraft) -> Ticket:
    family = draft.family
    rows = draft.rows("ticket")
    values = draft.values | {
        "rules": _RULES,
        "code": draft.code(family.present).rstrip(),
        "rows": rows,
        "input": draft.input_of(rows, "sample"),
    }
    parts = family.ticket.render(values, draft.render_context("ticket")).split(_RULES)
    if len(parts) != 2:
        message = f"it prints {{{{ rules }}}} {len(parts) - 1} times; print them once, unfiltered"
        raise family.ticket.place.fault("rules-misplaced", message)
    rules = family.rules.render(draft.values, draft.render_context("rules")).strip()
    return Ticket(parts[0], rules, parts[1])


def padded(ticket: Ticket, draft: CodeDraft, target_tokens: int, depth: float) -> Ticket:
    """The ticket with filler notes around its rules, which start near the fraction `depth`."""
    size = target_tokens * CHARACTERS_PER_TOKEN
    room = size - len(ticket.text)
    notes = _notes(draft)
    above = _take(notes, min(room, round(depth * size) - len(ticket.before)))
    below = _take(notes, room - sum(len(note) + 2 for note in above))
    return Ticket(
        ticket.before + "".join(f"{note}\n\n" for note in above),
        ticket.rules,
        "".join(f"\n\n{note}" for note in below) + ticket.after,
    )


def filler_note(note: Text, function: str, context: RenderContext) -> str:
    person, colleague = context.random.sample(_PEOPLE, 2)
    number = context.random.randrange(3000, 10_000)
    values = {"function": function, "person": person, "colleague": colleague, "number": number}
    return note.render(values, context).strip()


def _notes(draft: CodeDraft) -> Iterator[str]:
    family, context = draft.family, draft.render_context("filler")
    deck = [*family.filler, *family.activity]
    while True:
        context.random.shuffle(deck)
        yield from (filler_note(note, family.function, context) for note in deck)
        deck = list(family.activity)


def _take(notes: Iterator[str], room: int) -> list[str]:
    taken = []
    while room > _NEAR_ENOUGH:
        taken.append(next(notes))
        room -= len(taken[-1]) + 2
    return taken
