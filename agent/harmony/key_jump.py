"""Noticing a tune in a far key. The chord layer expects near ones, and would take bars to get there."""

from collections import deque

import numpy as np

from ...models.harmony import MelodyBeat
from ...music import Key
from ...music.analysis.tonality import KEY_FIT
from ...music.theory.key import KEYS

_BEATS = 8  # that a jump is looked for in
_FAR = 3  # sharps or flats from the old key
_SURE = 9.0  # nats: about three notes that the old key lacks
_SHARPS = np.array([key.sharps for key in KEYS])
_APART = np.abs((_SHARPS - np.arange(12)[:, None] + 6) % 12 - 6)  # (signature, key)


class KeyJump:
    def __init__(self) -> None:
        self._recent: deque[tuple[MelodyBeat, Key, np.ndarray]] = deque(maxlen=_BEATS)

    def hear(self, beat: MelodyBeat, key: Key) -> list[MelodyBeat]:
        """The beats since a jump, once it is sure of one. `key` is the one that this beat began in."""
        fit = KEY_FIT[:, [tone.pitch % 12 for tone in beat.tones]].sum(axis=1)
        self._recent.append((beat, key, fit))
        apart = _APART[self._recent[0][1].sharps % 12]
        since = np.cumsum([fit for _, _, fit in reversed(self._recent)], axis=0)  # (beats back, keys)
        gain = since[:, apart >= _FAR].max(axis=1) - since[:, apart == 0].max(axis=1)
        back = int(gain.argmax())
        if gain[back] < _SURE:
            return []
        beats = [beat for beat, _, _ in self._recent][-back - 1 :]
        self._recent.clear()
        return beats
