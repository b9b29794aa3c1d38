"""Scores. Times are in crotchets from the first bar line, so an upbeat follows a rest."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, SupportsFloat

from .theory.chords import Chord
from .theory.key import Key
from .theory.metre import Metre

VOICES = ("soprano", "alto", "tenor", "bass")
SOPRANO = 0
BASS = 3
PIANO = 1  # the General MIDI program that sounds where none is named
TOGETHER = 0.06  # seconds within which played notes are one chord
TINY = 1e-4  # times closer than this are the same time


def in_force[T](marks: Sequence[tuple[SupportsFloat, T]], time: SupportsFloat, before_any: T) -> T:
    """The last of some timed marks, such as keys or chords, that has come by this time."""
    passed = bisect_right(marks, float(time) + TINY, key=lambda mark: float(mark[0]))
    return marks[passed - 1][1] if passed else before_any


class Note(NamedTuple):
    pitch: int
    start: float
    duration: float
    velocity: int = 80
    spelling: int | None = None  # on the line of fifths, where the source gave one

    @property
    def end(self) -> float:
        return self.start + self.duration


class Syllable(NamedTuple):
    start: float
    text: str
    verse: int = 1
    hyphen: bool = False  # whether its word goes on


class Repeat(NamedTuple):
    """The passage that began at `first` begins `again`."""

    first: float
    again: float


@dataclass(frozen=True)
class Score:
    """Up to four voices, named from `VOICES`, each one note at a time."""

    voices: Mapping[str, tuple[Note, ...]]
    key: Key = field(default_factory=Key)
    metre: Metre = field(default_factory=Metre)
    tempo: float = 80.0
    phrase_ends: tuple[float, ...] = ()
    title: str = ""
    metre_changes: tuple[tuple[float, Metre], ...] = ()
    tempo_changes: tuple[tuple[float, float], ...] = ()
    key_changes: tuple[tuple[float, Key], ...] = ()
    chords: tuple[tuple[float, Chord | None], ...] = ()  # each lasts until the next; None is N.C.
    words: tuple[Syllable, ...] = ()
    more_words: str = ""  # verses that are printed after the music
    composer: str = ""
    fermatas: tuple[float, ...] = ()  # the ends of the notes that have one
    repeats: tuple[Repeat, ...] = ()  # the voices hold every pass in full
    programs: Mapping[str, int] = field(default_factory=dict)  # by voice: General MIDI's, from 1 to 128

    @property
    def notes(self) -> list[Note]:
        return [note for line in self.voices.values() for note in line]

    @property
    def start(self) -> float:
        return min((line[0].start for line in self.voices.values() if line), default=0.0)

    @property
    def end(self) -> float:
        return max((line[-1].end for line in self.voices.values() if line), default=0.0)

    @property
    def upbeat(self) -> float:
        """Crotchets from the first note to the next bar line."""
        return -self.start % self.metre.crotchets

    @property
    def melody(self) -> tuple[Note, ...]:
        """The highest voice that has notes."""
        return next((self.voices[v] for v in VOICES if self.voices.get(v)), ())

    def bars(self, end: float | None = None) -> Iterator[tuple[float, float, Metre]]:
        """Each bar's start, end and metre, up to the last note or an `end`. A change of metre starts a bar."""
        spans = [(0.0, self.metre), *self.metre_changes, (float("inf"), self.metre)]
        end = end or self.end
        for (at, metre), (until, _) in zip(spans, spans[1:]):
            while at < min(until, end) - TINY:
                yield at, min(at + metre.crotchets, until), metre
                at += metre.crotchets

    def key_at(self, time: float) -> Key:
        return in_force(self.key_changes, time, self.key)

    def transposed(self, semitones: int) -> Score:
        voices = {
            name: tuple(n._replace(pitch=n.pitch + semitones, spelling=None) for n in line)
            for name, line in self.voices.items()
        }
        return replace(
            self,
            voices=voices,
            key=self.key.transposed(semitones),
            key_changes=tuple((at, key.transposed(semitones)) for at, key in self.key_changes),
            chords=tuple((at, chord and chord.transposed(semitones)) for at, chord in self.chords),
        )
