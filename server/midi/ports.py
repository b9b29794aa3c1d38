"""The server's MIDI ports.

Each has a process of its own, `process.py`, which is started again if it dies.
"""

from collections.abc import Callable

from ...music import RipienoError
from ..children.child import Child
from ..children.devices import Devices
from ..config.schema import VIRTUAL, MidiSource, MidiTarget
from ..controls import Controls
from ..log import log
from ..mappings import Mapper
from .messages import NOTE_OFF
from .receiver import MidiIn
from .sender import MidiOut

Wanted = MidiSource | MidiTarget


class _Port(Child):
    what = "the MIDI library"

    def __init__(
        self,
        controls: Controls,
        mapper: Mapper,
        client_name: str,
        wanted: Wanted,
        say: Callable[[str], None],
    ) -> None:
        self._controls = controls
        self._mapper = mapper
        self._wanted = wanted
        self._say = say
        self._input: MidiIn | None = None
        self._output: MidiOut | None = None
        # The channels and pitches that were sent before the output was last lost.
        self._struck: set[tuple[int, int]] = set()
        is_input = isinstance(wanted, MidiSource)
        self._side = "in" if is_input else "out"
        arguments = [client_name, is_input, None if wanted.name == VIRTUAL else wanted.name]
        super().__init__(controls.conductor, f"midi {self._side} {wanted.name}", f"{__package__}.process", arguments)

    def hear(self, kind: str, *values: object) -> None:
        match kind, values:
            case "midi", (float(time), list(message)) if self._input:
                try:
                    self._input.hear(time, bytes(message))
                except RipienoError as error:
                    self._controls.refuse(error, "MIDI")
            case "dropped", (int(count),) if self._input:
                self.conductor.counts["dropped"] += count
                self._input.gone()  # some of those may have been releases

    def explain(self, detail: str) -> None:
        self._say(detail)

    def connect(self, detail: str) -> None:
        log.info("MIDI %sput: %s", self._side, detail)
        if isinstance(self._wanted, MidiSource):
            self._input = MidiIn(self._controls, self._mapper, self._wanted)
            return

        # Nobody knows which note-offs a synth missed as it went, and some ignore "all notes off".
        messages: list[tuple[int, ...]] = [(NOTE_OFF | channel, pitch, 0) for channel, pitch in self._struck]

        def commit() -> None:
            """A chord goes in one write, so that its last note leaves with its first."""
            lines = "".join(f"{bytes(message).hex()}\n" for message in messages)
            messages.clear()
            self.send(lines.encode())

        self._output = MidiOut(self._wanted, self._controls.settings, messages.append, commit)
        self.conductor.add(self._output)

    def disconnect(self) -> None:
        if self._input:
            self._input.gone()
        if self._output:
            self._struck |= self._output.struck
            if self._output in self.conductor.outputs:
                self.conductor.remove(self._output)
        self._input = self._output = None


class MidiPorts(Devices[Wanted]):
    def __init__(self, controls: Controls, mapper: Mapper, client_name: str) -> None:
        super().__init__("MIDI")
        self._controls = controls
        self._mapper = mapper
        self._client_name = client_name

    def start(self, wanted: Wanted) -> Child:
        return _Port(self._controls, self._mapper, self._client_name, wanted, self.say)
