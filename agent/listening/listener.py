"""What the players are doing: their voices, pulse, loudness and phrases."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...music import STEPS, VOICES, Metre
from ...music.score import SOPRANO, TOGETHER
from ..parameters import DEFAULTS
from ..pitch import into_range
from ..values import Heard, Onset, Support, Tone
from .hands import Hands
from .keyboard import Keyboard
from .metre_finder import Hints, MetreFinder, Reading, is_modelled
from .pulse import Pulse
from .swing_tracker import SwingTracker
from .tempo_tracker import TRILL, TempoTracker

_WINDOWS = ((55, 84), (50, 77), (45, 72), (33, 64))  # where each voice's layer can follow a line
_REST = 0.15  # seconds of silence that are more than articulation
_QUICK = 0.26  # seconds between notes, which no congregation keeps up
_SLOW = 0.4
_RUN = 12  # notes
_CRUSHED = 0.03  # seconds before its step at which a note may be a grace note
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


class Listener:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.pulse = Pulse(Metre.parse(settings["metre"]), settings["tempo"], settings["swing"])
        self.borrowed_tempo = False  # whether the pulse has a player's tempo or swing, and not the settings'
        self._borrowed_metre: Metre | None = None
        self._is_metre_given = False
        self._was_counted_in = False  # whether this player was
        self._metre_finder = MetreFinder()
        self._swing = SwingTracker()
        self._velocity = 80  # of the last note
        self.keyboard = Keyboard()
        self.hands = Hands()
        self._onsets: list[Onset] = []
        self._recent: deque[int] = deque(maxlen=8)  # the melody's pitches
        self._gaps: deque[float] = deque(maxlen=_RUN)  # seconds between its last notes
        self._melody_time = -1e9
        self.parts: dict[int, Part] = {}
        self.loudness = 80.0
        self.phrase: deque[tuple[int, int]] = deque(maxlen=64)  # the pitch and step of each note so far
        self.last_note = -1e9
        self.last_step = 0
        self.spacing = 4  # steps between the last two notes
        self.error = 0.03  # seconds: how far notes tend to fall from where they were expected
        self._is_early = False  # whether the last note was
        self.loose = False  # whether the last note belonged to no pulse
        self.leading = False  # whether the last note moved the pulse
        self.tempo = TempoTracker()

    @property
    def level(self) -> float:
        """The velocity at which to accompany: a little under the players'."""
        return 0.85 * self.loudness

    @property
    def wanted_metre(self) -> Metre:
        """The metre to change to at the end of a phrase."""
        return self._borrowed_metre or Metre.parse(self._settings["metre"])

    @property
    def knows_the_beat(self) -> bool:
        """Whether a pattern on the pulse's beats would be in time with the player."""
        if not (self._following and self.parts):
            return not self.pulse.stalled
        if self.tempo.is_counted or not is_modelled(self.pulse.metre):
            return self.tempo.is_proved
        return self._metre_finder.is_trusted

    def give_metre(self) -> None:
        """`metre` has been chosen, so from now on a player's is never taken instead."""
        self._is_metre_given = True
        self._borrowed_metre = None
        self._metre_finder.restart()

    def count_in(self, metre: Metre) -> None:
        """The next step starts a bar, and the player knows it."""
        self.give_metre()
        self.pulse.change_metre(metre)
        self.lose_pulse()
        self.tempo.is_conducted = self._following

    def return_metre(self) -> bool:
        """Go back to `metre` at once. True if that is a change."""
        borrowed = self._borrowed_metre
        self._borrowed_metre = None
        if borrowed is None or self.pulse.metre == self.wanted_metre:
            return False
        self.pulse.change_metre(self.wanted_metre)
        self.lose_pulse()
        return True

    def own_swing(self) -> None:
        """Go back to `swing`, until a player shows theirs again."""
        self._swing = SwingTracker()
        self.pulse.swing = self._settings["swing"]

    def meet(self, velocity: float) -> None:
        """Someone new, as far as it can tell."""
        self.loudness = velocity
        self._recent.clear()
        self._gaps.clear()
        self._was_counted_in = False
        self.lose_pulse()
        self.own_swing()

    def swell(self, level: float) -> None:
        self.loudness += 0.5 * (level - self.loudness)

    def melody(self, time: float, pitch: int, *, bent: bool) -> None:
        """Of notes struck together, or reached by a bend, only the last is kept."""
        together = time - self._melody_time <= TOGETHER
        if together or bent:
            self._is_early = False
            for notes in (self.phrase, self._onsets, self._recent):
                if notes:
                    notes.pop()
        else:
            self._gaps.append(time - self._melody_time)
            self._tell_metre_finder(time, pitch, is_placed=self.leading)
        if together and not bent:
            self._metre_finder.correct(pitch)
        self._melody_time = time
        self.phrase.append((pitch, self.last_step))
        self._onsets.append(Onset(pitch, self.last_step / STEPS))
        self._recent.append(pitch)
        self.hands.melody(time, pitch, self.last_step, together=together)

    def _tell_metre_finder(self, time: float, pitch: int, *, is_placed: bool) -> None:
        pulse = self.pulse
        if not self._following or self.tempo.is_counted:
            return
        metre = self.wanted_metre if self._is_metre_given or self._was_counted_in else None
        if metre and not (metre == pulse.metre and is_modelled(metre)):
            return
        tempo = self._settings["tempo"]
        hints = Hints(metre, None if tempo == DEFAULTS["tempo"] else tempo)
        reading = Reading(time, pulse.metre, self.last_place, pulse.step)
        self._metre_finder.hear(pitch, self._velocity, reading, hints, is_placed=is_placed)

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
        return phrase

    def forget_players(self) -> None:
        self.parts = {}
        self.phrase.clear()
        self._onsets.clear()
        self._metre_finder.restart()

    def forget_keys(self) -> None:
        self.keyboard = Keyboard()
        self.hands = Hands()

    def note(self, time: float, pitch: int, velocity: int, voice: int) -> bool:
        """False if it only carries on a trill or a tremolo, which is heard as one long note."""
        self.loudness += 0.3 * (velocity - self.loudness)
        self._velocity = velocity
        part = self.parts.get(voice)
        # Quavers that rock between two notes are the tune itself, however quick they are.
        is_known = self.tempo.is_proved or not self._following
        quickest = min(TRILL, 1.5 * self.pulse.step) if is_known else TRILL
        earlier = part.recent[-3:] if part and time - part.struck < quickest else ()
        recent: tuple[int, ...] = earlier + (pitch,)
        if part and recent[:2] == recent[2:] and len(set(recent)) > 1:
            part.struck = part.heard = time
            part.recent = recent
            if voice == min(self.parts) and not is_known:  # it may be the tune after all
                self._swing.hear(time)
                self._tell_metre_finder(time, pitch, is_placed=False)
            return False
        self._take(time, pitch, voice).recent = recent
        return True

    def _take(self, time: float, pitch: int, voice: int) -> Part:
        shift = self.parts[voice].shift if voice in self.parts else 0
        folded = into_range(pitch + shift, *_WINDOWS[voice])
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
                self.loose = False  # the voices move under a long note, whatever led up to it

    def is_new_onset(self, time: float) -> bool:
        return time - self.last_note > TOGETHER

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
            unplaced=self._following and not self.tempo.is_proved and self._is_running(now),
            early=self._is_early and top.fresh,
            adrift=self._is_adrift(),
        )

    def _is_running(self, now: float) -> bool:
        """Whether notes have been coming quickly, so that another is surely near."""
        return bool(self._gaps) and max(self._gaps[-1], now - self._melody_time) < _SLOW

    def _is_adrift(self) -> bool:
        is_slow = min(list(self._gaps)[-3:], default=0) > _SLOW
        return self.pulse.stalled or (self._following and not self.tempo.is_proved and (is_slow or self.loose))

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

    @property
    def last_place(self) -> int:
        """The step of the bar at which the last note came."""
        pulse = self.pulse
        return (pulse.place + self.last_step - pulse.count) % pulse.metre.bar

    def grace(self) -> float:
        """How long the next step waits for a note: as long as the player tends to be late, if one is likely."""
        pulse = self.pulse
        likely = pulse.on_beat or pulse.count - self.last_step == self.spacing
        return min(0.015 + 3 * self.error, 0.7 * pulse.step) * likely

    def beat_grace(self) -> float:
        """And how long the beat itself does."""
        return min(0.04, 2 * self.error, self.grace()) * self._following

    @property
    def _following(self) -> bool:
        return self._settings["clock"] == "follow"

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
        return now - max((part.heard for part in self.parts.values()), default=-1e9)

    def drop_silent(self, now: float, patience: float) -> None:
        self.parts = {voice: part for voice, part in self.parts.items() if now - part.heard < patience}

    def prepare(self) -> None:
        self._metre_finder.prepare()
        self.tempo.expect_swing(self._swing.swing)
        self.tempo.prepare()

    def lose_pulse(self) -> None:
        self.tempo.forget()
        self._metre_finder.restart()

    def own_tempo(self, time: float) -> None:
        """Go back to `swing`, to `metre` when the phrase ends, and to `tempo` unless an outside clock has the pulse."""
        self.borrowed_tempo = False
        self._borrowed_metre = None
        self._was_counted_in = False
        self.lose_pulse()
        self.own_swing()
        if self.pulse.outside is None:
            self.pulse.retime(self._settings["tempo"], time)

    def take_tap(self) -> None:
        """The pulse has been tapped, so it is no longer a player's. Only their swing may be."""
        self.borrowed_tempo = bool(self._swing.swing)
        self.lose_pulse()

    def locate(self, time: float, pitch: int) -> int:
        """The step that a note means, counted from the next. When following, the pulse moves to fit."""
        pulse = self.pulse
        swing = self._fit_pulse(time)
        since = pulse.count - self.last_step
        expected = pulse.at
        step = pulse.step
        followed = self.tempo.hear(time, pitch, time - self.last_note, pulse) if self._following else None
        self.leading = followed is not None
        self.borrowed_tempo |= self.leading
        self._was_counted_in |= self.tempo.is_counted
        if self.tempo.is_afresh:
            self._metre_finder.lose_reading()
        self.loose = self._following and self.tempo.loose and not self.tempo.is_proved
        ahead = pulse.nearest(time) if followed is None else followed
        expected += (ahead + swing * pulse.delay(pulse.place + ahead)) * step
        self._is_early = expected - time > _CRUSHED
        if time - self.last_note < 4:
            self.error += 0.15 * (min(abs(time - expected), 0.08) - self.error)
        self.spacing = since + ahead
        self.last_note = time
        self.last_step = pulse.count + ahead
        self._swing.hear(time)
        self._mark_beat(time, self.last_place)
        return ahead

    def _mark_beat(self, time: float, place: int) -> None:
        """Swing is measured at each note on a crotchet beat."""
        if self.pulse.metre.beat == STEPS and place % STEPS == 0 and self.knows_the_beat:
            self._swing.mark_beat(time, self.pulse.beat_seconds)

    def _fit_pulse(self, time: float) -> float:
        """To the metre, the bar line and the swing that the notes before this one have shown. Returns that swing."""
        pulse = self.pulse
        if reading := self._metre_finder.take_move():
            self.tempo.move_to(reading, time, pulse)
            self.borrowed_tempo = True
            self._borrowed_metre = None if self._is_metre_given else reading.metre
            self._swing.lose_beat()
            self._mark_beat(reading.time, reading.place)
        elif self._metre_finder.is_trusted:
            self.tempo.vouch()
        swing = self._swing.swing
        self.tempo.expect_swing(swing)
        pulse.swing = swing or self._settings["swing"]
        self.borrowed_tempo |= swing > 0
        return swing
