"""When to believe the metre model about a player's metre, beat and bar line: once, and then only for good reason."""

import math
from typing import NamedTuple

import numpy as np

from ...models.metre import METRES, QUAVER, Belief, shipped_network
from ...music import STEPS, Metre

_DUPLE = Metre(4, 4)
_MODELLED = {metre: metre for metre in METRES} | {Metre(2, 2): _DUPLE, Metre(2, 4): _DUPLE}
_NEW_TUNE = 4.0  # seconds without a note, after which the model starts again
_SAME_TEMPO = 0.2  # the logarithm of the ratio within which two tempos are at one metrical level
_SCALES = (0.5, 1, 2)  # the levels at which duple time can be counted
_QUICKEST_TWO_FOUR = 150  # crotchets a minute, past which its running notes are semiquavers
# Chances.
_TO_TAKE = 0.8  # at which a first reading is taken
_TO_CHANGE = 0.9  # and another instead
_TO_STAY = 0.25  # of the present reading, which ends any doubt of it
_TO_TRUST = 0.2  # likewise, smoothed, for a pattern to be played on it
_SMOOTHING = 0.35  # the share of that trust which each note on a beat decides
# For how long another reading must be the likely one.
_PATIENCE = 1.5  # seconds
_PATIENCE_NOTES = 3

_Places = dict[Metre, np.ndarray]  # the chance of each quaver


class Reading(NamedTuple):
    """Where a note stands."""

    time: float
    metre: Metre
    place: int
    step: float  # seconds


class Hints(NamedTuple):
    """What the settings say, if they were given."""

    metre: Metre | None
    tempo: float | None


class _Note(NamedTuple):
    pitch: int
    velocity: int
    reading: Reading  # as the pulse had it
    hints: Hints
    is_placed: bool  # false for an ornament, whose reading says nothing


class _Chances(NamedTuple):
    in_time: float  # that a reading has the player's metre, tempo and strong beats
    in_place: float  # and their bar line too


class _Opinion(NamedTuple):
    belief: Belief
    scale: float = 0  # of the model's steps to one of the pulse's; 0 until a reading has been taken
    trust: float = 0.0
    doubts: tuple[float, ...] = ()  # the times of the notes, in a row, that were surely misread
    move: Reading | None = None  # that the pulse should take


def is_modelled(metre: Metre) -> bool:
    return metre in _MODELLED


class MetreFinder:
    """A note is weighed in `prepare`, and counts from when the next one comes, so no reply waits for the model."""

    def __init__(self) -> None:
        self._network = shipped_network()
        self.restart()

    def restart(self) -> None:
        self._opinion = _Opinion(Belief.before_any(self._network))
        self._note: _Note | None = None  # the latest, until it counts
        self._weighed: _Opinion | None = None  # with that note
        self._last_time = -math.inf

    @property
    def is_trusted(self) -> bool:
        """Whether the pulse has taken a reading, and the notes still bear it out."""
        return self._opinion.trust > _TO_TRUST

    def lose_reading(self) -> None:
        """The pulse has started afresh."""
        self._opinion = _Opinion(self._opinion.belief)

    def hear(self, pitch: int, velocity: int, reading: Reading, hints: Hints, *, is_placed: bool = True) -> None:
        self._count()
        if reading.time - self._last_time > _NEW_TUNE:
            self._opinion = self._opinion._replace(belief=Belief.before_any(self._network))
        self._last_time = reading.time
        self._note = _Note(pitch, velocity, reading, hints, is_placed)

    def correct(self, pitch: int) -> None:
        """The last note was only a lower note of this one's chord."""
        self._note = self._note and self._note._replace(pitch=pitch)
        self._weighed = None

    def prepare(self) -> None:
        if (note := self._note) and not self._weighed:
            belief = self._opinion.belief.after(self._network, note.reading.time, note.pitch, note.velocity)
            self._weighed = _judged(self._opinion._replace(belief=belief), note)

    def take_move(self) -> Reading | None:
        """A recent note on a beat, if the pulse is to move so that it stands there."""
        self._count()
        move = self._opinion.move
        if move:
            self._opinion = self._opinion._replace(move=None)
        return move

    def _count(self) -> None:
        self.prepare()
        self._opinion = self._weighed or self._opinion
        self._note = None
        self._weighed = None


