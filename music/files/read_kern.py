"""Humdrum kern, with its spines of words and chord symbols."""

import html
import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...support.errors import RipienoError, quoted
from ..theory.chords import parse_symbol
from ..theory.key import Key, Mode, pitch_of, spelling_of
from ..theory.qualities import BY_MUSICXML
from .directions import beat_of, number_in, signs_in, tempo_in
from .draft import Draft, Drafts
from .limits import MAX_PARTS, MAX_TEXT, MAX_WRITTEN, refuse_over
from .sheet import CROTCHET, Bar, Head, Line, Lyric, Sheet, number_after
from .text import lines_of
from .unfold import unfold

_NOTES = "**kern"
_WORDS = ("**text", "**silbe", "**lyrics")
_CHORDS = ("**mxhm", "**jazz", "**chord", "**chords")
_VOICES = {
    "*Isoprn": "soprano",
    "*Ialto": "alto",
    "*Itenor": "tenor",
    "*Ibass": "bass",
    "*Ivox": "voice",
}
_MAX_VOICES = 8  # on a staff; further ones share the last
_LENGTH = re.compile(r"(\d{1,4})(?:%(\d{1,4}))?")
_PITCH = re.compile(r"([a-gA-G])\1*")


@dataclass
class _Spine:
    kind: str
    staff: int  # its own, or that of the notes to its left
    number: int = 0  # which voice of the staff, or which line of words
    busy_until: int = 0
    cue: bool = False


def read_kern(path: Path) -> Drafts:
    pieces: list[list[tuple[int, str]]] = [[]]
    begun = False
    for number, line in enumerate(lines_of(path), 1):
        if (
            begun
            and line.startswith(("**", "!!!!SEGMENT"))
            and all(t.startswith(("**", "!")) for t in line.split("\t"))
        ):
            pieces.append([])
            begun = False
        begun |= line.startswith("**")
        if line.strip():
            pieces[-1].append((number, line.strip()))
    return [partial(_draft, piece) for piece in pieces]


def _draft(lines: list[tuple[int, str]]) -> Draft:
    return unfold(_sheet(lines))


def kern_sheet(path: Path) -> Sheet:
    """A file that has one piece."""
    return _sheet([(number, line) for number, line in enumerate(lines_of(path), 1) if line.strip()])


def _sheet(lines: list[tuple[int, str]]) -> Sheet:
    refuse_over(MAX_TEXT, sum(len(line) for _, line in lines), "characters in one piece")
    reader = _Reader()
    for number, line in lines:
        try:
            reader.read(line)
        except RipienoError as error:
            raise RipienoError(f"line {number}, in bar {reader.bar_number}: {error}") from error
    return reader.finish()


