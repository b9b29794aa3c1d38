"""Metres, on a grid of sixteenth-note steps."""

import re
from dataclasses import dataclass
from functools import cached_property

from ...support.errors import RipienoError, quoted

STEPS = 4  # to a crotchet


@dataclass(frozen=True)
class Metre:
    count: int = 4
    unit: int = 4

    def __post_init__(self) -> None:
        if self.unit not in (1, 2, 4, 8, 16) or not 2 <= self.bar <= 64:
            raise RipienoError(f"the metre {self} is not playable: a bar takes 2 to 64 sixteenths")

    @classmethod
    def parse(cls, text: str) -> Metre:
        match = re.fullmatch(r"\s*(\d{1,2})\s*/\s*(\d{1,2})\s*", text)
        if not match:
            raise RipienoError(f"{quoted(text)} is not a metre: write one such as 4/4, 3/4 or 6/8")
        return cls(int(match[1]), int(match[2]))

    @classmethod
    def playable(cls, count: int, unit: int) -> Metre | None:
        """A file's time signature, or None if its bar is too short, too long or not in sixteenths."""
        if unit > 16 and count * 16 % unit == 0:
            count = count * 16 // unit
            unit = 16
        try:
            return cls(count, unit)
        except RipienoError:
            return None

    @cached_property
    def bar(self) -> int:
        """Steps in a bar."""
        return self.count * 16 // self.unit

    @cached_property
    def beat(self) -> int:
        """Steps in a beat: a crotchet, or a dotted one in compound time."""
        if self.unit == 8 and self.count % 3 == 0:
            return 6
        return next(steps for steps in (4, 2, 1) if self.bar % steps == 0)

    @cached_property
    def beats(self) -> int:
        return self.bar // self.beat

    @cached_property
    def crotchets(self) -> float:
        return self.bar / STEPS

    def weight(self, place: int) -> int:
        """A step's strength in the bar: 4 first beat, 3 half bar, 2 beat, 1 quaver, 0 sixteenth."""
        if place % self.beat:
            return 1 - place % 2
        return 4 if place == 0 else 3 if place * 2 == self.bar and self.beats > 2 else 2

    def __str__(self) -> str:
        return f"{self.count}/{self.unit}"
