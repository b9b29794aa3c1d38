"""Laying a chord out for some of the four voices, near to where they are."""

from functools import lru_cache
from itertools import combinations, pairwise, product

from ...music import Chord
from ...music.score import BASS
from .scales import pitches_in

Pitches = tuple[int, ...]  # from the top down, for the voices that play
Ranges = tuple[tuple[int, int], ...]

# Costs, in semitones of movement.
_BASS_MOTION = 0.4  # a semitone of the bass's, which is expected to leap
_OFF_CENTRE = 0.02  # times the square of a voice's distance from the middle of its range, so that none drifts
_OVER_MELODY = 6.0  # for each semitone by which the top voice is not under the tune
_PARALLEL = 3.0  # for a pair of voices in parallel fifths or octaves
_GAP = 1.5  # for each semitone by which upper voices are further apart than `_WIDEST`
_MUD = 4.0  # for a third or less whose upper note lies under `_CLEAR`
_RUB = 4.0  # for two voices a semitone apart
_TANGLE = 20.0  # for voices that cross or share a note, which only narrow ranges force
_DOUBLED_THIRD = 5.0
_WIDEST = 9
_CLEAR = 52
_KEPT = 40  # layouts of a chord; the rest would never be the cheapest


def _needed(chord: Chord, voices: tuple[int, ...]) -> set[int]:
    """Under a player's bass, the other voices start with the third."""
    ranked = [*chord.by_importance, *(tone for tone in range(12) if chord.has(tone))]
    ranked = list(dict.fromkeys(ranked))
    return set((ranked if BASS in voices else ranked[1:] + ranked[:1])[: len(voices)])


@lru_cache(512)
def _layouts(chord: Chord, voices: tuple[int, ...], ranges: Ranges) -> list[tuple[float, Pitches]]:
    """The ways to lay a chord out, each with what it costs in itself."""
    needed = _needed(chord, voices)
    thirds = {(chord.root + 3) % 12, (chord.root + 4) % 12}
    options = [pitches_in(1 << chord.bass if voice == BASS else chord.mask, *ranges[voice]) for voice in voices]
    centres = [sum(ranges[voice]) / 2 - 2 * (voice == BASS) for voice in voices]
    lacking: dict[int, list[Pitches]] = {}
    for pitches in product(*options):
        lacking.setdefault(len(needed - {pitch % 12 for pitch in pitches}), []).append(pitches)
    found = []
    for pitches in lacking[min(lacking)]:
        cost = _DOUBLED_THIRD * (sum(pitch % 12 in thirds for pitch in pitches) > 1)
        cost += _OFF_CENTRE * sum((pitch - centre) ** 2 for pitch, centre in zip(pitches, centres))
        for voice, (upper, lower) in zip(voices[1:], pairwise(pitches)):
            apart = upper - lower
            cost += _TANGLE * (apart <= 0) + _RUB * (apart == 1) + _MUD * (apart <= 4 and upper < _CLEAR)
            cost += _GAP * max(apart - _WIDEST - 10 * (voice == BASS), 0)
        found.append((cost, pitches))
    found.sort()
    return [layout for layout in found[:_KEPT] if layout[0] < found[0][0] + _TANGLE]


@lru_cache(1024)
def voicings(
    chord: Chord, voices: tuple[int, ...], ranges: Ranges, before: Pitches | None, ceiling: int
) -> list[tuple[float, Pitches]]:
    """Each layout with its whole cost, coming from `before` and keeping under `ceiling`."""
    weights = [_BASS_MOTION if voice == BASS else 1.0 for voice in voices]
    perfect = [
        (a, b) for a, b in combinations(range(len(voices)), 2) if before and (before[a] - before[b]) % 12 in (0, 7)
    ]
    found = []
    for cost, pitches in _layouts(chord, voices, ranges):
        cost += _OVER_MELODY * max(pitches[0] - ceiling + 1, 0)
        if before:
            moves = [now - then for now, then in zip(pitches, before)]
            cost += sum(weight * abs(move) for weight, move in zip(weights, moves))
            cost += _PARALLEL * sum(moves[a] == moves[b] != 0 for a, b in perfect)
        found.append((cost, pitches))
    return found
