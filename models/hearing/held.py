"""A note while it lasts, and where the centre of its pitch lies."""

_MEMORY = 0.995  # in a hop
_AWAY = 0.75  # semitones from the centre, past which a frame may be of another note
_NO_PITCH = 2.0  # semitones of doubt, as in a consonant
_SETTLED = 12  # hops


class Held:
    """Times are hops."""

    def __init__(self, began: int, now: int, centre: float, pitch: int, level: float) -> None:
        self.began = began
        self.centre = centre
        self.pitch = pitch  # as it was told
        self.peak = self.told_level = level
        self.corrected = self.swelled = self.heard = now
        self.doubt = self._weight = 0.0
        self.away: list[tuple[float, float]] = []  # the last frames, while they lie far off

    def hear(self, pitch: float, doubt: float) -> None:
        """A frame counts for more, the surer it is."""
        if doubt > _NO_PITCH and self._weight:
            return
        is_settled = self.heard > self.began + _SETTLED and doubt > self.doubt / 2
        if is_settled and abs(pitch - self.centre) > _AWAY + self.doubt / 2:
            self.away.append((pitch, doubt))
            return
        self.away.clear()
        self._take(pitch, doubt)

    def go_away(self) -> None:
        """It was only a long scoop, which has arrived."""
        self._weight = 0.0
        for frame in self.away[len(self.away) // 2 :]:
            self._take(*frame)
        self.away.clear()

    def _take(self, pitch: float, doubt: float) -> None:
        weight = 1 / doubt**3
        self._weight = _MEMORY * self._weight + weight
        share = weight / self._weight
        self.doubt += share * (doubt - self.doubt)
        self.centre += share * (pitch - self.centre)
