"""When each step of a song falls, by the player's notes, and how long it waits for one that is due."""

import math
from collections.abc import Hashable
from copy import copy
from typing import NamedTuple

from ...models.following import Gap, Habits, Tempo
from ...models.following.moves import density
from ...music import STEPS
from .route import Route

# Shares by which a tempo may be out.
WRITTEN = 0.3
AGREED = 0.02  # by an intro or a count-in
_RITARDANDO = 2.0  # times the usual liberties, in the last bars and before a fermata
_LAST_BARS = 2
_LAG = 0.017  # seconds by which a pianist's left hand follows the right
_LONGEST_REACH = 12.0  # crotchets from the last note, past which the band's own playing carries the tempo
_BRIEF = 0.05  # seconds of waiting that nobody hears as late
_HEARD_AS_LATE = 0.11  # and by which a note must be late for that not to be enough
_PATIENCE = 5.0  # spreads
_LONGEST_WAIT = 1.2  # seconds
_LED = 6.0  # crotchets after their last note, from which a player goes by the band
_LEAST_EARLY = 0.12  # seconds
_EARLY = 4.0  # spreads, beyond which a note anticipates its beat and does not move it
_USUAL_MISSES = 0.01  # the share of notes that never come
_MISS_RATE = 0.04
# Where improvised notes fall: the chance of each place, and of a note that is on none, in a step.
_ON_THE_BEAT = 0.5
_ON_A_QUAVER = 0.3
_ON_A_SIXTEENTH = 0.04
_ANYWHERE = 0.02
_LATE_QUAVER = 0.45  # crotchets after the last note, from which one may be swung
_SWUNG = 0.25  # steps that this adds to its spread
_IMPROVISED = 0.02  # seconds by which such a note may mislead
_LEAN_RATE = 0.06
_LEANING = (-0.02, 0.04)  # seconds of lasting lateness that are the player's manner or their synth's, and not a tempo
_PULL = 0.15  # of the way back to the band's own tempo, in each bar with no note of the tune


class _Names(NamedTuple):
    """By which the gap after a note of the tune is known, for the player's habits."""

    passage: Hashable
    place: float  # steps into the bar
    crotchets: float


class _Note(NamedTuple):
    """That is yet to be learnt from, since the reply need not wait for that."""

    time: float
    crotchets: float  # after the one before
    lateness: float
    doubt: float  # infinite if it says nothing of the tempo
    freedom: float
    names: _Names | None


