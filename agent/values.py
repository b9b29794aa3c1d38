"""What each stage hands to the next. Musical time is in crotchets, so a triplet has a place too."""

from enum import Enum
from typing import NamedTuple

from ..music import STEPS, Chord, Key, Metre


class Moment(NamedTuple):
    position: float  # since the start
    metre: Metre
    place: float  # since the bar line

    @property
    def beat(self) -> int:
        """In the bar, from 0."""
        return int(self.place * STEPS // self.metre.beat)

    @property
    def offset(self) -> float:
        """The share of its beat that has gone."""
        return self.place * STEPS % self.metre.beat / self.metre.beat

    @property
    def weight(self) -> int:
        """As `Metre.weight` gives it. A triplet is as weak as a sixteenth."""
        steps = float(self.place * STEPS)
        return self.metre.weight(int(steps)) if steps.is_integer() else 0


class Tone(NamedTuple):
    """What one voice sounds."""

    pitch: int
    struck: bool  # now, and not held from before
    exact: bool = False  # it belongs to a given line, so it stays in its octave whatever the range


Tones = tuple[Tone | None, ...]  # from soprano to bass
NO_TONES: Tones = (None,) * 4


class Heard(NamedTuple):
    """From listening."""

    parts: Tones  # None for a voice that no player has
    level: float  # the velocity at which to accompany


class KeyAndChord(NamedTuple):
    """From harmony."""

    key: Key | None
    chord: Chord | None = None  # None leaves it to the texture


class Timing(Enum):
    ON_TIME = "on time"
    LATE = "late"  # the voices have moved for this step already
    MENDING = "mending"  # and so recently that the reply was put off


class Manner(NamedTuple):
    """How a reply came about, which says how much the voices may move."""

    timing: Timing = Timing.ON_TIME
    plain: bool = False  # it must be a chord, since nothing may follow to resolve a discord
    still: bool = False  # no note has come, and there is no pulse to move to


class Voicing(NamedTuple):
    """From a texture."""

    tones: Tones
    silent: tuple[int, ...] = ()  # voices that belong to a player, and are only imagined
