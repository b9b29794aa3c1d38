"""The follower's HMM: its states, and the chance of each move with a note of some pitch at some time.

Chances of times are densities, per second.
"""

import math
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from .course import Course, Onward
from .track import Track

# What a note may be, besides the next one that is written.
_WRONG = 0.04
_ADDED = 0.03
_ORNAMENT = 0.03
_ORNAMENT_GOES_ON = 0.7
_LEFT_OUT = 0.06  # for each note of a chord
_LATE = 0.3  # that one of those comes after all, behind the next chord
_MOST_LEFT_OUT = 3  # that count
_CORRECTED = 0.2  # that a wrong note is at once put right
_OTHER_OCTAVE = 0.004
_GRACED = 0.5  # that written grace notes are played
# The chance of a pitch that is not written.
_BY_DISTANCE = (0.12, 0.15, 0.15, 0.04, 0.03, 0.025, 0.01, 0.015)  # semitones from the tune
_FAR = 0.004
_IN_ORNAMENT = 0.3
_NEIGHBOUR = 2  # semitones
_UNDER = 0.05  # in a left hand
_LEFT_HAND = 3  # semitones under the tune
# Seconds.
_JITTER = 0.025
_SPREAD = 0.03  # of a chord's notes
_ROLLED = 0.12
_GRACE_NOTE = 0.1
_GRACES_ON_THE_BEAT = 0.3  # that they may take, after the other hand
_QUICK = 0.14  # between the notes of an ornament, at the most
# Variances of the logarithm of the tempo.
UNKNOWN_TEMPO = 0.2
FAMILIAR_TEMPO = 0.02
_UNEVEN = 0.01  # of one gap
_DRIFT = 0.002  # in a second
_HESITATION = 0.02  # the chance that a note is late by any amount
_FERMATA = 0.7  # and the same after one
_SILENCE = 1.0  # seconds beyond the written gap
_RESUME = 0.4  # the chance that a player goes on from where they were, after that


class Kind(Enum):
    """What a note is to the score."""

    ONSET = "the first of those written at its time"
    CHORD = "another of them"
    GRACE = "a written grace note"
    LATE = "one of the chord before"
    WRONG = "in place of a written one"
    ADDED = "an ornament or a slip"
    UNDER = "of a left hand that is not written"
    FREE = "improvised"


class State(NamedTuple):
    track: int  # FREE for none
    onset: int
    shift: int  # semitones from the written pitch to the played
    left: int  # its pitches that are still to come


class Pace(NamedTuple):
    """What is carried along the likeliest way into a state."""

    kind: Kind
    time: float  # of the onset
    period: float  # seconds to a crotchet
    doubt: float  # the variance of its logarithm
    behind: int = 0  # the pitches that the onset before still lacks
    is_graced: bool = False  # whether only grace notes have come, so that the onset itself has not
    is_wrong: bool = False  # whether a wrong note stands for one of those `left`


class Strike(NamedTuple):
    """A played note."""

    time: float
    pitch: int
    gap: float  # since the one before
    anytime: float  # the density of that gap, with no score to go by
    under: float  # the share of recent notes that were a left hand's
    care: float  # how often the player has been slipping, as a multiple of the usual


FREE = -1
Way = tuple[float, State, Pace]


def bit_of(pitch: int) -> int:
    return 1 << pitch if pitch >= 0 else 0


def density(error: float, spread: float) -> float:
    """Student's, with three degrees of freedom, since players stray further than a normal one allows."""
    return 0.3676 / spread / (1 + (error / spread) ** 2 / 3) ** 2


def near(semitones: int) -> float:
    return _BY_DISTANCE[abs(semitones)] if abs(semitones) < len(_BY_DISTANCE) else _FAR


def _together(gap: float) -> float:
    return 0.85 / _SPREAD * math.exp(-gap / _SPREAD) + 0.15 / _ROLLED * math.exp(-gap / _ROLLED)


def _followed(pace: Pace, kind: Kind, time: float, expected: float, behind: int) -> Pace:
    """A Kalman step on the logarithm of the tempo. One odd gap moves it only so far."""
    doubt = pace.doubt + _DRIFT * min(expected, 4)
    variance = doubt + _UNEVEN + (1.5 * _JITTER / expected) ** 2
    limit = 2 * math.sqrt(variance)
    error = min(max(math.log(max(time - pace.time, 0.01) / expected), -limit), limit)
    period = pace.period * math.exp(error * doubt / variance)
    return Pace(kind, time, period, doubt * (1 - doubt / variance), behind, False, kind is Kind.WRONG)


