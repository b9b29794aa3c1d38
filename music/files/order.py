"""The order in which a sheet's bars are played: repeats, endings, jumps and lists of sections."""

from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from ...support.errors import RipienoError
from .limits import MAX_BARS, refuse_over
from .sheet import Bar, Sheet, Sign

_MAX_JUMPS = 32
_MAX_ENDINGS = 32
_PLAYED = "bars, with its repeats"


class Ending(NamedTuple):
    passes: frozenset[int]
    bars: range


def playing_order(sheet: Sheet) -> list[int]:
    """Each bar's index, as often as it is played."""
    bars = sheet.bars
    starts = [index for index, bar in enumerate(bars) if bar.section is not None]
    stops = [*starts[1:], len(bars)]
    spans = {bars[start].section: range(start, stop) for start, stop in zip(starts, stops)}
    if not sheet.sections or not set(sheet.sections) <= spans.keys():
        return _with_jumps(sheet)
    played = {name: _with_repeats(sheet, span) for name, span in spans.items()}
    order = _with_repeats(sheet, range(starts[0]))  # an introduction needs no name
    for name in sheet.sections:
        order += played[name]
        refuse_over(MAX_BARS, len(order), _PLAYED)
    return order


def _with_repeats(sheet: Sheet, span: range, *, once: bool = False) -> list[int]:
    """With `once`, as after a da capo: no repeats, and only the last endings."""
    bars = sheet.bars
    order: list[int] = []
    opened: list[int] = []  # the places in the order of start signs that are not yet closed
    fresh = 0  # where a repeat with no start sign goes back to
    index = span.start
    while index < span.stop:
        bar = bars[index]
        if bar.starts_repeat:
            opened.append(len(order))
        endings = _endings(bars, range(index, span.stop))
        if not endings:
            order.append(index)
        index = endings[-1].bars.stop if endings else index + 1
        if endings or bar.times:
            start = opened.pop() if opened else fresh
            body = order[start:]
            del order[start:]
            tails = _tails(bars, endings) if endings else [range(0)] * bar.times
            # Tune books close a second ending with a repeat sign that means nothing. Elsewhere it
            # leads back again.
            goes_on = index < span.stop and not bars[index].starts_repeat and not sheet.is_tune_book
            if len(endings) > 1 and bars[index - 1].times and goes_on:
                tails.append(range(0))
            for tail in tails[-1:] if once else tails:
                order += [*body, *tail]
                refuse_over(MAX_BARS, len(order), _PLAYED)
            fresh = len(order)
        elif bar.double and sheet.is_tune_book and index < span.stop:
            after_upbeat = len(order) == fresh + 1 and bar.length < bars[index].length
            fresh = fresh if after_upbeat else len(order)
    return order


def _endings(bars: list[Bar], span: range) -> list[Ending]:
    """The run of endings that starts at the first of these bars, if one does."""
    endings: list[Ending] = []
    start = span.start
    while start < span.stop and bars[start].ending and not (endings and bars[start].starts_repeat):
        refuse_over(_MAX_ENDINGS, len(endings), "endings to one repeat")
        if len(endings) > 1 and not bars[start - 1].times:
            break
        passes = bars[start].ending
        if len(endings) == 1 and passes == endings[0].passes == {2}:
            endings[0] = endings[0]._replace(passes=frozenset({1}))
        elif any(passes & earlier.passes for earlier in endings):
            if 1 in passes and len(endings) > 1:
                break  # it belongs to the next repeat
            passes = frozenset({max(max(earlier.passes) for earlier in endings) + 1})  # misnumbered
        stop = _end_of_ending(bars, range(start, span.stop), endings)
        endings.append(Ending(passes, range(start, stop)))
        start = stop
    # A bracket with no way back is only a label.
    leads_back = len(endings) > 1 or (endings and bars[start - 1].times and 1 in endings[0].passes)
    return endings if leads_back else []


