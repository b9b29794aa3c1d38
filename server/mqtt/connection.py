"""aiomqtt's client, made safe against a broker that goes just as something is published."""

import contextlib
from typing import Any

import aiomqtt
from paho.mqtt.client import Client


class Connection(aiomqtt.Client):
    def _on_socket_register_write(self, client: Client, userdata: Any, sock: Any) -> None:
        """The original watches the socket's number a moment later, by when it may be closed, or another's."""

        def write() -> None:
            with contextlib.suppress(OSError):  # the reader finds that too, and ends the connection
                client.loop_write()

        def watch() -> None:
            if sock.fileno() >= 0:
                self._loop.add_writer(sock.fileno(), write)

        self._loop.call_soon_threadsafe(watch)
