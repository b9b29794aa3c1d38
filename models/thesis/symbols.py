"""The thesis's symbols: beat numbers, pitch names in C, held notes, brackets and an end mark."""

from collections.abc import Sequence

import numpy as np

from ...music import REST, VOICES, Grid, Key, Score
from ...music.grid import step_of
from ...music.theory.key import pitch_name
from ..network import Layer
from ..voices.cues import phrases_of

OPEN, CLOSE, END = MARKS = range(3)
_SPELLINGS = range(-8, 13)  # F flat to B sharp
_NAMES = [*(pitch_name(s) for s in _SPELLINGS), "P"]  # P is a rest
PITCH_SYMBOLS = ["(", ")", "#", *_NAMES, *(f"[{name}]" for name in _NAMES)]
BEAT_SYMBOLS = ["(", ")", "#", *(str(n) for n in range(1, 9))]
FIRST_HELD = len(MARKS) + len(_NAMES)
NO_DEGREE = 12  # of a rest or a mark
# The pitch class of each pitch symbol.
DEGREE = np.array([NO_DEGREE] * len(MARKS) + [*(s * 7 % 12 for s in _SPELLINGS), NO_DEGREE] * 2)

_TURN = 5  # a passing note lies within this many semitones of the note on the beat
# (ornaments, 3): semitones from the note on the beat, for each sixteenth after it.
ORNAMENTS = np.array(list(np.ndindex(3 * (2 * _TURN + 1,)))) - _TURN
PLAIN = len(ORNAMENTS) // 2


def alphabet(part: str) -> list[str]:
    return BEAT_SYMBOLS if part == "metre" else PITCH_SYMBOLS


def beat_symbol(place: int, rate: int) -> int:
    """The symbol for a step of the bar."""
    return len(MARKS) + place // rate % 8


def pitch_symbol(pitch: int, struck: bool, key: Key, spelling: int | None = None) -> int:
    """The symbol for a pitch or REST, named as if the key were on C."""
    if pitch == REST:
        name = len(_NAMES) - 1
    else:
        relative = (key.spell(pitch) if spelling is None else spelling) - key.spelling
        name = (relative if relative in _SPELLINGS else (relative + 5) % 12 - 5) - _SPELLINGS[0]
    return name + (len(MARKS) if struck else FIRST_HELD)


def bracketed(symbols: Sequence[int], lengths: Sequence[int]) -> np.ndarray:
    """One symbol for each sample, with the marks put round phrases of these lengths."""
    out = []
    at = 0
    for length in filter(None, lengths):
        out += [OPEN, *symbols[at : at + length], CLOSE]
        at += length
    return np.array([*out, END])


def interleaved(lines: Sequence[np.ndarray]) -> np.ndarray:
    """Several lines as one, with each mark once."""
    table = np.stack(lines, axis=1)
    return table[(table >= len(MARKS)) | (np.arange(len(lines)) == 0)]


class Sampled:
    """A score's parts as sequences of symbols, at one rate."""

    def __init__(self, score: Score, rate: int) -> None:
        grid = self.grid = Grid.of(score)
        self.key = score.key
        self.rows = np.flatnonzero(grid.place % rate == 0)
        ends = [phrase.end for phrase in phrases_of(score, grid)]
        lengths = np.diff(np.searchsorted(self.rows, [0, *ends])).tolist()
        beats = [beat_symbol(place, rate) for place in grid.place[self.rows].tolist()]
        self.parts = {"metre": bracketed(beats, lengths)}
        for name, line in score.voices.items():
            voice = VOICES.index(name)
            starts = [step_of(note.start) - grid.first for note in line]
            sounding = np.searchsorted(starts, self.rows, "right") - 1
            spelt = np.array([note.spelling for note in line])[sounding]
            pitch = grid.pitch[self.rows, voice]
            struck = grid.onset[self.rows, voice] | (np.diff(pitch, prepend=REST - 1) != 0)
            samples = zip(pitch.tolist(), struck.tolist(), spelt.tolist())
            symbols = [pitch_symbol(p, s, score.key, spelling) for p, s, spelling in samples]
            self.parts[name] = bracketed(symbols, lengths)

    def sequences(self, layer: Layer) -> tuple[np.ndarray, np.ndarray] | None:
        """What a layer would play and hear; None if the score lacks one of its voices."""
        if not {*layer.plays, *layer.hears} <= self.parts.keys():
            return None
        if layer.table == "passing":
            return self._ornaments(VOICES.index(layer.plays[0]))
        outputs = interleaved([self.parts[part] for part in layer.plays])
        if not layer.hears:
            return outputs, np.zeros_like(outputs)
        return outputs, interleaved([self.parts[part] for part in layer.hears])

    def _ornaments(self, voice: int) -> tuple[np.ndarray, np.ndarray] | None:
        rows = self.rows[self.rows + 4 < len(self.grid)]
        beat = self.grid.pitch[rows[:, None] + np.arange(5), voice].astype(int)
        turn = beat[:, 1:4] - beat[:, :1]
        usable = (beat != REST).all(axis=1) & (np.abs(turn) <= _TURN).all(axis=1)
        if not usable.any():
            return None
        outputs = np.ravel_multi_index(tuple(turn[usable].T + _TURN), 3 * (2 * _TURN + 1,))
        return np.asarray(outputs), between(beat[usable, 0], beat[usable, 4], self.key)


def between(pitch: np.ndarray, following: np.ndarray, key: Key) -> np.ndarray:
    """The passing layer's input: the two beats that a passing note would join."""
    return (pitch - key.tonic) % 12 * 12 + (following - key.tonic) % 12
