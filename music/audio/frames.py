"""The pitch and level of sound, every 8 ms, from its past alone.

The pitch is the best peak of an autocorrelation, made from a spectrum in which what has just risen counts most. A
new note therefore stands out at once from the last one's reverberation.
"""

from typing import NamedTuple

import numpy as np

HOP = 0.008  # seconds
LOWEST = 35  # MIDI pitches, from under a bass's range to a flute's top
HIGHEST = 98
SILENCE = -100.0  # dB
_RISE = 0.036  # seconds of the window. It falls sooner, so as to be mostly about the newest sound
_FALL = 0.008
_SPAN = 0.064  # seconds of a transform, at the least: the window and the longest period
_TOP = 5000  # Hz
_RUMBLE = 55.0  # Hz, under which the spectrum fades
_MELLOW = 3000.0  # and over which it does
_LAGS = 2048
_AGO = 3  # hops to the spectrum that a rise is measured from
_OLD = 0.9  # the share of that which is taken away
_KEPT = 0.7  # and the share of the spectrum that stays regardless
_POWER = 1.4
_OCTAVE_COST = 0.06  # since a sound also repeats at twice its period
_LEAST_OVERLAP = 0.55  # of the window with itself, under which no more is made up for
_LEVEL_SPAN = 0.03  # seconds


class Frame(NamedTuple):
    level: float  # dBFS
    pitch: float
    clarity: float  # near 1 for a clear pitch
    novelty: float  # the share of the spectrum that is new


def _window(rate: float) -> np.ndarray:
    rise = round(_RISE * rate)
    fall = round(_FALL * rate)
    return np.concatenate([np.hanning(2 * rise)[:rise], np.hanning(2 * fall)[fall:]])


class Analyser:
    def __init__(self, rate: float) -> None:
        self._hop = round(HOP * rate)
        self.hop = self._hop / rate  # seconds
        window = _window(rate)
        self._window = (window / window.sum()).astype(np.float32)
        self._size = 1 << int(np.ceil(np.log2(_SPAN * rate)))
        hertz = np.fft.rfftfreq(self._size, 1 / rate)
        hertz = hertz[hertz < _TOP]
        tilt = hertz**4 / (hertz**4 + _RUMBLE**4) / np.hypot(1, hertz / _MELLOW)
        self._tilt = tilt.astype(np.float32)
        self._lag = self._size / rate / _LAGS  # seconds
        self._first, self._last = (int(2 ** ((69 - pitch) / 12) / 440 / self._lag) for pitch in (HIGHEST, LOWEST))
        lags = np.arange(self._first - 1, self._last + 2)
        overlap = np.fft.irfft(np.abs(np.fft.rfft(window, self._size)[: len(hertz)]) ** _POWER, _LAGS)
        self._amends = (1 / np.maximum(overlap[lags] / overlap[0], _LEAST_OVERLAP)).astype(np.float32)
        self._favour = (1 - _OCTAVE_COST * np.log2(lags[1:-1] / lags[1])).astype(np.float32)
        short = np.hanning(round(_LEVEL_SPAN * rate))
        self._short = (short / short.sum()).astype(np.float32)
        self._samples = np.zeros(len(window) - self._hop, np.float32)
        self._spectra = np.zeros((_AGO, len(hertz)), np.float32)

    def frames(self, samples: np.ndarray) -> list[Frame]:
        """One for each hop that these samples complete."""
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        count = (len(self._samples) - len(self._window)) // self._hop + 1
        if count < 1:
            return []
        windows = np.ndarray((count, len(self._window)), np.float32, self._samples, strides=(4 * self._hop, 4))
        self._samples = self._samples[count * self._hop :]
        now = np.abs(np.fft.rfft(windows * self._window, self._size)[:, : len(self._tilt)]) * self._tilt
        spectra = np.concatenate([self._spectra, now])
        self._spectra = spectra[count:]
        risen = np.maximum(now - _OLD * spectra[:count], 0)
        novelty = risen.sum(axis=1) / (now.sum(axis=1) + 1e-12)
        pitches, clarities = self._pitches((risen + _KEPT * now) ** _POWER)
        return list(map(Frame, self._levels(windows), pitches, clarities, novelty.tolist()))

    def _levels(self, windows: np.ndarray) -> list[float]:
        recent = windows[:, -len(self._short) :]
        power = recent**2 @ self._short - (recent @ self._short) ** 2  # less any offset from zero
        return (10 * np.log10(np.maximum(power, 10 ** (SILENCE / 10)))).tolist()

    def _pitches(self, spectra: np.ndarray) -> tuple[list[float], list[float]]:
        alike = np.fft.irfft(spectra, _LAGS)
        near = alike[:, self._first - 1 : self._last + 2] * self._amends
        is_peak = (near[:, 1:-1] > near[:, :-2]) & (near[:, 1:-1] >= near[:, 2:])
        best = (near[:, 1:-1] * self._favour * is_peak).argmax(axis=1)
        before, peak, after = near[np.arange(len(best)), best + np.arange(3)[:, None]]
        between = (after - before) / np.maximum(4 * peak - 2 * (before + after), np.abs(after - before) * 2 + 1e-30)
        period = (self._first + best + between) * self._lag
        return (69 - 12 * np.log2(440 * period)).tolist(), (peak / (alike[:, 0] + 1e-30)).tolist()
