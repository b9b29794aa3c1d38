"""How the ensemble's own choices are leant on: ranges, voice leading, chords, cadences, and the knobs."""

from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np

from ..music import Chord, Key
from ..music.chords import IS_CHORD
from ..music.score import BASS, SOPRANO
from .cues import FREE, Cue
from .features import CLASSES, HOLD, LEAP, REACH, STOP
from .memory import BEFORE, HELD, LAST, NOW, RESTING, STRUCK, UNKNOWN
from .perceptron import softmax

RANGES = ((60, 81), (53, 74), (48, 69), (36, 62))
_MASKS = np.arange(4096)
_POPCOUNT = np.bitwise_count(_MASKS)
# Tables by pitch run REACH past both ends of the keyboard, so that every leap can be looked up.
_PITCHES = np.arange(-REACH, 128 + REACH)
_REACHED = np.arange(128)[:, None] + LEAP + REACH  # (last pitch, class): a place in such a table
_BITS = (1 << _PITCHES % 12)[_REACHED]
_TOKENS = np.arange(1024)
_SOUNDS = (_TOKENS >= HELD) & (_TOKENS < UNKNOWN)
_TOKEN_BITS = np.where(_SOUNDS, 1 << (_TOKENS & 255) % 12, 0)
_FLOOR, _CEILING = np.where(_SOUNDS, _TOKENS & 255, -99), np.where(_SOUNDS, _TOKENS & 255, 999)
_PERFECT = np.isin(np.arange(-256, 256) % 12, (0, 7))  # by the upper voice's pitch less the lower's, + 256
_SHARP, _CAREFUL = 1.25, 2.0  # the power to which the chances of notes are raised, alone and accompanying
_FOREIGN = 0.6
_LILT = (8, 0.1, 0.05, 0.1, 0.5, 0.3)  # chorales never taught it compound time: how readily it moves, by step
_LAST_RESORT = 1e-5 * np.exp(-np.abs(LEAP) / 3)  # when all that the style likes is ruled out, the nearest note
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


_COMPLETABLE, _PARALLELS = _completable(), _parallels()


@cache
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
    welcome[[(p - key.tonic) % 12 for p in key.scale] + [9, 11]] = 1
    table = welcome[(_PITCHES - key.tonic) % 12][_REACHED]
    table[:, HOLD] = 1
    return table.astype(np.float32)


@cache
def _false_relations(key: Key) -> np.ndarray:
    """For each set of pitch classes, those that would contradict one: F against F sharp."""
    table = np.zeros(4096, np.int16)
    for a, b in permutations(range(12), 2):
        if abs(key.spell(a) - key.spell(b)) == 7:
            table[_MASKS >> a & 1 == 1] |= 1 << b
    return table


@dataclass(frozen=True)
class Curiosity:
    voice: int
    amount: float  # 0 leaves the style alone; 1 leaves it only the rhythm
    liking: np.ndarray  # (128,): a weight for each next pitch


