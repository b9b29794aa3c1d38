"""Learning patterns: the bars of some accompaniments are clustered, and each large cluster gives one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...music import Metre, Score
from .bars import METRES, Bar, bars_of
from .figures import Figure, figure_of
from .pattern import HOLD, REST, RUNGS, STRIKE, TEXTURES, Pattern

MOST_PATTERNS = 60
_NEARBY = 2  # bars, since many figures take two
_OWN_ATTACKS = 1 / 3  # the share of a figure's attacks that are not the tune's, at the least
_FEWEST_ATTACKS = 3  # any two slow voices make two
_MOVING_TUNE = 3  # notes in a bar, for a held chord under them to be a drone
_FIGURED = 0.2  # the share of a piece's bars that must be figures. In a hymn or a motet a few are, by chance
_MOST_FIGURES = 500  # of one metre and texture that are clustered, since that takes their square in time
_SAME_CLUSTER = 0.13  # the mean share of their attacks in which two clusters may differ, and be joined
_HELD_WEIGHT = 0.05  # of a sixteenth of sound against silence, beside an attack
_DEGREE_WEIGHT = 0.3  # and of which note the bass strikes
_FEWEST_BARS = 6  # in the very rhythm that stands for a cluster
_PIECES_EACH = 40  # for each so many pieces in the corpus, a cluster must be found in one more
_MOST_PIECES = 2  # but that is enough to show that it is not one song's own


class _Cluster(NamedTuple):
    figure: Figure  # that stands for it
    size: float  # each piece adds the root of its bars, so a long song does not drown the others


def figures_of(score: Score) -> list[Figure]:
    """The bars that keep up a rhythm of their own with a bar nearby. None, if the piece has few."""
    bars = list(bars_of(score))
    figures = [figure_of(bar) for bar in bars]
    # A drone must keep its pitch as well.
    habits = [
        figure and (figure.rhythm, figure.texture == "drone" and min(note.pitch for note in bar.notes))
        for bar, figure in zip(bars, figures)
    ]
    found = [
        figure
        for n, (bar, figure) in enumerate(zip(bars, figures))
        if figure
        and figure.texture
        and _is_independent(figure, bar)
        and habits[max(n - _NEARBY, 0) : n + _NEARBY + 1].count(habits[n]) > 1
    ]
    return found if len(found) >= _FIGURED * len(bars) else []


def _is_independent(figure: Figure, bar: Bar) -> bool:
    """Whether it does something other than move with the tune."""
    bass, upper = figure.rhythm
    attacks = bass | upper
    if figure.texture == "drone" and len(attacks) == 1:
        return len(bar.tune) >= _MOVING_TUNE
    return len(attacks) >= _FEWEST_ATTACKS and (
        not bass & upper or len(attacks - bar.tune) >= _OWN_ATTACKS * len(attacks)
    )


def learn_patterns(scores: Sequence[Score], most: int = MOST_PATTERNS) -> tuple[Pattern, ...]:
    """The commonest figures of the scores' accompaniments, with weights whose mean is 1."""
    kinds: dict[tuple[str, Metre], dict[Figure, Counter[int]]] = defaultdict(lambda: defaultdict(Counter))
    for piece, score in enumerate(scores):
        for figure in figures_of(score):
            kinds[figure.texture or "", figure.metre][figure][piece] += 1
    fewest_pieces = min(1 + len(scores) // _PIECES_EACH, _MOST_PIECES)
    ranked = []
    for figures in kinds.values():
        clusters = sorted(_clusters(figures, fewest_pieces), key=lambda cluster: -cluster.size)
        # The first of each metre and texture comes before the second of any, so that rare ones have some.
        ranked += [(rank > 0, -cluster.size, cluster) for rank, cluster in enumerate(clusters)]
    kept = [cluster for *_, cluster in sorted(ranked, key=lambda row: row[:2])[:most]]
    kept.sort(key=lambda c: (TEXTURES.index(c.figure.texture or ""), METRES.index(c.figure.metre), -c.size))
    # By the root again, or the commonest would be nearly all that is heard.
    weights = np.sqrt([cluster.size for cluster in kept])
    return tuple(
        Pattern.of(
            figure.texture or "", figure.metre, figure.written(), weight=round(weight / float(weights.mean()), 2)
        )
        for (figure, _), weight in zip(kept, weights.tolist())
    )


def _clusters(figures: dict[Figure, Counter[int]], fewest_pieces: int) -> Iterator[_Cluster]:
    """`figures` has the bars of each in each piece."""
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.metrics import pairwise_distances

    common = sorted(figures, key=lambda figure: -_size(figures[figure]))[:_MOST_FIGURES]
    attacks = np.array([sum(map(len, figure.rhythm)) for figure in common])
    distances = pairwise_distances(np.array([_features(figure) for figure in common]), metric="manhattan")
    distances /= attacks[:, None] + attacks
    labels = np.zeros(1, int)
    if len(common) > 1:
        clustering = AgglomerativeClustering(
            n_clusters=None,  # pyright: ignore[reportArgumentType]
            metric="precomputed",
            linkage="average",
            distance_threshold=_SAME_CLUSTER,
        )
        labels = clustering.fit_predict(distances)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        bars: Counter[int] = Counter()
        for member in members:
            bars.update(figures[common[member]])
        # Its commonest figure stands for it. One in the middle may be a blend that nobody would write.
        first = common[members[0]]
        alike = sum(figures[common[member]].total() for member in members if common[member].rhythm == first.rhythm)
        if alike >= _FEWEST_BARS and len(bars) >= fewest_pieces:
            yield _Cluster(first, _size(bars))


def _size(bars: Counter[int]) -> float:
    return float(np.sqrt(list(bars.values())).sum())


def _features(figure: Figure) -> np.ndarray:
    """For each part and sixteenth, whether it strikes and whether it sounds; and which bass notes are not its own."""
    rows = dict(figure.rows)
    signs = np.array([list(rows.get(part, REST * figure.metre.bar)) for part in ("bass", "chord", *RUNGS)])
    strikes = (signs != HOLD) & (signs != REST)
    moves = strikes[:1] & (signs[:1] != STRIKE)
    return np.concatenate([strikes, _HELD_WEIGHT * (signs != REST), _DEGREE_WEIGHT * moves]).ravel()
