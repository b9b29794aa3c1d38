"""A chord that somebody has asked for, by a message or with the keys under a split."""

from collections import deque

from ...music import Chord

_KEPT = 96  # changes: a chorus of a standard, and more
_MATCHED = 8  # of the last ones, that are looked for among those before


class Given:
    def __init__(self) -> None:
        self.chord: Chord | None = None
        self.recent: deque[Chord] = deque(maxlen=4)  # the last different ones that messages gave
        self._left_hand: float | None = None  # when it last sounded, if the chord is its own
        self._past: deque[tuple[Chord, int]] = deque(maxlen=_KEPT)  # each with the beats that it lasted
        self._counted: tuple[Chord, int] | None = None  # the present one, and the beat on which it came
        self._guess: tuple[Chord, int] | None = None  # the next, and its beat

    def take(self, chord: Chord | None, left_hand: float | None = None) -> bool:
        """Perhaps from a left hand at that time. True if it is a new chord."""
        self._left_hand = left_hand
        changed = chord != self.chord
        self.chord = chord
        if chord is None or left_hand is not None:
            self.recent.clear()
        elif chord not in self.recent:
            self.recent.append(chord)
        if chord is None:
            self._counted = self._guess = None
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

    def count(self, beat: int) -> None:
        """The chord is being played at this beat, or nearest to it."""
        if not self.chord or (self._counted and self._counted[0] == self.chord):
            return
        if self._counted:
            self._past.append((self._counted[0], beat - self._counted[1]))
        self._counted = (self.chord, beat)
        past = list(self._past)
        before = [n for n in range(len(past)) if past[n][0] == self.chord]
        alike = max(before, key=lambda n: (_alike(past, n), n), default=None)
        following = None if alike is None or alike + 1 == len(past) else past[alike + 1][0]
        self._guess = (following, beat + past[alike][1]) if following and alike is not None else None

    def expected(self, beat: int) -> tuple[Chord, float] | None:
        """Changes come round again, so what followed last time, and the beats until then."""
        return (self._guess[0], self._guess[1] - beat) if self._guess and self._guess[1] > beat else None


def _alike(past: list[tuple[Chord, int]], at: int) -> int:
    """How many of the changes before `at` are those that have just gone by."""
    most = min(at, _MATCHED)
    return next((n for n in range(most) if past[at - 1 - n] != past[-1 - n]), most)
