"""A voice as it is written: bars of tied notes and rests, spelt for the key."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..key import Key, letter_and_sharps
from ..metre import Metre
from ..score import Note, Score

DIVISIONS = 48  # to a crotchet
# Lengths that one note head can show, each as its plain value, dots, and whether it is in a triplet.
_SHAPES = {
    length: (plain, dots, triplet)
    for plain in (192, 96, 48, 24, 12, 6, 3)
    for length, dots, triplet in ((plain, 0, False), (plain * 3 / 2, 1, False), (plain * 2 / 3, 0, True))
    if length == int(length)
}


@dataclass(frozen=True)
class Written:
    length: int
    plain: int
    dots: int
    triplet: bool
    letter: str = ""  # empty for a rest
    sharps: int = 0
    octave: int = 0
    tied_from: bool = False
    tied_to: bool = False
    fermata: bool = False


def _ticks(crotchets: float) -> int:
    """The nearest demisemiquaver or triplet semiquaver, so that played lengths can be written."""
    exact = crotchets * DIVISIONS
    if abs(exact / 4 - round(exact / 4)) < 1e-3:
        return round(exact)
    return min(round(exact / 6) * 6, round(exact / 8) * 8, key=lambda t: abs(t - exact) + (t % 6 > 0))


def _spell(line: Sequence[Note], key: Key) -> Iterator[int]:
    for note, following in zip(line, [*line[1:], None]):
        spelling = key.spell(note.pitch)
        if note.spelling is not None:
            spelling = note.spelling
        elif following and note.pitch % 12 not in key.scale and following.pitch % 12 in key.scale:
            # A chromatic note that rises by a semitone is a leading note.
            if following.pitch - note.pitch == 1:
                spelling = key.spell(following.pitch) + 5
            elif following.pitch - note.pitch == -1 and spelling - key.sharps > 7 + key.minor:
                spelling -= 12
        yield spelling


def _pieces(place: int, length: int, beat: int) -> Iterator[int]:
    """Split a length into note heads. One that starts off the beat shows where the next beat is."""
    while length:
        room = length if place % beat == 0 or length <= beat else -place % beat
        fits = [int(n) for n, shape in _SHAPES.items() if n <= room and shape[2] == (room % 3 > 0)]
        piece = max(fits, default=room)
        yield piece
        place, length = place + piece, length - piece


def written_bars(score: Score, voice: str) -> Iterator[tuple[Metre, list[Written]]]:
    """The first bar starts at the upbeat, and the last ends with the music."""
    line = score.voices[voice]
    # A small gap before the next note is a breath or articulation, not a rest.
    nexts = [*(n.start for n in line[1:]), score.end]
    spans = [
        (_ticks(n.start), _ticks(following if following - n.end < 0.12 else n.end), n.pitch, spelling)
        for n, following, spelling in zip(line, nexts, _spell(line, score.key))
    ]
    spans = [span for span in spans if span[1] > span[0]]
    starts = [span[0] for span in spans]
    paused = {bisect_left(starts, _ticks(end)) - 1 for end in score.phrase_ends}
    index, finish = 0, _ticks(score.end)
    for number, (bar_start, bar_end, metre) in enumerate(score.bars()):
        first, last = _ticks(bar_start), min(_ticks(bar_end), finish)
        at = _ticks(score.start) if number == 0 and score.start < bar_end else first
        bar: list[Written] = []
        while at < last:
            start, end, pitch, spelling = spans[index] if index < len(spans) else (last, last, 0, 0)
            sounding = start <= at
            until = min(end if sounding else start, last)
            letter, sharps = letter_and_sharps(spelling)
            for length in _pieces(at - first, until - at, metre.beat * DIVISIONS // 4):
                shape = _SHAPES.get(length, (3, 0, False))
                more = at + length < end
                name = (letter, sharps, (pitch - sharps) // 12 - 1, at > start, more, index in paused and not more)
                bar.append(Written(length, *shape, *name) if sounding else Written(length, *shape))
                at += length
            index += sounding and at >= end
        if bar:
            yield metre, bar


def signature_of(key: Key) -> dict[str, int]:
    """Sharps (or flats, below 0) by letter."""
    return dict(letter_and_sharps(key.sharps + n) for n in range(-1, 6))
