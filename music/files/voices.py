"""From any number of parts, with or without chords, to at most four lines, the melody first."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import fmean

from ...support.errors import RipienoError, unknown
from ..score import TINY, VOICES, Note, Syllable
from .draft import Part

Line = tuple[Note, ...]
Words = tuple[Syllable, ...]

_NAMES = {1: ("soprano",), 2: ("soprano", "bass"), 3: ("soprano", "alto", "bass"), 4: VOICES}
_MELODY = re.compile(r"(?i)(?<!counter.)\b(melod|mélod|tune\b|lead\b(?! *guit)|cantus)")
_SUNG = re.compile(r"(?i)^(?:lead |solo )?(voice|vocals?|vox|voix|voce|singstimme|gesang|chant|canto|soprano)\b(?! \d)")
_ABOVE_THE_TUNE = re.compile(r"(?i)descant|counter.?melod|obbligato")
_MAX_SOUNDING = 16
_OPENING = 64  # notes that are enough to tell which part a line came from


def single_line(notes: Sequence[Note], *, lowest: bool = False) -> Line:
    """The top (or bottom) line. A note that starts under a held one belongs to another line."""
    sign = 1 if lowest else -1
    line: list[Note] = []
    for note in sorted(notes, key=lambda n: (round(n.start, 3), sign * n.pitch)):
        if line and (overlap := line[-1].end - note.start) > TINY:
            legato = overlap < min(line[-1].duration, note.duration) / 2
            together = note.start - line[-1].start < 1e-3
            if together or (sign * (note.pitch - line[-1].pitch) > 0 and not legato):
                continue
            line[-1] = line[-1]._replace(duration=note.start - line[-1].start)
        line.append(note)
    return tuple(line)


def _from_chords(notes: list[Note]) -> list[Line]:
    """Deal the notes of a keyboard texture out to four voices, at each moment that one starts."""
    lines: list[list[Note]] = [[], [], [], []]
    sounding: list[Note] = []
    for _, group in groupby(sorted(notes, key=lambda n: n.start), key=lambda n: round(n.start, 3)):
        struck = list(group)
        now = struck[0].start
        held = [n for n in sounding if n.start + n.duration - now > min(n.duration / 4, 0.2)]
        sounding = sorted([*held, *struck], key=lambda n: -n.pitch)
        del sounding[_MAX_SOUNDING // 2 : -_MAX_SOUNDING // 2]
        if len(sounding) > 1:
            inner = sounding[1:-1] or sounding
            dealt = {0: sounding[0], 1: inner[0], 2: inner[-1], 3: sounding[-1]}
        else:
            last = [lines[v][-1].pitch if lines[v] else centre for v, centre in ((0, 70), (3, 48))]
            dealt = {0 if sounding[0].pitch * 2 >= sum(last) else 3: sounding[0]}
        for voice, note in dealt.items():
            line = lines[voice]
            is_new = note.start >= now
            if line and (before := line[-1]).end > now + TINY:
                if before.pitch == note.pitch and not is_new:
                    continue
                line[-1] = Note(before.pitch, before.start, now - before.start, *before[3:])
            if is_new or voice in (1, 2):
                remainder = Note(note.pitch, now, note.end - now, *note[3:])
                line.append(note if note.start == now else remainder)
    return [tuple(line) for line in lines]


def _time(part: Part) -> float:
    """How long it sounds for, with a chord counted once."""
    return sum({note.start: note.duration for note in part.notes}.values())


def _height(part: Part) -> float:
    return fmean(note.pitch for note in part.notes)


def _gathered(parts: Sequence[Part]) -> tuple[list[Part], list[Note]]:
    """The voices that run through the piece, and the notes left over.

    A voice that comes and goes fills the gaps in the first of its staff, with its words.
    """
    gathered = []
    spare = []
    for _, group in groupby(parts, key=lambda part: part.staff):
        staff = list(group)
        times = [_time(part) for part in staff]
        full = [part for part, time in zip(staff, times) if time > 0.6 * max(times)]
        strays = [part for part, time in zip(staff, times) if time <= 0.6 * max(times)]
        if strays:
            line = single_line(full[0].notes)
            starts = [note.start for note in line]
            notes = list(full[0].notes)
            for note in (note for part in strays for note in part.notes):
                before = bisect_right(starts, note.end - TINY) - 1
                overlaps = before >= 0 and line[before].end > note.start + TINY
                (spare if overlaps else notes).append(note)
            all_words = [*full[0].words, *(word for stray in strays for word in stray.words)]
            full[0] = replace(full[0], notes=notes, words=all_words)
        gathered += full
    return gathered, spare


def _melody_of(parts: Sequence[Part]) -> Part:
    """The part that is named as the melody, or has the words, or is named as a singer.

    Of several, or failing all, it is the highest.
    """
    parts = [part for part in parts if not _ABOVE_THE_TUNE.search(part.name)] or parts
    most_words = max(len({word.start for word in part.words}) for part in parts)
    candidates = (
        [part for part in parts if _MELODY.search(part.name)]
        or [p for p in parts if p.words and len({w.start for w in p.words}) >= most_words / 2]
        or [part for part in parts if _SUNG.match(part.name)]
        or parts
    )
    longest = max(map(_time, candidates))
    return max((part for part in candidates if _time(part) >= longest / 4), key=_height)


def _words_of(part: Part) -> Words:
    """In order, with one syllable of a verse at a time."""
    words = {(word.start, word.verse): word for word in reversed(part.words)}
    return tuple(words[place] for place in sorted(words))


def find_voices(parts: Sequence[Part]) -> tuple[dict[str, Line], Words]:
    """The voices, and the melody's words."""
    parts, spare = _gathered(parts)
    named = {part.name.strip().lower(): part for part in parts}
    if len(named) == len(parts) and named.keys() <= set(VOICES):
        present = (name for name in VOICES if name in named)
        voices = {name: single_line(named[name].notes, lowest=name == "bass") for name in present}
        sung = max((named[name] for name in voices), key=lambda part: len(part.words))
        return voices, _words_of(sung)
    melody = _melody_of(parts)
    tune = single_line(melody.notes)
    others = [part for part in parts if part is not melody]
    if len(tune) < 0.8 * len(melody.notes) and not others and not melody.words:
        lines = [line for line in _from_chords([*melody.notes, *spare]) if line]
    else:
        taken = {(note.start, note.pitch) for note in tune}
        under = [note for note in melody.notes if (note.start, note.pitch) not in taken]
        lines = [tune, *_accompaniment(others, [*under, *spare], tune)]
    return dict(zip(_NAMES[len(lines)], lines)), _words_of(melody)


