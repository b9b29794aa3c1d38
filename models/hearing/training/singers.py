"""Made-up singers of words, with the scoops, falls, vibrato and slips of real ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .sound import CONTROL, RATE, Heard, Recording, hertz, noise, partials, smoothed, wander

# Formants, in Hz.
_VOWELS = np.array([(730, 1090, 2440), (530, 1840, 2480), (300, 2200, 2900), (500, 850, 2400), (330, 870, 2240)])
_NASAL = np.array([230, 1100, 2300])
_JOINED = 0.07  # seconds between notes that are sung in one breath


class Manner(NamedTuple):
    """Depths are in semitones, and habits are shares of the notes."""

    vibrato: float = 0.4
    wander: float = 0.12
    flat: float = 0.0
    drift: float = 0.0  # by the end
    slips: float = 0.12
    scoops: float = 0.3
    falls: float = 0.3
    slurs: float = 0.3
    glide: float = 0.1  # seconds

    @classmethod
    def random(cls, rng: np.random.Generator) -> Manner:
        vibrato = rng.uniform(0.2, 1.1) if rng.random() < 0.5 else rng.uniform(0, 0.2)
        scoops, falls, slurs = rng.uniform(0, [0.7, 0.7, 0.45]).tolist()
        if rng.random() < 0.1:  # with no words
            slurs = 0.9
        flat, drift = rng.uniform(-0.4, 0.4, 2).tolist()
        return cls(vibrato, rng.uniform(0.04, 0.35), flat, drift, 0.15, scoops, falls, slurs, rng.uniform(0.05, 0.2))


class _Singer:
    def __init__(self, seconds: float, manner: Manner, rng: np.random.Generator) -> None:
        self._manner = manner
        self._rng = rng
        self._times = np.arange(int(seconds * CONTROL)) / CONTROL
        self._aim, self._bend, self._depth, self._gain, self._hiss = np.zeros((5, len(self._times)))
        self._formants = np.zeros((len(self._times), 3)) + _VOWELS[0]

    def _span(self, start: float, end: float) -> tuple[slice, np.ndarray]:
        """And the seconds since its start."""
        span = slice(max(int(start * CONTROL), 0), max(int(end * CONTROL), 0))
        return span, self._times[span] - start

    def _vowel(self) -> np.ndarray:
        return _VOWELS[self._rng.integers(len(_VOWELS))] * self._rng.uniform(0.9, 1.2)

    def sing(self, note: Heard, before: Heard | None) -> None:
        rng = self._rng
        manner = self._manner
        is_joined = before is not None and note.onset - before.end < _JOINED
        self._aim[int((note.onset - 0.1 * (not is_joined)) * CONTROL) if before else 0 :] = note.pitch
        span, since = self._span(note.onset, note.end)
        through = since / (note.end - note.onset)
        self._gain[self._span(note.onset - _JOINED * is_joined, note.end)[0]] = 10 ** (rng.normal(0, 2.5) / 20)
        self._gain[span] *= 10 ** (through * rng.normal(-2, 3) / 20)
        self._depth[span] = manner.vibrato * rng.uniform(0.5, 1.2) * np.clip(since / rng.uniform(0.05, 0.5), 0, 1)
        self._bend[span] = (through - 0.5) * rng.normal(0, 2 * manner.wander)
        if before and is_joined and abs(before.pitch - note.pitch) > 0.6 and rng.random() < manner.slurs:
            overshoot = np.clip((note.pitch - before.pitch) * rng.uniform(-0.15, 0.25), -1, 1)
            self._bend[span] += overshoot * np.exp(-(((since - 0.08) / 0.07) ** 2))
            return
        self._formants[span.start :] = self._vowel()
        if rng.random() < 0.3:  # a diphthong, or a last m or n
            later = self._span(note.end - rng.uniform(0.1, 0.4) * (note.end - note.onset), note.end)[0]
            self._formants[later] = _NASAL if rng.random() < 0.5 else self._vowel()
            self._gain[later] *= rng.uniform(0.5, 1)
        if rng.random() < manner.scoops + 0.2 * (not is_joined):
            depth = min(rng.exponential(1.5) + 0.4, 7) * (-0.5 if rng.random() < 0.25 else 1)
            length = min(rng.uniform(0.05, 0.32), 0.6 * (note.end - note.onset))
            self._bend[span] -= depth * np.maximum(1 - since / length, 0) ** rng.uniform(1.2, 3)
        if before and rng.random() < manner.falls:
            self._fall(before, min(before.end, note.onset - 0.03))
        room = 0.45 * (note.onset - before.onset) if before else 0.1
        self._consonant(note, min(rng.uniform(0.04, 0.13), room), is_joined)

    def _fall(self, note: Heard, end: float) -> None:
        length = min(self._rng.uniform(0.05, 0.16), 0.35 * (note.end - note.onset))
        span, since = self._span(end - length, end + 0.03)
        self._bend[span] -= self._rng.uniform(-0.7, 3.5) * (since / length).clip(0, 1) ** 2
        self._gain[span] *= 1 - self._rng.uniform(0.2, 0.8) * (since / length).clip(0, 1)

    def _consonant(self, note: Heard, length: float, is_joined: bool) -> None:
        rng = self._rng
        luck = rng.random()
        if luck < 0.45:  # such as s or t
            span = self._span(note.onset - length, note.onset)[0]
            self._gain[span] = 0
            self._hiss[self._span(note.onset - length * rng.random(), note.onset)[0]] = rng.uniform(0, 0.6) ** 2
        elif luck < 0.85:  # such as m, b or z, which starts the note a little before its vowel
            span = self._span(note.onset - 0.7 * length, note.onset + 0.3 * length)[0]
            self._gain[span] = self._gain[span.stop] * rng.uniform(0.12, 0.65) * (is_joined or rng.random() < 0.5)
            self._formants[span] = _NASAL
            self._bend[span] -= rng.uniform(0, 1.5) * (rng.random() < 0.6)
            self._hiss[span] = rng.uniform(0, 0.1) * (rng.random() < 0.3)
        elif is_joined:  # such as w or y
            span = self._span(note.onset - length, note.onset + 0.01)[0]
            self._gain[span] *= rng.uniform(0.35, 0.8)
            self._formants[span] = _VOWELS[rng.choice([2, 4])]
        if not is_joined:
            breath = self._span(note.onset - 0.4, note.onset - 0.12)[0]
            self._hiss[breath] += rng.uniform(0, 0.1) * (self._gain[breath] == 0)

    def sound(self) -> np.ndarray:
        rng = self._rng
        size = len(self._times)
        swing = np.sin(2 * np.pi * np.cumsum(rng.uniform(4.5, 6.8) + 0.4 * wander(rng, size, 0.6)) / CONTROL)
        vibrato = smoothed(self._depth, 0.1) * swing
        pitch = smoothed(self._aim, self._manner.glide) + smoothed(self._bend, 0.04) + vibrato
        pitch += self._manner.wander * wander(rng, size, rng.uniform(0.12, 0.4))
        pitch += rng.uniform(0.02, 0.15) * wander(rng, size, 0.015)
        gain = smoothed(self._gain, rng.uniform(0.02, 0.07)) * 10 ** (vibrato * rng.uniform(-2, 2) / 20)
        gain *= 10 ** ((rng.uniform(0.3, 1.5) * wander(rng, size, 0.2) + 0.5 * wander(rng, size, 0.015)) / 20)
        formants = [smoothed(each, 0.06) * (1 + 0.03 * wander(rng, size, 0.2)) for each in self._formants.T]
        width = rng.uniform(90, 220)
        tilt = rng.uniform(0.5, 1.6)

        def weights(numbers: np.ndarray) -> np.ndarray:
            frequencies = (numbers * hertz(pitch)).astype(np.float32)
            rows = np.ones_like(frequencies) / numbers**tilt
            for formant in np.array(formants, np.float32):
                rows /= np.sqrt((1 - (frequencies / formant) ** 2) ** 2 + (frequencies * width / formant**2) ** 2)
            return gain * rows / np.linalg.norm(rows, axis=0)

        voice = partials(pitch, weights)
        breath = np.repeat(smoothed(self._hiss, 0.02) + rng.uniform(0.1, 0.45) ** 2 * gain, RATE // CONTROL)
        return 0.1 * (voice + breath * noise(len(voice), rng, rng.uniform(-0.7, 0.3)))


def sung(notes: Sequence[Heard], manner: Manner, rng: np.random.Generator) -> Recording:
    """With the pitches that the singer aimed at."""
    seconds = notes[-1].end + 1
    errors = (manner.drift * note.onset / seconds - manner.flat + rng.normal(0, manner.slips) for note in notes)
    aimed = [note._replace(pitch=note.pitch + error) for note, error in zip(notes, errors)]
    singer = _Singer(seconds, manner, rng)
    for note, before in zip(aimed, [None, *aimed]):
        singer.sing(note, before)
    return Recording(singer.sound(), aimed)
