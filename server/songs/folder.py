"""The songs in a folder: their order, and the names that they go by."""

import os
import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from ...agent.parameters import NO_SONG
from ...music import RipienoError
from ...music.files.read import SUFFIXES
from ...support.errors import quoted

CHART = "chart"  # the name of the song that a chart makes
MAX_FILES = 2000
_NEIGHBOURS = 4  # on either side, among which near names are looked for
_NEAR_NAMES = 3


def files_of(folder: Path) -> list[str]:
    """The names of all that is in it. It reads the disk, so keep it off the loop."""
    try:
        with os.scandir(folder) as entries:
            found = [entry.name for entry in islice(entries, MAX_FILES + 1)]
    except OSError as error:
        raise RipienoError(f"the folder of songs cannot be read: {error.strerror}") from error
    if len(found) > MAX_FILES:
        raise RipienoError(f"the folder of songs has more than {MAX_FILES:,} files")
    return found


def name_of(path: Path, *, whole: bool = False) -> str:
    """A file's stem; or its whole name, if that is asked for or the stem means something else."""
    name = path.name if whole or path.stem.strip().lower() in (NO_SONG, CHART) else path.stem
    return "".join(c if c.isprintable() else "?" for c in " ".join(name.split()))


def _without_suffix(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in SUFFIXES else name


def _plain(name: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(c for c in unicodedata.normalize("NFKD", name).casefold() if c.isalnum() or c in "#♯♭")


def _natural(path: Path) -> tuple[list[str | int], str]:
    """So that 2 comes before 10."""
    pieces = re.split(r"([0-9]+)", path.stem)
    return [int(piece) if n % 2 else _plain(piece) for n, piece in enumerate(pieces)], path.name


def songs_among(folder: Path, files: Iterable[str]) -> dict[str, Path]:
    """By name, in the order of the set list."""
    scores = (folder / file for file in files if not file.startswith(".") and _without_suffix(file) != file)
    paths = sorted(filter(os.path.isfile, scores), key=_natural)
    stems = Counter(name_of(path).casefold() for path in paths)
    return {name_of(path, whole=stems[name_of(path).casefold()] > 1): path for path in paths}


class Names:
    """Finds a song as people type its name. Making one is slow for a large folder, but a look-up never is."""

    def __init__(self, songs: dict[str, Path]) -> None:
        self.songs = songs
        # From the most exact way of typing a name to the least.
        self._spellings: list[dict[str, list[str]]] = [defaultdict(list) for _ in range(3)]
        for name, path in songs.items():
            stem = _without_suffix(name)
            unnumbered = re.sub(r"^[0-9]+[\W_]+", "", stem)
            for spellings, spelling in zip(self._spellings, (path.name, stem, unnumbered)):
                spellings[_plain(spelling)].append(name)
        self._forwards = sorted({*self._spellings[1], *self._spellings[2]})
        self._backwards = sorted(spelling[::-1] for spelling in self._forwards)

    def find(self, text: str) -> str:
        """The song's own name. Raises RipienoError, with near names, unless just one fits."""
        if text in self.songs:
            return text
        if re.search(r"[/\\]", text):
            raise RipienoError("a song goes by its name in the folder of songs, and never by a path")
        stem = _plain(_without_suffix(text))
        for spellings, spelling in zip(self._spellings, (_plain(text), stem, stem)):
            if len(found := spellings.get(spelling, ())) > 1:
                raise RipienoError(f"{quoted(text)} could be {_listed(found)}")
            if found:
                return found[0]
        if not self.songs:
            raise RipienoError(f"unknown song {quoted(text)}: there are none in a folder that `songs` names")
        near = self._near(stem)
        hint = f"did you mean {_listed(near)}?" if near else f"choose one such as {_listed(self.songs)}"
        raise RipienoError(f"unknown song {quoted(text)}: {hint}")

    def _near(self, plain: str) -> list[str]:
        """Comparing it with every name would hold up a beat, so only those that begin or end alike are tried."""
        within = list(islice((each for each in self._forwards if plain in each), _NEAR_NAMES))
        alike = {*_around(self._forwards, plain), *(each[::-1] for each in _around(self._backwards, plain[::-1]))}
        near = within or get_close_matches(plain[:40], alike, _NEAR_NAMES)
        return list(
            dict.fromkeys(name for each in near for names in self._spellings[1:] for name in names.get(each, ()))
        )


def _around(ordered: list[str], text: str) -> list[str]:
    place = bisect_left(ordered, text)
    return ordered[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]


def _listed(names: Iterable[str]) -> str:
    return " or ".join(map(quoted, islice(names, _NEAR_NAMES)))
