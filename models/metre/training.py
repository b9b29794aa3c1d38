"""Making the shipped metre model: `python -m ripieno.models.metre.training DATA`.

DATA holds `lead-sheets/train` and `more-hymns`. The rest comes from music21's corpus.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...music import Score, load_corpus, split_by_tune
from ...music.files.read import read_many
from ..recurrent import Recurrent
from ..voices.perceptron import softmax
from .features import HISTORY, features, shared_between
from .labels import LOG_BEATS, METRES, OUTPUTS, PLACES
from .model import SHIPPED, SIZE
from .performances import Performance, Repertoire, Tune, as_waltz, draw, patchwork, tune_of

_DANCE_COLLECTIONS = ("oneills1850", "airdsAirs")
_PATCHWORKS = 5000  # in each metre
_UPDATES = 24000
_TUNES = 48  # in a batch
_LENGTHS = (20, 20, 28, 20, 20, 28, 96)  # notes, by turns: the opening matters most, but it must also keep its place
_BEAT_WEIGHT = 0.4  # of the loss on the beat's length, against that on the place


def repertoires(dances: Sequence[Score], songs: Sequence[Score], hymns: Sequence[Score]) -> list[Repertoire]:
    """The shares are what it expects of a player before the first note."""

    def by_metre(scores: Sequence[Score]) -> list[list[Tune]]:
        tunes = [tune for tune in map(tune_of, scores) if tune]
        return [[tune for tune in tunes if tune.metre == metre] for metre in range(len(METRES))]

    reels, airs, jigs, slip_jigs = by_metre(dances)
    duple_songs, triple_songs, compound_songs, _ = by_metre(songs)
    duple_hymns, triple_hymns, _, _ = by_metre(hymns)
    rng = np.random.default_rng(0)
    return [
        Repertoire(reels, 0.22, (145, 250)),
        Repertoire(reels, 0.03, (80, 145)),
        Repertoire(duple_songs, 0.04, (80, 240)),
        Repertoire([patchwork(duple_songs, rng) for _ in range(_PATCHWORKS)], 0.08, (90, 240)),
        Repertoire(duple_hymns, 0.115, (58, 130)),
        Repertoire(duple_hymns, 0.02, (170, 230)),  # as marches
        Repertoire(airs, 0.06, (75, 185)),
        Repertoire(triple_songs, 0.015, (90, 195)),
        Repertoire([patchwork(triple_songs, rng) for _ in range(_PATCHWORKS)], 0.02, (110, 195)),
        Repertoire(triple_hymns, 0.04, (65, 165)),
        Repertoire([as_waltz(tune) for tune in jigs + compound_songs], 0.03, (110, 190)),
        Repertoire([as_waltz(tune) for tune in reels[::4] + duple_songs + duple_hymns], 0.04, (110, 190)),
        Repertoire(jigs + compound_songs, 0.23, (110, 205)),
        Repertoire(slip_jigs, 0.02, (140, 205)),
    ]


def inputs_of(batch: Performance) -> np.ndarray:
    """(notes, tunes, WIDTH), from arrays that begin with (notes, tunes)."""
    padded = np.pad(batch.notes, ((HISTORY + 1, 0), (0, 0), (0, 0)), constant_values=np.nan)
    return np.ascontiguousarray(features(padded.swapaxes(0, 1)).swapaxes(0, 1))


def loss_and_gradient(net: Recurrent, batch: Performance) -> tuple[float, np.ndarray]:
    """Cross-entropy for a note: of its place, and of the beat's length in its own metre."""
    inputs = inputs_of(batch)
    steps = net.run(inputs)
    logits = net.logits(np.concatenate([step.state for step in steps]))
    error = np.zeros_like(logits)
    places = batch.places.ravel()
    rows = np.flatnonzero(places >= 0)
    chance = softmax(logits[rows, :PLACES])
    loss = -np.log(chance[np.arange(len(rows)), places[rows]]).sum()
    error[rows, :PLACES] = chance - np.eye(PLACES)[places[rows]]
    metres = batch.metres.ravel()
    rows = np.flatnonzero(metres >= 0)
    cells = rows[:, None], PLACES + metres[rows, None] * len(LOG_BEATS) + np.arange(len(LOG_BEATS))
    chance = softmax(logits[cells])
    truth = shared_between(np.log(batch.beats.ravel()[rows]), LOG_BEATS)
    loss -= _BEAT_WEIGHT * (truth * np.log(chance)).sum()
    error[cells] = _BEAT_WEIGHT * (chance - truth)
    error = error.reshape(len(steps), -1, OUTPUTS) / len(logits)
    return float(loss) / len(logits), net.gradient(inputs, steps, error)


def batch_of(played: Sequence[Performance]) -> Performance:
    return Performance(*(np.stack(column, axis=1) for column in zip(*played)))


def train(music: Sequence[Repertoire], updates: int = _UPDATES, seed: int = 0) -> Recurrent:
    """On fresh performances."""
    rng = np.random.default_rng(seed)
    net = Recurrent.random(SIZE, rng)

    def gradient_at(update: int) -> np.ndarray:
        length = _LENGTHS[update % len(_LENGTHS)]
        return loss_and_gradient(net, batch_of([draw(music, length, rng) for _ in range(_TUNES)]))[1]

    net.fit(gradient_at, updates)
    return net


def main(data: Path) -> None:
    import music21

    corpus = Path(music21.__file__).parent / "corpus"
    dances = load_corpus("ryans") + read_many([corpus / name for name in _DANCE_COLLECTIONS])[0]
    songs = read_many([data / "lead-sheets" / "train"])[0]
    hymns = read_many([data / "more-hymns"])[0] + split_by_tune(load_corpus("bach"))[0]
    np.save(SHIPPED, train(repertoires(dances, songs, hymns)).weights.astype(np.float16))
    print(f"Saved {SHIPPED}, from {len(dances)} dance tunes, {len(songs)} lead sheets and {len(hymns)} hymns")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
