"""Playing a sheet through: every pass written out, with ties joined and each pass's own words."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby, takewhile

from ...support.errors import RipienoError
from ..score import Note, Repeat, Syllable
from .barring import Placed, lay_out, split_at_signs, written_metres
from .draft import Draft, Part
from .limits import MAX_BARS, MAX_NOTES, refuse_over
from .order import playing_order
from .sheet import CROTCHET, Bar, Head, Line, Sheet


def unfold(sheet: Sheet, *, repeats: bool = True) -> Draft:
    refuse_over(MAX_BARS, len(sheet.bars), "bars")
    if not any(bar.heads for bar in sheet.bars):
        only_chords = ", only chord symbols" * any(bar.chords for bar in sheet.bars)
        raise RipienoError(f"it has no melody: there are no pitched notes{only_chords}")
    bars = sheet.bars = split_at_signs(sheet.bars)
    order = playing_order(sheet) if repeats else list(range(len(bars)))
    sizes = [
        len(bar.chords + bar.tempos + bar.graces) + sum(1 + len(head.lyrics) for head in bar.heads) for bar in bars
    ]
    refuse_over(MAX_NOTES, sum(sizes[index] for index in order), "notes, with its repeats")
    draft = Draft([], sheet.heading, keys_named=sheet.keys_named, notated=True, unknown_chord=sheet.unknown_chord)
    if metres := written_metres(bars):
        placed, changes = lay_out(bars, order, metres)
        draft.metres = [(at / CROTCHET, metre) for at, metre in changes]
        draft.barred = True
    else:
        starts = accumulate((bars[index].length for index in order), initial=0)
        placed = [Placed(index, bars[index].length, start) for index, start in zip(order, starts)]
    _add_marks(draft, bars, placed)
    _add_notes(draft, sheet, placed)
    draft.repeats = list(_returns(placed))
    return draft


def _returns(placed: list[Placed]) -> Iterator[Repeat]:
    """Each place where the music goes back to a bar that has been played."""
    played: dict[int, int] = {}
    before = -1
    for each in placed:
        if each.index in played and each.index <= before:
            yield Repeat(played[each.index] / CROTCHET, each.start / CROTCHET)
        played[each.index] = each.start
        before = each.index


def _add_marks(draft: Draft, bars: list[Bar], placed: list[Placed]) -> None:
    keys = list(accumulate((bar.key for bar in bars), lambda before, key: key or before))
    draft.tempos = _as_played([bar.tempos for bar in bars], placed)
    draft.chords = _as_played([bar.chords for bar in bars], placed)
    draft.graces = [((each.start + at) / CROTCHET, pitch) for each in placed for at, pitch in bars[each.index].graces]
    draft.written_bars = [(each.start / CROTCHET, each.index) for each in placed]
    draft.keys = [(each.start / CROTCHET, key) for each in placed if (key := keys[each.index])]


def _as_played[T](marks: list[list[tuple[int, T]]], placed: list[Placed]) -> list[tuple[float, T]]:
    """From each bar's marks. Going back brings back the one that was in force there."""
    # Of two at one time, the upper part's stands.
    marks = [sorted(dict(reversed(own)).items()) for own in marks]
    in_force = list(accumulate(marks, lambda before, own: own[-1:] or before, initial=[]))
    found: list[tuple[float, T]] = []
    before = -1
    for each in placed:
        own = dict(marks[each.index])
        for _, mark in in_force[each.index] if each.index <= before and 0 not in own else ():
            if not found or mark != found[-1][1]:
                found.append((each.start / CROTCHET, mark))
        heard = ((at, mark) for at, mark in own.items() if at < each.length)
        found += [((each.start + at) / CROTCHET, mark) for at, mark in heard]
        before = each.index
    return found


