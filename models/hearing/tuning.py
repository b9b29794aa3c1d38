"""Which note a singer means, by how flat or sharp they have been, and by the scale that they are in.

The two are found together, by an HMM whose state is an offset and a scale: a singer who is half a semitone out is
ambiguous in any one note, and plain in a few.
"""

import math

import numpy as np

# Semitones.
_OFFSETS = np.arange(-0.7, 0.45, 0.1)
_USUAL_OFFSET = -0.1  # most who are out are flat
_OFFSET_SPREAD = 0.25
_DRIFT = 0.035  # in a note
_SPREAD = 0.26  # of a note about its aim
_SETTLED = 0.2  # the doubt of a note that has come to rest
_FURTHEST = 0.72  # from what was sung, since the band plays in tune
_BEYOND_OFFSET = 0.45  # or from where this singer would have put it
# Chances, at each note.
_AFRESH = 0.01  # that this is another singer, or another key
# And odds.
_FOREIGN = 0.2  # of a note outside the scale
_OUT_OF_KEY = 0.4  # that the band has
_COMING = 5.0
_AS_BEFORE = 1.6
_MAJOR = np.isin(np.arange(12), (0, 2, 4, 5, 7, 9, 11))
_WELCOME = np.array([np.where(np.roll(_MAJOR, tonic), 1, _FOREIGN) for tonic in range(12)]).T  # (pitch class, scale)


def _fit(errors: np.ndarray, spread: float) -> np.ndarray:
    return (1 + (errors / spread) ** 2 / 6) ** -3.5  # Student's


def _normalised(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    return values / values.sum(axis=axis)


_FIRST = _normalised(np.outer(_fit(_OFFSETS - _USUAL_OFFSET, _OFFSET_SPREAD), np.ones(12)))
_MOVES = _normalised(_fit(_OFFSETS[:, None] - _OFFSETS, _DRIFT), axis=0)


class Tuning:
    def __init__(self) -> None:
        self._chances = _FIRST  # (offset, scale)
        self._sum_up()
        self.scale = 0  # masks of pitch classes
        self.coming = 0

    def _sum_up(self) -> None:
        self._by_class = _WELCOME @ self._chances.T  # (pitch class, offset)
        self.offset = float(self._chances.sum(axis=1) @ _OFFSETS)

    def _hint(self, note: int) -> float:
        bit = 1 << note % 12
        return _COMING if self.coming & bit else _OUT_OF_KEY if self.scale and not self.scale & bit else 1.0

    def note_for(self, pitch: float, doubt: float, before: int | None = None) -> int:
        """`doubt` is the semitones by which a pitch may yet move, as early in a scoop."""
        more = min(max(doubt - _SETTLED, 0), 1)

        def odds(note: int) -> float:
            fit = self._by_class[note % 12] @ _fit(pitch - note - _OFFSETS, _SPREAD + more)
            return fit * self._hint(note) * (_AS_BEFORE if note == before else 1)

        reach = max(_FURTHEST, abs(self.offset) + _BEYOND_OFFSET) + more
        return max(range(math.ceil(pitch - reach), math.floor(pitch + reach) + 1), key=odds)

    def learn(self, pitch: float) -> None:
        notes = np.arange(-1, 3) + int(pitch)
        fits = _fit(pitch - notes - _OFFSETS[:, None], _SPREAD) * [self._hint(note) for note in notes.tolist()]
        chances = _normalised(self._chances * (fits @ _WELCOME[notes % 12]))
        self._chances = (1 - _AFRESH) * _MOVES @ chances + _AFRESH * _FIRST
        self._sum_up()
