"""`texture = auto` under a player: the texture that suits their tune, found in two bars and kept for a phrase."""

from collections import Counter, deque
from collections.abc import Sequence
from statistics import mean, median
from typing import NamedTuple

from ...music import STEPS, Chord, Metre
from ...music.score import SOPRANO, TINY
from ..values import Heard, KeyAndChord, Manner, Moment
from .melody import Melody

# Seconds between notes, on average: under the first a tune is running, and it stays so until the second.
_RUNNING = 0.33
_STROLLING = 0.42
_RACING = 0.23  # and under this it is no passing run of quavers
_RUN = 5  # gaps, at the least, that show it
_WALTZ = 0.42  # seconds to a beat in triple time, under which few hymns are sung
_DANCE_BEAT = 0.62  # and that is still quick enough to dance to
_SWUNG = 0.3
_NO_HYMN = 0.75  # the share of beats that must have sounded like something else
_SEVENTHS = 0.7  # the share of given chords that makes them jazz
_SETTLING_BARS = 2
_VAMP_BARS = 4  # to a phrase, with no tune


class Traits(NamedTuple):
    gaps: Sequence[float]  # seconds between its notes
    metre: Metre
    beat: float  # seconds
    swing: float
    idioms: Sequence[str]  # that the chord layer has heard in it, beat by beat
    given: Sequence[Chord] = ()
    has_left_hand: bool = False


def _is_jazz(chords: Sequence[Chord]) -> bool:
    return bool(chords) and mean(chord.mask.bit_count() > 3 for chord in chords) > _SEVENTHS


def _is_running(gaps: Sequence[float], limit: float) -> bool:
    return len(gaps) >= _RUN and sum(min(gap, 2 * limit) for gap in gaps) < limit * len(gaps)


def suited(tune: Traits, before: str = "chorale") -> str:
    counts = Counter(tune.idioms)
    others = len(tune.idioms) - counts["hymn"]
    is_hymn = others <= (_NO_HYMN if before == "chorale" else 1 - _NO_HYMN) * len(tune.idioms)
    is_dance = 2 * counts["dance"] > others
    if _is_jazz(tune.given) or (tune.swing > _SWUNG and not is_dance and not is_hymn):
        return "walking"
    is_lilting = (tune.metre.beats, tune.metre.beat) == (3, STEPS) and tune.beat < _WALTZ
    is_waltz = is_lilting and bool(tune.gaps) and median(tune.gaps) < 1.5 * tune.beat
    if is_waltz or _is_running(tune.gaps, _STROLLING if before == "oompah" else _RUNNING):
        return "oompah"
    if is_hymn:
        return "chorale"
    if is_dance and tune.beat < _DANCE_BEAT:
        return "oompah"
    return "pad" if tune.has_left_hand else "arpeggio"  # two broken chords at once are a muddle


class Suiter:
    def __init__(self, melody: Melody, given: Sequence[Chord]) -> None:
        """`given` is kept up to date with the last chords that messages gave."""
        self._melody = melody
        self._idioms: deque[str] = deque(maxlen=24)
        self._given = given
        self.meet()

    def meet(self) -> None:
        """Someone new."""
        self._name = "chorale"
        self._idioms.clear()
        self._settled: Metre | None = None  # in which it has heard enough of them to choose
        self._vamping = False
        self._has_left_hand = False
        self.end_phrase()

    def end_phrase(self) -> None:
        self._began: float | None = None  # the time of the phrase's first note
        self._notes = 0  # in it

    def choose(self, moment: Moment, heard: Heard, harmony: KeyAndChord, manner: Manner) -> str:
        if not any(heard.parts):
            return self._for_chords(moment)
        if heard.voices != (SOPRANO,):
            return "chorale"
        if self._vamping:
            self._vamping = False
            self._name = "chorale" if self._name == "pad" else self._name
            self.end_phrase()
        if not moment.offset and harmony.idiom and not heard.resting:
            self._idioms.append(harmony.idiom)
        self._has_left_hand |= heard.support is not None
        self._notes += len(heard.onsets)
        if self._began is None and heard.onsets:
            self._began = moment.time
            if self._settled and manner.in_time:
                self._name = suited(self._traits(moment, 24), self._name)
        if self._began is not None and (heard.onsets or not moment.offset):
            self._listen(moment, (moment.time - self._began) / (moment.metre.bar * moment.step), manner)
        return self._name

    def _listen(self, moment: Moment, bars: float, manner: Manner) -> None:
        """A phrase's first bars may show that it is another tune. Four parts under a running one never do."""
        tune = self._traits(moment, min(self._notes - 1, 8))
        is_early = bars < _SETTLING_BARS
        limit = _RUNNING if is_early and self._name == "chorale" else _RACING
        if (self._name == "chorale" or (self._name == "arpeggio" and is_early)) and _is_running(tune.gaps, limit):
            self._name = suited(tune, self._name)
        elif self._settled != moment.metre and manner.in_time and moment.weight > 1:
            has_heard = self._settled or bars > _SETTLING_BARS - 1.5 / moment.metre.beats or self._notes > 2 * _RUN
            if has_heard and len(self._melody.notes) >= _RUN:
                self._settled = moment.metre
                self._name = suited(self._traits(moment, 24), self._name)

    def under_its_own_tune(self) -> str:
        """For given chords, while it plays alone. One seventh chord is not yet jazz."""
        return "walking" if len(self._given) > 1 and _is_jazz(self._given) else "chorale"

    def _for_chords(self, moment: Moment) -> str:
        """They are held, until a bar or so has shown them to be sevenths."""
        if not self._vamping:
            self._vamping = True
            self._began = moment.time
            self._name = "pad" if self._name == "chorale" else self._name
        bars = (moment.time - (self._began or 0)) / (moment.metre.bar * moment.step)
        if moment.place < TINY and bars > 0.9 and (bars < _SETTLING_BARS or round(bars) % _VAMP_BARS == 0):
            is_kept = self._name != "walking" and self._given
            self._name = "walking" if _is_jazz(self._given) else self._name if is_kept else "pad"
        return self._name

    def _traits(self, moment: Moment, notes: int) -> Traits:
        gaps = self._melody.gaps(notes) if notes > 0 else []
        beat = moment.metre.beat * moment.step
        return Traits(gaps, moment.metre, beat, moment.swing, self._idioms, self._given, self._has_left_hand)
