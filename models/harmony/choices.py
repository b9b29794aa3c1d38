"""From beliefs to what is played: when a chord may change, what that costs, and its seventh and bass."""

from typing import NamedTuple

import numpy as np

from ...music import Chord, Key, Metre
from .beats import STRESS
from .layer import ChordLayer
from .levels import CONTEXTS, IDIOM_OF, IDIOMS, KEY_OF, KEYS
from .triads import MAJOR, RELATIVE, chord_of


def _costs(song: tuple[float, ...], other: tuple[float, ...]) -> np.ndarray:
    return np.array([song if idiom == "song" else other for idiom in IDIOMS])[:, STRESS]


# (idioms, positions), from a downbeat, the middle of a bar and a weak beat: how much likelier than the sounding chord
# a new one must be. A change on a weak beat is heard as a mistake unless it is clearly wanted. A song's melody leaves
# its chords in doubt, and the safest change less often than a player's would, so its strong beats invite a change.
LIVE_COST = _costs(song=(-0.05, 0.0, 0.5), other=(0.05, 0.1, 0.5))
WHOLE_COST = _costs(song=(-0.5, -0.25, 0.45), other=(0.0, 0.0, 0.45))
PASSING_COST = 0.9  # live, on a weak beat whose note came by step, and so may be passing
ASKED_GAIN = 0.65  # for changing where `chords_per_bar` asks for it: on each beat, beside the root of a chance
_SEVENTH = 0.55  # the chance above which a major chord takes its seventh
_MINOR_SEVENTH = 0.75  # the same for other chords: in three voices the seventh costs them their fifth
_INVERSION = 0.6

# How much each idiom counts against part-writing. Many songs are hymns in all but name, and lose little by it;
# but a tune in a mode needs its own chords, as a dance does.
_AGAINST = {"hymn": 0, "song": 0.0001, "dance": 0.25, "blues": 0.05}
_AGAINST_HYMN = np.repeat([_AGAINST["dance" if Key(0, mode).modal else idiom] for idiom, mode in CONTEXTS], 12)
_FOR_HYMN = np.repeat([float(idiom == "hymn") for idiom, _ in CONTEXTS], 12)
_BY_IDIOM = np.eye(len(IDIOMS), dtype=np.float32)[np.repeat(IDIOM_OF, 12)]
_BY_KEY = np.eye(len(KEYS), dtype=np.float32)[KEY_OF]


class Choice(NamedTuple):
    chord: Chord
    key: Key
    idiom: str
    hymn: bool  # whether the tune wants free part-writing
    closing: float  # the chance that this bar ends a strain

    @property
    def heard_as(self) -> str:
        """The idiom, which is a hymn just when the tune wants a hymn's part-writing."""
        return "hymn" if self.hymn else "song" if self.idiom == "hymn" else self.idiom


def idiom_chances(branches: np.ndarray) -> np.ndarray:
    """From chances (..., branches), that of each of `IDIOMS`."""
    return branches.dot(_BY_IDIOM)


def hymn_odds(branches: np.ndarray) -> np.ndarray:
    """From chances (..., branches), the log odds that a tune wants a hymn's part-writing."""
    return np.log((branches.dot(_FOR_HYMN) + 1e-30) / (branches.dot(_AGAINST_HYMN) + 1e-30))


def key_chances(branches: np.ndarray) -> np.ndarray:
    """From chances (..., branches), that of each of `KEYS`."""
    return branches.dot(_BY_KEY)


def change_beats(metre: Metre, chords_per_bar: float) -> list[int]:
    """The beats of a bar on which the chord may change."""
    wanted = min(max(round(chords_per_bar), 1), metre.beats)
    if metre.beats == 4 and wanted == 3:
        return [0, 2, 3]
    return sorted({-(-n * metre.beats // wanted) for n in range(wanted)})


def bars_per_chord(chords_per_bar: float) -> int:
    return 4 if chords_per_bar < 0.375 else 2 if chords_per_bar < 0.75 else 1


def may_change(metre: Metre, beat: int, bar: int, chords_per_bar: float) -> bool:
    """`bar` counts from the start of a strain."""
    return bar % bars_per_chord(chords_per_bar) == 0 and beat in change_beats(metre, chords_per_bar)


def voiced(layer: ChordLayer, branch: int, key: Key, before: int, triad: int) -> Chord:
    """One of `TRIADS` with the seventh and the bass that it usually has after the triad `before`."""
    context, tonic = divmod(branch, 12)
    chance = layer.form_chances[context, RELATIVE[tonic, before], RELATIVE[tonic, triad]].tolist()
    seventh = sum(chance[1::2]) > (_SEVENTH if triad // 12 == MAJOR else _MINOR_SEVENTH)
    if seventh and key.modal:  # a mode has no secondary dominants
        seventh = (triad + 10) % 12 in key.scale
    inversion = next((n for n in (1, 2) if chance[2 * n] + chance[2 * n + 1] > _INVERSION), 0)
    return chord_of(triad, 2 * inversion or seventh)  # with both, three voices might have no root


def steadiest(gains: np.ndarray, costs: np.ndarray) -> list[int]:
    """The path with the most of `gains` (steps, states), less `costs` (steps) wherever it changes."""
    steps, states = gains.shape
    came_from = np.empty((steps, states), np.uint8)
    own = np.arange(states)
    best = gains[0].astype(float)
    for step in range(1, steps):
        second, first = best.argsort(kind="stable")[-2:]
        other = np.where(own == first, second, first)
        changed = best[other] - costs[step]
        came_from[step] = np.where(changed > best, other, own)
        best = np.maximum(changed, best) + gains[step]
    path = [int(best.argmax())]
    for step in range(steps - 1, 0, -1):
        path.append(int(came_from[step, path[-1]]))
    return path[::-1]
