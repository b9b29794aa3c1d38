"""Making the follower's model of rhythm: `python -m ripieno.models.metre.rhythm_training DATA`.

DATA holds `lead-sheets/train` and `more-hymns`. The rest comes from music21's corpus.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...music import STEPS, Metre, Score, load_corpus, split_by_tune
from ...music.analysis.recall import Recall
from ...music.analysis.rhythm import HIDDEN, SHIPPED, VALUES, Rhythms, grid_features
from ...music.files.read import read_many

_NOTES = 90  # of a tune, at the most
_RUNNING = (0.16, 1.0)  # seconds between most notes
_CROTCHETS = (0.25, 1.4)  # seconds
_UNEVEN = 0.07  # the spread of the logarithm of a gap
_PENALTY = 0.02  # on large weights
_EPOCHS = 25
_BATCH = 512
_RATE = 0.002
# The share of takes that have each of these.
_REBARRED = 0.25
_ANTICIPATED = 0.25
_TIED = 0.25
_TWO_HANDED = 0.08
_REPEATED = 0.15
# Another way to write a metre, and by what its note values are then multiplied.
_OTHER_BARRING = {
    "2/4": (Metre(4, 4), 2.0),
    "2/2": (Metre(2, 4), 0.5),
    "4/4": (Metre(4, 4), 0.5),
    "3/4": (Metre(6, 8), 0.5),
    "6/8": (Metre(3, 4), 2.0),
    "6/4": (Metre(3, 4), 1.0),
    "3/2": (Metre(3, 4), 0.5),
}


class Take(NamedTuple):
    metre: Metre
    steps: np.ndarray  # of each note, from a bar line
    pitches: np.ndarray


def take_of(score: Score, rng: np.random.Generator) -> Take:
    """Its melody up to any change of metre, as one player or another might give it."""
    end = score.metre_changes[0][0] if score.metre_changes else score.end
    line = [note for note in score.melody if note.start < end]
    metre = score.metre
    steps = STEPS * np.array([note.start for note in line])
    pitches = np.array([note.pitch for note in line], int)
    if str(metre) in _OTHER_BARRING and rng.random() < _REBARRED:
        metre, scale = _OTHER_BARRING[str(metre)]
        steps *= scale
    take = Take(metre, np.round(steps).astype(int), pitches)
    if metre.beat == STEPS and rng.random() < _ANTICIPATED:
        take = _anticipated(take, rng)
    if len(take.steps) and rng.random() < _TIED:
        take = _tied(take, rng)
    if len(take.steps) and rng.random() < _REPEATED:
        take = _repeated(take)
    onsets = np.unique(take.steps)
    if len(onsets) and rng.random() < _TWO_HANDED:
        left = np.arange(0, take.steps[-1], rng.choice([2, metre.beat, metre.beat, metre.bar]))
        onsets = np.union1d(onsets, left[left > take.steps[0]])
    onsets = onsets[:_NOTES]
    return Take(metre, onsets, take.pitches[np.searchsorted(take.steps, onsets, side="right") - 1])


def _anticipated(take: Take, rng: np.random.Generator) -> Take:
    """Some notes on beats, or only on strong ones, come a quaver early."""
    metre, steps, _ = take
    period = rng.choice([STEPS, metre.bar, 2 * STEPS if metre.beats % 2 == 0 else metre.bar])
    has_room = (steps % period == 0) & (np.diff(steps, prepend=steps[:1]) >= STEPS)
    is_early = has_room & (rng.random(len(steps)) < rng.uniform(0.2, 1))
    return take._replace(steps=steps - 2 * is_early)


def _tied(take: Take, rng: np.random.Generator) -> Take:
    """The same beats are tied over in bar after bar, or in every other one."""
    metre, steps, pitches = take
    span = metre.bar * rng.integers(1, 3)
    habit = (rng.random(span) < 0.25) * rng.uniform(0.4, 1)
    kept = (steps % metre.beat > 0) | (rng.random(len(steps)) > habit[steps % span])
    return Take(metre, steps[kept], pitches[kept])


def _repeated(take: Take) -> Take:
    """Its first eight bars, twice."""
    metre, steps, pitches = take
    strain = 8 * metre.bar
    kept = steps < steps[0] + strain
    return Take(metre, np.concatenate([steps[kept], steps[kept] + strain]), np.tile(pitches[kept], 2))


def examples(take: Take, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each note, the features of every step until the next, and whether the next came on it."""
    values = np.diff(take.steps)
    running = np.exp(rng.uniform(*np.log(_RUNNING)))
    step = np.clip([running / np.median(values)], *np.divide(_CROTCHETS, STEPS))
    rhythms = Rhythms.starting(take.metre, take.steps[:1] % take.metre.bar)
    recall = Recall.of_first(take.pitches[0])
    for value, pitch in zip(values.tolist(), take.pitches[1:].tolist()):
        grid = grid_features(take.metre)[rhythms.place[0]]
        yield np.hstack([grid, rhythms.habits(recall, step)[:, 0].T])[:value].copy(), (value == VALUES)[:value]
        rhythms = rhythms.after(np.array([0]), np.array([value]))
        recall = recall.after(value * step[0] * np.exp(rng.normal(0, _UNEVEN)), pitch)


def train(scores: Sequence[Score], seed: int = 0) -> np.ndarray:
    """The weights, laid out as the shipped ones are. Each score gives one take."""
    from sklearn.neural_network import MLPClassifier

    rng = np.random.default_rng(seed)
    takes = [take for score in scores if len((take := take_of(score, rng)).steps) > 1]
    features, came = map(np.concatenate, zip(*(each for take in takes for each in examples(take, rng))))
    net = MLPClassifier((HIDDEN,), alpha=_PENALTY, learning_rate_init=_RATE, random_state=seed)
    net.set_params(batch_size=_BATCH)  # the constructor's inferred type allows only "auto"
    for _ in range(_EPOCHS):
        net.partial_fit(features, came, classes=[False, True])
    layers = (part.ravel() for layer in zip(net.coefs_, net.intercepts_) for part in layer)
    return np.concatenate(list(layers), dtype=np.float32)


def repertoire(songs: list[Score], hymns: list[Score], chorales: list[Score], dances: list[Score]) -> list[Score]:
    """In the shares that it expects of a player."""
    return 5 * songs + 3 * hymns + chorales + dances[::4]


def main(data: Path) -> None:
    songs = read_many([data / "lead-sheets" / "train"])[0]
    hymns = read_many([data / "more-hymns"])[0]
    chorales = split_by_tune(load_corpus("bach"))[0]
    np.save(SHIPPED, train(repertoire(songs, hymns, chorales, load_corpus("ryans"))))
    print(f"Saved {SHIPPED}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
