"""A score as it stands on the page: bars, with their repeat signs and directions.

MusicXML, ABC and kern are all read into this, so each is played by the same rules.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from ..theory.chords import Chord
from ..theory.key import Key
from .draft import Heading

CROTCHET = 2**7 * 3**2 * 5 * 7 * 11 * 13  # ticks, so that every usual tuplet is exact


class Sign(Enum):
    SEGNO = auto()
    CODA = auto()  # the sign, which stands both where the coda is left for and where it starts
    TO_CODA = auto()
    FINE = auto()
    DA_CAPO = auto()
    DAL_SEGNO = auto()
    WITH_REPEATS = auto()


class Lyric(NamedTuple):
    line: int  # from 0
    text: str
    hyphen: bool


class Line(NamedTuple):
    """One voice of one staff."""

    staff: int
    voice: str


@dataclass(slots=True)
class Head:
    """A written note, at some ticks from its bar line."""

    line: Line
    at: int
    length: int
    pitch: int
    spelling: int
    tied_to: bool = False
    tied_from: bool = False
    fermata: bool = False
    lyrics: tuple[Lyric, ...] = ()


@dataclass(slots=True)
class Bar:
    length: int = 0
    heads: list[Head] = field(default_factory=list)
    graces: list[tuple[int, int]] = field(default_factory=list)  # pitches, each at the note that it leads to
    chords: list[tuple[int, Chord | None]] = field(default_factory=list)
    tempos: list[tuple[int, float]] = field(default_factory=list)
    signs: list[tuple[int, Sign]] = field(default_factory=list)
    time: tuple[int, int] | None = None  # a new time signature
    key: Key | None = None
    section: str | None = None  # the name of the one that starts here
    starts_repeat: bool = False
    times: int = 0  # how often its closing repeat sign has the passage played; 0 with no sign
    ending: frozenset[int] = frozenset()  # the passes of a bracket that starts here
    stops_ending: bool = False
    double: bool = False  # whether it closes with a double bar

    def add(self, other: Bar, shift: int = 0) -> None:
        """Take in what another part has in this bar, from `shift` ticks on.

        Where they differ, the first stands.
        """
        for head in other.heads:
            head.at += shift
        self.heads += other.heads
        self.graces += [(at + shift, pitch) for at, pitch in other.graces]
        self.chords += [(at + shift, chord) for at, chord in other.chords]
        self.tempos += [(at + shift, tempo) for at, tempo in other.tempos]
        self.signs += [(at + shift, sign) for at, sign in other.signs]
        self.time = self.time or other.time
        self.key = self.key or other.key
        self.section = self.section or other.section
        self.ending = self.ending or other.ending
        self.times = self.times or other.times
        self.starts_repeat |= other.starts_repeat
        self.stops_ending |= other.stops_ending
        self.double |= other.double

    def split(self, cut: int) -> tuple[Bar, Bar]:
        """Two short bars. A note belongs to the one that it starts in."""
        first = Bar(cut, time=self.time, key=self.key, section=self.section, ending=self.ending)
        first.starts_repeat = self.starts_repeat
        second = Bar(
            self.length - cut,
            times=self.times,
            stops_ending=self.stops_ending,
            double=self.double,
        )
        for head in self.heads:
            (first if head.at < cut else second).heads.append(head)
        for head in second.heads:
            head.at -= cut
        for name in ("graces", "chords", "tempos", "signs"):
            setattr(first, name, [(at, mark) for at, mark in getattr(self, name) if at < cut])
            moved = [(at - cut, mark) for at, mark in getattr(self, name) if at >= cut]
            setattr(second, name, moved)
        return first, second


@dataclass
class Sheet:
    bars: list[Bar] = field(default_factory=list)
    staves: list[str] = field(default_factory=list)  # their names, from the top
    heading: Heading = field(default_factory=Heading)
    keys_named: bool = False
    # The order of playing, where the file lists one.
    sections: list[str] = field(default_factory=list)
    # With ABC's habits: a repeat that has no start sign goes back to a double bar.
    is_tune_book: bool = False
    unknown_chord: str = ""  # the place and cause of the first symbol that was passed over


def bar_length(time: tuple[int, int]) -> int:
    count, unit = time
    return 4 * CROTCHET * count // unit


def number_after(bars: list[Bar], time: tuple[int, int] | None) -> int:
    """The printed number of the bar that follows these. An upbeat is 0, and short bars that add up are one."""
    whole = bar_length(time or (4, 4))
    number = 1
    filled = 0  # ticks, of a bar that has been begun
    for index, bar in enumerate(bars):
        whole = bar_length(bar.time) if bar.time else whole
        if index == 0 and bar.length < whole:
            continue
        if filled + bar.length > whole and filled:
            number += 1
            filled = 0
        filled += bar.length
        if filled >= whole:
            number += 1
            filled = 0
    return number
