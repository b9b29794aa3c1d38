"""A song as it is played from: its bars, chords and tune, ready to be looked up at any step."""

from array import array
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from ...models.following import Course, Track
from ...music import STEPS, Chord, Key, Metre, RipienoError
from ...music.score import TINY, in_force

_PLAYED = 0.05  # crotchets by which a note that was recorded may miss its step


class Bar(NamedTuple):
    start: int
    number: int  # as printed
    metre: Metre


@dataclass(frozen=True, eq=False)
class Song:
    """Times are steps from the first bar line, unless they are called positions, which are crotchets.

    It goes round: after `end` comes `start` again, at the same place in the bar.
    """

    name: str
    start: int
    end: int
    last: int  # of the chord that it ends on
    bars: tuple[Bar, ...]
    keys: tuple[tuple[int, Key], ...]  # empty if there is none but what the chords suggest
    tempos: tuple[tuple[float, float], ...]  # by position
    changes: array[int]  # of chord
    chords: tuple[Chord | None, ...]  # from each of those; None is silence
    tracks: tuple[Track, ...]  # the tune, and then all the parts if there are more. A chart has none
    releases: array[float]  # the position at which each note of the tune ends
    phrase_ends: array[int]
    fermatas: tuple[tuple[float, float], ...]  # positions: each held note's, and its end
    repeats: tuple[tuple[float, float], ...]  # positions: where a passage starts, and where it starts again
    swing: float
    idioms: tuple[str, ...]  # a sample of those that the chord layer hears in it

    @property
    def tune(self) -> Track | None:
        return self.tracks[0] if self.tracks else None

    @property
    def tempo(self) -> float:
        return self.tempos[0][1]

    def course(self) -> Course:
        span = (self.start / STEPS, self.end / STEPS)
        return Course(self.tracks, span, self.bars[0].metre.crotchets, self.tempos, self.fermatas, self.repeats)

    def bar_index(self, step: int) -> int:
        return max(bisect_right(self.bars, step, key=lambda bar: bar.start) - 1, 0)

    def bar_at(self, step: int) -> Bar:
        return self.bars[self.bar_index(step)]

    def key_at(self, step: int) -> Key | None:
        return in_force(self.keys, step, self.keys[0][1]) if self.keys else None

    def chord_at(self, step: int) -> Chord | None:
        """An upbeat with no chord of its own has none."""
        passed = bisect_right(self.changes, step)
        return self.chords[passed - 1] if passed else None

    def changes_in(self, start: int, end: int, most: int) -> list[tuple[int, Chord | None]]:
        first = bisect_left(self.changes, start)
        last = min(bisect_left(self.changes, end), first + most)
        return list(zip(self.changes[first:last], self.chords[first:last]))

    def note_at(self, step: int) -> int | None:
        """The index of the tune's last note to have begun. A tuplet's are heard at the nearest step."""
        if self.tracks and (index := self.onset_at(0, step)) is not None:
            return index
        passed = bisect_left(self.tracks[0].positions, (step + 0.5) / STEPS - TINY) if self.tracks else 0
        return passed - 1 if passed else None

    def step_for(self, track: int, index: int) -> float:
        """An onset's, which is not whole in a tuplet. An off-beat that is written swung has the quaver's."""
        positions = self.tracks[track].positions
        beat, phase = divmod(positions[index], 1)
        is_off_beat = self.swing and abs(phase - 0.5 - self.swing / STEPS) < _PLAYED
        if is_off_beat and not (index and positions[index - 1] > beat + 0.5 - _PLAYED):
            return (beat + 0.5) * STEPS
        step = positions[index] * STEPS
        return round(step) if abs(step - round(step)) < _PLAYED * STEPS else step

    def onset_at(self, track: int, step: int) -> int | None:
        """The index of the one that falls with a step."""
        first = self.tracks[track].index_at(step / STEPS - _PLAYED)
        return first if first < len(self.tracks[track]) and self.step_for(track, first) == step else None

    def span_of(self, first: int, last: int, since: int = 0) -> tuple[int, int]:
        """Some bars by their printed numbers: the first time that they are played `since` a step, or else at all."""
        numbers = [bar.number for bar in self.bars]
        for number in (first, last):
            if number not in numbers:
                raise RipienoError(f"there is no bar {number}: the song has bars {min(numbers)} to {max(numbers)}")
        passed = self.bar_index(since)
        opening = numbers.index(first, passed if first in numbers[passed:] else 0)
        closing = numbers.index(last, opening) if last in numbers[opening:] else len(numbers) - 1
        # A passage that runs into a second ending takes the pass that leads there.
        opening = closing - numbers[closing::-1].index(first)
        end = self.bars[closing + 1].start if closing + 1 < len(numbers) else self.end
        return max(self.bars[opening].start, self.start), min(end, self.end)
