"""How near the layer's chords come to a lead sheet's."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...music import Chord, Key, Score
from .beats import MelodyBeat
from .choices import Choice
from .layer import ChordLayer
from .learning.examples import Tune, tune_of
from .live import ChordFilter
from .triads import MAJOR, QUALITY, triad_of
from .whole import smooth

BARS = 32  # of each tune


class Agreement(NamedTuple):
    percent: float  # of beats whose triad has the sheet's root and third; the mean over tunes
    changes: float  # of triad, as a multiple of the sheets'


def opening(score: Score) -> Tune:
    """The upbeat and the first `BARS` bars."""
    tune = tune_of(score, (BARS + 1) * 64)
    bar_lines = [n for n, beat in enumerate(tune.beats) if beat.beat == 0]
    return tune.cut(0, bar_lines[BARS]) if len(bar_lines) > BARS else tune


def played_live(player: ChordFilter, beats: Iterable[MelodyBeat], key: Key | None = None) -> list[Choice]:
    """Each beat's choice, made when only the note on the beat has been heard."""
    player.restart()
    player.key = key
    made: list[Choice] = []
    for beat in beats:
        begun = beat._replace(tones=tuple(tone for tone in beat.tones[:1] if tone.offset == 0))
        made.append(player.choose(begun, made[-1].chord if made else None))
        player.hear(beat, made[-1].chord)
    return made


def _root_and_third(chord: Chord) -> tuple[int, bool]:
    return chord.root, QUALITY[triad_of(chord)] == MAJOR


def agreement(tunes: Sequence[Tune], played: Iterable[Sequence[Chord]]) -> Agreement:
    """Over the beats on which the tunes have a chord. There must be some."""
    shares = []
    changes = np.zeros(2)  # the sheets', and those played
    for tune, chords in zip(tunes, played):
        pairs = [(_root_and_third(a), _root_and_third(b)) for a, b in zip(tune.chords, chords) if a]
        if pairs:
            shares.append(np.mean([a == b for a, b in pairs]))
            changes += [sum(a != b for a, b in pairwise(column)) for column in zip(*pairs)]
    return Agreement(100 * float(np.mean(shares)), float(changes[1] / max(changes[0], 1)))


def whole_and_live(layer: ChordLayer, tunes: Sequence[Tune], *, remembers: bool = True) -> tuple[Agreement, Agreement]:
    """From the melody and the metre alone."""
    player = ChordFilter(layer, remembers=remembers)
    whole = ([choice.chord for choice in smooth(layer, tune.beats, remembers=remembers)] for tune in tunes)
    live = ([choice.chord for choice in played_live(player, tune.beats)] for tune in tunes)
    return agreement(tunes, whole), agreement(tunes, live)
