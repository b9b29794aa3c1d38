"""One MIDI output."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...agent.events import Beat
from ...agent.parameters import NO_SONG
from ...music import VOICES
from ..config import MidiTarget
from ..output import Output
from .clock import ClockOut
from .messages import CONTROL, NOTE_OFF, NOTE_ON, NOTES_OFF, SOUND_OFF, SUSTAIN
from .programs import ProgramsOut

Send = Callable[[tuple[int, ...]], None]


class MidiOut(Output):
    def __init__(
        self, target: MidiTarget, settings: Mapping[str, Any], send: Send, commit: Callable[[], None] = lambda: None
    ) -> None:
        """`commit` follows each batch, for a `send` that gathers its messages."""
        super().__init__(f"midi {target.name}", target.offset_ms / 1000)
        self._settings = settings
        self._send = send
        self._commit = commit
        # By voice: the channel and pitch that were sent, and when.
        self._keys: dict[int, tuple[int, int, float]] = {}
        self._channels: set[int] = set()  # used since the last silence
        self.struck: set[tuple[int, int]] = set()  # each channel and pitch that it has ever sent
        self._clock = ClockOut() if target.clock else None
        self._programs = ProgramsOut(settings) if target.programs else None

    def _channel(self, voice: int) -> int:
        return self._settings[f"{VOICES[voice]}_channel"] - 1

    def _send_all(self, messages: Iterable[tuple[int, ...]]) -> None:
        for message in messages:
            self._send(message)

    def _send_programs(self) -> None:
        if self._programs:
            self._send_all(self._programs.changes())

    def note(self, time: float, voice: int, pitch: int, velocity: int) -> None:
        channel = self._channel(voice) if velocity else self._keys.pop(voice)[0]
        # A synth has one key for a pitch on a channel, which voices in unison must share.
        sharers = [when for c, p, when in self._keys.values() if (c, p) == (channel, pitch)]
        if not velocity:
            if not sharers:
                self._send((NOTE_OFF | channel, pitch, 0))
            return
        self._send_programs()  # news of a parameter may come after its first note
        self._keys[voice] = (channel, pitch, time)
        self._channels.add(channel)
        self.struck.add((channel, pitch))
        if time not in sharers:
            if sharers:
                self._send((NOTE_OFF | channel, pitch, 0))
            self._send((NOTE_ON | channel, pitch, velocity))

    def due(self) -> float:
        return min(super().due(), self._clock.due()) if self._clock else super().due()

    def flush(self, now: float) -> None:
        if self._clock:
            self._send_all(self._clock.until(now))
        super().flush(now)
        self._commit()

    def beat(self, time: float, beat: Beat) -> None:
        if self._clock:
            self._send_all(self._clock.beat(time, beat, in_song=self._settings["song"] != NO_SONG))

    def report(self, time: float, topic: str, values: tuple[Any, ...]) -> None:
        if self._programs and topic == "texture":
            self._programs.texture = values[0]
            self._send_programs()
        elif self._clock and topic == "song" and values[0] == "waiting":
            self._send_all(self._clock.stop())

    def announce(self, topic: str, values: tuple[Any, ...]) -> None:
        if topic == "param" and values[0].endswith(("_program", "_channel")):
            self._send_programs()
        if self._clock and (topic, values) == ("running", (False,)):
            self._send_all(self._clock.stop())
        self._commit()

    def silence(self, now: float) -> None:
        channels = sorted(self._channels | set(map(self._channel, range(len(VOICES)))))
        self._channels = set()
        self._send_all((CONTROL | channel, SUSTAIN, 0) for channel in channels)
        super().silence(now)
        for channel in channels:
            self._send((CONTROL | channel, NOTES_OFF, 0))
            self._send((CONTROL | channel, SOUND_OFF, 0))
        self._commit()

    def close(self) -> None:
        self.announce("running", (False,))
