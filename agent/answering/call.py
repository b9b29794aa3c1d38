"""A player's phrase as something to answer: when it is over, and its rhythm, with or without a pulse."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ...music import Key, Metre
from ..listening.listener import Listener, Touch
from ..listening.pulse import Pulse
from .figures import Figure, Scale, ScaleNote

# The silence that ends a call.
_BREATH = 0.9  # beats
_LEAST_SILENCE = 0.5  # seconds, as are the next three
_MOST_SILENCE = 2.5
_FIRST_SILENCE = 1.2  # after one or two notes, which have shown no pace yet
_LEAST_HOLD = 3.0
_HOLD = 5  # beats, after which a note that is still held is answered all the same
_LONGER = 1.4  # times the call's own longest silence
_LATER = 1.5  # times its usual gap, from the start of its last note
# A gap is on the grid if it is this near.
_SLIP = 0.04  # seconds
_SLIP_SHARE = 0.07
_DRIFT = 0.04  # the share by which all of them together may be longer or shorter
_SHORTEST = 0.04  # seconds for which a note sounds


class Call(NamedTuple):
    notes: Figure
    key: Key
    scale: Scale
    metre: Metre
    step: float  # seconds
    in_time: bool  # whether its gaps are whole steps
    began: float  # seconds


def ends_at(listener: Listener) -> float:
    """When the call will be over, if nothing more is played."""
    beat = listener.pulse.beat_seconds
    parts = listener.parts
    struck = max(part.struck for part in parts.values())
    if any(map(listener.keyboard.sounding, parts)):
        return struck + max(_HOLD * beat, _LEAST_HOLD)
    pairs = list(pairwise(listener.touches))
    silences = [max(_BREATH * beat, _LEAST_SILENCE), _FIRST_SILENCE * (len(pairs) < 2)]
    silences += [_LONGER * (after.began - before.ended) for before, after in pairs]
    let_go = max(part.heard for part in parts.values())
    usual = median(after.began - before.began for before, after in pairs) if pairs else 0.0
    return min(max(let_go + max(silences), struck + _LATER * usual), let_go + _MOST_SILENCE)


def read_call(pitches: Sequence[int], touches: Sequence[Touch], key: Key, pulse: Pulse, last_step: int | None) -> Call:
    """`last_step` is that of the last note, if it belonged to the pulse."""
    seconds = [max(after.began - before.began, _SHORTEST) for before, after in pairwise(touches)]
    steps = None if last_step is None else _on_grid(seconds, pulse, last_step - pulse.count)
    gaps = [gap / pulse.step for gap in seconds] if steps is None else list(steps)
    held = [max(touch.ended - touch.began, _SHORTEST) for touch in touches]
    last = max(held[-1] / pulse.step, median(gaps) if gaps else pulse.metre.beat)
    gaps.append(last if steps is None else 2 * math.ceil(last / 2 - _SLIP_SHARE))
    seconds.append(gaps[-1] * pulse.step)
    scale = Scale(key, pitches)
    notes = []
    for pitch, touch, gap, sounded, lasted in zip(pitches, touches, gaps, held, seconds):
        degree, sharps = scale.place(pitch)
        notes.append(ScaleNote(degree, gap, min(sounded / lasted, 1), touch.velocity, sharps))
    return Call(notes, key, scale, pulse.metre, pulse.step, steps is not None, touches[0].began)


def _on_grid(gaps: Sequence[float], pulse: Pulse, last: int) -> list[float] | None:
    """In whole steps, back from the `last` note's; or None if that would not be the rhythm that was played."""
    found: list[float] = []
    ahead = last
    for gap in reversed(gaps):
        guess = round(gap / pulse.step)
        slip, steps = min(
            (abs(pulse.time_of(ahead) - pulse.time_of(ahead - steps) - gap), steps)
            for steps in range(max(guess - 1, 1), guess + 2)
        )
        if slip > _SLIP + _SLIP_SHARE * min(gap, pulse.beat_seconds):
            return None
        found.append(steps)
        ahead -= steps
    drift = pulse.time_of(last) - pulse.time_of(ahead) - sum(gaps)
    return found[::-1] if abs(drift) <= _SLIP + _DRIFT * sum(gaps) else None
