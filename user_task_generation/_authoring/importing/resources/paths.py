"""What a request's path and method say: the collection, and what is done to it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...names import words_of
from ..definition import Definition
from ..grammar import plural_of, singular, spoken
from .model import Route

PARAMETER = "{}"
# A verb in a path: the method that it stands for, and then the others that may carry it.
_VERBS: dict[str, tuple[str, ...]] = dict.fromkeys(["add", "create", "new", "save"], ("post",))
_VERBS |= dict.fromkeys(["edit", "update"], ("put", "patch", "post"))
_VERBS |= dict.fromkeys(["delete", "remove"], ("delete", "post"))
_VERBS |= dict.fromkeys(["get", "find", "list", "all"], ("get",))
_WORDS_READ = 24
_IRREGULAR = {"people": "person", "children": "child", "statuses": "status"}


class RestPath(NamedTuple):
    """A request as plain REST would make it. `names` are those of the route's parameters."""

    method: str
    route: Route
    names: list[str]

    @property
    def collection(self) -> Route:
        return self.route[:-1] if self.is_keyed else self.route

    @property
    def is_keyed(self) -> bool:
        return self.route[-1:] == (PARAMETER,)


def rest_path(tool: Definition) -> RestPath:
    parts = [part for part in tool.path.removesuffix(".json").split("/") if part]
    names = [part[1:-1] for part in parts if re.fullmatch(r"\{[^{}]+\}", part)]
    route = tuple(PARAMETER if part[1:-1] in names and "{" in part else part for part in parts)
    return _without_verb(RestPath(tool.method, route, names))


def has_collections(definitions: Iterable[Definition]) -> bool:
    """Whether the paths alone show a collection that can be both read and written."""
    methods: dict[Route, set[str]] = {}
    for path in map(rest_path, definitions):
        methods.setdefault(path.collection, set()).add(path.method)
    return any("get" in found and found & {"post", "delete"} for found in methods.values())


def nouns_of(definitions: Iterable[Definition]) -> dict[str, str]:
    """For each segment of the paths, what one record of it is called."""
    phrases: dict[str, set[tuple[str, ...]]] = {}
    for one in definitions:
        words = [*words_of(one.name), *words_of(one.description)][:_WORDS_READ]
        runs = {(*words[at : at + size],) for at in range(len(words)) for size in (1, 2, 3)}
        for segment in rest_path(one).route:
            phrases.setdefault(segment, set()).update(runs)
    return {segment: _noun(segment, said) for segment, said in phrases.items()}


def _noun(segment: str, said: Iterable[tuple[str, ...]] = ()) -> str:
    """What its operations say splits "pettypes", and shows that "menus" is a plural."""
    *start, last = words_of(segment) or ["record"]
    usual = _IRREGULAR.get(last) or singular(last)
    spelled = {"".join(one): one for one in sorted(said, key=lambda one: (len(one), one))}
    forms = [usual] * (usual != last) + [one for one in (last[:-1], last[:-2]) if _is_of(one, last)]
    found = next((spelled[one] for one in forms if one in spelled), None)
    *inner, end = spelled.get(last, (last,))
    return spoken([*start, *(found or (*inner, singular(end) if inner else usual))])


def _is_of(word: str, plural: str) -> bool:
    return bool(word) and plural_of(word) == plural


def _without_verb(path: RestPath) -> RestPath:
    """`/pets/edit/{id}`, `/pets/{id}/edit` and `/editPet/{id}` are all `/pets/{id}`."""
    literals = [at for at, part in enumerate(path.route) if part != PARAMETER]
    verb, *rest = (literals and words_of(path.route[literals[-1]])) or [""]
    if path.method not in _VERBS.get(verb, ()):
        return path
    before, after = path.route[: literals[-1]], path.route[literals[-1] + 1 :]
    noun = "-".join(word for word in rest if word not in ("all", "by", "id"))
    is_repeated = literals[1:] and _noun(noun) == _noun(path.route[literals[-2]])
    is_search = "by" in rest and rest[-2:] != ["by", "id"]
    if is_search or (noun and not is_repeated and PARAMETER in before):
        return path
    route = (*before, *([noun] if noun and not is_repeated else []), *after)
    method = _VERBS[verb][0] if path.method == "post" else path.method
    plain = RestPath(method, route, path.names)
    return path if method == "post" and plain.is_keyed else plain
