"""Putting a performance that was recorded without a click onto bars and beats."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...support.errors import RipienoError
from ..analysis.quantiser import Quantiser
from ..analysis.structure import COMMON_METRES
from ..theory.metre import STEPS, Metre
from .draft import Draft
from .limits import MAX_PLAYED, refuse_over
from .onsets import Onsets

_USUAL_TEMPO = 90
_TEMPOS = (36, 200)  # that people count, in crotchets a minute
_QUICK = 150  # for music with nothing shorter than a crotchet
_TICK = 1 / 480  # of a crotchet
_OPENING = 400  # notes or chords
_AROUND = 1.5  # how far playing strays from a tempo that was given
_EVEN = 0.8  # the share of notes that have one length, if rhythm says nothing
_UNSTEADY = 0.3  # the usual change of pace from note to note, beyond which there is no beat
_CHANCE = 1.0  # nats a note; notes at random times fit some rhythm nearly as well as this
_FEW = 16  # notes, which are too few to tell
_HABIT = 2.0  # nats for the bar lines that the rhythm gave
# In choosing a metre, in nats a note.
_RECURRENCE = 1.7
_DUPLE = 0.2


def is_typed(starts: Sequence[float]) -> bool:
    """Whether notes sit on the file's own beats, even loosely, as when played to a click."""
    times = np.array(starts)
    exact = np.abs(times * 24 - np.round(times * 24)) < 0.07
    return bool(exact.mean() > 0.7 or np.cos(2 * np.pi * times * STEPS).mean() > 0.45)


class _Track(NamedTuple):
    evidence: float
    steps: np.ndarray  # of each onset, from a bar line
    metre: Metre


def _track(times: np.ndarray, metre: Metre, tempo: float | None) -> _Track:
    slowest, fastest = (tempo / _AROUND, tempo * _AROUND) if tempo else _TEMPOS
    quantiser = Quantiser(metre, tempo or _USUAL_TEMPO, float(times[0]), within=(slowest, fastest))
    for time in times[1:].tolist():
        quantiser.hear(time)
    return _Track(quantiser.evidence, quantiser.steps(), metre)


def _on_its_bar_lines(onsets: Onsets, track: _Track) -> _Track:
    """Rhythm alone says little of where a bar begins, and in even notes nothing."""
    metre = track.metre
    steps = track.steps
    gaps = np.diff(steps)
    is_even = np.bincount(gaps).max() > _EVEN * len(gaps)
    shifts = range(0, metre.bar, min(int(np.median(gaps)), metre.beat) if is_even else metre.beat)

    def fit(shift: int) -> float:
        return onsets.fit(steps + shift, metre) + _HABIT * (shift == 0 and not is_even)

    moved = steps + max(shifts, key=fit)
    return track._replace(steps=moved - moved[0] // metre.bar * metre.bar)


def _usual_pace(times: np.ndarray, steps: np.ndarray) -> float:
    """Seconds a step, over a few notes at a time."""
    reach = min(8, len(times) - 1)
    return float(np.median((times[reach:] - times[:-reach]) / (steps[reach:] - steps[:-reach])))


def _best_track(onsets: Onsets, metres: Sequence[Metre], tempo: float | None) -> _Track:
    """The opening settles the metre and the kind of tempo."""
    opening = onsets.first(_OPENING)

    def fit(track: _Track) -> float:
        recurrence = opening.recurrence(track.steps, track.metre)
        evidence = track.evidence / len(opening.times)
        return evidence + _RECURRENCE * recurrence + _DUPLE * (track.metre == Metre())

    best = max((_track(opening.times, metre, tempo) for metre in metres), key=fit)
    found = 60 / _usual_pace(opening.times, best.steps) / STEPS
    in_crotchets = best.metre == Metre() and np.mean(np.diff(best.steps) >= STEPS) > _EVEN
    if not tempo and found > _QUICK and in_crotchets:
        return _track(onsets.times, best.metre, found / 2)  # they are quavers
    return best if len(onsets.times) <= _OPENING else _track(onsets.times, best.metre, tempo)


def _has_no_beat(track: _Track, pace: np.ndarray) -> bool:
    if len(pace) < _FEW:
        return False
    unsteady = np.median(np.abs(np.diff(np.log(pace))))
    by_chance = track.evidence < _CHANCE * len(pace)
    return bool(unsteady > _UNSTEADY or (unsteady > _UNSTEADY / 2 and by_chance))


def find_beats(draft: Draft, metre: Metre | None = None, tempo: float | None = None) -> None:
    """Move the notes onto a grid.

    The tempo then changes note by note, so that they sound as played.
    """
    onsets = Onsets.of(draft)
    times = onsets.times
    refuse_over(MAX_PLAYED, len(times), "notes or chords that were played with no click")
    draft.metres = draft.metres[:1] or [(0.0, Metre())]
    if len(times) < 2:
        return
    stated = metre or (draft.metres[0][1] if draft.metres[0][1] != Metre() else None)
    candidates = [stated] if stated else COMMON_METRES
    track = _on_its_bar_lines(onsets, _best_track(onsets, candidates, tempo))
    _, steps, metre = track
    pace = np.diff(times) / np.diff(steps)
    usual = _usual_pace(times, steps)
    if not tempo and _has_no_beat(track, pace):
        raise RipienoError("it was played with no click, and no steady beat can be heard: give --metre and --tempo")

    def step_at(crotchets: np.ndarray) -> np.ndarray:
        """That of the chord that a note is in, or else the nearest third of a step."""
        seconds = draft.seconds(crotchets)
        chord = np.maximum(np.searchsorted(times, seconds + 1e-9) - 1, 0)
        thirds = np.round(3 * np.interp(seconds, times, steps)) / 3
        return np.where(seconds - times[chord] <= onsets.spread, steps[chord], thirds)

    for part in draft.parts:
        starts, ends = np.array([(n.start, n.end) for n in part.notes]).T
        onward_times = [*times, times[-1] + 999 * usual]
        last = np.round(np.interp(draft.seconds(ends), onward_times, [*steps, steps[-1] + 999]))
        part.notes = [
            n._replace(start=a / STEPS, duration=max(b - a, 2 / 3 if a % 1 else 1) / STEPS)
            for n, a, b in zip(part.notes, step_at(starts).tolist(), last.tolist())
        ]
        sung = step_at(np.array([word.start + onsets.spread for word in part.words])).tolist()
        part.words = [word._replace(start=step / STEPS) for word, step in zip(part.words, sung)]
    draft.keys = draft.keys[:1]
    # The score's tempo is the usual one, not its first note's.
    changes = np.maximum(steps / STEPS, _TICK)
    draft.tempos = [(0.0, 60 / STEPS / usual), *zip(changes.tolist(), (60 / STEPS / pace).tolist())]
    draft.metres = [(0.0, metre)]
    draft.phrase_ends = []
