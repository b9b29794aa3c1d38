"""The rules for when some voices rest, as factors like those of `rules.py`.

A resting voice is still imagined, so the layers hear the four parts that they know best, and it comes back where it
belongs. These rules make the voices that really sound whole without it.
"""

import numpy as np

from ...music.score import SOPRANO
from ...music.theory.chords import mask_of
from .cues import Cue
from .features import CLASSES, HOLD, LEAP, REACH
from .memory import COLUMN, HELD, LAST, NOW, STRUCK, pitch_of

# How welcome each set of intervals above the lowest voice is.
_IMPERFECT = ((3,), (4,), (8,), (9,))
_TWO_VOICES = {**dict.fromkeys(_IMPERFECT, 1.0), (7,): 0.1, (0,): 0.05, (6,): 0.03}
_THREE_VOICES = {
    **dict.fromkeys([(3, 7), (4, 7), (3, 8), (4, 9), (3, 9)], 1.0),  # triads, and their first inversions
    **dict.fromkeys([(3,), (4,), (4, 10), (3, 10), (3, 6)], 0.3),  # with no fifth
    **dict.fromkeys([(8,), (9,), (6, 8), (2, 6), (6, 9)], 0.1),
    **dict.fromkeys([(5, 8), (5, 9), (7,)], 0.02),  # second inversions, and no third
}
_BARE = 0.004  # any other, such as a fourth
_HELD_OVER = 0.05  # the least, where one voice is held and another moves, as in a suspension
_UNISON_CLOSE = 0.5  # the least for an octave or a fifth on a cadence chord, which is how two voices close
_ENTRY_HELD = 1e-6
_LATE_MOVE = 1e-3  # a voice's last note before a rest starts on a beat
_LEADING_NOTE = 0.05  # and is not one that asks for another
_REPEATED = 0.05  # a note again, in the voice that has the tune
_STALLED = 0.3  # and holding on, for each beat that it has held already
_STALLED_ALONE = 0.03
_LONG_NOTE = 3  # beats, beyond which it is no worse
_CROSSED = 0.05  # with so few voices, it is heard
_OPEN = (mask_of([0]), mask_of([0, 7]))


def _table(welcome: dict[tuple[int, ...], float]) -> np.ndarray:
    table = np.full(4096, _BARE)
    for intervals, factor in welcome.items():
        table[mask_of([0, *intervals])] = factor
    return table


_WELCOME = {2: _table(_TWO_VOICES), 3: _table(_THREE_VOICES)}
_STRIKES = np.arange(CLASSES) < HOLD


def come_and_go(factor: np.ndarray, registers: np.ndarray, voice: int, cue: Cue) -> None:
    """A voice enters with a new note, and leaves on one that can end a line."""
    if voice in cue.entering:
        factor[:, HOLD] *= _ENTRY_HELD
    if voice in cue.leaving:
        if cue.place % cue.metre.beat:
            factor[:, :HOLD] *= _LATE_MOVE
        elif cue.key:
            pitch = registers[:, LAST.start + voice, None] + LEAP
            factor[(pitch - cue.key.tonic) % 12 == 11] *= _LEADING_NOTE


def keep_moving(factor: np.ndarray, registers: np.ndarray, voice: int, cue: Cue) -> None:
    """A lower voice may mark time, but not when it is on top. Nor may any that is alone, or has the motif."""
    sounding = cue.sounding
    is_exposed = voice == cue.subject or sounding == [voice]
    is_on_top = voice != SOPRANO and sounding[:1] == [voice]
    if not (is_exposed or is_on_top) or voice in cue.entering or (cue.phrase and cue.step >= cue.phrase.arrival):
        return
    factor[:, REACH] *= _REPEATED
    if cue.place % cue.metre.beat == 0:
        beats = registers[:, COLUMN["lengths"][0, voice]] // cue.metre.beat
        factor[:, HOLD] *= (_STALLED_ALONE if is_exposed else _STALLED) ** np.clip(beats - 0.5, 0, _LONG_NOTE)


def sound_whole(factor: np.ndarray, registers: np.ndarray, voice: int, known: list[int], cue: Cue) -> None:
    """For the last to choose of two or three voices: on a beat, and wherever all move together."""
    sounding = cue.sounding
    others = [other for other in sounding if other != voice]
    if voice not in sounding or len(sounding) not in _WELCOME or not set(others) <= set(known):
        return
    tokens = registers[:, NOW][:, others]
    if (tokens < HELD).any():  # a melodic style's tune, which is sung alone
        return
    theirs = pitch_of(tokens)[:, :, None]  # (rows, others, 1)
    own = registers[:, LAST.start + voice, None] + LEAP  # (rows, CLASSES)
    lowest = np.minimum(theirs.min(axis=1), own)
    intervals = np.bitwise_or.reduce(1 << (theirs - lowest[:, None]) % 12, axis=1) | 1 << (own - lowest) % 12
    welcome = _WELCOME[len(sounding)][intervals]
    struck = (tokens >= STRUCK).sum(axis=1)[:, None] + _STRIKES
    if cue.phrase and cue.step >= cue.phrase.arrival and len(sounding) == 2:
        welcome[np.isin(intervals, _OPEN)] = _UNISON_CLOSE
    elif not cue.chord and not cue.leaving and not cue.entering:
        welcome = np.where((struck > 0) & (struck < len(sounding)), np.maximum(welcome, _HELD_OVER), welcome)
    is_heard = cue.place % cue.metre.beat == 0 or cue.new_chord or cue.entering
    factor *= welcome if is_heard else np.where(struck == len(sounding), welcome, 1)
    above = np.array(others)[:, None] < voice
    factor[np.where(above, theirs < own[:, None], theirs > own[:, None]).any(axis=1)] *= _CROSSED
