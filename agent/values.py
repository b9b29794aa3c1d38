"""What each stage hands to the next. Musical time is in crotchets, so a triplet has a place too."""

from enum import Enum, IntEnum
from typing import NamedTuple

from ..music import STEPS, Chord, Key, Metre


class Moment(NamedTuple):
    position: float  # since the start
    metre: Metre
    place: float  # since the bar line
    time: float = 0.0  # seconds, as are the next
    step: float = 0.0  # a sixteenth
    swing: float = 0.0

    @property
    def beats(self) -> float:
        """Since the start."""
        return self.position * STEPS / self.metre.beat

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
    accent: int = 0  # velocity to add


Tones = tuple[Tone | None, ...]  # from soprano to bass
NO_TONES: Tones = (None,) * 4


class Onset(NamedTuple):
    pitch: int
    position: float


class Support(NamedTuple):
    """What is played under the melody, such as by a left hand."""

    pitches: tuple[int, ...]  # rising

    @property
    def chord(self) -> Chord | None:
        """If three notes or more spell one out."""
        chord = Chord.of(self.pitches)
        return chord if chord.quality is not None and chord.mask.bit_count() > 2 else None


class Heard(NamedTuple):
    """From listening."""

    parts: Tones  # None for a voice that no player has
    voices: tuple[int, ...]  # the players' own, which are left to them even before they begin
    level: float  # the velocity at which to accompany
    onsets: tuple[Onset, ...] = ()  # of the top part, since the last reply
    resting: bool = False  # whether the top part has stopped sounding
    lowest: int | None = None  # of a tune's last few notes, as played, if it is to stay on top
    support: Support | None = None
    quick: bool = False  # whether the tune has been running too fast to be a hymn
    unplaced: bool = False  # whether its notes are running, and the pulse has not yet found them
    early: bool = False  # whether the note came so far ahead of its step that it may be a grace note
    adrift: bool = False  # whether its notes are slow, and have shown no pulse that would make one a passing note
    is_written: bool = False  # whether the tune and its chords are a song's, known beforehand
    until: float | None = None  # and then the position of its next note


class Hold(IntEnum):
    """How closely a texture must keep to a chord."""

    SUGGESTED = 0  # a hymn, under which the chorale writes its own
    LANDING = 1  # but its tune has come to the tonic, which may be the end, so this beat keeps to it
    FIRM = 2
    FINAL = 3  # it ends a strain, so the voices stay on it


Coming = tuple[tuple[float, Chord], ...]  # the changes that are planned or expected, by position


class KeyAndChord(NamedTuple):
    """From harmony."""

    key: Key | None
    chord: Chord | None = None
    hold: Hold = Hold.FIRM
    idiom: str = ""  # that the tune seems to be in
    coming: Coming = ()
    turning: bool = False  # whether a phrase is known to end with this bar


class Timing(Enum):
    ON_TIME = "on time"
    LATE = "late"  # the voices have moved for this step already
    MENDING = "mending"  # and so recently that the reply was put off


class Manner(NamedTuple):
    """How a reply came about, which says how much the voices may move."""

    timing: Timing = Timing.ON_TIME
    plain: bool = False  # it must be a chord, since nothing may follow to resolve a discord
    still: bool = False  # no note has come, and there is no pulse to move to
    in_time: bool = True  # the beat is known, so that a rhythm may be played


class Voicing(NamedTuple):
    """From a texture."""

    tones: Tones
    silent: tuple[int, ...] = ()  # voices that belong to a player, and are only imagined


class SongStep(NamedTuple):
    """From a song, in place of listening and harmony."""

    heard: Heard
    harmony: KeyAndChord
    tune: Tone | None = None  # if that is the band's to play
    swell: float = 0.0  # velocity to add
    marks_beat: bool = False  # whether held notes are struck again, to give the tempo
