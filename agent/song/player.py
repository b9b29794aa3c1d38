"""Playing a song with someone: waiting for them, going with their notes, carrying on without them, and ending."""

import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

from ...models.following import Follower, Guide, Habits, Kind, Place
from ...music import STEPS
from ...music.score import SOPRANO
from ..events import Out, Played
from ..listening.replies import FLAM
from ..stages import Stages
from .band import SongBand
from .route import Route
from .song import Song
from .timing import AGREED, WRITTEN, Timing

_SURE = 0.8  # the chance that the follower must give a place, for the band to go there
_STILL_HERE = 0.3  # and the most that it may give to the band's own
_NEAR = STEPS  # steps by which the band gives way without being sure
_DOUBTFUL = 0.03  # seconds by which a wrong note may mislead
_FALSE_START = 3  # notes, with fewer than which the player had not meant to begin
_DROPPED_OUT = 2  # notes that have not come, over at least a bar
_SOLO_REST = 3  # bars that are still part of an improvisation
_SOLO_NOTES = 3  # that make one
_FERMATA = 0.8  # of its note's length, that the band adds when it has the tune
# Seconds.
_LONGEST_FERMATA = 20.0
_BREATH = 2.5  # after a fermata's keys are up, past which the player has gone
_LET_GO = 0.25  # after those keys, for which the band holds on
_LINGER = 2.0  # for which it holds a chord while it waits
_SHORTEST_CLOSE = 0.12


class State(Enum):
    WAITING = "waiting"
    INTRO = "intro"
    FOLLOWING = "following"
    IMPROVISING = "improvising"
    COVERING = "covering"
    ENDED = "ended"


