"""Whole answers to a call, from near to far: its figures developed, joined up, and brought to a close."""

from random import Random

from . import devices
from .call import Call
from .figures import OCTAVE, Figure, ScaleNote, figures_of, length_of, moves_of, shifted

_SHIFTS = (-3, -2, -1, 0, 1, 2, 3)  # degrees by which a figure may be moved
_OPENING_KEPT = 0.7  # how much less likely the first figure is to change than the last, so the call is known again
_REACH = 1.8  # the chance that the last one changes, at the greatest depth; over 1, so that all of them may
_NEW_RHYTHM = 0.8  # the chance of that in a figure, at the greatest depth
_EXTENSION = 0.2  # the chance of a figure more
_LONGEST_EXTENSION = 0.35  # of the call
_SHORT_CALL = 4  # notes, of which none can be spared for a close
_MOVED_HOME = 0.4  # the chance that the last figure is moved whole
_MOST_MOVED = 2  # degrees
_QUESTION = 0.5  # the chance of leaving open what the player has closed, at the greatest depth
_OPEN = (2, 4)  # degrees to do so on
_MOST_BENT = 2  # notes before the last
_TO_CLOSE = (1, -1, 2, -3, 4)  # degrees from the last note, from which it is reached

# Costs, in the same measure.
_JOIN = (1.2, 0.0, 0.3, 1.0, 1.6)  # by the degrees from one figure to the next, and 1 more for each beyond
_OUT_OF_RANGE = 1.0  # for each degree beyond the call's own, and its margin
_MARGIN = 1
_UNSTABLE = (0.0, 0.3, 0.0, 0.8, 0.0, 0.5, 1.0)  # for a figure's longest note, by its degree
_WHIM = 0.8
_LEAP = (0.5, 0.0, 0.0, 0.1, 0.1, 0.5, 3.0, 0.7, 1.5, 1.5, 4.0, 5.0, 1.5)  # by semitones, unless the call has it too
_ELSEWHERE = 0.7  # for starting on another note than the call, which the reward cannot hear
_TOO_FAR = 6.0
_AUGMENTED = 2.0  # for a step of three semitones


