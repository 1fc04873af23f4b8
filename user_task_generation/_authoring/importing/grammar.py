"""What a tool does, read from its name: a verb, and what it acts on."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..._templates.wording import plural
from ..names import words_of
from .definition import Definition

_PREPOSITIONS = frozenset("by with for from to in of on at into via using as between".split())
CONJUNCTIONS = ("and", "or", "then")
_FILLERS = frozenset("a an the new existing multiple specific given single all".split())
_ALWAYS_VERBS = frozenset("get create delete cancel add find".split())
# Alone, these need the words before the verb: `parks.find_nearby`, `museum.get_hours`.
_MODIFIERS = frozenset("nearby nearest closest upcoming current latest recent top best".split())
_ASPECTS = frozenset("details info information hours availability status history price".split())
_SESSIONS = dict.fromkeys(["login", "logon", "signin"], "in")
_SESSIONS |= dict.fromkeys(["logout", "logoff", "signout"], "out")
_CAPITALS = "id url uri api ip http html json xml csv pdf sql uuid sku iso utc iban bmi vat sms dna"
_SPELLED = {word: word.upper() for word in _CAPITALS.split()}
_SPELLED |= {f"{word}s": f"{word.upper()}s" for word in ("id", "url", "uri", "sku", "uuid")}
_SPELLED |= {"num": "number of", "qty": "quantity", "dir": "directory", "loc": "location"}
# `mcp__server__tool` is how MCP clients name tools.
_SERVER = re.compile(r"(?i)mcp__(.+?)__(?=.)")
_NAMESPACE = re.compile(r"__|[./:]")
_HTTP_METHODS = ("get", "post", "put", "patch", "delete")


class Action(NamedTuple):
    """`get_pet_by_id` has the object ("pet",) and the tail ("by", "id").

    `kind` is read, search, create, update, delete, login, logout, other or unknown. `verb` is the
    word that said so, and `verbs` are the ways to say it. `scope` is what the name has before the
    verb, and `qualifier` is template text that tells the tool from others like it.
    """

    kind: str
    verbs: tuple[str, ...]
    object: tuple[str, ...] = ()
    tail: tuple[str, ...] = ()
    verb: str = ""
    scope: tuple[str, ...] = ()
    qualifier: str = ""
    is_from_description: bool = False

    @property
    def is_plural(self) -> bool:
        return bool(self.object) and self.object[-1] != self.noun

    @property
    def noun(self) -> str:
        return singular(self.object[-1]) if self.object else ""

    @property
    def makes(self) -> bool:
        """`create_hotel` makes the thing that it names, and `book_hotel` does not."""
        return self.kind == "create" and self.verbs[0] not in ("book", "reserve", "purchase")


def shared_prefix(names: Sequence[str]) -> int:
    """How many words all the names start with, before a verb and its object: `query_desk_`."""
    split = [words_of(name) for name in names]
    for size in range(min(map(len, split), default=0) - 2, 0, -1):
        starts, verbs = {(*one[:size],) for one in split}, {one[size] for one in split}
        is_shared = len(starts) == 1 and split[0][0] not in _ALWAYS_VERBS
        if is_shared and len(verbs) > 1 and all(map(is_verb, verbs)):
            return size
    return 0


def action_of(tool: Definition, prefix: int = 0) -> Action:
    """`prefix` counts words at the start of the name that are known not to say what it does."""
    name, server = tool.phrase or tool.name, list[str]()
    if found := _SERVER.match(name):
        name, server = name[found.end() :], words_of(found[1])
    elif prefix and not tool.phrase:
        name, server = "_".join(words_of(name)[prefix:]), words_of(name)[:prefix]
    *owners, last = [words for part in _NAMESPACE.split(name) if (words := words_of(part))] or [[]]
    # In `order.cancel` and `order_get_status`, the first word only says whose tool it is.
    owner = [word for words in owners for word in words if word != "mcp"]
    action = _action(owner, _without_method(last), words_of(tool.description[:40])[:1])
    return action._replace(scope=(*server, *action.scope))


def _without_method(words: list[str]) -> list[str]:
    """Tools made from OpenAPI have names such as `API-post-search` and `API-post-page`."""
    if words[:1] != ["api"] or not words[2:] or words[1] not in _HTTP_METHODS:
        return words
    if words[1] != "post":
        return words[1:]
    does_more = is_verb(words[2]) and kind_of_verb(words[2]) != "create"
    return words[2:] if does_more or kind_of_verb(words[-1]) == "search" else words[1:]


def _action(owner: list[str], last: list[str], opening: list[str]) -> Action:
    words, start = owner + last, len(owner)
    described = next(filter(is_verb, map(stem, opening)), "")
    for at in _verb_places(words, start, described):
        word, following = words[at], "".join(words[at + 1 : at + 2])
        if way := _SESSIONS.get(word) or _SESSIONS.get(word + following):
            return Action(f"log{way}", (f"log {way}", f"sign {way}"), scope=tuple(words[:at]))
        if word == "check" and following in ("in", "out", "off"):
            action = _acting(word, words[at + 2 :], words[:at])
            return action._replace(kind="other", verbs=(f"{word} {following}",))
        if is_verb(word) and following in CONJUNCTIONS and words[at + 2 :]:
            action = _acting(word, words[at + 3 :], words[:at])
            return action._replace(verbs=(" ".join(words[at : at + 3]),))
        if is_verb(word) and following not in _ALWAYS_VERBS:
            return _acting(word, words[at + 1 :], words[:at])
    if described:
        # A description that starts with "Returns" tells of the reply.
        verb = "get" if described == "return" else described
        return _acting(verb, last or words, owner)._replace(is_from_description=True)
    return Action("unknown", ("run", "use"), tuple(words) or ("next",))


def _verb_places(words: list[str], start: int, described: str) -> list[int]:
    """Where the verb may be, likeliest first. In `post_room_get_mail`, the description decides."""
    places = list(range(start, len(words)))
    first = next((words[at] for at in places if is_verb(words[at])), "")
    is_certain = first in _ALWAYS_VERBS or kind_of_verb(first) in ("update", "delete")
    if described and not is_certain and not {*CONJUNCTIONS} & {*words}:
        said = {described, *_verbs()[described][1]}
        places.sort(key=lambda at: words[at] not in said)
    # `search.reindex` is no search, so a namespace gives a read only if the description agrees.
    return places + [
        at
        for at in range(start)
        if kind_of_verb(words[at]) not in ("read", "search") or words[at] == described
    ]


def _acting(verb: str, after: list[str], before: list[str]) -> Action:
    kind, verbs = _verbs()[verb]
    after = [word for word in after if word not in _FILLERS]
    cut = next((at for at, word in enumerate(after) if word in _PREPOSITIONS), len(after))
    thing = after[:cut]
    if _MODIFIERS.issuperset(thing):
        thing += before
    elif _ASPECTS.issuperset(thing):
        thing = before + thing
    scope = tuple(word for word in before if word not in thing)
    return Action(kind, verbs, tuple(thing), tuple(after[cut:]), verb, scope)


@cache
def _verbs() -> dict[str, tuple[str, tuple[str, ...]]]:
    verbs = {}
    for line in Path(__file__).with_name("verbs.txt").read_text("utf-8").splitlines()[1:]:
        kind, *entries = line.split()
        for verb, _, others in (entry.partition("=") for entry in entries):
            # These name tools, but nobody says them.
            own = [] if verb in ("lookup", "calc", "new", "put", "patch") else [verb]
            said = [*own, *filter(None, others.replace("_", " ").split(","))]
            verbs[verb] = kind, tuple(said)
    return verbs


def is_verb(word: str) -> bool:
    return word in _verbs()


def kind_of_verb(word: str) -> str:
    return _verbs()[word][0] if is_verb(word) else "unknown"


def stem(word: str) -> str:
    """The known verb that a word is a form of, such as "close" for "closes"; or else the word."""
    bare = re.sub(r"(?:ing|ed)$", "", word)
    forms = (word, singular(word), word.removesuffix("s"), bare, f"{bare}e", bare[:-1])
    return next(filter(is_verb, forms[: 3 if bare == word else None]), word)


def singular(word: str) -> str:
    if word.endswith("ies") and word not in ("movies", "series", "cookies", "species"):
        return f"{word[:-3]}y"
    if word.endswith(("sses", "ches", "shes", "xes")):
        return word[:-2]
    return word if word.endswith(("ss", "us", "is", "news")) else word.removesuffix("s") or word


def plural_of(noun: str) -> str:
    return plural(2, noun).partition(" ")[2]


def spoken(words: tuple[str, ...] | list[str]) -> str:
    return " ".join(_SPELLED.get(word, word) for word in words).removesuffix(" of")
