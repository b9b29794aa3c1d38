"""The rules of part-writing, as factors on a voice's choices. None forbids outright, so some note is always left.

Each takes `factor` (rows, CLASSES) and scales it in place.
"""

from functools import cache, lru_cache
from itertools import permutations
from typing import Any

import numpy as np

from ...music import Chord, Key
from ...music.score import BASS, SOPRANO
from ...music.theory.chords import IS_CHORD
from .cues import Cue
from .features import CLASSES, HOLD, LEAP, REACH, STOP
from .memory import BEFORE, HELD, LAST, NOW, UNKNOWN, pitch_of

_MASKS = np.arange(4096)
# Tables by pitch run REACH past both ends of the keyboard, so that every leap can be looked up.
_PITCHES = np.arange(-REACH, 128 + REACH)
_REACHED = np.arange(128)[:, None] + LEAP + REACH  # (last pitch, class): a place in such a table
_BITS = (1 << _PITCHES % 12)[_REACHED]
_STRUCK_BITS = _BITS * (np.arange(CLASSES) < HOLD)
_TOKENS = np.arange(1024)
_SOUNDS = (_TOKENS >= HELD) & (_TOKENS < UNKNOWN)
_TOKEN_BITS = np.where(_SOUNDS, 1 << pitch_of(_TOKENS) % 12, 0)
_FLOOR = np.where(_SOUNDS, pitch_of(_TOKENS), -99)
_CEILING = np.where(_SOUNDS, pitch_of(_TOKENS), 999)
_PERFECT = np.isin(np.arange(-256, 256) % 12, (0, 7))  # by the upper voice's pitch less the lower's, + 256
_ABOVE = np.where(np.tri(4, k=-1), 1, -1)  # (voice, other): 1 where the other is the upper one
_LEAST_RANGE = 9  # semitones that a voice keeps, however low the tune goes
_FOREIGN = 0.6  # the factor for a note of a neighbouring key
_OUT_OF_MODE = 1e-4  # the style knows only major and minor, and pulls hard towards them
# How much it matters that a chord's notes are missing, in the order of their importance.
_NEEDED = (0.5, 0.5, 0.5, 0.2, 0.1, 0.05)
_INSISTENCE = 2.4  # on the notes of a chord that was given; its third is worth parallel fifths
_INVERSION = 1e-5  # of a chord that was only chosen: a last resort, but better than parallels
_IMPERFECT = 1e-3  # a top note that is not the root, where a perfect cadence is wanted
_LINGER = np.where(np.arange(CLASSES) == HOLD, 1, 1e-3)


def _completable() -> list[np.ndarray]:
    """For 0 to 3 voices yet to choose: whether each set of pitch classes can still become a chord."""
    tables: list[Any] = [IS_CHORD]
    for _ in range(3):
        tables.append(tables[-1][_MASKS[:, None] | 1 << np.arange(12)].any(axis=1))
    return tables


def _parallels() -> np.ndarray:
    """(another voice's move + 128, class): the factor when the two are a fifth or an octave apart."""
    move = np.arange(-128, 128)[:, None]
    table = np.where(move == LEAP, 1e-6, np.where((move - LEAP) % 12 == 0, 0.15, 1.0))
    table[move[:, 0] % 12 == 0] = np.where(move[move[:, 0] % 12 == 0] == LEAP, 1e-6, 1.0)
    table[128] = 1
    return table


_COMPLETABLE = _completable()
_PARALLELS = _parallels()


@lru_cache(128)
def _within(low: int, high: int) -> np.ndarray:
    """(last pitch, class). A voice that is out of range takes the shortest way back, and none ever rests."""
    outside = np.maximum(np.maximum(low - _PITCHES, _PITCHES - high), 0)
    table = np.where(outside > 0, np.exp(-45.0 - outside), 1.0) * ((_PITCHES >= 0) & (_PITCHES < 128))
    return table[_REACHED] * (np.arange(CLASSES) != STOP)


