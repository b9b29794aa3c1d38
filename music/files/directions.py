"""What the words over a staff say: jumps, endings and tempo marks."""

import re
import unicodedata

from .sheet import Sign

_MAX_WORDS = 80  # characters; more is a footnote
_MAX_PASSES = 32
_SIGNS = {
    Sign.DA_CAPO: r"(?<![\w.])(d\. ?c\b|dc\b|da ?capo)",
    Sign.DAL_SEGNO: r"(?<![\w.])(d\. ?s\b|ds\b|dal ?(segno|𝄋))",
    Sign.TO_CODA: r"^\W*(to|al|alla|da|zur|à la) ?(coda|𝄌)\W*$",
    Sign.FINE: r"^\W*(\dx )?(fine|fin)\W*$",
    Sign.SEGNO: r"^\W*(segno|𝄋)\W*$",
    Sign.CODA: r"^\W*(coda|𝄌)\W*$",
    Sign.WITH_REPEATS: r"\b(with|con) (repeat|rep|ripet)",
}
# Unicode's own notes are a head, a stem and perhaps a flag.
_UNITS = {"♩": 1.0, "♪": 0.5, "\U0001d157\U0001d165": 2.0, "\U0001d158\U0001d165\U0001d16e": 0.5}
_TEMPO = re.compile(
    rf"(?:({'|'.join(_UNITS)})\s*(\.)?\s*)?(?:[=≈]|\bM\.? ?M\.?|^(?=c(?:a|irca)?\b))\D{{0,8}}(\d{{2,3}})\b"
)


def signs_in(words: str) -> list[Sign]:
    plain = " ".join(words.lower().split())
    if len(plain) > _MAX_WORDS:
        return []
    return [sign for sign, pattern in _SIGNS.items() if re.search(pattern, plain)]


def passes_in(label: str) -> frozenset[int]:
    """The passes that an ending's label names, such as `1.`, `1, 3` or `1.-3.`."""
    passes: set[int] = set()
    for first, last in re.findall(r"(\d{1,2})(?:\.?\s*[-–]\s*(\d{1,2}))?", label[:_MAX_WORDS]):
        passes.update(range(int(first), int(last or first) + 1))
    return frozenset(n for n in passes if 0 < n <= _MAX_PASSES)


def number_in(text: str) -> float | None:
    """A metronome's number, from `132`, `c. 132` or the first of `120-132`."""
    match = re.search(r"\d{1,4}(\.\d+)?", text)
    return (float(match[0]) or None) if match else None


def tempo_in(words: str, beat: float) -> float | None:
    """Crotchets a minute, from words such as `Allegro (♩ = c. 132)`.

    With no note, it counts `beat` crotchets.
    """
    if len(words) > _MAX_WORDS:
        return None
    match = _TEMPO.search(unicodedata.normalize("NFD", words.strip()))
    if not match:
        return None
    unit = _UNITS[match[1]] * (1.5 if match[2] else 1.0) if match[1] else beat
    return unit * int(match[3]) or None


def beat_of(time: tuple[int, int] | None) -> float:
    """The crotchets in what a metronome would count."""
    count, unit = time or (4, 4)
    return 4 / unit * (3 if count in (6, 9, 12) else 1)
