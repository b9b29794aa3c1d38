"""Hearing that a player has come home, and helping them there when a cadence is asked for."""

import numpy as np

from ...models.harmony import Choice
from ...music import STEPS, Chord, Key
from ..values import Moment, Onset
from . import evidence
from .composer import home_chord

_CLOSING = 0.3  # the chance of a strain's last bar, above which a tonic on the tonic chord is its cadence
_LONG = 2  # beats after which a note is long enough to end on
_STAYS = 6  # beats for which the voices stay on a cadence, before its note is taken for a drone
_FIFTH = 7


def beats_held(moment: Moment, note: Onset) -> float:
    return (moment.position - note.position) * STEPS / moment.metre.beat


def is_of_home(key: Key, pitch: int) -> bool:
    return home_chord(key).has(pitch)


def _lands(moment: Moment, note: Onset, choice: Choice) -> bool:
    """Whether the tune is on the tonic, with its chord, where it might be ending."""
    home = home_chord(choice.key)
    is_home = note.pitch % 12 == home.root and choice.chord.mask & home.mask == home.mask
    return is_home and moment.weight >= 2 and lingers(moment, note)


def may_end(moment: Moment, note: Onset, choice: Choice) -> bool:
    """Whether a hymn could stop here: it seldom does on a weak beat, unless the note is held into it."""
    return _lands(moment, note, choice) and (moment.weight > 2 or note.position < moment.position)


def closes(moment: Moment, note: Onset, choice: Choice, *, asked: bool) -> bool:
    """Whether this chord is a cadence: at the end of a strain, under a long tonic, or when one was `asked` for."""
    if asked:
        return choice.chord.root == choice.key.tonic and is_of_home(choice.key, note.pitch)
    is_end = choice.closing > _CLOSING or beats_held(moment, note) >= _LONG
    return is_end and _lands(moment, note, choice) and choice.idiom != "blues"


def lingers(moment: Moment, note: Onset) -> bool:
    return beats_held(moment, note) < _STAYS


def towards_home(moment: Moment, note: Onset, key: Key, sounding: Chord | None) -> np.ndarray:
    """Evidence for the chord, while any note may be the last.

    The tonic and its third get the tonic chord. The fifth is in the dominant too, so it must follow that, or be long.
    """
    arrives = is_of_home(key, note.pitch)
    if (note.pitch - key.tonic) % 12 == _FIFTH:
        follows = sounding is not None and sounding.root == note.pitch % 12 and moment.place == 0
        arrives = follows or beats_held(moment, note) >= _LONG
    return evidence.only(home_chord(key)) if arrives else evidence.homeward(key)
