"""Keeping the pulse with the players: their tempo, metre and swing, and how long to wait for their notes."""

from collections.abc import Callable, Mapping
from typing import Any

from ...music import STEPS, Metre
from ...music.score import TOGETHER
from ..parameters import DEFAULTS
from .metre_finder import Hints, MetreFinder, Reading, is_modelled
from .pulse import Pulse
from .swing_tracker import SwingTracker
from .tempo_tracker import TempoTracker

_CRUSHED = 0.03  # seconds before its step at which a note may be a grace note


class Timekeeper:
    def __init__(self, settings: Mapping[str, Any], has_players: Callable[[], bool]) -> None:
        self._settings = settings
        self._has_players = has_players
        self.pulse = Pulse(Metre.parse(settings["metre"]), settings["tempo"], settings["swing"])
        self.borrowed_tempo = False  # whether the pulse has a player's tempo or swing, and not the settings'
        self._borrowed_metre: Metre | None = None
        self._is_metre_given = False
        self._was_counted_in = False  # whether this player was
        self._metre_finder = MetreFinder()
        self._swing = SwingTracker()
        self.last_note = -1e9
        self.last_step = 0
        self.spacing = 4  # steps between the last two notes
        self.error = 0.03  # seconds: how far notes tend to fall from where they were expected
        self.is_early = False  # whether the last note was
        self.loose = False  # whether the last note belonged to no pulse
        self.leading = False  # whether the last note moved the pulse
        self.tempo = TempoTracker()

    @property
    def wanted_metre(self) -> Metre:
        """The metre to change to at the end of a phrase."""
        return self._borrowed_metre or Metre.parse(self._settings["metre"])

    @property
    def knows_the_beat(self) -> bool:
        """Whether a pattern on the pulse's beats would be in time with the player."""
        if not (self.follows and self._has_players()):
            return not self.pulse.stalled
        if self.tempo.is_counted or not is_modelled(self.pulse.metre):
            return self.tempo.is_proved
        return self._metre_finder.is_trusted

    @property
    def follows(self) -> bool:
        return self._settings["clock"] == "follow"

    @property
    def last_place(self) -> int:
        """The step of the bar at which the last note came."""
        pulse = self.pulse
        return (pulse.place + self.last_step - pulse.count) % pulse.metre.bar

    def is_new_onset(self, time: float) -> bool:
        return time - self.last_note > TOGETHER

    def grace(self) -> float:
        """How long the next step waits for a note: as long as the player tends to be late, if one is likely."""
        pulse = self.pulse
        likely = pulse.on_beat or pulse.count - self.last_step == self.spacing
        return max(min(0.015 + 3 * self.error, 0.7 * pulse.step) * likely, self.beat_grace())

    def beat_grace(self) -> float:
        """How long the beat itself does. The steps after one that waited in vain catch up by degrees."""
        pulse = self.pulse
        if not self.follows:
            return 0.0
        since = pulse.place % pulse.metre.beat
        wait = self.tempo.wait_for(pulse.count - since, pulse)
        if wait is None:
            return min(0.04, 2 * self.error, 0.7 * pulse.step) * pulse.on_beat
        return wait * (1 - since / pulse.metre.beat)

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
        self.tempo.is_conducted = self.follows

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

    def prepare(self) -> None:
        self._metre_finder.prepare()
        self._swing.prepare()
        self.tempo.prepare()

    def locate(self, time: float, pitch: int) -> int:
        """The step that a note means, counted from the next. When following, the pulse moves to fit."""
        pulse = self.pulse
        swing = self._fit_pulse(time)
        since = pulse.count - self.last_step
        expected = pulse.at
        step = pulse.step
        followed = self.tempo.hear(time, pitch, time - self.last_note, pulse) if self.follows else None
        self.leading = followed is not None
        self.borrowed_tempo |= self.leading
        self._was_counted_in |= self.tempo.is_counted
        if self.tempo.is_afresh:
            self._metre_finder.lose_reading()
        self.loose = self.follows and self.tempo.loose and not self.tempo.is_proved
        ahead = pulse.nearest(time) if followed is None else followed
        expected += (ahead + swing * pulse.delay(pulse.place + ahead)) * step
        self.is_early = expected - time > _CRUSHED
        if time - self.last_note < 4:
            self.error += 0.15 * (min(abs(time - expected), 0.08) - self.error)
        self.spacing = since + ahead
        self.last_note = time
        self.last_step = pulse.count + ahead
        self._swing.hear(time)
        self._mark_beat(time, self.last_place)
        return ahead

    def hear_melody(self, time: float, pitch: int, velocity: int, *, is_placed: bool) -> None:
        """For the metre. A note that `is_placed` has moved the pulse already."""
        pulse = self.pulse
        if not self.follows or self.tempo.is_counted:
            return
        metre = self.wanted_metre if self._is_metre_given or self._was_counted_in else None
        if metre and not (metre == pulse.metre and is_modelled(metre)):
            return
        tempo = self._settings["tempo"]
        hints = Hints(metre, None if tempo == DEFAULTS["tempo"] else tempo)
        reading = Reading(time, pulse.metre, self.last_place, pulse.step)
        self._metre_finder.hear(pitch, velocity, reading, hints, is_placed=is_placed)

    def meet(self) -> None:
        """Someone new."""
        self._was_counted_in = False
        self.lose_pulse()
        self.own_swing()

    def part(self) -> None:
        """The players are going, though their tempo may stay. A long wait for their note is not made up."""
        if self._has_players():
            self.pulse.at += max(self.beat_grace() - self.pulse.step / 2, 0)
        self._metre_finder.restart()

    def hear_trill(self, time: float, pitch: int, velocity: int) -> None:
        """A note that was taken for part of one, but may be the tune after all."""
        self._swing.hear(time)
        self.hear_melody(time, pitch, velocity, is_placed=False)

    def correct(self, pitch: int) -> None:
        """The last note of the melody had this one above it."""
        self._metre_finder.correct(pitch)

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
