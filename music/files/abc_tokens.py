"""The symbols in a line of ABC music, and what each says by itself."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...support.errors import RipienoError, quoted
from ..theory.chords import Chord, parse_symbol
from .abc_fields import ACCIDENTALS
from .abc_text import unescape
from .directions import signs_in, tempo_in
from .sheet import Sign

_PITCH = r"(\^\^|\^|__|_|=)?([A-Ga-g])([,']*)"
_LENGTH = r"(\d{0,9})(/{0,6})(\d{0,3})"
_NOTE = re.compile(_PITCH + _LENGTH + r"(\s*\.?-)?")
IN_CHORD = re.compile(r'"[^"]*"|![^!]*!|\{[^}]*\}')
TOKEN = re.compile(
    "|".join(
        f"(?P<{name}>{pattern})"
        for name, pattern in {
            "note": _PITCH + _LENGTH,
            "field": r"\[[A-Za-z]:(?![|:])[^\]]{0,500}\]",
            "ending": r'\[\s?(?:\d[\d,.-]{0,100}|"\d[^"]{0,40}")',
            "bar": r"(?::{0,9}\.?\[?\|[|\]]{0,9}(?:\[\|)?:{0,9}|:{1,9}\]?|\[\])(?:\s?\d[\d,.-]{0,100})?",
            "chord": r"(?:\[[^\[\]|]{1,200}\]|\+(?!f+\+)(?:[\^_=]*[A-Ga-g][,']*[\d/]*-? ?){2,12}+\+)" + _LENGTH,
            "text": r'"[^"]*"',
            "decoration": r"!(?:D\.[CS][^!|]{0,20}|[^!\s|]{0,40})!|\+[^+\s|]{1,40}\+|[H-Wh-w~]",
            "rest": "[zx]" + _LENGTH,
            "bars": r"[ZX]\d{0,12}",
            "tuplet": r"\((?:[1-9]\d{1,3}|[2-9])(?::\d{0,4}){0,2}",
            "broken": ">{1,3}|<{1,3}",
            "tie": "-",
            "overlay": "&",
            "nothing": r"\{[^{}]{0,200}\}|y\d*|\([,']|[\s().`!$\\*\]]|=$",
        }.items()
    )
)
# What is surely meant as a chord, and is not a label such as A1.
_LIKE_A_CHORD = re.compile(r"[A-G][#b]?(?:(?:m|maj|min|dim|aug|sus|add)\d|[5-9])\S*")
# What is probably meant as one. A song would go wrong without it, but other readers take it for words.
_MISSPELT_CHORD = re.compile(
    r"[A-H][#b♯♭]?(?:maj|min|dim|aug|sus|add|mm)\S*"
    r"|[A-H][#b♯♭]?[a-z]*[#♯♭/\d+°]\S*"
    r"|H[b]?m?|[J-UW-Za-h][#b]?(?:(?:m|maj|min)?7|m|dim|sus[24]?)"
    # Letters with which no word starts.
    r"|(?:B(?![aeiouylr])|C(?![aeiouyhlrz])|D(?![aeiouyrw])|F(?![aeiouyjlr])|G(?![aeiouyhlnr])|[AE]b(?![aeioubls]))[a-z]+"
)
_LABEL = re.compile(r"[A-H][1-4]['.:)]?")

_MAX_TEXT = 100


class Typed(NamedTuple):
    """A note, before the key and the bar's accidentals are applied."""

    letter: str
    octave: int
    sharps: int | None
    factor: float  # of the unit length
    tied: bool


class Annotation(NamedTuple):
    signs: list[Sign]
    tempo: float | None
    chords: list[Chord | None]  # one, or none
    unknown_chord: str = ""  # the text, if it only looks like one


@lru_cache(4096)
def notes_in(text: str) -> tuple[Typed, ...]:
    return tuple(
        Typed(
            letter.upper(),
            4 + letter.islower() + marks.count("'") - marks.count(","),
            ACCIDENTALS.get(accidental),
            factor_of("".join(length)),
            bool(tie),
        )
        for accidental, letter, marks, *length, tie in _NOTE.findall(text)
    )


@lru_cache(1024)
def annotation_of(text: str, beat: float) -> Annotation:
    """What stands in double quotes: a chord symbol, or words over the staff."""
    text = unescape(text[:_MAX_TEXT]).strip()
    words = text.lstrip("^_<>@")
    if signs := signs_in(words):
        return Annotation(signs, None, [])
    # Of alternatives, as in G(Em) or G;Em, the first is the chord.
    symbol = re.split(r";|(?<=\S)\s*\((?=[A-G])|\s+(?=[A-G])", text.removeprefix("("))[0]
    if text.startswith("("):
        symbol = symbol.removesuffix(")")
    if words.upper().replace(".", "") == "NC":
        symbol = words
    chords = []
    if symbol[:1].isupper():  # a small letter is a bass note
        try:
            chords.append(parse_symbol(symbol))
        except RipienoError:
            if _LIKE_A_CHORD.fullmatch(symbol):
                raise
    tempo = tempo_in(words, beat)
    if not (chords or tempo) and _MISSPELT_CHORD.fullmatch(symbol) and not _LABEL.fullmatch(symbol):
        return Annotation([], None, [], symbol)
    return Annotation([], tempo, chords)


def factor_of(length: str) -> float:
    """From `3`, `/`, `//` or `3/2`."""
    if not length:
        return 1.0
    count, slash, rest = length.partition("/")
    share = int(rest.lstrip("/") or 2) * 2 ** rest.count("/") if slash else 1
    if not share:
        raise RipienoError(f"{quoted(length)} is not a note's length")
    return int(count or 1) / share
