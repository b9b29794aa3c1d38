"""What the players are doing: their voices, key, pulse, loudness and phrases."""

from collections import deque
from dataclasses import dataclass

from ..models.keys import KeyFinder
from ..models.memory import HELD, STRUCK, UNHEARD
from ..music.follower import Follower
from .keyboard import Keyboard
from .pulse import Pulse

STUCK = 20.0  # seconds after which a key that is still down no longer counts as playing
_WINDOWS = ((55, 84), (50, 77), (45, 72), (33, 64))  # where each voice's layer can follow a line
_CHORD = 0.07  # seconds within which onsets say nothing new about the pulse
_NO_PULSE = 1.2  # a log likelihood below which a note fits no rhythm


@dataclass
class Part:
    """One player's line."""

    pitch: int  # moved by octaves to where the layers can follow it
    shift: int
    struck: float
    heard: float  # when it was last known to sound
    fresh: bool = True  # not yet answered


def into_range(pitch: int, low: int, high: int) -> int:
    """The nearest octave of a pitch that is in range, or as near as a narrow range allows."""
    pitch += max(low - pitch + 11, 0) // 12 * 12
    return pitch - max(pitch - max(high, low + 11) + 11, 0) // 12 * 12


class Listener:
    def __init__(self, keys: KeyFinder) -> None:
        self.keys, self.keyboard = keys, Keyboard()
        self.parts: dict[int, Part] = {}
        self.loudness = 80.0
        self.phrase: deque[tuple[int, int]] = deque(maxlen=64)  # the pitch and step of each note so far
        self.last_note = -1e9
        self.last_step = 0
        self.spacing = 4  # steps between the last two notes
        self.error = 0.03  # seconds: how far notes tend to fall from where they were expected
        self.loose = False  # whether the last note belonged to no pulse
        self._fit = 3.0
        self._follower: Follower | None = None

    @property
    def level(self) -> float:
        """The velocity at which to accompany: a little under the players'."""
        return 0.85 * self.loudness

    def meet(self, velocity: int) -> None:
        """Someone new, as far as it can tell."""
        self.keys.restart()
        self.loudness, self._follower = velocity, None

    def melody(self, pitch: int, new_onset: bool) -> None:
        """Of notes struck together, the phrase keeps only the last that counted."""
        if self.phrase and not new_onset:
            self.phrase.pop()
        self.phrase.append((pitch, self.last_step))
        self.keys.hear(pitch)

    def note(self, time: float, pitch: int, velocity: int, voice: int) -> None:
        self.loudness += 0.3 * (velocity - self.loudness)
        shift = self.parts[voice].shift if voice in self.parts else 0
        folded = into_range(pitch + shift, *_WINDOWS[voice])
        self.parts[voice] = Part(folded, folded - pitch, time, time)

    def is_new_onset(self, time: float) -> bool:
        return time - self.last_note > _CHORD

    def given(self) -> tuple[int, ...]:
        parts = self.parts
        return tuple(parts[v].pitch + (STRUCK if parts[v].fresh else HELD) if v in parts else UNHEARD for v in range(4))

    def answered(self) -> bool:
        """True if any note was waiting for that."""
        waiting = [part for part in self.parts.values() if part.fresh]
        for part in waiting:
            part.fresh = False
        return bool(waiting)

    def silence(self, now: float) -> float:
        """Seconds since any player's note last sounded."""
        for voice, part in self.parts.items():
            if now - part.struck > STUCK:
                self.keyboard.forget(voice)
            elif self.keyboard.sounds(voice):
                part.heard = now
        return now - max((part.heard for part in self.parts.values()), default=-1e9)

    def drop_silent(self, now: float, patience: float) -> None:
        self.parts = {voice: part for voice, part in self.parts.items() if now - part.heard < patience}

    def prepare(self) -> None:
        if self._follower:
            self._follower.prepare()

    def lose_pulse(self) -> None:
        self._follower = None

    def locate(self, time: float, pulse: Pulse, follow: bool) -> int:
        """The step that a note means, counted from the next. When following, the pulse moves to fit."""
        since = pulse.count - self.last_step
        expected, step = pulse.at, pulse.step
        self.loose = False
        ahead = self._follow(time, pulse, since) if follow else pulse.nearest(time)
        if time - self.last_note < 4:
            self.error += 0.15 * (min(abs(time - expected - ahead * step), 0.08) - self.error)
        self.spacing, self.last_note, self.last_step = since + ahead, time, pulse.count + ahead
        return ahead

    def _follow(self, time: float, pulse: Pulse, since: int) -> int:
        metre, follower = pulse.metre, self._follower
        if follower is None or follower.metre != metre or time - self.last_note > 30 * follower.step:
            counted, ahead = pulse.counted(time), pulse.nearest(time)
            place = (pulse.place + ahead) % metre.bar
            if counted is None and (place % metre.beat or abs(time - pulse.time_of(ahead)) > 0.07):
                place = 0  # not in time with the ensemble, so the player is setting out afresh
            follower = self._follower = Follower(
                metre, pulse.tempo, time, place if counted is None else counted, counted is not None
            )
            ahead, self._fit = 0, 3.0
        else:
            follower.hear(time)
            ahead, half = follower.value - since, metre.beat // 2
            ahead += (follower.place - pulse.place - ahead + half) % metre.beat - half
            self._fit += 0.3 * (follower.fit - self._fit)
            self.loose = min(self._fit, follower.fit + 0.5) < _NO_PULSE and time - self.last_note > 0.3
        pulse.step = follower.step
        pulse.at = follower.time - ahead * pulse.step
        pulse.place = (follower.place - ahead) % metre.bar
        return ahead
