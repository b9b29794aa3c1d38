"""Reading any supported file into scores."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from ...support.errors import RipienoError
from ...support.workers import Progress, quiet, spread
from ..score import Score
from ..theory.metre import Metre
from .draft import Drafts
from .full_score import FullScore
from .limits import MAX_BYTES
from .read_abc import read_abc
from .read_kern import read_kern
from .read_midi import read_midi
from .read_musicxml import read_musicxml
from .settle import settle

MAX_FILES = 20_000
_READERS: dict[str, Callable[[Path], Drafts]] = {
    **dict.fromkeys((".mid", ".midi", ".kar", ".rmi"), read_midi),
    **dict.fromkeys((".musicxml", ".xml", ".mxl"), read_musicxml),
    **dict.fromkeys((".krn", ".kern"), read_kern),
    ".abc": read_abc,
}
SUFFIXES = frozenset(_READERS)


@contextmanager
def blaming(place: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RipienoError(f"{place}: {error.strerror or error}") from error
    except RipienoError as error:
        raise RipienoError(f"{place}: {error}") from error
    except ImportError:
        raise  # the installation is at fault, not the file
    except Exception as error:  # the parsers raise whatever a damaged file leads them to
        raise RipienoError(f"{place}: it is damaged ({type(error).__name__}: {error})") from error


def _drafts(path: Path) -> Drafts:
    with blaming(path):
        size = path.stat().st_size
        if path.is_dir():
            raise RipienoError("it is a folder")
        if path.name.startswith("._"):
            raise RipienoError("it is a macOS resource fork, not music")
        if path.suffix.lower() not in _READERS:
            raise RipienoError("it is not MIDI, MusicXML, ABC or kern")
        if not 0 < size <= MAX_BYTES:
            raise RipienoError(f"it is larger than {MAX_BYTES >> 20} MB" if size else "it is empty")
        return _READERS[path.suffix.lower()](path)


def _pieces(
    path: Path, part: str | None, metre: Metre | None = None, tempo: float | None = None
) -> list[Callable[[], Score]]:
    drafts = _drafts(path)

    def piece(n: int) -> Score:
        with blaming(f"{path}, piece {n + 1}" if len(drafts) > 1 else path):
            score = settle(drafts[n](), part, metre, tempo)
        return replace(score, title=score.title or path.stem)

    return [partial(piece, n) for n in range(len(drafts))]


def read(
    path: str | Path,
    *,
    part: str | None = None,
    metre: Metre | None = None,
    tempo: float | None = None,
) -> Score:
    """The first piece in a file. With `part`, that line alone, as the soprano.

    `metre` and `tempo` say how a MIDI file that had no click was played.
    """
    return _pieces(Path(path), part, metre, tempo)[0]()


def read_full(path: str | Path) -> FullScore:
    """The first piece in a file, with all that a player of it might play or count.

    It refuses what looks like a chord symbol and is none, which `read` passes over as words.
    """
    path = Path(path)
    first = _drafts(path)[0]
    with blaming(path):
        draft = first()
        if draft.unknown_chord:
            raise RipienoError(draft.unknown_chord)
        score = settle(draft)
        return FullScore.of_draft(draft, replace(score, title=score.title or path.stem))


def read_all(path: str | Path, *, part: str | None = None) -> list[Score]:
    """Every piece in a file."""
    return [piece() for piece in _pieces(Path(path), part)]


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    """The files named, and those in and below the folders named."""
    for path in paths:
        if not path.exists():
            raise RipienoError(f"{path}: no such file or folder")
        found = sorted(path.rglob("*")) if path.is_dir() else [path]
        yield from (p for p in found if p.is_file() and ".git" not in p.parts)


def scores_in(paths: Iterable[Path]) -> Iterator[Path]:
    """Those of `files_in` that are named as music is."""
    known = (path for path in files_in(paths) if path.suffix.lower() in _READERS)
    return (path for path in known if not path.name.startswith("._"))


def _or_why_not[T](read: Callable[[], T]) -> T | str:
    try:
        return read()
    except RipienoError as error:
        return str(error)


def _read_or_explain(path: Path) -> list[Score | str]:
    pieces = _or_why_not(lambda: _pieces(path, None))
    return [pieces] if isinstance(pieces, str) else [_or_why_not(piece) for piece in pieces]


def read_many(paths: Iterable[Path], progress: Progress = quiet) -> tuple[list[Score], list[str]]:
    """The pieces in some files and folders, and why each other file or piece was skipped."""
    files = list(islice(files_in(paths), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise RipienoError(f"there are more than {MAX_FILES:,} files")
    by_file = spread(_read_or_explain, files, "Reading", progress)
    results = [each for found in by_file for each in found]
    scores = [each for each in results if isinstance(each, Score)]
    return scores, [each for each in results if isinstance(each, str)]
