"""What the players are doing: their voices, key, pulse, loudness and phrases."""

from collections import deque
from dataclasses import dataclass

from ...models.keys import KeyFinder
from ...models.voices.memory import HELD, STRUCK, UNHEARD
from .keyboard import Keyboard
from .pulse import Pulse
from .tempo_tracker import TRILL, TempoTracker

_WINDOWS = ((55, 84), (50, 77), (45, 72), (33, 64))  # where each voice's layer can follow a line
_CHORD = 0.07  # seconds within which onsets say nothing new about the pulse
_DRONE = 2.0  # seconds after which a key that has outlasted the melody is the note to play under


@dataclass
class Part:
    """One player's line."""

    pitch: int  # moved by octaves to where the layers can follow it
    shift: int
    struck: float
    heard: float  # when it was last known to sound
    fresh: bool = True  # not yet answered
    recent: tuple[int, ...] = ()  # the pitches of its last quick notes, as played

    @property
    def played(self) -> int:
        return self.pitch - self.shift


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
        self.leading = False  # whether the last note moved the pulse
        self.tempo = TempoTracker()

    @property
    def level(self) -> float:
        """The velocity at which to accompany: a little under the players'."""
        return 0.85 * self.loudness

    def meet(self, velocity: int) -> None:
        """Someone new, as far as it can tell."""
        self.keys.restart()
        self.loudness = velocity
        self.lose_pulse()

    def swell(self, level: float) -> None:
        self.loudness += 0.5 * (level - self.loudness)

    def melody(self, pitch: int, new_onset: bool) -> None:
        """Of notes struck together, the phrase keeps only the last that counted."""
        if self.phrase and not new_onset:
            self.phrase.pop()
        self.phrase.append((pitch, self.last_step))
        self.keys.hear(pitch)

    def note(self, time: float, pitch: int, velocity: int, voice: int) -> bool:
        """False if it only carries on a trill or a tremolo, which is heard as one long note."""
        self.loudness += 0.3 * (velocity - self.loudness)
        part = self.parts.get(voice)
        earlier = part.recent[-3:] if part and time - part.struck < TRILL else ()
        recent: tuple[int, ...] = earlier + (pitch,)
        if part and recent[:2] == recent[2:] and len(set(recent)) > 1:
            part.struck = part.heard = time
            part.recent = recent
            return False
        self._take(time, pitch, voice).recent = recent
        return True

    def _take(self, time: float, pitch: int, voice: int) -> Part:
        shift = self.parts[voice].shift if voice in self.parts else 0
        folded = into_range(pitch + shift, *_WINDOWS[voice])
        self.parts[voice] = Part(folded, folded - pitch, time, time)
        return self.parts[voice]

    def settle(self, now: float) -> None:
        """Take up what is left sounding: the note that a trill ends on, or a drone under a tune that has stopped."""
        for voice, part in list(self.parts.items()):
            sounding, waited = self.keyboard.sounding(voice), now - part.struck
            if part.recent and part.recent[-1] != part.played and waited > TRILL:
                self._take(now, part.recent[-1], voice).heard = part.heard
            elif sounding and part.played not in sounding and waited > _DRONE:
                self._take(now, sounding[-1], voice)
            elif sounding and waited > 2 * _DRONE:
                self.loose = False  # the voices move under a long note, whatever led up to it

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
            if self.keyboard.sounding(voice):
                part.heard = now
        return now - max((part.heard for part in self.parts.values()), default=-1e9)

    def drop_silent(self, now: float, patience: float) -> None:
        self.parts = {voice: part for voice, part in self.parts.items() if now - part.heard < patience}

    def prepare(self) -> None:
        self.tempo.prepare()

    def lose_pulse(self) -> None:
        self.tempo.forget()

    def locate(self, time: float, pitch: int, pulse: Pulse, follow: bool) -> int:
        """The step that a note means, counted from the next. When following, the pulse moves to fit."""
        since = pulse.count - self.last_step
        expected, step = pulse.at, pulse.step
        followed = self.tempo.hear(time, pitch, time - self.last_note, pulse) if follow else None
        self.leading = followed is not None
        self.loose = follow and self.tempo.loose
        ahead = pulse.nearest(time) if followed is None else followed
        if time - self.last_note < 4:
            self.error += 0.15 * (min(abs(time - expected - ahead * step), 0.08) - self.error)
        self.spacing, self.last_note, self.last_step = since + ahead, time, pulse.count + ahead
        return ahead
