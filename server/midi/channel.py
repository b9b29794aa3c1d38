"""One channel of a MIDI input: its keys, and the bend and breath that say what those keys really sound."""

from dataclasses import dataclass

BREATH, EXPRESSION = 2, 11
DATA, NRPN_LOW, NRPN_HIGH, RPN_LOW, RPN_HIGH = 6, 98, 99, 100, 101
BEND_RANGE, MPE_ZONE = (0, 0), (0, 6)  # registered parameters


@dataclass
class Held:
    velocity: int
    pitch: int  # as the agent was last told it


class Level:
    """A controller for loudness. Breath starts and ends each note at nothing, so it is read by its peaks."""

    def __init__(self) -> None:
        self._value = 0
        self._peak = 0  # since the last reading
        self._last = 0

    def move(self, value: int) -> None:
        self._value = value
        self._peak = max(self._peak, value)

    def read(self, *, attack: bool) -> int:
        """The peak since the last reading; at an attack, the level of the note before. 0 if it is not in use."""
        peak, self._peak = self._peak, self._value
        if attack:
            return max(self._value, self._last)
        self._last = peak or self._last
        return peak


class Channel:
    def __init__(self, bend_range: float) -> None:
        self.keys: dict[int, Held] = {}
        self.bend_range = bend_range  # semitones
        self.master: Channel | None = None  # of its MPE zone
        self.parameter: tuple[int, int] = (127, 127)  # the registered one that data entry sets
        self.reset_controllers()

    def reset_controllers(self) -> None:
        self.wheel = 0.0  # from -1 to 1
        self.levels = {BREATH: Level(), EXPRESSION: Level()}

    @property
    def bend(self) -> float:
        return self.wheel * self.bend_range + (self.master.bend if self.master else 0)

    def loudness(self, velocity: int, *, attack: bool = False) -> int | None:
        """As a velocity: breath stands in its place, and expression scales it. None if neither is in use."""
        breath, expression = (self.levels[number].read(attack=attack) for number in (BREATH, EXPRESSION))
        return breath or (max(round(velocity * expression / 127), 1) if expression else None)