def _accompaniment(parts: list[Part], spare: list[Note], tune: Line) -> list[Line]:
    """Up to three lines, from the top down."""
    if len(parts) > 3:  # one that hardly plays must not take the place of a voice
        longest = max(map(_time, parts))
        parts = [part for part in parts if _time(part) >= longest / 3]
    ordered = sorted(parts, key=_height, reverse=True)
    lines = [single_line(part.notes, lowest=part is ordered[-1]) for part in ordered]
    has_chords = any(len(line) < 0.8 * len(part.notes) for line, part in zip(lines, ordered))
    if len(parts) < 3 and (has_chords or len(spare) > len(tune) / 4):
        all_notes = [*spare, *(note for part in parts for note in part.notes)]
        top, _, inner, bottom = _from_chords(all_notes)
        return [line for line in dict.fromkeys([top, inner, bottom]) if line]
    if len(lines) > 3:
        # Parts that double another add nothing. Of the rest, keep the lowest and the fullest two.
        upward = [*lines[::-1], tune]
        distinct = {tuple((round(n.start, 2), n.pitch % 12) for n in line): line for line in upward}
        lines = [line for line in reversed(distinct.values()) if line is not tune]
        filled = [sum(note.duration for note in line) for line in lines[:-1]]
        fullest = sorted(range(len(filled)), key=lambda i: -filled[i])[:2]
        lines = [lines[i] for i in sorted(fullest)] + lines[-1:]
    return lines


def find_programs(parts: Sequence[Part], voices: Mapping[str, Line]) -> dict[str, int]:
    """Each voice has the instrument of the part that gave it most of its opening."""
    played = [(part.program, {(note.start, note.pitch) for note in part.notes}) for part in parts if part.program]
    programs = {}
    for name, line in voices.items() if played else ():
        opening = {(note.start, note.pitch) for note in line[:_OPENING]}
        shared = [len(opening & notes) for _, notes in played]
        programs[name] = played[shared.index(max(shared))][0]
    return programs


def pick_part(parts: Sequence[Part], wanted: str) -> tuple[Line, Words]:
    """One line and its words: by its staff's number (from 1) or name, or by its voice."""
    staves = [next(group) for _, group in groupby(_gathered(parts)[0], key=lambda part: part.staff)]
    if wanted.isdecimal():
        if not 1 <= int(wanted) <= len(staves):
            raise RipienoError(f"there is no part {wanted}: the parts are 1 to {len(staves)}")
        part = staves[int(wanted) - 1]
        return single_line(part.notes), _words_of(part)
    voices, words = find_voices(parts)
    called = [part for part in staves if part.name.strip().lower() == wanted.lower()]
    if wanted.lower() in voices and not called:
        starts = {note.start for note in voices[wanted.lower()]}
        return voices[wanted.lower()], tuple(word for word in words if word.start in starts)
    for part in called or staves:
        if wanted.lower() in part.name.lower():
            return single_line(part.notes), _words_of(part)
    raise unknown("part", wanted, [*(ascii(p.name)[1:-1] for p in parts if p.name), *voices])
