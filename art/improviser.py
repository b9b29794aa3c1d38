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
# How readily each length starts on each sixteenth of a beat. An off-beat note leads back to the
# beat.
_GAIT = np.array(
    [[0.1, 1, 0.1, 1, 0.25, 0.25], [1, 0.05, 0.3, 0, 0, 0], [0.12, 1, 0, 0.05, 0.05, 0], [1, 0, 0, 0, 0, 0]]
)
_BEAT_CELLS = np.array(
    [np.hstack([np.eye(len(LENGTHS)), np.eye(4)[(at + LENGTHS) % 4]]) for at in range(4)], np.float32
)
_REMEMBERED = 256  # notes


@dataclass(frozen=True)
class Preset:
    layers: int = 3
    greed: float | None = 7.0  # how sharply reward decides; None always takes the best
    reach: float | None = 3.0  # semitones over which a leap loses its appeal; None has no such leaning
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
        self._rhythm = NoveltyLayer(_BEAT_CELLS.shape[2], Tuning(2.5, 0.15, 0.6, 32))
        self._place = 0  # in the beat
        # Each note's interval and length, and the upper categories that it woke.
        self._story: deque[tuple[int, int, int, int]] = deque(maxlen=_REMEMBERED)
        self._recalled: deque[tuple[int, int]] = deque()
        self._since_recall = 0

    def liking(self) -> np.ndarray:
        """A weight for each of the 48 pitches and a rest. Asking changes nothing."""
        values = self.stack.values()
        preset = self.preset
        last = self.stack.last
        if preset.greed is None:
            return (values >= values.max() - 1e-6).astype(float)
        liking = np.exp(preset.greed * (values - values.max()))
        if preset.reach:
            offsets = np.arange(PITCHES)
            liking[:PITCHES] *= np.exp(-np.abs(offsets - last) / preset.reach - ((offsets - 28) / 14) ** 2)
            liking[[last, SILENCE]] *= 0.15, 0.03
        if self._recalled and 0 <= (again := last + self._recalled[0][0]) < PITCHES:
            liking[again] += 25 * liking.sum()
        return liking / liking.max()

    def by_pitch(self) -> np.ndarray:
        """The same for every MIDI pitch, with no rest."""
        return np.pad(self.liking()[:PITCHES], (LOWEST, 128 - LOWEST - PITCHES)) + 1e-9

    def choose(self, rng: np.random.Generator, lean: np.ndarray | None = None) -> int:
        """The next pitch, or REST. `lean` (128,) weighs the pitches further, and rules out a rest."""
        weights = self.liking() if lean is None else self.by_pitch() * lean
        drawn = int(weights.cumsum().searchsorted(rng.random() * weights.sum()))
        return drawn if lean is not None else REST if drawn == SILENCE else drawn + LOWEST

    def length(self, rng: np.random.Generator, place: int | None = None) -> int:
        """Steps for the next note, which starts at `place` in the bar."""
        if not self.preset.rhythm:
            return 2
        at = (self._place if place is None else place) % 4
        weights = _GAIT[at] * np.exp(2 * self._rhythm.attempt(_BEAT_CELLS[at])[0])
        if self._recalled:
            weights[self._recalled[0][1] == LENGTHS] *= 30
        return int(rng.choice(LENGTHS, p=weights / weights.sum()))

    def hear(self, pitch: int, steps: int = 2) -> None:
        """Learn from a note, its own or anyone's."""
        stack = self.stack
        before = self.stack.last
        stack.learn(candidate_of(pitch))
        if self.preset.rhythm:
            self._rhythm.learn(_BEAT_CELLS[self._place, np.abs(LENGTHS - steps).argmin()])
            self._place = (self._place + steps) % 4
        if self.preset.form and pitch != REST:
            self._story.append((stack.last - before, steps, stack.categories[1], stack.categories[2]))
            self._shape()

    def _shape(self) -> None:
        """When the top layer's interest sags, bring back what followed when it last felt this way."""
        self._since_recall += 1
        if self._recalled:
            self._recalled.popleft()
            return
        if self._since_recall < 40 or self.stack.trend > 0:
            return
        story = list(self._story)
        (_, middle, top) = self.stack.categories
        alike = [i for i, (_, _, m, t) in enumerate(story[:-40]) if m == middle or t == top]
        if alike:
            start = max(alike, key=lambda i: (story[i][2:] == (middle, top), -abs(i - len(story) + 96))) + 1
            # It returns from wherever the line now is, and upside down if it would leave the range.
            motif = [(move, steps) for move, steps, _, _ in story[start : start + 14]]
            path = self.stack.last + np.cumsum([move for move, _ in motif])
            sign = 1 if path.min() >= 6 and path.max() < PITCHES else -1
            self._recalled = deque((sign * move, steps) for move, steps in motif)
            self._since_recall = 0

    def prime(self, notes: Iterable[Note]) -> None:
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
        arrays = {"story": np.array(self._story, np.int32).reshape(-1, 4)}
        for name, layer in self._arts():
            arrays |= {name: layer.art.weights.copy(), f"{name}-use": layer.art.use.copy()}
        return arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Into a new improviser."""
        for name, layer in self._arts():
            art = layer.art
            art.count = len(arrays[name])
            art.weights[:] = arrays[name]
            art.use[:] = arrays[f"{name}-use"]
        self._story.extend((a, b, c, d) for a, b, c, d in arrays["story"].tolist())