def _judged(opinion: _Opinion, note: _Note) -> _Opinion:
    """The opinion after a note, which its belief has heard already."""
    belief = opinion.belief
    given = note.hints.metre
    places = belief.places((_MODELLED[given],) if given else METRES)
    found, chances = _likeliest(belief, places, note.reading.time)
    is_on_beat = found.place % found.metre.beat == 0
    if not opinion.scale:
        is_sure = _at_any_level(belief, found, places) > _TO_TAKE
        return _taken(belief, found, note) if is_on_beat and is_sure else opinion
    ours = _in_models_terms(note.reading, opinion.scale)
    if opinion.move or not note.is_placed or not (is_on_beat or ours.place % ours.metre.beat == 0):
        return opinion
    support = _chances(belief, places, ours, round(note.reading.metre.bar * opinion.scale))
    opinion = opinion._replace(trust=opinion.trust + _SMOOTHING * (support.in_time - opinion.trust))
    if support.in_place > _TO_STAY:
        return opinion._replace(doubts=())
    is_only_bar_line = support.in_time > _TO_STAY
    if not is_on_beat or (chances.in_place if is_only_bar_line else chances.in_time) < _TO_CHANGE:
        return opinion
    doubts = (*opinion.doubts, found.time)
    if len(doubts) >= _PATIENCE_NOTES and found.time - doubts[0] >= _PATIENCE:
        return _taken(belief, found, note)
    return opinion._replace(doubts=doubts)


def _stroke(metre: Metre) -> int:
    """Quavers from one note of an oom-pah's bass to the next: a minim, a bar of three or a dotted beat."""
    return (metre.bar // 2 if metre == _DUPLE else metre.bar if metre.beat == STEPS else metre.beat) // QUAVER


def _likeliest(belief: Belief, places: _Places, time: float) -> tuple[Reading, _Chances]:
    """First the metre, then the place between two strokes of the bass, and then which stroke of the bar."""
    metre = max(places, key=lambda metre: places[metre].sum())
    by_stroke = places[metre].reshape(-1, _stroke(metre))
    within = int(by_stroke.sum(axis=0).argmax())
    quaver = int(by_stroke[:, within].argmax()) * _stroke(metre) + within
    found = Reading(time, metre, quaver * QUAVER, belief.beat(metre) / metre.beat)
    return found, _chances(belief, places, found, metre.bar)


def _chances(belief: Belief, places: _Places, reading: Reading, bar: int) -> _Chances:
    """Of a reading in the model's terms, whose bar lines come every so many steps."""
    metre = reading.metre
    if metre not in places:
        return _Chances(0.0, 0.0)
    beat, within = divmod(reading.place, metre.beat)
    quavers = metre.beat // QUAVER
    quaver = beat * quavers + min(math.ceil(within / QUAVER), quavers - 1)
    is_tempo_right = belief.chance_of(metre, metre.beat * reading.step)
    periods = (min(_stroke(metre), bar // QUAVER), min(metre.bar, bar) // QUAVER)
    sums = (float(places[metre][quaver % period :: period].sum()) for period in periods)
    return _Chances(*(min(chance, is_tempo_right) for chance in sums))


def _at_any_level(belief: Belief, found: Reading, places: _Places) -> float:
    """The chance that a reading is in time. On a stroke of duple time, so is one at twice or half the tempo."""
    metre = found.metre
    within = found.place // QUAVER % _stroke(metre)
    levels = _SCALES if metre == _DUPLE and within == 0 else (1,)
    is_tempo_right = sum(belief.chance_of(metre, metre.beat * found.step * level) for level in levels)
    return float(places[metre][within :: _stroke(metre)].sum()) * is_tempo_right


def _in_models_terms(reading: Reading, scale: float) -> Reading:
    metre = _MODELLED.get(reading.metre, reading.metre)
    return Reading(reading.time, metre, math.ceil(reading.place * scale) % metre.bar, reading.step / scale)


def _taken(belief: Belief, found: Reading, note: _Note) -> _Opinion:
    """`found` is in the model's terms."""
    metre = note.hints.metre or found.metre
    scale = _scale(found, note.hints)
    # Where the pulse's bar holds two of the model's, the half that it is in may as well stay.
    choices = range(round(found.place / scale) % metre.bar, metre.bar, round(found.metre.bar / scale))
    place = min(choices, key=lambda place: abs(place - note.reading.place))
    return _Opinion(belief, scale, 1.0, (), Reading(found.time, metre, place, found.step * scale))


def _scale(found: Reading, hints: Hints) -> float:
    """To the model a reel runs in quavers. A given tempo, or 2/4, may say that they are semiquavers."""
    tempo = 60 / STEPS / found.step
    for scale in _SCALES if found.metre == _DUPLE else ():
        if hints.tempo and abs(math.log(tempo / scale / hints.tempo)) < _SAME_TEMPO:
            return scale
    return 2 if hints.metre == Metre(2, 4) and tempo > _QUICKEST_TWO_FOUR else 1
