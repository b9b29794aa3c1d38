"""Finding the key, the bar lines and the phrases of a whole piece."""

from collections.abc import Mapping, Sequence

import numpy as np

from .grid import step_of
from .key import KEYS, Key
from .metre import STEPS, Metre
from .score import Note, Score

# Roughly the share of its time that tonal music spends on each degree, in major and in minor.
_PROFILES = np.array(
    [[21, 0.3, 14, 0.3, 16, 9, 1.2, 20, 0.5, 9, 0.7, 8], [21, 0.4, 13, 14, 0.9, 11, 0.5, 20, 6, 2.2, 7, 4]]
)
KEY_FIT = np.array([np.roll(np.log(_PROFILES[int(k.minor)] / 100), k.tonic) for k in KEYS])
COMMON_METRES = (Metre(4, 4), Metre(3, 4), Metre(6, 8))


def find_key(voices: Mapping[str, Sequence[Note]], signature: Key | None = None) -> Key:
    """The key that fits the notes, and above all the last one. A signature only settles close calls."""
    lines = [line for line in voices.values() if line]
    time = np.zeros(12)
    for note in (n for line in lines for n in line):
        time[note.pitch % 12] += min(note.duration, 2)
    fit = 30 * KEY_FIT @ (time / time.sum())
    last = lines[-1][-1].pitch
    for i, key in enumerate(KEYS):
        fit[i] += {0: 4.0, 7: 1.0, 4 - key.minor: 1.0}.get((last - key.tonic) % 12, 0)
        fit[i] += (lines[-1][0].pitch - key.tonic) % 12 in (0, 4 - key.minor, 7)
        if signature:
            # Programs write C major when nobody chose a key.
            trust = 0.3 if signature == Key() else 1.0
            fit[i] += trust * (2 * (key.sharps == signature.sharps) + (key == signature))
    return KEYS[int(fit.argmax())]


def find_metre(notes: Sequence[Note], stated: Metre | None = None) -> tuple[Metre, float]:
    """The metre, and how far into a bar time 0 falls. Long, loud and thick chords mark strong beats."""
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
        strong = np.where(weight >= 2, weight - weight[weight >= 2].mean(), 0)[(onsets + shift) % metre.bar]
        # The file's own bar lines stand unless others are clearly better.
        habit = (0.05 + 1.5 / len(onsets)) * (shift == 0) * (1.0 if stated else 0.4)
        return float(on_beat + np.mean(stress * strong) + habit + 0.04 * (metre == Metre()))

    choices = [(m, shift) for m in ([stated] if stated else COMMON_METRES) for shift in range(0, m.bar, 2)]
    metre, shift = max(choices, key=lambda choice: fit(*choice))
    return metre, shift / STEPS


def find_phrases(score: Score, marked: Sequence[float] = ()) -> tuple[float, ...]:
    """Phrase ends: after long notes and before rests, about every two or four bars. `marked` ones stand."""
    line = score.melody
    gaps = np.diff([n.start for n in line], append=line[-1].end)
    usual = float(np.median(gaps))
    bar = score.metre.crotchets
    # Quick notes make short bars of long ones: a phrase has about eight to twelve notes at least.
    span = bar * (2 if bar >= 4 or usual * 8 <= bar * 1.4 else 4)
    ends = [*(n.start for n in line[1:]), score.end]
    best, back = [0.0], [0]
    for i, (note, end) in enumerate(zip(line, ends)):
        degree = (note.pitch - score.key.tonic) % 12
        close = 1.5 * np.log2(min(max(gaps[i] / usual, 0.5), 4)) + 1.5 * (end - note.end >= usual / 2)
        close += 0.4 * (degree in (0, 7)) - 1.3
        close -= 3 * (step_of(note.start) % score.metre.beat != 0)
        close += 100 * any(note.start < at <= end + 1e-3 for at in marked)
        options = []
        for j in range(i, max(i - 96, -1), -1):
            length = end - line[j].start
            whole_bars = abs(length / bar - round(length / bar)) < 1e-3
            shape = 1.0 * whole_bars + 0.6 * (abs(length / span - round(length / span)) < 1e-3)
            options.append((best[j] + shape - 1.6 * np.log2(length / (span * 1.15)) ** 2, j))
        value, start = max(options)
        best.append(value + close)
        back.append(start)
    found, i = [], len(line)
    while i:
        found.append(ends[i - 1])
        i = back[i]
    return tuple(reversed(found))
