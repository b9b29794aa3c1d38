"""Keys and the names of pitches."""

import re
from dataclasses import dataclass

from .errors import RipienoError, quoted

# A spelling is a place on the line of fifths: F is -1, C is 0, F sharp is 6.
_LETTERS = "FCGDAEB"
ROOT = r"([A-Ga-g])([#b♯♭]?)"


def spelling_of(letter: str, accidental: str | int = 0) -> int:
    if isinstance(accidental, str):
        accidental = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}[accidental]
    return _LETTERS.index(letter.upper()) - 1 + 7 * accidental


def letter_and_sharps(spelling: int) -> tuple[str, int]:
    sharps, letter = divmod(spelling + 1, 7)
    return _LETTERS[letter], sharps


def pitch_name(spelling: int) -> str:
    letter, sharps = letter_and_sharps(spelling)
    return letter + "#" * sharps + "b" * -sharps


@dataclass(frozen=True)
class Key:
    tonic: int = 0
    minor: bool = False

    @classmethod
    def parse(cls, text: str) -> "Key":
        """Read `G`, `Bb`, `F#m` or `e minor`."""
        match = re.fullmatch(ROOT + r"\s*(m|(?i:min|minor)|M|(?i:maj|major))?", text.strip())
        if not match:
            raise RipienoError(f"{quoted(text)} is not a key: write one such as G, Bb or F#m")
        mode = match[3] or ""
        return cls(spelling_of(match[1], match[2]) * 7 % 12, mode == "m" or mode.lower().startswith("min"))

    @classmethod
    def from_signature(cls, sharps: int, minor: bool = False) -> "Key":
        return cls((sharps + 3 * minor) * 7 % 12, minor)

    @property
    def sharps(self) -> int:
        """The signature, from five flats (-5) to six sharps."""
        return (self.tonic * 7 - 3 * self.minor + 5) % 12 - 5

    @property
    def spelling(self) -> int:
        return self.sharps + 3 * self.minor

    @property
    def scale(self) -> tuple[int, ...]:
        degrees = (0, 2, 3, 5, 7, 8, 10) if self.minor else (0, 2, 4, 5, 7, 9, 11)
        return tuple((self.tonic + d) % 12 for d in degrees)

    def spell(self, pitch: int) -> int:
        """The usual spelling of a pitch here: chromatic notes are mostly leading notes."""
        flattest = self.sharps - (2 if self.minor else 3)
        return (pitch * 7 - flattest) % 12 + flattest

    def transposed(self, semitones: int) -> "Key":
        return Key((self.tonic + semitones) % 12, self.minor)

    def __str__(self) -> str:
        return pitch_name(self.spelling) + "m" * self.minor


KEYS = tuple(Key(tonic, minor) for minor in (False, True) for tonic in range(12))
