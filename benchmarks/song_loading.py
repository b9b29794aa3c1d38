"""How late beats are while songs load, and how long loading takes, through the installed server.

It plays at 300 crotchets a minute, and is asked for a song again and again. A beat's lateness is when the kernel
delivered it, against the time tag that a second destination was given for the same beat. Linux only.
"""

import random
import select
import socket
import struct
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import arguments, table
from peers import ROOT, Osc, Server, message
from timing import NTP_EPOCH, SO_TIMESTAMPNS, delivery

TEMPO = 300
BEAT = b"/ripieno/out/beat"
ANSWERS = (b"/ripieno/out/param\0\0,ss\0song", b"/ripieno/out/error")
CHART = "|: " + " | ".join(f"{root}m7 {root}7" for root in "CDEFGAB" * 20) + " :| x7"


def large_song(bars=3990):
    """Three notes on every beat, and no chord symbols: near the limits of both bars and notes."""
    rng = random.Random(0)
    triads = ("[CEG]", "[DFA]", "[EGB]", "[FAc]", "[GBd]", "[Ace]")
    return "X:1\nM:4/4\nL:1/4\nK:C\n" + "".join("".join(rng.choices(triads, k=4)) + "|\n" for _ in range(bars))


class Listener:
    def __init__(self, server):
        self.plain = server.osc
        self.plain.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        self.tagged = Osc(self.plain.to)
        self.tagged.send("subscribe", self.tagged.port, "bundles")
        self.tags = defaultdict(list)
        self.beats = []

    def listen(self, seconds, until=()):
        """Returns when the time is up, or with a packet that starts as one of `until` does."""
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            for ready in select.select([self.plain.socket, self.tagged.socket], [], [], left)[0]:
                if ready is self.tagged.socket:
                    if (data := ready.recv(999))[20:].startswith(BEAT):
                        self.tags[data[20:]].append(struct.unpack(">Q", data[8:16])[0] / 2**32 - NTP_EPOCH)
                    continue
                data, stamp = delivery(ready)
                if data.startswith(BEAT):
                    self.beats.append((data, stamp / 1e9))
                elif data.startswith(until):
                    return data
        return None

    def lateness(self):
        """In milliseconds, of each beat since this was last asked."""
        self.listen(0.1)
        beats = self.beats
        self.beats = []
        return [1000 * min((at - tag for tag in self.tags[data]), key=abs) for data, at in beats if self.tags[data]]


def measure(listener, request, seconds):
    """Loading is timed to the announcement of the parameter, which may take 0.1 s more."""
    rng = random.Random(0)
    osc = listener.plain
    listener.lateness()
    loads = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        if request:
            asked = time.perf_counter()
            osc.raw(request)
            osc.send("tempo", TEMPO)
            answer = listener.listen(150, ANSWERS)
            assert answer and answer.startswith(ANSWERS[0]), answer
            loads.append(time.perf_counter() - asked)
            listener.listen(0.2)
            osc.send("song", "none")
            listener.listen(5, ANSWERS)
        listener.listen(rng.uniform(0.3, 0.5))
    late = listener.lateness()
    median_load = float(np.median(loads)) if loads else ""
    return [len(loads), median_load, len(late), *np.percentile(late, [50, 99, 100]).tolist()]


def main(seconds):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "small.abc").write_bytes((ROOT / "examples" / "song.abc").read_bytes())
        (folder / "large.abc").write_text(large_song(), "utf-8")
        (folder / "set.toml").write_text('songs = "."', "utf-8")
        with Server("--config", folder / "set.toml", "--tempo", TEMPO, "--intro", 4, "--clock", "internal") as server:
            server.osc.expect("beat")
            server.osc.listen(3)
            listener = Listener(server)
            requests = {
                "nothing": None,
                "a song of 8 bars": message("/ripieno/song", "small"),
                "3,990 bars and 47,880 notes": message("/ripieno/song", "large"),
                "a chart of 980 bars": message("/ripieno/chords", CHART),
            }
            rows = [[what, *measure(listener, request, seconds)] for what, request in requests.items()]
            assert server.health()["faults"] == 0
    table(["loading", "loads", "median load, s", "beats", "median lateness, ms", "99th", "most"], rows)


if __name__ == "__main__":
    main(arguments(__doc__, seconds=60).seconds)
