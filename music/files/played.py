"""Putting a performance that was recorded without a click onto bars and beats."""

from collections.abc import Sequence

import numpy as np

from ..analysis import COMMON_METRES
from ..follower import Follower
from ..metre import STEPS, Metre
from .draft import Draft

_TOGETHER = 0.07  # seconds within which notes are one chord


def is_typed(starts: Sequence[float]) -> bool:
    """Whether notes sit on the file's own beats, even loosely, as when played to a click."""
    times = np.array(starts)
    exact = np.abs(times * 24 - np.round(times * 24)) < 0.07
    return bool(exact.mean() > 0.7 or np.cos(2 * np.pi * times * STEPS).mean() > 0.45)


def _track(times: np.ndarray, metre: Metre) -> tuple[float, np.ndarray, Metre]:
    follower = Follower(metre, 90, float(times[0]))
    history = []
    for time in times[1:].tolist():
        follower.hear(time)
        follower.prepare()
        history.append(follower.links)
    guess, values = follower.best, []
    for parent, value in reversed(history):
        values.append(int(value[guess]))
        guess = int(parent[guess])
    steps = np.cumsum([0, *reversed(values)])
    return follower.evidence, steps + (follower.place - steps[-1]) % metre.bar, metre


def find_beats(draft: Draft, metre=None, tempo=None) -> None:
    """Move the notes onto a grid. The tempo then changes note by note, so that they sound as played."""
    changes, tempos = np.array([(0.0, draft.tempos[0][1]), *draft.tempos, (1e9, 60.0)]).T
    elapsed = np.cumsum([0, *(np.diff(changes) * 60 / tempos[:-1])])
    chords: list[float] = []
    for time in np.interp(sorted(n.start for p in draft.parts for n in p.notes), changes, elapsed).tolist():
        if not chords or time - chords[-1] > _TOGETHER:
            chords.append(time)
    if len(chords) < 2:
        return
    times = np.array(chords)
    stated = [metre for _, metre in draft.metres[:1] if metre != Metre()]
    _, steps, metre = max((_track(times, m) for m in stated or COMMON_METRES), key=lambda found: found[0])
    pace = np.diff(times) / np.diff(steps)
    usual = float(np.median(pace))
    for part in draft.parts:
        starts, ends = np.interp(np.array([(n.start, n.end) for n in part.notes]).T, changes, elapsed)
        first = steps[np.searchsorted(times, starts + 1e-9) - 1]
        last = np.round(np.interp(ends, [*times, times[-1] + 999 * usual], [*steps, steps[-1] + 999]))
        part.notes = [
            n._replace(start=a / STEPS, duration=max(b - a, 1) / STEPS)
            for n, a, b in zip(part.notes, first.tolist(), last.tolist())
        ]
    draft.tempos = [(0.0, 60 / STEPS / usual), *zip((steps / STEPS).tolist(), (60 / STEPS / pace).tolist())]
    draft.metres, draft.phrase_ends = [(0.0, metre)], []