class Variations:
    def __init__(self, call: Call, rng: Random, memory: Figure | None = None) -> None:
        """Every one of them brings back the `memory`, if there is one."""
        self._call = call
        self._rng = rng
        self._figures = figures_of(call.notes)
        self._low = min(note.degree for note in call.notes) - _MARGIN
        self._high = max(note.degree for note in call.notes) + _MARGIN
        self._leaps = set(map(abs, moves_of(call.scale.pitches(call.notes))))
        self._memory = memory

    def make(self, depth: float) -> Figure:
        """`depth`, from 0 to 1, is about how much of the call to change."""
        rng = self._rng
        count = len(self._figures)
        made: list[Figure] = []
        for n, figure in enumerate(self._figures):
            chance = _REACH * depth - _OPENING_KEPT * (1 - (n + 1) / count)
            if self._memory and n == max(count - 2, 1):
                made.append(self._placed(self._fitted(self._memory, figure), made))
            elif rng.random() < chance:
                made.append(self._developed(figure, made, depth))
            else:
                made.append(figure)
        if count > 1 and rng.random() < _EXTENSION:
            self._extend(made)
        asks_back = self._call.notes[-1].degree % OCTAVE == 0 and rng.random() < _QUESTION * depth
        return self._closed(made, rng.choice(_OPEN) if asks_back else 0)

    def with_a_note_more(self) -> Figure:
        return _with_last_note(self._call.notes, 0)

    def awkwardness(self, answer: Figure) -> float:
        """What a singer would find harder in it than in the call."""
        degrees = [note.degree for note in answer]
        cost = self._beyond(min(degrees), max(degrees)) + _ELSEWHERE * (degrees[0] != self._call.notes[0].degree)
        for move, leap in zip(moves_of(degrees), map(abs, moves_of(self._call.scale.pitches(answer)))):
            if leap not in self._leaps:
                cost += _LEAP[leap] if leap < len(_LEAP) else _TOO_FAR
                cost += _AUGMENTED * (abs(move) == 1 and leap == 3)
        return cost

    def _developed(self, figure: Figure, made: list[Figure], depth: float) -> Figure:
        rng = self._rng
        model = made[-1] if made else figure
        is_last = len(made) == len(self._figures) - 1  # and so must end as the call did, on its long note
        match rng.choice(("sequence", "sequence", "inversion", "inversion", "fragment", "retrograde", "rhythm")):
            case "sequence":
                figure = devices.sequence(figure, model, keeps_rhythm=is_last)
            case "inversion":
                figure = devices.inversion(figure)
            case "fragment":
                figure = devices.fragment(figure, self._figures[0], rng, keeps_rhythm=is_last)
            case "retrograde":
                figure = devices.retrograde(figure)
            case _:
                return self._in_new_rhythm(figure)
        if rng.random() < _NEW_RHYTHM * depth**2:
            figure = self._in_new_rhythm(figure)
        return self._placed(figure, made)

    def _in_new_rhythm(self, figure: Figure) -> Figure:
        options = (devices.ornamented(figure, self._call), devices.dotted(figure, self._call), devices.plainer(figure))
        return self._rng.choice([option for option in options if option != figure] or [figure])

    def _placed(self, figure: Figure, made: list[Figure]) -> Figure:
        """On the degree at which it follows best. A figure is never simply said twice."""
        degrees = [note.degree for note in figure]
        before = made[-1][-1].degree if made else self._call.notes[0].degree
        longest = max(figure, key=lambda note: note.gap).degree
        low = min(degrees)
        high = max(degrees)
        is_repeat = bool(made) and degrees == [note.degree for note in made[-1]]

        def cost(shift: int) -> float:
            leap = abs(degrees[0] + shift - before)
            join = _JOIN[leap] if leap < len(_JOIN) else _JOIN[-1] + leap - len(_JOIN) + 1
            unstable = _UNSTABLE[(longest + shift) % OCTAVE]
            return join + unstable + self._beyond(low + shift, high + shift) + _WHIM * self._rng.random()

        shifts = (before - degrees[0] + shift for shift in _SHIFTS)
        return shifted(figure, min((shift for shift in shifts if shift or not is_repeat), key=cost))

    def _beyond(self, low: int, high: int) -> float:
        return _OUT_OF_RANGE * (max(self._low - low, 0) + max(high - self._high, 0))

    def _fitted(self, memory: Figure, figure: Figure) -> Figure:
        """In its own rhythm, but at the pace and with the touch of the figure that it stands in for."""
        pace = length_of(figure) / length_of(memory)
        beat = self._call.metre.beat
        gaps = [note.gap * pace for note in memory]
        if self._call.in_time:
            unit = min(note.gap for note in self._call.notes)
            shortest = min(gaps)
            gaps = [min(round(gap / shortest), beat) * unit for gap in gaps[:-1]]
            left = length_of(figure) - sum(gaps)
            gaps.append(left if left >= unit else (left - unit) % beat + unit)  # what follows stays on the beat
        touch = figure[0]
        return [ScaleNote(note.degree, gap, touch.share, touch.velocity) for note, gap in zip(memory, gaps)]

    def _extend(self, made: list[Figure]) -> None:
        """Put off the close, by saying the figure before it again on another degree."""
        length = length_of(made[-2])
        keeps_the_beat = not (self._call.in_time and length % self._call.metre.beat)
        if keeps_the_beat and length <= _LONGEST_EXTENSION * length_of(self._call.notes):
            made.insert(-1, self._placed(made[-2], made[:-1]))

    def _closed(self, made: list[Figure], goal: int) -> Figure:
        """The last figure is moved whole so as to end on this degree, or bent there, or given a note more."""
        *earlier, last = made
        if len(self._call.notes) <= _SHORT_CALL:
            return _with_last_note(last, goal)
        away = _nearest(goal, last[-1].degree) - last[-1].degree
        if abs(away) <= _MOST_MOVED and self._rng.random() < _MOVED_HOME:
            last = shifted(last, away)
        return _bent([note for figure in (*earlier, last) for note in figure], goal)


def _nearest(goal: int, degree: int) -> int:
    """The octave of the goal that is nearest to a degree."""
    return goal + OCTAVE * round((degree - goal) / OCTAVE)


def _with_last_note(notes: Figure, goal: int) -> Figure:
    """On the goal. If they are there already, they go round by the degree above."""
    last = notes[-1]
    end = last._replace(degree=_nearest(goal, last.degree), sharps=0)
    return [*notes, last.on(end.degree + 1), end] if last == end else [*notes, end]


def _bent(notes: Figure, goal: int) -> Figure:
    """With as few of its last notes changed as will lead to the goal."""
    last = notes[-1]
    end = _nearest(goal, (last if last.degree % OCTAVE == goal else notes[-2]).degree)
    notes[-1] = last._replace(degree=end, sharps=0)
    if notes[-2].degree - end in _TO_CLOSE:
        return notes
    after = end
    for n in range(len(notes) - 2, 0, -1)[:_MOST_BENT]:
        before = notes[n - 1].degree
        step = 1 if before >= after else -1
        after += -step if after + step == before else step
        notes[n] = notes[n].on(after)
        if abs(before - after) <= 2:
            break
    return notes
