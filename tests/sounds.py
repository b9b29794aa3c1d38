"""Made-up sound: a singer, a flute, a band from a loudspeaker, a room; and how to score a transcription."""

from typing import NamedTuple

import numpy as np

RATE = 16000
_FORMANTS = np.array([(730, 1090, 2440), (530, 1840, 2480), (300, 2200, 2900), (500, 850, 2400), (330, 870, 2240)])
_HUM = np.array([250, 1100, 2300])  # the formants of m or n
_CONTROL = 500  # values a second, of pitch and loudness


class Heard(NamedTuple):
    onset: float
    pitch: float
    end: float


class Recording(NamedTuple):
    samples: np.ndarray
    notes: list


def hertz(pitch):
    return 440 * 2 ** ((pitch - 69) / 12)


def loudness(samples):
    """The root mean square of the louder half of its tenths of a second."""
    powers = np.mean(samples[: len(samples) // 1600 * 1600].reshape(-1, 1600) ** 2, axis=1)
    return float(np.sqrt(powers[powers >= np.median(powers)].mean()))


def _smoothed(values, seconds):
    window = np.hanning(int(seconds * _CONTROL) + 3)
    return np.convolve(np.pad(values, len(window), "edge"), window / window.sum(), "same")[len(window) : -len(window)]


def _wander(rng, size, seconds):
    noise = _smoothed(rng.normal(size=size), seconds)
    return noise / noise.std()


def _partials(pitch, weight, rate=RATE):
    """`pitch` is at the control rate, as is what `weight` gives for a partial's number and frequencies."""
    at = np.arange(len(pitch) * rate // _CONTROL) * _CONTROL / rate
    fundamental = hertz(pitch)
    phase = 2 * np.pi * np.cumsum(np.interp(at, np.arange(len(pitch)), fundamental)) / rate
    sound = np.zeros(len(at))
    for number in range(1, max(int(4000 / fundamental.min()), 2) + 1):
        weights = weight(number, number * fundamental) * (number * fundamental < 0.45 * rate)
        sound += np.interp(at, np.arange(len(pitch)), weights) * np.sin(number * phase)
    return sound


def tones(notes, rate=RATE, level=0.1, brightness=1.5, decay=np.inf):
    """Plain notes, which may overlap. At a `brightness` of 3 they are like a flute's."""
    sound = np.zeros(int((max(note.end for note in notes) + 1) * rate))
    for onset, pitch, end in notes:
        times = np.arange(int((end - onset + 0.03) * _CONTROL)) / _CONTROL
        shape = np.interp(times, [0, 0.015, max(end - onset, 0.016), end - onset + 0.03], [0, 1, 1, 0])
        shape *= level * np.exp(-times / decay)
        tone = _partials(np.full(len(times), pitch), lambda n, _, shape=shape: shape / n**brightness, rate)
        sound[int(onset * rate) :][: len(tone)] += tone
    return sound


def sung(notes, rng, vibrato=0.5, scoops=0.3, flat=0.0, drift=0.0, slips=0.15, slurs=0.3):
    """An amateur's singing of words. Depths are in semitones, and `scoops` and `slurs` are shares of the notes."""
    times = np.arange(int((notes[-1].end + 1) * _CONTROL)) / _CONTROL
    pitch = np.zeros(len(times))
    gain = np.zeros(len(times))
    hiss = np.zeros(len(times))
    depth = np.zeros(len(times))
    formants = np.tile(_FORMANTS[0], (len(times), 1)).astype(float)
    intended = []
    for note, before in zip(notes, [None, *notes]):
        since = times - note.onset
        aim = note.pitch - flat + drift * note.onset / times[-1] + rng.normal(0, slips)
        is_joined = before is not None and note.onset - before.end < 0.06
        is_slurred = is_joined and before.pitch != note.pitch and rng.random() < slurs
        pitch[since >= (0 if is_joined else -0.1) if before else slice(None)] = aim
        sounding = (since >= (-0.06 if is_joined else 0)) & (times < note.end)
        gain[sounding] = 10 ** (rng.normal(0, 2) / 20) * (1 - 0.3 * np.clip(since[sounding], 0, 1))
        depth[since >= 0] = vibrato * np.clip(since[since >= 0] / 0.3 - 0.5, 0, 1)
        intended.append(note._replace(pitch=aim))
        if is_slurred:
            continue
        formants[since >= 0] = rng.permutation(_FORMANTS)[0]
        if rng.random() < scoops:
            pitch[since >= 0] -= rng.uniform(0.7, 2.5) * np.exp(-since[since >= 0] / rng.uniform(0.03, 0.07))
        consonant = (since < 0) & (since > -rng.uniform(0.05, 0.1))
        if rng.random() < 0.5:
            gain[consonant] = 0
            hiss[consonant] = rng.uniform(0, 0.3)
        elif is_joined:
            gain[consonant] *= rng.uniform(0.2, 0.5)
            formants[consonant] = _HUM
        else:
            hiss[(since > -0.35) & (since < -0.1) & (gain == 0)] = 0.05  # a breath
    pitch = _smoothed(pitch, 0.09) + depth * np.sin(2 * np.pi * rng.uniform(5, 6.5) * times)
    pitch += 0.1 * _wander(rng, len(times), 0.3) + 0.05 * _wander(rng, len(times), 0.03)
    formants = np.array([_smoothed(each, 0.05) for each in formants.T])
    gain = _smoothed(gain, 0.04) * (1 + 0.06 * _wander(rng, len(times), 0.1))

    def weight(number, frequencies):
        peaks = 1 / np.hypot(1 - (frequencies / formants) ** 2, frequencies * 130 / formants**2)
        return peaks.prod(axis=0) / number

    total = np.sqrt(sum(weight(n, n * hertz(pitch)) ** 2 for n in range(1, 30)))
    voice = _partials(pitch, lambda n, frequencies: gain * weight(n, frequencies) / total)
    breath = np.repeat(_smoothed(hiss, 0.02) + 0.02 * gain, RATE // _CONTROL) * np.diff(rng.normal(size=len(voice) + 1))
    return Recording(0.1 * (voice + breath), intended)


def noise(size, rng):
    """Pink, with a root mean square of 1."""
    spectrum = np.fft.rfft(rng.normal(size=size))
    pink = np.fft.irfft(spectrum / np.sqrt(np.maximum(np.fft.rfftfreq(size, 1 / RATE), 40)), size)
    return pink / pink.std()


def reverberant(samples, rng, direct=6, decay=0.5):
    """The `direct` sound is so many decibels above the room's, which takes `decay` seconds to fall by 60."""
    times = np.arange(int(decay * RATE)) / RATE
    response = rng.normal(size=len(times)) * 10 ** (-3 * times / decay) * (times > 0.005)
    response *= 10 ** (-direct / 20) / np.linalg.norm(response)
    response[0] = 1
    size = 1 << (len(samples) + len(times)).bit_length()
    return np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))[: len(samples)]


def in_a_room(samples, rng, above_noise=30, **room):
    wet = reverberant(samples, rng, **room)
    return (wet + noise(len(wet), rng) * loudness(wet) * 10 ** (-above_noise / 20)).astype(np.float32)


def matches(truth, found):
    """Pairs of indices, each used once, of notes within 80 ms and 75 cents."""
    pairs = {}
    for n, note in enumerate(truth):
        near = (m for m, each in enumerate(found) if abs(each.onset - note.onset) <= 0.08 and m not in pairs)
        if (m := next((m for m in near if abs(found[m].pitch - note.pitch) <= 0.75), None)) is not None:
            pairs[m] = n
    return [(n, m) for m, n in pairs.items()]


def f_measure(truth, found):
    return 2 * len(matches(truth, found)) / (len(truth) + len(found))