def moves(course: Course, note: Strike, state: State, pace: Pace) -> list[Way]:
    """From a place in the score."""
    track = course.tracks[state.track]
    onward = course.onward(state.track, state.onset)
    written = note.pitch - state.shift
    ways = [_added(note, state, pace, written - track.tops[state.onset], written - track.tops[onward[0].onset])]
    if state.left or pace.behind or track.graces[state.onset]:
        ways += _within(note, state, pace, track.graces[state.onset])
    bit = bit_of(written)
    leaving = _LEFT_OUT ** min(state.left.bit_count() - pace.is_wrong, _MOST_LEFT_OUT) if state.left else 1.0
    ways += _onward(track, note, state, pace, onward[0], leaving, is_next=True)
    for way in onward[1:]:
        if bit & (track.pitches[way.onset] | track.graces[way.onset]):
            ways += _onward(track, note, state, pace, way, leaving * note.care, is_next=False)
    return ways


def _within(note: Strike, state: State, pace: Pace, graces: int) -> Iterator[Way]:
    """To another note of the same onset."""
    left = state.left
    bit = bit_of(note.pitch - state.shift)
    waited = note.time - pace.time
    played = State(state.track, state.onset, state.shift, left ^ bit)
    after_grace = math.exp(-note.gap / _GRACE_NOTE) / _GRACE_NOTE
    if pace.is_graced and bit & (left | graces):
        if bit & left:
            yield after_grace / left.bit_count(), played, Pace(Kind.ONSET, note.time, *pace[2:5])
        if bit & graces:
            yield after_grace / left.bit_count(), state, Pace(Kind.GRACE, note.time, *pace[2:])
    elif bit & left:
        chance = _together(note.gap) / left.bit_count() if waited < _SILENCE else _LEFT_OUT * _together(waited)
        yield chance * (_CORRECTED if pace.is_wrong and left == bit else 1), played, Pace(Kind.CHORD, *pace[1:])
    elif bit & graces and waited < _GRACES_ON_THE_BEAT:
        yield after_grace * _GRACED / graces.bit_count(), state, Pace(Kind.CHORD, *pace[1:])
    elif bit & pace.behind:
        yield _LATE / _LEFT_OUT * _together(waited), state, Pace(Kind.LATE, *pace[1:4], pace.behind ^ bit)
    elif left and not pace.is_wrong and waited < _ROLLED:
        yield _WRONG * near(2) * _together(note.gap), state, Pace(Kind.CHORD, *pace[1:6], is_wrong=True)


def _onward(
    track: Track, note: Strike, state: State, pace: Pace, way: Onward, chance: float, *, is_next: bool
) -> Iterator[Way]:
    """To a later onset. Only the next may be played wrongly."""
    number, _, shift, left = state
    index, gap, share, is_held = way
    written = note.pitch - shift
    bit = bit_of(written)
    pitches = track.pitches[index]
    waited = note.time - pace.time
    expected = gap * pace.period
    late = waited - expected
    spread = _JITTER + min(max(waited, expected / 2), 2 * expected) * math.sqrt(pace.doubt + _UNEVEN)
    timing = density(late, spread)
    if late > 0:
        timing += (_FERMATA if is_held else _HESITATION) / (1 + late) ** 2
        timing = max(timing, _RESUME * note.anytime * (note.gap > expected + _SILENCE))
        expected = waited if is_held else expected
    chance *= share
    if graces := bit & track.graces[index] and track.graces[index].bit_count():
        early = density(late + _GRACE_NOTE, spread + _GRACE_NOTE / 2)
        after = Pace(Kind.GRACE, note.time, pace.period, pace.doubt, left, is_graced=True)
        yield chance * _GRACED * max(early, timing) / graces, State(number, index, shift, pitches), after
    chance *= timing / pitches.bit_count()
    if bit & pitches:
        yield chance, State(number, index, shift, pitches ^ bit), _followed(pace, Kind.ONSET, note.time, expected, left)
    elif is_next:
        away = written - track.tops[index]
        if away % 12 == 0 and pitches.bit_count() == 1:
            after = _followed(pace, Kind.ONSET, note.time, expected, 0)
            yield chance * _OTHER_OCTAVE, State(number, index, shift + away, 0), after
        is_beside = pitches & (bit << 1 | bit << 2 | bit >> 1 | bit >> 2)
        after = _followed(pace, Kind.WRONG, note.time, expected, left)
        yield chance * note.care * _WRONG * near(1 if is_beside else away), State(number, index, shift, pitches), after


def _added(note: Strike, state: State, pace: Pace, from_last: int, from_next: int) -> Way:
    """The note lies so many semitones from the tune's last and its next."""
    beside = (near(from_last) + near(from_next)) / 2
    chance = _ADDED * note.care * beside * note.anytime
    if note.gap < _QUICK and abs(from_last) <= _NEIGHBOUR:
        ornament = _ORNAMENT_GOES_ON if pace.kind in (Kind.ADDED, Kind.WRONG) else _ORNAMENT
        chance += ornament * _IN_ORNAMENT * max(1 / _QUICK, 2 * note.anytime)
    under = note.under * _UNDER * note.anytime if max(from_last, from_next) <= -_LEFT_HAND else 0.0
    return chance + under, state, Pace(Kind.UNDER if under > chance else Kind.ADDED, *pace[1:])
