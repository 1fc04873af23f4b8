"""Checking that a reference passes only keys that the user or an earlier reply gave."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import msgspec

from ..._catalog.composition_model import Composition, Mapped, StepSpec
from ..._catalog.data_model import DataModel
from ..._core.task import Json
from ..._files.node import Node
from ..._runtime.data.start import StartState, containers_in, scalars_in
from ..._templates.mentions import find_forms, find_token
from ..context import Redraw
from .reference import ReferenceRun


class KeyCheck:
    """A key is a table's, or one with a digit in it by which a record holds an object.

    Args:
        public: what every agent is told: the policy and the tools.
    """

    def __init__(self, data: DataModel, public: str) -> None:
        self._public = public
        self._keys: WeakKeyDictionary[StartState, frozenset[Json]] = WeakKeyDictionary()
        tables = data.tables.values()
        self._key_fields = {table.key for table in tables} | {
            field.name
            for table in tables
            for field in table.recipe.fields
            if isinstance(field.source, Node)
        }

    def check(
        self, composition: Composition, run: ReferenceRun, words: str, earlier: Sequence[Json]
    ) -> None:
        """`earlier` has the replies before the run's own. Raises Redraw."""
        keys, made_up = self._keys_of(run.state.start), {key for _, key in run.state.made_up_keys}
        replies = _Replies(earlier, self._key_fields)

        def unknown(value: Json, is_key_argument: bool) -> Iterator[Json]:
            for one in _atoms(value):
                is_key = (one in keys or one in made_up) and (is_key_argument or type(one) is str)
                if is_key and not (replies.give(one) or self._is_said(one, words)):
                    yield one

        for spec, step, result in zip(run.specs, run.steps, run.results, strict=True):
            for name, value in step.arguments.items():
                for key in unknown(value, self._takes_a_key(spec, name)):
                    raise Redraw(
                        spec.fills[name].node,
                        "unknown-key",
                        f'"{name}" of {spec.operation.name} is {key}, which neither the goal nor '
                        "an earlier reply gives; add a step that looks it up",
                    )
            replies.add(result)
        for key in unknown(run.answer, is_key_argument=False):
            assert composition.answer is not None
            message = f"the answer is {key}, which no reply gives; add a step that looks it up"
            raise Redraw(composition.answer.node, "unknown-key", message)

    def _is_said(self, key: Json, words: str) -> bool:
        text = str(key)
        return bool(find_forms(words, [text])) or (
            isinstance(key, str) and any(find_token(self._public, text))
        )

    def _takes_a_key(self, spec: StepSpec, name: str) -> bool:
        """A whole number may be an amount, so it counts only where it is passed as a key."""
        fill = spec.fills[name]
        if not isinstance(fill, Mapped):
            return name in self._key_fields
        written = msgspec.json.encode(fill.link.node.value).decode()
        return name in self._key_fields or any(
            any(find_token(written.replace(".", " "), field)) for field in self._key_fields
        )

    def _keys_of(self, start: StartState) -> frozenset[Json]:
        if start not in self._keys:
            keys = {key for table in start.tables.values() for key in table.by_key}
            for part in containers_in([list(table.records) for table in start.tables.values()]):
                if type(part) is dict:
                    nested = (name for name, value in part.items() if type(value) is dict)
                    keys.update(name for name in nested if any(map(str.isdigit, name)))
            self._keys[start] = frozenset(keys)
        return self._keys[start]


class _Replies:
    def __init__(self, earlier: Sequence[Json], key_fields: set[str]) -> None:
        self._replies, self._key_fields = list(earlier), key_fields
        self._encoded = msgspec.json.encode(self._replies)

    def add(self, reply: Json) -> None:
        self._replies.append(reply)
        self._encoded += msgspec.json.encode(reply)

    def give(self, key: Json) -> bool:
        text = str(key)
        if msgspec.json.encode(text) in self._encoded or (
            isinstance(key, int) and key in self._ids()
        ):
            return True
        texts = (one for one in scalars_in(self._replies) if isinstance(one, str) and text in one)
        return any(any(find_token(one, text)) for one in texts)

    def _ids(self) -> Iterator[Json]:
        """The values that could be keys: not a count or a price that happens to equal one."""
        for part in containers_in(self._replies):
            if type(part) is list:
                yield from part
            else:
                yield from (part[name] for name in self._key_fields if name in part)


def _atoms(value: Json) -> Iterator[Json]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _atoms(item)
    elif type(value) in (str, int):
        yield value
