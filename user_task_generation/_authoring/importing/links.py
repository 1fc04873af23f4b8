"""Which arguments name the same kind of thing, so that `compose` can map one to another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from .grammar import Action
from .schemas import ANNOTATIONS
from .targets import subject_of
from .values import Field, place_kind

_MOVES = ("move", "rename")


def links(
    tools: Iterable[tuple[str, Action, list[Field]]],
) -> dict[tuple[str, str], dict[str, str]]:
    """For a tool and its argument, `creates`, `uses` or `deletes` and the kind."""
    kinds: dict[str, list[tuple[str, Field, str]]] = defaultdict(list)
    for name, action, fields in tools:
        for field, role, kind in _roles(action, fields):
            kinds[kind].append((name, field, role))
    found: dict[tuple[str, str], dict[str, str]] = {}
    for kind, members in kinds.items():
        # A mapped value has to be valid on both sides.
        [(usual, _)] = Counter(_rules(field) for _, field, _ in members).most_common(1)
        alike = [(name, field, role) for name, field, role in members if _rules(field) == usual]
        if len({name for name, _, _ in alike}) > 1:
            found |= {(name, field.name): {role: kind} for name, field, role in alike}
    return found


def _roles(action: Action, fields: list[Field]) -> Iterator[tuple[Field, str, str]]:
    subject, noun, verb = subject_of(action, fields), action.noun, action.verbs[0]
    for field in fields:
        if not field.probability or type(field.samples[0]) not in (str, int):
            continue
        words = field.words
        if words in (("id",), ("name",)) and noun and (field is subject or action.makes):
            words = (noun, *words)
        if words[-1:] == ("path",) or (words == ("source",) and field is subject):
            kind, is_own = place_kind(action), field is subject
        elif words == ("destination",) and subject and subject.words == ("source",):
            yield field, "creates", place_kind(action)
            continue
        elif words in (("username",), ("user", "name")):
            kind, is_own = "username", noun == "user"
        elif len(words) > 1 and words[-1] in ("id", "name", "number"):
            kind = " ".join(words[:-1] if words[-1] == "id" else words)
            is_own = words[-2] == noun
            if words[-1] != "id" and not is_own:
                continue
        else:
            continue
        if is_own and (action.kind == "delete" or (verb in _MOVES and words == ("source",))):
            yield field, "deletes", kind
        else:
            yield field, "creates" if is_own and action.makes else "uses", kind


def _rules(field: Field) -> str:
    rules = {key: value for key, value in field.schema.items() if key not in ANNOTATIONS}
    if rules.get("type") == "integer":
        rules.pop("format", None)
    return repr(sorted(rules.items()))