def _add_notes(draft: Draft, sheet: Sheet, placed: list[Placed]) -> None:
    parts: dict[Line, Part] = {}
    # By staff, pitch and end: the notes that a tie could join, each with its part, its index there,
    # and its head.
    joinable: dict[tuple[int, int, int], list[tuple[Part, int, Head]]] = {}
    paused: list[tuple[Part, int]] = []
    for each, verses in zip(placed, _verses(sheet.bars, placed)):
        for head in sorted(sheet.bars[each.index].heads, key=lambda head: head.at):
            if head.line not in parts:
                parts[head.line] = Part(sheet.staves[head.line.staff], [], head.line.staff)
            part = parts[head.line]
            start = each.start + head.at
            end = start + head.length
            if each.length < sheet.bars[each.index].length:  # an upbeat has taken some of its time
                end = min(end, each.start + each.length)
            for lyric in head.lyrics:
                if lyric.line in verses:
                    verse = verses[lyric.line]
                    part.words.append(Syllable(start / CROTCHET, lyric.text, verse, lyric.hyphen))
            if tie := _tie_to(head, joinable.get((head.line.staff, head.pitch, start), [])):
                part, index = tie
                held = part.notes[index]
                duration = (end - round(held.start * CROTCHET)) / CROTCHET
                part.notes[index] = held._replace(duration=duration)
            else:
                index = len(part.notes)
                duration = (end - start) / CROTCHET
                note = Note(head.pitch, start / CROTCHET, duration, spelling=head.spelling)
                part.notes.append(note)
            joinable.setdefault((head.line.staff, head.pitch, end), []).append((part, index, head))
            if head.fermata:
                paused.append((part, index))
    top_down = sorted(parts, key=lambda line: (line.staff, len(line.voice), line.voice))
    draft.parts = [parts[line] for line in top_down]
    top = min((part.staff for part, _ in paused), default=0)
    pauses = {part.notes[index].end for part, index in paused if part.staff == top}
    draft.phrase_ends = sorted(pauses)


def _tie_to(head: Head, before: list[tuple[Part, int, Head]]) -> tuple[Part, int] | None:
    """The note that this one continues, taken out of those `before` it.

    Only one end of a tie may be marked.
    """
    for n, (part, index, earlier) in enumerate(before[:8]):
        marks = earlier.tied_to + head.tied_from
        if marks == 2 or (marks and earlier.line == head.line):
            del before[n]
            return part, index
    return None


def _verses(bars: list[Bar], placed: list[Placed]) -> list[dict[int, int]]:
    """For each played bar, the lines of words that it sings, and the verse that each belongs to.

    Under a repeat the lines take the passes in turn. Where a pass has no line, as in a refrain, it
    sings the first.
    """
    lines = [{lyric.line for head in bar.heads for lyric in head.lyrics} for bar in bars]
    plays = Counter(each.index for each in placed)
    so_far: Counter[int] = Counter()
    turns: list[tuple[int, int]] = []  # this pass, from 0, and how many there are
    for each in placed:
        turns.append((so_far[each.index], plays[each.index]))
        so_far[each.index] += 1
    found: list[dict[int, int]] = []
    before = (0, 1)
    for turn, run in groupby(zip(turns, placed), key=lambda pair: pair[0]):
        indices = [each.index for _, each in run]
        written = [lines[index] for index in indices]
        if turn == (0, 1) and bars[indices[0]].ending:
            # An ending may keep to its pass's lines, although it is played only once.
            kept = list(takewhile(lambda own, before=before: all(n % before[1] == before[0] for n in own), written))
            found += _sung(kept, *before)
            written = written[len(kept) :]
        found += _sung(written, *turn)
        before = turn
    return found


def _sung(written: list[set[int]], turn: int, passes: int) -> Iterator[dict[int, int]]:
    """For a run of bars on one pass, given the lines that each has."""
    runs = groupby(written, key=lambda lines: all(line % passes != turn for line in lines))
    for lacking, group in runs:
        run = list(group)
        own = turn
        # One bar with no syllable is only a long note.
        if lacking and (sum(map(bool, run)) > 1 or len(run) == len(written)):
            others = sorted({line % passes for lines in run for line in lines})
            own = others[turn % len(others)] if others else turn
        for lines in run:
            yield {line: line // passes + 1 for line in lines if line % passes == own}
