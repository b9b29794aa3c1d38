"""Telling a pianist's left hand from the melody, and what it says of the harmony."""

import math
from collections import deque
from collections.abc import Container
from itertools import combinations
from typing import NamedTuple

from ...music.theory.chords import mask_of
from ..values import Support

_STILL_PLAYING = 4.0  # seconds since its last note, for which a hand is taken to be there
_OVERLAP = 0.12  # seconds for which two keys can both be down in a legato line
_LOW = 60  # a left hand shows itself by a note under this
_APART = 8  # and at least so many semitones under the melody, since closer notes are the right hand's
_STEP = 3  # semitones under the melody within which a note always carries the melody on
_KEY_DOWN = 4  # semitones in the left hand's favour while the melody's key is still down
_REMEMBERED = 12
_SEVENTHS = ((0, 4, 7, 10), (0, 3, 7, 10), (0, 3, 6, 10), (0, 3, 6, 9))
_CHORDS = [[root + tone for tone in tones] for root in range(12) for tones in _SEVENTHS]
_WITHIN_A_CHORD = {mask_of(tones) for chord in _CHORDS for size in range(1, 5) for tones in combinations(chord, size)}


class _Note(NamedTuple):
    time: float
    pitch: int
    step: int
    is_left: bool = False


class Hands:
    def __init__(self) -> None:
        self._under: deque[_Note] = deque(maxlen=_REMEMBERED)  # all that was played under the melody
        self._left: deque[int] = deque(maxlen=6)  # the left hand's own last pitches
        self._left_time = -math.inf
        self._melody = _Note(-math.inf, 0, 0)

    def are_both_playing(self, now: float) -> bool:
        return now - self._left_time < _STILL_PLAYING

    def is_left(self, time: float, pitch: int, down: Container[int]) -> bool:
        """Of a key that has just been struck. `down` has the pitches of those that were down already."""
        melody = self._melody
        is_down = melody.pitch in down
        below = melody.pitch - pitch
        if below < _STEP or not (is_down or time - melody.time < _STILL_PLAYING):
            return False
        if self.are_both_playing(time):
            return pitch - max(self._left) - _KEY_DOWN * is_down < below and pitch < max(self._left) + 12
        return is_down and below > 12 and pitch < _LOW

    def melody(self, time: float, pitch: int, step: int, *, together: bool) -> None:
        """If it was struck `together` with the last, that one was only a note of a chord."""
        before = self._melody
        self._melody = _Note(time, pitch, step)
        if together and before.pitch < pitch:
            self.under(before.time, before.pitch, step)

    def under(self, time: float, pitch: int, step: int, *, left: bool = False) -> None:
        """A note that is not the melody, and may be known to be the `left` hand's."""
        below = self._melody.pitch - pitch
        left = left or (pitch < _LOW and below >= _APART)
        if left or below >= _STEP:  # anything closer is a grace note
            self._under.append(_Note(time, pitch, step, left))
        if left:
            if not self.are_both_playing(time):
                self._left.clear()
            self._left.append(pitch)
            self._left_time = time

    def support(self, since: int, now: float, down: Container[int]) -> Support | None:
        """The newest notes that make one chord, of those struck `since` a step or still `down`."""
        if not self._under:
            return None
        newest = self._under[-1]
        settled = newest.step < since or now - newest.time > _OVERLAP
        # A broken chord is remembered, but the right hand's lower notes count only while they are down.
        recent = (n for n in self._under if n.is_left or n.pitch in down)
        notes = [n for n in recent if n.step >= since or (settled and n.pitch in down)]
        pitches: list[int] = []
        for note in reversed(notes):
            if note.step != newest.step and mask_of([*pitches, note.pitch]) not in _WITHIN_A_CHORD:
                break
            pitches.append(note.pitch)
        if not pitches or (newest.step < since and len({pitch % 12 for pitch in pitches}) == 1):
            return None  # a drone says nothing once it has been struck
        if len(pitches) == 1 and not notes[-1].is_left:
            return None  # it may be only a quick note of the tune
        return Support(tuple(sorted(set(pitches))))
