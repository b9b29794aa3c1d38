"""Where a player is in a known piece, note by note.

A state is an onset of the score, a transposition, and those of that onset's notes that are still to come. One more
state stands for improvising.
"""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from ...music.score import TOGETHER
from ..hmm.beam import Beam
from .course import Course
from .entries import Guide, beginning, rejoining
from .improvising import gap_density, pitch_chance
from .jumps import Heard, Jumps
from .moves import FAMILIAR_TEMPO, FREE, UNKNOWN_TEMPO, Kind, Pace, State, Strike, Way, moves
from .track import MOTIFS

_WIDTH = 20
_FLOOR = 1e-5
_LOYALTY = 0.05  # it stays with the way that it was on, while that has this share of the best one's chance
# The chance of each thing that a player may do at a note.
_IMPROVISE = 0.002
_NEW_CHORUS = 0.1  # improvise, from the top of a verse
_REJOIN = 0.03  # the band, wherever it is
_JUMP = 1e-4  # to one given place
_SOLOING = 0.3  # times that, for each note that has been improvised of late
_SOLO_NOTES = 8  # that count
# And after a silence.
_BEGIN = 0.8
_BEGIN_AGAIN = 0.1
_BEGIN_FREELY = 0.1
_REJOIN_AFTER_REST = 0.3
_JUMP_AFTER_REST = 3e-3
_RESTING = 1.3  # times the written gap, which with the next makes a silence
_REST = 0.7  # seconds
_ODD = 0.1  # a note's chance by the score over its timing's with none, under which a jump is looked for
# Shares of recent notes, and how much the newest counts in each.
_LEAST_UNDER = 0.015  # that are a left hand's
_TWO_HANDS = 0.12
_UNDER_RATE = 0.1
_USUAL_SLIPS = 0.08  # that are wrong or added
_SLIP_RATE = 0.04
_CARE = (0.1, 2.0)  # the fewest and the most slips that are expected, as multiples of the usual
_WRITTEN = (Kind.ONSET, Kind.CHORD, Kind.GRACE, Kind.LATE)
_SLIPS = (Kind.WRONG, Kind.ADDED, Kind.FREE)
_IMPROVISING = State(FREE, 0, 0, 0)


class Place(NamedTuple):
    kind: Kind
    position: float  # in crotchets; where the band is, for an improvised note
    shift: int  # semitones above the written pitch
    period: float  # seconds to a crotchet
    track: int = FREE
    onset: int = 0