def _end_of_ending(bars: list[Bar], span: range, earlier: list[Ending]) -> int:
    """An ending runs to its repeat sign or the next ending, since brackets are often short."""
    drawn = None
    for index in span:
        bar = bars[index]
        following = bars[index + 1] if index + 1 < span.stop else Bar(starts_repeat=True)
        if drawn is None and (bar.stops_ending or bar.double):
            drawn = index + 1
        # People leave out the repeat sign between a first ending and a second, but not between
        # later ones.
        later_ending = bool(following.ending) and 1 not in following.ending
        goes_on = later_ending and (not earlier or bool(bar.times))
        short_enough = not earlier or index + 1 - span.start <= len(earlier[0].bars)
        if goes_on or (bar.times and short_enough):
            return index + 1
        if bar.times or following.starts_repeat or following.ending:
            # What lies beyond the last ending is the next strain, whose repeat sign this may be.
            usual = span.start + (len(earlier[0].bars) if earlier else 1)
            return min(drawn or usual, index + 1)
    return span.stop


def _tails(bars: list[Bar], endings: list[Ending]) -> list[range]:
    """The ending for each pass."""
    by_pass = {n: ending.bars for ending in reversed(endings) for n in ending.passes}
    last = max(by_pass)
    tails = [by_pass.get(n, endings[0].bars) for n in range(1, last + 1)]
    if len(endings) == 1:  # what follows is the last ending, without its bracket
        tails += [endings[0].bars] * (bars[endings[0].bars[-1]].times - last - 1)
        tails.append(range(0))
    return tails


def _bar_lines(bars: list[Bar]) -> dict[Sign, list[int]]:
    """For each sign, the bar lines that have it. Line n comes before bar n."""
    lines: dict[Sign, set[int]] = defaultdict(set)
    for index, bar in enumerate(bars):
        for at, sign in bar.signs:
            before = at < bar.length if sign is Sign.SEGNO else sign is Sign.CODA and at == 0
            lines[sign].add(index + (not before))
    return {sign: sorted(lines[sign]) for sign in Sign}


def _with_jumps(sheet: Sheet) -> list[int]:
    lines = _bar_lines(sheet.bars)
    jumps = sorted({*lines[Sign.DA_CAPO], *lines[Sign.DAL_SEGNO]})
    refuse_over(_MAX_JUMPS, len(jumps), "D.C. and D.S. marks")
    straight = _with_repeats(sheet, range(len(sheet.bars)))
    if not jumps:
        return straight
    once = _with_repeats(sheet, range(len(sheet.bars)), once=True)
    order: list[int] = []
    ahead = straight
    for jump in jumps:
        if jump - 1 not in ahead:
            continue  # an earlier jump has passed over it
        taken = len(ahead) - ahead[::-1].index(jump - 1)
        target = _target(lines, jump)
        coda_signs = (*lines[Sign.TO_CODA], *lines[Sign.CODA])
        leaves = [line for line in coda_signs if target < line < jump]
        fines = [line for line in lines[Sign.FINE] if target < line <= jump]
        stop = min([*leaves[:1], *fines[-1:]], default=jump)
        again = straight if jump in lines[Sign.WITH_REPEATS] else once
        back = _between(again, target, stop)
        again_bars = set(again)  # a jump in a first ending is passed over the second time
        order += ahead[:taken]
        order += back if stop < jump else [index for index in back if index in again_bars]
        refuse_over(MAX_BARS, len(order), _PLAYED)
        codas = (line for line in lines[Sign.CODA] if line >= jump)
        coda = next(codas, jump) if stop in leaves else jump
        if stop in fines and jump == jumps[-1]:
            return order
        resumes = next((n for n, index in enumerate(straight) if index >= coda), len(straight))
        ahead = straight[resumes:]
    return order + ahead


def _target(lines: dict[Sign, list[int]], jump: int) -> int:
    if jump not in lines[Sign.DAL_SEGNO]:
        return 0
    before = bisect_left(lines[Sign.SEGNO], jump)
    if not before:
        raise RipienoError(f"bar {jump} says D.S., but no bar before it has the sign: add a segno, or write D.C.")
    return lines[Sign.SEGNO][before - 1]


def _between(order: list[int], start: int, stop: int) -> list[int]:
    """The part of an order from one bar line to the last time that it reaches another."""
    first = next((n for n, index in enumerate(order) if index >= start), len(order))
    if stop - 1 not in order:  # it is in a first ending, which is then the one to take
        before = [index for index in order[first:] if index < stop]
        return [*before, *range(before[-1] + 1 if before else start, stop)]
    return order[first : len(order) - order[::-1].index(stop - 1)]
