"""Where a player is in a known piece, note by note.

A state is an onset of the score, a transposition and the notes of that onset that have come; one more stands for
improvising. A jump may land anywhere, which would make each step as slow as the piece is long. So jumps are looked
up only when the notes stop fitting, by the motif that they make, and are then weighed on those same notes.
"""

import math
from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...music.score import TOGETHER
from ..hmm.beam import Beam
from .course import Course
from .improvising import gap_density, pitch_chance
from .moves import FAMILIAR_TEMPO, FREE, UNKNOWN_TEMPO, Kind, Pace, State, Strike, Way, bit_of, density, moves, near
from .track import MOTIFS

_WIDTH = 12
_FLOOR = 1e-5
_KEPT = 40  # notes
_TRIED = 4  # jumps, at one note
# The chance of each thing that a player may do at a note.
_IMPROVISE = 0.002
_NEW_CHORUS = 0.1  # improvise, from the top of a verse
_REJOIN = 0.03  # the band, wherever it is
_JUMP = 1e-4  # to one given place
_OUT_OF_STEP = 0.1  # times that, if it is another place in the bar
_NEARBY = 3.0  # and if it is within a few bars
_TO_THE_TOP = 10.0
_OTHER_KEY = 0.02
_SOLOING = 0.3  # and for each note that has been improvised of late
_SOLO_NOTES = 12
# And after a silence, or at the start.
_REJOIN_AFTER_REST = 0.3
_BEGIN = 0.8
_BEGIN_AGAIN = 0.005
_BEGIN_FREELY = 0.1
_BEGIN_AMISS = 0.03  # on a wrong note, or on the second
_JUMP_AFTER_REST = 3e-3
_OCTAVES = (1.0, 0.4, 0.1, 0.03)
_REST = 0.7  # seconds beyond what is written
_IN_TIME = 0.08  # seconds: the spread of a note that joins the band
_NEARBY_BARS = 4
_LEAST_UNDER = 0.03
_USUAL_SLIPS = 0.08  # the share of notes that are wrong or added
_CARE_RATE = 0.04
_MOST_CAREFUL = 0.1
_LEAST_CAREFUL = 2.0
_SMOOTH = (Kind.ONSET, Kind.CHORD, Kind.GRACE, Kind.LATE)


class Place(NamedTuple):
    kind: Kind
    position: float  # in crotchets; where the band is, for an improvised note
    shift: int  # semitones above the written pitch
    period: float  # seconds to a crotchet
    track: int = FREE
    index: int = 0


class Guide(NamedTuple):
    """Where the band is, which a player who comes in will go by."""

    position: float
    time: float
    period: float
    shift: int


class _Heard(NamedTuple):
    note: Strike
    evidence: float  # its chance, given those before it
    jump: float  # the chance that the player jumped to it from where they were
    position: float | None  # at which it was due, unless it follows a silence


