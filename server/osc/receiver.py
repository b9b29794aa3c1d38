"""Listening for OSC."""

import asyncio
import contextlib
import errno
import socket
from collections.abc import Iterable
from typing import Any

from ...agent.parameters import PARAMETERS, Parameter
from ...music import RipienoError
from ...support.errors import quoted
from ..config import Address, Destination
from ..config.address import MAX_PORT
from ..config.schema import OSC_KINDS
from ..controls import Controls, fires
from ..mappings import Mapper
from .packets import decode, encode
from .sender import OscOut, resolve
from .wall_clock import WallClock

PREFIX = "/ripieno/"
HORIZON = 10.0  # seconds ahead that a bundle may be dated
_AS_GOOD_AS_NOW = 0.0005  # seconds ahead
MAX_WAITING = 4096
MAX_SUBSCRIBERS = 16
_PORT = Parameter("port", 1, "", 1, MAX_PORT)
_KIND = Parameter("kind", OSC_KINDS[0], "", choices=OSC_KINDS)


def bind(host: str, port: int, kind: int, flag: str) -> socket.socket:
    """A bound socket, or an error that says which flag to change."""
    bound = None
    try:
        family, address = resolve(host, port)
        bound = (
            socket.create_server(address[:2], family=family)
            if kind == socket.SOCK_STREAM
            else socket.socket(family, kind)
        )
        if kind == socket.SOCK_DGRAM:
            bound.bind(address)
    except (OSError, UnicodeError) as error:
        if bound:
            bound.close()
        if getattr(error, "errno", 0) == errno.EADDRINUSE:
            raise RipienoError(
                f"port {port} is in use, perhaps by another Ripieno: choose another with {flag}"
            ) from error
        raise RipienoError(f"cannot listen on {quoted(host)} port {port}: {error}") from error
    bound.setblocking(False)
    return bound


class OscIn:
    def __init__(self, controls: Controls, mapper: Mapper, host: str, port: int) -> None:
        self._controls = controls
        self._mapper = mapper
        self._conductor = controls.conductor
        self._socket = bind(host, port, socket.SOCK_DGRAM, "--osc-port")
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        self.port = self._socket.getsockname()[1]
        self._loop = asyncio.get_running_loop()
        self._wall = WallClock()
        self._waiting: set[object] = set()  # the alarms of messages that are dated ahead
        self._fixed: dict[Destination, OscOut] = {}
        self._subscribers: dict[tuple[str, int], OscOut] = {}
        controls.on_stop = self._drop_waiting

    def listen(self) -> None:
        """Start reading. Messages wait until now, so that the start cannot undo an early `stop`."""
        self._loop.add_reader(self._socket, self._read)

    def send_to(self, destinations: Iterable[Destination]) -> None:
        wanted = dict.fromkeys(destinations)
        for gone in self._fixed.keys() - wanted.keys():
            self._conductor.remove(self._fixed.pop(gone))
        for new in (to for to in wanted if to not in self._fixed):
            self._fixed[new] = OscOut(new, self._wall)
            self._conductor.add(self._fixed[new])

    def close(self) -> None:
        self._drop_waiting()
        self._loop.remove_reader(self._socket)
        self._socket.close()

    def _drop_waiting(self) -> None:
        while self._waiting:
            self._conductor.alarms.cancel(self._waiting.pop())

    def _read(self) -> None:
        try:
            data, sender = self._socket.recvfrom(65536)
        except OSError:
            return  # Windows reports here that an earlier reply found no listener
        self.receive(data, sender)

    def receive(self, data: bytes, sender: Any) -> None:
        try:
            for when, address, arguments in decode(data):
                wait = 0 if when is None else when - self._wall.offset() - self._conductor.now()
                if wait <= _AS_GOOD_AS_NOW:
                    self._act(address, arguments, sender)
                elif wait > HORIZON or len(self._waiting) >= MAX_WAITING:
                    raise RipienoError(
                        f"up to {MAX_WAITING} messages may wait, for up to {HORIZON:g} s: check the sender's clock"
                    )
                else:
                    self._later(wait, address, arguments, sender)
        except RipienoError as error:
            self._refuse(error, sender)

    def _later(self, wait: float, *message: Any) -> None:
        def act() -> None:
            self._waiting.discard(act)
            self._act(*message)

        self._waiting.add(act)
        self._conductor.at(act, self._conductor.now() + wait, act)

    def _act(self, address: str, arguments: list[Any], sender: Any) -> None:
        name = address.removeprefix(PREFIX)
        try:
            if self._mapper.hear("osc", address, arguments[0] if arguments else 1):
                return
            if name.startswith("out/"):
                return  # to answer a server's output, even our own, could go round for ever
            if name.endswith("/z"):
                return  # TouchOSC's word that a finger is on a control
            while arguments and arguments[-1] is None:  # nil
                arguments.pop()
            if name == address:
                raise RipienoError(f"unknown address {quoted(address)}: Ripieno's start with {PREFIX}")
            if name == "ping":
                if fires(name, arguments):
                    self._conductor.announce("pong")
                    self._reply(sender, "pong")
            elif name in ("subscribe", "unsubscribe"):
                self._subscribe(sender[0], arguments, name == "subscribe")
            else:
                self._controls.handle(name, arguments, "osc")
                if not arguments and name in PARAMETERS:
                    self._reply(sender, "param", name, self._controls.settings[name])
        except RipienoError as error:
            self._refuse(error, sender)

    def _refuse(self, error: RipienoError, sender: Any) -> None:
        if text := self._controls.refuse(error, "OSC"):
            self._reply(sender, "error", text)

    def _reply(self, sender: Any, topic: str, *values: Any) -> None:
        """To the asker too, unless it is a destination and has heard already."""
        outputs = (*self._fixed.values(), *self._subscribers.values())
        if all(output.address != sender[:2] for output in outputs):
            with contextlib.suppress(OSError):
                self._socket.sendto(encode(f"{PREFIX}out/{topic}", *values), sender)

    def _subscribe(self, host: str, arguments: list[Any], joining: bool) -> None:
        if not 1 <= len(arguments) <= 2:
            raise RipienoError(f"subscribe takes a port, and perhaps one of {_KIND.span}")
        address = Address(host, int(_PORT.checked(arguments[0])))
        to = Destination(address)
        if len(arguments) == 2:
            to = Destination(address, str(_KIND.checked(arguments[1])))
        if any(out.address == address for out in self._fixed.values()):
            return  # it is sent to already, in the way that the server was told to
        old = self._subscribers.pop(address, None)
        if old and joining and old.to == to:
            self._subscribers[address] = old  # now the newest, and so the last to be pushed out
            return
        if joining and not old and len(self._subscribers) >= MAX_SUBSCRIBERS:
            old = self._subscribers.pop(next(iter(self._subscribers)))
        if old:
            self._conductor.remove(old)
        if joining:
            self._subscribers[address] = OscOut(to, self._wall)
            self._conductor.add(self._subscribers[address])