@dataclass(frozen=True)
class Steering:
    temperature: float = 1.0
    density: float = 0.5
    ranges: tuple[tuple[int, int], ...] = RANGES
    curiosity: Curiosity | None = None
    discord: float = 0.6  # the factor for a beat that is not a chord
    stay: float = 1.0  # the factor for holding a note: large when the chord has only just been sent
    answer: bool = False  # some voice should move, since a player has just struck a note

    def chances(self, logits: np.ndarray, registers: np.ndarray, voice: int, cue: Cue) -> np.ndarray:
        """The layer's distribution after the knobs, (rows, CLASSES)."""
        chance = softmax(logits).astype(float)
        moves = chance[:, :HOLD]
        moving = moves.sum(axis=1, keepdims=True)
        # The knobs change which note is struck, and how often one is, each without the other.
        # Under a voice that it did not choose it is more careful, since it cannot bend that voice to a whim.
        accompanying = any(HELD <= token < UNKNOWN for token in cue.given)
        power = (_CAREFUL if accompanying else _SHARP) / self.temperature
        if self.curiosity and self.curiosity.voice == voice:
            pitch = np.clip(registers[:, LAST.start + voice, None] + LEAP[:HOLD], 0, 127)
            moves = (moves + 1e-12) ** (power * (1 - self.curiosity.amount)) * self.curiosity.liking[pitch]
        else:
            moves = (moves / (moves.max(axis=1, keepdims=True) + 1e-300) + 1e-12) ** power
        if cue.place % cue.metre.beat:
            moving *= 30 ** (2 * self.density - 1) if self.density else 1e-9
        elif self.density < 0.5 and cue.metre.weight(cue.place) == 2:
            moving *= 30 ** (2 * self.density - 1)
        if cue.metre.beat == 6 and RESTING not in cue.given[1:]:
            moving *= _LILT[cue.place % 6]
        chance[:, :HOLD] = moves * (moving / moves.sum(axis=1, keepdims=True))
        chance[:, HOLD] *= self.stay
        chance += _LAST_RESORT
        chance[:, STOP] = 0
        return chance / chance.sum(axis=1, keepdims=True)

    def factors(self, registers: np.ndarray, voice: int, left: int, known: list[int], cue: Cue) -> np.ndarray:
        """How welcome each choice is, (rows, CLASSES). `left` voices choose after this one."""
        last, now, before = registers[:, LAST.start + voice], registers[:, NOW], registers[:, BEFORE]
        factor = _within(*self.ranges[voice])[last]
        phrase, on_beat = cue.phrase, cue.place % cue.metre.beat == 0
        # A resting voice comes in, and a phrase starts with a new note.
        factor[:, HOLD] *= (before[:, voice] >= HELD) * (1e-4 if phrase and cue.step == phrase.start else 1.0)
        for other in known:
            move = _FLOOR[now[:, other]] - _CEILING[before[:, other]]
            apart = (registers[:, LAST.start + other] - last) * (1 if other < voice else -1)
            if (risk := _PERFECT[apart + 256] & (move > -99) & (move != 0)).any():
                factor *= _PARALLELS[move * risk + 128]
        if cue.key:
            if not (self.curiosity and self.curiosity.voice == voice):
                factor *= _at_home(cue.key)[last]
            others = np.bitwise_or.reduce(_TOKEN_BITS[before], axis=1) & ~_TOKEN_BITS[before[:, voice]]
            factor[:, :HOLD][_BITS[last, :HOLD] & _false_relations(cue.key)[others, None] > 0] *= 0.1
        if known:
            pitch = last[:, None] + LEAP
            if above := [other for other in known if other < voice]:
                factor[pitch > _CEILING[now[:, max(above), None]]] *= 0.25 if voice != BASS else 0.05
            if below := [other for other in known if other > voice]:
                factor[pitch < _FLOOR[now[:, min(below), None]]] *= 0.25 if voice != SOPRANO else 0.05
            if BASS in known:  # a voice under the bass changes the chord
                factor[pitch < _FLOOR[now[:, BASS, None]]] *= 1e-5 if cue.chord else 0.3
        if self.answer and left == 0:
            struck = (now >= STRUCK) & (now < UNKNOWN)
            theirs = np.array(cue.given) < UNKNOWN
            factor[(struck & theirs).any(axis=1) & ~(struck & ~theirs).any(axis=1), HOLD] *= 1e-4
        arrived = phrase is not None and cue.step >= phrase.arrival
        if phrase and cue.step > phrase.arrival and (phrase.cadence or phrase.final or not on_beat):
            factor *= _LINGER
        if on_beat or arrived or cue.chord or self.discord < 0.01:
            bits = _BITS[last]
            mask = np.bitwise_or.reduce(_TOKEN_BITS[now], axis=1)[:, None] | bits
            if cue.chord:
                factor *= _fits(
                    cue.chord, bits, mask, voice, left, 1e-8 if on_beat or (phrase and cue.step == 0) else 0.3
                )
            elif phrase and phrase.cadence and arrived:
                aim = phrase.cadence
                factor *= _fits(Chord.on(aim.root, "m" * aim.minor), bits, mask, voice, left, 1e-6)
                if phrase.final and voice == SOPRANO:
                    factor[bits != 1 << aim.root] *= 0.02
            else:
                # Under a voice that it did not choose, a discord is less likely to be one that resolves.
                discord = self.discord * (1 if cue.given == FREE else 0.3 if cue.given[SOPRANO] < UNKNOWN else 0.1)
                factor[~_COMPLETABLE[left][mask]] *= min(discord, 0.02) if arrived else discord
        if phrase and phrase.cadence and phrase.cadence.authentic and not cue.chord:
            root, left = phrase.cadence.root, phrase.arrival - cue.step
            if left == 0 and voice == BASS:
                factor[:, (LEAP != 5) & (LEAP != -7)] *= 1e-2
            elif 0 < left <= 2 and voice == BASS:
                factor[_BITS[last] != 1 << (root + 7) % 12] *= 0.03
            elif 0 < left <= 2:  # the dominant is major, even in a minor key
                factor[_BITS[last] == 1 << (root + 10) % 12] *= 0.01
        return factor


def _fits(chord: Chord, bits: np.ndarray, mask: np.ndarray, voice: int, left: int, wrong: float) -> np.ndarray:
    """Chord notes only, its own note in the bass, and all of it but the fifth."""
    needed = chord.mask & ~(1 << (chord.root + 7) % 12)
    factor = np.where(bits & (1 << chord.bass if voice == BASS else chord.mask), 1.0, wrong)
    return factor * wrong ** (0.5 * np.maximum(_POPCOUNT[needed & ~mask].astype(int) - left, 0))
