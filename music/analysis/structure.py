"""Finding the bar lines, the phrases and the chords of a whole piece."""

from collections.abc import Sequence

import numpy as np

from ..grid import Grid, step_of
from ..score import Note, Score
from ..theory.chords import IS_CHORD, Chord, masks_of
from ..theory.metre import STEPS, Metre

COMMON_METRES = (Metre(4, 4), Metre(3, 4), Metre(6, 8))
_PHRASE_NOTES = 96  # at most
_BEFORE = np.arange(_PHRASE_NOTES)
_BLOCK = 4096  # notes whose phrases are weighed at once


def find_metre(notes: Sequence[Note], stated: Metre | None = None) -> tuple[Metre, float]:
    """The metre, and how far into a bar time 0 falls.

    Long, loud and thick chords mark strong beats.
    """
    steps = np.array([step_of(n.start) for n in notes])
    onsets, index = np.unique(steps, return_inverse=True)
    stress = np.bincount(index, [min(n.duration, 2) * n.velocity for n in notes]) ** 0.5
    stress *= np.minimum(np.diff(onsets, append=onsets[-1] + 8), 8) ** 0.5
    stress /= stress.mean()
    stress[-1] += 2

    def fit(metre: Metre, shift: int) -> float:
        weight = np.array([metre.weight(place) for place in range(metre.bar)], float)
        at = weight[(onsets + shift) % metre.bar]
        on_beat = np.minimum(at, 2).mean() - np.minimum(weight, 2).mean()
        by_place = np.where(weight >= 2, weight - weight[weight >= 2].mean(), 0)
        strong = by_place[(onsets + shift) % metre.bar]
        # The file's own bar lines stand unless others are clearly better.
        habit = (0.05 + 1.5 / len(onsets)) * (shift == 0) * (1.0 if stated else 0.4)
        return float(on_beat + np.mean(stress * strong) + habit + 0.04 * (metre == Metre()))

    candidates = [stated] if stated else COMMON_METRES
    choices = [(m, shift) for m in candidates for shift in range(0, m.bar, 2)]
    metre, shift = max(choices, key=lambda choice: fit(*choice))
    return metre, shift / STEPS


def find_phrases(score: Score, marked: Sequence[float] = ()) -> tuple[float, ...]:
    """Phrase ends: after long notes and before rests, about every two or four bars.

    `marked` ones stand.
    """
    line = score.melody
    gaps = np.diff([n.start for n in line], append=line[-1].end)
    usual = float(np.median(gaps))
    bar = score.metre.crotchets
    # Quick notes make short bars of long ones: a phrase has about eight to twelve notes at least.
    span = bar * (2 if bar >= 4 or usual * 8 <= bar * 1.4 else 4)
    starts = np.array([note.start for note in line])
    ends = [*starts[1:].tolist(), score.end]
    closing = _closing(score, np.array(ends), gaps / usual, usual, marked).tolist()
    # Of the music before each note, after some padding.
    best = np.full(_PHRASE_NOTES + len(line), -np.inf)
    best[_PHRASE_NOTES - 1] = 0
    back = [0]
    for first in range(0, len(line), _BLOCK):
        last = np.arange(first, min(first + _BLOCK, len(line)))
        openings = starts[np.maximum(last[:, None] - _BEFORE, 0)]
        lengths = np.array(ends[first : first + _BLOCK])[:, None] - openings
        for i, shapes in zip(last.tolist(), _shapes(lengths, bar, span)):
            options = best[i : i + _PHRASE_NOTES][::-1] + shapes
            reach = int(options.argmax())
            best[i + _PHRASE_NOTES] = options[reach] + closing[i]
            back.append(i - reach)
    found = []
    i = len(line)
    while i:
        found.append(ends[i - 1])
        i = back[i]
    return tuple(reversed(found))


def _closing(
    score: Score,
    ends: np.ndarray,
    lengths: np.ndarray,
    usual: float,
    marked: Sequence[float],
) -> np.ndarray:
    """How much each note of the melody sounds like the last of a phrase.

    `lengths` are shares of the `usual`.
    """
    pitches, starts, durations = np.array([note[:3] for note in score.melody]).T
    before_rest = ends - (starts + durations) >= usual / 2
    close = 1.5 * np.log2(np.clip(lengths, 0.5, 4)) + 1.5 * before_rest
    close += 0.4 * np.isin((pitches - score.key.tonic) % 12, (0, 7)) - 1.3
    close -= 3 * ((starts * STEPS + 0.5).astype(int) % score.metre.beat != 0)
    marks_by_end = np.searchsorted(marked, ends + 1e-3, "right")
    return close + 100 * (marks_by_end > np.searchsorted(marked, starts, "right"))


def _shapes(lengths: np.ndarray, bar: float, span: float) -> np.ndarray:
    """How likely a phrase is to have each length: whole bars, and about one `span`."""
    whole_bars = np.abs(lengths / bar - np.round(lengths / bar)) < 1e-3
    whole_spans = np.abs(lengths / span - np.round(lengths / span)) < 1e-3
    return 1.0 * whole_bars + 0.6 * whole_spans - 1.6 * np.log2(lengths / (span * 1.15)) ** 2


def find_chords(score: Score) -> tuple[tuple[float, Chord], ...]:
    """Symbols for what the voices play: the first chord on each beat, where it is a new one."""
    grid = Grid.of(score, legato=1)
    is_chord = IS_CHORD[masks_of(grid.pitch)].tolist()
    beats = grid.beats.tolist()
    found: list[tuple[float, Chord]] = []
    for beat, following in zip(beats, [*beats[1:], len(grid)]):
        step = next((step for step in range(beat, following) if is_chord[step]), None)
        if step is None:
            continue
        chord = Chord.of(grid.pitch[step])
        before = found[-1][1] if found else None
        # Under a held note of the tune, a new bass alone is not worth a symbol.
        turned = before and (before.root, before.quality) == (chord.root, chord.quality)
        if not turned or (before and before.bass != chord.bass and grid.onset[beat, 0]):
            symbol = Chord.on(chord.root, chord.quality or "", chord.bass)
            found.append(((grid.first + beat) / STEPS, symbol))
    return tuple(found)
