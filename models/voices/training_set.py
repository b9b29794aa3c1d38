"""Pieces turned into examples for the voice layers, and the layers trained and scored on them."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...music import Grid, Score
from ...support.workers import Progress, quiet
from .cues import AHEAD, Cue, cues_of, phrases_of
from .features import CHORD, CONTEXT, ECHO, HOLD, chromas, outcome
from .memory import BEFORE, COLUMN, CUE, LAST, NOW, RESTING, SPAN, UNHEARD, Memory, tokens_of
from .perceptron import Batch, Perceptron, fit

ORDER = (0, 3, 1, 2)  # soprano, bass, alto, tenor
_EARLIER = np.argsort(ORDER)[None, :] < np.argsort(ORDER)[:, None]  # [voice, other]
_BATCH = 1024
# Passes, learning rate, weight decay.
_FROM_NOTHING = (60, 3e-3, 0.7)
_ADAPTING = (12, 6e-4, 0.0)
_LONGEST = 2048  # steps remembered together; a longer piece is cut, so that pieces batch evenly
# Which voices a player supplies, and how often. One network learns to accompany any of them.
_GIVEN = np.array([[n >> v & 1 for v in range(4)] for n in range(15)], bool)
_OFTEN = np.array([{0: 38, 1: 34, 2: 5, 4: 5, 8: 8}.get(n, 1) for n in range(15)]) / 100
_PHRASE = slice(SPAN["approach"].start, SPAN["closing"].stop)


class TrainingSet:
    """The memory before every step of some pieces, and what each voice did next."""

    def __init__(self, pieces: Sequence[tuple[Grid, Sequence[Cue]]]) -> None:
        parts = [
            (tokens[at : at + _LONGEST], np.array([cue.registers() for cue in cues[at : at + _LONGEST]]))
            for tokens, cues in ((tokens_of(grid), cues) for grid, cues in pieces)
            for at in range(0, len(tokens), _LONGEST)
        ]
        parts.sort(key=lambda part: -len(part[0]))
        lengths = np.array([len(tokens) for tokens, _ in parts])
        starts = np.cumsum(lengths) - lengths
        self.tokens = np.concatenate([tokens for tokens, _ in parts])
        self.registers = np.empty((len(self.tokens), CUE.stop), np.int16)
        self.chroma = np.empty((len(self.tokens), 3, 12), np.float32)
        for group in range(0, len(parts), 128):
            memory = Memory.blank(len(lengths[group : group + 128]))
            for step in range(lengths[group]):
                rows = starts[group : group + 128][lengths[group : group + 128] > step] + step
                if len(rows) < len(memory.registers):
                    memory = memory.rows(np.arange(len(rows)))
                self.registers[rows] = memory.registers
                self.chroma[rows] = memory.chroma
                memory = memory.after(self.tokens[rows])
        self.registers[:, CUE] = np.concatenate([cues for _, cues in parts])
        self._last_step = np.repeat(starts + lengths - 1, lengths)
        self.outcome = outcome(self.tokens, self.registers[:, LAST], self.registers[:, BEFORE])
        present = np.repeat([(tokens != RESTING).any(axis=0) for tokens, _ in parts], lengths, axis=0)
        self.steps, self.voices = np.nonzero(present)

    @classmethod
    def of(cls, scores: Sequence[Score], *, told: bool = True) -> TrainingSet:
        """If `told`, each step knows the piece's key and the cadence ahead. If not, only the past and the metre."""
        grids = [Grid.of(score, legato=1) for score in scores]
        if not told:
            return cls([(grid, cues_of(grid, None, [])) for grid in grids])
        return cls([(g, cues_of(g, s.key, phrases_of(s, g))) for s, g in zip(scores, grids)])

    def _batch(self, which: np.ndarray, weight: np.ndarray, rng: np.random.Generator | None = None) -> Batch:
        steps = self.steps[which]
        voices = self.voices[which]
        rows = np.arange(len(which))
        registers = self.registers[steps].astype(np.intp)
        known = _EARLIER[voices]
        if rng:
            # On stage a layer may know less of the form than a score tells, and more of the other voices.
            given = _GIVEN[rng.choice(len(_GIVEN), len(rows), p=_OFTEN)]
            given &= ~given[rows, voices][:, None]
            known = known | given
            key, phrase, cadence, future = rng.random((4, len(rows)))
            future = (future < 0.5) & given.any(axis=1) & (registers[:, COLUMN["closing"]] > 0)
            phrase = (phrase < np.where(given.any(axis=1), 0.8, 0.1)) & ~future
            registers[key < 0.25, COLUMN["key"]] = 64
            registers[phrase, _PHRASE] = 0
            registers[phrase | (cadence < np.where(given.any(axis=1), 0.6, 0.1)), COLUMN["cadence"]] = 64
            lead = given[future].argmax(axis=1)
            at = steps[future, None]
            later = at + np.array(AHEAD)
            tokens = self.tokens[np.minimum(later, self._last_step[at]), lead[:, None]]
            registers[future, COLUMN["lead"]] = lead + 1
            registers[future, SPAN["ahead"]] = tokens
        registers[:, NOW] = np.where(known, self.tokens[steps], UNHEARD)
        return Batch(
            np.concatenate([CONTEXT.each(registers, voices), CHORD.each(registers, voices)], axis=1),
            chromas(self.chroma[steps], registers[:, LAST][rows, voices][:, None])[:, 0],
            ECHO.each(registers, voices),
            self.outcome[steps, voices],
            weight.astype(np.float32),
        )

    def _batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        # Holding through an odd sixteenth is half of the data and teaches little: draw few, and weigh them up.
        idle = (self.outcome[self.steps, self.voices] == HOLD) & (self.registers[self.steps, COLUMN["pulse"]] % 2 == 1)
        while True:
            drawn = rng.permutation(np.flatnonzero(~idle | (rng.random(len(idle)) < 0.2)))
            for which in np.array_split(drawn, max(len(drawn) // _BATCH, 1)):
                yield self._batch(which, np.where(idle[which], 5.0, 1.0), rng)

    def train(self, start: Perceptron | None = None, *, seed: int = 0, progress: Progress = quiet) -> Perceptron:
        """A new network: from nothing, or gently adapted from `start`."""
        rng = np.random.default_rng(seed)
        net = Perceptron(start.weights) if start else Perceptron.random(rng)
        passes, rate, decay = _ADAPTING if start else _FROM_NOTHING
        steps = round(passes * max(0.6 * len(self.steps) / _BATCH, 1))
        fit(
            net,
            self._batches(rng),
            steps,
            rng,
            rate=rate,
            decay=decay,
            report=lambda n: progress("Training the voices", n, steps),
        )
        return net

    def nats(self, net: Perceptron) -> tuple[np.ndarray, np.ndarray]:
        """For each voice, the total loss and the number of steps."""
        everything = np.array_split(np.arange(len(self.steps)), len(self.steps) // 256 + 1)
        loss = np.concatenate([net.loss(self._batch(which, np.ones(len(which)))) for which in everything])
        return np.bincount(self.voices, loss, 4), np.bincount(self.voices, minlength=4)
