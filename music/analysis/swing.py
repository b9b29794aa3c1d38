"""How much a melody swings: 0 is straight, 2/3 is triplets and 1 is dotted."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median

import numpy as np

from ..score import Score
from ..theory.metre import STEPS

TRIPLETS = 2 / 3
DELAYS = (0, 0.5, 1, 0.5)  # steps of delay at full swing, through a crotchet
# Shares of a beat.
_STRAIGHT = 0.5
_DOTTED = 0.75
_ON_THE_BEAT = 0.13  # how near a beat a note belongs to it
_OFF_BEAT = 0.38  # a lone note sooner than this is a snap, and no quaver
_TRIPLET = (0.27, 0.44)  # where the second note of three falls, straight or swung
_LIGHTEST = 0.555  # five to four, under which nobody hears a swing
_FEWEST = 4  # off-beats
_SURE = 3.0  # standard errors from straight
_NOT_DOTTED = 2.0  # and from dotted
_HABIT = 1.5  # beats between most late notes. Rarer ones are dotted figures, played softly
_RUNNING = 0.55  # the share of beats that are dotted in a hornpipe, and seldom in a march
_RUNNING_BEATS = 8  # and over at least so many
_RECORDED = 0.03  # of a beat: the spread of a recorded note


def swing_of(score: Score) -> float:
    """0, 2/3 or 1, whichever is nearest to how the melody is written or was recorded. Compound time has none."""
    if score.metre.beat != STEPS:
        return 0.0
    swing = swing_in([note.start for note in score.melody], _RECORDED)
    return min((0.0, TRIPLETS, 1.0), key=lambda usual: abs(usual - swing))


def swing_in(starts: Sequence[float], spread: float, *, so_far: float = 0.0) -> float:
    """Of notes at these times in beats, which stray by `spread` beats. 0 unless the swing is beyond doubt.

    A swing that has been heard `so_far` needs less evidence to stay.
    """
    off_beats = _off_beats(starts)
    phases = list(off_beats.values())
    if len(phases) < _FEWEST:
        return so_far if phases else 0.0
    usual = median(phases)
    late = usual - _STRAIGHT
    if sorted(phases)[len(phases) // 4] < _STRAIGHT + late / 4:
        return 0.0  # many are even, so the others are dotted figures
    swing = min(late / (_DOTTED - _STRAIGHT), 1.0)
    if so_far:
        return swing if 2 * late > _LIGHTEST - _STRAIGHT else 0.0
    error = spread / math.sqrt(len(phases))
    is_running = len(phases) >= _RUNNING * max(starts[-1] - starts[0], _RUNNING_BEATS)
    is_late = usual > max(_LIGHTEST, _STRAIGHT + _SURE * error)
    is_habit = median(np.diff(list(off_beats)).tolist()) <= _HABIT
    is_not_dotted = usual < _DOTTED - max(_NOT_DOTTED * error, _RECORDED)
    return swing if is_late and (is_running or (is_habit and is_not_dotted)) else 0.0


def _off_beats(starts: Iterable[float]) -> dict[int, float]:
    """Where each divided beat has its off-beat quaver. Semiquavers count as straight.

    A triplet says nothing. Nor does a quaver after a dotted crotchet, which straight players also play late.
    """
    inside: dict[int, list[float]] = defaultdict(list)
    struck: set[int] = set()
    for start in starts:
        beat, phase = divmod(start, 1)
        if _ON_THE_BEAT < phase < 1 - _ON_THE_BEAT:
            inside[int(beat)].append(phase)
        else:
            struck.add(round(start))
    found = {}
    for beat in sorted(struck & inside.keys()):
        first, *others = inside[beat]
        if not others and first > _OFF_BEAT:
            found[beat] = first
        elif len(others) > 1 or not _TRIPLET[0] < first < _TRIPLET[1]:
            found[beat] = _STRAIGHT
    return found


def in_beats(times: Sequence[float], beat: float, span: int) -> list[float]:
    """The times of the last notes in beats, the very last being on beat 0, for up to `span` beats back.

    A beat lasts about `beat` seconds, and falls with a note if one is near.
    """
    beats = [times[-1]]
    earlier = list(times[:-1])
    while earlier and len(beats) <= span:
        due = beats[-1] - beat
        near = []
        while earlier and earlier[-1] > due - 1.5 * _ON_THE_BEAT * beat:
            near.append(earlier.pop())
        nearest = min(near, key=lambda time: abs(time - due), default=math.inf)
        beats.append(nearest if nearest < due + 1.5 * _ON_THE_BEAT * beat else due)
    return np.interp(times[len(earlier) :], beats[::-1], range(1 - len(beats), 1)).tolist()


def swung(starts: np.ndarray, swing: float) -> np.ndarray:
    """Times in crotchets, as they are played with this swing. Triplets stay where they are."""
    phase = starts % 1
    is_triplet = np.abs(phase * 3 - np.round(phase * 3)) < 0.03
    return starts + swing / STEPS * (1 - np.abs(2 * phase - 1)) * ~is_triplet
