"""Which note a singer means, by how flat or sharp they have been, and by what is expected."""

_FIRST = -0.08  # semitones: most who are out are flat
_MOST = 0.5
_RATE = 0.12  # for each note
_FIRST_RATE = 0.4
_FURTHEST = 0.72  # semitones from what was sung, since the band plays in tune
# Semitones of error that are forgiven.
_IN_SCALE = 0.2
_COMING = 0.3
_AS_BEFORE = 0.15


class Tuning:
    def __init__(self) -> None:
        self.offset = _FIRST
        self._rate = _FIRST_RATE
        self.scale = 0  # masks of pitch classes
        self.coming = 0

    def note_for(self, pitch: float, before: int | None = None) -> int:
        def cost(note: int) -> float:
            bit = 1 << note % 12
            favour = _IN_SCALE * bool(self.scale & bit) + _COMING * bool(self.coming & bit)
            return abs(pitch - self.offset - note) - favour - _AS_BEFORE * (note == before)

        return min((note for note in (int(pitch), int(pitch) + 1) if abs(note - pitch) < _FURTHEST), key=cost)

    def learn(self, pitch: float, note: int) -> None:
        offset = self.offset + self._rate * (pitch - note - self.offset)
        self.offset = min(max(offset, -_MOST), _MOST)
        self._rate = max(self._rate / (1 + self._rate), _RATE)
