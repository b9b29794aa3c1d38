"""A line from the novelty layers, with what the paper left for later: rhythm, priming and form."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ..music import REST, STEPS, Note
from .code import LOWEST, PITCHES, SILENCE, candidate_of
from .layer import NoveltyLayer, Tuning
from .stack import TUNINGS, Stack

LENGTHS = np.array([1, 2, 3, 4, 6, 8])  # in steps
# (sixteenth of the beat, length): how readily each starts. An off-beat note leads back to the beat.
_LENGTH_WEIGHTS = np.array(
    [
        [0.1, 1, 0.1, 1, 0.25, 0.25],
        [1, 0.05, 0.3, 0, 0, 0],
        [0.12, 1, 0, 0.05, 0.05, 0],
        [1, 0, 0, 0, 0, 0],
    ]
)
# (sixteenth of the beat, length, cell): a cell for the length, and one for where it ends.
_BEAT_CELLS = np.array(
    [np.hstack([np.eye(len(LENGTHS)), np.eye(STEPS)[(n + LENGTHS) % STEPS]]) for n in range(STEPS)],
    np.float32,
)
_RHYTHM_TUNING = Tuning(tolerance=2.5, rate=0.15, ideal=0.6, capacity=32)
_RHYTHM_GREED = 2  # how sharply reward decides a length

# What keeps a line singable, beside its reward.
_CENTRE = 28  # of its register, in semitones above LOWEST
_WIDTH = 14  # semitones from there, at which a pitch's weight has fallen to 1/e
_REPEAT_WEIGHT = 0.15
_REST_WEIGHT = 0.03

# Bringing back a motif. Lengths are in notes.
_REMEMBERED = 256
_MOTIF = 14
_RECALL_GAP = 40  # the least between two recalls, and between a motif and its return
_BEST_AGE = 96  # of a motif that returns
_RECALLED_PITCH_ODDS = 25  # against all other pitches together
_RECALLED_LENGTH_GAIN = 30
_LOWEST_RECALLED = 6  # semitones above LOWEST


@dataclass(frozen=True)
class Preset:
    layers: int = 3
    greed: float | None = 7.0  # how sharply reward decides; None always takes the best
    reach: float | None = 3.0  # semitones over which a leap's weight falls; None favours no step
    rhythm: bool = True
    form: bool = True


PRESETS = {
    "full": Preset(),
    "bare": Preset(greed=None, reach=None, rhythm=False, form=False),
    "one-layer": Preset(layers=1, form=False),
}


class Improviser:
    def __init__(self, weighting: str = "feedforward", preset: Preset = PRESETS["full"]) -> None:
        self.preset = preset
        self.stack = Stack(TUNINGS[: preset.layers], weighting)
        self._rhythm = NoveltyLayer(_BEAT_CELLS.shape[2], _RHYTHM_TUNING)
        self._place = 0  # in the beat
        # Each note's interval and length, and the upper categories that it fell in.
        self._history: deque[tuple[int, int, int, int]] = deque(maxlen=_REMEMBERED)
        self._recalled: deque[tuple[int, int]] = deque()
        self._since_recall = 0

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
        if self._recalled and 0 <= (again := last + self._recalled[0][0]) < PITCHES:
            weights[again] += _RECALLED_PITCH_ODDS * weights.sum()
        return weights / weights.max()

    def by_pitch(self) -> np.ndarray:
        """The same for every MIDI pitch, with no rest."""
        return np.pad(self.weights()[:PITCHES], (LOWEST, 128 - LOWEST - PITCHES)) + 1e-9

    def choose(self, rng: np.random.Generator, lean: np.ndarray | None = None) -> int:
        """The next pitch, or REST. `lean` (128,) weighs the pitches, and rules out a rest."""
        weights = self.weights() if lean is None else self.by_pitch() * lean
        drawn = int(weights.cumsum().searchsorted(rng.random() * weights.sum()))
        return drawn if lean is not None else REST if drawn == SILENCE else drawn + LOWEST

    def length(self, rng: np.random.Generator, place: int | None = None) -> int:
        """Steps for the next note, which starts at `place` in the bar."""
        if not self.preset.rhythm:
            return 2
        at = (self._place if place is None else place) % STEPS
        rewards, _ = self._rhythm.attempt(_BEAT_CELLS[at])
        weights = _LENGTH_WEIGHTS[at] * np.exp(_RHYTHM_GREED * rewards)
        if self._recalled:
            weights[self._recalled[0][1] == LENGTHS] *= _RECALLED_LENGTH_GAIN
        return int(rng.choice(LENGTHS, p=weights / weights.sum()))

    def hear(self, pitch: int, steps: int = 2) -> None:
        """Learn from a note, its own or anyone's."""
        stack = self.stack
        before = self.stack.last
        stack.learn(candidate_of(pitch))
        if self.preset.rhythm:
            self._rhythm.learn(_BEAT_CELLS[self._place, np.abs(LENGTHS - steps).argmin()])
            self._place = (self._place + steps) % STEPS
        if self.preset.form and pitch != REST:
            _, middle, top = stack.categories
            self._history.append((stack.last - before, steps, middle, top))
            self._recall_motif()

    def _recall_motif(self) -> None:
        """When the top layer's reward falls, bring back what once followed these categories."""
        self._since_recall += 1
        if self._recalled:
            self._recalled.popleft()
            return
        if self._since_recall < _RECALL_GAP or self.stack.trend > 0:
            return
        history = list(self._history)
        (_, middle, top) = self.stack.categories
        upper = (middle, top)
        earlier = history[:-_RECALL_GAP]
        alike = [i for i, (_, _, m, t) in enumerate(earlier) if m == middle or t == top]
        if alike:
            best_place = len(history) - _BEST_AGE
            start = 1 + max(alike, key=lambda i: (history[i][2:] == upper, -abs(i - best_place)))
            # It returns from wherever the line now is, and upside down if it would leave the range.
            motif = [(move, steps) for move, steps, _, _ in history[start : start + _MOTIF]]
            path = self.stack.last + np.cumsum([move for move, _ in motif])
            sign = 1 if path.min() >= _LOWEST_RECALLED and path.max() < PITCHES else -1
            self._recalled = deque((sign * move, steps) for move, steps in motif)
            self._since_recall = 0

    def prime(self, notes: Iterable[Note]) -> None:
        """Learn from a melody."""
        for note in notes:
            self.hear(note.pitch, max(round(note.duration * STEPS), 1))

    def play(self, rng: np.random.Generator, lean: np.ndarray | None = None) -> tuple[int, int]:
        """Choose a note and its length, and learn from it."""
        pitch = self.choose(rng, lean)
        steps = self.length(rng)
        self.hear(pitch, steps)
        return pitch, steps

    def _arts(self) -> Iterable[tuple[str, NoveltyLayer]]:
        return ((f"art{n}", layer) for n, layer in enumerate([*self.stack.layers, self._rhythm]))

    def state(self) -> dict[str, np.ndarray]:
        """A copy of all that it has learnt."""
        arrays = {"story": np.array(self._history, np.int32).reshape(-1, 4)}
        for name, layer in self._arts():
            arrays |= {name: layer.art.weights.copy(), f"{name}-use": layer.art.use.copy()}
        return arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take up what `state` returned. It must not have learnt anything yet."""
        for name, layer in self._arts():
            art = layer.art
            art.count = len(arrays[name])
            art.weights[:] = arrays[name]
            art.use[:] = arrays[f"{name}-use"]
        self._history.extend((a, b, c, d) for a, b, c, d in arrays["story"].tolist())
