"""The rest layer: an hIOHMM of which voices sound on each beat, given the place in the bar and the phrase.

Its symbols are scorings: sets of voices, with a bit for each. The upper level has a state for each scoring, and
under each are two, for one that is new and one that has settled, so that it learns how long each lasts.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ...music import REST, VOICES, Grid, Metre, Score
from ...music.analysis.structure import find_phrases
from ...music.files.voices import single_line
from ..hmm.counts import Counts
from ..hmm.hhmm import HHMM
from ..hmm.hierarchy import Hierarchy, Tables
from ..hmm.sampling import draw
from .cues import Phrase, phrases_of
from .entries import MOTIF_STEPS

REST_LAYER = "rests"
FORCES = ((0, 3), (0, 1, 3), (0, 1, 2, 3))  # the voices of a piece in two, three and four parts
_SCORINGS = np.arange(1 << len(VOICES))
_BITS = 1 << np.arange(len(VOICES))
_STRESSES = 3  # a plain beat, the half bar, the first beat
_TELLING = 0.1  # the least share of time with only some voices resting. Hymns have less, at their refrains
_POOLED = 2.0  # beats' worth of what happens anywhere, added to each place, since five pieces leave most unseen
_SMOOTHING = 1e-4
# In sixteenths.
_SHORTEST_REST = 8  # a shorter one is a breath
_SHORTEST_STAY = 16  # a voice that comes in for less only flickers
_LONGEST_WAIT = 48  # for the next of the opening entries, since its pieces are shorter than most that it learns from
_APPROACH = 8  # before a cadence chord
_LAST_TUTTI = 16  # before the last cadence chord
# A short piece is mostly opening and close, so it is drawn again, with a lean, until it rests as the style does.
_DRAWS = 6
_NEAR_ENOUGH = 0.1
_LEAN = 2.0


class _Zone(IntEnum):
    START = 0  # of the piece
    OPENING = 1  # some voice has yet to enter
    NEW_PHRASE = 2
    MIDDLE = 3
    APPROACH = 4  # to the cadence chord, and its first beat
    HELD = 5  # the rest of that chord


class _Beat(NamedTuple):
    start: int  # in steps. A phrase's first beat takes in an upbeat that is shorter than a beat
    zone: _Zone
    stress: int
    to_cadence: int  # steps


@cache
def _structure() -> Hierarchy:
    """The input is the number of parts, the zone and the stress."""
    count = len(_SCORINGS)
    model = Hierarchy.uniform([[2]] * count, count, len(FORCES) * len(_Zone) * _STRESSES)
    vertical, horizontal, end, emission = (table.copy() for table in model.tables)
    new = 2 * _SCORINGS
    settled = new + 1
    upper = model.production + _SCORINGS
    vertical[:, settled] = 0
    horizontal[:, settled, new] = 0
    horizontal[:, upper, upper] = 0
    emission[:] = np.repeat(np.eye(count), 2, axis=0)
    return model.with_counts(Tables(vertical, horizontal, end, emission))


def _input(forces: int, beat: _Beat, entered: int) -> int:
    """`entered` is the voices that have sounded so far."""
    if not entered:
        return forces * len(_Zone) * _STRESSES
    zone = beat.zone if entered == _scoring(FORCES[forces]) else _Zone.OPENING
    return (forces * len(_Zone) + zone) * _STRESSES + beat.stress


def _scoring(voices: Sequence[int]) -> int:
    return sum(1 << voice for voice in voices)


def _beats(phrases: Sequence[Phrase], bar_at: Callable[[int], tuple[Metre, int]]) -> Iterator[_Beat]:
    for phrase in phrases:
        is_first = True
        for step in range(phrase.start, phrase.end):
            metre, place = bar_at(step)
            if place % metre.beat:
                continue
            stress = metre.weight(place) - 2
            left = phrase.arrival - step
            if is_first:
                yield _Beat(phrase.start, _Zone.NEW_PHRASE, stress, left)
            elif left < 0:
                yield _Beat(step, _Zone.HELD, stress, left)
            else:
                yield _Beat(step, _Zone.APPROACH if left < _APPROACH else _Zone.MIDDLE, stress, left)
            is_first = False


def sounding(score: Score) -> np.ndarray:
    """(steps, parts), for the parts that it has. A gap of a sixteenth is articulation."""
    sounds = Grid.of(score, legato=1).pitch != REST
    return sounds[:, sounds.any(axis=0)]


def rest_share(scores: Sequence[Score]) -> float:
    """The share of time in which some voice of a piece rests, as a mean over the pieces."""
    return float(np.mean([1 - sounding(score).all(axis=1).mean() for score in scores]))


def _example(score: Score) -> tuple[list[int], list[int]]:
    """A piece's scorings and inputs. Where all rest together the phrases breathe already, so that is left out."""
    grid = Grid.of(score, legato=_SHORTEST_REST // 2 - 1)
    sounds = grid.pitch != REST
    sounds = sounds[:, sounds.any(axis=0)]
    forces = sounds.shape[1] - len(FORCES[0])
    # The soprano's own phrases would never begin without it, so take those of whichever voice is on top.
    top = replace(score, voices={"soprano": single_line(score.notes)})
    top = replace(top, phrase_ends=find_phrases(top, score.fermatas))
    phrases = phrases_of(top, Grid.of(top, span=(score.start, score.end)))
    beats = list(_beats(phrases, lambda step: (grid.metres[step], int(grid.place[step]))))
    scorings = []
    inputs = []
    entered = 0
    for beat, end in zip(beats, [*(beat.start for beat in beats[1:]), len(grid)]):
        if scoring := int(sounds[beat.start : end].any(axis=0) @ _BITS[list(FORCES[forces])]):
            scorings.append(scoring)
            inputs.append(_input(forces, beat, entered))
            entered |= scoring
    return scorings, inputs


def train_rests(scores: Sequence[Score]) -> dict[str, Counts]:
    """The layer, if voices rest in these pieces while others go on."""
    parts = [(score, sounds) for score in scores if (sounds := sounding(score)).shape[1] > 1]
    thin = [(sounds.any(axis=1) & ~sounds.all(axis=1)).mean() for _, sounds in parts]
    if not parts or np.mean(thin) < _TELLING:
        return {}
    examples = [example for example in (_example(score) for score, _ in parts) if example[0]]
    return {REST_LAYER: Counts.of(HHMM(_structure()).fit(*zip(*examples), iterations=10).counts)} if examples else {}


class Rests:
    def __init__(self, counts: Counts, share: float) -> None:
        self._counts = counts
        self._share = share

    @cached_property
    def openings(self) -> np.ndarray:
        """(forces, scorings): how many pieces began so."""
        emission = self._counts.tables(_structure()).emission
        return emission[:: len(_Zone) * _STRESSES].sum(axis=1)

    @cached_property
    def _model(self) -> HHMM:
        structure = _structure()
        counts = self._counts.tables(structure)
        by_forces = (table.reshape(len(FORCES), -1, *table.shape[1:]).sum(axis=1) for table in counts)
        pooled = structure.with_counts(Tables(*by_forces)).tables
        places = len(_Zone) * _STRESSES
        mixed = (own + _POOLED * np.repeat(shared, places, axis=0) for own, shared in zip(counts, pooled))
        return HHMM(structure.with_counts(Tables(*mixed), _SMOOTHING))

    def draw(
        self, phrases: Sequence[Phrase], metre: Metre, place: int, rng: np.random.Generator, *, imitative: bool
    ) -> list[tuple[int, tuple[int, ...]]]:
        """The voices that rest, from each step until the next, in a piece that starts at `place` in the bar.

        In an `imitative` one, voices enter on strong beats, with time for the motif.
        """
        beats = list(_beats(phrases, lambda step: (metre, (place + step) % metre.bar)))
        lengths = np.diff([*(beat.start for beat in beats), phrases[-1].end])
        forces = draw(self.openings.sum(axis=1) + _SMOOTHING, rng)
        tutti_from = max(phrases[-1].arrival - _LAST_TUTTI, phrases[-1].start)
        tutti_from = max(beat.start for beat in beats if beat.start <= tutti_from)
        lean = 1.0
        drafts = []
        for _ in range(_DRAWS):
            scorings = self._walk(beats, forces, tutti_from, imitative, lean, rng)
            excess = np.average(np.array(scorings) != _scoring(FORCES[forces]), weights=lengths) - self._share
            drafts.append((abs(excess), scorings))
            if abs(excess) < _NEAR_ENOUGH:
                break
            lean *= _LEAN if excess > 0 else 1 / _LEAN
        scorings = min(drafts)[1]
        return [
            (beat.start, tuple(voice for voice in range(len(VOICES)) if not scoring >> voice & 1))
            for beat, scoring, before in zip(beats, scorings, [None, *scorings])
            if scoring != before
        ]

    def _walk(
        self, beats: list[_Beat], forces: int, tutti_from: int, imitative: bool, lean: float, rng: np.random.Generator
    ) -> list[int]:
        """A scoring for each beat. `lean` is the factor for all the voices together."""
        voices = FORCES[forces]
        stay = MOTIF_STEPS if imitative else _SHORTEST_STAY
        tutti = _scoring(voices)
        possible = ((_SCORINGS & ~tutti == 0) & (_SCORINGS > 0)).astype(float)
        leaning = possible * np.where(tutti == _SCORINGS, lean, 1)
        model = self._model.filter()
        scoring = model.step(_input(forces, beats[0], 0), possible, rng)
        scorings = [scoring]
        entered = scoring
        last_entry = 0
        changed = dict.fromkeys(voices, 0)  # the step at which each voice last came or went
        for beat in beats[1:]:
            if beat.start >= tutti_from:
                scorings.append(tutti)
                continue
            may_leave = beat.zone is not _Zone.APPROACH and beat.start <= tutti_from - _SHORTEST_REST
            may_enter = beat.zone is _Zone.NEW_PHRASE or (beat.to_cadence >= stay and beat.stress >= imitative)
            free = 0
            for voice, since in changed.items():
                may, least = (may_leave, stay) if scoring >> voice & 1 else (may_enter, _SHORTEST_REST)
                free |= (may and beat.start - since >= least) << voice
            allowed = leaning * ((_SCORINGS ^ scoring) & ~free == 0)
            if free & ~entered and beat.start - last_entry >= _LONGEST_WAIT:
                allowed *= _SCORINGS & ~entered > 0
            scoring = model.step(_input(forces, beat, entered), allowed, rng)
            changed |= {voice: beat.start for voice in voices if (scoring ^ scorings[-1]) >> voice & 1}
            if scoring & ~entered:
                last_entry = beat.start
            entered |= scoring
            scorings.append(scoring)
        return scorings
