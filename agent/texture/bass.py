"""The bass of a pattern: from its signs to notes that find the next chord."""

from ...models.patterns.pattern import LEAD, STRIKE, WALK
from ...music import STEPS, Chord
from ...music.score import TINY
from .backing import Situation
from .lines import Chance, Line, friction, onward
from .scales import pitches_in, scale_of

_REACH = 19  # semitones above the bottom of its range within which a bass sounds like one
_DEPTH = 9  # and where it likes to be
_DEGREES = {"3": (4, 3, 5, 2), "5": (7, 6, 8), "7": (10, 11, 9)}  # semitones above the root that each may be
_THIRD = 0.15  # the chance of the third in place of the fifth
# Costs, as in lines.py.
_MOTION = 0.25  # a semitone, on the way to a chord's own note
_OFF_DEPTH = 0.02  # times the square of the semitones from `_DEPTH`
_CROWDING = 1.0  # for each semitone by which it is not a third under the other voices
_APPROACH = {-1: 0.0, 1: 0.4, -2: 0.3, 2: 0.2, -5: 1.0, 7: 1.2, -3: 2.2, 3: 2.5, -4: 2.5, 4: 2.5}  # from the goal
_CHROMATIC = {True: 0.2, False: 2.5}  # for a leading note outside the scale, in a walking bass and otherwise
_STRAYING = 0.8  # for each semitone too far to get back from, at a third a note
_STANDING = 4.0  # for a step that goes nowhere
_NOT_THE_ROOT = 1.0  # for starting a bar of an old chord elsewhere


class Bass:
    def __init__(self, chance: Chance, texture: str) -> None:
        self._chance = chance
        self._walks = texture == "walking"
        self._rocks = texture == "oompah"  # between root and fifth, even with one note to a bar
        self.restart()

    def restart(self) -> None:
        self._line = Line()
        self._chord: Chord | None = None  # that its last note was played for
        self._root: int | None = None  # the pitch at which it last played a chord's own bass note

    def follow(self, chord: Chord) -> None:
        """Each step. A chord that comes back is a new one, though the bass rested in between."""
        if chord != self._chord:
            self._chord = None

    def owes(self, chord: Chord) -> bool:
        """Whether it has yet to play under this chord."""
        return chord != self._chord

    def pitch(self, sign: str, now: Situation, span: tuple[int, int], above: int, steps: int, home: int) -> int:
        """For a note that lasts `steps` until the next, under the pitch `above`. `home` is the chord's bass note."""
        span = (span[0], min(span[1], span[0] + _REACH))
        if self._walks and not self.owes(now.chord) and (sign == WALK or now.moment.place == 0):
            sign = LEAD if self._goal(now, steps) else WALK
        if self._rocks and sign in ("1", "5", STRIKE):
            was = (self._line.pitch or 0) % 12
            sign = "5" if was == home else "1" if was == self._degree("5", now, steps, home) else sign
        if sign == "5" and self._chance.happens(_THIRD):
            sign = "3"
        if self.owes(now.chord):
            costs = self._chord_tone(home, span)
        elif sign == LEAD and (goal := self._goal(now, steps)):
            costs = self._leading(goal, now, span)
        elif sign in (LEAD, WALK) and (self._walks or sign == WALK):
            costs = self._walking(now, span, steps)
        elif sign == "8" and self._root is not None and self._root + 12 <= above:
            costs = {self._root + 12: 0.0}
        else:
            costs = self._chord_tone(self._degree("5" if sign == LEAD else sign, now, steps, home), span)
        for pitch in costs:
            costs[pitch] += _CROWDING * max(pitch + 3 - above, 0)
            costs[pitch] += _STANDING * (sign in (LEAD, WALK) and pitch % 12 == (self._line.pitch or 0) % 12)
        pitch = (
            self._chance.pitch(costs, now, curious=False) if sign in (LEAD, WALK) else min(costs, key=costs.__getitem__)
        )
        self._line = self._line.to(pitch, now)
        self._chord = now.chord
        self._root = pitch if pitch % 12 == home and sign != "8" else self._root
        return pitch

    def _goal(self, now: Situation, steps: int) -> Chord | None:
        """The chord that its next note will start, if that is a new one or a new bar."""
        moment = now.moment
        then = now.chord_at(moment.position + steps / STEPS)
        if then != now.chord:
            return then
        return then if self._walks and moment.place + steps / STEPS > moment.metre.crotchets - TINY else None

    def _degree(self, sign: str, now: Situation, steps: int, home: int) -> int:
        chord = now.chord
        if home != chord.root:  # a bass note that was asked for is kept
            return home
        tones = [(chord.root + step) % 12 for step in _DEGREES.get(sign, ()) if chord.has(chord.root + step)]
        then = now.chord_at(now.moment.position + steps / STEPS)
        if tones and then != chord and tones[0] == then.bass:  # it would take the next chord's note away from it
            return self._degree("3", now, steps, home) if sign == "5" else home
        return tones[0] if tones else home

    def _chord_tone(self, tone: int, span: tuple[int, int]) -> dict[int, float]:
        line = self._line
        costs = {}
        for pitch in pitches_in(1 << tone, *span):
            moved = 0 if line.pitch is None else abs(pitch - line.pitch)
            costs[pitch] = _MOTION * moved * (1 + 2 * line.is_passing) + _OFF_DEPTH * (pitch - span[0] - _DEPTH) ** 2
            costs[pitch] -= pitch == self._root  # so that it rocks between the same two notes
        return costs

    def _leading(self, goal: Chord, now: Situation, span: tuple[int, int]) -> dict[int, float]:
        scale = scale_of(now.chord, now.key)
        line = self._line._replace(is_passing=self._line.is_passing and self._walks)
        costs: dict[int, float] = {}
        for target in pitches_in(1 << goal.bass, *span):
            for away, cost in _APPROACH.items():
                pitch = target + away
                is_chromatic = not scale >> pitch % 12 & 1
                if pitch < span[0] or (is_chromatic and abs(away) > 1) or (abs(away) > 2 and not now.chord.has(pitch)):
                    continue
                cost += line.motion(pitch) * (1 if self._walks else 0.5) + _CHROMATIC[self._walks] * is_chromatic
                cost += _OFF_DEPTH * (target - span[0] - _DEPTH) ** 2
                cost += 0 if now.chord.has(pitch) else friction(pitch, now.against)
                costs[pitch] = min(cost, costs.get(pitch, cost))
        return costs or self._chord_tone(now.chord.bass, span)

    def _walking(self, now: Situation, span: tuple[int, int], steps: int) -> dict[int, float]:
        moment = now.moment
        costs = onward(self._line, now, span, (), may_pass=moment.place > 0)
        at, goal = now.coming[0] if now.coming else (moment.position + moment.metre.crotchets - moment.place, now.chord)
        notes = max((at - moment.position) * STEPS / steps, 1)
        targets = pitches_in(1 << goal.bass, *span)
        for pitch in costs:
            away = min(abs(pitch - target) for target in targets)
            costs[pitch] += _STRAYING * max(away - 3 * notes, 0) + _NOT_THE_ROOT * (away == 0 and moment.place > 0)
            costs[pitch] += 0 if now.chord.has(pitch) else friction(pitch, now.against) / 2
            costs[pitch] += 2 * _NOT_THE_ROOT * (moment.place == 0 and pitch % 12 != now.chord.bass)
            costs[pitch] += self._chance.liking(pitch + 24, now) / 2  # the layers know no pitch as low as a bass's
        return costs
