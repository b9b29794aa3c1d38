"""Reading any supported file into scores."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeVar

from .analysis import find_key, find_metre, find_phrases
from .draft import Draft
from .errors import RipienoError
from .played import find_beats, is_typed
from .read_abc import read_abc
from .read_midi import read_midi
from .read_notation import read_notation
from .score import TINY, Note, Score
from .voices import find_voices, pick_part
from .workers import Progress, quiet, spread

MAX_BYTES = 32 << 20
MAX_CROTCHETS = 40_000
MAX_FILES = 20_000
_READERS: dict[str, Callable[[Path], list[Draft]]] = {
    **dict.fromkeys((".mid", ".midi", ".kar", ".rmi"), read_midi),
    **dict.fromkeys((".musicxml", ".xml", ".mxl", ".krn", ".kern"), read_notation),
    ".abc": read_abc,
}
T = TypeVar("T")


def read_all(path: str | Path, *, part: str | None = None) -> list[Score]:
    """Every piece in a file. With `part`, that line alone, as the soprano."""
    path = Path(path)
    try:
        size = path.stat().st_size
        if path.is_dir():
            raise RipienoError("it is a folder")
        if path.name.startswith("._"):
            raise RipienoError("it is a macOS resource fork, not music")
        if path.suffix.lower() not in _READERS:
            raise RipienoError("it is not MIDI, MusicXML, ABC or kern")
        if not 0 < size <= MAX_BYTES:
            raise RipienoError(f"it is larger than {MAX_BYTES >> 20} MB" if size else "it is empty")
        scores = [settle(draft, part) for draft in _READERS[path.suffix.lower()](path)]
    except OSError as error:
        raise RipienoError(f"{path}: {error.strerror or error}") from error
    except RipienoError as error:
        raise RipienoError(f"{path}: {error}") from error
    except Exception as error:  # the parsers raise whatever a damaged file leads them to
        raise RipienoError(f"{path}: it is damaged ({type(error).__name__}: {error})") from error
    return [replace(score, title=score.title or path.stem) for score in scores]


def read(path: str | Path, *, part: str | None = None) -> Score:
    """The first piece in a file."""
    return read_all(path, part=part)[0]


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    """The files named, and those in and below the folders named."""
    for path in paths:
        if not path.exists():
            raise RipienoError(f"{path}: no such file or folder")
        found = sorted(path.rglob("*")) if path.is_dir() else [path]
        yield from (p for p in found if p.is_file() and ".git" not in p.parts)


def _changes(marks: list[tuple[float, T]], shift: float) -> list[tuple[float, T]]:
    """Marks moved by `shift`, the first to time 0, without those that change nothing."""
    kept: list[tuple[float, T]] = []
    for at, value in dict(sorted(marks, key=lambda mark: mark[0])).items():
        if not kept or at + shift <= TINY:
            kept = [(0.0, value)]
        elif value != kept[-1][1]:
            kept.append((at + shift, value))
    return kept


def settle(draft: Draft, part: str | None = None) -> Score:
    """Find whatever the file did not say: beats, bar lines, voices, key and phrases."""
    for each in draft.parts:
        each.notes = [n for n in each.notes if n.duration > 0]
    draft.parts = [p for p in draft.parts if p.notes]
    if not draft.parts:
        raise RipienoError("it has no pitched notes")
    if max(n.end for p in draft.parts for n in p.notes) > MAX_CROTCHETS:
        raise RipienoError(f"it is longer than {MAX_CROTCHETS:,} crotchets")
    if draft.lead_in is None and not is_typed([n.start for p in draft.parts for n in p.notes]):
        find_beats(draft)
    notes = [note for p in draft.parts for note in p.notes]
    first = min(note.start for note in notes)
    metres, shift = draft.metres, draft.lead_in
    if len(metres) > 1 and metres[1][0] <= metres[0][1].crotchets < metres[1][1].crotchets:
        metres, shift = [(0.0, metres[1][1]), *metres[2:]], metres[1][1].crotchets - metres[1][0]  # an upbeat bar
    if not metres or (shift is None and len(metres) == 1 and first < 0.1):
        metre, shift = find_metre(notes, metres[0][1] if metres else None)
        metres = [(0.0, metre)]
    shift = shift or 0.0

    def moved(line: Iterable[Note]) -> tuple[Note, ...]:
        return tuple(n._replace(start=n.start + shift) for n in line)

    voices = {name: moved(line) for name, line in find_voices(draft.parts).items()}
    metres, tempos = _changes(metres, shift), _changes(draft.tempos or [(0.0, 80.0)], shift)
    score = Score(
        {"soprano": moved(pick_part(draft.parts, part))} if part else voices,
        find_key(voices, draft.signature),
        metres[0][1],
        tempos[0][1],
        title=draft.title,
        metre_changes=tuple(metres[1:]),
        tempo_changes=tuple(tempos[1:]),
    )
    marked = sorted({at + shift for at in draft.phrase_ends if score.start < at + shift < score.end - 1})
    if marked and (score.end - score.start) / (len(marked) + 1) <= 20:
        return replace(score, phrase_ends=(*marked, score.end))
    return replace(score, phrase_ends=find_phrases(score, marked))  # a stray fermata does not mark them all


def _read_or_explain(path: Path) -> list[Score] | str:
    try:
        return read_all(path)
    except RipienoError as error:
        return str(error)


def read_many(paths: Iterable[Path], progress: Progress = quiet) -> tuple[list[Score], list[str]]:
    """The pieces in some files and folders, and why each other file was skipped."""
    files = list(islice(files_in(paths), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise RipienoError(f"there are more than {MAX_FILES:,} files")
    results = list(spread(_read_or_explain, files, "Reading", progress))
    return [s for found in results if isinstance(found, list) for s in found], [r for r in results if isinstance(r, str)]
