"""The pitch and level of sound, every 8 ms, from its past alone.

The pitch is the best peak of an autocorrelation, made from a spectrum in which what has just risen counts most. A
new note therefore stands out at once from the last one's reverberation.
"""

import math
from collections.abc import Collection
from importlib import import_module
from typing import Any

import numpy as np

HOP = 0.008  # seconds
LOWEST = 35  # MIDI pitches, from under a bass's range to a flute's top
HIGHEST = 98
SILENCE = -100.0  # dB
_RISE = 0.04  # seconds of the window. It falls sooner, so as to be mostly about the newest sound
_FALL = 0.008
_SPAN = 0.064  # seconds of a transform, at the least: the window and the longest period
_TOP = 5000  # Hz
_RUMBLE = 55.0  # Hz, under which the spectrum fades
_MELLOW = 3000.0  # and over which it does
_HISS = 2000.0
_HUM = 450.0
_LAGS = 2048
_AGO = 3  # hops to the spectrum that a rise is measured from
_OLD = 0.9  # the share of that which is taken away
_KEPT = 0.7  # and the share of the spectrum that stays regardless
_POWER = 1.4
_OCTAVE_COST = 0.06  # since a sound also repeats at twice its period
_LEAST_OVERLAP = 0.4  # of the window with itself, under which no more is made up for
_SHUNNING = 0.25  # of a peak, for each other note that shares it
_MOST_SHUNNED = 0.73
_LEVEL_SPAN = 0.03  # seconds
_NOTHING = 1e-30


# A frame's columns. The level is in dBFS, and the clarity is near 1 for a clear pitch. Then come the shares of the
# spectrum that are new, that are over `_HISS`, and that are under `_HUM`.
LEVEL, PITCH, CLARITY, NOVELTY, HIGH, LOW = range(6)
COLUMNS = 6


def _window(rate: float) -> np.ndarray:
    rise = round(_RISE * rate)
    fall = round(_FALL * rate)
    return np.concatenate([np.hanning(2 * rise)[:rise], np.hanning(2 * fall)[fall:]])


class Analyser:
    def __init__(self, rate: float) -> None:
        # Its transforms keep their tables between calls, as numpy's do not. The server itself never loads it.
        self._fft: Any = import_module("scipy.fft")
        self._hop = round(HOP * rate)
        self.hop = self._hop / rate  # seconds
        window = _window(rate)
        self._window = (window / window.sum()).astype(np.float32)
        self._size = self._fft.next_fast_len(round(_SPAN * rate), real=True)
        hertz = np.fft.rfftfreq(self._size, 1 / rate)
        hertz = hertz[hertz < _TOP]
        tilt = hertz**4 / (hertz**4 + _RUMBLE**4) / np.hypot(1, hertz / _MELLOW)
        self._tilt = tilt.astype(np.float32)
        self._bands = np.array([hertz >= 0, hertz > _HISS, hertz < _HUM], np.float32).T
        self._lag = self._size / rate / _LAGS  # seconds
        self._first, self._last = (int(2 ** ((69 - pitch) / 12) / 440 / self._lag) for pitch in (HIGHEST, LOWEST))
        lags = np.arange(self._first - 1, self._last + 2)
        overlap = np.fft.irfft(np.abs(np.fft.rfft(window, self._size)[: len(hertz)]) ** _POWER, _LAGS)
        self._amends = (1 / np.maximum(overlap[lags] / overlap[0], _LEAST_OVERLAP)).astype(np.float32)
        self._periods = lags[1:-1] * self._lag
        self.shun(())
        short = np.hanning(round(_LEVEL_SPAN * rate))
        self._short = (short / short.sum()).astype(np.float32)
        self._samples = np.zeros(len(window) - self._hop, np.float32)
        self._spectra = np.zeros((_AGO, len(hertz)), np.float32)

    def shun(self, pitches: Collection[int]) -> None:
        """Other notes are sounding. With the player's they repeat at some longer period, which is nobody's pitch."""
        shunned = np.zeros(len(self._periods))
        for pitch in pitches:
            cycles = self._periods * 440 * 2 ** ((pitch - 69) / 12)
            shunned += np.maximum(np.cos(2 * np.pi * cycles), 0) * (cycles > 0.75)
        favour = 1 - _OCTAVE_COST * np.log2(self._periods / self._periods[0])
        self._favour = (favour * np.maximum(1 - _SHUNNING * shunned, _MOST_SHUNNED)).astype(np.float32)

    def frames(self, samples: np.ndarray) -> np.ndarray:
        """A row for each hop that these samples complete."""
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        count = (len(self._samples) - len(self._window)) // self._hop + 1
        if count < 1:
            return np.zeros((0, COLUMNS), np.float32)
        windows = np.ndarray((count, len(self._window)), np.float32, self._samples, strides=(4 * self._hop, 4))
        self._samples = self._samples[count * self._hop :]
        now = np.abs(self._fft.rfft(windows * self._window, self._size)[:, : len(self._tilt)]) * self._tilt
        spectra = np.concatenate([self._spectra, now])
        self._spectra = spectra[count:]
        risen = np.maximum(now - _OLD * spectra[:count], 0)
        alike = self._fft.irfft((risen + _KEPT * now) ** _POWER, _LAGS)
        near = alike[:, self._first - 1 : self._last + 2] * self._amends
        middle = near[:, 1:-1]
        is_peak = middle > np.maximum(near[:, :-2], near[:, 2:])
        best = (np.minimum(middle, alike[:, :1]) * self._favour * is_peak).argmax(axis=1)  # none can be over perfect
        recent = windows[:, -len(self._short) :]
        sums = (
            recent @ self._short,
            recent**2 @ self._short,
            risen @ self._bands[:, 0],
            now @ self._bands,
            alike[:, 0],
        )
        return np.array(list(map(self._frame, near, best.tolist(), *(each.tolist() for each in sums))), np.float32)

    def _frame(
        self, near: np.ndarray, best: int, mean: float, square: float, risen: float, bands: list[float], whole: float
    ) -> tuple[float, ...]:
        """In plain floats, since live there is only one frame, and numpy is slow to start."""
        before, peak, after = near[best : best + 3].tolist()
        between = (after - before) / max(4 * peak - 2 * (before + after), 2 * abs(after - before), _NOTHING)
        pitch = 69 - 12 * math.log2(440 * (self._first + best + between) * self._lag)
        level = max(10 * math.log10(max(square - mean**2, _NOTHING)), SILENCE)
        total, high, low = bands
        total += _NOTHING
        return level, pitch, peak / (whole + _NOTHING), risen / total, high / total, low / total
