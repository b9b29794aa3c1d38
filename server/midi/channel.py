"""One channel of a MIDI input: its keys, and the bend and breath that change what they sound."""

from dataclasses import dataclass

BREATH = 2
EXPRESSION = 11
DATA = 6
NRPN_LOW = 98
NRPN_HIGH = 99
RPN_LOW = 100
RPN_HIGH = 101
# Registered parameters.
BEND_RANGE = (0, 0)
MPE_ZONE = (0, 6)
NO_PARAMETER = (127, 127)


@dataclass
class Held:
    velocity: int
    pitch: int  # as the agent was last told it


class Level:
    """A controller for loudness.

    Breath starts and ends each note at nothing, so it is read by its peaks.
    """

    def __init__(self) -> None:
        self._value = 0
        self._peak = 0  # since the last reading
        self._last = 0

    def move(self, value: int) -> None:
        self._value = value
        self._peak = max(self._peak, value)

    def read(self, *, attack: bool) -> int:
        """The peak since the last reading, or at an attack the last note's level; 0 if unused."""
        peak = self._peak
        self._peak = self._value
        if attack:
            return max(self._value, self._last)
        self._last = peak or self._last
        return peak


class Channel:
    def __init__(self, bend_range: float) -> None:
        self.keys: dict[int, Held] = {}
        self.bend_range = bend_range  # semitones
        self.master: Channel | None = None  # of its MPE zone
        self.parameter: tuple[int, int] = NO_PARAMETER  # the registered one that data entry sets
        self.reset_controllers()

    def reset_controllers(self) -> None:
        self.wheel = 0.0  # from -1 to 1
        self.levels = {BREATH: Level(), EXPRESSION: Level()}

    @property
    def bend(self) -> float:
        return self.wheel * self.bend_range + (self.master.bend if self.master else 0)

    def loudness(self, velocity: int, *, attack: bool = False) -> int | None:
        """As a velocity: breath stands in its place, and expression scales it.

        None if neither is in use.
        """
        breath = self.levels[BREATH].read(attack=attack)
        expression = self.levels[EXPRESSION].read(attack=attack)
        return breath or (max(round(velocity * expression / 127), 1) if expression else None)
