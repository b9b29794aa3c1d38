"""The chord layer's learnt parameters, and the hIOHMM that they make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ...music import Metre
from ..hmm.tied import Belief, Evidence, Moves, TiedModel
from .beats import POSITIONS, positions_of
from .features import FEATURES, ROWS
from .levels import BRANCHES, CONTEXTS, IS_MINOR, PLACES, first_places, place_moves, upper_levels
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
_UPBEAT = (0.03, 0.25, 0.97)  # the chance of one, if a tune starts on a bar line, early in a bar, or late
_FROM_THE_TONIC = 0.5  # how much of the belief in a tune's first chord is set aside for the tonic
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
    def blank(cls) -> ChordLayer:
        return cls(**{name: np.zeros(shape, np.float32) for name, shape in SHAPES.items()})

    @classmethod
    def unpack(cls, read: Callable[[str], bytes]) -> ChordLayer:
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
    def model(self) -> TiedModel:
        tables = (upper_levels()[1], *place_moves(), first_places(0), self.usual)
        return TiedModel(*(table.astype(np.float32) for table in tables), fair=True)

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        """`chord_moves` in the form that `Moves` takes, with the position first."""
        across = np.exp(self.follows) * (1 - np.eye(CHORDS, dtype=np.float32))
        arrive = np.exp(self.arrives.swapaxes(0, 1))
        stay = 1 / (1 + np.exp(-self.stays.swapaxes(0, 1)))
        leave = (1 - stay) / (arrive @ across.transpose(0, 2, 1))
        return np.ascontiguousarray(np.stack([stay, leave, arrive], axis=2)), across

    def moves(self, position: int, new_bar: bool) -> Moves:
        rates, across = self._factors
        return Moves(rates[position], across, new_bar)

    def start(self, metre: Metre, beat: int) -> Belief:
        """The belief at a tune's first beat, before it is heard."""
        upbeat = _UPBEAT[(beat > 0) + (2 * beat >= metre.beats)]
        group = self.model.group
        places = (upper_levels()[0][:, None] * first_places(upbeat)[group]).astype(np.float32)
        chords = (1 - _FROM_THE_TONIC) * self.usual + _FROM_THE_TONIC * np.eye(CHORDS, dtype=np.float32)[TONIC]
        return Belief(places, np.arange(BRANCHES), places[:, :, None] * chords[group, None])

    @cached_property
    def _weights(self) -> np.ndarray:
        """(features, contexts, chords + places)"""
        return np.concatenate([self.chord_weights, self.place_weights], axis=2)

    def evidence(self, features: Sequence[int]) -> Evidence:
        """The likelihood of a beat with these features.

        The chord weights are learnt to tell chords apart, and their level means nothing. So in each key they are
        divided by their mean under the usual chords, and the place weights say how likely the beat is there.
        """
        weights = np.add.reduce(self._weights.take(ROWS.take(features, 0), 0))  # (tonics, contexts, chords + places)
        np.minimum(weights, _LIMIT, out=weights)
        np.maximum(weights, -_LIMIT, out=weights)
        chances = np.exp(weights, out=weights).swapaxes(0, 1)
        chords = chances[:, :, :CHORDS]
        chords = np.divide(chords, chords @ self.usual[:, :, None], order="C")
        return Evidence(chances[:, :, CHORDS:].reshape(BRANCHES, PLACES), chords.reshape(BRANCHES, CHORDS))

    def ready(self) -> ChordLayer:
        """Build the tables now, so that the first beat does not wait for them."""
        for name in ("model", "_factors", "_weights", "form_chances"):
            getattr(self, name)
        return self

    @cached_property
    def form_chances(self) -> np.ndarray:
        """(contexts, chord before, chord, forms). Rare moves back off to the chord, and rare chords to plain."""
        plain = np.eye(FORMS, dtype=np.float32)[0]
        by_chord = self.forms.sum(axis=1, keepdims=True) + 2 * plain
        by_move = self.forms + 8 * by_chord / by_chord.sum(axis=3, keepdims=True)
        return by_move / by_move.sum(axis=3, keepdims=True)
