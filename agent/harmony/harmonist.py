"""The key and the chord of the moment."""

from collections.abc import Mapping
from typing import Any

from ...models import Style
from ...models.keys import KeyFinder
from ...music import Chord, Key
from ..values import KeyAndChord


class Harmonist:
    def __init__(self, style: Style, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self._keys = KeyFinder(style.keys)
        self.key: Key | None = None  # of the players, or of the piece
        self.given: Chord | None = None
        self._left_hand: float | None = None  # when it last sounded, if the given chord is its own

    def take_key(self, key: Key | None) -> None:
        self.key = key

    def meet(self) -> None:
        """Someone new, who may be in any key."""
        self._keys.restart()

    def hear(self, pitch: int) -> None:
        self._keys.hear(pitch)

    def choose(self) -> KeyAndChord:
        """Under the players. The key is None until they have shown one."""
        wanted = self._settings["key"]
        key = self._keys.key if wanted == "auto" else Key.parse(wanted)
        self.key = key or self.key
        return KeyAndChord(key, self.given)

    def give(self, chord: Chord | None, left_hand: float | None = None) -> bool:
        """A chord to play over, perhaps from a left hand at that time. True if it is a new one."""
        self._left_hand = left_hand
        changed = chord != self.given
        self.given = chord
        return changed

    @property
    def from_left_hand(self) -> bool:
        return self._left_hand is not None

    def left_hand_rest(self, now: float, playing: bool) -> float:
        """Seconds for which the left hand's chord has been given with nobody `playing`."""
        if self._left_hand is None:
            return 0.0
        if playing:
            self._left_hand = now
        return now - self._left_hand
