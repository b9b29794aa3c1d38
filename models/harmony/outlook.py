"""Looking ahead on the chord level alone, in the likeliest key and from the likeliest place."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...music import Key, Metre
from .beats import positions_of
from .choices import may_change
from .layer import ChordLayer, joined, move_parts
from .levels import STRAIN
from .told import mode_lean
from .triads import CHORDS

_ASKED_STAY = 0.1  # the chance that a chord stays where `chords_per_bar` asks for a change


class Where(NamedTuple):
    context: int
    tonic: int
    place: int
    metre: Metre
    beat: int

    @property
    def branch(self) -> int:
        return 12 * self.context + self.tonic

    def later(self) -> Iterator[tuple[int, int, int]]:
        """The place, the beat and the position of each beat after this one."""
        positions = positions_of(self.metre)
        bars = int(STRAIN[self.context])
        count = self.place * len(positions) + self.beat
        while True:
            count += 1
            bar, beat = divmod(count, len(positions))
            yield bar % bars, beat, positions[beat]


def hindsight(layer: ChordLayer, where: Where, likelihoods: Sequence[np.ndarray]) -> np.ndarray:
    """(chords): how well each fits this beat and those after it, given their likelihoods."""
    message = likelihoods[-1]
    steps = list(zip(likelihoods[:-1], where.later()))
    for likelihood, (place, _, position) in reversed(steps):
        message = likelihood * layer.chord_moves[position, where.context, place].dot(message)
    return message + 1e-20


def steered_moves(
    layer: ChordLayer, context: int, place: int, position: int, key: Key | None, changes: bool | None
) -> np.ndarray:
    """(from, to) for one beat, in a told key's mode. `changes` asks for a change, forbids one, or is None."""
    new, stay = move_parts(
        layer.follows[context] + (np.log(mode_lean(key.mode)[context]) if key else 0),
        layer.arrives[context, position, place],
        layer.stays[context, position, place],
    )
    return joined(new, stay if changes is None else np.full(CHORDS, _ASKED_STAY if changes else 1.0))


def moves_ahead(layer: ChordLayer, where: Where, beats: int, key: Key | None, rate: float) -> list[np.ndarray]:
    """The moves into each of the next beats. `rate` is `chords_per_bar`."""
    coming = islice(where.later(), beats)
    if not rate and not (key and key.modal):
        return [layer.chord_moves[position, where.context, place] for place, _, position in coming]
    return [
        steered_moves(
            layer, where.context, place, position, key, may_change(where.metre, beat, place, rate) if rate else None
        )
        for place, beat, position in coming
    ]


def first_change(moves: Sequence[np.ndarray], likelihoods: Sequence[np.ndarray], chord: int) -> tuple[int, int]:
    """In how many beats a chord will most likely give way, and to which. Some beats may have known likelihoods."""
    message = np.ones(CHORDS)
    rows = []
    for step in reversed(range(len(moves))):
        message = message * likelihoods[step] if step < len(likelihoods) else message
        rows.append(moves[step][chord] * message + 1e-30)
        message = moves[step] @ message
        message /= message.max()
    chances = np.array(rows[::-1])  # (beats, chords): if the chord has lasted until then
    chances /= chances.sum(axis=1, keepdims=True)
    lasted = np.cumprod([1, *chances[:-1, chord]])
    chances[:, chord] = 0
    step = int((lasted * chances.sum(axis=1)).argmax())
    return step + 1, int(chances[step].argmax())
