"""A presentation that holds what the steps refer to, and what their edits make of it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..._core.task import Json
from .directives import (
    Comparison,
    Directive,
    Undecidable,
    sample_table,
    samples,
    table_size,
    whole_number,
    without_times,
)

_FEWEST_SLIDES, _MOST_SLIDES = 6, 200
_MOVES = {"next": 1, "previous": -1}
_TITLE_ONLY = 5
# The Arena passes over a colour that was never set, so a colour can't be checked.
_STYLES = ("bold", "italic", "underline")


@dataclass
class TextBox:
    """`font` has attributes of python-pptx's font, with the size in points."""

    text: str
    font: dict[str, Json] = field(default_factory=dict)


@dataclass
class Slide:
    title: str
    boxes: list[TextBox] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)

    def box(self, text: str) -> TextBox | None:
        return next((box for box in self.boxes if box.text == text), None)


@dataclass
class Presentation:
    """`current` counts from 0."""

    slides: list[Slide] = field(default_factory=list)
    current: int = field(default=0, repr=False)
    selected: TextBox | None = field(default=None, repr=False)

    @classmethod
    def holding(cls, directives: Sequence[Directive]) -> "Presentation":
        """Texts and tables go on the slide that the steps have reached. One more slide follows."""
        original: list[Slide] = []
        # The slides as the steps have left them, and what the steps put there, by slide.
        shown: list[Slide] = []
        made: set[tuple[int, str | None]] = set()
        at = 0

        def reach(count: int) -> None:
            while len(shown) < count:
                original.append(Slide(_title(len(original))))
                shown.append(original[-1])

        reach(_FEWEST_SLIDES)
        for directive in directives:
            slide = shown[at]
            match directive:
                case ("slide", number):
                    at = _moved(at, number)
                case ("add_slide", _):
                    shown.insert(at := at + 1, Slide(""))
                case ("delete_slide", _):
                    del shown[at]
                case ("text", text) | ("replace_text", [text, _]):
                    if (id(slide), text) not in made and not slide.box(text):
                        slide.boxes.append(TextBox(text))
                case ("table", size) if (id(slide), None) not in made:
                    rows, columns = table_size(size)
                    width = len(slide.table[0]) if slide.table else 0
                    slide.table = sample_table(max(rows, len(slide.table)), max(columns, width))
            match directive:
                case ("add_text", text) | ("replace_text", [_, text]):
                    made.add((id(slide), text))
                case ("add_table", _):
                    made.add((id(slide), None))
            reach(at + 2)
        return cls(original)

    def apply(self, directive: Directive) -> None:
        if self.current >= len(self.slides):
            # A new presentation's slides depend on the installed theme.
            raise Undecidable
        slide, box = self.slides[self.current], self.selected
        match directive:
            case ("slide", number):
                self.current, self.selected = _moved(self.current, number), None
            case ("text", text):
                self.selected = slide.box(text)
            case ("replace_text", [old, new]) if (found := slide.box(old)) and "'" not in new:
                found.text = new
            case ("delete_slide", _):
                del self.slides[self.current]
            case ("font", name) if box:
                box.font["name"] = name
            case ("font_size", size) if box and whole_number(size, "a font size", 4000) != 18:
                # Text has 18 points unless it says otherwise, and so may be saved with no size.
                box.font["size"] = int(size)
            case ("font_style", style) if box and style.lower() in _STYLES:
                box.font[style.lower()] = True
            case _:
                raise Undecidable

    def comparisons(self) -> list[Comparison]:
        # A text box grows with its text, and PowerPoint rewrites a paragraph's properties.
        options = {"examine_shape": False, "examine_bullets": False}
        return [Comparison("compare_pptx_files", self, options)]

    def to_bytes(self) -> bytes:
        import pptx
        from pptx.util import Inches, Pt

        deck = pptx.Presentation()
        left, width = Inches(1), Inches(8)
        for slide in self.slides:
            shapes = deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY]).shapes
            shapes.title.text = slide.title
            for place, box in enumerate(slide.boxes):
                frame = shapes.add_textbox(left, Inches(1.8 + place * 0.7), width, Inches(0.6))
                frame.text_frame.word_wrap = True
                run = frame.text_frame.paragraphs[0].add_run()
                run.text = box.text
                for name, value in box.font.items():
                    setattr(run.font, name, Pt(value) if name == "size" else value)
            if rows := slide.table:
                top = Inches(2 + len(slide.boxes) * 0.7)
                table = shapes.add_table(len(rows), len(rows[0]), left, top, width, Inches(2)).table
                for row, texts in zip(table.rows, rows, strict=True):
                    for cell, text in zip(row.cells, texts, strict=True):
                        cell.text = text
        buffer = io.BytesIO()
        deck.save(buffer)
        return without_times(buffer)


def _moved(index: int, slide: str) -> int:
    if slide in _MOVES:
        return max(index + _MOVES[slide], 0)
    return whole_number(slide, "a slide", _MOST_SLIDES) - 1


def _title(index: int) -> str:
    """No two are alike, so that the wrong slide can't be deleted unnoticed."""
    turn, at = divmod(index, len(samples("titles")))
    return str(samples("titles")[at]) + (f", part {turn + 1}" if turn else "")
