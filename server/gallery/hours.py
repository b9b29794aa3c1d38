"""`[hours]`: opening hours."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any

from ...support.errors import RipienoError, quoted, unknown
from ...support.toml import Texts, convert, under, within

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_HOUR = 3600  # seconds
_DAY = 24 * _HOUR
_WEEK = 7 * _DAY
_TIME = r"(\d{1,2})(?:[:.](\d\d))?\s*([ap]m)?"


@dataclass(frozen=True)
class Hours:
    spans: tuple[tuple[int, int], ...]  # seconds from Monday's start; an end may pass the week's
    fade: float = 20.0  # seconds

    def level(self, when: datetime) -> float:
        """0 when closed, 1 when open, and between during the fades, which lie inside the hours."""
        midnight = when.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
        monday = midnight - timedelta(days=when.weekday())
        weeks = [(a + shift, b + shift) for a, b in self.spans for shift in (-_WEEK, 0, _WEEK)]
        merged: list[list[int]] = []
        for start, end in sorted(weeks):
            if merged and start <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        # As true moments, of which an hour that the clocks repeat takes the first.
        now = when.timestamp()
        moments = ([(monday + timedelta(seconds=s)).timestamp() for s in span] for span in merged)
        inside = max((min(now - start, end - now) for start, end in moments), default=0)
        return min(max(inside / (self.fade or 1e-9), 0), 1)


def _days(key: str) -> list[int]:
    """The days, from 0 for Monday, that a key such as `daily`, `tue` or `fri-mon` names."""
    if key.lower() == "daily":
        return list(range(7))
    names = key.lower().split("-")
    ends = [n for name in names for n, day in enumerate(DAYS) if day.startswith(name) and name[2:]]
    if len(names) > 2 or len(ends) < len(names):
        raise unknown("key", key, ["daily", "fade", "mon-fri", *DAYS])
    return [(ends[0] + n) % 7 for n in range((ends[-1] - ends[0]) % 7 + 1)]


def _seconds(hour: str, minute: str | None, am_pm: str | None) -> int | None:
    """A time of day in seconds from midnight, or None if no clock shows it."""
    hours = int(hour) % 12 + 12 * (am_pm == "pm") if am_pm else int(hour)
    minutes = int(minute or 0)
    seconds = hours * _HOUR + minutes * 60
    return seconds if seconds <= _DAY and minutes < 60 and (not am_pm or int(hour) <= 12) else None


def _span(text: str) -> tuple[int, int]:
    """The opening and closing, in seconds from the midnight before the opening."""
    match = re.fullmatch(rf"\s*{_TIME}\s*(?:[-–—]|to)\s*{_TIME}\s*", text.lower())
    opens = match and _seconds(*match.group(1, 2, 3))
    closes = match and _seconds(*match.group(4, 5, 6))
    if match is None or opens is None or closes is None:
        raise RipienoError(f'{quoted(text)} is not a span such as "10:00-18:00", or "closed"')
    # "9-5" and "2-6pm" could be by day or overnight. Two-digit hours show a 24-hour clock.
    may_close_pm = closes <= opens < 13 * _HOUR and not match[6] and len(match[4]) == 1
    if may_close_pm or bool(match[3]) != bool(match[6]):
        advice = 'use the 24-hour clock, as in "09:00-17:00"'
        raise RipienoError(f"{quoted(text)} is ambiguous: {advice}")
    return opens, closes + _DAY * (closes <= opens)


def read_hours(table: dict[str, Any]) -> Hours | None:
    """Check the table; None if it names no day. A key for fewer days overrides one for more."""
    days = {key: _days(key) for key in table if key != "fade"}
    by_day = {}
    for key in sorted(days, key=lambda key: -len(days[key])):
        with under(key):
            texts = [t for t in convert(table[key], Texts) if t.strip().lower() != "closed"]
            spans = [_span(part) for text in texts for part in text.split(",")]
        by_day |= dict.fromkeys(days[key], spans)
    with under("fade"):
        fade = convert(table.get("fade", Hours.fade), Annotated[float, within(0, _HOUR, "seconds")])
    week = [(day * _DAY + a, day * _DAY + b) for day, spans in by_day.items() for a, b in spans]
    return Hours(tuple(week), fade) if days else None