class Timing:
    def __init__(self, route: Route, habits: Habits, time: float, period: float, doubt: float, swing: float) -> None:
        """The route's next step is at `time`. `period` is the seconds to a crotchet at the song's opening."""
        self._route = route
        self._habits = habits
        self._tempo = Tempo(time, period, doubt, swing)
        self._tempo.put(time, self._lateness(route.at))
        self._own_period = period
        self._notes: list[_Note] = []
        self._since = 0.0  # crotchets from the last note to the next step
        self._began = time  # that note, without its jitter
        self._gap: Gap | None = None
        self._gap_crotchets = 0.0
        self._stretch = 1.0
        self._lag = 0.0
        self._last_improvised = -math.inf
        self._lean = 0.0  # seconds by which improvised notes have been behind the band, of late
        self._has_heard = False
        self.misses = _USUAL_MISSES
        self.period = period

    @property
    def swing(self) -> float:
        return self._tempo.swing

    @property
    def usual_period(self) -> float:
        return self._tempo.usual_period

    def copy(self) -> Timing:
        self._learn()
        twin = copy(self)
        twin._tempo = self._tempo.copy()
        twin._notes = []
        return twin

    def _lateness(self, step: float) -> float:
        bar = self._route.song.bar_at(int(step))
        is_swung = bar.metre.beat == STEPS and step == int(step)
        return (1 - abs((step - bar.start) % STEPS / 2 - 1)) * is_swung

    def _crotchets(self, steps: float) -> float:
        """From the last note to so many steps after the next, at the opening tempo."""
        return self._since + steps / STEPS * self._route.course.stretch(self._route.at / STEPS)

    def time_of(self, steps: float = 0.0) -> float:
        """Of a note so many steps after the next."""
        self._learn()
        plain = self._tempo.time_of(self._crotchets(steps), self._lateness(self._route.at + steps))
        return self._began + (plain - self._began) * self._stretch

    def between_notes(self) -> float:
        """The time of the next step, if it has no note of the player's."""
        return self.time_of() + self._lag

    def _spread(self, steps: float = 0.0) -> float:
        self._learn()
        return self._tempo.spread_of(self._crotchets(steps)) * self._freedom()

    def patience(self) -> float:
        """For a note at the next step. It is long only if that is likelier to be very late than left out."""
        if self._has_heard and self._route.is_at_the_close:
            return _LONGEST_WAIT
        if not self._has_heard or self._since > _LED:
            return _BRIEF
        spread = self._spread()
        very_late = 0.5 / (1 + _HEARD_AS_LATE / spread) ** 3
        return min(max(_PATIENCE * spread, _BRIEF), _LONGEST_WAIT) if very_late > self.misses else _BRIEF

    def is_early(self, time: float, steps: float) -> bool:
        early = self.time_of(steps) - time
        return early > _LEAST_EARLY and early > _EARLY * self._spread(steps)

    def count(self, *, is_missed: bool) -> None:
        self.misses += _MISS_RATE * (is_missed - self.misses)

    def _freedom(self) -> float:
        route = self._route
        reach = _LAST_BARS * route.bar.metre.bar
        is_closing = route.is_last_verse and route.song.last - route.at < reach
        return _RITARDANDO if is_closing or route.course.is_held(route.at / STEPS, reach / 2 / STEPS) else 1.0

    def move(self) -> None:
        """Call it before the route moves."""
        self._since = self._crotchets(1)
        if self._since > _LONGEST_REACH:
            self._learn()
            self._tempo.move(_LONGEST_REACH / 2)
            self._since -= _LONGEST_REACH / 2
            self._forget_gap()

    def hear(self, time: float, steps: float, doubt: float = 0.0, index: int | None = None) -> None:
        """A note so many steps after the next. `index` is its own in the tune."""
        crotchets = self._crotchets(steps)
        lateness = self._lateness(self._route.at + steps)
        names = None if index is None else self._names(index)
        self._notes.append(
            _Note(time, crotchets, lateness, doubt if crotchets > 0 else math.inf, self._freedom(), names)
        )
        self._since -= crotchets
        self._has_heard = True

    def put(self, time: float, steps: float = 0.0) -> None:
        """So many steps after the next is at this time, which says nothing of the tempo."""
        self.hear(time, steps, math.inf)

    def hear_improvised(self, time: float) -> None:
        """It shows the pulse and the swing, if it is likelier to be on a quaver than anywhere else."""
        route = self._route
        time -= self._lean
        beat = route.bar.metre.beat
        step = self.period * route.course.stretch(route.at / STEPS) / STEPS
        ahead = round((time - self.time_of()) / step)
        spread = math.hypot(self._spread(ahead), _IMPROVISED)
        follows_beat = time - self._last_improvised > step * STEPS * _LATE_QUAVER
        self._last_improvised = time
        chances = {}
        for steps in range(ahead - 2, ahead + 3):
            place = (route.place + steps) % beat
            error = time - self.time_of(steps)
            share = _ON_A_SIXTEENTH if place % 2 else _ON_A_QUAVER if place else _ON_THE_BEAT
            may_swing = beat == STEPS and place == 2 and error > 0 and follows_beat
            chances[steps] = share * density(error, spread + may_swing * _SWUNG * step)
        steps = max(chances, key=chances.__getitem__)
        sure = chances[steps] / (sum(chances.values()) + _ANYWHERE / step)
        if (route.place + steps) % 2 == 0 and self._crotchets(steps) > 0:
            lean = self._lean + _LEAN_RATE * (time - self.time_of(steps))
            self._lean = min(max(lean, _LEANING[0]), _LEANING[1])
            self.hear(time, steps, _IMPROVISED / sure**2)

    def steady(self) -> None:
        """Once a bar, under a player who goes by the band, so that the two do not drag each other down."""
        self._learn()
        self._tempo.draw_to(self._own_period, _PULL)

    def _names(self, index: int) -> _Names | None:
        song = self._route.song
        tune = song.tracks[0]
        if not 0 < index < len(tune) - 1:
            return None
        here = tune.positions[index]
        place = round(here * STEPS - song.bar_at(int(here * STEPS)).start, 2)
        around = range(index - 1, min(index + 3, len(tune)))
        passage = (place, *((tune.tops[n], round(tune.positions[n] - here, 2)) for n in around))
        return _Names(passage, place, round(tune.positions[index + 1] - here, 3))

    def _forget_gap(self) -> None:
        self._gap = None
        self._stretch = 1.0

    def _learn(self) -> None:
        tempo = self._tempo
        for note in self._notes:
            if self._gap and note.doubt == 0 and abs(note.crotchets - self._gap_crotchets) < 0.1:
                self._habits.learn(self._gap, note.time - self._began)
            self._forget_gap()
            if math.isinf(note.doubt):
                tempo.put(note.time, note.lateness)
            else:
                tempo.move(note.crotchets, note.freedom)
                tempo.hear(note.time, note.lateness, note.doubt)
            self._began = tempo.time_of(0, note.lateness)
            self._lag = _LAG * tempo.expression * bool(note.names)
            self.period = tempo.period
            if note.names:
                self._own_period = tempo.usual_period
                self._expect(*note.names)
        self._notes.clear()

    def _expect(self, passage: Hashable, place: float, crotchets: float) -> None:
        route = self._route
        self._gap_crotchets = crotchets * route.course.stretch(route.at / STEPS)
        lateness = self._lateness(route.song.bar_at(route.at).start + place + crotchets * STEPS)
        expected = max(self._tempo.time_of(self._gap_crotchets, lateness) - self._began, 0.01)
        self._gap = Gap(passage, (place, crotchets), expected)
        self._stretch = self._habits.stretch(self._gap, self._tempo.expression)
