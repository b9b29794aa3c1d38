"""How a player comes in, whatever they did before: at the start, or wherever the band has got to."""

from collections.abc import Iterator
from typing import NamedTuple

from .course import Course
from .moves import FAMILIAR_TEMPO, UNKNOWN_TEMPO, Kind, Pace, State, Strike, Way, density, near

AMISS = 0.03  # the chance of coming in on a wrong note, or on the second
_OTHER_KEY = 0.01  # each of them, beside the band's
_OCTAVES = (1.0, 0.4, 0.1, 0.03)  # and so many octaves away
_IN_TIME = 0.08  # seconds: the spread of a note that joins the band


class Guide(NamedTuple):
    """Where the band is, which a player who comes in will go by."""

    position: float
    time: float  # infinite while it waits
    period: float
    shift: int


def key_chance(away: int) -> float:
    """Of a player so many semitones from where they were expected."""
    return _OCTAVES[min(round(abs(away) / 12), len(_OCTAVES) - 1)] * (_OTHER_KEY if away % 12 else 1)


def _pitches_of(mask: int) -> Iterator[int]:
    while mask:
        pitch = mask.bit_length() - 1
        yield pitch
        mask ^= 1 << pitch


def beginning(course: Course, guide: Guide, note: Strike, position: float, chance: float) -> Iterator[Way]:
    """At a position, in any key."""
    struck = Pace(Kind.ONSET, note.time, guide.period, UNKNOWN_TEMPO)
    graced = struck._replace(kind=Kind.GRACE, is_graced=True)
    for number, track in enumerate(course.tracks):
        first = min(track.index_at(position), len(track) - 1)
        for index, share in ((first, chance), (min(first + 1, len(track) - 1), chance * AMISS)):
            pitches = track.pitches[index]
            for written in _pitches_of(pitches | track.graces[index]):
                shift = note.pitch - written
                state = State(number, index, shift, pitches & ~(1 << written))
                pace = struck if pitches & 1 << written else graced
                yield share * key_chance(shift - guide.shift) / pitches.bit_count(), state, pace
        away = note.pitch - track.tops[first] - guide.shift
        octaves = 12 * round(away / 12)
        state = State(number, first, guide.shift + octaves, track.pitches[first])
        pace = struck._replace(kind=Kind.WRONG, is_wrong=True)
        yield chance * AMISS * near(away - octaves) * key_chance(octaves), state, pace


def rejoining(course: Course, guide: Guide, note: Strike, position: float, chance: float) -> Iterator[Way]:
    """In time with a band that is at a position, and in its key."""
    pace = Pace(Kind.ONSET, note.time, guide.period, FAMILIAR_TEMPO)
    for number, track in enumerate(course.tracks):
        following = track.index_at(position)
        first = track.index_at(course.circuit_at(position)[0])
        for index in {each % len(track) for each in (following - 1, following, first)}:
            pitches = track.pitches[index]
            timing = density(course.distance(position, track.positions[index]) * guide.period, _IN_TIME)
            for written in _pitches_of(pitches):
                away = note.pitch - written - guide.shift
                if away % 12 == 0:
                    state = State(number, index, note.pitch - written, pitches ^ 1 << written)
                    yield chance * timing * key_chance(away) / pitches.bit_count(), state, pace
