"""Reading chords from written parts, which may be block chords, broken ones, or lines with passing notes."""

from collections.abc import Sequence

import numpy as np

from ..grid import step_of
from ..score import TINY, Note, Score, in_force
from ..theory.chords import Chord
from ..theory.metre import STEPS

# Every cost is in crotchets of one voice's sound that lie outside the chord.
_RARITY = {"": 0.0, "m": 0.0, "7": 0.05, "dim": 0.15, "m7": 0.22, "m7b5": 0.22, "dim7": 0.22, "aug": 0.4}  # a crotchet
_CHANGE = {4: 0.15, 3: 0.3, 2: 0.45, 1: 1.0}  # by the weight of its place in the bar
_UNHEARD = (0.25, 0.25, 0.05, 0.3)  # a crotchet of a chord's root, third, fifth and seventh, if they are not near
_INVERTED = 0.1  # a crotchet of another note than the root in the bass
_UNEXPECTED = 0.12  # and of another triad than the one that was suggested
_BASS = 1.5  # voices that it counts for
_NEAR = 2  # slots on either side, within which a broken chord's notes are heard together
_SLOT = 0.5  # crotchets
_CHORDS = [Chord.on(root, quality) for quality in _RARITY for root in range(12)]


def read_chords(
    score: Score, notes: Sequence[Note], suggested: Sequence[tuple[float, Chord]]
) -> list[tuple[float, Chord]]:
    """Each change. The `suggested` chords settle what the notes leave open."""
    starts, weights = _slots(score)
    chroma, lowest = _sounding(notes, starts)
    members = np.array([[chord.has(pitch) for pitch in range(12)] for chord in _CHORDS])
    costs = chroma @ ~members.T + _SLOT * np.array([_RARITY[chord.quality or ""] for chord in _CHORDS])
    near = np.lib.stride_tricks.sliding_window_view(np.pad(chroma, ((_NEAR, _NEAR), (0, 0))), 2 * _NEAR + 1, axis=0)
    costs += _SLOT * (near.sum(axis=2) == 0) @ np.array([_needs(chord) for chord in _CHORDS]).T
    roots = np.array([chord.root for chord in _CHORDS])
    costs += _SLOT * _INVERTED * (lowest[:, None] % 12 != roots)
    masks = np.array([chord.mask for chord in _CHORDS])
    hints = np.array([in_force(suggested, start, suggested[0][1]).mask for start in starts])
    costs += _SLOT * _UNEXPECTED * (hints[:, None] & ~masks != 0)
    found: list[tuple[float, Chord]] = []
    for start, weight, bass, n in zip(starts, weights, lowest.tolist(), _cheapest(costs, weights)):
        chord = _CHORDS[n]
        chord = Chord.on(chord.root, chord.quality or "", bass) if bass >= 0 and chord.has(bass) else chord
        # A waltz's after-beats have no bass of their own, so only a strong beat turns a chord over.
        if not found or found[-1][1].mask != chord.mask or (weight > 2 and found[-1][1] != chord):
            found.append((max(start, score.start), chord))
    return found


def _slots(score: Score) -> tuple[list[float], list[int]]:
    """The start of each quaver that has music, and the weight of its place."""
    slots = [
        (float(at), max(metre.weight(step_of(at - start)), 1))
        for start, end, metre in score.bars()
        for at in np.arange(start, end - TINY, _SLOT)
        if score.start - _SLOT + TINY < at < score.end - TINY
    ]
    return [at for at, _ in slots], [weight for _, weight in slots]


def _sounding(notes: Sequence[Note], starts: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """(slots, 12): the crotchets for which each pitch class sounds. And each slot's lowest pitch, or -1."""
    edges = np.array([*starts, starts[-1] + _SLOT])
    chroma = np.zeros((len(starts), 12))
    lowest = np.full(len(starts), 128)
    firsts = np.searchsorted(edges, [note.start + 0.5 / STEPS for note in notes]) - 1
    lasts = np.searchsorted(edges, [note.end - TINY for note in notes])
    for note, first, last in zip(notes, firsts.clip(0).tolist(), lasts.clip(0, len(starts)).tolist()):
        chroma[first:last, note.pitch % 12] += np.diff(edges[first : last + 1].clip(note.start, note.end))
        lowest[first:last] = np.minimum(lowest[first:last], note.pitch)
    has_notes = lowest < 128
    chroma[has_notes, lowest[has_notes] % 12] += (_BASS - 1) * _SLOT
    return chroma, np.where(has_notes, lowest, -1)


def _needs(chord: Chord) -> np.ndarray:
    needs = np.zeros(12)
    above = [(chord.root + step) % 12 for step in range(12) if chord.has(chord.root + step)]
    needs[above] = _UNHEARD[: len(above)]
    return needs


def _cheapest(costs: np.ndarray, weights: list[int]) -> list[int]:
    """Viterbi, where a change to any chord costs the same."""
    totals = costs.copy()
    for n in range(1, len(costs)):
        totals[n] += np.minimum(totals[n - 1], totals[n - 1].min() + _CHANGE[weights[n]])
    path = [int(totals[-1].argmin())]
    for n in reversed(range(1, len(costs))):
        best = int(totals[n - 1].argmin())
        stays = totals[n - 1, path[-1]] <= totals[n - 1, best] + _CHANGE[weights[n]]
        path.append(path[-1] if stays else best)
    return path[::-1]
