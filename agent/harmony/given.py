"""A chord that somebody has asked for, by a message or with the keys under a split."""

from ...music import Chord


class Given:
    def __init__(self) -> None:
        self.chord: Chord | None = None
        self._left_hand: float | None = None  # when it last sounded, if the chord is its own

    def take(self, chord: Chord | None, left_hand: float | None = None) -> bool:
        """Perhaps from a left hand at that time. True if it is a new chord."""
        self._left_hand = left_hand
        changed = chord != self.chord
        self.chord = chord
        return changed

    @property
    def from_left_hand(self) -> bool:
        return self._left_hand is not None

    def left_hand_rest(self, now: float, playing: bool) -> float:
        """Seconds for which the left hand's chord has stood with nobody `playing`."""
        if self._left_hand is None:
            return 0.0
        if playing:
            self._left_hand = now
        return now - self._left_hand
