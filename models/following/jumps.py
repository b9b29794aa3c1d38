"""Finding a player who has jumped.

A jump may land anywhere, which would make each step as slow as the piece is long. So a few landings are looked up,
by the motif that the last notes make or by the bars nearby, and are then weighed on those same notes.
"""

from collections import deque
from collections.abc import Container, Iterator
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from ...music.score import TOGETHER
from .course import Course
from .entries import AMISS, Guide, key_chance
from .moves import Kind, Pace, State, Strike, Way, bit_of, moves, near
from .track import MOTIFS, Track

_KEPT = 40  # notes
_TRIED = 6  # landings by motif, at one note
_FEW_BARS = 8
_IN_STEP = 0.4  # crotchets within which two places in the bar are the same
# How much likelier than any other a landing is.
_TO_THE_TOP = 10.0
_NEARBY = 4.0
_MID_BAR = 0.3  # after a bar's first note
_OUT_OF_STEP = 0.25  # at another place in the bar than the one that was due


class Heard(NamedTuple):
    note: Strike
    evidence: float  # its chance, given those before it
    jump: float  # the chance that the player jumped to it, at any one landing
    position: float | None  # at which it was due, unless it follows a silence
    shift: int  # that was expected


class _Landing(NamedTuple):
    chance: float
    first: int  # of the notes that have been heard
    state: State


class Jumps:
    def __init__(self, course: Course) -> None:
        self._course = course
        self.heard: deque[Heard] = deque(maxlen=_KEPT)

    def by_motif(
        self, guide: Guide, known: Container[tuple[int, int, int]], *, in_any_key: bool, has_left_hand: bool
    ) -> list[_Landing]:
        """Where the top line's last notes are written, short of the tracks, indices and shifts that are `known`."""
        found: list[_Landing] = []
        for number, track in enumerate(self._course.tracks):
            line = self._top_line(track.lowest + guide.shift if has_left_hand and number == 0 else 0)
            if line and line[-1][1] == self.heard[-1].note.pitch:
                line, places = _longest_motif(track, guide, line, in_any_key)
                for index in places:
                    first, top = line[0]
                    shift = top - track.tops[index]
                    if (number, index + len(line) - 1, shift) not in known:
                        found.append(self._landing(guide, first, State(number, index, shift, track.pitches[index])))
        return sorted(found, reverse=True)[:_TRIED]

    def by_bar(self, guide: Guide) -> Iterator[_Landing]:
        """Where the last note is written in the bars nearby: at the place that was due, or at the start of a bar."""
        course = self._course
        heard = self.heard[-1]
        places = {course.start % course.bar, 0.0}
        if heard.position is not None:
            places.add((heard.position - _IN_STEP) % course.bar)
        lines = [(guide.position // course.bar + bars) * course.bar for bars in range(-_FEW_BARS, _FEW_BARS + 2)]
        bit = bit_of(heard.note.pitch - guide.shift)
        for number, track in enumerate(course.tracks):
            for index in {track.index_at(line + place) for line in lines for place in places} - {len(track)}:
                if track.pitches[index] & bit:
                    state = State(number, index, guide.shift, track.pitches[index])
                    yield self._landing(guide, len(self.heard) - 1, state)

    def replayed(self, landing: _Landing, period: float, doubt: float) -> Way:
        """The likeliest way from a landing to the last note, with its chance beside the ways that are followed."""
        chance, first, state = landing
        note, evidence = self.heard[first][:2]
        pace = Pace(Kind.ONSET, note.time, period, doubt)
        bit = bit_of(note.pitch - state.shift)
        chance *= note.anytime / state.left.bit_count() / evidence * (1 if state.left & bit else AMISS * near(1))
        state = state._replace(left=state.left & ~bit)
        for heard in islice(self.heard, first + 1, None):
            move, state, pace = max(moves(self._course, heard.note, state, pace), key=itemgetter(0))
            chance *= move / heard.evidence
        return chance, state, pace

    def _top_line(self, lowest: int) -> list[tuple[int, int]]:
        """For the last few onsets that reach a pitch: the first of their notes that were heard, and the highest."""
        line: list[tuple[int, int]] = []
        top = -1
        for n in reversed(range(len(self.heard))):
            note = self.heard[n].note
            top = max(top, note.pitch)
            if note.gap > TOGETHER:
                line += [(n, top)] * (top >= lowest)
                top = -1
                if len(line) == MOTIFS[0]:
                    break
        return line[::-1]

    def _landing(self, guide: Guide, first: int, state: State) -> _Landing:
        course = self._course
        heard = self.heard[first]
        positions = course.tracks[state.track].positions
        position = positions[state.onset]
        bars = (position - (guide.position if heard.position is None else heard.position)) / course.bar
        chance = heard.jump * key_chance(state.shift - heard.shift)
        if position < course.start + course.bar:
            chance *= _TO_THE_TOP
        elif abs(bars) < _FEW_BARS + 0.5:
            chance *= _NEARBY
        gap = position - positions[state.onset - 1] if state.onset else course.bar
        if gap <= min(position % course.bar, (position - course.start) % course.bar):
            chance *= _MID_BAR
        if heard.position is not None and abs(bars - round(bars)) * course.bar > _IN_STEP:
            chance *= _OUT_OF_STEP
        return _Landing(chance * (1 + 1 / (2 + abs(bars))), first, state)  # of two alike, the nearer


def _longest_motif(
    track: Track, guide: Guide, line: list[tuple[int, int]], in_any_key: bool
) -> tuple[list[tuple[int, int]], set[int]]:
    """The longest end of a line that the track has, and the onsets at which that starts."""
    origin = track.index_at(guide.position)
    for length in MOTIFS:
        motif = [pitch - guide.shift for _, pitch in line[-length:]]
        if len(motif) == length:
            places = track.places_of(motif, origin, in_any_key=False)
            if in_any_key and length == MOTIFS[0]:
                places |= track.places_of(motif, origin, in_any_key=True)
            if places:
                return line[-length:], places
    return line, set()