@cache
def _at_home(key: Key) -> np.ndarray:
    """(last pitch, class): notes outside the key are less welcome, and least of all the far ones."""
    near = (1, 4, 6) if key.minor else (1, 6, 8, 10)  # those of the neighbouring keys
    welcome = np.full(12, _FOREIGN**2)
    welcome[list(near)] = _FOREIGN
    welcome[[9, 11]] = 1  # a minor key has them on the way up
    if key.modal:
        welcome[:] = _OUT_OF_MODE
    welcome[[(p - key.tonic) % 12 for p in key.scale]] = 1
    table = welcome[(_PITCHES - key.tonic) % 12][_REACHED]
    table[:, HOLD] = 1
    return table.astype(np.float32)


@lru_cache(128)
def _welcome(key: Key, chord_mask: int) -> np.ndarray:
    """(last pitch, class): a chord's notes are at home in any key."""
    return np.where(_BITS & chord_mask, 1, _at_home(key))


@cache
def _false_relations(key: Key) -> np.ndarray:
    """For each set of pitch classes, those that would contradict one: F against F sharp."""
    table = np.zeros(4096, np.int16)
    for a, b in permutations(range(12), 2):
        if abs(key.spell(a) - key.spell(b)) == 7:
            table[_MASKS >> a & 1 == 1] |= 1 << b
    return table


def in_range(registers: np.ndarray, voice: int, span: tuple[int, int], cue: Cue) -> np.ndarray:
    """The factors to start from. A resting voice comes in, and a phrase starts with a new note."""
    low, high = span
    factor = _within(low, min(high, max(cue.ceiling, low + _LEAST_RANGE))).take(registers[:, LAST.start + voice], 0)
    opens = cue.phrase is not None and cue.step == cue.phrase.start
    factor[:, HOLD] *= (registers[:, BEFORE.start + voice] >= HELD) * (1e-4 if opens else 1.0)
    return factor


def avoid_parallels(factor: np.ndarray, registers: np.ndarray, voice: int, known: list[int]) -> None:
    if not known:
        return
    last = registers[:, LAST]
    moves = _FLOOR.take(registers[:, NOW]) - _CEILING.take(registers[:, BEFORE])
    moves *= moves > -99
    if not np.count_nonzero(moves):  # as on most steps between the beats
        return
    moves *= _PERFECT.take((last - last[:, voice, None]) * _ABOVE[voice] + 256)
    for other in known:
        if np.count_nonzero(move := moves[:, other]):
            factor *= _PARALLELS.take(move + 128, 0)


def avoid_crossing(factor: np.ndarray, registers: np.ndarray, voice: int, known: list[int], cue: Cue) -> None:
    if not known:
        return
    pitch = registers[:, LAST.start + voice, None] + LEAP
    now = registers[:, NOW]
    if above := [other for other in known if other < voice]:
        factor[pitch > _CEILING[now[:, max(above), None]]] *= (
            1e-3 if cue.given_chord else 0.25 if voice != BASS else 0.05
        )
    if below := [other for other in known if other > voice]:
        factor[pitch < _FLOOR[now[:, min(below), None]]] *= 0.25 if voice != SOPRANO else 0.05
    if BASS in known:  # a voice under the bass changes the chord
        factor[pitch < _FLOOR[now[:, BASS, None]]] *= 1e-5 if cue.chord else 0.3


def keep_to_key(
    factor: np.ndarray, registers: np.ndarray, voice: int, key: Key, chord: Chord | None, curious: bool
) -> None:
    """A `curious` voice may leave the key, but not contradict another voice."""
    last = registers[:, LAST.start + voice]
    if not curious:
        factor *= _welcome(key, chord.mask if chord else 0).take(last, 0)
    before = _TOKEN_BITS.take(registers[:, BEFORE])
    contradicting = _false_relations(key).take(np.bitwise_or.reduce(before, axis=1) & ~before[:, voice])
    factor[_STRUCK_BITS.take(last, 0) & contradicting[:, None] > 0] *= 0.1


