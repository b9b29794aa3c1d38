"""A note sent as a message, in any of the ways that programs send one."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..agent import STUCK
from ..agent.events import Played
from ..agent.parameters import Parameter, number_of
from ..music import VOICES, RipienoError
from .conductor import Conductor

PITCH = Parameter("pitch", 60, "", 0, 127)
_VELOCITY = Parameter("velocity", 0.0, "", 0, 127)
_VOICE = Parameter("voice", "soprano", "", choices=VOICES)
_DURATION = Parameter("duration", 1.0, "", 0.001, STUCK)


class NotesIn:
    def __init__(self, conductor: Conductor) -> None:
        self._conductor = conductor
        # The sources that send MIDI's velocities as floats, as Pure Data does.
        self._only_floats: set[str] = set()

    def play(self, arguments: Sequence[Any], source: str) -> None:
        """A pitch and a velocity; then a voice's name, a duration in seconds, or both."""
        extras = [extra for extra in arguments[2:] if extra is not None]
        names = [each for each in extras if isinstance(each, str) and math.isnan(number_of(each))]
        seconds = [extra for extra in extras if extra not in names]
        if len(arguments) < 2 or len(names) > 1 or len(seconds) > 1:
            raise RipienoError("note takes a pitch, a velocity (0 releases), and perhaps a voice and a duration")
        pitch = int(PITCH.checked(arguments[0]))
        voice = VOICES.index(str(_VOICE.checked(names[0]))) if names else None
        velocity = self._velocity(arguments[1], source.partition(" ")[0])
        duration = float(_DURATION.checked(seconds[0])) if seconds and velocity else None
        conductor = self._conductor
        now = self._conductor.now()
        key = ("release", source, pitch)
        conductor.submit(Played(now, pitch, velocity, voice, source))
        if duration:
            conductor.at(key, now + duration, partial(self.play, [pitch, 0], source))
        else:
            conductor.alarms.cancel(key)

    def _velocity(self, value: Any, protocol: str) -> int:
        """Up to 1, a float is a share of the loudest."""
        number = float(_VELOCITY.checked(value))
        if isinstance(value, float) and number > 1:
            self._only_floats.add(protocol)
        elif 0 < number < 1:
            self._only_floats.discard(protocol)
        full_scale = number == 1 and isinstance(value, float) and protocol not in self._only_floats
        if 0 < number < 1 or full_scale:
            number *= 127
        return max(round(number), int(number > 0))
