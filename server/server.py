"""The whole server: its parts put together from a config, kept up with edits, and taken apart."""

import asyncio
import contextlib
import socket
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from ..agent import Agent
from ..music import RipienoError
from .audio.band import BandNews
from .audio.inputs import AudioInputs
from .conductor import Conductor
from .config.schema import DEFAULT_ID, Config
from .controls import Controls
from .gallery.day import Gallery
from .gallery.disk import Disk
from .gallery.health import ClockWatch, health, tell_systemd
from .gallery.state import State, Store
from .log import Log, log
from .mappings import Mapper
from .midi.ports import MidiPorts
from .osc.receiver import OscIn, bind
from .pattern_file import PatternFile
from .recording.recorder import FileRecorder
from .songs.opening import Opening
from .timing.link import LinkClock
from .timing.priority import Priority
from .timing.timer import Timer
from .web.app import Web
from .web.guard import find_token, is_loopback
from .web.microphones import PageMicrophones

if TYPE_CHECKING:
    from .mqtt.client import Mqtt


def _host_in_url(address: str) -> str:
    """How a browser on this machine reaches the address that is listened on."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"[{host}]" if ":" in host else host


class Server:
    """Use it with `async with`. It plays from entry to exit."""

    def __init__(self, agent: Agent, config: Config, store: Store | None, logs: Log, opening: Opening) -> None:
        self.config = config
        self.conductor = Conductor(agent)
        self._store = store
        self._logs = logs
        self._opening = opening
        self.done = asyncio.Event()  # set it to stop waiting for the opening song
        self.controls = Controls(self.conductor)
        self.mapper = Mapper(self.controls)
        self.patterns = PatternFile(self.controls)
        self.url = ""
        self._room = config.id
        self._gallery = Gallery(self.controls, config.id)
        self._clock_watch = ClockWatch(self.controls)
        self._priority = Priority()
        self._started = self.conductor.now()
        self._mqtt: Mqtt | None = None
        self._undo = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Server:
        try:
            await self._open()
        except BaseException:
            await self._undo.aclose()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        tell_systemd("STOPPING=1")
        await self._undo.aclose()

    async def _open(self) -> None:
        config = self.config
        conductor = self.conductor
        undo = self._undo
        # Ports first: a second server that cannot start must not silence the first one's synths.
        self.osc = undo.enter_context(
            contextlib.closing(OscIn(self.controls, self.mapper, config.host, config.osc.port))
        )
        listener = bind(config.host, config.web.port, socket.SOCK_STREAM, "--web-port")
        undo.enter_context(listener)
        address, self.web_port = listener.getsockname()[:2]
        token, token_place = (None, "") if is_loopback(address) else find_token(config.state)
        self._disk = undo.enter_context(contextlib.closing(Disk()))
        self._keep_files()
        name = "Ripieno" if config.id == DEFAULT_ID else f"Ripieno {config.id}"
        self.url = f"http://{_host_in_url(address)}:{self.web_port}/"
        self.token = token
        log.info("Listening for OSC on %s:%d", config.host, self.osc.port)
        destinations = ", ".join(str(to.address) for to in config.osc.out)
        log.info("Sending OSC to %s", destinations or "nobody")
        about_token = f" (its token is in {token_place})" if token else ""
        log.info("Stage page at %s%s", self.url, about_token)

        self.osc.send_to(config.osc.out)  # ahead of the other outputs, since it is the quickest
        await self.patterns.look(config.patterns)
        self._midi = MidiPorts(self.controls, self.mapper, name)
        undo.push_async_callback(self._midi.close)
        self._midi.want(config.midi.ports)
        await self._midi.settle()
        band = BandNews(conductor)
        self._audio = AudioInputs(self.controls, band)
        undo.push_async_callback(self._audio.close)
        self._microphones = PageMicrophones(self.controls, band)
        undo.push_async_callback(self._microphones.close)
        undo.callback(LinkClock(conductor).close)
        web = Web(self.controls, self._microphones, self.health, token, name, self.osc.port)
        undo.push_async_callback(web.close)
        undo.push_async_callback(self._leave_broker)
        undo.callback(conductor.close)
        await web.serve_page(listener)
        with contextlib.suppress(RipienoError):  # the page's port answers OSCQuery too
            await web.serve_oscquery(bind(config.host, self.osc.port, socket.SOCK_STREAM, ""))
        undo.push_async_callback(self.controls.songs.loader.close)
        await self.controls.songs.look(config.songs)
        await self._load_opening_song()
        conductor.add(self._gallery)
        conductor.every(2.0, partial(tell_systemd, "WATCHDOG=1"))
        self.apply(config)
        self.osc.listen()
        conductor.every(0.25, self._priority.review)
        undo.callback(Timer(conductor).close)
        tell_systemd("READY=1")

    async def _load_opening_song(self) -> None:
        """Before the first beat, so that nothing else is heard first."""
        loading = asyncio.create_task(self._opening.load(self.controls))
        stopping = asyncio.create_task(self.done.wait())
        finished, unfinished = await asyncio.wait([loading, stopping], return_when=asyncio.FIRST_COMPLETED)
        for task in unfinished:
            task.cancel()
        for task in finished:
            task.result()

    def apply(self, config: Config) -> None:
        """Take up what can change while it plays."""
        old = self.config
        self.config = config
        for name in ("id", "host", "osc.port", "web.port", "state", "record", "log", "save_every"):
            if attrgetter(name)(old) != attrgetter(name)(config):
                log.warning("The change to %s takes effect at the next start", name)
        self.controls.presets.own = config.presets
        self.mapper.use(config.mappings)
        self.osc.send_to(config.osc.out)
        self._midi.want(config.midi.ports)
        self._audio.want(config.audio.sources)
        if self._mqtt and (old.broker != config.broker or self._mqtt.topics != self.mapper.topics):
            self.conductor.remove(self._mqtt)
            self._mqtt = None
        if config.broker and not self._mqtt:
            from .mqtt.client import Mqtt

            self._mqtt = Mqtt(self.controls, self.mapper, config.broker, self._room, self.health)
            self.conductor.add(self._mqtt)
        self._gallery.hours = config.hours
        self._gallery.drift = config.drift
        self._gallery.keep_hours()

    def health(self) -> dict[str, Any]:
        inputs = (self._midi, self._audio, self._microphones)
        parts = (*inputs, self._disk, self._logs, self._clock_watch, self.patterns, self.controls.songs.set_list)
        states = {name: state for part in parts for name, state in part.states.items()}
        return health(self.controls, self._started, states) | {
            "open": self._gallery.open,
            "realtime": self._priority.realtime,
        }

    async def _leave_broker(self) -> None:
        if self._mqtt:
            await asyncio.wait([self._mqtt.task], timeout=1)

    def _keep_files(self) -> None:
        config = self.config
        conductor = self.conductor
        if store := self._store:

            def save() -> None:
                changed = self.controls.set_by_hand.keys() - self.controls.songs.unsaved
                configured = self.config.parameters
                state = State.of(
                    conductor.agent, changed, configured, self.mapper.learnt, self.controls.presets.borrowed
                )
                self._disk.write("state", partial(store.save, state))

            conductor.every(config.save_every, save)
            self._undo.callback(save)
        if config.record:
            FileRecorder(conductor, self._disk, config.record, config.id)
