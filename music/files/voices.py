"""From any number of parts, with or without chords, to at most four single lines."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from ..errors import RipienoError, unknown
from ..score import TINY, VOICES, Note
from .draft import Part

_NAMES = {1: ("soprano",), 2: ("soprano", "bass"), 3: ("soprano", "alto", "bass"), 4: VOICES}


def single_line(notes: Sequence[Note], *, lowest: bool = False) -> tuple[Note, ...]:
    """The top (or bottom) line. A note that starts under a held one belongs to another line."""
    sign = 1 if lowest else -1
    line: list[Note] = []
    for note in sorted(notes, key=lambda n: (round(n.start, 3), sign * n.pitch)):
        if line and (overlap := line[-1].end - note.start) > TINY:
            legato = overlap < min(line[-1].duration, note.duration) / 2
            if note.start - line[-1].start < 1e-3 or (sign * (note.pitch - line[-1].pitch) > 0 and not legato):
                continue
            line[-1] = line[-1]._replace(duration=note.start - line[-1].start)
        line.append(note)
    return tuple(line)


def _from_chords(notes: list[Note]) -> list[tuple[Note, ...]]:
    """Deal the notes of a keyboard texture out to four voices, at each moment that one starts."""
    lines: list[list[Note]] = [[], [], [], []]
    sounding: list[Note] = []
    for _, group in groupby(sorted(notes, key=lambda n: n.start), key=lambda n: round(n.start, 3)):
        struck = list(group)
        now = struck[0].start
        held = [n for n in sounding if n.end - now > min(n.duration / 4, 0.2)]
        sounding = sorted([*held, *struck], key=lambda n: -n.pitch)[:16]
        if len(sounding) > 1:
            inner = sounding[1:-1] or sounding
            dealt = {0: sounding[0], 1: inner[0], 2: inner[-1], 3: sounding[-1]}
        else:
            last = [lines[v][-1].pitch if lines[v] else centre for v, centre in ((0, 70), (3, 48))]
            dealt = {0 if sounding[0].pitch * 2 >= sum(last) else 3: sounding[0]}
        for voice, note in dealt.items():
            line = lines[voice]
            if line and line[-1].end > now:
                if line[-1].pitch == note.pitch and note not in struck:
                    continue
                line[-1] = line[-1]._replace(duration=now - line[-1].start)
            if note in struck or voice in (1, 2):
                line.append(note._replace(start=now, duration=note.end - now))
    return [tuple(line) for line in lines if line]


def find_voices(parts: Sequence[Part]) -> dict[str, tuple[Note, ...]]:
    names = [part.name.strip().lower() for part in parts]
    if len(set(names)) == len(names) and set(names) <= set(VOICES):
        return {v: single_line(parts[names.index(v)].notes, lowest=v == "bass") for v in VOICES if v in names}
    ordered = sorted(parts, key=lambda part: -fmean(n.pitch for n in part.notes))
    lines = [single_line(p.notes, lowest=p is ordered[-1] and len(parts) > 1) for p in ordered]
    if len(parts) < 4 and any(len(line) < 0.8 * len(p.notes) for line, p in zip(lines, ordered)):
        lines = _from_chords([note for part in parts for note in part.notes])
    elif len(lines) > 4:
        # Parts that double another add nothing. Of the rest, keep the outer two and the fullest inner two.
        distinct = {tuple((round(n.start, 2), n.pitch % 12) for n in line): line for line in lines[::-1]}
        lines = list(distinct.values())[::-1]
        fullest = sorted(range(1, len(lines) - 1), key=lambda i: -sum(n.duration for n in lines[i]))[:2]
        lines = [lines[i] for i in sorted({0, *fullest, len(lines) - 1})]
    return dict(zip(_NAMES[len(lines)], lines))


def pick_part(parts: Sequence[Part], wanted: str) -> tuple[Note, ...]:
    """One line, by its part's number (from 1) or name, or by the voice that it is."""
    if wanted.isdecimal():
        if not 1 <= int(wanted) <= len(parts):
            raise RipienoError(f"there is no part {wanted}: the parts are 1 to {len(parts)}")
        return single_line(parts[int(wanted) - 1].notes)
    voices = find_voices(parts)
    if wanted.lower() in voices:
        return voices[wanted.lower()]
    for part in parts:
        if wanted.lower() in part.name.lower():
            return single_line(part.notes)
    raise unknown("part", wanted, [*(ascii(p.name)[1:-1] for p in parts if p.name), *voices])
