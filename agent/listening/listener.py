"""What the players are doing: their voices, loudness and phrases."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...music import STEPS, VOICES
from ...music.score import SOPRANO, TOGETHER
from ..pitch import into_range
from ..values import Heard, Onset, Support, Tone
from .hands import Hands
from .keyboard import Keyboard
from .tempo_tracker import TRILL
from .timekeeper import Timekeeper

WINDOWS = ((55, 84), (50, 77), (45, 72), (33, 64))  # where each voice's layer can follow a line
_REST = 0.15  # seconds of silence that are more than articulation
_QUICK = 0.26  # seconds between notes, which no congregation keeps up
_SLOW = 0.4
_LONGEST_DELAY = 0.08  # that is waited for. A slur may take longer to be known, but most notes do not
_RUN = 12  # notes
_PHRASE = 64  # notes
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


@dataclass
class Touch:
    """How a note of the melody was played. Times are seconds."""

    began: float
    ended: float  # or when it was last known to sound
    velocity: int


class Listener:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.timekeeper = Timekeeper(settings, lambda: bool(self.parts))
        self.pulse = self.timekeeper.pulse
        self._velocity = 80  # of the last note
        self.keyboard = Keyboard()
        self.hands = Hands()
        self._onsets: list[Onset] = []
        self._recent: deque[int] = deque(maxlen=8)  # the melody's pitches
        self._gaps: deque[float] = deque(maxlen=_RUN)  # seconds between its last notes
        self._melody_time = -1e9
        self.parts: dict[int, Part] = {}
        self.loudness = 80.0
        self.delay = 0.0  # seconds that the players' notes take to be known, lately
        self.phrase: deque[tuple[int, int]] = deque(maxlen=_PHRASE)  # the pitch and step of each note so far
        self.touches: deque[Touch] = deque(maxlen=_PHRASE)  # of the same notes

    @property
    def level(self) -> float:
        """The velocity at which to accompany: a little under the players'."""
        return 0.85 * self.loudness

    def meet(self, velocity: float) -> None:
        """Someone new, as far as it can tell."""
        self.loudness = velocity
        self._recent.clear()
        self._gaps.clear()
        self.timekeeper.meet()

    def swell(self, level: float) -> None:
        self.loudness += 0.5 * (level - self.loudness)
        if self.touches:  # a sung or blown note is as loud as it becomes
            self.touches[-1].velocity = max(self.touches[-1].velocity, round(level))

    def hear_delay(self, delay: float) -> None:
        self.delay += 0.3 * (min(delay, _LONGEST_DELAY) - self.delay) if self.delay and delay else delay - self.delay

    def correct(self, pitch: int, voice: int) -> bool:
        """A player's last note is really this one. True if it is the melody's, and had been handed on already."""
        part = self.parts[voice]
        part.pitch = into_range(pitch + part.shift, *WINDOWS[voice])
        part.shift = part.pitch - pitch
        part.recent = ()
        if voice != min(self.parts):
            return False
        was_told = not self._onsets
        self.melody(self._melody_time, pitch, bent=False)  # as the top of a rolled chord would
        return was_told

    def hear_velocity(self, velocity: int) -> None:
        self.loudness += 0.3 * (velocity - self.loudness)
        self._velocity = velocity

    def melody(self, time: float, pitch: int, *, bent: bool) -> None:
        """Of notes struck together, or reached by a bend, only the last is kept."""
        together = time - self._melody_time <= TOGETHER
        if together or bent:
            self.timekeeper.is_early = False
            for notes in (self.phrase, self._onsets, self._recent):
                if notes:
                    notes.pop()
        else:
            self._gaps.append(time - self._melody_time)
            self.timekeeper.hear_melody(time, pitch, self._velocity, is_placed=self.timekeeper.leading)
        if together and not bent:
            self.timekeeper.correct(pitch)
        self._melody_time = time
        if len(self.touches) == len(self.phrase):  # and not a note in place of the last
            self._touch(time)
        self.phrase.append((pitch, self.timekeeper.last_step))
        self._onsets.append(Onset(pitch, self.timekeeper.last_step / STEPS))
        self._recent.append(pitch)
        self.hands.melody(time, pitch, self.timekeeper.last_step, together=together)

    def _touch(self, time: float) -> None:
        if self.touches and len(self.keyboard.sounding(min(self.parts))) > 1:  # the last note is slurred to it
            self.touches[-1].ended = time
        self.touches.append(Touch(time, time, self._velocity))

    def is_left_hand(self, time: float, pitch: int) -> bool:
        return SOPRANO in self.parts and self.hands.is_left(time, pitch, self.keyboard.pitches_down())

    def support(self, now: float, ahead: int) -> Support | None:
        """What has been played under the melody since the last strong beat, at the step `ahead` of the next."""
        metre = self.pulse.metre
        group = metre.bar // 2 if metre.beats % 2 == 0 and metre.bar > 8 else metre.bar
        since = self.pulse.count + ahead - (self.pulse.place + ahead) % group
        return self.hands.support(since, now, self.keyboard.pitches_down())

    def take_phrase(self) -> list[tuple[int, int]]:
        """It is over, and the next note starts another."""
        phrase = list(self.phrase)
        self.phrase.clear()
        self.touches.clear()
        return phrase

    def forget_players(self) -> None:
        self.timekeeper.part()
        self.parts = {}
        self.take_phrase()
        self._onsets.clear()

    def forget_keys(self) -> None:
        self.keyboard = Keyboard()
        self.hands = Hands()

    def note(self, time: float, pitch: int, velocity: int, voice: int) -> bool:
        """False if it only carries on a trill or a tremolo, which is heard as one long note."""
        self.hear_velocity(velocity)
        part = self.parts.get(voice)
        # Quavers that rock between two notes are the tune itself, however quick they are.
        is_known = self.timekeeper.tempo.is_proved or not self.timekeeper.follows
        quickest = min(TRILL, 1.5 * self.pulse.step) if is_known else TRILL
        earlier = part.recent[-3:] if part and time - part.struck < quickest else ()
        recent: tuple[int, ...] = earlier + (pitch,)
        if part and recent[:2] == recent[2:] and len(set(recent)) > 1:
            part.struck = part.heard = time
            part.recent = recent
            if voice == min(self.parts) and not is_known:
                self.timekeeper.hear_trill(time, pitch, velocity)
            return False
        self._take(time, pitch, voice).recent = recent
        return True

    def _take(self, time: float, pitch: int, voice: int) -> Part:
        shift = self.parts[voice].shift if voice in self.parts else 0
        folded = into_range(pitch + shift, *WINDOWS[voice])
        self.parts[voice] = Part(folded, folded - pitch, time, time)
        return self.parts[voice]

    def _take_up(self, time: float, pitch: int, voice: int) -> Part:
        """A note that was sounding already."""
        if voice == min(self.parts):
            self._onsets.append(Onset(pitch, self.pulse.position))
        return self._take(time, pitch, voice)

    def settle(self, now: float) -> None:
        """Take up what is left sounding: the note that a trill ends on, or a drone under a tune that has stopped."""
        for voice, part in list(self.parts.items()):
            sounding = self.keyboard.sounding(voice)
            waited = now - part.struck
            if part.recent and part.recent[-1] != part.played and waited > TRILL:
                self._take_up(now, part.recent[-1], voice).heard = part.heard
            elif sounding and part.played not in sounding and waited > _DRONE:
                self._take_up(now, sounding[-1], voice)
            elif sounding and waited > 2 * _DRONE:
                self.timekeeper.loose = False  # the voices move under a long note, whatever led up to it

    def heard(self, now: float, place: int) -> Heard:
        """For a reply at this `place` in the bar."""
        parts = tuple(part and Tone(part.pitch, part.fresh) for part in map(self.parts.get, range(4)))
        if not self.parts:
            return Heard(parts, (VOICES.index(self._settings["given"]),), self.level)
        voices = tuple(sorted(self.parts))
        top = self.parts[voices[0]]
        resting = not top.fresh and not self.keyboard.sounding(voices[0]) and now - top.heard > _REST
        lowest = min(self._recent, default=None) if voices[0] == SOPRANO else None
        support = self.support(now, -((self.pulse.place - place) % self.pulse.metre.bar))
        return Heard(
            parts,
            voices,
            self.level,
            onsets=tuple(self._onsets),
            resting=resting,
            lowest=lowest,
            support=support,
            quick=2 * sum(gap < _QUICK for gap in self._gaps) > _RUN,
            unplaced=self.timekeeper.follows and not self.timekeeper.tempo.is_proved and self._is_running(now),
            early=self.timekeeper.is_early and top.fresh,
            adrift=self._is_adrift(),
        )

    def _is_running(self, now: float) -> bool:
        """Whether notes have been coming quickly, so that another is surely near."""
        return bool(self._gaps) and max(self._gaps[-1], now - self._melody_time) < _SLOW

    def _is_adrift(self) -> bool:
        is_slow = min(list(self._gaps)[-3:], default=0) > _SLOW
        return self.pulse.stalled or (
            self.timekeeper.follows and not self.timekeeper.tempo.is_proved and (is_slow or self.timekeeper.loose)
        )

    def waits_for_more(self, now: float) -> bool:
        """Whether other notes of this onset may be on their way: another player's, or on a beat the other hand's."""
        return not self.all_fresh or (self.pulse.on_beat and self.hands.are_both_playing(now))

    @property
    def all_fresh(self) -> bool:
        """Whether every player has a note that waits for its reply."""
        return all(part.fresh for part in self.parts.values())

    @property
    def latest_voice(self) -> int:
        return max(self.parts, key=lambda voice: self.parts[voice].struck)

    def answered(self) -> bool:
        """True if any note was waiting for that."""
        waiting = [part for part in self.parts.values() if part.fresh]
        for part in waiting:
            part.fresh = False
        self._onsets.clear()
        return bool(waiting)

    def silence(self, now: float) -> float:
        """Seconds since any player's note last sounded."""
        for voice, part in self.parts.items():
            if self.keyboard.sounding(voice):
                part.heard = now
                if self.touches and voice == min(self.parts):
                    self.touches[-1].ended = now
        return now - max((part.heard for part in self.parts.values()), default=-1e9)

    def drop_silent(self, now: float, patience: float) -> None:
        self.parts = {voice: part for voice, part in self.parts.items() if now - part.heard < patience}
