"""What the player of a duet is doing at one step: running, walking or holding."""

import math
from typing import NamedTuple

from ...music import STEPS
from ..values import Moment
from .melody import Melody

# Seconds.
RUNNING = 0.33  # between notes, at the most
QUICKEST = 0.19  # between the other line's notes
_LONG_NOTE = 0.55  # at the least
_SLOW_QUAVER = 0.33  # which is heard as a beat
_HOLDING = 1.3  # times the usual gap


class Pace(NamedTuple):
    is_new: bool  # they have just played a note
    is_running: bool
    is_holding: bool  # or resting, past the time at which a note was likely
    is_long: bool  # and for long enough that a motif would be heard
    is_strong: bool  # the step is felt as a beat
    unit: int  # steps between the other line's quickest notes
    is_on_unit: bool

    @property
    def is_exposed(self) -> bool:
        """Whether a discord that began here would be heard as one, and not as passing."""
        return self.is_strong or (self.is_new and not self.is_running)


def pace_of(melody: Melody, moment: Moment, *, is_new: bool) -> Pace:
    beat = moment.metre.beat
    waited = moment.time - melody.notes[-1].time if melody.notes else math.inf
    usual = min(melody.gap, beat * moment.step)
    is_holding = not is_new and waited > max(_HOLDING * usual, RUNNING)
    is_running = not is_holding and min(melody.gaps(2), default=math.inf) < RUNNING and melody.gap < RUNNING
    quaver = 2 * moment.step
    unit = 2 if quaver > QUICKEST else beat
    return Pace(
        is_new,
        is_running,
        is_holding,
        is_long=is_holding and waited > _LONG_NOTE,
        is_strong=not moment.offset or (moment.weight > 0 and quaver > _SLOW_QUAVER),
        unit=unit,
        is_on_unit=moment.place * STEPS % unit == 0,
    )
