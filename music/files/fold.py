"""Folding a score back into the bars of a page: what is played the same again gets repeat signs."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise

from ..score import Score, in_force
from ..theory.chords import Chord
from ..theory.key import Key
from ..theory.metre import STEPS, Metre
from .rhythm import spans_within
from .sheet import Sign
from .spans import Span, writable

_LONGEST_ENDING = 32  # crotchets, unless what it ends is longer still


@dataclass
class PageBar:
    """A bar, or the part of one on either side of a repeat sign."""

    start: Fraction
    end: Fraction
    bar_line: Fraction  # at or before its start
    metre: Metre
    key: Key
    passes: list[Fraction]  # every time at which it is played
    starts_repeat: bool = False
    times: int = 0  # how often its closing repeat sign has the passage played
    ending: tuple[int, ...] = ()  # the passes of the bracket that it is under
    opens_ending: bool = False
    closes_ending: bool = False
    signs: tuple[Sign, ...] = ()

    @property
    def is_whole(self) -> bool:
        return self.end - self.start == Fraction(self.metre.bar, STEPS)


def marks_within[T](
    marks: Sequence[tuple[Fraction, T]],
    start: Fraction,
    end: Fraction,
) -> Sequence[tuple[Fraction, T]]:
    first, last = (bisect_left(marks, time, key=lambda mark: mark[0]) for time in (start, end))
    return marks[first:last]


class Folder:
    def __init__(
        self,
        score: Score,
        voices: Mapping[str, list[Span]],
        tempos: list[tuple[Fraction, float]],
    ) -> None:
        self._score = score
        self._voices = list(voices.values())
        self._tempos = tempos
        bar_lines = [(writable(start), metre) for start, _, metre in score.bars()]
        self._lines = bar_lines or [(Fraction(0), score.metre)]
        chord_runs = groupby(score.chords, lambda mark: mark[1])
        self._changes = [(writable(next(run)[0]), chord) for chord, run in chord_runs]
        self._strain_starts = sorted(writable(time) for repeat in score.repeats for time in repeat)
        self._end = max(spans[-1].end for spans in self._voices if spans)
        entries = [spans[0].start for spans in self._voices if spans]
        first = min([*entries, *(at for at, _ in self._changes[:1])])
        # An upbeat needs no rests before it, unless it is all there is.
        is_upbeat = len(self._lines) > 1 and first < self._lines[1][0] < self._end
        self._start = Fraction(first * 8 // 1, 8) if is_upbeat else Fraction(0)
        if is_upbeat and self._start != first:
            self._start = Fraction(first // 1)  # the whole beat of a tuplet

    def bars(self) -> list[PageBar]:
        page: list[PageBar] = []
        done = self._start
        chains = self._chains()
        for n, starts in enumerate(chains):
            has_inner = any(starts[0] < later[0] < starts[1] for later in chains[n + 1 : n + 2])
            is_ahead = starts[0] >= done and not has_inner
            if is_ahead and (folded := self._repeat(starts)):
                page += [*self._plain(done, starts[0]), *folded[0]]
                done = folded[1]
            elif len(starts) == 2 and (is_ahead or starts[0] < done <= starts[1]):
                whole = [*page, *self._plain(done, starts[1])]
                if self._da_capo(whole, starts):
                    return whole
        return page + self._plain(done, self._end)

    def _chains(self) -> list[list[Fraction]]:
        """For each passage that comes again, the times at which it starts."""
        chains: list[list[Fraction]] = []
        for first, again in sorted(self._score.repeats, key=lambda repeat: repeat.again):
            skipped = max(self._start - writable(first), 0)  # rests that the page leaves out
            first = writable(first) + skipped
            again = writable(again) + skipped
            # A pass that is much longer than the last is a da capo.
            if chains and chains[-1][-1] == first and again - first <= 1.25 * (first - chains[-1][-2]):
                chains[-1].append(again)
            elif first < again < self._end:
                chains.append([first, again])
        return chains

    def _line_before(self, time: Fraction) -> tuple[Fraction, Metre]:
        return self._lines[bisect_right(self._lines, time, key=lambda line: line[0]) - 1]

    def _plain(self, start: Fraction, end: Fraction) -> list[PageBar]:
        """A stretch of time, cut at its bar lines."""
        if start >= end:
            return []
        edges = sorted({start, end, *(at for at, _ in marks_within(self._lines, start, end))})
        key_at = self._score.key_at
        return [PageBar(a, b, *self._line_before(a), key_at(float(a)), [a]) for a, b in pairwise(edges)]

    def _content(self, start: Fraction, end: Fraction) -> tuple[object, ...]:
        """All that is written there but the words and the first chord."""
        notes = [
            [(max(s.start - start, -1e-9), min(s.end - start, end - start + 1e-9), s.pitch, s.fermata) for s in within]
            for within in (spans_within(spans, start, end) for spans in self._voices)
        ]
        chords, tempos, lines = (
            [(at - start, mark) for at, mark in marks_within(marks, start, end) if at > start]
            for marks in (self._changes, self._tempos, self._lines)
        )
        line, metre = self._line_before(start)
        tempo = in_force(self._tempos, start, self._score.tempo)
        key = self._score.key_at(float(start))
        return notes, chords, tempos, lines, start - line, metre, tempo, key

    def _chord_at(self, time: Fraction) -> list[Chord | None]:
        """The chord in force, in a list that is empty before the first."""
        passed = bisect_right(self._changes, time, key=lambda mark: mark[0])
        return [chord for _, chord in self._changes[max(passed - 1, 0) : passed]]

    def _is_played_at(self, bar: PageBar, time: Fraction) -> bool:
        end = time + bar.end - bar.start
        # With none, the last goes on.
        chord = self._chord_at(bar.start) or self._chord_at(time - Fraction(1, 1000))
        same = end <= self._end and chord == self._chord_at(time)
        return same and self._content(bar.start, bar.end) == self._content(time, end)

    def _repeat(self, starts: list[Fraction]) -> tuple[list[PageBar], Fraction] | None:
        """The bars of a repeat with its endings, and the time at which they are over."""
        if any(map(self._cuts_a_bar_short, starts[1:])):
            return None  # a player would fill that bar out before going back
        lengths = [b - a for a, b in pairwise(starts)]
        body = []
        for bar in self._plain(starts[0], starts[0] + min(lengths)):
            bar.passes = [start + bar.start - starts[0] for start in starts]
            if not all(self._is_played_at(bar, time) for time in bar.passes[1:]):
                break
            body.append(bar)
        if not body:
            return None
        shared = body[-1].end - starts[0]
        body[0].starts_repeat = True
        if all(length == shared for length in lengths):
            body[-1].times = len(starts)
            return body, starts[-1] + shared
        if shared == min(lengths):  # every pass needs an ending
            shared = body.pop().start - starts[0]
        endings_too_long = body and max(lengths) - shared > max(shared, _LONGEST_ENDING)
        if not body or endings_too_long or starts[-1] + shared >= self._end:
            return None
        endings = [self._plain(a + shared, b) for a, b in pairwise(starts)]
        endings.append([self._last_ending(starts[-1] + shared)])
        return [*body, *self._bracketed(endings)], endings[-1][0].end

    def _cuts_a_bar_short(self, time: Fraction) -> bool:
        line, metre = self._line_before(time - Fraction(1, 1000))
        return self._line_before(time)[0] == time and time - line < Fraction(metre.bar, STEPS)

    def _last_ending(self, start: Fraction) -> PageBar:
        """One bar, or as much of it as comes before the next strain's upbeat."""
        later = bisect_right(self._strain_starts, start)
        stop = min([start + _LONGEST_ENDING, self._end, *self._strain_starts[later : later + 1]])
        return self._plain(start, stop)[0]

    def _bracketed(self, endings: list[list[PageBar]]) -> list[PageBar]:
        """Endings that are alike share a bracket."""
        kept: list[list[PageBar]] = []
        for number, bars in enumerate(endings, 1):
            before = kept[-1] if kept and number < len(endings) else []
            same_cuts = [b.end - b.start for b in before] == [b.end - b.start for b in bars]
            if same_cuts and all(self._is_played_at(a, b.start) for a, b in zip(before, bars)):
                for old, new in zip(before, bars):
                    old.passes.append(new.start)
            else:
                kept.append(bars)
            for bar in kept[-1]:
                bar.ending += (number,)
        for bars in kept:
            bars[0].opens_ending = bars[-1].closes_ending = True
            bars[-1].times = 0 if bars is kept[-1] else len(bars[-1].ending) + 1
        return [bar for bars in kept for bar in bars]

    def _da_capo(self, page: list[PageBar], starts: list[Fraction]) -> bool:
        """If the rest of the piece is this page from some bar on, with no repeats, mark it so."""
        first = next((n for n, bar in enumerate(page) if starts[0] in bar.passes), None)
        if first is None:
            return False
        again: list[tuple[PageBar, Fraction]] = []
        time = starts[1]
        for _, run in groupby(page[first:], key=lambda bar: bar.ending):
            bars = list(run)
            # Only last endings are taken.
            for bar in bars if not (bars[-1].ending and bars[-1].times) else ():
                if time < self._end:
                    if not self._is_played_at(bar, time):
                        return False
                    again.append((bar, time))
                    time += bar.end - bar.start
        if time != self._end or page[-1].times or again[-1][0] is page[-1]:
            return False
        for bar, time in again:
            bar.passes.append(time)
        page[first].signs += (Sign.SEGNO,) if first else ()
        again[-1][0].signs += (Sign.FINE,)
        page[-1].signs += (Sign.DAL_SEGNO if first else Sign.DA_CAPO,)
        return True
