"""Laying bars end to end, so that a short or a long one moves no later bar line off its note."""

from collections import Counter
from dataclasses import dataclass

from ..theory.metre import STEPS, Metre
from .sheet import CROTCHET, Bar, Sign, bar_length

_STEP = CROTCHET // STEPS


@dataclass(slots=True)
class Placed:
    index: int  # of the written bar
    length: int  # as played
    start: int = 0


def written_metres(bars: list[Bar]) -> list[Metre] | None:
    """Each bar's metre.

    Where the page has none, the commonest bar gives it. None if there are no bars to go by.
    """
    lengths = Counter(bar.length for bar in bars[1:-1] or bars[1:])
    commonest = (_of_length(length) for length, _ in lengths.most_common(1))
    usual = next(filter(None, commonest), None)
    stated = [Metre.playable(*bar.time) if bar.time else None for bar in bars]
    if len(bars) > 1 and stated[0] and stated[1] and stated[0].count == 1:
        stated[0] = None  # an upbeat with a signature of its own
    current = next(filter(None, stated[:2]), usual) or next(filter(None, stated), None)
    if current is None:
        return None
    return [current := metre or current for metre in stated]


def split_at_signs(bars: list[Bar]) -> list[Bar]:
    """Cut a bar at a Fine before the next strain's upbeat, or at a segno on an upbeat."""
    whole = bar_length(bars[0].time) if bars[0].time else bars[0].length
    upbeat = bars[0].length % whole
    result: list[Bar] = []
    for bar in bars:
        cut = bar.length - upbeat
        signs = bar.signs if upbeat and bar.length == whole else ()
        onsets = {head.at for head in bar.heads} if signs else set()
        last_before = max((at for at in onsets if at < cut), default=0)
        open_ended = not (bar.double or bar.times)
        fine = open_ended and any(s is Sign.FINE and last_before <= at < cut for at, s in signs)
        splits = cut in onsets and (fine or (cut, Sign.SEGNO) in signs)
        result += bar.split(cut) if splits else [bar]
    return result


def lay_out(
    bars: list[Bar],
    order: list[int],
    metres: list[Metre],
) -> tuple[list[Placed], list[tuple[int, Metre]]]:
    """Where each played bar starts, and the changes of metre that put a bar line there."""
    order = [
        index
        for before, index in zip([-1, *order], order)
        if index > before or not _ends_with(bars[before], bars[index], _ticks(metres[index]))
    ]
    placed = [Placed(index, bars[index].length) for index in order]
    time = -placed[0].length % _ticks(metres[order[0]]) if len(placed) > 1 else 0
    changes = [(0, metres[order[0]])]
    line = 0  # the bar line that the changes so far have reached
    n = 0
    while n < len(placed):
        metre = metres[order[n]]
        group = placed[n : n + (_pieces_of_bar(bars, placed, n, _ticks(metre)) if n else 1)]
        n += len(group)
        gap = _mend(bars, group, placed[n : n + 1], _ticks(metre)) if time == line else 0
        for each in group:
            each.start = time + gap * (each is group[-1] and len(group) > 1)
            time = each.start + each.length
        time += gap * (len(group) == 1)
        time += -time % _STEP  # a mistyped tuplet must not take the rest off the grid
        length = time - line
        if length % _ticks(metre) and n < len(placed) and length % (metre.beat * _STEP) == 0:
            metre = _of_length(length, metre) or metre
        if metre != changes[-1][1] or (line - changes[-1][0]) % _ticks(metre):
            changes.append((line, metre))
        line = time
    return placed, changes


def _ends_with(last: Bar, upbeat: Bar, whole: int) -> bool:
    """Whether a whole bar closes with the upbeat that it goes back to, which is played once."""
    if last.length != whole or upbeat.length > whole // 2 or not upbeat.heads:
        return False
    room = whole - upbeat.length
    tail = [(head.at - room, head.pitch) for head in last.heads if head.at >= room]
    return tail == [(head.at, head.pitch) for head in upbeat.heads]


def _ticks(metre: Metre) -> int:
    return metre.bar * _STEP


def _of_length(length: int, like: Metre | None = None) -> Metre | None:
    for unit in (like.unit if like else 4, 4, 8, 16):
        count, left = divmod(length * unit, 4 * CROTCHET)
        if not left:
            return Metre.playable(count, unit)
    return None


def _is_join(bars: list[Bar], before: Placed, after: Placed) -> bool:
    """Whether one strain ends here and one begins, so the two bars were not written to fit."""
    bar = bars[after.index]
    jumps = after.index != before.index + 1
    return jumps or bar.starts_repeat or bool(bars[before.index].times or bar.section)


def _pieces_of_bar(bars: list[Bar], placed: list[Placed], first: int, whole: int) -> int:
    """How many played bars make one: short ones that add up, or a strain's last and an upbeat."""
    total = 0
    for count, each in enumerate(placed[first : first + 4], 1):
        total += each.length
        if total == whole and count > 1:
            return count
    if first + 2 >= len(placed):
        return 1
    last, upbeat, following = placed[first : first + 3]
    is_upbeat = upbeat.length <= whole // 2 and upbeat.length + following.length != whole
    if last.length > whole or not is_upbeat or not _is_join(bars, last, upbeat):
        return 1
    # A player takes the upbeat's time from a long last note, but drops no note for it.
    room = whole - upbeat.length
    return 2 if all(head.at < room for head in bars[last.index].heads) else 1


def _mend(bars: list[Bar], group: list[Placed], following: list[Placed], whole: int) -> int:
    """Make a bar at a join whole.

    Gives the rest that it needs, or else shortens its first piece.
    """
    lacking = whole - sum(each.length for each in group)
    if len(group) > 1:
        group[0].length += min(lacking, 0)
        return max(lacking, 0)
    ends_strain = following and _is_join(bars, group[0], following[0]) and following[0].length >= whole
    return lacking if ends_strain and 0 < lacking <= whole // 2 and group[0].length > lacking else 0
