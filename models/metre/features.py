"""What the metre model is told of each note: its timing, its interval, what it repeats and how loud it is."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

HISTORY = 16  # notes before it that a note is compared with: two bars of a reel
_RECENT = 7  # gaps whose median stands for the running note value
# Logarithms: of seconds, and of the ratio of two gaps.
_GAPS = np.linspace(np.log(0.07), np.log(3.0), 24)
_RATIOS = np.linspace(-np.log(8), np.log(8), 19)
_SAME_GAP = 0.2  # the difference of logarithms at which two gaps are hardly alike
_OCTAVE = 12
_ACCENT = 15.0  # the difference in velocity that counts as 1
WIDTH = 1 + len(_GAPS) + 2 * len(_RATIOS) + (2 * _OCTAVE + 1) + _OCTAVE + 3 * (HISTORY - 1) + 2


def shared_between(values: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(..., centres): each value shared between the two nearest of some evenly spaced centres. NaN has no share."""
    at = (np.clip(values, centres[0], centres[-1]) - centres[0]) / (centres[1] - centres[0])
    distance = np.abs(at.astype(np.float32)[..., None] - np.arange(len(centres), dtype=np.float32))
    return np.fmax(1 - distance, 0)


def features(notes: np.ndarray) -> np.ndarray:
    """(..., notes, WIDTH), from (..., HISTORY + 1 + notes, 3): time, pitch and velocity, or NaN before the first."""
    gaps = np.log(np.maximum(np.diff(notes[..., 0]), 1e-3))
    intervals = np.diff(notes[..., 1])
    columns = (gaps, intervals, notes[..., 1:, 1], notes[..., 1:, 2])
    # Each is (..., notes, 1 + HISTORY): the note's own value, then those before it.
    gap, interval, pitch, velocity = (
        sliding_window_view(column.astype(np.float32), HISTORY + 1, axis=-1)[..., ::-1] for column in columns
    )
    parts = (
        np.isnan(gap[..., :1]),
        shared_between(gap[..., 0], _GAPS),
        shared_between(gap[..., 0] - gap[..., 1], _RATIOS),
        shared_between(gap[..., 0] - _median(gap[..., :_RECENT]), _RATIOS),
        np.clip(interval[..., :1], -_OCTAVE, _OCTAVE) == np.arange(-_OCTAVE, _OCTAVE + 1),
        _chroma(pitch),
        pitch[..., 2:] == pitch[..., :1],
        _moves_alike(interval[..., 2:], interval[..., :1]),
        np.fmax(1 - np.abs(gap[..., 2:] - gap[..., :1]) / (2 * _SAME_GAP), 0),
        _accents(velocity),
    )
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def _median(values: np.ndarray) -> np.ndarray:
    """The lower one, of those that are not NaN."""
    middle = np.maximum(np.isfinite(values).sum(axis=-1, keepdims=True) - 1, 0) // 2
    return np.take_along_axis(np.sort(values, axis=-1), middle, axis=-1)[..., 0]


def _chroma(pitch: np.ndarray) -> np.ndarray:
    """How much each pitch class above this note's has been played, which shows its degree of the scale."""
    above = np.nan_to_num((pitch[..., 1:] - pitch[..., :1]) % _OCTAVE, nan=_OCTAVE).astype(int)
    rows = np.arange(above.size // HISTORY).reshape(*above.shape[:-1], 1)
    counts = np.bincount((rows * (_OCTAVE + 1) + above).ravel(), minlength=rows.size * (_OCTAVE + 1))
    return np.sqrt(counts.reshape(*above.shape[:-1], -1)[..., :_OCTAVE] / HISTORY)


def _moves_alike(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """As in a sequence, where a major interval may answer a minor one."""
    return np.sign(one) * ((np.abs(one) + 1) // 2) == np.sign(other) * ((np.abs(other) + 1) // 2)


def _accents(velocity: np.ndarray) -> np.ndarray:
    against = np.stack([velocity[..., 1], _median(velocity[..., :_RECENT])], axis=-1)
    return np.nan_to_num(np.clip((velocity[..., :1] - against) / _ACCENT, -2, 2))
