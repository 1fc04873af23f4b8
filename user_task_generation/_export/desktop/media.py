"""A silent recording, or a video that shows its own time."""

import heapq
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .directives import Directive, DirectiveError, whole_number
from .plain_files import picture

# By extension: FFmpeg's container, its audio codec, and whether there is a picture.
MEDIA_FORMATS = {
    ".avi": ("avi", "libmp3lame", True),
    ".flac": ("flac", "flac", False),
    ".m4a": ("ipod", "aac", False),
    ".mkv": ("matroska", "aac", True),
    ".mov": ("mov", "aac", True),
    ".mp3": ("mp3", "libmp3lame", False),
    ".mp4": ("mp4", "aac", True),
    ".wav": ("wav", "pcm_u8", False),
}
# Lengths are multiples of this, so that tasks share files and none ends while an agent works.
_LENGTH_STEP, _SPARE, _LONGEST = 900, 180, 4 * 3600
_SAMPLE_RATE, _SIZE = 8000, (320, 180)
_SECONDS_PER_PICTURE = 10
_TIME = re.compile(r"\d{1,5}(:\d\d?){0,2}")


@dataclass
class MediaFile:
    extension: str
    seconds: int
    audio_tracks: int

    @classmethod
    def holding(cls, extension: str, directives: Sequence[Directive]) -> "MediaFile":
        latest = max((_seconds(value) for kind, value in directives if kind == "time"), default=0)
        tracks = [whole_number(n, "tracks", 8) for kind, n in directives if kind == "tracks"]
        length = ((latest + _SPARE) // _LENGTH_STEP + 1) * _LENGTH_STEP
        return cls(extension, length, max(tracks, default=1) if MEDIA_FORMATS[extension][2] else 1)

    def to_bytes(self) -> bytes:
        import av

        container, codec, has_picture = MEDIA_FORMATS[self.extension]
        buffer = io.BytesIO()
        # Without bitexact, a container gets a random id.
        with av.open(buffer, "w", container, container_options={"fflags": "+bitexact"}) as file:
            tracks = [self._video(file.add_stream("mpeg4", rate=1))] if has_picture else []
            for _ in range(self.audio_tracks):
                sound = file.add_stream(codec, rate=_SAMPLE_RATE, layout="mono", bit_rate=8000)
                tracks.append(self._silence(sound))
            for packet in heapq.merge(*tracks, key=_start_time):
                file.mux(packet)
        return buffer.getvalue()

    def _video(self, stream: Any) -> list[Any]:
        import av

        stream.width, stream.height = _SIZE
        stream.pix_fmt, stream.thread_count = "yuv420p", 1
        packets = []
        for second in range(self.seconds):
            if second % _SECONDS_PER_PICTURE == 0:
                shown = picture(f"{second // 60}:{second % 60:02d}", _SIZE)
                frame: Any = av.VideoFrame.from_image(shown)  # type: ignore[no-untyped-call]
                frame = frame.reformat(format="yuv420p")
            frame.pts = second
            packets += stream.encode(frame)
        return [*packets, *stream.encode(None)]

    def _silence(self, stream: Any) -> list[Any]:
        """A lossy codec is slow, and gives equal packets for silence, so one is repeated."""
        import av

        repeats = stream.codec.name in ("aac", "libmp3lame")
        frame = av.AudioFrame("s16", "mono", _SAMPLE_RATE)
        frame.sample_rate = _SAMPLE_RATE
        frame.planes[0].update(bytes(frame.planes[0].buffer_size))
        packets = []
        for second in range(3 if repeats else self.seconds):
            frame.pts = second * _SAMPLE_RATE
            packets += stream.encode(frame)
        if not repeats:
            return [*packets, *stream.encode(None)]
        last = packets[-1]
        for start in range(last.pts + last.duration, self.seconds * _SAMPLE_RATE, last.duration):
            packet = av.Packet(bytes(last))
            packet.stream, packet.time_base, packet.is_keyframe = stream, last.time_base, True
            packet.pts, packet.dts, packet.duration = start, start, last.duration
            packets.append(packet)
        return packets


def _start_time(packet: Any) -> float:
    return float(packet.pts * packet.time_base.numerator / packet.time_base.denominator)


def _seconds(time: str) -> int:
    if _TIME.fullmatch(time):
        parts = reversed(time.split(":"))
        if (seconds := sum(int(part) * 60**at for at, part in enumerate(parts))) <= _LONGEST:
            return int(seconds)
    raise DirectiveError(f'a time must be seconds or H:MM:SS, up to 4 hours, not "{time}"')
