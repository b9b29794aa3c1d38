"""What the layer notices in a beat. A feature is a role with a pitch class, or a rhythm.

Weights have a row for each role and degree of the key, and then a row for each rhythm.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ...music import Metre
from .beats import DOWNBEAT, ON_THE_BEAT, STRESS, WEAK, MelodyBeat, Tone, position_of

_MOST_TONES = 6  # in a beat; a quicker run says no more about its chord
_GRACE = 0.15  # of a beat: a note this short is an ornament
_QUICK = 0.3  # of a beat: shorter than a quaver or a triplet quaver
_STEP = 2  # semitones
_LATELY = 20  # notes
_EARLY = 10  # notes for which a tune is still stating its key and its idiom
_WIDEST = 8  # semitones: wider leaps are alike

# Each role, with the number of its kinds.
_ROLES = {
    # Known as the beat starts. Their kinds are the beat's stress.
    "struck": 3,
    "held": 3,
    "approached": 3,  # the note on the beat: repeated, by step, by leap
    "before": 3,  # the note before it
    "last_beat": 3,  # the note on the beat before
    "last_bar": 1,  # at a bar line, the note on the bar line before
    "first": 1,
    # Known when the beat is over.
    "lasting": 3,  # the note on the beat fills it
    "left": 9,  # it is repeated, or left by step or by leap
    "inner": 20,  # a later note: its contour, whether it is quick, and whether the beat is weak
    "grace": 1,
    # These stand for the rest of a beat that is not yet heard: copies of the first five roles.
    "guess": 15,
    "interval": 2 * _WIDEST + 1,  # any note, by the interval that led to it
    # These tell only of the key and the idiom.
    "fresh": 2,  # a pitch class that has not been heard lately; later, or early in the tune
    "beside": 2,  # the semitone below it, or above it, has been heard lately: both thirds, say
    "early": 3,  # the note on a beat early in the tune, by stress
    "early_leap": 2 * _WIDEST + 1,
    "lowest": 1,
    "highest": 1,
}
ROLE = dict(zip(_ROLES, accumulate(_ROLES.values(), initial=0)))
ROLES = sum(_ROLES.values())
CHORD_ROLES = ROLE["fresh"]
FAMILY = np.repeat(np.arange(len(_ROLES)), list(_ROLES.values()))  # (roles,): which of the names above
_PASSING, _LEAPING, _STEPPED_TO, _LEAPT_TO, _REPEATED = range(5)

_FIGURES = 12
_NOTES = (0, 1, 2, 0, 1, 2, 1, 2, 2, 3, 4, 5)  # struck in each figure
_PACES = 10  # in quarters of a note a beat
_RHYTHMS = _FIGURES * 3 * 3  # figure, stress, kind of metre
_WIDEST_COMPASS = 24  # semitones
PITCHED = 12 * ROLES
# Where the rows start for: any beat's rhythm, an early one, a figure not heard lately, the pace of the
# opening, and a compass just reached.
RHYTHM, EARLY_RHYTHM, FRESH_FIGURE, PACE, COMPASS, FEATURES = accumulate(
    (PITCHED, _RHYTHMS, _RHYTHMS, 3 * _FIGURES, 3 * _PACES, _WIDEST_COMPASS + 1)
)
_ALL = np.arange(FEATURES)[:, None]
# (feature, tonic): its row of weights.
ROWS = np.where(_ALL < PITCHED, _ALL - _ALL % 12 + (_ALL - np.arange(12)) % 12, _ALL)


class Past(NamedTuple):
    """What the features need of earlier beats."""

    pitch: int | None = None
    last_beat: int | None = None
    last_bar: int | None = None
    lowest: int = 128
    highest: int = -1
    notes: tuple[int, ...] = ()  # the latest pitch classes
    figures: tuple[int, ...] = ()  # the latest beats' rhythms


def _motion(interval: int) -> int:
    """0 for a repeated note, 1 for a step and 2 for a leap."""
    return (interval != 0) + (abs(interval) > _STEP)


def may_pass(beat: MelodyBeat, past: Past) -> bool:
    """Whether a beat that has just begun is weak, and its note came by step."""
    weak = STRESS[position_of(beat.metre, beat.beat)] == WEAK
    return weak and bool(beat.tones) and past.pitch is not None and _motion(beat.tones[-1].pitch - past.pitch) == 1


def _feature(role: str, kind: int, pitch: int) -> int:
    return 12 * (ROLE[role] + kind) + pitch % 12


def _opening(pitch: int | None, struck: bool, stress: int, past: Past) -> list[int]:
    found = []
    if pitch is not None:
        found.append(_feature("struck" if struck else "held", stress, pitch))
        if struck and past.pitch is not None:
            found.append(_feature("approached", _motion(pitch - past.pitch), pitch))
    if past.pitch is not None and (struck or pitch is None):
        found.append(_feature("before", stress, past.pitch))
    if past.last_beat is not None:
        found.append(_feature("last_beat", stress, past.last_beat))
    return found


def _landmarks(beat: MelodyBeat, stress: int, past: Past) -> list[int]:
    if past.pitch is None and beat.tones:
        return [_feature("first", 0, beat.tones[0].pitch)]
    return [_feature("last_bar", 0, past.last_bar)] if stress == DOWNBEAT and past.last_bar is not None else []


def at_onset(beat: MelodyBeat, past: Past) -> list[int]:
    """The features of a beat that has just begun. Its newest note counts as the one on the beat."""
    stress = STRESS[position_of(beat.metre, beat.beat)]
    pitch = beat.tones[-1].pitch if beat.tones else beat.held
    opening = _opening(pitch, bool(beat.tones), stress, past)
    found = opening + [feature + 12 * ROLE["guess"] for feature in opening] + _landmarks(beat, stress, past)
    return found + _line(beat.tones[-1].pitch, past)[0] if beat.tones else found


def _without_graces(tones: tuple[Tone, ...]) -> tuple[list[Tone], list[int]]:
    """The main notes, each moved to where its grace notes began, and the grace notes' pitches."""
    main: list[Tone] = []
    graces: list[int] = []
    began = None
    for tone, following in zip(tones, (*tones[1:], None)):
        began = tone.offset if began is None else began
        if following is not None and following.offset - began < _GRACE:
            graces.append(tone.pitch)
        else:
            main.append(Tone(tone.pitch, began))
            began = None
    return main[:_MOST_TONES], graces[:2]


