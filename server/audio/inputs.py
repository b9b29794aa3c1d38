"""The audio devices that the config names."""

from collections.abc import Callable

from ..children.child import Child
from ..children.devices import Devices
from ..config.schema import AudioSource
from ..controls import Controls
from ..log import log
from .band import BandNews
from .microphone import Microphone


class _Input(Microphone):
    def __init__(self, controls: Controls, band: BandNews, wanted: AudioSource, say: Callable[[str], None]) -> None:
        label = f"audio in {wanted.name}" + f" channel {wanted.channel}" * (wanted.channel > 1)
        super().__init__(controls, band, label, wanted.voice, ["device", wanted.name, wanted.channel])
        self._say = say
        self._channel = wanted.channel

    def connect(self, detail: str) -> None:
        log.info("Audio input: channel %d of %s", self._channel, detail)
        super().connect(detail)

    def explain(self, detail: str) -> None:
        self._say(detail)

    def warn(self, text: str) -> None:
        log.warning("On %s, %s", self.label, text)


class AudioInputs(Devices[AudioSource]):
    def __init__(self, controls: Controls, band: BandNews) -> None:
        super().__init__("Audio")
        self._controls = controls
        self._band = band

    def start(self, wanted: AudioSource) -> Child:
        return _Input(self._controls, self._band, wanted, self.say)
