"""Measures that catch faults in four-part writing and in a single line. See docs/measures.md."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from ..grid import REST, Grid
from ..theory.chords import IS_CHORD, masks_of

_COPY = 8  # chords in a row that make a copy
_MOTIF = 5  # intervals


def _parallels(pitch: np.ndarray) -> int:
    move = np.diff(pitch, axis=0)
    sounding = (pitch[1:] != REST) & (pitch[:-1] != REST)
    return sum(
        int(
            np.sum(
                sounding[:, a]
                & sounding[:, b]
                & (move[:, a] == move[:, b])
                & (move[:, a] != 0)
                & np.isin((pitch[1:, a] - pitch[1:, b]) % 12, (0, 7))
            )
        )
        for a, b in combinations(range(4), 2)
    )


def _ends_with_cadence(bass: np.ndarray) -> bool:
    moves = np.diff(bass[bass != REST])
    moves = moves[moves != 0]
    return len(moves) > 0 and int(moves[-1]) in (-7, 5)


def _passages(grid: Grid) -> Iterator[bytes]:
    """Every run of eight chords, moved to a common key."""
    chords = grid.pitch[grid.beats].astype(np.int16)
    chords = chords[np.diff(chords, axis=0, prepend=REST).any(axis=1)]
    for i in range(len(chords) - _COPY + 1):
        yield (chords[i : i + _COPY] - chords[i, 3]).tobytes()


def four_part(grids: Sequence[Grid], training: Iterable[Grid] = ()) -> dict[str, float]:
    """The seven measures over some pieces. `copied` counts passages that are also in `training`."""
    known = {passage for grid in training for passage in _passages(grid)}
    rows = []
    for grid in grids:
        beats = grid.beats
        chords = grid.pitch[beats]
        heard = (chords != REST).any(axis=1)
        chords = chords[heard]
        count = max(int(heard.sum()), 1)
        masks = masks_of(chords)
        crossed = ((np.diff(chords, axis=1) > 0) & (chords[:, :-1] != REST)).any(axis=1)
        changes = (np.diff(grid.pitch, axis=0, prepend=REST) != 0) & (grid.pitch != REST)
        changes[beats] = False
        moving = np.logical_or.reduceat(changes[:, 1:], beats) if len(beats) else changes[:0, 1:]
        windows = [masks[i : i + 24] for i in range(0, max(len(masks) - 23, 1), 24)]
        rows.append(
            (
                count,
                IS_CHORD[masks].sum(),
                _parallels(grid.pitch),
                crossed.sum(),
                moving.sum() / 3,
                _ends_with_cadence(grid.pitch[:, 3]),
                np.mean([len(set(w.tolist())) for w in windows]),
                not known.isdisjoint(_passages(grid)),
            )
        )
    totals = np.sum(rows, axis=0).tolist()
    beats, chords, parallels, crossings, motion, cadences, variety, copied = totals
    return {
        "chords": 100 * chords / beats,
        "parallels": 100 * parallels / beats,
        "crossings": 100 * crossings / beats,
        "cadences": 100 * cadences / len(rows),
        "motion": 100 * motion / beats,
        "variety": variety / len(rows),
        "copied": 100 * copied / len(rows),
    }


def motifs(pitches: Sequence[int], length: int = _MOTIF) -> list[tuple[int, ...]]:
    """Every run of `length` intervals."""
    intervals = [b - a for a, b in zip(pitches, pitches[1:])]
    return [tuple(intervals[i : i + length]) for i in range(len(intervals) - length + 1)]


def one_line(pitches: Sequence[int]) -> dict[str, float]:
    """Leap, loop, returns and fresh, over a line's first 2,000 notes."""
    line = [int(p) for p in pitches if p != REST][:2000]
    loop = min(len(line), 1)
    for period in range(1, 5):
        run = 0
        for a, b in zip(line, line[period:]):
            run = run + 1 if a == b else 0
            if run:
                loop = max(loop, run + period)
    heard: dict[tuple[int, ...], int] = {}
    returns = 0
    found = motifs(line)
    for i, motif in enumerate(found):
        returns += motif in heard and 32 <= i - heard[motif] <= 256
        heard[motif] = i
    return {
        "leap": float(np.abs(np.diff(line)).sum()) / max(len(line) - 1, 1),
        "loop": loop,
        "returns": 100 * returns / max(len(found), 1),
        "fresh": 100 * len(heard) / max(len(found), 1),
    }
