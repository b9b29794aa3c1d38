"""What a microphone's notes are to the agent."""

from ..models.hearing import Change, Sung
from .events import Corrected, Event, Played, Swell


def events_of(sung: Sung, offset: float = 0.0, voice: int | None = None, source: str = "microphone") -> list[Event]:
    """`offset` takes the tracker's times to the agent's."""
    time = sung.time + offset
    match sung.change:
        case Change.START:
            return [Played(time, sung.pitch, sung.velocity, voice, source, delay=sung.time - sung.began)]
        case Change.CORRECT:
            return [Corrected(time, sung.was, sung.pitch, source)]
        case Change.SWELL:
            return [Swell(time, sung.velocity)]
        case Change.END:
            return [Played(time, sung.pitch, 0, voice, source)]
