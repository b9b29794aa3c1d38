"""The player's swing, from where their off-beat notes fall between their own beats."""

from collections import deque

from ...music.analysis.swing import in_beats, swing_in

_SPAN = 24  # beats that count
_LAPSES = 4  # beats in a row at which a swing must be missing, since one misheard beat hides it
_JITTER = 0.018  # seconds of error in a note and the beats around it together
_RUBATO = 0.01  # of a beat, likewise


class SwingTracker:
    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=3 * _SPAN)
        self._swing = 0.0
        self._lapses = 0
        self._unweighed: tuple[float, float] | None = None  # a note on a beat, and the beat's length

    @property
    def swing(self) -> float:
        """0 for a player who has shown none."""
        self.prepare()
        return self._swing

    def hear(self, time: float) -> None:
        self.prepare()
        self._times.append(time)

    def mark_beat(self, time: float, beat: float) -> None:
        """The note at this `time` was on a beat, of so many seconds."""
        self._unweighed = (time, beat)

    def lose_beat(self) -> None:
        """The beats were not where they were thought to be, so the same notes must show a swing afresh."""
        self._swing = 0.0
        self._unweighed = None

    def prepare(self) -> None:
        if self._unweighed:
            time, beat = self._unweighed
            times = [*(earlier for earlier in self._times if earlier < time), time]
            swing = swing_in(in_beats(times, beat, _SPAN), _JITTER / beat + _RUBATO, so_far=self._swing)
            self._lapses = 0 if swing else self._lapses + 1
            if swing or self._lapses >= _LAPSES:
                self._swing = swing
            self._unweighed = None
