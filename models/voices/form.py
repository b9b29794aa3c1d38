"""The phrase HHMMs of the ensemble: which cadences a piece passes through, and how long each phrase is."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from ...music import Grid, Key, Metre, Score
from ..hmm.counts import Counts
from ..hmm.hhmm import HHMM
from ..hmm.hierarchy import Hierarchy, Tables
from ..hmm.sampling import Filter, Impossible
from .cues import Cadence, Phrase, phrases_of

CADENCES = [Cadence(r, m, a) for a in (False, True) for m in (False, True) for r in range(12)]  # above the tonic
OPEN_ENDED = len(CADENCES)
END = len(CADENCES) + 1
SECTIONS = ("opening", "middle", "close")
METRES = (Metre(4, 4), Metre(3, 4), Metre(2, 4), Metre(6, 8))
# A phrase's shape: steps until its cadence chord, and steps that the chord is held.
_SHAPES = np.array([(reach, hold) for reach in range(8, 61, 2) for hold in range(2, 17, 2)])
_SHAPE_OF = {tuple(shape): n for n, shape in enumerate(_SHAPES.tolist())}
_PLACES = 8


@cache
def cadence_structure() -> Hierarchy:
    """Opening, middle and close, left to right, then the end. The input is the mode."""
    model = HHMM.random([[2], [3], [2], 1], END + 1, 2, seed=1).hierarchy
    vertical, horizontal, end, emission = (table.copy() for table in model.tables)
    last = model.production - 1
    first = model.production
    top = [first, first + 1, first + 2, last]
    vertical[:, top[1:]] = horizontal[:, top] = emission[:, :, END] = emission[:, last] = 0
    horizontal[:, top[:-1], top[1:]] = horizontal[:, first, first + 2] = emission[:, last, END] = 1
    return model.with_counts(Tables(vertical, horizontal, end, emission))


@cache
def _shape_structure() -> Hierarchy:
    """The input is the metre and where in the bar the phrase starts."""
    return HHMM.random([2], len(_SHAPES), len(METRES) * _PLACES, seed=1).hierarchy


def _start(metre: Metre, place: int) -> int | None:
    alike = [n for n, m in enumerate(METRES) if (m.bar, m.beat) == (metre.bar, metre.beat)]
    return alike[0] * _PLACES + place // 2 if alike else None


def train_form(scores: Sequence[Score]) -> dict[str, Counts]:
    """Each of the two layers that the pieces are enough for."""
    cadences = []
    shapes = []
    for score in scores:
        grid = Grid.of(score)
        phrases = phrases_of(score, grid)
        if len(phrases) > 2 and phrases[-1].cadence:
            ends = [
                CADENCES.index(p.cadence.transposed(-score.key.tonic)) if p.cadence else OPEN_ENDED for p in phrases
            ]
            cadences.append(([*ends, END], [int(score.key.minor)] * (len(ends) + 1)))
        pairs = [
            (
                _SHAPE_OF.get((p.arrival - p.start, p.end - p.arrival)),
                _start(grid.metres[p.start], int(grid.place[p.start])),
            )
            for p in phrases
        ]
        if pairs := [pair for pair in pairs if None not in pair]:
            shapes.append(tuple(zip(*pairs)))
    layers = (("cadences", cadence_structure(), cadences, 20), ("shapes", _shape_structure(), shapes, 5))
    return {
        name: Counts.of(HHMM(structure).fit(*zip(*data), iterations=40).counts)
        for name, structure, data, fewest in layers
        if len(data) >= fewest
    }


class Form:
    def __init__(self, layers: dict[str, Counts]) -> None:
        self._layers = layers

    @cached_property
    def cadence_model(self) -> HHMM:
        return self._layers["cadences"].model(cadence_structure(), 0.01)

    @cached_property
    def _usual(self) -> np.ndarray:
        """(mode, symbol): cadences that the style made more than once."""
        usual = self._layers["cadences"].tables(cadence_structure()).emission.sum(axis=1) > 1.5
        usual[:, OPEN_ENDED:] = False
        return usual

    @cached_property
    def _shape_model(self) -> tuple[HHMM, np.ndarray]:
        counts = self._layers["shapes"]
        return counts.model(_shape_structure()), counts.tables(_shape_structure()).emission.sum(axis=(1, 2))

    def cadences(self, key: Key, count: int, rng: np.random.Generator) -> list[Cadence]:
        """A way through `count` phrases that cadences in another key, and comes home."""
        if key.modal:
            return _modal_cadences(key, count, rng)
        mode = int(key.minor)
        allowed = np.tile(self._usual[mode] + 1e-9, (count + 1, 1))
        allowed[:, OPEN_ENDED:] = allowed[count] = 0
        allowed[count, END] = 1
        allowed[count - 1, :OPEN_ENDED] *= [c.root == 0 and c.authentic for c in CADENCES]
        allowed[max(count - 2 - int(rng.integers(2)), 0), :OPEN_ENDED] *= [
            c.root != 0 and c.authentic for c in CADENCES
        ]
        try:
            symbols = self.cadence_model.sample([mode] * (count + 1), allowed=allowed, seed=rng)[:-1]
        except Impossible:
            return [Cadence(key.tonic, key.minor, True)] * count
        return [CADENCES[symbol].transposed(key.tonic) for symbol in symbols]

    def opening(self, metre: Metre, rng: np.random.Generator) -> int:
        """Where in the bar a piece starts: on the first beat, or on an upbeat."""
        start = _start(metre, 0)
        places = [0, *range(metre.bar - min(metre.beat, 4), metre.bar, 2)]
        seen = np.array([0 if start is None else self._shape_model[1][start + p // 2] for p in places])
        return int(rng.choice(places, p=seen / seen.sum())) if seen.sum() > 1 else 0

    def shapes(self) -> Filter:
        return self._shape_model[0].filter()

    def phrase(
        self, shapes: Filter, metre: Metre, place: int, start: int, final: bool, rng: np.random.Generator
    ) -> Phrase:
        """The next phrase's timing. In a metre that the style never met, it is two or four plain bars."""
        u = _start(metre, place)
        on_beats = ((place + _SHAPES[:, 0]) % metre.beat == 0) & (_SHAPES[:, 0] >= 16) & (_SHAPES[:, 1] >= 4)
        if final:  # a piece ends on a strong beat
            on_beats &= [metre.weight((place + reach) % metre.bar) > 2 for reach in _SHAPES[:, 0].tolist()]
        if u is not None and self._shape_model[1][u] > 1 and shapes.chain.emission[u][:, on_beats].any():
            reach, hold = _SHAPES[shapes.step(u, on_beats, rng)].tolist()
            return Phrase(start, start + reach, start + reach + hold)
        bars = 2 if metre.bar >= 16 else 4
        arrival = start + max(bars * metre.bar - max(metre.bar // 2 // metre.beat, 1) * metre.beat - place, 16)
        arrival += -(arrival - start + place) % metre.beat
        return Phrase(start, arrival, arrival + metre.bar - (arrival - start + place) % metre.bar)


def _modal_cadences(key: Key, count: int, rng: np.random.Generator) -> list[Cadence]:
    """The style's own cadences need leading notes, so a mode rests on its likeliest triads instead."""
    stops = [key.triads[n] for n in rng.integers(4, size=count - 1)]
    home = Cadence(key.tonic, key.minor, key.closes_from_dominant)
    return [*(Cadence((key.tonic + degree) % 12, minor, False) for degree, minor in stops), home]
