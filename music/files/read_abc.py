"""ABC, through the abc2midi program that symusic carries.

abc2midi performs a tune: it plays ornaments, stretches fermatas and forgets the bar lines. So ornaments
are taken out first, and bar lines and fermatas go through as controller messages.
"""

import os
import re
import subprocess
import tempfile
from bisect import bisect_right
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import RipienoError
from ..score import TINY
from .draft import Draft, Drafts
from .read_midi import draft_of, parse_midi

_BAR, _FERMATA = 20, 21
_FIELD = re.compile(r"[A-Za-z+]:(?![|:])")
_TOKEN = re.compile(
    r"(?P<field>\[[A-Za-z]:[^\]]*\])|(?P<fermata>![a-z]*ferm[a-z]*!|\+fermata\+|H)"
    r'|(?P<bar>:*\[?\|[|\]:]*|::)|"[^"]*"|![^!\s|]*!|\{[^}]*\}|[~.JLMOPRSTuvy!]'
)


def _plain(token: re.Match[str]) -> str:
    if token["fermata"]:
        return f"[I:MIDI control {_FERMATA} 1]"
    if token["bar"]:
        return f"[I:MIDI control {_BAR} 1]{token['bar']}"
    return token["field"] or ""


def _tunes(text: str) -> list[list[str]]:
    """Each tune's lines, without words, comments or ornaments."""
    tunes: list[list[str]] = [[]]
    begun = False  # whether the K: line that ends the header has passed
    loose = False  # a blank line ends a tune, but people also put them inside one
    for raw in text.splitlines():
        line = raw.split("%")[0].strip()
        if line.startswith("X:"):
            tunes.append([])
            begun = loose = False
        elif not raw.strip():
            loose = begun
        elif _FIELD.match(line):
            if line[0] in "TMLQKVP":
                tunes[-1].append(line)
            begun |= line[0] == "K"
        elif line and begun and (not loose or "|" in line):
            tunes[-1].append(_TOKEN.sub(_plain, line))
    return [tune for tune in tunes if any(line.startswith("K:") for line in tune)]


def read_abc(path: Path) -> Drafts:
    tunes = _tunes(path.read_text("utf-8-sig", "replace"))
    if not tunes:
        raise RipienoError("it has no ABC tune: a tune's header ends with a K: line")
    return [partial(_convert, tune) for tune in tunes]


def _perform(text: str) -> Any:
    import symusic  # noqa: F401  (it tells the environment where its abc2midi is)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.abc").write_text(f"X:1\n%%MIDI chordattack 0\n{text}\n", "utf-8")
        command = [os.environ["SYMUSIC_ABC2MIDI"], "in.abc", "-o", "out.mid"]
        said = subprocess.run(command, cwd=folder, capture_output=True, timeout=30).stdout.decode(errors="replace")
        # Anything that it could not read as a note would silently shift the rest of the tune.
        fault = re.search(r"Error in line-char \d+-\d+ : ((?:Malformed note|Unrecognized char|First K:).*)", said)
        if fault or not Path(folder, "out.mid").exists():
            raise RipienoError(f"the ABC cannot be read: {(fault[1] if fault else said).strip()[-200:]}")
        return parse_midi(Path(folder, "out.mid").read_bytes())


def _convert(tune: list[str]) -> Draft:
    midi = _perform(text := "\n".join(tune))
    # It holds back a mark that falls inside a tied note, so marks are read from the tune without ties.
    untied = re.sub(r"-\s*(?=\[I:MIDI)", "", text)
    marked = midi if untied == text else _perform(untied)
    draft, ticks = draft_of(midi), midi.ticks_per_quarter

    def snap(time: float) -> float:
        return round(time * 48) / 48  # abc2midi starts each note a tick late

    def marks(number: int) -> list[float]:
        return [snap(c.time / ticks) for c in marked.tracks[0].controls if c.number == number]

    for part in draft.parts:
        part.notes = [
            n._replace(start=snap(n.start), duration=snap(n.end) - snap(n.start), velocity=80) for n in part.notes
        ]
    draft.title = next((line[2:].strip() for line in tune if line.startswith("T:")), "")
    draft.metres = [(snap(at), metre) for at, metre in draft.metres]
    if not any(re.match(r"M:\s*[\dC]", line) for line in tune):
        draft.metres = []
    if draft.parts:
        first_bar = next((at for at in marks(_BAR) if at > TINY), 0.0)
        draft.lead_in = -first_bar % draft.metres[0][1].crotchets if draft.metres else None
        line = sorted(draft.parts[0].notes, key=lambda n: n.start)
        starts = [n.start for n in line]
        draft.phrase_ends = [line[bisect_right(starts, at + TINY) - 1].end for at in marks(_FERMATA)]
    return draft
