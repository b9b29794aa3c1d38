"""How the knobs, the novelty layers and the rules lean on the ensemble's own choices."""

from dataclasses import dataclass

import numpy as np

from ...music.score import SOPRANO
from . import few, rules
from .cues import FREE, Cue
from .features import HOLD, LEAP, STOP
from .memory import HELD, LAST, NOW, RESTING, STRUCK, UNKNOWN
from .perceptron import softmax

RANGES = ((60, 81), (53, 74), (48, 69), (36, 62))
# The power to which the chances of notes are raised, alone and accompanying.
_SHARP = 1.25
_CAREFUL = 2.0
_LILT = (8, 0.1, 0.05, 0.1, 0.5, 0.3)  # chorales never taught it compound time: how readily it moves, by step
_LAST_RESORT = 1e-5 * np.exp(-np.abs(LEAP) / 3)  # when all that the style likes is ruled out, the nearest note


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
        """(rows, CLASSES). Temperature changes which note is struck, and density how often one is."""
        chance = softmax(logits).astype(float)
        moves = chance[:, :HOLD]
        moving = moves.sum(axis=1, keepdims=True)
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
        if self.stay != 1:
            chance[:, HOLD] *= self.stay
        chance += _LAST_RESORT
        chance[:, STOP] = 0
        return chance / chance.sum(axis=1, keepdims=True)

    def factors(self, registers: np.ndarray, voice: int, left: int, known: list[int], cue: Cue) -> np.ndarray:
        """How welcome each choice is, (rows, CLASSES). `left` voices choose after this one."""
        factor = rules.in_range(registers, voice, self.ranges[voice], cue)
        rules.avoid_parallels(factor, registers, voice, known)
        if cue.key:
            curious = self.curiosity is not None and self.curiosity.voice == voice
            rules.keep_to_key(factor, registers, voice, cue.key, cue.chord, curious)
        if cue.scale:
            rules.keep_to_scale(factor, registers, voice, cue.scale)
        rules.avoid_crossing(factor, registers, voice, known, cue)
        if self.answer and left == 0:
            now = registers[:, NOW]
            theirs = np.array(cue.given) < UNKNOWN
            struck = (now >= STRUCK) & (now < UNKNOWN)
            factor[(struck & theirs).any(axis=1) & ~(struck & ~theirs).any(axis=1), HOLD] *= 1e-4
        # Under a voice that it did not choose, a discord is less likely to be one that resolves.
        discord = self.discord * (1 if cue.given == FREE else 0.3 if cue.given[SOPRANO] < UNKNOWN else 0.1)
        rules.make_chord(factor, registers, voice, left, cue, discord, self.discord < 0.01)
        rules.come_from_dominant(factor, registers, voice, cue)
        if cue.resting or cue.entering or cue.leaving or cue.subject is not None:
            few.come_and_go(factor, registers, voice, cue)
            few.keep_moving(factor, registers, voice, cue)
            few.sound_whole(factor, registers, voice, known, cue)
        return factor
