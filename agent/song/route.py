"""Where the band is in a song: its intro, its verses, a loop, and the last chord."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import Any

from ...music import STEPS, Chord, RipienoError
from ..parameters import bars_of
from .song import Bar, Song

_AHEAD = 4  # changes of chord that a backing is told of


class Route:
    def __init__(self, song: Song, settings: Mapping[str, Any]) -> None:
        self.song = song
        self.course = song.course()
        self._settings = settings
        self._loop: tuple[int, int] | None = None
        self.at = song.start  # the next step
        self.verse = 1
        self.intro = 0  # steps of it that are left
        self._intro_bars = 0  # and bar lines
        self._last_verse: int | None = None  # if an ending has been asked for

    @property
    def entry(self) -> int:
        """The step at which the player comes in."""
        song = self.song
        if self._loop:
            return self._loop[0]
        return int(song.step_for(0, 0)) if song.tune else song.start

    @property
    def bar(self) -> Bar:
        bar = self.song.bar_at(self.at)
        is_borrowed = self.intro and self.verse < 1
        return bar._replace(number=self.song.bar_at(self.entry).number - self._intro_bars) if is_borrowed else bar

    @property
    def place(self) -> int:
        return self.at - self.song.bar_at(self.at).start

    @property
    def is_last_verse(self) -> bool:
        if self._last_verse is not None:
            return self.verse >= self._last_verse and not self.intro
        verses = self._settings["verses"]
        return bool(self.song.tune) and not self._loop and 0 < verses <= self.verse and not self.intro

    @property
    def is_at_the_close(self) -> bool:
        return self.is_last_verse and self.at >= self.song.last

    @property
    def ends_phrase(self) -> bool:
        """Whether the next step is a phrase's last."""
        ends = self.song.phrase_ends
        n = bisect_left(ends, self.at + 1)
        return n < len(ends) and ends[n] == self.at + 1

    @property
    def ends_fermata(self) -> bool:
        """Whether one is held until the next step."""
        step = self.song.end if self.at == self.song.start and self.verse > 1 else self.at
        return self.course.is_held((step - 0.5) / STEPS, 1 / STEPS) and not self.intro

    def end_intro(self) -> None:
        """The player has come in, perhaps a little early."""
        self.intro = 0

    def restart(self, intro: int) -> None:
        """The intro is the bars that lead to the tune: those written before it, and then the song's last."""
        song = self.song
        self.at = self.entry
        self.verse = 1
        self.intro = self._intro_bars = 0
        self._last_verse = None
        is_upbeat = 2 * self.place >= song.bar_at(self.at).metre.bar
        for _ in range(intro + (intro > 0 and self.place > 0 and not is_upbeat)):
            self._back_a_bar()

    def _back_a_bar(self) -> None:
        """To the bar line before the next step."""
        start, end = self._circuit()
        was_on_line = self.place == 0
        if self.at == start or self.song.bar_at(self.at - 1).start < start:
            self.intro += self.at - start
            self.at = end
            self.verse = 0
        line = max(self.song.bar_at(self.at - 1).start, start)
        self.intro += self.at - line
        self.at = line
        self._intro_bars += was_on_line

    def take_loop(self) -> None:
        """From the settings. Bars that the song lacks make no loop."""
        bars = bars_of(self._settings["loop"])
        try:
            self._loop = bars and self.song.span_of(*bars, since=self._pass_start())
        except RipienoError:
            self._loop = None
        self.course.go_round(self._loop and (self._loop[0] / STEPS, self._loop[1] / STEPS))

    def bar_start(self, number: int) -> int:
        return self.song.span_of(number, number, self._pass_start())[0]

    def _pass_start(self) -> int:
        """Where the present pass of a repeat began."""
        return int(STEPS * max((again for _, again in self.song.repeats if again * STEPS <= self.at), default=0))

    @property
    def is_off_the_loop(self) -> bool:
        return self._loop is not None and not self._loop[0] <= self.at < self._loop[1]

    def ask_for_ending(self) -> None:
        """A chart ends on its first chord, when that next comes."""
        self._last_verse = max(self.verse, 1) + (self.song.tune is None)
        self.course.go_round(None)
        self._loop = None

    def _circuit(self) -> tuple[int, int]:
        return self._loop if self._loop and self.at < self._loop[1] else (self.song.start, self.song.end)

    def move(self) -> None:
        start, end = self._circuit()
        self.at += 1
        if self.at >= end:
            self.at = start
            self.verse += self._loop is None or self.verse < 1
        if self.intro:
            self.intro -= 1
            self._intro_bars -= self.place == 0

    def wind(self, steps: int) -> None:
        """Forward, however far."""
        start, end = self._circuit()
        rounds = max((steps - self.intro) // (end - start), 0)
        for _ in range(steps - rounds * (end - start)):
            self.move()
        self.verse += rounds * (self._loop is None)

    def go_to(self, step: int) -> None:
        """A short way on may lead into the next verse, and a short way back into the last."""
        ahead = self.distance(step)
        if self._loop is None and abs(ahead) <= 2 * self.bar.metre.bar and ahead * (step - self.at) < 0:
            self.verse += int(math.copysign(1, ahead))
        self.verse = max(self.verse, 1)
        self.at = step if step < self.song.end else self.song.start
        self.intro = 0

    def distance(self, step: float) -> float:
        """Steps from the next one, the shorter way round."""
        return round(self.course.distance(self.at / STEPS, step / STEPS) * STEPS, 6)

    def chord(self) -> Chord | None:
        """After the first time, the last chord stays under an upbeat that has none."""
        song = self.song
        if self.at < song.changes[0] and (self.verse > 1 or self._settings["intro"]):
            return song.chords[-1]
        return song.chord_at(self.at)

    def coming(self) -> Iterator[tuple[int, Chord]]:
        """The next few changes of chord, each with the steps until then."""
        song = self.song
        start, end = self._circuit()
        if self.is_last_verse:
            end = song.last + 1
        changes = [(step - self.at, chord) for step, chord in song.changes_in(self.at + 1, end, _AHEAD)]
        if len(changes) < _AHEAD and not self.is_last_verse:
            again = [(start, song.chord_at(start)), *song.changes_in(start + 1, end, _AHEAD)]
            changes += [(end - self.at + step - start, chord) for step, chord in again]
        before = self.chord()
        for steps, chord in changes:
            if chord and chord != before:
                yield steps, chord
            before = chord
