"""MQTT: commands and sensors in; status, state, beats, notes, the texture, the song and health out."""

import asyncio
import contextlib
import json
import logging
import secrets
import socket
import ssl
from collections.abc import Callable
from typing import Any

import aiomqtt
from paho.mqtt.subscribeoptions import SubscribeOptions

from ...agent.events import Beat, LetGo
from ...agent.parameters import parameter
from ...music import VOICES, RipienoError
from ...support.errors import unknown
from ..actions import ACTIONS
from ..config import Broker
from ..controls import Controls
from ..log import log
from ..mappings import Mapper
from ..output import Output
from .connection import Connection

MAX_PAYLOAD = 1 << 16
MAX_QUEUED = 1024
HEALTH_EVERY = 10.0  # seconds
_FIRST_RETRY = 0.25  # seconds, doubled after each failure
_LONGEST_RETRY = 4.0
_COMMANDS = (*ACTIONS, "preset", "chord", "chords", "bar")
_QUIET = logging.getLogger("ripieno.paho")
_QUIET.disabled = True


class Mqtt(Output):
    precise = False

    def __init__(
        self,
        controls: Controls,
        mapper: Mapper,
        broker: Broker,
        room: str,
        health: Callable[[], dict[str, Any]],
    ) -> None:
        super().__init__(f"mqtt {broker.address}")
        self._controls = controls
        self._mapper = mapper
        self._broker = broker
        self._health = health
        self._root = f"ripieno/{room}/"
        self._instance = secrets.token_hex(4)
        self._outbox: asyncio.Queue[tuple[str, str, bool] | None] = asyncio.Queue(MAX_QUEUED)
        self._state_waits = self._closing = False
        # By voice: a pitch that listeners heard start, and have not heard end.
        self._unreleased: dict[int, int] = {}
        self._valued: set[str] = set()  # mapped topics that have carried a value
        self.state = "connecting"
        self.topics = mapper.topics
        self.task = asyncio.create_task(self._stay_connected())

    def _publish(self, topic: str, payload: object, retain: bool = False) -> bool:
        if self.state != "ok":
            return False
        try:
            text = payload if isinstance(payload, str) else json.dumps(payload)
            self._outbox.put_nowait((topic, text, retain))
        except asyncio.QueueFull:
            self._controls.conductor.counts["dropped"] += 1
            return False
        return True

    def note(self, time: float, voice: int, pitch: int, velocity: int) -> None:
        note = {"voice": VOICES[voice], "pitch": pitch, "velocity": velocity}
        if self._publish("out/note", note) and velocity:
            self._unreleased[voice] = pitch
        elif self.state == "ok":
            self._unreleased.pop(voice, None)

    def beat(self, time: float, beat: Beat) -> None:
        tempo = round(beat.tempo, 2)
        self._publish("out/beat", {"bar": beat.bar, "beat": beat.beat, "tempo": tempo})

    def report(self, time: float, topic: str, values: tuple[Any, ...]) -> None:
        if topic == "texture":
            self._publish("out/texture", {"texture": values[0]}, True)
        elif topic == "song":
            song = {"song": self._controls.settings["song"], "state": values[0], "verse": values[1]}
            self._publish("out/song", song, True)

    def announce(self, topic: str, values: tuple[Any, ...]) -> None:
        if topic == "param" and values[:1] == ("song",):  # the next song may be in the same state
            self.report(0, "song", self._controls.conductor.song)
        if topic in ("param", "running") and not self._state_waits:
            self._state_waits = self._publish("state", "", True)  # filled in when its turn comes
        elif topic == "error":
            self._publish("out/error", {"error": values[0]})

    def close(self) -> None:
        self._closing = True
        # A clean exit sends no will.
        if self._publish("status", "offline", True) and not self._outbox.full():
            self._outbox.put_nowait(None)
        else:
            self.task.cancel()

    async def _stay_connected(self) -> None:
        wait = _FIRST_RETRY
        while not self._closing:
            try:
                await self._connection()
            except Exception as error:  # whatever the network, the broker or a certificate can do
                cause: BaseException = error
                while isinstance(cause, ExceptionGroup):
                    cause = cause.exceptions[0]
                wait = _FIRST_RETRY if self.state == "ok" else min(2 * wait, _LONGEST_RETRY)
                if self.state != (state := f"offline: {cause}"):
                    log.warning("MQTT broker %s is %s; playing on, and trying again", self._broker.address, state)
                self.state = state
                self._release_keys()
                await asyncio.sleep(0 if self._closing else wait)

    def _release_keys(self) -> None:
        conductor = self._controls.conductor
        conductor.submit(LetGo(conductor.now(), "mqtt", gone=True))

    def _subscriptions(self) -> list[tuple[str, SubscribeOptions]]:
        roots = (self._root, "ripieno/all/")
        topics = {root + tail for root in roots for tail in ("set/#", "do/#", "note")}
        topics |= {self._root + "status", self._root + "health"}
        if accompany := self._broker.accompany:
            topics |= {f"ripieno/{accompany[0]}/{tail}" for tail in ("out/note", "status")}
        # With the retain flag as published, the clearing of a retained topic cannot pass for a
        # command. Without it, a sensor that always retains can be told from what the broker stored.
        flags = dict.fromkeys(topics, True) | dict.fromkeys(self.topics, False)
        return [(topic, SubscribeOptions(retainAsPublished=flag)) for topic, flag in flags.items()]

    async def _connection(self) -> None:
        broker = self._broker
        tls = None
        if broker.tls:
            tls = await asyncio.to_thread(ssl.create_default_context, cafile=broker.ca_file)
        async with Connection(
            broker.address.host,
            broker.address.port,
            username=broker.username,
            password=broker.password,
            # Unique, so that two servers never push each other off.
            identifier=f"ripieno-{self._instance}",
            protocol=aiomqtt.ProtocolVersion.V5,
            will=aiomqtt.Will(self._root + "status", "offline", 1, True),
            keepalive=15,
            tls_context=tls,
            max_queued_incoming_messages=MAX_QUEUED,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=_QUIET,
        ) as client:
            await client.subscribe(self._subscriptions())
            self._outbox = asyncio.Queue(MAX_QUEUED)
            self._state_waits = False
            self.state = "ok"
            log.info("MQTT: connected to %s, under %s", self._broker.address, self._root)
            self._publish("status", "online", True)
            self.announce("param", ())
            if texture := self._controls.conductor.texture:
                self.report(0, "texture", (texture,))
            self.report(0, "song", self._controls.conductor.song)
            for voice, pitch in list(self._unreleased.items()):
                self.note(0, voice, pitch, 0)
            async with asyncio.TaskGroup() as group:
                others = [
                    group.create_task(self._listen(client)),
                    group.create_task(self._report_health()),
                ]
                await self._send(client)
                for task in others:
                    task.cancel()

    async def _send(self, client: aiomqtt.Client) -> None:
        while message := await self._outbox.get():
            topic, payload, retain = message
            if topic == "state":
                self._state_waits = False
                running = self._controls.conductor.agent.status.running
                payload = json.dumps({"running": running} | self._controls.settings)
            qos = int(topic == "status")
            await client.publish(self._root + topic, payload, qos=qos, retain=retain)

    async def _report_health(self) -> None:
        while True:
            self._publish("health", self._health() | {"instance": self._instance})
            await asyncio.sleep(HEALTH_EVERY)

    async def _listen(self, client: aiomqtt.Client) -> None:
        async for message in client.messages:
            self.receive(message.topic.value, bytes(message.payload), message.retain)

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        try:
            if len(payload) > MAX_PAYLOAD:
                raise RipienoError(f"a payload may be at most {MAX_PAYLOAD} bytes")
            self._act(topic, payload.decode("utf-8-sig", "replace").strip(), retained)
        except RipienoError as error:
            self._controls.refuse(error, "MQTT")

    def _is_clearing(self, topic: str, text: str, retained: bool) -> bool:
        """An empty payload is a trigger, unless it clears a value that a sensor had retained."""
        if text and len(self._valued) < MAX_QUEUED and self._mapper.matching("mqtt", topic):
            self._valued.add(topic)
        return not text and (retained or topic in self._valued)

    def _act(self, topic: str, text: str, retained: bool) -> None:
        controls = self._controls
        if self._is_clearing(topic, text, retained):
            return
        if self._mapper.hear("mqtt", topic, text or "on", stale=retained):
            return
        _, room, kind, name = (*topic.split("/", 3), "", "", "")[:4]
        if self._broker.accompany and room == self._broker.accompany[0]:
            if kind == "status":
                self._release_keys()
            elif not retained and (note := _note(text))[2] == self._broker.accompany[1]:
                controls.handle("note", note, "mqtt")
        elif kind == "set":
            value = text.strip('"')
            # A stored song comes again with each new connection, and must not start again.
            if text and not (retained and name == "song" and controls.songs.is_chosen(controls.song_named([value]))):
                controls.handle(parameter(name).name, [value], "mqtt")
        elif kind == "status":
            # The will of a twin, or of our own last connection.
            if text == "offline" and not self._closing:
                self._publish("status", "online", True)
        elif kind == "health":
            if self._instance not in text and not retained:
                log.warning("Another server also uses %s: give each its own --id", self._root)
        elif retained:
            return  # a stored command must not be done again
        elif kind == "note":
            controls.handle("note", _note(text), "mqtt")
        elif name in _COMMANDS:
            controls.handle(name, [text.strip('"')] if text else [], "mqtt")
        else:
            raise unknown("action", name, _COMMANDS)


def _note(text: str) -> list[Any]:
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        note = json.loads(text)
        return [note["pitch"], note["velocity"], note.get("voice"), note.get("duration")]
    raise RipienoError('a note is JSON such as {"pitch": 60, "velocity": 90}')
