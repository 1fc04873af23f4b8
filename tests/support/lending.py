"""A small lending library whose rows hold twins and ties on purpose."""

import json
from copy import deepcopy
from pathlib import Path

from support.apps import write_app
from user_task_generation import generate, load_app

MEMBERS = {"M1": "ann", "M2": "bo", "M3": "cy", "M4": "twin", "M5": "twin"}
BOOKS = [
    ("B1", "Salt", "history", 412),
    ("B2", "Harbours", "history", 230),
    ("B3", "Bread", "cooking", 180),
    ("B4", "One Pot", "cooking", 180),
    ("B5", "Moths", "nature", 305),
]
# Bo has Salt twice, and Cy's Moths is overdue.
LOANS = [
    ("L1", "M1", "B1", "2026-03-10"),
    ("L2", "M1", "B3", "2026-03-12"),
    ("L3", "M2", "B1", "2026-03-10"),
    ("L4", "M2", "B1", "2026-03-11"),
    ("L5", "M2", "B5", "2026-03-20"),
    ("L6", "M3", "B5", "2026-02-20"),
    ("L7", "M4", "B2", "2026-03-09"),
    ("L8", "M5", "B2", "2026-03-09"),
]


def _rows(fields, rows):
    return [dict(zip(fields.split(), row, strict=True)) for row in rows]


DATA = {
    "policy": "Don't renew a loan that is overdue.",
    "tables": {
        "members": {
            "key": "id",
            "rows": _rows(
                "id email", [(key, f"{name}@example.org") for key, name in MEMBERS.items()]
            ),
        },
        "books": {"key": "id", "rows": _rows("id title subject pages", BOOKS)},
        "loans": {"key": "id", "rows": _rows("id member_id book_id due", LOANS)},
        "holds": {"key": "id", "rows": [], "compare": {"note": "ignore"}},
        "alerts": {"key": "id", "rows": []},
    },
}


def _operation(arguments, returns, *behavior):
    kinds = {"weeks": "integer"}
    return {
        "arguments": [
            {
                "name": name.rstrip("?"),
                "optional": name.endswith("?"),
                "schema": {"type": kinds.get(name, "string")},
            }
            for name in arguments.split()
        ],
        "behavior": list(behavior),
        "returns": returns,
    }


_LOAN = {"find": "loan", "in": "loans", "key": "loan_id", "else": "No such loan."}
OPERATIONS = {
    "find_member": _operation(
        "email",
        "one",
        {"find": "one", "in": "members", "where": "one.email == email", "else": "No such member."},
    ),
    "list_loans": _operation(
        "member_id",
        "found",
        {"list": "found", "each": "one", "in": "loans", "where": "one.member_id == member_id"},
    ),
    "list_books": _operation("", "books"),
    "renew": _operation(
        "loan_id weeks", "loan", _LOAN, {"set": {"loan.due": "loan.due | add_days(7 * weeks)"}}
    ),
    "give_back": _operation("loan_id", "true", _LOAN, {"delete": "loan", "from": "loans"}),
    "hold": _operation(
        "member_id book_id note?",
        "hold",
        {
            "insert": "{'member_id': member_id, 'book_id': book_id, 'note': note | default('')}",
            "into": "holds",
            "as": "hold",
        },
    ),
    "alert": _operation("hold_id", "true", {"insert": "{'hold_id': hold_id}", "into": "alerts"}),
}


def call(name, label=None, **mappings):
    step = {"primitive_operation": name}
    step["argument_mappings"] = {key: f"{{{{ {value} }}}}" for key, value in mappings.items()}
    return step | ({"mapping_id": label} if label else {})


def options(name, *values):
    value_func = {"name": "select_from_options", "arguments": {"options": list(values)}}
    return {"pick": name, "value_func": value_func}


THEIR_LOAN = [
    {"pick": "loan", "in": "loans", "where": "loan.member_id == member.id"},
    {"let": {"book": "books[loan.book_id]"}},
]
LOOK_UP = [call("list_loans", "loans", member_id="member.id"), call("list_books")]
COMPOSITIONS = {
    "$introductions": [
        {
            "scenario": [{"pick": "member", "in": "members"}],
            "goals": ["Hello!{% if member is defined %} This is {{ member.email }}.{% endif %}"],
            "questions": {"member": "What is your email address?"},
            "steps": [call("find_member", "found", email="member.email")],
        }
    ],
    "renew": {
        "scenario": [*THEIR_LOAN, options("weeks", 1, 2, 3)],
        "goals": [
            "Renew {{ book.title | quote }} for {{ weeks | plural('week') }}.",
            "Keep {{ book.title | quote }} out for longer.",
        ],
        "refuse_if": "loan.due < today",
        "steps": [*LOOK_UP, call("renew", "renewed", loan_id="loan.id", weeks="weeks")],
        "closing": "It is now due on {{ results.renewed.due | spoken_date }}.",
        "closing_if_refused": "{{ book.title }} is overdue, so I can't renew it.",
    },
    "give_back": {
        "scenario": THEIR_LOAN,
        "goals": ["I have brought back {{ book.title | quote }}."],
        "steps": [*LOOK_UP, call("give_back", loan_id="loan.id")],
    },
    "shortest": {
        "scenario": [
            {"pick": "subject", "in": "['history', 'cooking', 'nature']"},
            {"let": {"shelf": "books | selectattr('subject', 'eq', subject)"}},
            {
                "pick": "book",
                "in": "shelf",
                "where": "book.pages == shelf | map(attribute='pages') | min",
            },
        ],
        "goals": ["Reserve your shortest {{ subject }} book, but not another."],
        "steps": [
            call("list_books"),
            call("hold", member_id="results.found.id", book_id="book.id"),
        ],
    },
    "hold_both": {
        "scenario": [
            {"list": "wanted", "each": "one", "in": "books", "where": "one.subject == 'history'"}
        ],
        "goals": ["Reserve every history book, and alert me when Salt is in."],
        "steps": [
            call("list_books"),
            {
                "for": "one",
                "in": "wanted",
                "steps": [
                    call("hold", "made", member_id="member.id", book_id="one.id"),
                    {
                        "if": "one.title == 'Salt'",
                        "steps": [call("alert", hold_id="results.made.id")],
                    },
                ],
            },
        ],
    },
    "count": {
        "goals": ["How many books do I have out?"],
        "answer": "results.loans | length",
        "steps": LOOK_UP[:1],
    },
}


def write_lending(compositions=None, data=None, **changes):
    """`changes` replaces keys of the composition `renew`."""
    compositions = deepcopy(compositions or COMPOSITIONS)
    if changes:
        compositions["renew"] |= changes
    write_app(OPERATIONS, compositions, "lending")
    Path("asset/data").mkdir(exist_ok=True)
    Path("asset/data/lending_data.json").write_text(json.dumps(data or DATA, indent=2))


def every_task(name=None, **settings):
    """A stream that runs dry, so that it holds each task that can be made."""
    settings = {"count": 500, "max_refusal_share": 1} | settings
    return generate(load_app("lending"), composition_ids=[name] if name else (), **settings)
