"""Sound from partials, and the rooms that it is heard in."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

RATE = 16000
CONTROL = 1000  # values a second, of pitch and loudness
_TOP = 4000  # Hz


class Heard(NamedTuple):
    onset: float
    pitch: float
    end: float


class Recording(NamedTuple):
    samples: np.ndarray
    notes: list[Heard]


def hertz(pitch: np.ndarray | float) -> np.ndarray:
    return 440 * np.exp2((pitch - 69) / 12)


def loudness(samples: np.ndarray) -> float:
    """The root mean square of the louder half of its tenths of a second."""
    powers = np.mean(samples[: len(samples) // 1600 * 1600].reshape(-1, 1600) ** 2, axis=1)
    return float(np.sqrt(powers[powers >= np.median(powers)].mean()))


def smoothed(values: np.ndarray, seconds: float) -> np.ndarray:
    window = np.hanning(int(seconds * CONTROL) | 3)
    return np.convolve(np.pad(values, len(window) // 2, "edge"), window / window.sum(), "valid")


def wander(rng: np.random.Generator, size: int, seconds: float) -> np.ndarray:
    """With a spread of 1."""
    window = np.hanning(int(seconds * CONTROL) | 3)
    return np.convolve(rng.normal(size=size + len(window) - 1), window / np.linalg.norm(window), "valid")


def partials(pitch: np.ndarray, weights: Callable[[np.ndarray], np.ndarray], rate: int = RATE) -> np.ndarray:
    """`pitch` is at the control rate. `weights` gives (partials, values) for a column of the partials' numbers."""
    index = np.arange(len(pitch) * rate // CONTROL) * CONTROL // rate
    fundamental = hertz(pitch)
    phase = (2 * np.pi * (np.cumsum(fundamental[index]) / rate % 1)).astype(np.float32)
    numbers = np.arange(1, max(int(_TOP / np.percentile(fundamental, 20)), 2) + 1)[:, None]
    rows = (weights(numbers) * (numbers * fundamental < 0.45 * rate)).astype(np.float32)
    sound = np.zeros(len(index), np.float32)
    for number, row in enumerate(rows, 1):
        sound += row[index] * np.sin(number * phase + number**2)
    return sound


def tones(
    notes: Sequence[Heard], rate: int = RATE, level: float = 0.1, tilt: float = 1.5, decay: float = np.inf
) -> np.ndarray:
    """Plain notes, which may overlap. At a `tilt` of 3 they are like a flute's, and with a `decay` like a piano's."""
    sound = np.zeros(int((max(note.end for note in notes) + 1) * rate), np.float32)
    for onset, pitch, end in notes:
        times = np.arange(int((end - onset + 0.03) * CONTROL)) / CONTROL
        shape = np.interp(times, [0, 0.015, max(end - onset, 0.016), end - onset + 0.03], [0, 1, 1, 0])
        shape *= level * np.exp(-times / decay)
        tone = partials(np.full(len(times), pitch), lambda numbers, shape=shape: shape / numbers**tilt, rate)
        sound[int(onset * rate) :][: len(tone)] += tone
    return sound


def noise(size: int, rng: np.random.Generator, slope: float = 0.5) -> np.ndarray:
    """With a root mean square of 1. Its spectrum falls as the frequency to the power of `slope`, so this is pink."""
    whole = 1 << size.bit_length()
    spectrum = np.fft.rfft(rng.normal(size=whole)) / np.maximum(np.fft.rfftfreq(whole, 1 / RATE), 40) ** slope
    sound = np.fft.irfft(spectrum)[:size]
    return sound / sound.std()


def reverberant(samples: np.ndarray, rng: np.random.Generator, direct: float = 6, decay: float = 0.5) -> np.ndarray:
    """The `direct` sound is so many decibels above the room's, which takes `decay` seconds to fall by 60."""
    times = np.arange(int(decay * RATE)) / RATE
    response = rng.normal(size=len(times)) * 10 ** (-3 * times / decay) * (times > 0.005)
    response *= 10 ** (-direct / 20) / np.linalg.norm(response)
    response[0] = 1
    size = 1 << (len(samples) + len(times)).bit_length()
    return np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))[: len(samples)]


def in_a_room(
    samples: np.ndarray, rng: np.random.Generator, above_noise: float = 30, direct: float = 6, decay: float = 0.5
) -> np.ndarray:
    wet = reverberant(samples, rng, direct, decay)
    return (wet + noise(len(wet), rng) * loudness(wet) * 10 ** (-above_noise / 20)).astype(np.float32)