class _Reader:
    def __init__(self) -> None:
        self._sheet = Sheet([Bar()])
        self._spines: list[_Spine] = []
        self._now = 0  # ticks since the bar line
        self._notes = 0
        self._time: tuple[int, int] | None = None

    @property
    def _bar(self) -> Bar:
        return self._sheet.bars[-1]

    @property
    def bar_number(self) -> int:
        return number_after(self._sheet.bars[:-1], self._time)

    def read(self, line: str) -> None:
        tokens = [token.strip() for token in re.split("\t+", line)]
        if line.startswith("!"):
            self._comment(line)
        elif not self._spines:
            self._begin(tokens)
        elif len(tokens) != len(self._spines):
            raise RipienoError(f"it has {len(tokens)} fields between tabs, but there are {len(self._spines)} spines")
        elif line.startswith("*"):
            for spine, token in zip(self._spines, tokens):
                if spine.kind == _NOTES:
                    self._interpret(spine, token)
            self._rearrange(tokens)
        elif line.startswith("="):
            self._bar_line(tokens[0])
        else:
            self._data(tokens)

    def finish(self) -> Sheet:
        sheet = self._sheet
        self._bar_line("=")
        sheet.bars.pop()
        if not sheet.staves:
            raise RipienoError(f"it has no {_NOTES} spine")
        # The lowest part is on the left.
        sheet.staves.reverse()
        for bar in sheet.bars:
            for head in bar.heads:
                head.line = head.line._replace(staff=len(sheet.staves) - 1 - head.line.staff)
            if sheet.sections:  # the list spells out every repeat
                bar.times = 0
                bar.ending = frozenset()
        return sheet

    def _begin(self, kinds: list[str]) -> None:
        if not self._sheet.staves and all(kind.startswith("**") for kind in kinds):
            for kind in kinds:
                self._spines.append(self._new_spine(kind))

    def _new_spine(self, kind: str) -> _Spine:
        refuse_over(MAX_PARTS, max(len(self._spines), len(self._sheet.staves)), "spines")
        if kind == _NOTES:
            self._sheet.staves.append("")
        staff = max(len(self._sheet.staves) - 1, 0)
        verses = sum(s.staff == staff and s.kind in _WORDS for s in self._spines)
        return _Spine(kind, staff, verses if kind in _WORDS else 0)

    def _comment(self, line: str) -> None:
        heading = self._sheet.heading
        if record := re.match(r"!!!(OTL|COM)[^:]{0,10}:(.*)", line):
            text = html.unescape(record[2].strip())
            if record[1] == "OTL":
                heading.title = heading.title or text
            else:
                heading.composer = heading.composer or text
        for words in re.findall(r"!LO:TX[^\t]{0,200}?:t=([^:\t]*)", line):
            self._bar.signs += [(self._now, sign) for sign in signs_in(words)]
            for name, glyph in (("[quarter]", "♩"), ("[quarter-dot]", "♩."), ("[eighth]", "♪")):
                words = words.replace(name, glyph)
            if tempo := tempo_in(html.unescape(words), beat_of(self._time)):
                self._bar.tempos.append((self._now, tempo))

    def _interpret(self, spine: _Spine, token: str) -> None:
        sheet = self._sheet
        bar = self._bar
        if time := re.fullmatch(r"\*M(\d{1,3})/([1-9]\d{0,2})", token):
            bar.time = self._time = (int(time[1]) or 4, int(time[2]))
        elif token.startswith("*MM") and (tempo := number_in(token)):
            bar.tempos.append((self._now, tempo))
        elif token.startswith("*k["):
            bar.key = bar.key or Key.from_signature(token.count("#") - token.count("-"))
        elif key := re.fullmatch(r"\*([A-Ga-g])([#-]?):([a-z]*)", token):
            mode = Mode.named(key[3]) if key[3] else Mode(key[1].islower())
            tonic = spelling_of(key[1], key[2].replace("-", "b"))
            bar.key = Key.from_signature(tonic - (mode or Mode.MAJOR).fifths, mode or Mode.MAJOR)
            sheet.keys_named = True
        elif token.startswith("*>["):
            sheet.sections = [name.strip() for name in token[3:].rstrip("]").split(",")]
        elif token.startswith("*>") and "[" not in token:
            if self._now:
                self._bar_line("=")
            self._bar.section = token[2:]
            is_ending = re.fullmatch(r"\*>[1-9]", token)
            self._bar.ending = frozenset({int(token[2:])} if is_ending else ())
        elif token.startswith('*I"'):
            sheet.staves[spine.staff] = token[3:]
        elif token in _VOICES:
            sheet.staves[spine.staff] = sheet.staves[spine.staff] or _VOICES[token]
        elif token in ("*cue", "*Xcue"):
            spine.cue = token == "*cue"

    def _rearrange(self, tokens: list[str]) -> None:
        """Split, join, exchange, add and end spines."""
        spines: list[_Spine] = []
        taken = {(spine.staff, spine.number) for spine in self._spines if spine.kind == _NOTES}
        swapped = [spine for spine, token in zip(self._spines, tokens) if token == "*x"]
        for spine, token, before in zip(self._spines, tokens, ["", *tokens]):
            if token == "*^":
                free = (n for n in range(_MAX_VOICES) if (spine.staff, n) not in taken)
                number = next(free, _MAX_VOICES)
                taken.add((spine.staff, number))
                spines += [spine, replace(spine, number=number)]
            elif token == "*v" and before == "*v" and spines[-1].staff == spine.staff:
                spines[-1].busy_until = max(spines[-1].busy_until, spine.busy_until)
                spines[-1].number = min(spines[-1].number, spine.number)
            elif token == "*x":
                spines.append(swapped.pop())
            elif token == "*+":
                spines += [spine, _Spine("", spine.staff)]
            elif token.startswith("**"):
                spines.append(self._new_spine(token))
            elif token != "*-":
                spines.append(spine)
        refuse_over(MAX_PARTS, len(spines), "spines")
        self._spines = spines

    def _bar_line(self, token: str) -> None:
        bars = self._sheet.bars
        if self._now:
            self._bar.length = self._now
            for spine in self._spines:
                spine.busy_until = max(spine.busy_until - self._now, 0)
            self._now = 0
            bars.append(Bar())
        if len(bars) > 1:
            if re.search(r":[|!]", token):
                bars[-2].times = 2
            bars[-2].double |= "||" in token or token.startswith("==")
        self._bar.starts_repeat |= bool(re.search(r"[|!]:", token))

    def _data(self, tokens: list[str]) -> None:
        struck: dict[int, Head] = {}  # by staff
        graced = False
        for spine, token in zip(self._spines, tokens):
            if token == ".":
                continue
            if spine.kind == _NOTES and "q" in token.lower():
                graced = True
            elif spine.kind == _NOTES:
                if heads := self._chord(spine, token):
                    struck.setdefault(spine.staff, heads[0])
            elif spine.kind in _WORDS and spine.staff in struck and token.strip("-_|"):
                lyric = Lyric(spine.number, html.unescape(token.strip("-_")), token.endswith("-"))
                struck[spine.staff].lyrics += (lyric,)
            elif spine.kind in _CHORDS:
                self._bar.chords.append((self._now, parse_symbol(_symbol(token))))
        ends = [spine.busy_until for spine in self._spines if spine.busy_until > self._now]
        # A line of grace notes, or of nothing but dynamics, takes no time while every note is still
        # held.
        moved = any(s.kind == _NOTES and token != "." for s, token in zip(self._spines, tokens))
        if ends and moved and not graced:
            self._now = min(ends)

    def _chord(self, spine: _Spine, token: str) -> list[Head]:
        """One note or rest, or several with spaces between."""
        heads = []
        length = 0
        for n, note in enumerate(token.split()):
            length = _length(note) or length
            pitch = _PITCH.search(note)
            if not length or not (pitch or "r" in note):
                raise RipienoError(f"{quoted(note)} is not a note or a rest")
            if n == 0:
                spine.busy_until = self._now + length
            if pitch is None or "r" in note or spine.cue:
                continue
            letter = pitch[1].upper()
            sharps = note.count("#") - note.count("-")
            octave = 3 + len(pitch[0]) if pitch[1].islower() else 4 - len(pitch[0])
            line = Line(spine.staff, str(spine.number))
            sounding = pitch_of(letter, sharps, octave)
            head = Head(line, self._now, length, sounding, spelling_of(letter, sharps))
            head.tied_to = "[" in note or "_" in note
            head.tied_from = "]" in note or "_" in note
            head.fermata = ";" in note
            heads.append(head)
        self._notes += len(heads)
        refuse_over(MAX_WRITTEN, self._notes, "notes")
        self._bar.heads += heads
        return heads


def _length(note: str) -> int:
    """In ticks; 0 if it gives none.

    The number is a share of a semibreve, and each 0 doubles one.
    """
    match = _LENGTH.search(note)
    if not match:
        return 0
    semibreves = int(match[2] or 1) / int(match[1]) if int(match[1]) else 2 ** len(match[1])
    return round(4 * CROTCHET * semibreves * (2 - 0.5 ** note.count(".")))


def _symbol(token: str) -> str:
    """A chord as people type it, from `B- minor-seventh/F` or `2B-:min7`."""
    match = re.fullmatch(r"[\d.]*([A-G])([#-]?)[ :]?([^/;]*)(?:/([A-Ga-g][#-]?))?;?", token)
    if not match:
        return "N.C." if token.strip("0123456789.;") == "r" else token
    bass = f"/{match[4]}" if match[4] else ""
    quality = BY_MUSICXML.get(match[3], match[3].replace(":", ""))
    return match[1] + match[2].replace("-", "b") + f"({quality})" + bass