class Follower:
    def __init__(self, course: Course, period: float, shift: int = 0, position: float | None = None) -> None:
        """For a player who is expected at a `position`, by default the start, and `shift` semitones up."""
        self._course = course
        self._beam: Beam[State, Pace] = Beam(_WIDTH, _FLOOR)
        self._jumps = Jumps(course)
        self._heard = self._jumps.heard
        self._opening = course.start if position is None else position
        self._guide = Guide(self._opening, math.inf, period, shift)
        self._last = _IMPROVISING  # the state that it last gave
        self._doubt = UNKNOWN_TEMPO  # of the guide's
        self._under = _LEAST_UNDER
        self._care = 1.0
        self._improvised = 0  # notes, of late
        self._unsettled = 0  # onsets for which jumps are still looked for
        self._afresh = 0  # and for which they may be into any key
        self._before: tuple[dict[str, Any], list[Way]] | None = None  # all of this and the beam, before the last note

    @property
    def hears_left_hand(self) -> bool:
        """Of the player's own, under a tune that has none written."""
        return self._under > _TWO_HANDS

    def lead(self, guide: Guide) -> None:
        """With no band to say where it is, the player's own notes do."""
        self._guide = guide

    def correct(self, pitch: int) -> Place:
        """As if the last note had had this pitch."""
        assert self._before, "a note has been heard"
        fields, self._beam.paths = self._before
        vars(self).update(fields)
        return self.hear(self._heard.pop().note.time, pitch)

    def hear(self, time: float, pitch: int) -> Place:
        self._before = (vars(self) | {"_before": None}, self._beam.paths)
        course = self._course
        guide = self._guide
        note, free = self._strike(time, pitch)
        has_rested = self._has_rested(note)
        due = self._position_at(time)
        entering = [self._freely(note, free * self._chance_to_improvise(has_rested, due))]
        if has_rested:
            chance = _BEGIN if due is None else _BEGIN_AGAIN
            entering += beginning(course, guide, note, self._opening, chance * note.anytime)
        if due is not None and (has_rested or self._unsettled):
            entering += rejoining(course, guide, note, due, _REJOIN_AFTER_REST if has_rested else _REJOIN)
        evidence = self._beam.step(partial(self._moves, note, free), entering)
        jump = (_JUMP_AFTER_REST if has_rested else _JUMP) * _SOLOING**self._improvised
        self._heard.append(Heard(note, evidence, jump, None if has_rested else due, guide.shift))
        is_odd = self._take_stock(note, evidence, has_rested)
        if self._unsettled:
            self._look_for_jumps(is_odd and note.gap > TOGETHER)
        return self._place(due)

    def chance_of(self, place: Place) -> float:
        """That the player is there, or at an onset with the same top note, and in that key."""
        tracks = self._course.tracks
        top = tracks[place.track].tops[place.onset]
        return sum(
            chance
            for chance, (track, index, shift, _), _ in self._beam.paths
            if track != FREE and (shift - place.shift) % 12 == 0
            if tracks[track].tops[index] == top or tracks[track].positions[index] == place.position
        )

    def chance_within(self, position: float, crotchets: float) -> float:
        """That the player is so near to a position, or improvising."""
        course = self._course
        return sum(
            chance
            for chance, (track, index, _, _), _ in self._beam.paths
            if track == FREE or abs(course.distance(position, course.tracks[track].positions[index])) <= crotchets
        )

    def _strike(self, time: float, pitch: int) -> tuple[Strike, float]:
        """And its chance, if it is improvised."""
        earlier = [self._heard[n].note for n in range(-min(len(self._heard), 2), 0)]
        gap = max(time - earlier[-1].time, 0.0) if earlier else math.inf
        anytime = gap_density(gap, earlier[-1].gap if earlier else math.inf)
        free = anytime * pitch_chance(pitch, [note.pitch for note in earlier])
        return Strike(time, pitch, gap, anytime, self._under, self._care), free

    def _has_rested(self, note: Strike) -> bool:
        if not self._beam.paths:
            return True
        _, state, pace = self._beam.paths[0]
        written = 1.0 if state.track == FREE else self._course.onward(state.track, state.onset)[0].gap
        return note.gap > _RESTING * written * pace.period + _REST

    def _position_at(self, time: float) -> float | None:
        position, since, period, _ = self._guide
        if math.isinf(since):
            return None
        return self._course.moved(position, (time - since) / period / self._course.stretch(position))

    def _chance_to_improvise(self, has_rested: bool, due: float | None) -> float:
        course = self._course
        if has_rested or due is None:
            return _BEGIN_FREELY
        is_top = self._doubt == FAMILIAR_TEMPO and abs(course.distance(course.start, due)) < course.bar
        return _NEW_CHORUS if is_top else _IMPROVISE

    def _freely(self, note: Strike, chance: float) -> Way:
        return chance, _IMPROVISING, Pace(Kind.FREE, note.time, self._guide.period, FAMILIAR_TEMPO)

    def _moves(self, note: Strike, free: float, state: State, pace: Pace) -> Iterable[Way]:
        return [self._freely(note, free)] if state.track == FREE else moves(self._course, note, state, pace)

    def _take_stock(self, note: Strike, evidence: float, has_rested: bool) -> bool:
        """Learn what kind of player this is. True if the note was odd."""
        pace = self._beam.paths[0][2]
        kind = pace.kind
        is_onset = note.gap > TOGETHER
        is_waiting = math.isinf(self._guide.time)
        is_low = kind is Kind.FREE and note.pitch - self._guide.shift < self._course.tracks[0].lowest
        self._under = max(self._under + _UNDER_RATE * ((kind is Kind.UNDER or is_low) - self._under), _LEAST_UNDER)
        self._care += _SLIP_RATE * ((kind in _SLIPS) / _USUAL_SLIPS - self._care)
        self._care = min(max(self._care, _CARE[0]), _CARE[1])
        if kind is Kind.FREE and not is_waiting:
            self._improvised = min(self._improvised + is_onset, _SOLO_NOTES)
        elif kind is Kind.ONSET:
            self._improvised = max(self._improvised - 1, 0)
            self._doubt = FAMILIAR_TEMPO if pace.doubt < FAMILIAR_TEMPO else self._doubt
        is_odd = has_rested or kind not in _WRITTEN or evidence < _ODD * note.anytime or pace.behind > 0
        self._unsettled = MOTIFS[0] + 1 if is_odd else max(self._unsettled - is_onset, 0)
        self._afresh = 2 * MOTIFS[0] if has_rested or is_waiting else max(self._afresh - is_onset, 0)
        return is_odd

    def _look_for_jumps(self, may_be_first: bool) -> None:
        """The note `may_be_first` after one."""
        jumps = self._jumps
        guide = self._guide
        known = {state[:3] for _, state, _ in self._beam.paths}
        landings = jumps.by_motif(guide, known, in_any_key=self._afresh > 0, has_left_hand=self.hears_left_hand)
        landings += jumps.by_bar(guide) if may_be_first else ()
        if landings:
            total = self._beam.add(jumps.replayed(landing, guide.period, self._doubt) for landing in landings)
            self._heard[-1] = self._heard[-1]._replace(evidence=self._heard[-1].evidence * total)

    def _chosen(self) -> Way:
        """Of passages that are written alike, one slip must not make it change to another."""
        paths = self._beam.paths
        last = self._last
        for chance, state, pace in paths:
            if chance < _LOYALTY * paths[0][0] or last.track == FREE:
                break
            goes_on = (state.track, state.shift) == (last.track, last.shift) and 0 <= state.onset - last.onset <= 2
            if goes_on and (pace.kind in _WRITTEN or state is paths[0][1]):
                return 1.0, state, pace
        return paths[0]

    def _place(self, due: float | None) -> Place:
        chance, state, pace = self._chosen()
        guide = self._guide
        if chance > 0.5:
            self._last = state
        if state.track == FREE:
            return Place(Kind.FREE, guide.position if due is None else due, guide.shift, guide.period)
        index = state.onset - (pace.kind is Kind.LATE and state.onset > 0)
        position = self._course.tracks[state.track].positions[index]
        if pace.kind is Kind.ONSET and chance > 0.5:
            self._guide = Guide(position, pace.time, pace.period, state.shift)
        return Place(pace.kind, position, state.shift, pace.period, state.track, index)
