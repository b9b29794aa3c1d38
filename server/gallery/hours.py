"""Opening hours."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...support.errors import quoted, unknown
from ...support.toml import Table

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY, _WEEK = 86400, 7 * 86400
_TIME = r"(\d{1,2})(?:[:.](\d\d))?\s*([ap]m)?"


@dataclass(frozen=True)
class Hours:
    spans: tuple[tuple[int, int], ...]  # seconds from Monday's start; an end may pass the week's
    fade: float = 20.0

    def level(self, when: datetime) -> float:
        """0 when closed, 1 when open, and between during the fades, which lie inside the hours."""
        monday = when.replace(hour=0, minute=0, second=0, microsecond=0, fold=0) - timedelta(days=when.weekday())
        merged: list[list[int]] = []
        for start, end in sorted((a + shift, b + shift) for a, b in self.spans for shift in (-_WEEK, 0, _WEEK)):
            if merged and start <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        # As true moments, of which an hour that the clocks repeat takes the first.
        now = when.timestamp()
        moments = ([(monday + timedelta(seconds=edge)).timestamp() for edge in span] for span in merged)
        inside = max((min(now - start, end - now) for start, end in moments), default=0)
        return min(max(inside / (self.fade or 1e-9), 0), 1)


def _days(table: Table, key: str) -> list[int]:
    if key.lower() == "daily":
        return list(range(7))
    ends = [[n for n, day in enumerate(DAYS) if len(end) > 2 and day.startswith(end)] for end in key.lower().split("-")]
    if len(ends) > 2 or not all(ends):
        raise table.error("", unknown("key", key, ["daily", "fade", "mon-fri", *DAYS]))
    return [(ends[0][0] + n) % 7 for n in range((ends[-1][0] - ends[0][0]) % 7 + 1)]


def _span(table: Table, key: str, text: str) -> tuple[int, int]:
    match = re.fullmatch(rf"\s*{_TIME}\s*(?:[-–—]|to)\s*{_TIME}\s*", text.lower())
    ends = []
    for hour, minute, half in (match.groups()[:3], match.groups()[3:]) if match else ():
        seconds = (int(hour) % 12 + 12 * (half == "pm") if half else int(hour)) * 3600 + int(minute or 0) * 60
        if seconds <= _DAY and int(minute or 0) < 60 and (not half or int(hour) <= 12):
            ends.append(seconds)
    if not match or len(ends) < 2:
        raise table.error(key, f'{quoted(text)} is not a span such as "10:00-18:00", or "closed"')
    # "9-5" and "2-6pm" could be by day or overnight. Two-digit hours show a 24-hour clock.
    if bool(match[3]) != bool(match[6]) or (ends[1] <= ends[0] < 13 * 3600 and not match[6] and len(match[4]) == 1):
        raise table.error(key, f'{quoted(text)} is ambiguous: use the 24-hour clock, as in "09:00-17:00"')
    return ends[0], ends[1] + _DAY * (ends[1] <= ends[0])


def read_hours(table: Table) -> Hours | None:
    """A key for fewer days overrides one for more."""
    days = {key: _days(table, key) for key in table.values if key != "fade"}
    by_day = {}
    for key in sorted(days, key=lambda key: -len(days[key])):
        texts = [part for text in table.texts(key) if text.strip().lower() != "closed" for part in text.split(",")]
        by_day |= dict.fromkeys(days[key], [_span(table, key, text) for text in texts])
    if not 0 <= (fade := table.get("fade", float, 20.0)) <= 3600:
        raise table.error("fade", "must be 0 to 3600 seconds")
    spans = tuple((day * _DAY + a, day * _DAY + b) for day, found in by_day.items() for a, b in found)
    return Hours(spans, fade) if days else None
