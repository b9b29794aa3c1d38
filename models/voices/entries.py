"""Imitation: whether a corpus's voices enter on the motif that opened the piece, and making ours do so."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...music import Key, Note, Score
from .cues import AHEAD, FREE, Cue, ahead_of
from .memory import HELD, STRUCK, held, pitch_of

Tokens = tuple[int, ...]

MOTIF_STEPS = 32
IMITATIVE = 0.3  # the share of pieces that must open in imitation, for a style to do so
_HEAD = 4  # intervals by which a motif is known again
_LATER = 1.0  # crotchets after the first voice, for another to be an entry
_FREE_CLOSE = 8  # steps before a cadence, which the voices need for themselves
_LONG_REST = 12  # steps. After a shorter rest a voice only goes on
_SHORTEST_MOTIF = 16  # steps; less would not be known again
_ANSWERS = [degrees for degrees in range(-21, 22) if degrees % 7 in (0, 3, 4)]  # at the octave, fourth or fifth
_CONCORDS = (0, 3, 4, 7, 8, 9)
# What an answer costs, beside each semitone between its mean pitch and the middle of the voice's range.
_OUT_OF_RANGE = 4.0  # for each semitone
_DISCORD = 3.0  # for each voice that its first note clashes with
_CROSSING = 3.0  # and for each that it starts on the wrong side of


def _head(line: Sequence[Note]) -> np.ndarray:
    """Its first intervals, without repeated notes, which follow the words."""
    moves = (after.pitch - before.pitch for before, after in pairwise(line[: 4 * _HEAD]))
    return np.array([move for move in moves if move][:_HEAD])


def opens_in_imitation(score: Score) -> bool:
    """Whether a voice enters with the intervals of an earlier one. An answer may change each by a semitone."""
    heads = [(line[0].start, head) for line in score.voices.values() if len(head := _head(line)) == _HEAD]
    return any(
        later - start >= _LATER and (np.abs(answer - motif) <= 1).all()
        for start, motif in heads
        for later, answer in heads
    )


class _Entry(NamedTuple):
    voice: int
    start: int
    end: int


class Entries:
    """Gives each voice that enters in a piece the motif with which the piece began."""

    def __init__(self, cues: Sequence[Cue]) -> None:
        self._leader = min(set(range(4)) - set(cues[0].resting), default=0)
        self._at = {step: entry for entry in _entries(cues) for step in range(entry.start, entry.end)}
        self._answers: dict[_Entry, int] = {}  # degrees of the scale above the motif

    def cued(self, cue: Cue, played: Sequence[Tokens], ranges: Sequence[tuple[int, int]]) -> Cue:
        """The cue for the next step, with the entering voice given, unless something else has a claim on it."""
        if cue.step < MOTIF_STEPS:
            cue = cue._replace(subject=self._leader)
        entry = self._at.get(cue.step)
        if not entry or not cue.key or cue.chord or cue.given != FREE or cue.step != len(played):
            return cue
        voice = entry.voice
        motif = [tokens[self._leader] for tokens in played[: entry.end - entry.start]]
        if min(motif) < HELD:
            return cue
        if entry not in self._answers:
            others = {v: pitch_of(t) for v, t in enumerate(played[-1]) if v != voice and v not in cue.resting}
            self._answers[entry] = _answer(motif, cue.key, voice, ranges[voice], others)
        coming = motif[cue.step - entry.start :][: AHEAD[-1] + 1]
        line = [token - pitch_of(token) + _moved(pitch_of(token), self._answers[entry], cue.key) for token in coming]
        low, high = ranges[voice]
        is_lost = line[0] < STRUCK and line[0] != held(played[-1][voice])
        if is_lost or not low <= pitch_of(line[0]) <= high:
            return cue
        return cue._replace(given=(*FREE[:voice], line[0], *FREE[voice + 1 :]), lead=voice, ahead=ahead_of(line, 0))


def _entries(cues: Sequence[Cue]) -> Iterator[_Entry]:
    """One at a time, since a motif that was not made for a canon clashes with itself. The highest voice has it."""
    busy_until = 0
    left = dict.fromkeys(cues[0].resting, -_LONG_REST)
    for before, cue in pairwise(cues):
        left |= {voice: cue.step for voice in cue.resting if voice not in before.resting}
        voices = [voice for voice in cue.entering if cue.step - left[voice] >= _LONG_REST]
        if voices and cue.phrase and cue.step >= busy_until:
            end = min(cue.step + MOTIF_STEPS, cue.phrase.arrival - _FREE_CLOSE)
            if end - cue.step >= _SHORTEST_MOTIF:
                busy_until = end
                yield _Entry(min(voices), cue.step, end)


def _moved(pitch: int, degrees: int, key: Key) -> int:
    """Along the key's scale. A note outside it stays so only at the octave."""
    if degrees % 7 == 0:
        return pitch + 12 * degrees // 7
    scale = sorted(pitch_class % 12 for pitch_class in key.scale)
    octave, pitch_class = divmod(pitch, 12)
    octave, degree = divmod(7 * octave + int(np.searchsorted(scale, pitch_class, "right")) - 1 + degrees, 7)
    return 12 * octave + scale[degree]


def _answer(motif: Sequence[int], key: Key, voice: int, span: tuple[int, int], others: dict[int, int]) -> int:
    """The degrees by which to move the motif, for a voice that joins `others`, which are pitches by voice."""
    low, high = span
    pitches = [pitch_of(token) for token in motif if token >= STRUCK] or [pitch_of(motif[0])]

    def cost(degrees: int) -> float:
        line = [_moved(pitch, degrees, key) for pitch in pitches]
        outside = max(low - min(line), 0) + max(max(line) - high, 0)
        clashes = sum(abs(line[0] - pitch) % 12 not in _CONCORDS for pitch in others.values())
        crossed = sum((line[0] - pitch) * (other - voice) < 0 for other, pitch in others.items())
        off_centre = abs(sum(line) / len(line) - (low + high) / 2)
        return off_centre + _OUT_OF_RANGE * outside + _DISCORD * clashes + _CROSSING * crossed

    return min(_ANSWERS, key=cost)