def _figure(beat: MelodyBeat, tones: list[Tone], struck: bool) -> int:
    """0 to 2 start with a rest and 3 to 5 with a held note; then one note, two even, two dotted, and more."""
    if not struck:
        return 3 * (beat.held is not None) + min(len(tones), 2)
    if len(tones) == 2:
        return 7 + (tones[1].offset > 0.6)
    return 6 if len(tones) == 1 else 6 + min(len(tones), 5)


def _rhythm(metre: Metre, figure: int, stress: int, past: Past) -> list[int]:
    kind = 2 if metre.beat == 6 else int(metre.beats % 3 == 0)
    rhythm = (figure * 3 + stress) * 3 + kind
    found = [RHYTHM + rhythm]
    if len(past.figures) < _EARLY:
        found.append(EARLY_RHYTHM + rhythm)
    if 3 <= len(past.figures) < _EARLY:
        pace = 4 * sum(_NOTES[each] for each in (*past.figures, figure)) // (len(past.figures) + 1)
        found.append(PACE + 3 * min(pace, _PACES - 1) + kind)
    if figure not in past.figures:
        found.append(FRESH_FIGURE + 3 * figure + kind)
    return found


def _line(pitch: int, past: Past) -> tuple[list[int], Past]:
    """What a note says as part of the line, wherever it falls."""
    early = len(past.notes) < _EARLY
    found = []
    if past.pitch is not None:
        interval = _WIDEST + max(-_WIDEST, min(pitch - past.pitch, _WIDEST))
        found.append(_feature("interval", interval, pitch))
        if early:
            found.append(_feature("early_leap", interval, pitch))
    if pitch % 12 not in past.notes:
        found.append(_feature("fresh", early, pitch))
    for kind, semitone in enumerate((-1, 1)):
        if (pitch + semitone) % 12 in past.notes:
            found.append(_feature("beside", kind, pitch))
    lowest = min(past.lowest, pitch)
    highest = max(past.highest, pitch)
    if pitch == lowest:
        found.append(_feature("lowest", 0, pitch))
    if pitch == highest:
        found.append(_feature("highest", 0, pitch))
    if highest - lowest > past.highest - past.lowest:
        found.append(COMPASS + min(highest - lowest, _WIDEST_COMPASS))
    notes = (*past.notes[1 - _LATELY :], pitch % 12)
    return found, Past(pitch, past.last_beat, past.last_bar, lowest, highest, notes, past.figures)


def _contour(before: int | None, pitch: int, after: int | None) -> int:
    into = 2 if before is None else _motion(pitch - before)
    if into == 0:
        return _REPEATED
    if after is None:
        return _STEPPED_TO if into == 1 else _LEAPT_TO
    return _PASSING if into == 1 and _motion(after - pitch) == 1 else _LEAPING


def in_whole(beat: MelodyBeat, past: Past) -> tuple[list[int], Past]:
    """The features of a beat that is over, and the past for the next."""
    stress = STRESS[position_of(beat.metre, beat.beat)]
    tones, graces = _without_graces(beat.tones)
    struck = bool(tones) and tones[0].offset < ON_THE_BEAT
    on_beat = tones[0].pitch if struck else beat.held
    found = _opening(on_beat, struck, stress, past) + _landmarks(beat, stress, past)
    figure = _figure(beat, tones, struck)
    found += _rhythm(beat.metre, figure, stress, past)
    found += [_feature("grace", 0, pitch) for pitch in graces]
    if on_beat is not None and len(tones) > struck:
        found.append(_feature("left", 3 * stress + _motion(tones[struck].pitch - on_beat), on_beat))
    elif on_beat is not None:
        found.append(_feature("lasting", stress, on_beat))
    if on_beat is not None and len(past.notes) < _EARLY:
        found.append(_feature("early", stress, on_beat))
    for n, (pitch, offset) in enumerate(tones):
        after, end = tones[n + 1] if n + 1 < len(tones) else (None, 1.0)
        if n >= struck:
            kind = 4 * _contour(past.pitch, pitch, after) + 2 * (end - offset < _QUICK) + (stress == WEAK)
            found.append(_feature("inner", kind, pitch))
        features, past = _line(pitch, past)
        found += features
    last_bar = on_beat if stress == DOWNBEAT else past.last_bar
    figures = (*past.figures[1 - _LATELY :], figure)
    return found, Past(past.pitch, on_beat, last_bar, past.lowest, past.highest, past.notes, figures)
