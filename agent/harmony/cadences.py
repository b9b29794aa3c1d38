"""The first and last chords that given voices allow a phrase."""

from collections.abc import Sequence

from ...models.voices.cues import Cadence
from ...music import REST, Chord, Grid, Key
from ...music.grid import step_of
from ...music.score import BASS
from .piece import Phrase


def _allows(pitches: Sequence[int], root: int, tones: Sequence[int]) -> bool:
    """Whether the voices that sound are on these tones above a root, and the bass on the first."""
    sounding = ((voice, pitch) for voice, pitch in enumerate(pitches) if pitch != REST)
    return all((pitch - root) % 12 in (tones[:1] if voice == BASS else tones) for voice, pitch in sounding)


def opening_under(key: Key, grid: Grid) -> Chord | None:
    """A first chord that names the key, if the given voices allow one."""
    for degree, minor in key.triads[:2]:
        if _allows(grid.pitch[0].tolist(), key.tonic + degree, (0, 4 - minor, 7)):
            return Chord.on(key.tonic + degree, "m" * minor)
    return None


def cadence_under(key: Key, grid: Grid, phrase: Phrase) -> Cadence | None:
    """The chord for a phrase of given voices to end on, and from its dominant if they allow that."""
    arrival = step_of(phrase.arrival) - grid.first
    rows = (arrival, step_of(phrase.end) - grid.first - 1, arrival - 1, arrival - 3)
    arriving, ending, *before = (grid.pitch[max(row, 0)].tolist() for row in rows)
    top = int((grid.pitch != REST).any(axis=0).argmax())
    found = []
    for degree, minor in key.triads:
        root = (key.tonic + degree) % 12
        if not all(_allows(pitches, root, (0, 4 - minor, 7)) for pitches in (arriving, ending)):
            continue
        # Just before the end, a tune may be on the dominant seventh, or at the last on its thirteenth.
        seventh = 10 if key.modal else 11  # a leading note would undo the mode
        dominant = (7, seventh, 2, 5, 4 - minor) if phrase.final else (7, seventh, 2, 5)
        authentic = any(_allows(pitches, root, dominant) for pitches in before)
        authentic &= key.closes_from_dominant and (degree == 0 or not key.modal)
        closes = authentic and _allows([arriving[top]], root, (0,))
        # Away from the last phrase, a tune that steps onto a new tonic has gone to that key.
        modulates = closes and not phrase.final and degree in (7, 3 if key.minor else 9)
        found.append((modulates, Cadence(root, minor, authentic and (degree == 0 or modulates))))
    return max(found, key=lambda each: each[0])[1] if found else None
