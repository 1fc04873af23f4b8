"""A Word document that holds what the steps refer to, and what their edits make of it."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle

from .directives import (
    Comparison,
    Directive,
    Undecidable,
    sample_table,
    samples,
    table_size,
    without_times,
)

# AutoCorrect changes these while they are typed.
_AUTOCORRECTED = re.compile(r"""['"]| - |--|\.\.\.|\([cre]\)|\b[13]/[24]\b""")


@dataclass
class WordDocument:
    """The table, if any, stands before the last paragraph. `at_end` is about the cursor."""

    paragraphs: list[str] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)
    at_end: bool = field(default=True, repr=False)

    @classmethod
    def holding(cls, directives: Sequence[Directive]) -> "WordDocument":
        """Each text is in one sentence, in a paragraph of its own; a text to replace is in two."""
        mentions: dict[str, int] = {}
        typed, sizes, has_own_table = "", [], False
        for directive in directives:
            match directive:
                case ("text", text) if text not in typed:
                    mentions.setdefault(text, 1)
                case ("replace_text", [old, new]):
                    if old not in typed:
                        mentions[old] = 2
                    typed += f"\n{new}"
                case ("add_text", text):
                    typed += f"\n{text}"
                case ("table", size) if not has_own_table:
                    sizes.append(table_size(size))
                case ("add_table", _):
                    has_own_table = True
        table = sample_table(*map(max, zip(*sizes, strict=True))) if sizes else []
        return cls(paragraphs_with(mentions), table, at_end=False)

    def apply(self, directive: Directive) -> None:
        table = self.table
        match directive:
            case ("text" | "table", _):
                self.at_end = False
            case ("cursor", "end"):
                self.at_end = True
            case ("add_text", text) if self.at_end:
                self.paragraphs.append(_as_typed(text))
            case ("replace_text", [old, new]):
                pattern, new = re.compile(re.escape(old), re.IGNORECASE), _as_typed(new)
                for texts in (self.paragraphs, *table):
                    texts[:] = [pattern.sub(lambda _: new, text) for text in texts]
                self.at_end = False
            case ("add_table", size) if not table and self.at_end and not self.paragraphs:
                rows, columns = table_size(size)
                self.table, self.at_end = [[""] * columns for _ in range(rows)], False
            case ("delete_table", _) if table:
                table.clear()
            case ("add_row", row) if table:
                table.insert(_index(row, len(table) + 1), [""] * len(table[0]))
            case ("delete_row", row) if table:
                del table[_index(row, len(table))]
            case ("add_column", column) if table:
                for cells in table:
                    cells.insert(_index(column, len(cells) + 1), "")
            case ("delete_column", column) if table:
                for cells in table:
                    del cells[_index(column, len(cells))]
            case ("set_table_cell", [row, column, text]) if table:
                cells = table[_index(row, len(table))]
                cells[_index(column, len(cells))] = _as_typed(text)
            case _:
                raise Undecidable

    def comparisons(self) -> list[Comparison]:
        """Both must hold. Word changes the case of what is typed or replaced."""
        return [
            Comparison("compare_docx_files", self, {"ignore_case": True}),
            Comparison("compare_docx_tables", self, {}),
        ]

    def to_bytes(self) -> bytes:
        import docx

        document = docx.Document()
        for text in self.paragraphs[:-1]:
            document.add_paragraph(text)
        if self.table:
            table = document.add_table(len(self.table), len(self.table[0]), "Table Grid")
            for row, texts in zip(table.rows, self.table, strict=True):
                for cell, text in zip(row.cells, texts, strict=True):
                    cell.text = text
        # What is typed at the end goes into the empty paragraph.
        for text in [*self.paragraphs[-1:], ""]:
            document.add_paragraph(text)
        buffer = io.BytesIO()
        document.save(buffer)
        return without_times(buffer)


def paragraphs_with(mentions: dict[str, int]) -> list[str]:
    """Prose that has each text that many times, and nowhere else."""

    def free_of_them(name: str) -> list[str]:
        return [s for s in samples(name) if not any(one.lower() in s.lower() for one in mentions)]

    filler, frames = cycle(free_of_them("sentences") or [""]), free_of_them("mentions") or ["{}"]
    texts = [text for text, times in mentions.items() for _ in range(times)]
    middles = [frame.replace("{}", text) for text, frame in zip(texts, cycle(frames))]
    return [
        " ".join([next(filler), middle or next(filler), next(filler)]).strip()
        for middle in ["", *middles, ""]
    ]


def _as_typed(text: str) -> str:
    if _AUTOCORRECTED.search(text):
        raise Undecidable
    return text


def _index(position: str, count: int) -> int:
    if not position.isdecimal() or not 1 <= int(position) <= count:
        raise Undecidable
    return int(position) - 1
