"""From a family's folder to a `Family`, with each fault recorded at its place."""

import hashlib
import keyword
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from .._catalog.model import ValueSource
from .._catalog.texts import read_constraints, read_json_template
from .._catalog.value_sources import read_source
from .._core.problems import InvalidFileError, Problem, suggest
from .._files.node import Node
from .._files.schema_check import members
from .._files.text import read_text
from .._templates.limits import DOCUMENT, TemplateError
from .._templates.template import Template
from ..argument_value_generator._files import AssetFiles
from .model import Family, FixedInput, Program, SourcePosition, Text

_TICKET_NAMES = ("function", "rules", "code", "rows", "input")
_FILLER_NAMES = ("function", "person", "colleague", "number")
_FILLER = "filler.md.jinja"
_REFERENCE = "reference.py.jinja"
_NOTE_BREAK = re.compile(r"^---[ \t]*\n", re.MULTILINE)


class FamilyReader:
    """Reads a family's files, and records the faults of all of them in the root's document."""

    def __init__(self, folder: Path, root: Node) -> None:
        self._folder, self._root = folder, root
        self._problems: list[Problem] = root.document.problems
        self._files = AssetFiles(folder)
        self._hashes = {"family.json": _hash(root.document.text)}
        given = root.value.get("parameters")
        self._names = [*(given if isinstance(given, dict) else ()), "function"]

    def read(self) -> Family:
        root, names = self._root, self._names
        parameters = self._sources(root, "parameters", [])
        table = root.child("table") or root._replace(value={})
        min_rows, max_rows = int(table.get("min_rows", 12)), int(table.get("max_rows", 24))
        if min_rows > max_rows:
            message = f"min_rows is {min_rows} and max_rows is {max_rows}; raise max_rows"
            table.error("bad-value", message, key=True)
        if (variants := root.child("variants")) and not members(variants.value):
            variants.error("bad-value", '"variants" is empty; add one for each rule and boundary')
        source = self._read(_REFERENCE)
        reference = Program("the reference", self._compile(source, self._place(_REFERENCE), names))
        has_input = (self._folder / "input.txt.jinja").exists()
        filler = self._read(_FILLER) if (self._folder / _FILLER).exists() else ""
        cases = (
            FixedInput(read_json_template(one, self._check), one) for one in root.each("cases")
        )
        return Family(
            name=self._folder.resolve().name,
            function=self._function(),
            parameters=parameters,
            columns=self._sources(table, "columns", names[:-1]),
            min_rows=min_rows,
            max_rows=max(min_rows, max_rows),
            random_tests=int(root.get("random_tests", 6)),
            cases=tuple(cases),
            input_text=self._text("input.txt.jinja", [*names, "rows"]) if has_input else None,
            ticket=self._text("ticket.md.jinja", [*names, *_TICKET_NAMES]),
            rules=self._text("rules.md.jinja", names),
            filler=(*self._common_notes(_FILLER), *self._notes(filler, self._place(_FILLER))),
            activity=self._common_notes("activity.md.jinja"),
            reference=reference,
            present=Program("the ticket's code", self._text("present.py.jinja", names)),
            variants=self._programs("variant", reference, source),
            equivalents=self._programs("equivalent", reference, source),
            hashes=self._hashes,
        )

    def _function(self) -> str:
        name: str = self._root.get("function", "")
        if self._root.child("function") and (keyword.iskeyword(name) or not name.isidentifier()):
            message = f'"{name}" can\'t name a Python function; use letters, digits and _'
            self._root.member("function").error("bad-value", message)
            return ""
        return name

    def _sources(self, owner: Node, key: str, outer: list[str]) -> dict[str, ValueSource]:
        sources: dict[str, ValueSource] = {}
        for node in owner.each(key):
            if node.key in (_TICKET_NAMES if key == "parameters" else outer):
                message = f'the name "{node.key}" is taken; choose another'
                node.error("reserved-name", message, key=True)
            sources[node.key] = read_source(node, [*outer, *sources], self._files)
        return sources

    def _programs(self, kind: str, reference: Program, source: str) -> tuple[Program, ...]:
        programs = []
        for node in self._root.each(f"{kind}s"):
            place = SourcePosition.of(node)
            text = Text(None, place)
            if ("file" in node.value) == ("edits" in node.value):
                node.error("bad-value", f'give the {kind} either "edits" or "file"', key=True)
            elif file := node.child("file"):
                if (self._folder / file.value).resolve().is_relative_to(self._folder.resolve()):
                    text = self._text(file.value, self._names)
                else:
                    file.error("bad-value", "this file is outside the family's folder; move it in")
            elif reference.text.template and (edited := _edited(source, node.each("edits"))):
                text = self._compile(edited, place, self._names, own_file=False)
            when = read_constraints(node.each("when"), self._check)
            programs.append(Program(f'the {kind} "{node.key}"', text, when))
        return tuple(programs)

    def _notes(self, source: str, place: SourcePosition) -> Iterator[Text]:
        # Filler can't use parameters, so a rule's value appears only in the rules.
        line = 1
        for note in _NOTE_BREAK.split(source):
            if note.strip():
                yield self._compile(note, place._replace(line=line), _FILLER_NAMES)
            line += note.count("\n") + 1

    def _common_notes(self, name: str) -> tuple[Text, ...]:
        path = Path(__file__).with_name(name)
        return tuple(self._notes(read_text(path), SourcePosition(str(path))))

    def _place(self, name: str) -> SourcePosition:
        return SourcePosition(str(self._folder / name))

    def _text(self, name: str, names: Collection[str]) -> Text:
        return self._compile(self._read(name), self._place(name), names)

    def _read(self, name: str) -> str:
        """The file's text. If it can't be read, the fault is recorded instead."""
        try:
            source = read_text(self._folder / name, limit=DOCUMENT.source)
            if not source.strip():
                raise self._place(name).fault("empty-file", "it is empty; it should be a template")
        except InvalidFileError as error:
            self._problems += error.problems
            return ""
        self._hashes[name] = _hash(source)
        return source

    def _compile(
        self, source: str, place: SourcePosition, names: Collection[str], *, own_file: bool = True
    ) -> Text:
        def report(code: str, message: str, line: int, column: int = 1) -> None:
            at = SourcePosition(place.file, place.line + line - 1, column) if own_file else place
            self._problems += at.fault(code, message).problems

        try:
            template = Template(source, document=True)
        except TemplateError as error:
            line = re.search(r" on its line (\d+)", str(error))
            message = str(error).replace(line[0], "") if line else str(error)
            report(error.code, message, int(line[1]) if line else 1)
            return Text(None, place)
        unknown = sorted(template.variables.difference(names))
        for name in unknown:
            used = re.search(rf"\{{[{{%][^{{}}]*?\b({re.escape(name)})\b", source)
            lines = source[: used.start(1) if used else 0].split("\n")
            message = f'"{name}" has no value here{suggest(name, names)}'
            report("unknown-variable", message, len(lines), len(lines[-1]) + 1)
        return Text(template if source and not unknown else None, place)

    def _check(self, name: str, node: Node) -> bool:
        if name not in self._names:
            message = f'"{name}" is not a parameter{suggest(name, self._names[:-1])}'
            node.error("unknown-variable", message)
        return name in self._names


def _edited(source: str, edits: list[Node]) -> str | None:
    sound = bool(edits)
    for edit in edits:
        old, new = edit.get("old"), edit.get("new")
        if old is None or new is None:
            sound = False
        elif (count := source.count(old)) != 1:
            sound = False
            message = f"{_REFERENCE} has this text {count} times; quote a piece that it has once"
            edit.member("old").error("edit-mismatch", message)
        elif old == new:
            edit.member("new").error("edit-mismatch", 'this is the same as "old"; change it')
        else:
            source = source.replace(old, new)
    return source if sound else None


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
