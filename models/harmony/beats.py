"""A melody as the chord layer hears it: a beat at a time, each with its position in the bar."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...music import STEPS, Metre, Score
from ...music.score import TINY

ON_THE_BEAT = 0.1  # of a beat: a note that is struck this soon is on it
_SLACK = 0.02  # of a beat: a note that is this early, or hangs over this far, is taken as exact


class Tone(NamedTuple):
    pitch: int
    offset: float  # the share of the beat at which it was struck, from 0 up to 1


class MelodyBeat(NamedTuple):
    metre: Metre
    beat: int  # in the bar, from 0
    held: int | None  # the pitch that sounds on from before, if no note is struck at offset 0
    tones: tuple[Tone, ...]
    evidence: np.ndarray | None = None  # log weights over `TRIADS`, from anything but the melody


class Position(IntEnum):
    """The input of the chord level. Every metre is heard as bars of two, three or four."""

    ONE_OF_TWO = 0
    TWO_OF_TWO = 1
    ONE_OF_THREE = 2
    TWO_OF_THREE = 3
    THREE_OF_THREE = 4
    ONE_OF_FOUR = 5
    TWO_OF_FOUR = 6
    THREE_OF_FOUR = 7
    FOUR_OF_FOUR = 8


POSITIONS = len(Position)
DOWNBEAT, MIDDLE, WEAK = range(3)
STRESS = (DOWNBEAT, MIDDLE, DOWNBEAT, WEAK, WEAK, DOWNBEAT, WEAK, MIDDLE, WEAK)  # by position
_BARS = {1: (0,), 2: (0, 1), 3: (2, 3, 4), 4: (5, 6, 7, 8), 5: (2, 3, 4, 7, 8), 6: (2, 3, 4, 7, 3, 4)}
_THREE_MINIMS = (2, 6, 3, 6, 4, 8)


@lru_cache(64)
def positions_of(metre: Metre) -> tuple[int, ...]:
    if metre.beats == 6 and metre.count == 3:
        return _THREE_MINIMS
    if metre.beats in _BARS:
        return _BARS[metre.beats]
    group = (7, 3, 4) if metre.beats % 3 == 0 else (7, 6, 4, 8)
    return (Position.ONE_OF_FOUR, *(group[beat % len(group)] for beat in range(1, metre.beats)))


def position_of(metre: Metre, beat: int) -> int:
    positions = positions_of(metre)
    return positions[beat % len(positions)]


def starts_bar(metre: Metre, beat: int, before: int) -> bool:
    """Whether a bar line lies between two beats that follow each other, though some may have been skipped."""
    return beat == 0 or 2 * (before - beat) >= metre.beats


def beats_of(score: Score) -> list[tuple[float, MelodyBeat]]:
    """Each beat's time in crotchets and its melody, from the beat that holds the first note."""
    notes = score.melody
    found: list[tuple[float, MelodyBeat]] = []
    coming = 0  # the first note that no beat has taken yet
    for start, end, metre in score.bars():
        length = metre.beat / STEPS
        slack = _SLACK * length
        for beat in range(metre.beats):
            time = start + beat * length
            if time >= end - TINY:
                break
            first = coming
            while coming < len(notes) and notes[coming].start < min(time + length, end) - slack:
                coming += 1
            offsets = [(note.start - time) / length for note in notes[first:coming]]
            tones = tuple(
                Tone(note.pitch, at if at > _SLACK else 0.0) for note, at in zip(notes[first:coming], offsets)
            )
            struck = bool(tones) and tones[0].offset == 0
            sounds_on = first > 0 and not struck and notes[first - 1].end > time + slack
            if coming:
                found.append((time, MelodyBeat(metre, beat, notes[first - 1].pitch if sounds_on else None, tones)))
    return found
