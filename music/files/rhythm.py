"""A bar of one voice as it is written: note heads, rests, ties and tuplets."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor, lcm

from ..theory.key import letter_and_sharps
from ..theory.metre import STEPS, Metre
from .sheet import Lyric
from .spans import Span

# Lengths in crotchets that one note head can show, longest first, each with its dots.
_DOTTINGS = ((Fraction(3, 2), 1), (1, 0))  # a note's share of its plain length, and its dots
_SHAPES = {Fraction(8, 2**n) * share: dots for n in range(14) for share, dots in _DOTTINGS}
_LONGEST_TUPLET = 4


@dataclass
class Written:
    start: Fraction
    length: Fraction  # as it sounds
    ratio: tuple[int, int] | None = None  # of its tuplet: so many notes in the time of so many
    opens_tuplet: int = 0  # how many heads the tuplet that starts here has
    closes_tuplet: bool = False
    letter: str = ""  # empty for a rest
    sharps: int = 0
    octave: int = 0
    tied_from: bool = False
    tied_to: bool = False
    fermata: bool = False
    lyrics: tuple[Lyric, ...] = ()
    melisma: bool = False  # whether it carries on the syllable of the note before
    opens_slur: bool = False
    closes_slur: bool = False

    @property
    def value(self) -> Fraction:
        """The length that its shape shows."""
        return self.length * Fraction(*self.ratio) if self.ratio else self.length

    @property
    def dots(self) -> int:
        return _SHAPES.get(self.value, 0)

    @property
    def plain(self) -> Fraction:
        """Its value without the dot."""
        return self.value * Fraction(2, 3) if self.dots else self.value


def spans_within(spans: Sequence[Span], start: Fraction, end: Fraction) -> Iterator[Span]:
    index = bisect_right(spans, start, key=lambda span: span.end)
    while index < len(spans) and spans[index].start < end:
        yield spans[index]
        index += 1


def written(
    spans: Sequence[Span],
    edges: Iterable[Fraction],
    bar_line: Fraction,
    metre: Metre,
) -> list[Written]:
    """The music from the first of `edges` to the last, with a new note head at each of them."""
    times = set(edges)
    start = min(times)
    end = max(times)
    inside = list(spans_within(spans, start, end))
    times |= {time for span in inside for time in span[:2] if start < time < end}
    heads = list(_heads(sorted(time - bar_line for time in times), Fraction(metre.beat, STEPS)))
    for head in heads:
        head.start += bar_line
        for span in spans_within(inside, head.start, head.start + head.length):
            head.letter, head.sharps = letter_and_sharps(span.spelling)
            head.octave = (span.pitch - head.sharps) // 12 - 1
            head.tied_from = head.start > span.start
            head.tied_to = head.start + head.length < span.end
            head.fermata = span.fermata and not head.tied_to
    return heads


def _odd_part(times: Iterable[Fraction]) -> int:
    """What divides the beat other than by halves: 3 for triplets, and 1 if nothing does."""
    number = lcm(*(time.denominator for time in times))
    return number // (number & -number)


def _heads(times: list[Fraction], beat: Fraction) -> Iterator[Written]:
    run = times[:1]
    for time in times[1:]:
        run.append(time)
        if _odd_part([time]) > 1 and time != times[-1]:
            continue
        for group in _tuplets(run):
            yield from _tuplet(group) if _odd_part(group) > 1 else _tied(group[0], group[-1], beat)
        run = [time]


def _tuplets(run: list[Fraction]) -> Iterator[list[Fraction]]:
    """Times between two on the plain grid: one tuplet if they are even, or else beat by beat."""
    first = run[0]
    last = run[-1]
    count = _odd_part(run)
    places = ((time - first) * count / (last - first) for time in run)
    even = last - first <= _LONGEST_TUPLET and all(place % 1 == 0 for place in places)
    if len(run) == 2 or even:
        yield run
        return
    beats = {Fraction(rounded(time)) for time in run[1:-1] for rounded in (floor, ceil)}
    inner_beats = (time for time in beats if first < time < last)
    for start, end in pairwise(sorted({first, last, *inner_beats})):
        yield [start, *(time for time in run if start < time < end), end]


def _tuplet(times: list[Fraction]) -> list[Written]:
    count = _odd_part(times)
    normal = 1 << count.bit_length() - 1
    if count in (5, 7) and (times[-1] - times[0]).numerator % 3 == 0:
        normal = 6  # in a dotted beat
    heads = []
    for start, end in pairwise(times):
        while start < end:
            length = _longest((end - start) * count / normal) * normal / count
            heads.append(Written(start, length, (count, normal)))
            start += length
    heads[0].opens_tuplet = len(heads)
    heads[-1].closes_tuplet = True
    return heads


def _longest(room: Fraction) -> Fraction:
    return room if room in _SHAPES else next((length for length in _SHAPES if length <= room), room)


def _tied(start: Fraction, end: Fraction, beat: Fraction) -> Iterator[Written]:
    """A length as note heads. One that starts off the beat shows where the next beat is."""
    while start < end:
        room = end - start
        if start % beat and room > min(beat, 1):
            room = min(room, -start % beat)
        elif room > beat and beat.numerator == 3:  # dotted beats are never cut across
            room = beat * 2 ** (int(room / beat).bit_length() - 1)
        elif room > beat and room not in _SHAPES:
            room -= room % beat
        yield Written(start, _longest(room))
        start += _longest(room)


def beams(heads: Sequence[Written], bar_line: Fraction, metre: Metre) -> list[bool]:
    """For each head, whether a beam joins it to the one before, within a beat or a tuplet."""
    beat = Fraction(2) if metre.unit == 2 else Fraction(max(metre.beat, STEPS), STEPS)
    joined = [False]
    for before, head in pairwise(heads):
        together = (before.start - bar_line) // beat == (head.start - bar_line) // beat
        if head.ratio or before.ratio:
            together = not (head.opens_tuplet or before.closes_tuplet)
        joined.append(together and all(each.letter and each.plain < 1 for each in (before, head)))
    return joined
