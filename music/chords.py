"""Chords: their names, and sets of pitch classes as 12-bit masks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .errors import RipienoError, quoted
from .key import ROOT, Key, pitch_name, spelling_of

# Triads and sevenths, likeliest first, since a set of notes may fit several.
_COMMON = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "dim": (0, 3, 6),
    "m7": (0, 3, 7, 10),
    "m7b5": (0, 3, 6, 10),
    "maj7": (0, 4, 7, 11),
    "dim7": (0, 3, 6, 9),
}
_QUALITIES = _COMMON | {
    "aug": (0, 4, 8),
    "sus4": (0, 5, 7),
    "sus2": (0, 2, 7),
    "7sus4": (0, 5, 7, 10),
    "6": (0, 4, 7, 9),
    "m6": (0, 3, 7, 9),
    "add9": (0, 2, 4, 7),
    "9": (0, 2, 4, 7, 10),
    "m9": (0, 2, 3, 7, 10),
    "maj9": (0, 2, 4, 7, 11),
    "5": (0, 7),
}
_ALIASES = {"maj": "", "M": "", "min": "m", "-": "m", "M7": "maj7", "min7": "m7", "-7": "m7", "ø": "m7b5",
            "°": "dim", "o": "dim", "°7": "dim7", "o7": "dim7", "+": "aug", "sus": "sus4"}  # fmt: skip


def mask_of(pitches: Iterable[int]) -> int:
    return sum({1 << int(p) % 12 for p in pitches if p >= 0})


def masks_of(pitch: np.ndarray) -> np.ndarray:
    """The mask of each row of pitches."""
    return np.bitwise_or.reduce(np.where(pitch >= 0, 1 << (pitch % 12).astype(int), 0), axis=-1)


def _recognised() -> dict[int, tuple[int, str]]:
    table: dict[int, tuple[int, str]] = {}
    for without in (None, 7):
        for quality, degrees in _COMMON.items():
            for root in range(12):
                table.setdefault(mask_of(root + d for d in degrees if d != without), (root, quality))
    return table


_RECOGNISED = _recognised()
IS_CHORD = np.zeros(4096, bool)  # by mask: a triad or a seventh chord, whose fifth may be missing
IS_CHORD[list(_RECOGNISED)] = True


@dataclass(frozen=True)
class Chord:
    mask: int
    root: int
    bass: int
    quality: str | None = None  # None for notes that make no named chord

    @classmethod
    def on(cls, root: int, quality: str = "", bass: int | None = None) -> "Chord":
        root, bass = root % 12, (root if bass is None else bass) % 12
        return cls(mask_of([bass, *(root + d for d in _QUALITIES[quality])]), root, bass, quality)

    @classmethod
    def parse(cls, text: str) -> "Chord":
        """Read `C`, `F#m7` or `Bb/D`."""
        match = re.fullmatch(f"{ROOT}([^/]*)(?:/{ROOT})?", text.strip())
        quality = _ALIASES.get(match[3], match[3]) if match else None
        if not match or quality not in _QUALITIES:
            kinds = ", ".join(q for q in _QUALITIES if q)
            raise RipienoError(f"{quoted(text)} is not a chord: write a root, then one of {kinds} or nothing")
        bass = spelling_of(match[4], match[5]) * 7 if match[4] else None
        return cls.on(spelling_of(match[1], match[2]) * 7, quality, bass)

    @classmethod
    def of(cls, pitches: Iterable[int]) -> "Chord":
        """What some sounding pitches make. There must be at least one."""
        sounding = [int(p) for p in pitches if p >= 0]
        mask, bass = mask_of(sounding), min(sounding) % 12
        root, quality = _RECOGNISED.get(mask, (bass, None))
        return cls(mask, root, bass, quality)

    def transposed(self, semitones: int) -> "Chord":
        mask = mask_of(n + semitones % 12 for n in range(12) if self.mask >> n & 1)
        return Chord(mask, (self.root + semitones) % 12, (self.bass + semitones) % 12, self.quality)

    def name(self, key: Key) -> str:
        slash = "/" + pitch_name(key.spell(self.bass)) if self.bass != self.root else ""
        return pitch_name(key.spell(self.root)) + ("?" if self.quality is None else self.quality) + slash
