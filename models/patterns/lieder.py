"""Rebuilds shipped/lieder.toml: `python -m ripieno.models.patterns.lieder DIR`, with DIR a folder of the songs."""

import hashlib
import sys
from pathlib import Path

from ...music.files.read import read_many, scores_in
from ...support.atomic import write_atomically
from .files import SHIPPED, toml_of
from .learning import learn_patterns

_HELD_OUT_EVERY = 4  # one song in so many is kept for benchmarks/rests.py
_HEADER = """\
# The commonest figures in the piano parts of {songs} songs from OpenScore Lieder (CC0), which Mark Gotham, Peter Jonas
# and volunteers encoded. Do not edit: `python -m ripieno.models.patterns.lieder DIR` writes this file.

"""


def split_songs(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files to learn from, and those that are held out."""
    songs = list(scores_in([folder]))
    held_out = [path for path in songs if hashlib.sha256(path.name.encode()).digest()[0] % _HELD_OUT_EVERY == 0]
    return sorted(set(songs) - set(held_out)), held_out


def main(folder: Path) -> None:
    scores = read_many(split_songs(folder)[0])[0]
    patterns = learn_patterns(scores)
    path = SHIPPED / "lieder.toml"
    write_atomically(path, (_HEADER.format(songs=len(scores)) + toml_of(patterns)).encode())
    print(f"Saved {path}, with {len(patterns)} patterns from {len(scores)} songs")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
