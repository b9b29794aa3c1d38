"""Made-up instruments that are blown, bowed or plucked."""

from collections.abc import Sequence

import numpy as np

from .sound import CONTROL, RATE, Heard, Recording, hertz, noise, partials, smoothed, wander


def played(notes: Sequence[Heard], rng: np.random.Generator) -> Recording:
    size = int((notes[-1].end + 1) * CONTROL)
    pitch = np.full(size, float(notes[0].pitch))
    gain, depth, chiff = np.zeros((3, size))
    attack = np.exp(rng.uniform(np.log(0.004), np.log(0.05)))  # seconds
    decay = rng.uniform(0.3, 1.5) if rng.random() < 0.12 else np.inf
    slurs = rng.random() * (decay == np.inf)
    for note, before in zip(notes, [None, *notes]):
        span = slice(int(note.onset * CONTROL), int(note.end * CONTROL))
        since = np.arange(span.stop - span.start) / CONTROL
        pitch[span.start :] = note.pitch
        gain[span] = 10 ** ((rng.normal(0, 2) + since / since[-1] * rng.normal(0, 2)) / 20) * np.exp(-since / decay)
        depth[span] = np.minimum(since / 0.2, 1)
        if before is None or before.end < note.onset - 0.01 or before.pitch == note.pitch or rng.random() > slurs:
            gain[span] *= 1 - np.exp(-since / (attack * rng.uniform(0.6, 1.6)))
            gain[span.start - int(rng.uniform(0.015, 0.05) * CONTROL) : span.start] *= rng.uniform(0, 0.3)
            chiff[span] = np.exp(-since / 0.02)
            pitch[span] += rng.normal(0, 0.2) * np.exp(-since / 0.03)
    depth *= max(rng.uniform(-0.4, 0.5), 0)
    vibrato = depth * np.sin(2 * np.pi * rng.uniform(4.5, 7) * np.arange(size) / CONTROL)
    pitch = smoothed(pitch, rng.uniform(0.003, 0.04)) + vibrato + rng.uniform(0, 0.06) * wander(rng, size, 0.2)
    gain = smoothed(gain, 0.012) * 10 ** (rng.uniform(0, 1) * wander(rng, size, 0.15) / 20)
    body = 10 ** (rng.normal(0, rng.uniform(0, 6), 40) / 20)  # its resonances
    tilt = rng.uniform(0.4, 3)
    hollow = rng.uniform(0.05, 0.4) if rng.random() < 0.2 else 1  # as a clarinet's even partials are

    def weights(numbers: np.ndarray) -> np.ndarray:
        rows = np.interp(numbers * hertz(pitch), np.geomspace(60, 8000, len(body)), body) / numbers**tilt
        rows[1::2] *= hollow
        return gain * rows / np.linalg.norm(rows, axis=0)

    tone = partials(pitch, weights)
    breath = np.repeat(rng.uniform(0, 0.35) ** 2 * gain + rng.uniform(0, 0.5) ** 2 * chiff, RATE // CONTROL)
    return Recording(0.1 * (tone + breath * noise(len(tone), rng, 0.2)), list(notes))
