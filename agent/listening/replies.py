"""When to reply to a player: never so soon after the last attack that it would be heard as a stumble."""

from typing import NamedTuple

from ..values import Manner, Timing

FLAM = 0.09  # seconds within which a second attack would be heard as a stumble
THINK = 0.03  # seconds between replies at the least, however fast notes come
GATHER = 0.035  # seconds for which one player's note waits for the others'


class Reply(NamedTuple):
    time: float
    place: int  # the step of the bar that it is for
    manner: Manner = Manner()
    late: int = 0  # steps ago that its notes belong, for writing them down


def mend(time: float, place: int, timing: Timing = Timing.MENDING, *, plain: bool = False) -> Reply:
    """A reply that is put off."""
    return Reply(time, place, Manner(timing, plain))