class SongPlayer:
    def __init__(self, song: Song, tempo: float | None, stages: Stages, settings: Mapping[str, Any]) -> None:
        self.song = song
        self._stages = stages
        self._settings = settings
        self._pulse = stages.pulse
        self._route = Route(song, settings)
        self._band = SongBand(self._route, stages, settings)
        self._habits = Habits()
        self._period = 60 / (tempo or song.tempo)
        self._doubt = WRITTEN
        self._route.take_loop()
        self._band.arranger.take_key()
        self._wait(State.WAITING, 0.0)

    # What it is doing.

    @property
    def is_listening(self) -> bool:
        """Whether a player's note may bring the next step."""
        return self._state in (State.FOLLOWING, State.IMPROVISING)

    @property
    def _is_idle(self) -> bool:
        return self._state in (State.WAITING, State.ENDED)

    @property
    def _follows(self) -> bool:
        return self._settings["clock"] == "follow"

    @property
    def _has_outside_clock(self) -> bool:
        return self._settings["clock"] not in ("follow", "internal")

    @property
    def _has_keys_down(self) -> bool:
        return bool(self._stages.listener.keyboard.sounding(SOPRANO))

    def _become(self, state: State) -> None:
        if state is not self._state:
            self._state = state
            is_covering = state is State.COVERING and (self._settings["dropout"] == "tune" or self._is_alone)
            self._band.plays_tune = state is State.INTRO or is_covering
            self._band.solo = None
            self._band.forget_step()

    @property
    def _is_alone(self) -> bool:
        return self._settings["mode"] == "solo"

    def report(self, time: float) -> list[Out]:
        return self._stages.announcer.say(time, "song", self._state.value, max(self._route.verse, 1))

    # Starting.

    def _wait(self, state: State, time: float) -> None:
        """For the player's first note."""
        route = self._route
        self._state = state
        self._band.plays_tune = False
        self._band.solo = None
        self._follower = Follower(route.course, self._period, self._band.arranger.shift, route.at / STEPS)
        self._timing = self._new_timing(time)
        self._due: float | None = None
        self._track = 0
        self._matched = 0  # notes since the band came in
        self._strayed = 0  # notes in a row that were not the tune's
        self._missed = 0  # the tune's notes in a row that have not come
        self._quiet = 0  # steps since the first of those
        self._anticipated = False  # whether the note that is due has come already
        self._summoned: float | None = None  # the time of a note that has brought the next step
        self._closed: float | None = None  # the time of the last chord
        self._is_last_note_in = False
        self._let_go = time  # when the player's keys last came up
        self._delay = 0  # steps until an outside clock reaches the place in the bar

    def _new_timing(self, time: float) -> Timing:
        swing = self._settings["swing"] or self.song.swing
        self._band.period = self._period
        self._pulse.swing = swing
        return Timing(self._route, self._habits, time, self._period, self._doubt, swing)

    def start(self, time: float) -> None:
        """From the top."""
        route = self._route
        route.restart(self._settings["intro"])
        self._wait(State.WAITING, time)
        if route.intro or self._is_alone or self.song.tune is None:
            self._doubt = AGREED
            self._follower = Follower(route.course, self._period, self._band.arranger.shift, route.entry / STEPS)
            self._matched = _FALSE_START
            self._come_in(time, State.INTRO if route.intro else State.COVERING)

    def _come_in(self, time: float, state: State) -> None:
        self._become(state)
        self._timing = self._new_timing(time)
        self._band.begin()
        self._band.take_place()
        self._pulse.at = self._pulse.at if self._has_outside_clock else time
        self._fall_in_with_clock(may_skip=state is State.FOLLOWING)

    def _fall_in_with_clock(self, *, may_skip: bool) -> None:
        """An outside clock has the bar lines."""
        if self._pulse.outside is not None:
            bar = self._route.bar.metre.bar
            self._delay = (self._route.place - self._pulse.outside) % bar
            if may_skip and 2 * self._delay > bar:
                for _ in range(bar - self._delay):
                    self._route.move()
                self._delay = 0
            self._band.rethink()

    def clock_jumped(self, time: float) -> None:
        """A sequencer's position counts from the top of the song. Any other clock gives only the place in the bar."""
        position = self._pulse.outside or 0
        if self._settings["clock"] == "midi":
            self.start(time)
            if not self._is_idle:
                self._route.wind(position - self._route.place)
                self._become(self._state if self._route.intro else State.COVERING)
        if not self._is_idle:
            self._fall_in_with_clock(may_skip=False)

    def go_to_bar(self, time: float, number: int) -> None:
        self.go_to(time, self._route.bar_start(number))

    def go_to(self, time: float, step: int) -> None:
        """At once if it is playing, and otherwise as the place to wait at."""
        self._route.go_to(step)
        if self._is_idle or self._closed is not None:
            self._wait(State.WAITING, time)
            return
        shift = self._band.arranger.shift
        self._follower = Follower(self._route.course, self._timing.period, shift, step / STEPS)
        self._timing.put(max(time, self._pulse.at))
        self._become(State.COVERING if self._state is State.INTRO else self._state)
        self._fall_in_with_clock(may_skip=False)
        self._band.rethink()
        self._due = self._summoned = None

    def take_tempo(self, time: float, tempo: float, *, is_counted: bool = False) -> None:
        """The tempo of the song's opening."""
        self._period = 60 / tempo
        self._doubt = AGREED if is_counted else self._doubt
        if self._is_idle:
            self._wait(self._state, time)
        else:
            self._timing = self._new_timing(max(time, self._pulse.at))
            self._due = None

    def take_setting(self, time: float, name: str) -> None:
        route = self._route
        if name == "loop":
            route.take_loop()
            if route.is_off_the_loop and not route.intro:
                self.go_to(time, route.entry)
        elif name == "key":
            self._band.arranger.take_key()
            self.go_to(time, route.at)
        elif name == "clock":
            self.take_tempo(time, 60 / self._period)
        elif name in ("intro", "mode") and self._state is State.WAITING and not self._matched:
            self.start(time)
        elif name == "swing":
            self.take_tempo(time, 60 / self._timing.period)
        elif name in ("dropout", "mode") and (self._state is State.COVERING or self._is_alone) and not self._is_idle:
            self._state = State.FOLLOWING
            self._become(State.COVERING)
        self._band.rethink()
        self._due = None

    def ask_for_ending(self) -> None:
        self._route.ask_for_ending()
        self._band.forget_step()

    # Steps.

    def due(self, lead: float) -> float:
        if self._closed is not None:
            return self._closing_time()
        if not self._follows:
            is_stepping = self._has_outside_clock or not self._is_idle
            return self._pulse.time_of() - lead * (not self.is_listening) if is_stepping else math.inf
        if self._is_idle:
            return math.inf
        if self._due is None:
            self._due = self._schedule()
        return min(self._due, self._hushing_time()) - lead * (not self.is_listening)

    def _schedule(self) -> float:
        timing = self._timing
        route = self._route
        pulse = self._pulse
        pulse.at = timing.time_of()
        self._band.period = timing.period
        pulse.swing = timing.swing if timing.swing > 0.15 else 0.0
        free_at = self._stages.performer.last_attack + min(FLAM, 0.7 * pulse.step)
        self._follower.lead(Guide(route.at / STEPS, pulse.at, timing.period, self._band.arranger.shift))
        if self._summoned is not None:
            return max(self._summoned, free_at)
        if not self._expects_note():
            return max(timing.between_notes(), free_at)
        if self._settings["dropout"] == "wait":
            return math.inf
        if self._is_after_fermata():
            return pulse.at + _LONGEST_FERMATA if self._has_keys_down else max(pulse.at, self._let_go) + _BREATH
        return max(pulse.at + (0.0 if self._missed else timing.patience()), free_at)

    def _expects_note(self) -> bool:
        is_written = self._state is State.FOLLOWING and self.song.onset_at(self._track, self._route.at) is not None
        return is_written and not self._anticipated

    def _is_after_fermata(self) -> bool:
        """Whether one has ended since the last note of the tune."""
        route = self._route
        index = self.song.note_at(route.at - 1 if route.at > self.song.start else self.song.end)
        if index is None or not self.song.fermatas:
            return False
        held = self.song.tracks[0].positions[index]
        return route.course.is_held(held, (route.at / STEPS - held) % ((self.song.end - self.song.start) / STEPS))

    def _hushing_time(self) -> float:
        """When to let go of a chord that is waiting for a note."""
        if self._stages.performer.is_silent or self._due is None or self._due < self._pulse.at + _LINGER:
            return math.inf
        if self._is_after_fermata() and not self._has_keys_down:
            return max(self._let_go, self._pulse.at) + _LET_GO
        return math.inf if self._is_after_fermata() else self._pulse.at + _LINGER

    def _closing_time(self) -> float:
        assert self._closed is not None
        route = self._route
        song = self.song
        end = song.releases[-1] * STEPS if song.tune else route.at + route.bar.metre.bar
        written = self._closed + max(end - song.last, route.bar.metre.beat) * self._pulse.step
        if self._has_keys_down:
            return written + _LONGEST_FERMATA
        if self._is_last_note_in and self._let_go >= self._closed:
            return max(self._let_go, self._closed + _SHORTEST_CLOSE)
        return self._closed + self._pulse.beat_seconds if self._is_last_note_in else written

    def prepare(self) -> None:
        if not self._is_idle and self._closed is None:
            self._band.prepare()

    def wake(self, now: float) -> None:
        """The machine has slept."""
        self._timing.put(now)
        self._due = self._summoned = None
        self._closed = self._closed and now - _LONGEST_FERMATA

    def skip(self) -> None:
        """An outside clock has run on."""
        if self._is_idle or self._delay or self._route.is_at_the_close:
            self._delay = max(self._delay - 1, 0)
            self._pulse.move()
        else:
            self._band.hold()
            self._move()

    def step(self, now: float) -> list[Out]:
        """Do what is due."""
        self._stages.listener.keyboard.expire(now)
        if self._closed is not None:
            return self._end(self._closing_time())
        if self._is_idle or self._delay:
            self.skip()
            return []
        if not self._follows:
            return self._play(self._pulse.time_of())
        time = self.due(0.0)
        if self._due is not None and time < self._due:
            return self._stages.release(time)
        if self._summoned is None and self._expects_note() and time - self._pulse.at > self._pulse.step:
            self._timing.put(time)  # the time that it has waited is not made up
        return self._play(time)

    def _play(self, time: float) -> list[Out]:
        route = self._route
        if self._summoned is None and self.is_listening:
            self._count_silence()
        if self._state is State.WAITING:
            return [*self._stages.release(time), *self.report(time)]
        out = [*self._band.play(time), *self.report(time)]
        if route.is_at_the_close:
            self._closed = time
            return out
        self._move()
        if self._state is State.INTRO and not route.intro:
            self._become(State.COVERING if self._is_alone or self.song.tune is None else State.FOLLOWING)
        if (
            self._band.plays_tune and self.song.onset_at(0, route.at) is not None and self._is_after_fermata()
            if self.song.tune
            else False
        ):
            self._pause()
        return out

    def _pause(self) -> None:
        """For a fermata of its own."""
        if self._follows:
            self._timing.put(self._timing.time_of() + (1 + _FERMATA) * self._pulse.beat_seconds)

    def _move(self) -> None:
        if self._expects_note() or self._anticipated and self.song.onset_at(self._track, self._route.at) is not None:
            self._anticipated = False
        self._timing.move()
        self._band.move()
        self._due = self._summoned = None
        if self._route.place == 0 and self._state is not State.FOLLOWING:
            self._timing.steady()

    def _count_silence(self) -> None:
        """A step has come with no note."""
        route = self._route
        is_missed = self.song.tune is not None and self.song.onset_at(self._track, route.at) is not None
        if is_missed and not self._anticipated:
            if not self._missed and self._state is State.FOLLOWING:
                self._timing.count(is_missed=True)
            self._missed += 1
        self._quiet += bool(self._missed) or self.song.tune is None
        bars = _SOLO_REST if self._state is State.IMPROVISING else 1
        is_gone = self._quiet > bars * route.bar.metre.bar and (self._missed > _DROPPED_OUT or self.song.tune is None)
        if is_gone and self._matched < _FALSE_START:
            route.restart(0)
            self._wait(State.WAITING, self._pulse.at)
        elif is_gone:
            self._become(State.COVERING)

    def _end(self, time: float) -> list[Out]:
        out = [*self._stages.release(time), self._stages.announcer.end_phrase(time, True)]
        self._route.restart(0)
        self._wait(State.ENDED, time)
        return out + self.report(time)

    # The player's notes.

    def released(self, time: float) -> list[Out]:
        """A key or the pedal has come up."""
        if self._has_keys_down:
            return []
        self._let_go = time
        if self._due is not None and self._due > self._pulse.at + _LINGER:
            self._due = None
        return self._end(time) if self._closed is not None and self._closing_time() <= time else []

    def played(self, note: Played) -> list[Out]:
        listener = self._stages.listener
        listener.keyboard.press(note.time, note.pitch, SOPRANO, note.source)
        listener.hear_velocity(note.velocity)
        if self._is_alone or (self.song.tune is None and self._is_idle):
            return []
        if self.song.tune is None:
            return self._improvised(note)
        place = self._follower.hear(note.time, note.pitch)
        self._band.has_left_hand = place.track > 0 or self._follower.hears_left_hand
        if self._is_idle:
            return self._begin_with(note.time, place)
        if place.kind is Kind.FREE:
            return self._improvised(note)
        if place.kind is Kind.GRACE and self._due is not None:
            self._due = max(self._due, note.time + 2 * FLAM) if self._expects_note() else self._due
        if place.kind in (Kind.ONSET, Kind.WRONG):
            return self._go_with(note.time, place)
        return self._take_as_due(note)

    def _take_as_due(self, note: Played) -> list[Out]:
        """The follower may have taken a stray note for this one, and so this for a stray one."""
        index = self.song.onset_at(self._track, self._route.at)
        if index is None or self._state is not State.FOLLOWING or self._closed is not None or not self._follows:
            return []
        is_its_pitch = note.pitch - self._band.arranger.shift == self.song.tracks[self._track].tops[index]
        return self._summon(note.time) if is_its_pitch and note.time > self._pulse.at - FLAM else []

    def _improvised(self, note: Played) -> list[Out]:
        self._strayed += 1
        if self._closed is not None or self._state is State.INTRO:
            return []
        self._missed = self._quiet = 0
        if self._strayed >= _SOLO_NOTES or self._state is not State.FOLLOWING:
            self._become(State.IMPROVISING)
            self._band.solo = note.pitch
            self._band.forget_step()
            if self._follows:
                self._timing.hear_improvised(note.time)
        self._due = None
        return self.report(note.time)

    def _begin_with(self, time: float, place: Place) -> list[Out]:
        if place.kind is not Kind.ONSET or self._follower.chance_of(place) < _SURE:
            return []
        step = self.song.step_for(place.track, place.index)
        self._route.go_to(math.ceil(step))
        self._band.arranger.shift = place.shift
        self._track = place.track
        self._matched = 1
        period = self._period
        self._period = place.period if self._follows else period
        self._come_in(time, State.FOLLOWING)
        self._period = period
        self._timing.put(time, self._route.distance(step))
        self._note_last(place)
        return self._summon(time) if step == self._route.at and not self._has_outside_clock else self.report(time)

    def _go_with(self, time: float, place: Place) -> list[Out]:
        route = self._route
        timing = self._timing
        step = self.song.step_for(place.track, place.index)
        ahead = route.distance(step)
        is_same_key = (place.shift - self._band.arranger.shift) % 12 == 0
        is_near = is_same_key and -_NEAR <= ahead <= self._reach(place)
        if self._closed is not None:
            self._note_last(place)
            is_near = is_near and ahead <= 0
        if not is_near:
            return self._jump(time, place, step) if self._is_sure_of(place, is_same_key) else []
        if self._state is State.INTRO and route.intro > _NEAR and place.kind is Kind.WRONG or self._closed is not None:
            return []
        is_wrong = place.kind is Kind.WRONG
        if self._state is not State.FOLLOWING and (is_wrong or not self._has_rejoined(place)):
            return self._improvised(Played(time, self.song.tracks[place.track].tops[place.index] + place.shift, 1))
        self._heard(place)
        self._due = None
        if not self._follows:
            self._anticipated = ahead >= 0
            return self.report(time)
        if ahead >= 0 and not self._anticipated and self._matched > _FALSE_START and timing.is_early(time, ahead):
            self._anticipated = True
            return []
        self._anticipated = False
        is_held = ahead == 0 and self._is_after_fermata() or time - timing.time_of(ahead) > 1.0
        timing.hear(
            time, ahead, math.inf if is_held else _DOUBTFUL * is_wrong, place.index if place.track == 0 else None
        )
        for _ in range(math.ceil(ahead)):
            if route.is_at_the_close:
                break
            self._band.hold()
            self._move()
        return self._summon(time) if route.distance(step) == 0 or route.is_at_the_close else self.report(time)

    def _has_rejoined(self, place: Place) -> bool:
        """A solo meets the tune now and then, by chance."""
        self._strayed = max(min(self._strayed, _SOLO_NOTES) - 1, 0)
        return self._strayed == 0 and self._follower.chance_of(place) > _SURE

    def _reach(self, place: Place) -> float:
        """How far ahead a note may be and still be the next, since a band that is too slow has not got there."""
        track = self.song.tracks[place.track]
        following = track.index_at(self._route.at / STEPS) % len(track)
        return max(self._route.distance(track.positions[following] * STEPS), _NEAR)

    def _heard(self, place: Place) -> None:
        if self._state is not State.INTRO:
            self._become(State.FOLLOWING)
        if place.shift != self._band.arranger.shift:
            self._band.arranger.shift = place.shift
            self._band.forget_step()
        self._timing.count(is_missed=False)
        self._track = place.track
        self._matched += 1
        self._strayed = self._missed = self._quiet = 0
        self._note_last(place)

    def _note_last(self, place: Place) -> None:
        self._is_last_note_in = self._route.is_last_verse and place.position >= self.song.tracks[0].positions[-1]

    def _is_sure_of(self, place: Place, is_same_key: bool) -> bool:
        follower = self._follower
        if place.kind is not Kind.ONSET or follower.chance_of(place) < _SURE:
            return False
        return not is_same_key or follower.chance_within(self._route.at / STEPS, _NEAR / STEPS) < _STILL_HERE

    def _jump(self, time: float, place: Place, step: float) -> list[Out]:
        route = self._route
        self._closed = None
        self._anticipated = False
        self._become(State.FOLLOWING)
        if not self._follows:  # the pulse stays, so only whole beats are given up
            beat = route.bar.metre.beat
            late = (route.place - step + self.song.bar_at(int(step)).start + beat // 2) % beat - beat // 2
            route.go_to(min(max(round(step + late), self.song.start), self.song.end - 1))
            self._fall_in_with_clock(may_skip=True)
        else:
            route.go_to(min(math.ceil(step), self.song.end - 1))
            if abs(math.log(place.period / self._timing.period)) > WRITTEN / 2:
                self._timing = Timing(route, self._habits, time, place.period, WRITTEN / 3, self._timing.swing)
            self._timing.put(time, route.distance(step))
        self._heard(place)
        self._band.forget_step()
        self._due = None
        return self._summon(time) if self._follows and route.at == step else self.report(time)

    def _summon(self, time: float) -> list[Out]:
        """The next step goes with this note, unless that would be a stumble."""
        self._summoned = time
        self._due = None
        is_too_soon = time < self._stages.performer.last_attack + min(FLAM, 0.7 * self._pulse.step)
        return [] if is_too_soon and self._follows else self._play(time)
