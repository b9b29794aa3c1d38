"""Writing a score as ABC."""

from fractions import Fraction

from ..score import VOICES, Score
from .notation import DIVISIONS, Written, signature_of, written_bars

_SIGNS = {-2: "__", -1: "_", 0: "=", 1: "^", 2: "^^"}


def _bar(bar: list[Written], signature: dict[str, int], beat: int) -> str:
    text, place, altered = "", 0, set()
    for w in bar:
        length = Fraction(w.length * 3 // 2 if w.triplet else w.length, DIVISIONS // 2)
        name = "z"
        if w.letter:
            name = w.letter.lower() + "'" * (w.octave - 5) if w.octave > 4 else w.letter + "," * (4 - w.octave)
            # Programs differ on how far an accidental reaches, so after one every such letter says its own.
            if w.sharps != signature[w.letter] or w.letter in altered:
                name = _SIGNS[w.sharps] + name
                altered.add(w.letter)
        text += " " * (place % beat == 0) + "(3:2:1" * w.triplet + "!fermata!" * w.fermata
        text += name + ("" if length == 1 else str(length)) + "-" * w.tied_to
        place += w.length
    return text


def abc_bytes(score: Score) -> bytes:
    title = "".join(c if c.isprintable() else " " for c in score.title).replace("\\", "/").replace("%", r"\%")
    voices = [v for v in VOICES if v in score.voices]
    lines = ["X:1", f"T:{title}", f"M:{score.metre}", "L:1/8", f"Q:1/4={round(score.tempo)}"]
    lines += [f'V:{n} name="{v}"' + " clef=bass" * (v in VOICES[2:]) for n, v in enumerate(voices, 1)]
    lines.append(f"K:{score.key}")
    signature = signature_of(score.key)
    for n, voice in enumerate(voices, 1):
        bars, stated = [], score.metre
        for metre, bar in written_bars(score, voice):
            bars.append(f"[M:{metre}]" * (metre != stated) + _bar(bar, signature, metre.beat * DIVISIONS // 4))
            stated = metre
        lines.append(f"V:{n}")
        lines += [" |".join(bars[i : i + 4]).strip() + " |" for i in range(0, len(bars), 4)]
        lines[-1] += "]" * bool(bars)
    return "\n".join([*lines, ""]).encode()
