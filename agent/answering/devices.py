"""Ways to develop one figure. Each keeps its length, so that the answer keeps the call's."""

import math
from itertools import accumulate, cycle
from random import Random

from .call import Call
from .figures import Figure, length_of, moves_of, shifted

_QUICKEST = 0.14  # seconds between notes that it adds
_ALIKE = 0.05  # the share by which two lengths may differ and be the same
_WEAKER = 0.9  # of the velocity, for an added note


def sequence(figure: Figure, model: Figure, *, keeps_rhythm: bool) -> Figure:
    """The model again, in place of this figure: with its rhythm too, if that fits."""
    if not keeps_rhythm and math.isclose(length_of(model), length_of(figure), rel_tol=_ALIKE):
        return model
    moves = moves_of(note.degree for note in model) or [1]
    degrees = accumulate(cycle(moves), initial=model[0].degree)
    return [note.on(degree) for note, degree in zip(figure, degrees)]


def inversion(figure: Figure) -> Figure:
    return [note.on(2 * figure[0].degree - note.degree) for note in figure]


def retrograde(figure: Figure) -> Figure:
    """Of its pitches alone."""
    return [note.on(other.degree) for note, other in zip(figure, reversed(figure))]


def fragment(figure: Figure, model: Figure, rng: Random, *, keeps_rhythm: bool) -> Figure:
    """The model's first two or three notes over and over, a degree further each time."""
    head = model[: 2 if len(figure) < 5 else 3]
    way = rng.choice((-1, 1))
    times = length_of(figure) / length_of(head)
    if times in (2, 3) and not keeps_rhythm:
        return [note for n in range(int(times)) for note in shifted(head, n * way)]
    return [note.on(head[n % len(head)].degree + n // len(head) * way) for n, note in enumerate(figure)]


def ornamented(figure: Figure, call: Call) -> Figure:
    """With a passing note in each third, and a neighbour between notes that are the same or a step apart."""
    notes: Figure = []
    is_busy = False  # a neighbour on every note would be a trill
    for note, move in zip(figure, moves_of(note.degree for note in figure)):
        added = _last_part(note.gap, call)
        is_busy = bool(added) and (abs(move) == 2 or (abs(move) < 2 and not is_busy))
        if is_busy:
            degree = note.degree + {2: 1, -2: -1, 0: 1, 1: 2, -1: 1}[move]
            notes.append(note._replace(gap=note.gap - added))
            notes.append(note.on(degree)._replace(gap=added, velocity=round(_WEAKER * note.velocity)))
        else:
            notes.append(note)
    return [*notes, figure[-1]]


def dotted(figure: Figure, call: Call) -> Figure:
    """Each even pair becomes long and short, and each uneven one even."""
    notes = list(figure)
    for n in range(0, len(notes) - 2, 2):
        first, second = notes[n : n + 2]
        both = first.gap + second.gap
        is_even = math.isclose(first.gap, second.gap, rel_tol=2 * _ALIKE)
        if short := _last_part(second.gap if is_even else both, call):
            notes[n : n + 2] = first._replace(gap=both - short), second._replace(gap=short)
    return notes


def plainer(figure: Figure) -> Figure:
    """Without its shortest inner note, through which the one before lasts."""
    if len(figure) < 4:
        return figure
    n = min(range(1, len(figure) - 1), key=lambda n: figure[n].gap)
    before = figure[n - 1]
    return [*figure[: n - 1], before._replace(gap=before.gap + figure[n].gap), *figure[n + 1 :]]


def _last_part(gap: float, call: Call) -> float:
    """The steps that a note can give up to another: half, or a third of a dotted one. 0 if it is too short."""
    part = gap / 3 if call.in_time and gap % 3 == 0 else gap / 2
    return part if part * call.step >= _QUICKEST and not (call.in_time and part % 1) else 0.0
