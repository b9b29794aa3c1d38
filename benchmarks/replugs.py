"""The installed server on JACK, as a keyboard that floods it and a synth are plugged out and in."""

import json
import os
import random
import sys
import threading
import time

import numpy as np
from common import arguments, hymns, table
from hymn import accompanied, misplacement, perform
from midi_devices import JackDevice, left_sounding, struck
from peers import RIPIENO, Process, Server, jack, until
from timing import arrivals

TEMPO = 240
UNPRIVILEGED = ("prlimit", "--rtprio=0", *("setpriv", "--bounding-set=-sys_nice") * (os.geteuid() == 0))


def devices(count):
    """In a process of their own, so that they do not disturb the one that listens for beats."""
    rng = random.Random(0)
    with JackDevice("Keys", plays=True, aftertouch=600) as keys, JackDevice("Synth") as synth:
        print("ready", flush=True)
        sys.stdin.readline()
        start, sent, waits = time.perf_counter(), keys.sent, []
        for n in range(count):
            pitch = rng.choice([60, 62, 64, 65, 67, 69, 71, 72])
            keys.send(0x90, pitch, 80)
            time.sleep(rng.uniform(0.2, 0.5))
            device = (keys, synth)[n % 2]  # the keyboard goes with its key down
            device.unplug()
            time.sleep(rng.choice([0, 0.05, 0.2]))
            device.plug()
            plugged = time.perf_counter()
            until(lambda device=device: device.connected, 30)
            waits.append(time.perf_counter() - plugged)
            keys.send(0x80, pitch, 0)
        rate, before = (keys.sent - sent) / (time.perf_counter() - start), len(struck(synth.heard))
        keys.send(0x90, 72, 80)
        until(lambda: len(struck(synth.heard)) > before)
        print("done", flush=True)
        sys.stdin.readline()
        time.sleep(0.5)
        print(
            json.dumps([rate, 1000 * np.median(waits), 1000 * max(waits), len(left_sounding(synth.heard))]), flush=True
        )


def tell(process):
    process.stdin.write(b"\n")
    process.stdin.flush()


def replugs(count, program):
    flags = ("--midi-in", "Keys", "--midi-out", "Synth", "--clock", "internal", "--tempo", TEMPO)
    with (
        Process(sys.executable, __file__, "devices", count) as peer,
        peer.says("ready") and Server(*flags, program=program) as server,
    ):
        server.osc.expect("beat")
        server.osc.listen(1)
        tell(peer)
        times = arrivals(server.osc.socket, lambda: "done" in peer.said or peer.poll() is not None)
        health = server.health()
        server.osc.send("stop")
        tell(peer)
        rate, median, longest, stuck = json.loads(peer.says(r"\[.*\]")[0])
    steps = np.round((times - times[0]) * TEMPO / 60)
    late = 1000 * (times - steps * 60 / TEMPO)
    late -= late.min()
    plugging = ["yes" if health["realtime"] else "no", rate, median, longest, health["faults"], stuck]
    return [*plugging, len(times), int(steps[-1] + 1 - len(times)), *np.percentile(late, [50, 99, 100]).tolist()]


def hymn_row(score):
    flags = ("--midi-in", "Keys", "--midi-out", "Synth", "--mode", "accompany", "--metre", score.metre)
    with JackDevice("Keys", plays=True) as keys, JackDevice("Synth") as synth, Server(*flags) as server:

        def replug():
            synth.unplug()
            threading.Timer(0.5, synth.plug).start()

        midi = perform(server, score, 100, keys.send, replug)
        server.osc.send("stop")
        server.osc.listen(0.3)
    metres = " ".join(f"{each.numerator}/{each.denominator}" for each in midi.time_signatures)
    worst = max(misplacement(midi, score))
    return [score.title, metres, float(worst), 100 * accompanied(midi, score), len(left_sounding(synth.heard))]


def main():
    args = arguments(__doc__, count=500, hymns=4)
    with jack() as env:
        os.environ.update(env)
        if args.count:
            rows = [replugs(args.count, program) for program in ((RIPIENO,), (*UNPRIVILEGED, RIPIENO))]
            header = ["real-time", "messages a second", "back after, median ms", "longest", "faults", "stuck notes"]
            table([*header, "beats", "missed", "late, median ms", "99th", "worst"], rows)
        plain = [s for s in hymns(args.data) if str(s.metre) in ("3/4", "4/4") and not s.metre_changes]
        if chosen := plain[: args.hymns]:
            header = ["hymn", "metres in the file", "furthest note from its place, crotchets", "% accompanied", "stuck"]
            table(header, map(hymn_row, chosen))


if __name__ == "__main__":
    devices(int(sys.argv[2])) if sys.argv[1:2] == ["devices"] else main()
