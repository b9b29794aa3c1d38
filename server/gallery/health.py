"""How the server is doing: for the page, HTTP and MQTT, and for systemd."""

import contextlib
import os
import socket
import sys
from collections.abc import Mapping
from typing import Any

from ..controls import Controls
from ..log import log

_CLOCK_PATIENCE = 2.0  # seconds
_QUANTILES = {"median": 0.5, "p99": 0.99, "max": 1}


class ClockWatch:
    """Says why it is silent, when that is for want of an outside clock."""

    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._since = controls.conductor.now()  # when it last had a clock
        self._step = 0
        self.states: dict[str, str] = {}
        controls.conductor.every(0.25, self._look)

    def _reason(self, now: float) -> str:
        clock = self._controls.settings["clock"]
        if clock == "osc":
            return "waiting for ticks: send `tick` on each beat, or set clock to follow"
        if clock == "link":
            return "waiting for Link"
        if self._controls.midi_clock.ticking(now):
            return "MIDI clock is coming in, but no Start: press play at its source, or send `start` to join it"
        return "waiting for MIDI clock: send it to one of Ripieno's inputs, or set clock to follow"

    def _look(self) -> None:
        conductor = self._controls.conductor
        now = conductor.now()
        status = conductor.agent.status
        if not status.waits_for_clock or status.steps != self._step:
            self._since = now
            self._step = status.steps
            self.states = {}
        elif now - self._since >= _CLOCK_PATIENCE:
            reason = self._reason(now)
            if self.states.get("clock") != reason:
                self.states = {"clock": reason}
                log.warning("Silent: %s", reason)
                conductor.announce("error", f"Silent: {reason}")


def health(controls: Controls, started: float, others: Mapping[str, str]) -> dict[str, Any]:
    conductor = controls.conductor
    now = conductor.now()
    late = sorted(conductor.lateness) or [0.0]
    outputs = {output.name: output.state for output in conductor.outputs if output.name}
    outputs.update(others)
    lateness = {name: late[int(share * (len(late) - 1))] for name, share in _QUANTILES.items()}
    return {
        "running": conductor.agent.status.running,
        "texture": conductor.texture,
        "song": conductor.song[0],
        "uptime_s": round(now - started, 1),
        "lateness_ms": {name: round(1000 * seconds, 3) for name, seconds in lateness.items()},
        **{name: conductor.counts[name] for name in ("dropped", "refused", "faults")},
        "outputs": outputs,
        "inputs_heard_s_ago": {name: round(now - when, 1) for name, when in controls.heard.items()},
    }


def tell_systemd(message: str) -> None:
    """Does nothing unless systemd started it."""
    if sys.platform != "win32" and (address := os.environ.get("NOTIFY_SOCKET")):
        unix_datagrams = (socket.AF_UNIX, socket.SOCK_DGRAM)
        with contextlib.suppress(OSError), socket.socket(*unix_datagrams) as notifier:
            notifier.setblocking(False)
            notifier.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)
