"""How long a note will last, from its place in the bar and from the rhythms that the player has used so far.

A small perceptron gives the chance of a note on each coming step, if none has come before it.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..theory.metre import STEPS, Metre
from .recall import NOTES, Recall

SHIPPED = Path(__file__).with_name("rhythm.npy")
VALUES = np.arange(1, 33)  # in steps
HIDDEN = 32
_BARS = 8  # that are remembered step by step
_FADE = 0.8  # of a bar's say in the player's habits, with each new one
_SYNCOPATION_MEMORY = 0.93  # of a note's say in how syncopated they are, with each new one
_ROLES = 18
_LENGTHS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17, 24])  # the shortest value of each class
_GRID_WIDTH = 2 * _ROLES + len(_LENGTHS) + 4
_HABIT_WIDTH = 25
WIDTH = _GRID_WIDTH + _HABIT_WIDTH


def _role(metre: Metre, place: int) -> int:
    """What a step is in its bar, in terms that serve every metre.

    0 to 5 are crotchet beats, 6 to 8 the quavers between them, 9 and 10 semiquavers, and the rest compound time's.
    """
    beat, within = divmod(place, metre.beat)
    is_triple = metre.beats % 3 == 0
    if metre.beat > STEPS:
        return 11 + (within + 1 if within else place > 0)
    if within == 2:
        return 6 + (2 if is_triple else beat % 2)
    if within:
        return 9 + (within > 1)
    if is_triple:
        return 0 if place == 0 else 3 + beat % 3 if beat % 3 else 1
    return 0 if place == 0 else 1 if beat % 2 == 0 else 2 + (beat == metre.beats - 1)


@cache
def grid_features(metre: Metre) -> np.ndarray:
    """(place, value, _GRID_WIDTH): where a note starts and ends, and what it lasts over."""
    roles = np.eye(_ROLES)[[_role(metre, place) for place in range(metre.bar)]]
    weights = np.array([metre.weight(place) for place in range(metre.bar)])
    starts = np.arange(metre.bar)[:, None].repeat(len(VALUES), axis=1)
    ends = (starts + VALUES) % metre.bar
    strongest = np.maximum.accumulate(np.where(VALUES > 1, weights[ends - 1], 0), axis=1)
    values = np.broadcast_to(VALUES, ends.shape)
    lengths = np.eye(len(_LENGTHS))[np.searchsorted(_LENGTHS, values, side="right") - 1]
    flags = [strongest > weights[starts], strongest > weights[ends], strongest == weights.max(), values > metre.bar]
    return np.concatenate([roles[starts], roles[ends], lengths, np.stack(flags, axis=-1)], axis=-1, dtype=np.float32)


class Rhythms(NamedTuple):
    """Several guesses at the rhythm so far. Each array has a row for a guess, which begins with the latest."""

    metre: Metre
    place: np.ndarray  # (guesses,): of the last note, in the bar
    heard: np.ndarray  # (guesses, _BARS × bar): 1 for a step with a note, -1 for one without, 0 before the first
    values: np.ndarray  # (guesses, NOTES): steps before each note
    syncopation: np.ndarray  # (guesses,): the share of recent notes that began off the beat and lasted over it

    @classmethod
    def starting(cls, metre: Metre, places: np.ndarray) -> Rhythms:
        heard = np.zeros((len(places), _BARS * metre.bar), np.float32)
        heard[:, 0] = 1
        return cls(metre, places, heard, np.zeros((len(places), NOTES), np.int16), np.zeros(len(places)))

    def after(self, parent: np.ndarray, value: np.ndarray) -> Rhythms:
        """Some of these guesses, each with one more note so many steps on."""
        metre = self.metre
        length = self.heard.shape[1]
        padded = np.full((len(parent), 2 * length), -1, np.float32)
        padded[:, length:] = self.heard[parent]
        starts = 2 * length * np.arange(len(parent)) + np.maximum(length - value, 0)
        heard = padded.take(starts[:, None] + np.arange(length))
        heard[:, 0] = 1
        values = np.concatenate([value[:, None], self.values[parent, :-1]], axis=1, dtype=np.int16)
        within = self.place[parent] % metre.beat
        is_syncopated = (within > 0) & (within + value > metre.beat)
        syncopation = _SYNCOPATION_MEMORY * self.syncopation[parent] + (1 - _SYNCOPATION_MEMORY) * is_syncopated
        return Rhythms(metre, (self.place[parent] + value) % metre.bar, heard, values, syncopation)

    def habits(self, recall: Recall, step: np.ndarray) -> np.ndarray:
        """(_HABIT_WIDTH, guesses, value): what the player has done at like moments. `step` is in seconds."""
        bar = self.metre.bar
        beat = self.metre.beat
        heard = self.heard
        guesses = len(heard)
        out = np.empty((_HABIT_WIDTH, guesses, len(VALUES)), np.float32)
        # The same step one, two and four bars ago, and how well that has foretold the last bar.
        for row, lag in enumerate((bar, 2 * bar, 4 * bar)):
            out[row] = heard[:, np.maximum(lag - VALUES, 0)] * (lag >= VALUES)
            misses = np.abs(heard[:, :bar] - heard[:, lag : lag + bar]).sum(axis=1, keepdims=True)
            out[3 + row] = out[row] / (1 + misses / 2)
        # How often that step of the bar has had a note, and that of the beat, and of the quaver.
        fading = (_FADE ** np.arange(_BARS)).astype(np.float32)
        by_bar = heard.reshape(guesses, _BARS, bar)
        notes = fading @ (by_bar > 0)
        rests = fading @ (by_bar < 0)
        for row, period in enumerate((bar, beat, 2 - bar % 2), 6):
            odds = (notes.reshape(guesses, -1, period).sum(axis=1) + 0.3) / (
                rests.reshape(guesses, -1, period).sum(axis=1) + 0.3
            )
            out[row] = np.log(odds)[:, -VALUES % period] / 3
        out[9] = heard[:, np.maximum(beat - VALUES, 0)] * (beat >= VALUES)
        out[10] = heard[:, np.maximum(2 * beat - VALUES, 0)] * (2 * beat >= VALUES)
        # What came next when the tune or its rhythm last went this way, and the last two values.
        back, match = recall.best()
        recalled = self.values[:, [*back, 0, 1]].T[:, :, None]
        strength = np.array([*match, 1, 1], np.float32)[:, None, None]
        out[11:15] = (recalled == VALUES) * strength
        out[15:19] = (recalled > VALUES) * strength
        out[19:21] = strength[:2]
        out[21] = 3 * np.sqrt(self.syncopation)[:, None]
        out[22] = np.log(step / 0.15)[:, None]
        out[23] = np.abs(heard).mean(axis=1, keepdims=True)
        out[24] = np.log(np.maximum(self.values[:, :1], 1) / STEPS)
        return out

    def log_chances(self, recall: Recall, step: np.ndarray) -> np.ndarray:
        """(guesses, value): that the last note lasts so long."""
        entry, _, exit_weights, exit_bias = _shipped()
        habits = self.habits(recall, step)
        hidden = habits.reshape(_HABIT_WIDTH, -1).T @ entry[_GRID_WIDTH:]
        hidden += _grid_drive(self.metre)[self.place].reshape(-1, HIDDEN)
        logits = (np.maximum(hidden, 0) @ exit_weights + exit_bias).reshape(habits.shape[1:])
        return logits - np.cumsum(np.log1p(np.exp(logits)), axis=1)


@cache
def _shipped() -> tuple[np.ndarray, ...]:
    """The weights into the hidden layer and its bias, then those out of it and theirs."""
    entry, *rest = np.split(np.load(SHIPPED), np.cumsum([WIDTH * HIDDEN, HIDDEN, HIDDEN]))
    return (entry.reshape(WIDTH, HIDDEN), *rest)


@cache
def _grid_drive(metre: Metre) -> np.ndarray:
    entry, bias, _, _ = _shipped()
    return grid_features(metre) @ entry[:_GRID_WIDTH] + bias
