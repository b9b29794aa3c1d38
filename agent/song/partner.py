"""Going with the player's notes: where the follower places each, and whether the band should believe it."""

import math
from typing import NamedTuple

from ...models.following import Follower, Guide, Kind, Place
from ...music import STEPS
from ..events import Out
from ..listening.replies import FLAM
from .presence import Presence, State
from .route import Route
from .stepper import Stepper
from .timing import WRITTEN, Timing

_SURE = 0.8  # the chance that the follower must give a place, for the band to go there
_STILL_HERE = 0.3  # and the most that it may give to the band's own
_NEAR = STEPS  # steps by which the band gives way without being sure
_DOUBTFUL = 0.03  # seconds by which a wrong note may mislead
_HESITATION = 1.0  # seconds of lateness, which say nothing of the tempo
_NEW_TEMPO = 0.15  # the share by which one must differ after a jump, to be taken up
_REVOCABLE = 24  # notes


class _Secure(NamedTuple):
    """The last place that was beyond doubt."""

    at: int
    verse: int
    timing: Timing
    shift: int
    since: list[float]  # the times of the notes that have come


class Partner:
    def __init__(self, route: Route, presence: Presence, stepper: Stepper) -> None:
        self._route = route
        self._song = route.song
        self._presence = presence
        self._stepper = stepper
        self._arranger = stepper.band.arranger
        self.expect(route.at)

    def expect(self, step: int) -> None:
        """The player is to come in there."""
        self._follower = Follower(self._route.course, self._stepper.band.period, self._arranger.shift, step / STEPS)
        self._secure: _Secure | None = None
        self._early: int | None = None  # the last onset, if its note came far too soon
        self._last: tuple[float, Place] | None = None  # the last note's time and place

    def _place_of(self, time: float, pitch: int) -> Place:
        """Only a band that is playing can guide a player."""
        if not self._presence.is_idle:
            self._follower.lead(Guide(self._route.at / STEPS, *self._stepper.pace(), self._arranger.shift))
        place = self._follower.hear(time, pitch)
        self._last = (time, place)
        self._stepper.band.has_left_hand = place.track > 0 or self._follower.hears_left_hand
        return place

    def _is_sure_of(self, place: Place) -> bool:
        return place.kind is Kind.ONSET and self._follower.chance_of(place) > _SURE

    def hear(self, time: float, pitch: int) -> list[Out]:
        if self._song.tune is None:
            self._improvise(time, pitch)
            return []
        place = self._place_of(time, pitch)
        if self._presence.is_idle:
            return self._start_with(time, place)
        if self._secure and len(self._secure.since) > _REVOCABLE:
            self._secure = None
        if self._secure and place.kind in (Kind.ONSET, Kind.WRONG, Kind.ADDED, Kind.FREE):
            self._secure.since.append(time)
        if place.kind is Kind.FREE:
            self._improvise(time, pitch)
        if place.kind in (Kind.ONSET, Kind.WRONG):
            return self._go_with(time, place)
        return self._take_as_due(time, pitch, place.kind)

    def correct(self, pitch: int) -> list[Out]:
        """The last note is really this one. If the band has gone with it already, only the follower need know."""
        if not self._last:
            return []
        time, was = self._last
        place = self._follower.correct(pitch)
        self._last = (time, place)
        if self._presence.is_idle:
            return self._start_with(time, place)
        is_new = (place.position, place.shift) != (was.position, was.shift) or was.kind not in (Kind.ONSET, Kind.WRONG)
        return self._go_with(time, place) if place.kind is Kind.ONSET and is_new else []

    def _start_with(self, time: float, place: Place) -> list[Out]:
        return self._jump(time, place) if self._is_sure_of(place) else []

    def keep_place(self) -> None:
        """At a bar line. A solo may at first pass for the tune at another place, and then the band must go back."""
        if self._presence.is_secure:
            self._remember()

    def _remember(self) -> None:
        route = self._route
        self._secure = _Secure(route.at, route.verse, self._stepper.timing.copy(), self._arranger.shift, [])

    def _take_as_due(self, time: float, pitch: int, kind: Kind) -> list[Out]:
        """The follower may have taken a stray note for the one that is due, or a bad slip for a stray one."""
        stepper = self._stepper
        index = stepper.written_onset
        if index is None or not (stepper.follows and self._presence.state is State.FOLLOWING) or stepper.closed:
            return []
        is_its_pitch = pitch - self._arranger.shift == self._song.tracks[stepper.track].tops[index]
        early = stepper.timing.time_of() - time
        is_due = early < FLAM if is_its_pitch else kind in (Kind.ADDED, Kind.FREE) and early < _DOUBTFUL
        return stepper.summon(time) if is_due else []

    def _improvise(self, time: float, pitch: int) -> None:
        stepper = self._stepper
        if self._presence.state is State.INTRO or self._presence.is_idle or stepper.closed:
            return
        self._presence.stray(pitch)
        if self._presence.state is State.IMPROVISING and stepper.follows:
            if self._secure:
                self._go_back(self._secure)
            else:
                stepper.timing.hear_improvised(time)
        stepper.rethink()

    def _go_back(self, secure: _Secure) -> None:
        """To where the band would be, had it known from the start that these notes were improvised."""
        route = self._route
        timing = self._stepper.timing = secure.timing
        route.at = secure.at
        route.verse = secure.verse
        for time in secure.since:
            while timing.time_of() < time and not route.is_at_the_close:
                timing.move()
                route.move()
            timing.hear_improvised(time)
        self._arranger.shift = secure.shift
        self._stepper.relocate()
        self._secure = None

    def _go_with(self, time: float, place: Place) -> list[Out]:
        presence = self._presence
        stepper = self._stepper
        step = self._song.step_for(place.track, place.onset)
        ahead = self._route.distance(step)
        is_same_key = (place.shift - self._arranger.shift) % 12 == 0
        is_near = is_same_key and -_NEAR <= ahead <= self._reach(place)
        if presence.state is State.IMPROVISING and not (self._is_sure_of(place) and presence.meet(is_in_place=is_near)):
            if stepper.follows:
                stepper.timing.hear_improvised(time)
                stepper.rethink()
            return []
        if not is_near:
            here = self._follower.chance_within(self._route.at / STEPS, _NEAR / STEPS) if is_same_key else 0
            return self._jump(time, place) if here < _STILL_HERE and self._is_sure_of(place) else []
        if presence.state is State.INTRO and self._route.intro > _NEAR:
            return []
        stepper.timing.count(is_missed=presence.missed > (ahead < 0))  # a note that is only late was not missed
        self._match(place)
        if stepper.closed or not stepper.follows:
            stepper.is_anticipated = ahead >= 0
            return []
        return self._keep_time(time, place, ahead)

    def _keep_time(self, time: float, place: Place, ahead: float) -> list[Out]:
        """A note that comes far too soon anticipates its beat. If the next does too, it is the band that is late."""
        stepper = self._stepper
        timing = stepper.timing
        is_early = ahead >= 0 and self._presence.has_begun and timing.is_early(time, ahead)
        stepper.is_anticipated = is_early and self._early != place.onset - 1
        self._early = place.onset if is_early else None
        if stepper.is_anticipated:
            return []
        is_held = self._route.course.is_held(place.position - 1 / STEPS, 1 / STEPS)
        is_adrift = is_held or time - timing.time_of(ahead) > _HESITATION
        doubt = math.inf if is_adrift else _DOUBTFUL * (place.kind is Kind.WRONG)
        timing.hear(time, ahead, doubt, None if place.track else place.onset)
        for _ in range(math.ceil(ahead)):
            stepper.skip()
        return stepper.summon(time) if ahead >= 0 and ahead == int(ahead) else []

    def _reach(self, place: Place) -> float:
        """How far ahead a note may be and still be the next, since a band that is too slow has not got there."""
        track = self._song.tracks[place.track]
        following = track.index_at(self._route.at / STEPS) % len(track)
        return 0 if self._stepper.closed else max(self._route.distance(track.positions[following] * STEPS), _NEAR)

    def _match(self, place: Place) -> None:
        self._presence.match(is_right=place.kind is Kind.ONSET)
        self._route.end_intro()
        self._arranger.shift = place.shift
        self._stepper.track = place.track
        self._stepper.rethink()

    def _jump(self, time: float, place: Place) -> list[Out]:
        route = self._route
        stepper = self._stepper
        step = self._song.step_for(place.track, place.onset)
        is_starting = self._presence.is_idle
        if is_starting:
            self._presence.begin(State.FOLLOWING)
        elif self._presence.state is State.IMPROVISING:
            self._remember()
        self._match(place)
        self._presence.jump()
        route.go_to(math.ceil(step))
        stepper.relocate()
        if not stepper.follows:
            return stepper.fall_in(time, may_start=is_starting)
        if abs(math.log(place.period / stepper.timing.period)) > _NEW_TEMPO:
            stepper.restart(time, place.period, WRITTEN / 2, stepper.timing.swing)
        stepper.timing.put(time, route.distance(step))
        return stepper.summon(time) if route.at == step else []
