"""Passages to learn from: each beat's features, with its key, its place and its chord where that is known."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ....music import STEPS, Chord, Key, Score
from ....music.analysis.structure import find_chords
from ....music.score import in_force
from ..beats import MelodyBeat, beats_of, position_of
from ..features import FEATURES, ROWS, Past, at_onset, in_whole
from ..levels import STRAIN, context_of
from ..triads import RELATIVE, form_of, triad_of

UNKNOWN = -1
_WIDTH = 48  # features of a beat, at most
_PADDED_ROWS = np.vstack([ROWS, np.full((1, 12), FEATURES)]).astype(np.int16)


class Example(NamedTuple):
    """A passage in one key. Its arrays run over its beats, and its degrees and chords count from the tonic."""

    context: int
    weight: float
    whole: np.ndarray  # (beats, _WIDTH): rows of weights, padded with FEATURES
    onset: np.ndarray  # the same, for what is known as the beat begins
    positions: np.ndarray
    places: np.ndarray
    chords: np.ndarray  # or UNKNOWN
    forms: np.ndarray

    @property
    def beats(self) -> int:
        return len(self.positions)

    def cut(self, start: int, stop: int) -> Example:
        arrays = (self.whole, self.onset, self.positions, self.places, self.chords, self.forms)
        return Example(self.context, self.weight, *(array[start:stop] for array in arrays))


class Tune(NamedTuple):
    """A score, beat by beat."""

    beats: list[MelodyBeat]
    chords: list[Chord | None]
    keys: list[Key]
    bars: list[int]  # from the last bar that is known to start a strain; an upbeat is in bar -1

    def cut(self, start: int, stop: int) -> Tune:
        return Tune(self.beats[start:stop], self.chords[start:stop], self.keys[start:stop], self.bars[start:stop])


def has_harmony(score: Score) -> bool:
    return any(chord for _, chord in score.chords) or len(score.voices) > 1


def tune_of(score: Score, most_beats: int | None = None) -> Tune:
    """The chords are the score's symbols, or else those that its parts make."""
    timed = beats_of(score)[:most_beats]
    marks = (
        score.chords if any(chord for _, chord in score.chords) else find_chords(score) if has_harmony(score) else ()
    )
    strains = sorted({time for repeat in score.repeats for time in repeat})
    bars = []
    bar = -1
    for n, (time, beat) in enumerate(timed):
        late_start = n == 0 and 2 * beat.beat < beat.metre.beats - 1
        if beat.beat == 0 or late_start:
            bar += 1
            # A repeat that starts with an upbeat starts its strain at the next bar line.
            if bar % 4 and any(0 <= time - start < beat.metre.bar / STEPS / 2 for start in strains):
                bar = 0
        bars.append(bar)
    return Tune(
        [beat for _, beat in timed],
        [in_force(marks, time, None) for time, _ in timed],
        [score.key_at(time) for time, _ in timed],
        bars,
    )


def _rows(features: Sequence[list[int]], tonic: int) -> np.ndarray:
    padded = [(found + [FEATURES] * _WIDTH)[:_WIDTH] for found in features]
    return _PADDED_ROWS[np.array(padded), tonic]


def examples_of(tune: Tune, idiom: str, weight: float = 1.0) -> list[Example]:
    """One for each stretch of the tune that stays in a key."""
    whole, onset = [], []
    past = Past()
    for beat in tune.beats:
        onset.append(at_onset(beat._replace(tones=tuple(t for t in beat.tones[:1] if t.offset == 0)), past))
        features, past = in_whole(beat, past)
        whole.append(features)
    examples = []
    start = 0
    for key, run in groupby(tune.keys):
        span = slice(start, start + len(list(run)))
        start = span.stop
        context = context_of(idiom, key.mode)
        chords = tune.chords[span]
        example = Example(
            context,
            weight,
            _rows(whole[span], key.tonic),
            _rows(onset[span], key.tonic),
            np.array([position_of(beat.metre, beat.beat) for beat in tune.beats[span]]),
            np.array(tune.bars[span]) % STRAIN[context],
            np.array([RELATIVE[key.tonic, triad_of(chord)] if chord else UNKNOWN for chord in chords]),
            np.array([form_of(chord) if chord else 0 for chord in chords]),
        )
        examples.append(example)
    return examples


def pieces(examples: Sequence[Example], beats: int) -> list[Example]:
    """The examples cut to at most so many beats each, without scraps."""
    cuts = (each.cut(at, at + beats) for each in examples for at in range(0, each.beats, beats))
    return [cut for cut in cuts if cut.beats >= 4]


def design(rows: np.ndarray) -> np.ndarray:
    """From rows (beats, width), how often each beat has each feature: (beats, FEATURES)."""
    counts = np.zeros((len(rows), FEATURES + 1), np.float32)
    beats = np.arange(len(rows))
    for column in rows.T:
        if column.min() < FEATURES:
            counts[beats, column] += 1
    return counts[:, :FEATURES]
