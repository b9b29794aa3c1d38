"""Playing the learnt voice layers.

The voices are chosen one after another, so an early choice can leave a later voice no good note. A particle
filter keeps several partial chords, and several ways through the steps to come, and draws one at the end.
That follows the style's own distribution times the steering; keeping the best few would make it dull.
"""

from collections.abc import Sequence

import numpy as np

from ...music import VOICES
from ..network import Network
from .cues import Cue
from .features import CHORD, CONTEXT, ECHO, HOLD, LEAP, chromas
from .memory import CUE, HELD, LAST, NOW, RESTING, STRUCK, UNHEARD, Memory
from .perceptron import Perceptron, softmax
from .steering import Steering

Tokens = tuple[int, ...]
_TOKEN = LEAP + np.where(np.arange(len(LEAP)) == HOLD, HELD, STRUCK)  # to add to the last pitch
PARTICLES = 12
CADENCE_PARTICLES = 32


class _Past:
    """A memory that is worked out only when it is needed, which is after the notes have gone out."""

    def __init__(self, memory: Memory, steps: tuple[Tokens, ...] = ()) -> None:
        self.known = memory
        self.steps = steps

    @property
    def memory(self) -> Memory:
        for tokens in self.steps:
            self.known = self.known.after(np.array([tokens]))
        self.steps = ()
        return self.known


class Ensemble:
    def __init__(self, net: Perceptron, network: Network, *, imitates: bool = False) -> None:
        self.net = net
        self.imitates = imitates  # whether a voice that enters takes up the opening motif
        self.voices = network.voices
        self._deaf = {
            VOICES.index(layer.plays[0]): [v for v in self.voices if VOICES[v] not in layer.hears]
            for layer in network.layers[1:]
        }
        self._past = self._earlier = _Past(Memory.blank())

    def reset(self) -> None:
        self._past = self._earlier = _Past(Memory.blank())

    def begin(self, cues: Sequence[Cue], steering: Steering, rng: np.random.Generator) -> None:
        self._past = self._earlier = _Past(self._past.memory.fresh())

    def commit(self, cue: Cue, tokens: Tokens) -> None:
        past = self._past
        self._earlier = past
        if cue.before_new_strain:
            past = _Past(past.memory.recent())
        self._past = _Past(past.known, (*past.steps, tokens)) if len(past.steps) < 8 else _Past(past.memory, (tokens,))

    def undo(self) -> None:
        self._past = self._earlier

    def propose(self, cues: Sequence[Cue], steering: Steering, rng: np.random.Generator) -> list[Tokens]:
        """Tokens for the next steps, chosen together so that the first ones lead well to the last."""
        memory = self._past.memory
        weight = np.ones(1)
        trail = []
        particles = PARTICLES if len(cues) == 1 else CADENCE_PARTICLES
        for n, cue in enumerate(cues, 1):
            rows = np.arange(len(weight))
            given = np.array([cue.given] * len(rows))
            parent, now, weight = self._step(
                memory, rows, 0 * rows, given, weight, cue, steering, rng, particles, n == len(cues)
            )
            trail.append((parent, now))
            if n < len(cues):
                memory = memory.rows(parent).after(now)
        row = 0
        path = []
        for parent, now in reversed(trail):
            path.append(tuple(now[row].tolist()))
            row = parent[row]
        return path[::-1]

    def replies(
        self, cue: Cue, options: Sequence[Tokens], steering: Steering, rng: np.random.Generator
    ) -> list[Tokens]:
        """The next step for each of several things that the players might do. All give the same voices."""
        groups = np.arange(len(options))
        _, now, _ = self._step(
            self._past.memory,
            0 * groups,
            groups,
            np.array(options),
            groups * 0 + 1.0,
            cue._replace(given=options[0]),
            steering,
            rng,
            PARTICLES,
            True,
        )
        return [tuple(row) for row in now.tolist()]

    def expects(self, cue: Cue, voice: int) -> np.ndarray:
        """The layer's own distribution over the next step of one voice, before any steering."""
        registers = self._registers(self._past.memory, cue)
        activation, echoes = self._context(self._past.memory, registers, np.array([voice]))
        registers[:, NOW] = cue.given
        chosen = self.net.activation(CHORD.of(registers, voice))
        return softmax(self.net.logits(activation[:, 0] + chosen, echoes[:, 0]))[0]

    def _registers(self, memory: Memory, cue: Cue) -> np.ndarray:
        registers = memory.registers.copy()
        registers[:, CUE] = cue.registers()
        return registers

    def _context(self, memory: Memory, registers: np.ndarray, voices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        turned = chromas(memory.chroma, registers[:, LAST.start + voices])
        return self.net.activation(CONTEXT.of(registers, voices), turned), ECHO.of(registers, voices)

    def _step(
        self,
        memory: Memory,
        parent: np.ndarray,  # (rows,): each particle's row of the memory
        group: np.ndarray,  # (rows,), rising: particles compete only within their group
        given: np.ndarray,  # (rows, 4)
        weight: np.ndarray,
        cue: Cue,
        steering: Steering,
        rng: np.random.Generator,
        particles: int,
        decide: bool,  # whether to end with one particle in each group
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        free = [v for v in self.voices if cue.given[v] == UNHEARD]
        known = [v for v in range(4) if cue.given[v] != UNHEARD]
        if not free:
            return parent, np.where(given == UNHEARD, RESTING, given), weight
        registers = self._registers(memory, cue)
        activation, echoes = self._context(memory, registers, np.array(free))
        registers = registers[parent]
        registers[:, NOW] = given
        groups = np.arange(group[-1] + 1)[:, None]
        for n, (voice, dice) in enumerate(zip(free, rng.random(len(free)).tolist())):
            heard = registers
            if deaf := [NOW.start + v for v in free[:n] if v in self._deaf[voice]]:
                heard = registers.copy()
                heard[:, deaf] = UNHEARD
            chosen = self.net.activation(CHORD.of(heard, voice))
            logits = self.net.logits(activation[:, n].take(parent, 0) + chosen, echoes[:, n].take(parent, 0))
            left = len(free) - n - 1
            chance = steering.chances(logits, registers, voice, cue)
            chance *= steering.factors(registers, voice, left, known, cue)
            # Systematic resampling, with each group's total scaled to 1. Equal draws merge into one row.
            chance *= (weight / np.bincount(group, weight * chance.sum(axis=1))[group])[:, None]
            draws = 1 if decide and not left else particles
            marks = groups + (np.arange(draws) + 1e-6 + dice * (1 - 2e-6)) / draws
            counts = np.bincount(chance.cumsum().searchsorted(marks.ravel()))
            drawn = counts.nonzero()[0]
            row, choice = np.divmod(drawn, len(LEAP))
            registers = registers.take(row, 0)
            parent = parent[row]
            group = group[row]
            weight = counts[drawn]
            registers[:, NOW.start + voice] = registers[:, LAST.start + voice] + _TOKEN[choice]
            known.append(voice)
        now = registers[:, NOW]
        return parent, np.where(now == UNHEARD, RESTING, now), weight
