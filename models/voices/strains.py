"""The HHMMs of square music, such as dance tunes: which strains of eight bars come, and how each is built."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ...music import REST, Grid, Metre, Score
from ..hmm.counts import Counts
from ..hmm.hhmm import HHMM
from ..hmm.hierarchy import Hierarchy

STRAIN_BARS = 8
PHRASE_BARS = 4
LETTERS = "ABCD"
STRAIN_LAYERS = ("strains", "periods", "upbeats")
_END = len(LETTERS)
_MOST_STRAINS = 8  # AABBCCDD; a longer tune is cut there
_UPBEATS = (0, 2, 4)  # sixteenths
_KINDS = 4  # of metre: see `_kind`
_SAME = 0.7  # the share of steps on which two passages agree, if one is the other with a new ending or ornament
_RUNNING = 1.5  # notes a beat. Hymns have about one, and many are sixteen bars long without being dances
_SQUARE = 0.5  # the share of a corpus that must be dances
_DRAWN = 200  # forms, to show the usual ones
_LISTED = 3
_DOMINANT = (7, 11, 2)  # semitones above the tonic


class Period(NamedTuple):
    """A strain, as two phrases."""

    shared: int  # bars with which the second phrase begins as the first did
    half_close: bool  # whether the first ends on the dominant
    first_runs_on: bool  # whether it moves on past the start of its last bar
    second_runs_on: bool


_PERIODS = [Period(*values) for values in product(range(PHRASE_BARS), (False, True), (False, True), (False, True))]


@cache
def _structures() -> tuple[Hierarchy, ...]:
    """As in `STRAIN_LAYERS`. The first hears the number of the strain, and the others the kind of metre."""
    return (
        HHMM.random([4], _END + 1, _MOST_STRAINS + 1, seed=1).hierarchy,
        HHMM.random([2], len(_PERIODS), _KINDS, seed=1).hierarchy,
        HHMM.random([1], len(_UPBEATS), _KINDS, seed=1).hierarchy,
    )


def _kind(metre: Metre) -> int:
    """Compound, triple, short duple or long duple."""
    if metre.beat == 6:
        return 0
    if metre.beats % 3 == 0:
        return 1
    return 2 if metre.beats == 2 else 3


def late_arrival(metre: Metre) -> int:
    """The last place in a bar that is strong enough for a cadence."""
    if metre.beats % 2 == 0:
        return metre.bar // 2
    return metre.bar - metre.beat if metre.beat == 6 else 0


class Tune(NamedTuple):
    """A top line that is made of whole strains."""

    metre: Metre
    upbeat: int  # sixteenths
    degrees: np.ndarray  # (strains, bars, steps): the pitch, less the tonic's pitch class
    onsets: np.ndarray  # the same shape

    @classmethod
    def of(cls, score: Score) -> Tune | None:
        """None unless its bars, after any upbeat, are a multiple of eight."""
        if score.metre_changes:
            return None
        bar = score.metre.bar
        grid = Grid.of(Score({"soprano": score.melody}, metre=score.metre), legato=bar)
        upbeat = -grid.first % bar
        bars = -((upbeat - len(grid)) // bar)
        if bars <= 0 or bars % STRAIN_BARS:
            return None
        padding = (0, bars * bar + upbeat - len(grid))
        pitch = np.pad(grid.pitch[upbeat:, 0], padding, "edge")
        degrees = np.where(pitch == REST, REST, pitch - score.key.tonic)
        onsets = np.pad(grid.onset[upbeat:, 0], padding)
        return cls(score.metre, upbeat, degrees.reshape(-1, STRAIN_BARS, bar), onsets.reshape(-1, STRAIN_BARS, bar))

    @property
    def form(self) -> str:
        """Such as AABB."""
        letters = ""
        strains = self.degrees[:_MOST_STRAINS]
        for strain in strains:
            alike = [letter for letter, earlier in zip(letters, strains) if _alike(strain, earlier)]
            if not alike and LETTERS[-1] in letters:
                break
            letters += alike[0] if alike else LETTERS[len(set(letters))]
        return letters

    @property
    def is_dance(self) -> bool:
        """Whether a strain comes back, or the notes run."""
        form = self.form
        beats = self.onsets.size / self.metre.beat
        return len(set(form)) < len(form) or self.onsets.sum() >= _RUNNING * beats

    def period(self, strain: int) -> Period:
        first, second = self.degrees[strain].reshape(2, PHRASE_BARS, -1)
        shared = next((bar for bar in range(PHRASE_BARS) if not _alike(first[bar], second[bar])), PHRASE_BARS - 1)
        late = late_arrival(self.metre)
        first_runs_on, second_runs_on = self.onsets[strain, PHRASE_BARS - 1 :: PHRASE_BARS, late].tolist()
        half_close = int(first[-1, late]) % 12 in _DOMINANT
        return Period(shared, half_close, first_runs_on, second_runs_on)


def _alike(one: np.ndarray, other: np.ndarray) -> bool:
    return bool((one == other).mean() >= _SAME)


def train_strains(scores: Sequence[Score]) -> dict[str, Counts]:
    """All of `STRAIN_LAYERS` if the pieces are mostly dances, or else none."""
    tunes = [tune for tune in map(Tune.of, scores) if tune and tune.is_dance]
    if not tunes or len(tunes) < _SQUARE * len(scores):
        return {}
    forms = []
    periods = []
    upbeats = []
    for tune in tunes:
        form = tune.form
        kind = _kind(tune.metre)
        forms.append(([*map(LETTERS.index, form), _END], list(range(len(form) + 1))))
        built = [_PERIODS.index(tune.period(form.index(letter))) for letter in dict.fromkeys(form)]
        periods.append((built, [kind] * len(built)))
        upbeats.append(([int(np.searchsorted(_UPBEATS[:-1], tune.upbeat))], [kind]))
    return {
        name: Counts.of(HHMM(structure).fit(*zip(*data), iterations=40).counts)
        for name, structure, data in zip(STRAIN_LAYERS, _structures(), (forms, periods, upbeats))
    }


class Strains:
    def __init__(self, layers: dict[str, Counts]) -> None:
        self._layers = layers

    @cached_property
    def _models(self) -> dict[str, HHMM]:
        return {name: self._layers[name].model(structure) for name, structure in zip(STRAIN_LAYERS, _structures())}

    def form(self, rng: np.random.Generator) -> str:
        """A letter for each strain, such as AABB."""
        strains = self._models["strains"].filter()
        letters = ""
        for number in range(_MOST_STRAINS):
            allowed = np.arange(_END + 1) <= len(set(letters))
            allowed[_END] = bool(letters)
            symbol = strains.step(number, allowed, rng)
            if symbol == _END:
                break
            letters += LETTERS[symbol]
        return letters

    def usual_forms(self) -> list[tuple[str, float]]:
        """The commonest, each with its share of some that are drawn."""
        rng = np.random.default_rng(0)
        drawn = Counter(self.form(rng) for _ in range(_DRAWN))
        return [(form, count / _DRAWN) for form, count in drawn.most_common(_LISTED)]

    def periods(self, metre: Metre, count: int, rng: np.random.Generator) -> list[Period]:
        """For the different strains of one tune."""
        periods = self._models["periods"].filter()
        return [_PERIODS[periods.step(_kind(metre), np.ones(len(_PERIODS)), rng)] for _ in range(count)]

    def upbeat(self, metre: Metre, rng: np.random.Generator) -> int:
        """In sixteenths. It leaves the latest cadence chord some time."""
        allowed = np.array(_UPBEATS) < metre.bar - late_arrival(metre)
        return _UPBEATS[self._models["upbeats"].filter().step(_kind(metre), allowed, rng)]
