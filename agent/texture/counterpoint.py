"""The pitches of one of only two lines, where no third voice hides a clash or fills a bare interval."""

from collections.abc import Iterable
from typing import NamedTuple

from ...music import Chord
from ...music.score import BASS, SOPRANO
from .backing import Situation
from .lines import Line, onward
from .melody import Melody
from .pace import Pace

# Costs, in nats at temperature 1. By the semitones from the lower line to the upper, less any octaves:
_INTERVAL = (1.2, 14.0, 10.0, 0.0, 0.0, 3.5, 10.0, 0.5, 0.0, 0.0, 10.0, 14.0)
_DISCORD = 10.0  # at the least. A fourth is not sought, but may be held through
_PASSING = 0.2  # of an interval's cost, where it is not exposed
_PERFECT = (0, 7)
_PARALLEL = 12.0
_HIDDEN = 1.0  # for reaching a fifth or an octave with both lines going the same way
_SIMILAR = 0.35  # for that anywhere else
_FOREIGN = 6.0  # for a note that is neither in the key nor one that the player has used
_UNHEARD = 1.0  # for one that is in the key, which may be only a guess
_CROSS_RELATION = 3.0  # and more, if the player has used that degree's other form
_NOT_THE_BASS = 1.0  # for the lower line, on a new chord
_RESTLESS = 4.0  # for a note outside the chord, where the line should hold
_WANDERING = 1.0  # for leaving a scale, where the line is heard alone
_CROSSING = 1.0  # a semitone, for an upper line that goes under the player


class Pair(NamedTuple):
    """Two pitches that sound together."""

    theirs: int
    own: int

    @property
    def interval(self) -> int:
        return abs(self.theirs - self.own) % 12

    def cost(self, earlier: Iterable[Pair], *, is_exposed: bool) -> float:
        """It is heard as following each of the `earlier` ones."""
        cost = _INTERVAL[self.interval] * (1 if is_exposed else _PASSING)
        return cost + max(map(self._motion, earlier), default=0.0)

    def _motion(self, before: Pair) -> float:
        way = (self.theirs - before.theirs) * (self.own - before.own)
        if self.interval not in _PERFECT:
            return _SIMILAR * (way > 0)
        return _PARALLEL if way and self.interval == before.interval else _HIDDEN * (way > 0)


class Counterpoint:
    """One phrase of a `voice`, against the melody."""

    def __init__(self, melody: Melody, voice: int) -> None:
        self._melody = melody
        self.voice = voice
        self.line = Line()
        self.chord: Chord | None = None  # under its last note
        self._last: Pair | None = None  # at the last note of either line
        self._on_beat: Pair | None = None

    def go_to(self, pitch: int, now: Situation) -> None:
        self.line = self.line.to(pitch, now)
        self.chord = now.chord

    def mark(self, now: Situation) -> None:
        """One line or the other has moved."""
        self._last = self._pair(self.line.pitch, now)
        if not now.moment.offset:
            self._on_beat = self._last

    def is_discord(self, pitch: int, now: Situation) -> bool:
        pair = self._pair(pitch, now)
        return pair is not None and _INTERVAL[pair.interval] >= _DISCORD

    def costs(self, now: Situation, pace: Pace, span: tuple[int, int]) -> dict[int, float]:
        """Of each pitch that it might go on to."""
        is_new_bass = self.voice == BASS and now.chord != self.chord
        foreign = self._foreignness(now)
        return {
            pitch: cost
            + foreign[pitch % 12]
            + self.against(pitch, now, is_exposed=pace.is_strong or pace.is_new)
            + _NOT_THE_BASS * (is_new_bass and pitch % 12 != now.chord.bass)
            + _RESTLESS * (pace.is_running and not now.chord.has(pitch))
            + _WANDERING * (pace.is_holding and not self._runs_on(pitch))
            for pitch, cost in onward(self.line, now, span, now.against[1:], may_pass=True).items()
        }

    def against(self, pitch: int, now: Situation, *, is_exposed: bool) -> float:
        """What a pitch costs for how it meets the melody."""
        pair = self._pair(pitch, now)
        if pair is None:
            return 0.0
        earlier = filter(None, (self._last, None if now.moment.offset else self._on_beat))
        crossing = _CROSSING * max(pair.theirs - pitch + 1, 0) * (self.voice == SOPRANO)
        return pair.cost(earlier, is_exposed=is_exposed) + crossing

    def _runs_on(self, pitch: int) -> bool:
        """By a step, and not back along the last one."""
        move = pitch - (self.line.pitch or pitch)
        return 0 < abs(move) <= 2 and (move * self.line.move >= 0 or abs(self.line.move) > 2)

    def _foreignness(self, now: Situation) -> list[float]:
        """For each pitch class."""
        used = {note.pitch % 12 for note in self._melody.notes}
        scale = now.key.scale
        strays = used.difference(scale)
        costs = [_FOREIGN] * 12
        for pitch in scale:
            costs[pitch] = _UNHEARD + _CROSS_RELATION * bool(strays & {(pitch + 1) % 12, (pitch - 1) % 12})
        return [0.0 if pitch in used else cost for pitch, cost in enumerate(costs)]

    def _pair(self, pitch: int | None, now: Situation) -> Pair | None:
        notes = self._melody.notes
        return Pair(notes[-1].pitch, pitch) if now.against and notes and pitch is not None else None
