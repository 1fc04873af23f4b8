"""Rendering a report as one self-contained HTML page."""

import base64
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from math import ceil
from pathlib import Path

import jinja2
import msgspec

from .._core.task import Change, Json, values_of
from .._models.protocol import Message
from .findings import Report, clip
from .patterns import BLANK, pieces

MOST_BYTES = 1_900_000
_FILES = Path(__file__).with_name("page")
_MOST_COLUMNS = 24


def render(report: Report, name: str) -> bytes:
    """Every list on the page is shortened, and says so, until the page fits in MOST_BYTES."""
    room = 1.0
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FILES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "fit": lambda items, most: list(items)[: ceil(most * room)],
        "clip": clip,
        "number": "{:,}".format,
        "percent": "{:.1%}".format,
        "of": lambda part, whole: f"{100 * part / whole:.2f}%" if whole else "0%",
        "pieces": pieces,
        "values_of": values_of,
        "json": _json_text,
        "calls": _calls,
        "opening": _opening,
        "binned": _binned,
        "change_lines": _change_lines,
    }
    inline = {kind: (_FILES / f"page.{kind}").read_text("utf-8") for kind in ("css", "js")}
    hashes = {
        kind: base64.b64encode(sha256(text.encode()).digest()).decode()
        for kind, text in inline.items()
    }
    template = environment.get_template(f"{report.kind}.html")
    while True:
        page = template.render(
            report.data, report=report, name=name, inline=inline, hashes=hashes, blank=BLANK
        ).encode(errors="replace")
        if len(page) <= MOST_BYTES:
            return page
        room *= 0.6


def _change_lines(changes: Iterable[Change]) -> list[str]:
    from .._runtime.data.describing import described

    return [line for change in changes for line in described(change)]


def _json_text(value: Json) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def _calls(message: Message) -> Iterator[tuple[str, str]]:
    """The name and the arguments of each call, in whatever shape an agent left it."""
    calls = message.get("tool_calls") or []
    for call in calls if isinstance(calls, list) else [calls]:
        match call:
            case {"function": {"name": str(name), "arguments": str(arguments)}}:
                yield name, arguments
            case _:
                yield "", _json_text(call)


def _opening(messages: Iterable[Message]) -> str:
    return next((str(one.get("content")) for one in messages if one.get("role") == "user"), "")


def _binned(counts: Mapping[int, int]) -> list[tuple[str, str, int]]:
    """A histogram's columns, of one width: each one's tick, range and count."""
    low, high = min(counts), max(counts)
    width = ceil((high - low + 1) / _MOST_COLUMNS)
    bins = dict.fromkeys(range(low // width * width, high + 1, width), 0)
    for length, count in counts.items():
        bins[length // width * width] += count
    return [
        (str(start), f"{start} to {start + width - 1}" if width > 1 else str(start), count)
        for start, count in bins.items()
    ]
