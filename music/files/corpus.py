"""The collections in music21's corpus that the shipped styles learn from, and splitting by tune."""

import contextlib
import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ...support.atomic import write_atomically
from ...support.errors import RipienoError
from ...support.workers import Progress, quiet, spread
from ..grid import REST, Grid
from ..score import VOICES, Note, Score
from ..theory.key import Key
from ..theory.metre import Metre
from .draft import Part
from .read import read
from .read_kern import kern_sheet
from .read_musicxml import musicxml_sheet
from .settle import settle
from .unfold import unfold

CORPORA = ("bach", "ryans")
_CACHE_VERSION = 2


def _chorale(name: str) -> Score | None:
    from music21 import corpus

    found: Any = corpus.getWork(name)
    path = Path(found[0] if isinstance(found, list) else found)
    draft = unfold((kern_sheet if path.suffix == ".krn" else musicxml_sheet)(path), repeats=False)
    staves = [list(parts) for _, parts in groupby(draft.parts, key=lambda part: part.staff)]
    if len(staves) != len(VOICES):
        return None
    draft.parts = [
        Part(voice, [note for part in parts for note in part.notes], parts[0].staff)
        for voice, parts in zip(VOICES, staves)
    ]
    score = settle(draft)
    # Even under a modal tune, Bach's harmony is major or minor.
    return replace(score, title=name.removeprefix("bach/"), key=score.key.tonal)


def _dance(path: str) -> Score | None:
    try:
        return read(path, part="1")
    except RipienoError:
        return None


def _parse(name: str, progress: Progress) -> list[Score]:
    from music21 import corpus

    if name == "bach":
        names: Any = corpus.chorales.Iterator(returnType="filename")
        scores = spread(_chorale, list(dict.fromkeys(names)), "Reading the chorales", progress)
    else:
        paths = sorted(str(path) for path in corpus.getComposer("ryansMammoth"))
        scores = spread(_dance, paths, "Reading the dance tunes", progress)
    return [score for score in scores if score]


def load_corpus(name: str = "bach", progress: Progress = quiet) -> list[Score]:
    """Bach's four-part chorales, or Ryan's Mammoth Collection. Parsed once, then cached."""
    folder = Path(os.environ.get("RIPIENO_CACHE") or user_cache_path("ripieno"))
    path = folder / f"{name}-{_CACHE_VERSION}.json"
    try:
        return [_unpack(*row) for row in json.loads(path.read_bytes())]
    except OSError, ValueError:
        scores = _parse(name, progress)
        with contextlib.suppress(OSError):  # a cache that cannot be kept costs only time
            write_atomically(path, json.dumps([_pack(score) for score in scores]).encode())
        return scores


def _pack(s: Score) -> list[Any]:
    metres = [(at, str(metre)) for at, metre in ((0.0, s.metre), *s.metre_changes)]
    return [s.voices, str(s.key), metres, s.phrase_ends, s.fermatas, s.title]


def _unpack(
    voices: dict[str, list[Any]],
    key: str,
    metres: list[Any],
    ends: list[float],
    fermatas: list[float],
    title: str,
) -> Score:
    lines = {name: tuple(Note(*note) for note in line) for name, line in voices.items()}
    first, *changes = ((at, Metre.parse(metre)) for at, metre in metres)
    return Score(
        lines,
        Key.parse(key),
        first[1],
        80.0,
        tuple(ends),
        title,
        tuple(changes),
        fermatas=tuple(fermatas),
    )


def _tune_marks(score: Score) -> set[tuple[int, ...]]:
    """Runs of the melody's moves from beat to beat, which survive a new key, metre or ornament."""
    grid = Grid.of(replace(score, voices={"soprano": score.melody}))
    pitches = [p for p in grid.pitch[grid.beats, 0].tolist() if p != REST]
    moves = [b - a for a, b in zip(pitches, pitches[1:]) if a != b]
    return {tuple(moves[i : i + 7]) for i in range(max(len(moves) - 6, 1))}


def split_by_tune(scores: Sequence[Score], share: float = 0.15) -> tuple[list[Score], list[Score]]:
    """Training and held-out pieces, with all the settings of a tune on the same side."""
    marks = [_tune_marks(score) for score in scores]
    tune = list(range(len(scores)))

    def root(i: int) -> int:
        while tune[i] != i:
            i = tune[i]
        return i

    seen_in: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for i, own in enumerate(marks):
        for j, shared in Counter(j for mark in own for j in seen_in[mark][-50:]).items():
            if shared >= 0.25 * min(len(own), len(marks[j])):
                tune[root(i)] = root(j)
        for mark in own:
            seen_in[mark].append(i)
    sizes = Counter(root(i) for i in range(len(scores)))
    held: set[int] = set()
    digests = {i: hashlib.sha256(repr(sorted(marks[i])).encode()).digest() for i in sizes}
    for group in sorted(sizes, key=digests.__getitem__):
        if sum(sizes[g] for g in held) + sizes[group] <= round(share * len(scores)):
            held.add(group)
    return (
        [score for i, score in enumerate(scores) if root(i) not in held],
        [score for i, score in enumerate(scores) if root(i) in held],
    )
