"""A tune of the style's own over planned chords, for a backing to go under."""

import math

from ...models import Network, Style
from ...models.voices import cues
from ...models.voices.cues import Cue
from ...models.voices.ensemble import Ensemble
from ...models.voices.features import HOLD, LEAP
from ...models.voices.memory import RESTING, UNHEARD
from ...models.voices.steering import Steering
from ...music import STEPS
from ...music.grid import step_of
from ...music.score import SOPRANO, TINY
from ..harmony.piece import Piece
from ..parameters import ranges_of
from ..values import Tone
from .backing import MIN_GAP, Situation
from .cues import token_of
from .groove import Groove
from .lines import Chance, Line, onward
from .motif import drawn_rhythm
from .texture import Means

_ALONE = (UNHEARD, RESTING, RESTING, RESTING)
_CLASS_OF = {int(move): n for n, move in enumerate(LEAP[:HOLD])}
_STYLE = 0.55  # of the voice layer's nats, beside the costs of lines.py
_HOMING = 0.5  # for each semitone too far from the last note to get there by step
_PASSING = 0.5  # seconds, over which a note is too long to lie outside the chord
_DENSITY_RANGE = 30.0  # of the odds of a note off the beat, from `density` 0.5 to 1
_RHYTHM_BARS = 2  # after which a phrase's rhythm comes again
_LAST_BEAT_BREATH = 2  # beats that a cadence must last, for its last half beat to be a breath


class Singer:
    """Its pitches are the voice layer's, held to the chords. So is its rhythm if the style was learnt from
    melodies. Four-part music has too little of its own, so it then takes that of imitation's subjects."""

    def __init__(self, means: Means, style: Style, network: Network) -> None:
        self._means = means
        self._chance = Chance(means)
        self._groove = Groove("imitation", means, self._chance)
        self._line = Line()
        self.use(style, network)

    def use(self, style: Style, network: Network) -> None:
        self._layer = Ensemble(style.melody or style.voices, network)
        self._has_rhythm = style.melody is not None

    def begin(self, piece: Piece) -> None:
        self._piece = piece
        self._sung: dict[float, Tone | None] = {}
        self._onsets: frozenset[int] = frozenset()
        self._struck = -math.inf
        if not piece.closing:
            self._line = Line()
            self._layer.begin([], Steering(), self._means.dice.roll())

    def tone(self, now: Situation, at: float, *, is_planned: bool) -> Tone | None:
        """For the step `at` this time in the piece. Unless the chord `is_planned`, no passage can come back."""
        phrase = self._piece.phrase_at(at)
        start, arrival, end = map(step_of, phrase[:3])
        planned = cues.Phrase(start, arrival, end, phrase.cadence, phrase.final)
        cue = Cue(now.moment.metre, step_of(now.moment.place), now.key, planned, step_of(at), _ALONE)
        firsts = (at - again + first for first, again, length in self._piece.returns if again <= at < again + length)
        is_over = phrase.final and at > phrase.arrival
        if is_planned and not is_over and (first := next(firsts, None)) in self._sung:
            tone = self._sung[first]
        else:
            tone = self._new(now, cue, planned)
        self._sung[at] = tone
        self._layer.commit(cue, (token_of(tone, RESTING), *_ALONE[1:]))
        if tone and tone.struck:
            self._line = self._line.to(tone.pitch, now)
            self._struck = now.moment.time
        return tone

    def _new(self, now: Situation, cue: Cue, phrase: cues.Phrase) -> Tone | None:
        pitch = self._line.pitch
        left = phrase.arrival - cue.step
        beat = cue.metre.beat
        if left < 0 and pitch is not None:
            breathes = not phrase.final and phrase.end - phrase.arrival >= _LAST_BEAT_BREATH * beat
            return None if breathes and phrase.end - cue.step <= beat // 2 else Tone(pitch, False)
        must = pitch is None or left == 0 or cue.step == phrase.start
        if pitch is not None and not must and now.moment.time - self._struck < MIN_GAP:
            return Tone(pitch, False)
        must |= cue.place % beat == 0 and not now.chord.has(pitch or 0)
        steps = 0 if self._has_rhythm else self._by_pattern(now, cue, phrase)
        if pitch is not None and not (must or steps or self._has_rhythm):
            return Tone(pitch, False)
        expected = self._layer.expects(cue, SOPRANO).tolist()
        if pitch is not None and self._has_rhythm and not must and not self._moves(expected, cue):
            return Tone(pitch, False)
        is_short = (steps or (2 if self._has_rhythm else beat)) * now.moment.step < _PASSING
        homes = phrase.final or (phrase.cadence is not None and phrase.cadence.root == now.key.tonic)
        return Tone(self._pitch(now, expected, left, homes, may_pass=is_short and left > 0), True)

    def _by_pattern(self, now: Situation, cue: Cue, phrase: cues.Phrase) -> int:
        """The steps that a note lasts, if one starts here."""
        bar = cue.metre.bar
        if cue.step == phrase.start or not self._onsets:
            self._onsets = frozenset(
                drawn_rhythm(self._means.repertoire(), self._groove, now.moment, _RHYTHM_BARS).onsets
            )
        around = _RHYTHM_BARS * bar
        step = (cue.step // bar - phrase.start // bar) * bar % around + cue.place
        if step not in self._onsets:
            return 0
        return next(n for n in range(1, around + 1) if (step + n) % around in self._onsets)

    def _moves(self, expected: list[float], cue: Cue) -> bool:
        moving = sum(expected[:HOLD])
        if cue.place % cue.metre.beat:
            moving *= _DENSITY_RANGE ** (2 * self._means.settings["density"] - 1)
        return self._chance.random() * (moving + expected[HOLD]) < moving

    def _pitch(self, now: Situation, expected: list[float], left: int, homes: bool, *, may_pass: bool) -> int:
        """`left` is the steps until the phrase's last note, which is the tonic if it `homes`."""
        line = self._line
        costs = onward(line, now, ranges_of(self._means.settings)[SOPRANO], (), may_pass=may_pass)
        style = _STYLE * (1 - self._means.settings["novelty"])
        for pitch in costs:
            if line.pitch is not None:
                chance = expected[_CLASS_OF[pitch - line.pitch]] if pitch - line.pitch in _CLASS_OF else 0
                costs[pitch] -= style * math.log(chance + 1e-4) + _STYLE * min(line.motion(pitch), 3)
            if homes:
                away = min((pitch - now.key.tonic) % 12, (now.key.tonic - pitch) % 12)
                costs[pitch] += _HOMING * max(away - 2 * left / STEPS, 0) * (100 if left < TINY else 1)
        return self._chance.pitch(costs, now)
