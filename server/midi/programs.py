"""Program changes for one MIDI output."""

from collections.abc import Mapping
from typing import Any

from ...agent import programs_for
from .messages import PROGRAM_CHANGE

# A channel has one instrument. Where voices share it, one that plays chords will do best for them all.
_PRECEDENCE = ("alto", "tenor", "bass", "soprano")


class ProgramsOut:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.texture: str = settings["texture"]  # until one sounds
        self._sent: dict[int, int] = {}  # channel: program

    def changes(self) -> list[tuple[int, ...]]:
        """The messages that bring the synth up to date, which are then taken to be sent."""
        settings = self._settings
        programs = programs_for(self.texture, settings)
        wanted: dict[int, int] = {}
        for voice in sorted(_PRECEDENCE, key=lambda voice: not settings[f"{voice}_program"]):  # chosen ones first
            wanted.setdefault(settings[f"{voice}_channel"] - 1, programs[voice])
        changed = sorted(wanted.items() - self._sent.items())
        self._sent = wanted
        return [(PROGRAM_CHANGE | channel, program - 1) for channel, program in changed]
