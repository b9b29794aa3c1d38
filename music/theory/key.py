"""Keys, their modes, and the names of pitches."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache

from ...support.errors import RipienoError, quoted

# A spelling is a place on the line of fifths: F is -1, C is 0, F sharp is 6.
_LETTERS = "FCGDAEB"
ROOT = r"([A-Ga-g])([#b♯♭]?)"
MAX_SHARPS = 7


@lru_cache(256)
def spelling_of(letter: str, accidental: str | int = 0) -> int:
    if len(letter) != 1 or letter.upper() not in _LETTERS:
        raise RipienoError(f"{quoted(letter)} is not the letter of a note")
    if isinstance(accidental, str):
        accidental = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}[accidental]
    return _LETTERS.index(letter.upper()) - 1 + 7 * accidental


def letter_and_sharps(spelling: int) -> tuple[str, int]:
    sharps, letter = divmod(spelling + 1, 7)
    return _LETTERS[letter], sharps


def pitch_name(spelling: int) -> str:
    letter, sharps = letter_and_sharps(spelling)
    return letter + "#" * sharps + "b" * -sharps


def pitch_of(letter: str, sharps: int, octave: int) -> int:
    """The MIDI number, where middle C is in octave 4."""
    return 12 * (octave + 1) + spelling_of(letter) * 7 % 12 + sharps


def signature_of(sharps: int) -> dict[str, int]:
    """What a key signature does to each letter: 1 sharpens it, and -1 flattens it."""
    return dict(letter_and_sharps(sharps + n) for n in range(-1, 6))


class Mode(IntEnum):
    MAJOR = 0
    MINOR = 1
    DORIAN = 2
    PHRYGIAN = 3
    LYDIAN = 4
    MIXOLYDIAN = 5
    LOCRIAN = 6

    @classmethod
    def named(cls, text: str) -> Mode | None:
        """From `m`, `M`, nothing, or three or more of a name's first letters."""
        if len(text) < 3:
            return {"": cls.MAJOR, "M": cls.MAJOR, "m": cls.MINOR}.get(text)
        names = {mode.name: mode for mode in cls} | {"IONIAN": cls.MAJOR, "AEOLIAN": cls.MINOR}
        return next((mode for name, mode in names.items() if name.startswith(text.upper())), None)

    @property
    def fifths(self) -> int:
        """How far the tonic lies above that of the major key with the same signature."""
        return (0, 3, 2, 4, -1, 1, 5)[self]


@dataclass(frozen=True)
class Key:
    tonic: int = 0
    mode: Mode = Mode.MAJOR
    # The signature as somebody wrote it, which tells G flat from F sharp. They are the same key.
    written: int | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "mode", Mode(self.mode))  # True is minor

    @classmethod
    def parse(cls, text: str) -> Key:
        """Read `G`, `Bb`, `F#m`, `e minor`, `Edor` or `G mixolydian`."""
        match = re.fullmatch(ROOT + r"[\s-]*([A-Za-z]*)", text.strip())
        mode = Mode.named(match[3]) if match else None
        if not match or mode is None:
            raise RipienoError(f"{quoted(text)} is not a key: write one such as G, Bb, F#m, Edor or G mixolydian")
        return cls.from_signature(spelling_of(match[1], match[2]) - mode.fifths, mode)

    @classmethod
    def from_signature(cls, sharps: int, mode: Mode = Mode.MAJOR) -> Key:
        tonic = (sharps + mode.fifths) * 7 % 12
        return cls(tonic, mode, sharps if abs(sharps) <= MAX_SHARPS else None)

    @property
    def minor(self) -> bool:
        """Whether its third is minor, as in the Dorian mode too."""
        return self.mode.fifths > 1

    @property
    def modal(self) -> bool:
        return self.mode not in (Mode.MAJOR, Mode.MINOR)

    @property
    def closes_from_dominant(self) -> bool:
        """Whether its last cadence comes from the chord on its fifth, which in a mode is minor."""
        return self.mode in (Mode.MAJOR, Mode.MINOR, Mode.DORIAN, Mode.MIXOLYDIAN)

    @property
    def tonal(self) -> Key:
        """The major or minor key with this tonic and third."""
        return Key(self.tonic, Mode(self.minor))

    @property
    def sharps(self) -> int:
        """The signature: as it was written, or else from five flats (-5) to six sharps."""
        if self.written is not None:
            return self.written
        return (self.tonic * 7 - self.mode.fifths + 5) % 12 - 5

    @property
    def spelling(self) -> int:
        return self.sharps + self.mode.fifths

    @property
    def scale(self) -> tuple[int, ...]:
        return tuple((self.tonic + degree) % 12 for degree in _DEGREES[self.mode])

    @property
    def triads(self) -> list[tuple[int, bool]]:
        """The chords that a phrase may rest on, likeliest first.

        Each is its root above the tonic, and whether it is minor.
        """
        return _TRIADS[self.mode]

    @property
    def signature_name(self) -> str:
        """The major or minor key that has its signature, since a MIDI file can name no other."""
        return str(Key.from_signature(self.sharps, Mode(self.minor)))

    def spell(self, pitch: int) -> int:
        """The usual spelling of a pitch here: chromatic notes are mostly leading notes."""
        flattest = self.sharps - (2 if self.minor else 3)
        return (pitch * 7 - flattest) % 12 + flattest

    def transposed(self, semitones: int) -> Key:
        return Key((self.tonic + semitones) % 12, self.mode) if semitones % 12 else self

    def __str__(self) -> str:
        suffix = self.mode.name[:3].lower() if self.modal else "m" * self.minor
        return pitch_name(self.spelling) + suffix


_DEGREES = {mode: sorted((fifth - mode.fifths) * 7 % 12 for fifth in range(-1, 6)) for mode in Mode}
_TRIADS = {
    Mode.MAJOR: [(0, False), (7, False), (9, True), (5, False), (2, True), (4, False), (0, True)],
    Mode.MINOR: [(0, True), (7, False), (3, False), (10, False), (5, True), (0, False)],
    Mode.DORIAN: [(0, True), (10, False), (7, True), (3, False), (5, False), (2, True)],
    Mode.PHRYGIAN: [(0, True), (10, True), (3, False), (5, True), (8, False), (1, False)],
    Mode.LYDIAN: [(0, False), (7, False), (2, False), (9, True), (4, True), (11, True)],
    Mode.MIXOLYDIAN: [(0, False), (10, False), (5, False), (7, True), (2, True), (9, True)],
    Mode.LOCRIAN: [(0, True), (1, False), (3, True), (5, True), (8, False), (10, True)],
}
KEYS = tuple(Key(tonic, mode) for mode in (Mode.MAJOR, Mode.MINOR) for tonic in range(12))
