"""Phase against a separate JACK client's MIDI clock, and against a Link peer in a network of its own."""

import json
import os
import sys
import threading
import time

import numpy as np
from common import arguments, table
from peers import ROOT, Process, Server, jack, namespace, until

from ripieno.server.midi.system import MidiSystem


def row(name, errors):
    return [name, float(np.median(errors)), float(np.percentile(np.abs(errors), 95)), float(np.abs(errors).max())]


def midi_rows(beats):
    system, arrived, returned = MidiSystem("Master"), [], []
    master, witness = system.open(None), MidiSystem("Witness")
    # The transport's own delay is what a plain listener on the same port sees.
    ear = witness.open(until(lambda: witness.ports(True))[0], inputs=True)
    ear.listen(lambda m: m == b"\xf8" and arrived.append(time.perf_counter()))
    with Server("--clock", "midi", "--midi-in", "Master", midi=True) as server:
        server.says("input: 'Master")
        start = time.perf_counter() + 0.2

        def run_clock():
            master.send((0xFA,))
            for n in range(24 * beats):
                time.sleep(max(start + n / 48 - time.perf_counter(), 0))
                master.send((0xF8,))

        threading.Thread(target=run_clock).start()
        server.osc.listen(beats / 2 + 0.1)
    ticks = np.arange(len(arrived))
    line = np.polyval(np.polyfit(ticks, arrived, 1), ticks)[::24]
    following = 1000 * (np.array([b[0] for b in server.osc.of("beat")][2:beats]) - line[2:beats])
    ear.close()
    with Server("--midi-clock-out", "--tempo", 120, midi=True) as server:
        port = until(lambda: [p for p in witness.ports(True) if p.startswith("Ripieno")])[0]
        ear = witness.open(port, inputs=True)
        ear.listen(lambda m: returned.append((m[0], time.perf_counter())))
        server.osc.send("stop")
        server.osc.expect("running", 0)
        server.osc.listen(0.1)
        returned.clear()
        server.osc.heard.clear()
        server.osc.send("start")
        server.osc.listen(beats / 2)
    sent = np.array([b[0] for b in server.osc.of("beat")][: beats - 1])
    delay = np.mean(np.array(arrived) - (start + ticks / 48))
    ticks = np.array([at for status, at in returned if status == 0xF8])[: 24 * len(sent)].reshape(-1, 24)
    leading = 1000 * ((ticks - np.arange(24) / 48).mean(axis=1) - sent - delay)
    for opened in (ear, master, witness, system):
        opened.close()
    return [row("following MIDI clock", following), row("sending MIDI clock", leading)]


def main():
    args = arguments(__doc__, beats=64)
    with jack() as env:
        os.environ.update(env)
        rows = midi_rows(args.beats)
    with namespace() as inside, Process(*inside, sys.executable, ROOT / "tests" / "link_peer.py", args.beats) as peer:
        _, tempo, phase = np.array(json.loads(peer.says(r"(?m)^\[.*\]$", 30 + args.beats)[0])).T
    table(
        ["beyond the transport's delay", "median, ms", "95th of size", "worst"],
        [*rows, row("Link", (phase - phase.round()) * 60_000 / tempo)],
    )


if __name__ == "__main__":
    main()
