"""The chord layer's learnt parameters, and the hIOHMM that they make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ...music import Metre
from ..hmm.tied import Crossing, Evidence, TiedMoves
from .beats import POSITIONS, Position, position_of, positions_of
from .features import FEATURES, ROWS
from .levels import CONTEXTS, IS_MINOR, PLACES, first_places, place_moves, upper_levels
from .triads import CHORDS, FORMS, MINOR

SHAPES = {
    "follows": (len(CONTEXTS), CHORDS, CHORDS),
    "arrives": (len(CONTEXTS), POSITIONS, PLACES, CHORDS),
    "stays": (len(CONTEXTS), POSITIONS, PLACES, CHORDS),
    "chord_weights": (FEATURES, len(CONTEXTS), CHORDS),
    "place_weights": (FEATURES, len(CONTEXTS), PLACES),
    "forms": (len(CONTEXTS), CHORDS, CHORDS, FORMS),
}
TONIC = 12 * MINOR * IS_MINOR  # (contexts,): the tonic triad
_LIMIT = 12.0  # nats that one beat may count for or against anything, so that 32 bits can hold it


def move_parts(follows: np.ndarray, arrives: np.ndarray, stays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From logits, the chance (..., from, to) of each new chord if there is one, and that (..., from) of none."""
    changes = np.exp(follows) * (1 - np.eye(CHORDS, dtype=np.float32)) * np.exp(arrives)[..., None, :]
    changes /= changes @ np.ones((CHORDS, 1), np.float32)
    return changes, 1 / (1 + np.exp(-stays))


def joined(changes: np.ndarray, stay: np.ndarray) -> np.ndarray:
    """The moves (..., from, to) that those two parts make."""
    moves = changes * (1 - stay[..., None])
    np.einsum("...ii->...i", moves)[:] = stay
    return moves


@dataclass(frozen=True, eq=False)
class ChordLayer:
    """Arrays of 32-bit floats, with the shapes in `SHAPES`. Chords and degrees are counted from the tonic."""

    follows: np.ndarray  # logits of a new chord, by the chord before
    arrives: np.ndarray  # and by where it falls
    stays: np.ndarray  # log odds that a chord goes on
    chord_weights: np.ndarray  # what each feature of the melody says of the chord
    place_weights: np.ndarray  # and of the idiom, the key and the place
    forms: np.ndarray  # counts of sevenths and inversions, by the chord before and the chord

    @classmethod
    def blank(cls) -> "ChordLayer":
        return cls(**{name: np.zeros(shape, np.float32) for name, shape in SHAPES.items()})

    @classmethod
    def unpack(cls, read: Callable[[str], bytes]) -> "ChordLayer":
        """From the members that `pack` gave. Raises ValueError if they are not a layer."""
        arrays = {name: np.frombuffer(read(name), "<f2").astype(np.float32).reshape(s) for name, s in SHAPES.items()}
        for name, array in arrays.items():
            low, high = (0, np.finfo(np.float16).max) if name == "forms" else (-30, 30)
            if not low <= array.min() <= array.max() <= high:
                raise ValueError(f"bad {name}")
        return cls(**arrays)

    def pack(self) -> dict[str, bytes]:
        return {each.name: getattr(self, each.name).astype("<f2").tobytes() for each in fields(self)}

    @cached_property
    def chord_moves(self) -> np.ndarray:
        """(positions, contexts, places, from, to)"""
        arrives, stays = (np.ascontiguousarray(table.swapaxes(0, 1)) for table in (self.arrives, self.stays))
        return joined(*move_parts(self.follows[:, None], arrives, stays))

    @cached_property
    def usual(self) -> np.ndarray:
        """(contexts, chords): the share of a strain that each chord takes."""
        chance = np.eye(CHORDS, dtype=np.float32)[TONIC, None]
        beats = []
        for place in range(8):
            for position in positions_of(Metre()):
                chance = chance @ self.chord_moves[position, :, place]
                beats.append(chance[:, 0])
        return np.mean(beats, axis=0)

    @cached_property
    def _crossing(self) -> Crossing:
        tables = (*place_moves(), upper_levels()[1], first_places(0), self.usual)
        return Crossing(*(table.astype(np.float32) for table in tables))

    @cached_property
    def _weights(self) -> np.ndarray:
        """(features, contexts, chords + places)"""
        return np.concatenate([self.chord_weights, self.place_weights], axis=2)

    def ready(self) -> "ChordLayer":
        """Build the tables now, so that the first beat does not wait for them."""
        self.moves(Position.ONE_OF_FOUR, True)
        self.evidence([0])
        return self

    def start(self, metre: Metre, beat: int) -> np.ndarray:
        """The belief at a tune's first beat, before it is heard."""
        position = position_of(metre, beat)
        upbeat = 0.03 if beat == 0 else 0.5 if 2 * beat < metre.beats else 0.97
        # A tune starts as if its tonic chord had been sounding.
        chords = self.chord_moves[position, np.arange(len(CONTEXTS)), :, TONIC]
        chords = 0.5 * chords + 0.5 * self.chord_moves[Position.ONE_OF_FOUR, np.arange(len(CONTEXTS)), :1, TONIC]
        keys = upper_levels()[0].reshape(-1, 1, 12, 1)
        return (keys * (first_places(upbeat)[:, :, None] * chords)[:, :, None]).astype(np.float32)

    def moves(self, position: int, new_bar: bool) -> TiedMoves:
        return TiedMoves(self.chord_moves[position], self._crossing if new_bar else None)

    def evidence(self, features: Sequence[int]) -> Evidence:
        """The likelihood of a beat with these features.

        The chord weights are learnt to tell chords apart, and their level means nothing. So in each key they are
        divided by their mean under the usual chords, and the place weights say how likely the beat is there.
        """
        weights = np.add.reduce(self._weights.take(ROWS.take(features, 0), 0))  # (tonics, contexts, chords + places)
        chances = np.exp(weights.clip(-_LIMIT, _LIMIT, out=weights), out=weights)
        chords = chances[:, :, :CHORDS].transpose(1, 0, 2)
        chords = np.divide(chords, chords @ self.usual[:, :, None], order="C")
        return Evidence(chords, chances[:, :, CHORDS:].transpose(1, 2, 0))

    @cached_property
    def form_chances(self) -> np.ndarray:
        """(contexts, chord before, chord, forms). Rare moves back off to the chord, and rare chords to plain."""
        plain = np.eye(FORMS, dtype=np.float32)[0]
        by_chord = self.forms.sum(axis=1, keepdims=True) + 2 * plain
        by_move = self.forms + 8 * by_chord / by_chord.sum(axis=3, keepdims=True)
        return by_move / by_move.sum(axis=3, keepdims=True)
