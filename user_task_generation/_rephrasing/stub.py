"""The rule-based rephraser. It changes only what stands between and around the sentences."""

import re

from .sentences import SentenceShape

# What goes before and after the first commands. Repeats weigh a choice.
_WISHES = ("I need you to ", "I'd like you to ", "I want you to ", "Go ahead and ")
_PLAIN = (("", "."),) * 5 + tuple((wish, ".") for wish in _WISHES)
_POLITE = (("Please ", "."),) * 3 + (("", ", please."),)
_ASKING = (("Could you ", "?"), ("Can you ", "?")) * 2 + (
    ("Would you ", "?"),
    ("Hey, can you ", "?"),
)
_ASKING_POLITELY = (("Could you please ", "?"), ("Can you please ", "?"))
# By whether the task has a "please" already, and whether a question mark is safe.
_FRAMES = (
    (_PLAIN + _POLITE, _PLAIN + _POLITE + _ASKING + _ASKING_POLITELY),
    (_PLAIN, _PLAIN + _ASKING),
)
_LEADS = ("Then ", "Then ", "After that, ", "Next, ", "Once that's done, ", "")
_LAST_LEADS = ("Then ", "After that, ", "Finally, ", "When that's done, ", "Afterwards, ")
# People say "then" in about one request of twenty, and otherwise leave the order to the sentences.
_ONE_IN_WITH_SEQUENCING = 22
_PAIRS = (" and ", " and ", ", then ", " and then ")
_TRIPLES = ((", ", " and "), (", ", ", then "), (", ", ", and then "), (" and ", ", then "))
_SIZES = (1, 2, 2, 3, 3)
_GREETINGS = ("Hi! ", "Hi there. ", "Hello. ", "Hey! ")
_GREETED = re.compile(r"(?:Hi|Hey|Hello|Good (?:morning|afternoon|evening))\b")
_THANKS = (" Thanks.", " Thanks!", " Thank you.")
# A longer run of commands is hard to read as one sentence.
_LONGEST_SENTENCE = 150
_MARKS = (".", "?", "!", '?"', '!"')
_SPENT = 2**16


def reword(sentences: list[tuple[str, SentenceShape]], dice: int) -> str | None:
    """The wording that `dice`, a large random number, selects. None unless they are English."""
    language = polite = 0
    for _, shape in sentences:
        language += shape.language
        polite |= shape.polite
    if language <= 0:
        return None
    dice, flourish = divmod(dice, 240)
    dice, style = divmod(dice, _ONE_IN_WITH_SEQUENCING)
    sequencing = style == 0
    parts: list[str] = []
    index, count, changed, said_then, lead = 0, len(sentences), False, False, ""
    while index < count:
        dice, roll = divmod(dice if dice > _SPENT else dice * 48271**3 + index, 6600)
        roll, size = divmod(roll, 5)
        text, shape = sentences[index]
        clauses = _commands(sentences, index, _SIZES[size]) if shape.command else []
        # Only after an order is there something to be "done"; not after a question or a remark.
        follows = shape.follows and sentences[index - 1][1].lowers
        index += len(clauses) or 1
        end = "."
        if not parts and clauses:
            # A question mark would join an address, or the mark that a value ends in.
            can_ask = not clauses[-1].endswith(_MARKS) and "/" not in clauses[-1]
            frames = _FRAMES[polite][can_ask]
            lead, end = frames[roll // 4 % len(frames)]
        elif sequencing and parts and follows and not shape.ordered:
            leads = _LAST_LEADS if index == count and len(parts) > 1 else _LEADS
            chosen = leads[roll // 4 % len(leads)]
            if chosen == lead or (said_then and chosen == "Then "):
                chosen = "Next, " if lead == "After that, " else "After that, "
            lead = chosen
        else:
            lead = ""
        # Without sequencing, the clauses are joined as if "then" had been said already.
        said_then = shape.ordered or lead == "Then " or not sequencing
        if len(clauses) > 1:
            body, said_then = _join(clauses, roll % 4, said_then)
            new = f"{lead}{body}{end}" if lead else f"{text[0]}{body[1:]}{end}"
        elif clauses:
            new = f"{lead}{clauses[0]}{end}" if lead else f"{text[0]}{clauses[0][1:]}{end}"
        else:
            new = f"{lead}{text[0].lower()}{text[1:]}" if lead and shape.lowers else lead + text
        changed = changed or new != text
        parts.append(new)
    worded = " ".join(parts)
    if changed and flourish >= 12:
        return worded
    greeted = _GREETED.match(worded)
    if (flourish % 2 or greeted) and not polite and worded[-1] in ".?!":
        return worded + _THANKS[flourish // 2 % 3]
    if greeted:
        return worded if changed else None
    return _GREETINGS[flourish // 2 % 4] + worded


def _commands(sentences: list[tuple[str, SentenceShape]], start: int, most: int) -> list[str]:
    """The commands from `start` that can share a sentence, without capitals and stops."""
    clauses: list[str] = []
    length = 0
    for text, shape in sentences[start : start + most]:
        length += len(text)
        if not shape.command or (clauses and (shape.ordered or length > _LONGEST_SENTENCE)):
            break
        if shape.has_stop:
            clauses.append(text[0].lower() + text[1:-1])
        elif text.rstrip("\"”')")[-1:].isalnum():
            clauses.append(text[0].lower() + text[1:])
        else:
            break
        if shape.ordered:
            break
    return clauses


def _join(clauses: list[str], roll: int, said_then: bool) -> tuple[str, bool]:
    """The clauses as one, and whether the sentence now has a "then"."""
    first, last = clauses[0], clauses[-1]
    # After "salt and pepper" or "Price, descending", a bare "and" would blur where a value ends.
    busy = " and " in first or ", " in first or " and " in last or ", " in clauses[-2]
    if len(clauses) == 2:
        link = (", and " if busy else " and ") if said_then else ", then " if busy else _PAIRS[roll]
        return f"{first}{link}{last}", said_then or "then" in link
    if busy or " and " in clauses[1]:
        one, two = (", ", ", and ") if said_then else (", ", ", then ")
    else:
        one, two = _TRIPLES[0 if said_then else roll]
    return f"{first}{one}{clauses[1]}{two}{last}", said_then or "then" in two
