"""How the server is doing: for the page, HTTP and MQTT, and for systemd."""

import contextlib
import os
import socket
from collections.abc import Mapping
from typing import Any

from .desk import Desk


def health(desk: Desk, started: float, others: Mapping[str, str]) -> dict[str, Any]:
    conductor = desk.conductor
    now, late = conductor.now(), sorted(conductor.lateness) or [0.0]
    outputs = {output.name: output.state for output in conductor.outputs if output.name} | dict(others)
    return {
        "running": conductor.agent.running,
        "uptime_s": round(now - started, 1),
        "lateness_ms": {
            n: round(1000 * late[int(q * (len(late) - 1))], 3) for n, q in (("median", 0.5), ("p99", 0.99), ("max", 1))
        },
        **{name: conductor.counts[name] for name in ("dropped", "refused", "faults")},
        "outputs": outputs,
        "inputs_heard_s_ago": {name: round(now - when, 1) for name, when in desk.heard.items()},
    }


def tell_systemd(message: str) -> None:
    """Does nothing unless systemd started it."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifier:
            notifier.setblocking(False)
            notifier.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)
