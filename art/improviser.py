"""A line from the novelty layers, with what the paper left for later: rhythm, priming and form."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..music import REST, STEPS, Note
from .code import LOWEST, PITCHES, SILENCE, candidate_of
from .layer import NoveltyLayer, Tuning
from .rhythm import Rhythm
from .stack import TUNINGS, Stack

# What keeps a line singable, beside its reward. With nothing to vary, its first notes would be anything at all.
_CENTRE = 28  # of its register, in semitones above LOWEST
_WIDTH = 14  # semitones from there, at which a pitch's weight has fallen to 1/e
_REPEAT_WEIGHT = 0.16
_REST_WEIGHT = 0.03
_PLAIN_LENGTH = 2  # steps


@dataclass(frozen=True)
class Preset:
    tunings: tuple[Tuning, ...] = TUNINGS
    greed: float | None = 16.0  # how sharply reward decides; None always takes the best
    reach: float | None = 3.2  # semitones over which a leap's weight falls; None favours no step
    rhythm: bool = True


PRESETS = {
    "full": Preset(),
    "bare": Preset(tuple(replace(each, ripe=math.inf) for each in TUNINGS), greed=None, reach=None, rhythm=False),
    "one-layer": Preset(TUNINGS[:1]),
}


class Improviser:
    def __init__(self, weighting: str = "feedforward", preset: Preset = PRESETS["full"]) -> None:
        self.preset = preset
        self.stack = Stack(preset.tunings, weighting)
        self.rhythm = Rhythm(max(tuning.capacity for tuning in preset.tunings))

    def weights(self) -> np.ndarray:
        """A weight for each of the 48 pitches and a rest. Asking changes nothing."""
        values = self.stack.values()
        preset = self.preset
        last = self.stack.last
        if preset.greed is None:
            return (values >= values.max() - 1e-6).astype(float)
        weights = np.exp(preset.greed * (values - values.max()))
        if preset.reach:
            offsets = np.arange(PITCHES)
            leap = np.abs(offsets - last) / preset.reach
            weights[:PITCHES] *= np.exp(-leap - ((offsets - _CENTRE) / _WIDTH) ** 2)
            weights[[last, SILENCE]] *= _REPEAT_WEIGHT, _REST_WEIGHT
        return weights / weights.max()

    def by_pitch(self) -> np.ndarray:
        """The same for every MIDI pitch, with no rest."""
        return np.pad(self.weights()[:PITCHES], (LOWEST, 128 - LOWEST - PITCHES)) + 1e-12

    def choose(self, rng: np.random.Generator, lean: np.ndarray | None = None) -> int:
        """The next pitch, or REST. `lean` (128,) weighs the pitches, and rules out a rest."""
        weights = self.weights() if lean is None else self.by_pitch() * lean
        drawn = int(weights.cumsum().searchsorted(rng.random() * weights.sum()))
        return drawn if lean is not None else REST if drawn == SILENCE else drawn + LOWEST

    def hear(self, pitch: int) -> None:
        """Learn from a note, its own or anyone's."""
        self.stack.learn(candidate_of(pitch))

    def length(self, rng: np.random.Generator, place: int | None = None) -> int:
        """Steps for the note that it has just heard, which started at `place` in the bar."""
        motif, is_new = self.stack.motif
        return self.rhythm.choose(None if is_new else motif, rng, place) if self.preset.rhythm else _PLAIN_LENGTH

    def hold(self, steps: int) -> None:
        """Learn how long that note lasted."""
        if self.preset.rhythm:
            self.rhythm.learn(self.stack.motif[0], steps)

    def prime(self, notes: Iterable[Note]) -> None:
        """Learn from a melody."""
        for note in notes:
            self.hear(note.pitch)
            self.hold(max(round(note.duration * STEPS), 1))

    def play(self, rng: np.random.Generator, lean: np.ndarray | None = None) -> tuple[int, int]:
        """Choose a note and its length, and learn from it."""
        pitch = self.choose(rng, lean)
        self.hear(pitch)
        steps = self.length(rng)
        self.hold(steps)
        return pitch, steps

    def _layers(self) -> Iterable[tuple[str, NoveltyLayer]]:
        return ((f"art{n}", layer) for n, layer in enumerate([*self.stack.layers, self.rhythm.layer]))

    def state(self) -> dict[str, np.ndarray]:
        """A copy of all that it has learnt."""
        arrays = {"lengths": self.rhythm.lengths.copy()}
        for name, layer in self._layers():
            art = layer.art
            arrays |= {name: art.weights.copy(), f"{name}-use": art.use.copy(), f"{name}-ages": layer.ages.copy()}
        return arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take up what `state` returned. It must not have learnt anything yet."""
        for name, layer in self._layers():
            art = layer.art
            art.count = len(arrays[name])
            art.weights[:] = arrays[name]
            art.use[:] = arrays[f"{name}-use"]
            layer.ages[:] = arrays[f"{name}-ages"]
        self.rhythm.lengths[:] = arrays["lengths"]
