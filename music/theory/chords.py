"""Chords: their names, and sets of pitch classes as 12-bit masks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ...support.errors import RipienoError, quoted
from .key import ROOT, Key, pitch_name, spelling_of
from .qualities import quality_of

NO_CHORD = "N.C."
# Triads and sevenths, likeliest first, since a set of notes may fit several.
_COMMON = ("", "m", "7", "dim", "m7", "m7b5", "maj7", "dim7")
_SYMBOL = re.compile(ROOT + r"(.*?)(?:\s*/\s*([A-Ga-g])([#b♯♭+-]?))?")
_MAX_NAME = 40
_FIFTH = 1  # on the line of fifths


def mask_of(pitches: Iterable[int]) -> int:
    return sum({1 << int(p) % 12 for p in pitches if p >= 0})


def masks_of(pitch: np.ndarray) -> np.ndarray:
    """The mask of each row of pitches."""
    return np.bitwise_or.reduce(np.where(pitch >= 0, 1 << (pitch % 12).astype(int), 0), axis=-1)


@lru_cache(1024)
def _tones(quality: str) -> tuple[int, ...]:
    known = quality_of(quality)
    if known is None:
        raise RipienoError(f"{quoted(quality)} is not a kind of chord")
    return known.tones


def _recognised() -> dict[int, tuple[int, str]]:
    table: dict[int, tuple[int, str]] = {}
    for without in (None, _FIFTH):
        for quality in _COMMON:
            for root in range(12):
                tones = (tone for tone in (0, *_tones(quality)) if tone != without)
                table.setdefault(mask_of((root + 7 * tone) % 12 for tone in tones), (root, quality))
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
    # The root and the bass on the line of fifths, as somebody wrote them.
    written: tuple[int, int] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def on(cls, root: int, quality: str = "", bass: int | None = None) -> Chord:
        root %= 12
        bass = root if bass is None else bass % 12
        pitch_classes = [(root + 7 * tone) % 12 for tone in _tones(quality)]
        return cls(mask_of([root, bass, *pitch_classes]), root, bass, quality)

    @classmethod
    def spelt(cls, root: int, quality: str, bass: int) -> Chord:
        """From a root and a bass on the line of fifths."""
        chord = cls.on(7 * root, quality, 7 * bass)
        return cls(chord.mask, chord.root, chord.bass, quality, (root, bass))

    @classmethod
    def parse(cls, text: str) -> Chord:
        """Read a symbol such as `C`, `F#m7`, `B♭7(#9)`, `C6/9` or `Bb/D`."""
        match = _SYMBOL.fullmatch(text.strip()) if len(text) <= _MAX_NAME else None
        quality = quality_of(match[3]) if match else None
        if not match or quality is None:
            raise RipienoError(f"{quoted(text)} is not a chord: write one such as C, F#m7, Bb7b9, Gsus4, D/F# or N.C.")
        root = bass = spelling_of(match[1], match[2])
        if match[4]:
            bass = spelling_of(match[4], {"+": "#", "-": "b"}.get(match[5], match[5]))
        return cls.spelt(root, str(quality), bass)

    @classmethod
    def of(cls, pitches: Iterable[int]) -> Chord:
        """What some sounding pitches make. There must be at least one."""
        sounding = [int(p) for p in pitches if p >= 0]
        mask = mask_of(sounding)
        bass = min(sounding) % 12
        root, quality = _RECOGNISED.get(mask, (bass, None))
        return cls(mask, root, bass, quality)

    def has(self, pitch: int) -> bool:
        """In any octave."""
        return bool(self.mask >> pitch % 12 & 1)

    @property
    def by_importance(self) -> tuple[int, ...]:
        """Its pitch classes but the plain fifth, in the order that a few voices should take."""
        if self.quality is None:
            above = [(self.root + step) % 12 for step in (4, 3, 10, 11, 9, 6, 8, 5, 2, 1)]
        else:
            above = [(self.root + 7 * tone) % 12 for tone in _tones(self.quality) if tone != _FIFTH]
        above = [pitch for pitch in above if self.mask >> pitch & 1] or [(self.root + 7) % 12]
        ranked = dict.fromkeys([self.bass, *above[:2], self.root, *above])
        return tuple(pitch for pitch in ranked if self.mask >> pitch & 1)

    def transposed(self, semitones: int) -> Chord:
        if semitones % 12 == 0:
            return self
        mask = mask_of(n + semitones % 12 for n in range(12) if self.mask >> n & 1)
        return Chord(mask, (self.root + semitones) % 12, (self.bass + semitones) % 12, self.quality)

    def spellings(self, key: Key) -> dict[int, int]:
        """Each pitch class on the line of fifths: as written, or else as near the key as can be."""
        tones = _tones(self.quality or "")
        # A major chord out of the key is mostly borrowed from the flat side, and a diminished one
        # leads up.
        flattest = key.sharps + (-1 if -6 in tones else -3 if -3 in tones else -5)
        root = self.written[0] if self.written else (self.root * 7 - flattest) % 12 + flattest
        found = {self.bass: key.spell(self.bass)}
        found |= {(self.root + 7 * tone) % 12: root + tone for tone in (*tones, 0)}
        return found | ({self.bass: self.written[1]} if self.written else {})

    def root_and_bass(self, key: Key) -> tuple[int, int]:
        """On the line of fifths, for a symbol, which has no double sharps or flats."""
        spellings = self.spellings(key)
        spelt = (spellings[self.root], spellings[self.bass])
        root, bass = (s - 12 * (s > 12) + 12 * (s < -8) for s in spelt)
        return root, bass

    def name(self, key: Key | None = None) -> str:
        root, bass = self.root_and_bass(key or Key())
        slash = "/" + pitch_name(bass) if self.bass != self.root else ""
        return pitch_name(root) + ("?" if self.quality is None else self.quality) + slash


def is_no_chord(text: str) -> bool:
    return re.sub(r"[\s./()]", "", text).lower() in ("nc", "none", "nochord", "tacet")


def parse_symbol(text: str) -> Chord | None:
    """A chord, or None for any way of writing that there is none."""
    return None if is_no_chord(text) else Chord.parse(text)
