"""Writing a score in the format that a file's suffix names."""

from collections.abc import Callable
from pathlib import Path

from ...support.atomic import write_atomically
from ...support.errors import RipienoError
from ..score import Score
from .write_abc import abc_bytes
from .write_midi import midi_bytes
from .write_musicxml import musicxml_bytes

WRITERS: dict[str, Callable[[Score], bytes]] = {
    ".mid": midi_bytes,
    ".midi": midi_bytes,
    ".musicxml": musicxml_bytes,
    ".xml": musicxml_bytes,
    ".abc": abc_bytes,
}


def writer_for(path: Path) -> Callable[[Score], bytes]:
    if path.suffix.lower() not in WRITERS:
        raise RipienoError(f"{path}: the name must end in .mid, .musicxml or .abc")
    return WRITERS[path.suffix.lower()]


def encode(score: Score, path: Path) -> bytes:
    return writer_for(path)(score)


def write(score: Score, path: str | Path) -> None:
    write_atomically(Path(path), encode(score, Path(path)))