class Follower:
    def __init__(self, course: Course, period: float, shift: int = 0, position: float | None = None) -> None:
        """For a player who is expected at a `position`, by default the start, and `shift` semitones up."""
        self._course = course
        self._beam: Beam[State, Pace] = Beam(_WIDTH, _FLOOR)
        self._opening = course.start if position is None else position
        self._guide = Guide(self._opening, math.inf, period, shift)
        self._heard: deque[_Heard] = deque(maxlen=_KEPT)
        self._under = _LEAST_UNDER
        self._care = 1.0
        self._improvised = 0.0  # notes, of late
        self._unsettled = 0  # onsets for which jumps are still looked for
        self._afresh = 0  # and for which they may be into any key

    @property
    def hears_left_hand(self) -> bool:
        """Of the player's own, under a tune that has none written."""
        return self._under > 4 * _LEAST_UNDER

    def lead(self, guide: Guide) -> None:
        self._guide = guide

    def hear(self, time: float, pitch: int) -> Place:
        beam = self._beam
        note = self._strike(time, pitch)
        is_first = not self._heard and math.isinf(self._guide.time)
        has_rested = self._has_rested(note)
        due = None if math.isinf(self._guide.time) else self._position_at(time)
        free = note.anytime * pitch_chance(pitch, [each.note.pitch for each in self._recent(2)])
        entering = [self._freely(note, free * self._chance_to_improvise(has_rested, due))]
        if has_rested:
            entering += self._beginning(note, _BEGIN * note.anytime if is_first else _BEGIN_AGAIN)
        if due is not None and (has_rested or self._unsettled):
            entering += self._rejoining(note, due, _REJOIN_AFTER_REST if has_rested else _REJOIN)
        evidence = beam.step(partial(self._moves, note, free), entering)
        jump = (_JUMP_AFTER_REST if has_rested else _JUMP) * _SOLOING**self._improvised
        self._heard.append(_Heard(note, evidence, jump, None if has_rested else due))
        self._take_stock(note, has_rested)
        if self._unsettled and (jumps := self._jumps()):
            self._heard[-1] = self._heard[-1]._replace(evidence=evidence * beam.add(jumps))
        return self._place(due)

    def chance_of(self, place: Place) -> float:
        """That the player is there, or at an onset that is written just like it."""
        tracks = self._course.tracks
        top = tracks[place.track].tops[place.index]
        return sum(
            chance
            for chance, (track, index, shift, _), _ in self._beam.paths
            if track != FREE
            and (shift - place.shift) % 12 == 0
            and (tracks[track].tops[index] == top or tracks[track].positions[index] == place.position)
        )

    def chance_within(self, position: float, crotchets: float) -> float:
        """That the player is so near to a position, or improvising."""
        course = self._course
        return sum(
            chance
            for chance, (track, index, _, _), _ in self._beam.paths
            if track == FREE or abs(course.distance(position, course.tracks[track].positions[index])) <= crotchets
        )

    def _recent(self, count: int) -> list[_Heard]:
        return [self._heard[n] for n in range(-min(count, len(self._heard)), 0)]

    def _strike(self, time: float, pitch: int) -> Strike:
        earlier = [each.note for each in self._recent(2)]
        gap = max(time - earlier[-1].time, 0.0) if earlier else math.inf
        return Strike(
            time, pitch, gap, gap_density(gap, earlier[-1].gap if earlier else math.inf), self._under, self._care
        )

    def _has_rested(self, note: Strike) -> bool:
        if not self._beam.paths:
            return True
        _, state, pace = self._beam.paths[0]
        written = 1.0 if state.track == FREE else self._course.onward(state.track, state.index)[0].gap
        return note.gap > 1.3 * written * pace.period + _REST

    def _position_at(self, time: float) -> float:
        guide = self._guide
        return self._course.moved(
            guide.position, (time - guide.time) / guide.period / self._course.stretch(guide.position)
        )

    def _chance_to_improvise(self, has_rested: bool, due: float | None) -> float:
        course = self._course
        is_top = due is not None and len(self._heard) == _KEPT and abs(course.distance(course.start, due)) < course.bar
        return _BEGIN_FREELY if has_rested else _NEW_CHORUS if is_top else _IMPROVISE

    def _freely(self, note: Strike, chance: float) -> Way:
        return chance, State(FREE, 0, 0, 0), Pace(Kind.FREE, note.time, self._guide.period, FAMILIAR_TEMPO)

    def _moves(self, note: Strike, free: float, state: State, pace: Pace) -> Iterator[Way]:
        return iter([self._freely(note, free)]) if state.track == FREE else moves(self._course, note, state, pace)

    def _beginning(self, note: Strike, chance: float) -> Iterator[Way]:
        """In any key, though the band's is the likeliest."""
        guide = self._guide
        for number, track in enumerate(self._course.tracks):
            first = min(track.index_at(self._opening), len(track) - 1)
            for index, share in ((first, chance), (min(first + 1, len(track) - 1), chance * _BEGIN_AMISS)):
                pitches = track.pitches[index]
                for written in _pitches_of(pitches | track.graces[index]):
                    shift = note.pitch - written
                    is_grace = not pitches & 1 << written
                    pace = Pace(
                        Kind.GRACE if is_grace else Kind.ONSET, note.time, guide.period, UNKNOWN_TEMPO, 0, is_grace
                    )
                    state = State(number, index, shift, pitches & ~(1 << written))
                    yield share * self._key_chance(shift, _OTHER_KEY / 2) / pitches.bit_count(), state, pace
            shift = guide.shift + 12 * round((note.pitch - track.tops[first] - guide.shift) / 12)
            amiss = _BEGIN_AMISS * near(note.pitch - shift - track.tops[first]) * self._key_chance(shift, 0)
            pace = Pace(Kind.WRONG, note.time, guide.period, UNKNOWN_TEMPO, is_wrong=True)
            yield chance * amiss, State(number, first, shift, track.pitches[first]), pace

    def _key_chance(self, shift: int, other_key: float) -> float:
        away = shift - self._guide.shift
        return _OCTAVES[min(round(abs(away) / 12), len(_OCTAVES) - 1)] * (other_key if away % 12 else 1)

    def _rejoining(self, note: Strike, due: float, chance: float) -> Iterator[Way]:
        course = self._course
        guide = self._guide
        pace = Pace(Kind.ONSET, note.time, guide.period, FAMILIAR_TEMPO)
        for number, track in enumerate(course.tracks):
            following = track.index_at(due)
            first = track.index_at(course.circuit_at(due)[0])
            for index in {(following - 1) % len(track), following % len(track), first % len(track)}:
                pitches = track.pitches[index]
                timing = density(course.distance(due, track.positions[index]) * guide.period, _IN_TIME)
                for written in _pitches_of(pitches):
                    if fit := self._key_chance(note.pitch - written, 0):
                        state = State(number, index, note.pitch - written, pitches ^ 1 << written)
                        yield chance * timing * fit / pitches.bit_count(), state, pace

    def _take_stock(self, note: Strike, has_rested: bool) -> None:
        _, state, pace = self._beam.paths[0]
        is_onset = note.gap > TOGETHER
        self._under = max(self._under + 0.1 * ((pace.kind is Kind.UNDER) - self._under), _LEAST_UNDER)
        has_slipped = pace.kind in (Kind.WRONG, Kind.ADDED, Kind.FREE)
        self._care = min(
            max(self._care + _CARE_RATE * (has_slipped / _USUAL_SLIPS - self._care), _MOST_CAREFUL), _LEAST_CAREFUL
        )
        if pace.kind is Kind.FREE and not math.isinf(self._guide.time):
            self._improvised = min(self._improvised + is_onset * 0.5, _SOLO_NOTES)
        elif pace.kind is Kind.ONSET:
            self._improvised = max(self._improvised - 1.5, 0)
        is_odd = self._heard[-1].evidence < 0.1 * note.anytime or pace.behind
        is_unsettled = has_rested or is_odd or pace.kind not in _SMOOTH
        self._unsettled = MOTIFS[0] + 1 if is_unsettled else max(self._unsettled - is_onset, 0)
        is_afresh = has_rested or math.isinf(self._guide.time)
        self._afresh = 2 * MOTIFS[0] if is_afresh else max(self._afresh - is_onset, 0)

    def _top_line(self, lowest: int) -> list[tuple[int, int]]:
        """For the last few onsets that reach a pitch: the first of their notes in `_heard`, and the highest."""
        line: list[tuple[int, int]] = []
        top = -1
        for n in reversed(range(len(self._heard))):
            note = self._heard[n].note
            top = max(top, note.pitch)
            if note.gap > TOGETHER:
                line += [(n, top)] * (top >= lowest)
                top = -1
                if len(line) == MOTIFS[0]:
                    break
        return line[::-1]

    def _jumps(self) -> list[Way]:
        course = self._course
        pitch = self._heard[-1].note.pitch
        found: list[tuple[float, int, State]] = []
        for number, track in enumerate(course.tracks):
            has_left_hand = number == 0 and self.hears_left_hand
            line = self._top_line(track.lowest + self._guide.shift if has_left_hand else 0)
            if line and line[-1][1] == pitch:
                found += self._landings(number, line)
        found.sort(reverse=True)
        return [way for landing in found[:_TRIED] for way in self._replayed(*landing)]

    def _landings(self, number: int, line: list[tuple[int, int]]) -> list[tuple[float, int, State]]:
        """Where the longest motif that the top line ends with may be: its chance, its first note, and the state."""
        course = self._course
        guide = self._guide
        track = course.tracks[number]
        known = {(state.index, state.shift) for _, state, _ in self._beam.paths if state.track == number}
        origin = track.index_at(guide.position)
        for length in MOTIFS:
            if len(line) < length:
                continue
            first, top = line[-length]
            heard = self._heard[first]
            motif = [pitch - guide.shift for _, pitch in line[-length:]]
            places = track.places_of(motif, origin, in_any_key=False)
            if self._afresh and length == MOTIFS[0]:
                places |= track.places_of(motif, origin, in_any_key=True)
            found = []
            for index in places:
                shift = top - track.tops[index]
                if (index + length - 1, shift) not in known:
                    chance = (
                        heard.jump * self._key_chance(shift, _OTHER_KEY) * self._appeal(heard, track.positions[index])
                    )
                    found.append((chance, first, State(number, index, shift, track.pitches[index])))
            if places:
                return found
        return []

    def _appeal(self, heard: _Heard, position: float) -> float:
        """Of a place to jump to. Of two that are alike, the nearer is a little the likelier."""
        course = self._course
        bars = (position - (self._guide.position if heard.position is None else heard.position)) / course.bar
        appeal = (
            _TO_THE_TOP if position < course.start + course.bar else _NEARBY if abs(bars) < _NEARBY_BARS + 0.5 else 1
        )
        is_in_step = heard.position is None or abs(bars - round(bars)) * course.bar < 0.4
        return appeal * (1 if is_in_step else _OUT_OF_STEP) * (1 + 1 / (2 + abs(bars)))

    def _replayed(self, chance: float, first: int, state: State) -> list[Way]:
        """The likeliest way from a landing to the present note, with its chance beside the beam's."""
        heard = self._heard[first]
        note = heard.note
        is_familiar = heard.position is not None
        pace = Pace(Kind.ONSET, note.time, self._guide.period, FAMILIAR_TEMPO if is_familiar else UNKNOWN_TEMPO)
        chance *= note.anytime / state.left.bit_count() / heard.evidence
        state = state._replace(left=state.left & ~bit_of(note.pitch - state.shift))
        for heard in self._recent(len(self._heard) - first - 1):
            move, state, pace = max(moves(self._course, heard.note, state, pace), key=lambda way: way[0])
            chance *= move / heard.evidence
        return [(chance, state, pace)]

    def _place(self, due: float | None) -> Place:
        chance, state, pace = self._beam.paths[0]
        guide = self._guide
        if state.track == FREE:
            return Place(Kind.FREE, guide.position if due is None else due, guide.shift, guide.period)
        track = self._course.tracks[state.track]
        index = state.index - (pace.kind is Kind.LATE and state.index > 0)
        place = Place(pace.kind, track.positions[index], state.shift, pace.period, state.track, index)
        if pace.kind is Kind.ONSET and chance > 0.5:
            self._guide = Guide(place.position, pace.time, pace.period, state.shift)
        return place


def _pitches_of(mask: int) -> Iterator[int]:
    while mask:
        pitch = mask.bit_length() - 1
        yield pitch
        mask ^= 1 << pitch
