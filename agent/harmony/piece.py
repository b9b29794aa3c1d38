"""Planned music, before any texture has given it notes. Times are crotchets, as in a score."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from ...models.voices import cues
from ...models.voices.cues import Cadence
from ...music import STEPS, Chord, Metre, Score
from ...music.grid import step_of
from ...music.score import in_force

LEGATO = 2  # sixteenths of silence in a given voice that are only articulation


class Phrase(NamedTuple):
    start: float
    arrival: float  # of the cadence chord
    end: float
    cadence: Cadence | None = None
    final: bool = False
    daring: float = 1.0  # how high novelty must be for the novelty layers to lead it


class Passage(NamedTuple):
    """What lasted `length` from `first` comes `again`."""

    first: float
    again: float
    length: float


class Scene(NamedTuple):
    """How a piece is played."""

    texture: str = ""  # by default the one that is set
    tune: int | None = None  # the voice that has a tune over the texture's backing
    loudness: tuple[float, float] = (0.0, 0.0)  # velocity to add, at its start and at its end
    density: float = 0.0  # to add
    register: int = 0  # -1 is low and 1 high
    silence: float = 0.0  # seconds before it, at the least
    pedal: bool = False  # whether the bass stays on the tonic
    is_section: bool = False  # of the long form
    is_theme: bool = False  # whether its tune is to come back


@dataclass(frozen=True)
class Piece:
    score: Score  # its keys, metres and chords, and any voices that are given
    start: float
    phrases: tuple[Phrase, ...]
    opening: Chord | None = None  # a first chord that names the key
    returns: tuple[Passage, ...] = ()  # of the melody, newly harmonised
    repeats: tuple[Passage, ...] = ()  # of every voice
    silent: tuple[int, ...] = ()  # voices that belong to a player, and are only imagined
    rests: tuple[tuple[float, tuple[int, ...]], ...] = ()  # the voices that rest, from each time until the next
    closing: bool = False  # whether it is only a way to the last cadence
    teaches_novelty: bool = True  # whether the novelty layers listen to it
    scene: Scene = Scene()
    implied: tuple[tuple[float, Chord | None], ...] = ()  # its tune's chords, where a drone or a pedal hides them

    @property
    def end(self) -> float:
        return self.phrases[-1].end

    def bar_at(self, time: float) -> tuple[Metre, float]:
        """The metre, and the place in the bar."""
        since, metre = in_force(self._metres, time, (0.0, self.score.metre))
        return metre, (time - since) % metre.crotchets

    def phrase_at(self, time: float) -> Phrase:
        return in_force(self._phrases, time, self.phrases[0])

    def loudness_at(self, time: float) -> float:
        first, last = self.scene.loudness
        return first + (last - first) * (time - self.start) / (self.end - self.start)

    def resting_at(self, time: float) -> tuple[int, ...]:
        return in_force(self.rests, time, ())

    def chord_at(self, time: float) -> Chord | None:
        return in_force(self.score.chords, time, None)

    def chord_after(self, time: float) -> tuple[Chord, float] | None:
        """The next chord that is planned, and the beats until then. With free harmony, that is a near cadence."""
        metre, _ = self.bar_at(time)
        phrase = self.phrase_at(time)
        passed = bisect_right(self.score.chords, time, key=itemgetter(0))
        if passed < len(self.score.chords):
            at, chord = self.score.chords[passed]
        elif not self.score.chords and phrase.cadence and 0 < phrase.arrival - time <= metre.crotchets:
            at = phrase.arrival
            chord = phrase.cadence.chord
        else:
            return None
        return (chord, (at - time) * STEPS / metre.beat) if chord else None

    @cached_property
    def _metres(self) -> list[tuple[float, tuple[float, Metre]]]:
        return [(on_grid(at), (on_grid(at), metre)) for at, metre in self.score.metre_changes]

    @cached_property
    def _phrases(self) -> list[tuple[float, Phrase]]:
        return [(phrase.start, phrase) for phrase in self.phrases]


def on_grid(time: float) -> float:
    """The nearest time at which the pulse takes a step."""
    return step_of(time) / STEPS


def timed(phrases: Iterable[cues.Phrase], start: float) -> tuple[Phrase, ...]:
    """From the phrase layers, which count sixteenths from a piece's first note."""
    return tuple(
        Phrase(start + p.start / STEPS, start + p.arrival / STEPS, start + p.end / STEPS, p.cadence, p.final)
        for p in phrases
    )
