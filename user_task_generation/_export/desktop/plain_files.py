"""Pictures, PDFs, archives, subtitles and text: files whose content no step edits."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .directives import sample_table, samples, zipped
from .document import paragraphs_with

if TYPE_CHECKING:
    from PIL.Image import Image

_PICTURES = {
    ".bmp": "BMP",
    ".gif": "GIF",
    ".jpeg": "JPEG",
    ".jpg": "JPEG",
    ".pdf": "PDF",
    ".png": "PNG",
}


@dataclass
class PlainFile:
    """Of any extension that has no class of its own. An unknown one gets text."""

    extension: str
    texts: tuple[str, ...] = ()

    def to_bytes(self) -> bytes:
        if self.extension in _PICTURES:
            buffer = io.BytesIO()
            image = picture(" ".join(self.texts) or "Sample", (640, 480))
            image.save(buffer, _PICTURES[self.extension], creationDate=None, modDate=None)
            return buffer.getvalue()
        if self.extension == ".zip":
            names = self.texts or ["readme.txt"]
            return zipped({name: PlainFile(".txt").to_bytes() for name in names})
        return "".join(f"{line}\r\n" for line in self._lines()).encode()

    def _lines(self) -> list[str]:
        if self.extension == ".csv" and not self.texts:
            return [",".join(row) for row in sample_table(1, 1)]
        if self.extension not in (".srt", ".vtt"):
            return paragraphs_with(dict.fromkeys(self.texts, 1))
        lines, mark = ([], ",") if self.extension == ".srt" else (["WEBVTT", ""], ".")
        sentences = self.texts or samples("sentences")
        for minute in range(60):
            span = f"00:{minute:02d}:00{mark}000 --> 00:{minute:02d}:55{mark}000"
            lines += [str(minute + 1), span, sentences[minute % len(sentences)], ""]
        return lines


def picture(caption: str, size: tuple[int, int]) -> "Image":
    from PIL import Image, ImageDraw

    image = Image.new("RGB", size, "steelblue")
    middle = (size[0] / 2, size[1] / 2)
    ImageDraw.Draw(image).text(middle, caption, "white", anchor="mm", font_size=size[1] // 5)
    return image