def keep_to_scale(factor: np.ndarray, registers: np.ndarray, voice: int, scale: int) -> None:
    factor[_BITS[registers[:, LAST.start + voice]] & scale == 0] *= _OUT_OF_MODE


def make_chord(
    factor: np.ndarray, registers: np.ndarray, voice: int, left: int, cue: Cue, discord: float, always: bool
) -> None:
    """The given chord, or the cadence's, or on a beat (or `always`) any. `left` voices choose after this one."""
    phrase = cue.phrase
    on_beat = cue.place % cue.metre.beat == 0
    arrived = phrase is not None and cue.step >= phrase.arrival
    if phrase and cue.step > phrase.arrival and (phrase.cadence or phrase.final or not on_beat) and not cue.new_chord:
        factor *= _LINGER
    if not (on_beat or arrived or cue.chord or always):
        return
    bits = _BITS.take(registers[:, LAST.start + voice], 0)
    mask = np.bitwise_or.reduce(_TOKEN_BITS[registers[:, NOW]], axis=1)[:, None] | bits
    if cue.chord:
        strict = on_beat or cue.new_chord or (phrase and cue.step == 0)
        wrong = 1e-8 if strict else 0.3
        insistence = _INSISTENCE if cue.given_chord and not cue.chosen else 1
        fit = _fits(cue.chord, bits, mask, voice, left, wrong, insistence)
        if cue.chosen and voice == BASS:
            fit = np.where(bits & cue.chord.mask, np.maximum(fit, _INVERSION), fit)
        factor *= fit
    elif phrase and (aim := phrase.cadence) and arrived:
        factor *= _fits(aim.chord, bits, mask, voice, left, 1e-6)
        if (phrase.final or aim.perfect) and voice == SOPRANO:
            factor[bits != 1 << aim.root] *= _IMPERFECT if aim.perfect else 0.02
    else:
        factor[~_COMPLETABLE[left][mask]] *= min(discord, 0.02) if arrived else discord


def come_from_dominant(factor: np.ndarray, registers: np.ndarray, voice: int, cue: Cue) -> None:
    phrase = cue.phrase
    if not (phrase and phrase.cadence and phrase.cadence.authentic) or cue.chord:
        return
    root = phrase.cadence.root
    steps = phrase.arrival - cue.step
    last = registers[:, LAST.start + voice]
    dominant = cue.metre.beat if phrase.cadence.perfect else 2  # steps
    if steps == 0 and voice == BASS:
        factor[:, (LEAP != 5) & (LEAP != -7)] *= 1e-2
    elif 0 < steps <= dominant and voice == BASS:
        factor[_BITS[last] != 1 << (root + 7) % 12] *= 0.03
    elif 0 < steps <= dominant and not (cue.key and cue.key.modal):  # the dominant is major, even in a minor key
        factor[_BITS[last] == 1 << (root + 10) % 12] *= 0.01


def _fits(
    chord: Chord, bits: np.ndarray, mask: np.ndarray, voice: int, left: int, wrong: float, insistence: float = 1.0
) -> np.ndarray:
    """Chord notes only, its own note in the bass, and the notes that matter most."""
    factor = np.where(bits & (1 << chord.bass if voice == BASS else chord.mask), 1.0, wrong)
    return factor * (wrong**insistence) ** lacking(chord)[left][mask].astype(float)


@lru_cache(256)
def lacking(chord: Chord) -> np.ndarray:
    """(voices yet to choose, set of pitch classes): the cost of the tones that even they cannot supply."""
    table = np.zeros((4, len(_MASKS)), np.float32)
    missing = np.zeros(len(_MASKS), np.int8)
    for tone, cost in zip(chord.by_importance, _NEEDED):
        absent = _MASKS >> tone & 1 == 0
        missing += absent
        table += np.float32(cost) * (absent & (missing > np.arange(4)[:, None]))
    return table
