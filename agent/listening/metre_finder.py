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
_LEVELS = (0.5, 1, 2)
_QUICKEST_TWO_FOUR = 150  # crotchets a minute, past which its running notes are semiquavers
# Chances.
_TO_TAKE = 0.85  # at which a first reading is taken
_TO_CHANGE = 0.9  # and another instead
_TO_STAY = 0.25  # of the present reading, which ends any doubt of it
_TO_TRUST = 0.2  # likewise, smoothed, for a pattern to be played on it
_SMOOTHING = 0.35  # the share of that trust which each note on a beat decides
# For how long another reading must be the likely one.
_PATIENCE = 1.5  # seconds
_PATIENCE_NOTES = 3


class Reading(NamedTuple):
    """Where a note stands, in the pulse's own terms."""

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


class _Opinion(NamedTuple):
    belief: Belief
    scale: int = 0  # of the model's steps to one of the pulse's; 0 until a reading has been taken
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
    belief = opinion.belief
    given = note.hints.metre
    places = belief.places((_MODELLED[given],) if given else METRES)
    metre = max(places, key=lambda metre: places[metre].sum())
    strokes = _by_stroke(places[metre], metre)
    stroke = int(strokes.argmax())
    quaver = stroke + len(strokes) * int(places[metre][stroke :: len(strokes)].argmax())
    beat = belief.beat(metre)
    is_right = belief.chance_of(metre, beat)
    # Twice or half the tempo would have its bass on this note too, so a doubt between them is no reason to wait.
    either_level = metre == _DUPLE and stroke == 0 and not opinion.scale
    chance = float(strokes[stroke]) * (sum(belief.chance_of(metre, beat * n) for n in _LEVELS) if either_level else is_right)
    is_on_beat = quaver * QUAVER % metre.beat == 0
    found = Reading(note.reading.time, metre, quaver * QUAVER, beat / metre.beat)
    if not opinion.scale:
        return _taken(opinion, found, note) if is_on_beat and chance > _TO_TAKE else opinion
    ours = note.reading
    if opinion.move or not note.is_placed or not (is_on_beat or ours.place * opinion.scale % ours.metre.beat == 0):
        return opinion
    in_time, in_place = _chances(ours, opinion.scale, places, belief)
    opinion = opinion._replace(trust=opinion.trust + _SMOOTHING * (in_time - opinion.trust))
    if in_place > _TO_STAY:
        return opinion._replace(doubts=())
    if in_time > _TO_STAY:  # only the bar line is in question
        chance = float(places[metre][quaver]) * is_right
    if not is_on_beat or chance < _TO_CHANGE:
        return opinion
    doubts = (*opinion.doubts, ours.time)
    if len(doubts) >= _PATIENCE_NOTES and ours.time - doubts[0] >= _PATIENCE:
        return _taken(opinion, found, note)
    return opinion._replace(doubts=doubts)


def _by_stroke(chances: np.ndarray, metre: Metre) -> np.ndarray:
    """The chances of a bar's quavers, counted from the last stroke of a bass: each minim, bar of three or dotted beat."""
    steps = metre.bar // 2 if metre == _DUPLE else metre.bar if metre.beat == STEPS else metre.beat
    return chances.reshape(-1, steps // QUAVER).sum(axis=0)


def _chances(ours: Reading, scale: int, places: dict[Metre, np.ndarray], belief: Belief) -> tuple[float, float]:
    """That the pulse is in time with the player, and that it has their bar line too."""
    metre = _MODELLED.get(ours.metre)
    if metre is None or metre not in places:
        return 0.0, 0.0
    is_right = belief.chance_of(metre, metre.beat * ours.step / scale)
    beat, within = divmod(ours.place * scale, metre.beat)
    quaver = beat * metre.beat // QUAVER + min(-(-within // QUAVER), metre.beat // QUAVER - 1)
    strokes = _by_stroke(places[metre], metre)
    bar = min(metre.bar, ours.metre.bar * scale) // QUAVER
    return min(strokes[quaver % len(strokes)], is_right), min(places[metre][quaver % bar :: bar].sum(), is_right)


def _taken(opinion: _Opinion, found: Reading, note: _Note) -> _Opinion:
    """`found` is in the model's terms, where a reel runs in quavers. The hints may make them semiquavers."""
    given, expected = note.hints
    metre = given or found.metre
    tempo = 60 / STEPS / found.step
    is_halved = _is_near(tempo / 2, expected) if expected else metre == Metre(2, 4) and tempo > _QUICKEST_TWO_FOUR
    scale = 2 if found.metre == _DUPLE and is_halved else 1
    # Where the pulse's bar holds two of the model's, the half that it is in may as well stay.
    choices = range(found.place // scale % metre.bar, metre.bar, found.metre.bar // scale)
    place = min(choices, key=lambda place: abs(place - note.reading.place))
    return _Opinion(opinion.belief, scale, 1.0, (), Reading(found.time, metre, place, found.step * scale))


def _is_near(one: float, other: float) -> bool:
    return abs(math.log(one / other)) < _SAME_TEMPO
