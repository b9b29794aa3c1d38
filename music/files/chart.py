"""Chord charts as people type them, such as `3/4 |: C | F G7 :| C`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from ...support.errors import RipienoError, quoted
from ..score import Score
from ..theory.chords import NO_CHORD, Chord, parse_symbol
from ..theory.metre import STEPS, Metre
from .directions import passes_in
from .order import playing_order
from .sheet import Bar, Sheet

MAX_CHARACTERS = 2000
MAX_BARS = 1000  # as played
_BEAT = "/"
_SAME_BAR = "%"
_SIGNS = str.maketrans(
    {"𝄆": "|:", "𝄇": ":|", "𝄀": "|", "𝄁": "||", "‖": "||", "│": "|", "｜": "|", "¦": "|", "𝄎": "%", "…": "..."}
)
# The name of a section, as `Verse 1:` before its chords or `[Bridge]` on a line of its own.
_LABEL = re.compile(r"\A\s*(?:[^\W\d][\w ']{0,20}:(?![|:])|\[[^\W\d][\w ']{0,20}\]\s*\Z)")
_TOKEN = re.compile(
    r"(?P<line>(?::\s?)?\[?\|[|\]]*(?:\s?:(?!\|))?|::)"
    r"|(?P<metre>[(\[]?\d+/\d+[)\]]?)"
    r"|(?P<times>\(?(?:[x×]\s?\d{1,2}|\d{1,2}[x×])\)?(?![^\s|]))"
    r"|(?P<ending>\[?\d(?:[,-]\d)*\.?(?![\d/]))"
    r"|(?P<none>\(?[Nn]\.?\s?[Cc]\b\.?\)?)"
    r"|(?P<dash>[-–—](?![^\s|:]))"
    r"|(?P<beat>[/.])"
    r"|(?P<same>%)"
    r"|(?P<chord>(?:\([^()|]*\)|/(?=\w)|[^\s|:,;/.%])+|[^\s,;])"
)


@dataclass
class _Written:
    metre: Metre
    signs: Bar = field(default_factory=Bar)  # its repeat signs and ending
    slots: list[str] = field(default_factory=list)  # names of chords, and marks that carry one on


def parse_chart(text: str, metre: Metre | None = None) -> Score:
    """A score with chords and no notes, which lasts until its one phrase end. Repeats are written out.

    A time signature in the text outranks `metre`. Raises RipienoError, with the bar and the cause.
    """
    if len(text) > MAX_CHARACTERS:
        raise RipienoError(f"a chart may have at most {MAX_CHARACTERS:,} characters")
    lines = [_LABEL.sub("", line) for line in text.translate(_SIGNS).splitlines()]
    written = _Reader(metre or Metre()).read(lines)
    changes = _changes(written)
    if not any(chord for bar in changes for _, chord in bar):
        raise RipienoError("it has no chords: write a chart such as C | F | G7")
    order = playing_order(Sheet([bar.signs for bar in written]))
    if len(order) > MAX_BARS:
        raise RipienoError(f"a chart may have at most {MAX_BARS:,} bars, with its repeats")
    *starts, end = accumulate((written[index].metre.crotchets for index in order), initial=0.0)
    chords = [(start + step / STEPS, chord) for start, index in zip(starts, order) for step, chord in changes[index]]
    metres = [(start, written[index].metre) for start, index in zip(starts, order)]
    first, *later = (next(run) for _, run in groupby(metres, key=lambda mark: mark[1]))
    return Score(
        {},
        metre=first[1],
        metre_changes=tuple(later),
        chords=tuple(next(run) for _, run in groupby(chords, key=lambda mark: mark[1])),
        phrase_ends=(end,),
    )


class _Reader:
    """Cuts the text into bars."""

    def __init__(self, metre: Metre) -> None:
        self._bars: list[_Written] = []
        self._bar = _Written(metre)
        self._has_bar_lines = False
        self._counts_beats = False

    def read(self, lines: list[str]) -> list[_Written]:
        tokens = [list(_TOKEN.finditer(line)) for line in lines]
        kinds = {token.lastgroup for line in tokens for token in line}
        self._has_bar_lines = "line" in kinds
        self._counts_beats = "beat" in kinds
        try:
            for line in tokens:
                for before, token in zip(["", *(each[0] for each in line)], line):
                    self._take(str(token.lastgroup), token[0], before)
                if self._bar.slots and not self._has_bar_lines:
                    raise RipienoError(f"it has too few beats for {self._bar.metre}: put | between the bars")
                self._close()
            if self._bar.signs.starts_repeat or self._bar.signs.ending:
                raise RipienoError("it has no chord")
        except RipienoError as error:
            raise RipienoError(f"bar {len(self._bars) + 1}: {error}") from error
        return self._bars

    def _take(self, kind: str, text: str, before: str) -> None:
        if kind == "line":
            self._bar_line(text, before)
        elif kind == "metre" and not self._bar.slots:
            self._bar.metre = Metre.parse(text.strip("()[]"))
        elif kind == "ending" and self._has_bar_lines and not self._bar.slots:
            self._bar.signs.ending = passes_in(text)
        elif kind == "times":
            if not (self._bars and before.startswith(":")):
                raise RipienoError(f"{quoted(text)} must follow a repeat sign, as in |: C | G :| x3")
            self._bars[-1].signs.times = max(int(text.strip("()x× ")), 1)
        elif kind != "dash" or self._has_bar_lines:  # with none, dashes only part the chords
            self._add({"none": NO_CHORD, "beat": _BEAT, "dash": _BEAT}.get(kind, text))

    def _add(self, slot: str) -> None:
        bar = self._bar
        bar.slots.append(slot)
        is_full = not self._counts_beats or len(bar.slots) == bar.metre.beats or bar.slots == [_SAME_BAR]
        if is_full and not self._has_bar_lines:
            self._close()

    def _bar_line(self, text: str, before: str) -> None:
        if text == before == "|":  # an empty bar carries the chord on
            self._bar.slots += [_BEAT] * bool(self._bars)
        self._close()
        if text.startswith(":"):
            if not self._bars:
                raise RipienoError("there is nothing before :| to repeat")
            self._bars[-1].signs.times = 2
        self._bar.signs.starts_repeat |= text.endswith(":")

    def _close(self) -> None:
        if self._bar.slots:
            self._bars.append(self._bar)
            self._bar = _Written(self._bar.metre)


def _changes(bars: list[_Written]) -> list[list[tuple[int, Chord | None]]]:
    """Each bar's chords, by their steps in it."""
    found: list[list[tuple[int, Chord | None]]] = []
    slots: list[str] = []
    for number, bar in enumerate(bars, 1):
        try:
            if not found and bar.slots[0] in (_BEAT, _SAME_BAR):
                raise RipienoError("there is no chord before it to carry on")
            slots = slots if bar.slots == [_SAME_BAR] else bar.slots
            named = zip(_steps(slots, bar.metre), slots)
            found.append([(step, _chord(name)) for step, name in named if name not in (_BEAT, _SAME_BAR)])
        except RipienoError as error:
            raise RipienoError(f"bar {number}: {error}") from error
    return found


def _steps(slots: list[str], metre: Metre) -> Iterator[int]:
    """Where each slot starts: evenly if that puts them on beats or quavers, and otherwise on beats."""
    count = len(slots)
    spare = metre.beats - count
    if metre.beats % count == 0 or (spare < 0 and metre.bar % (2 * count) == 0):
        return iter(range(0, metre.bar, metre.bar // count))
    if spare < 0:
        raise RipienoError(f"{count} chords and beats do not fit a bar of {metre}: is a | missing?")
    if _BEAT in slots:  # the beats have been counted, so the last chord has the rest
        return iter(range(0, metre.bar, metre.beat))
    each, longer = divmod(metre.beats, count)
    return accumulate((metre.beat * (each + (n < longer)) for n in range(count)), initial=0)


def _chord(name: str) -> Chord | None:
    """Brackets round a whole name mark a chord that may be left out. It is played."""
    return parse_symbol(name[1:-1] if name[0] + name[-1] in ("()", "[]") else name)
