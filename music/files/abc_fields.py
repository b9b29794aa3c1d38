"""What ABC's fields say: key, metre, tempo, a voice's properties and the order of parts."""

import re
from dataclasses import dataclass, field

from ...support.errors import RipienoError, quoted
from ..theory.key import Key, Mode, signature_of, spelling_of
from .abc_text import unescape
from .directions import number_in, tempo_in
from .limits import MAX_BARS, refuse_over

ACCIDENTALS = {"__": -2, "_": -1, "=": 0, "^": 1, "^^": 2}
_PROPERTY = re.compile(r'(\w+)\s*=\s*("[^"]*"|\S+)')
_CLEF = re.compile(r"\b(?:treble|bass|alto|tenor|baritone|G|F|C)\d?([+-]8)?(?!\S)")
_MAX_FIELD = 500


@dataclass
class Setting:
    """What a voice's notes are read by."""

    name: str = ""
    signature: dict[str, int] = field(default_factory=dict)
    time: tuple[int, int] | None = None
    unit: float | None = None  # of a semibreve
    octave: int = 0
    clef_octave: int = 0
    transpose: int = 0
    cue: bool = False

    @property
    def semitones(self) -> int:
        """From written to sounding pitch."""
        return 12 * (self.octave + self.clef_octave) + self.transpose

    def take_properties(self, text: str) -> None:
        """From what follows a key, or a voice's name."""
        text = text[:_MAX_FIELD]
        for name, value in _PROPERTY.findall(text):
            if name in ("name", "nm"):
                self.name = unescape(value.strip('"').replace("\\n", " "))
            elif name in ("octave", "transpose") and re.fullmatch(r"[+-]?\d{1,2}", value):
                setattr(self, name, int(value))
            elif name == "cue":
                self.cue = value == "on"
        if clef := _CLEF.search(re.sub(r'"[^"]*"|\b(?:m|middle)=\S+', "", text)):
            self.clef_octave = int(clef[1] or 0) // 8

    def take_key(self, text: str) -> tuple[Key | None, bool]:
        """Follow a K: field. Gives its key, if it has one, and whether the mode was spelt out."""
        text = text[:_MAX_FIELD].replace("♯", "#").replace("♭", "b")
        key = None
        named = False
        if match := re.match(r"(?!(?:clef|bass|alto|baritone|cue|exp)\b)([A-Ga-g])([#b]?)\s*([A-Za-z]*)\b(?!=)", text):
            mode = Mode.named(match[3][:3] if len(match[3]) > 1 else match[3])
            mode = Mode.MINOR if match[3].lower() == "mi" else mode
            if mode is None and not (match[3] == "exp" or _CLEF.match(text, match.start(3))):
                raise RipienoError(f"{quoted(text)} is not a key: write one such as G, F#m or Edor")
            named = bool(match[3]) and mode is not None
            sharps = spelling_of(match[1], match[2]) - (mode or Mode.MAJOR).fifths
            key = Key.from_signature(sharps, mode or Mode.MAJOR)
            self.signature = {} if "exp" in text.split() else signature_of(sharps)
            text = text[match.start(3) if mode is None else match.end() :]
        elif text.startswith(("HP", "Hp")):  # the Highland pipes
            key = Key.parse("Amix")
            named = False
            self.signature = signature_of(key.sharps)
        elif not text or text.startswith("none"):
            self.signature = {}
        elif not (_PROPERTY.match(text) or _CLEF.match(text) or text[0] in "^_="):
            raise RipienoError(f"{quoted(text)} is not a key: write one such as G, F#m or Edor")
        added = re.findall(r"(?<![A-Za-z]{3})(?<!\bm)(__|_|=|\^\^|\^)([A-Ga-g])(?![a-z]{2})", text)
        accidentals = {letter.upper(): ACCIDENTALS[sign] for sign, letter in added}
        self.signature = self.signature | accidentals
        self.take_properties(text)
        return key, named and not added


def time_of(text: str) -> tuple[int, int] | None:
    """From `6/8`, `C|` or `(2+3)/8`. None for free time."""
    text = text[:_MAX_FIELD].replace(" ", "")
    if match := re.match(r"\(?(\d{1,3}(?:\+\d{1,3})*)\)?/([1-9]\d{0,2})", text):
        return sum(map(int, match[1].split("+"))) or 4, int(match[2])
    return {"C": (4, 4), "C|": (2, 2)}.get(text.upper())


def unit_of(text: str) -> float:
    match = re.match(r"([1-9]\d?)\s*(?:/\s*([1-9]\d{0,2}))?", text)
    if not match:
        raise RipienoError(f"{quoted(text)} is not a note's length: write one such as L:1/8")
    return int(match[1]) / int(match[2] or 1)


def tempo_of(text: str, unit: float) -> float | None:
    """Crotchets a minute, from `1/4=120`, `"Jig" 3/8=c. 110`, the old `C3=110`, or a number."""
    text = text[:_MAX_FIELD]
    beats, _, rate = re.sub(r'"[^"]*"', "", text).rpartition("=")
    number = number_in(rate)
    if not number:
        return tempo_in(text.replace('"', " "), 1)
    semibreves = sum(int(a) / int(b) for a, b in re.findall(r"(\d{1,3})/([1-9]\d{0,2})", beats))
    if units := re.fullmatch(r"\s*[CL]([1-9]?)\s*", beats):
        semibreves = unit * int(units[1] or 1)
    return number * 4 * (semibreves or 0.25)


def parts_of(text: str) -> list[str]:
    """The order that `AABA`, `A2B` or `(AB)3.C` gives. Empty if it is only a remark."""
    if not re.fullmatch(r"[A-Z\d(). ,]*", text) or len(text) > _MAX_FIELD:
        return []
    groups: list[list[str]] = [[]]
    last: list[str] = []
    for token in re.findall(r"[A-Z()]|\d{1,9}", text):
        if token == "(":
            groups.append([])
        elif token.isdigit():
            total = sum(map(len, groups)) + len(last) * int(token)
            refuse_over(MAX_BARS, total, "parts in its P: field")
            groups[-1] += last * (int(token) - 1)
        elif token != ")" or len(groups) > 1:
            last = groups.pop() if token == ")" else [token]
            groups[-1] += last
    return [name for group in groups for name in group]
