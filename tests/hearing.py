"""Finding pitches in recorded audio."""

import numpy as np


def prominence(samples, rate, pitch):
    """How far the strongest moment of a pitch stands above the semitones on either side."""
    size = rate // 3
    frames = np.lib.stride_tricks.sliding_window_view(np.asarray(samples, float), size)[:: size // 4] * np.hanning(size)
    hertz = 440 * 2 ** ((pitch + np.array([-1, 0, 1]) - 69) / 12)
    below, level, above = np.abs(frames @ np.exp(-2j * np.pi * np.outer(np.arange(size), hertz) / rate)).T * 4 / size
    return float((level / (np.maximum(below, above) + 0.001)).max())


def hears(samples, rate, pitch):
    return prominence(samples, rate, pitch) > 4
