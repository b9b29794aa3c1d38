"""Replies, beats and notes as another process hears them, beside a bare echo, a plain asyncio loop and isobar.

`--textures N` gives only the tables by texture, with N seconds for each row: 10 takes about three minutes.
"""

import asyncio
import contextlib
import json
import os
import select
import socket
import struct
import sys
import tempfile
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import psutil
from common import arguments, chorales, table
from peers import Osc, Process, Server, free_port, jack, message, mosquitto, until
from pythonosc.osc_message import OscMessage

from ripieno.agent import PARAMETERS
from ripieno.music import load_corpus

TEMPO, PERIOD = 120, 0.5
SO_TIMESTAMPNS = 35  # Linux
NTP_EPOCH = 2208988800  # seconds from 1900 to 1970
TEXTURES = PARAMETERS["texture"].choices


def helper(*words, **options):
    return Process(sys.executable, __file__, "helper", *words, **options)


async def _plain_loop(send):
    loop = asyncio.get_running_loop()
    start = loop.time()
    for n in range(1, 10**6):
        await asyncio.sleep(start + n * PERIOD - loop.time())
        send()


async def _tabs(url, count):
    import aiohttp

    async def tab(session):
        async with session.ws_connect(url + "socket") as page:
            async for _ in page:
                pass

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(tab(session) for _ in range(count)))


def run_helper(kind, where):
    out, beat = socket.socket(type=socket.SOCK_DGRAM), message("/ripieno/out/beat")

    def send():
        out.sendto(beat, ("127.0.0.1", int(where)))

    if kind == "echo":
        out.bind(("127.0.0.1", 0))
        note = message("/ripieno/out/note", "alto", 60, 80)
        print("port", out.getsockname()[1], flush=True)
        while True:
            if out.recv(999)[-1]:  # the velocity's last byte
                out.sendto(note, ("127.0.0.1", int(where)))
    elif kind == "asyncio":
        asyncio.run(_plain_loop(send))
    elif kind == "isobar":
        import isobar

        timeline = isobar.Timeline(TEMPO, output_device=isobar.io.DummyOutputDevice())
        timeline.schedule({"action": send, "duration": 1})
        timeline.run()
    elif kind == "tabs":
        asyncio.run(_tabs(where, 20))
    elif kind == "flood":
        kinds = [message("/ripieno/density", n / 99) for n in range(100)] + [b"junk", message("/ripieno/nothing")] * 25
        start = time.perf_counter()
        for n in range(5000 * 1500):
            out.sendto(kinds[n % len(kinds)], ("127.0.0.1", int(where)))
            if n % 10 == 0:
                time.sleep(max(start + n / 5000 - time.perf_counter(), 0))
    elif kind == "midi-echo":
        from ripieno.server.midi.system import MidiSystem

        system = MidiSystem("Echo")
        port = system.open(None)
        system.open(None, inputs=True).listen(port.send)
        time.sleep(3600)


@cache
def performance(count):
    """Times, pitches and lengths: reels and hymn tunes by turns, each at a tempo of its own, with 12 ms of jitter."""
    rng = np.random.default_rng(0)
    reels = [s for s in load_corpus("ryans") if s.metre.beat == 4 and s.metre.beats != 3]
    notes = []
    clock = 0.0
    for reel, hymn in zip(reels[::20], (s for s in chorales()[1] if s.metre.beats == 4)):
        for line, gap in ((reel.melody[:96], rng.uniform(0.14, 0.22)), (hymn.melody[:24], rng.uniform(0.5, 0.7))):
            scale = gap / np.median([note.duration for note in line])
            for note in line:
                start = clock + (note.start - line[0].start) * scale + rng.normal(0, 0.012)
                notes.append((start, note.pitch, 0.8 * note.duration * scale))
            clock = notes[-1][0] + notes[-1][2] + 1
    return sorted(notes[:count])


def replies(send, wait, count):
    """`wait` gives the time of the next attack. Any that comes within 100 ms, and before the next note, is a reply."""
    notes = performance(count)
    events = sorted(
        [*((at, pitch, 127) for at, pitch, _ in notes), *((at + long, pitch, 0) for at, pitch, long in notes)]
    )
    start = time.perf_counter() + 0.3
    sent = []
    attacks = []
    for at, pitch, velocity in [*events, (events[-1][0] + 0.2, 0, 0)]:
        while (left := start + at - time.perf_counter()) > 0:
            attacks += filter(None, [wait(left)])
        sent += [time.perf_counter()] * bool(velocity)
        send(pitch, velocity)
    first = np.append(attacks, np.inf)[np.searchsorted(attacks, sent)]
    found = 1000 * (first - sent)[first < np.minimum(np.add(sent, 0.1), [*sent[1:], np.inf])]
    return [*np.percentile(found, [50, 99]).tolist(), len(found), int((found > 10).sum())]


def osc_replies(osc, count, after_attack=lambda: None):
    def send(pitch, velocity):
        osc.send("note", pitch, velocity)
        if velocity:
            after_attack()

    def wait(seconds):
        return next((heard[0] for heard in osc.read(seconds) if heard[1] == "note" and heard[4]), None)

    return replies(send, wait, count)


def queued_replies(send, attacks, count):
    """For transports that call back on a thread of their own."""
    from queue import Empty

    def wait(seconds):
        with contextlib.suppress(Empty):
            return attacks.get(timeout=seconds)

    return replies(send, wait, count)


def midi_replies(name, count):
    from queue import SimpleQueue

    from ripieno.server.midi.system import MidiSystem

    system, attacks = MidiSystem("Player"), SimpleQueue()
    source, target = (until(lambda i=i: [p for p in system.ports(i) if p.startswith(name)])[0] for i in (True, False))
    keys = system.open(target)
    system.open(source, inputs=True).listen(lambda m: m[0] >> 4 == 9 and m[2] and attacks.put(time.perf_counter()))
    with contextlib.closing(system):
        return queued_replies(lambda pitch, velocity: keys.send((0x90, pitch, velocity)), attacks, count)


def mqtt_replies(port, count):
    from queue import SimpleQueue

    from paho.mqtt.client import CallbackAPIVersion, Client

    client, attacks = Client(CallbackAPIVersion.VERSION2), SimpleQueue()
    client.on_message = lambda _, __, m: json.loads(m.payload)["velocity"] and attacks.put(time.perf_counter())
    client.connect("127.0.0.1", port)
    client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.subscribe("ripieno/main/out/note")
    client.loop_start()
    found = queued_replies(
        lambda p, v: client.publish("ripieno/main/note", json.dumps({"pitch": p, "velocity": v})), attacks, count
    )
    client.disconnect()
    return found


def page_replies(url, count):
    import aiohttp

    loop = asyncio.new_event_loop()

    async def connect():
        session = aiohttp.ClientSession()
        return session, await session.ws_connect(url + "socket")

    session, page = loop.run_until_complete(connect())

    def wait(seconds):
        with contextlib.suppress(TimeoutError):
            events = loop.run_until_complete(page.receive_json(timeout=seconds))["events"]
            return time.perf_counter() if any(e[0] == "note" and e[4] for e in events) else None

    found = replies(lambda *note: loop.run_until_complete(page.send_json(["note", *note])), wait, count)
    loop.run_until_complete(session.close())
    return found


def delivery(listener):
    """The next packet, and when the kernel delivered it, in nanoseconds of Unix time."""
    data, [(_, _, stamp)], _, _ = listener.recvmsg(999, 99)
    whole, nanoseconds = struct.unpack("qq", stamp)
    return data, whole * 10**9 + nanoseconds


def arrivals(listener, finished):
    """When the kernel delivered each beat, so that this process's own waking is not charged to the sender."""
    listener.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
    listener.settimeout(5)
    times = []
    while not finished():
        data, stamp = delivery(listener)
        if data.startswith(b"/ripieno/out/beat"):
            times.append((stamp - time.time_ns() + time.perf_counter_ns()) / 1e9)
    return np.array(times[1:])


def beats(osc, process, seconds):
    """Lateness against an exact grid through the earliest beat; and how far the last tenth stands from the first."""
    osc.expect("beat")
    osc.listen(1)
    watched = psutil.Process(process.pid)
    watched.cpu_percent()
    end = time.perf_counter() + seconds
    times = arrivals(osc.socket, lambda: time.perf_counter() > end)
    steps = np.round((times - times[0]) / PERIOD)
    late, tenth = 1000 * (times - steps * PERIOD), max(len(times) // 10, 1)
    late -= late.min()
    drift = np.median(late[-tenth:]) - np.median(late[:tenth])
    return [
        *np.percentile(late, [50, 99]).tolist(),
        float(drift),
        int(steps[-1] + 1 - len(times)),
        watched.cpu_percent(),
    ]


def note_lateness(server, seconds):
    """Each attack's delivery, against the time tag that a second destination is given for the same note."""
    plain = server.osc
    plain.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
    tagged = Osc(plain.to)
    plain.expect("beat")
    tagged.send("subscribe", tagged.port, "bundles")
    plain.listen(0.5)
    scheduled = defaultdict(list)
    delivered = []
    end = time.perf_counter() + seconds
    with tagged.socket:
        while (left := end - time.perf_counter()) > 0:
            ready, _, _ = select.select([plain.socket, tagged.socket], [], [], left)
            if tagged.socket in ready and (data := tagged.socket.recv(999)).startswith(b"#bundle"):
                scheduled[data[20:]].append((int.from_bytes(data[8:16]) * 10**9 >> 32) - NTP_EPOCH * 10**9)
            if plain.socket in ready:
                delivered.append(delivery(plain.socket))
    late = [
        min((stamp - due for due in scheduled[data]), key=abs) / 1e6
        for data, stamp in delivered
        if data.startswith(b"/ripieno/out/note") and OscMessage(data).params[2]
    ]
    return [len(late), *np.percentile(late, [50, 99, 100]).tolist()]


def texture_replies(osc, count):
    """A texture need not strike at each note, so a ping behind the note shows when it had been dealt with."""
    pinged = []

    def ping():
        pinged.append(time.perf_counter())
        osc.send("ping")

    found = osc_replies(osc, count, ping)
    done = [1000 * (pong - asked) for asked, (pong,) in zip(pinged, osc.of("pong"), strict=True)]
    return [len(done), *np.percentile(done, [50, 99]).tolist(), *found]


def texture_tables(seconds):
    alone = []
    accompanying = []
    for texture in TEXTURES:
        flags = ("--texture", texture, "--seed", 1)
        with Server(*flags, "--novelty", 0.5, "--tempo", TEMPO) as server:
            alone.append([f"`{texture}`", *note_lateness(server, seconds)])
        with Server(*flags, "--mode", "accompany") as server:
            accompanying.append([f"`{texture}`", *texture_replies(server.osc, 5 * seconds)])
    table(["note lateness, alone", "notes", "median, ms", "99th", "worst"], alone)
    columns = ["notes", "dealt with: median, ms", "99th", "next attack: median, ms", "99th", "replies", "over 10 ms"]
    table(["a player's note", *columns], accompanying)


def reply_table(count, every_interface):
    flags = ("--mode", "accompany", "--texture", "pad")
    rows = []
    with helper("echo", (osc := Osc()).port) as echo:
        osc.to = int(echo.says(r"port (\d+)")[1])
        rows.append(["OSC, bare echo", *osc_replies(osc, count)])
    with Server(*flags) as server:
        rows.append(["OSC", *osc_replies(server.osc, count)])
    with Server(*flags, "--texture", "chorale") as server:
        rows.append(["OSC, `chorale`", *osc_replies(server.osc, count)])
    rows += other_interfaces(flags, count // 2) if every_interface else []
    table(["note in to chord out", "median, ms", "99th", "replies", "over 10 ms"], rows)


def other_interfaces(flags, count):
    rows = []
    with Server(*flags) as server, helper("tabs", server.url):
        rows.append(["OSC, 20 tabs open", *osc_replies(server.osc, count)])
    with Server(*flags) as server:
        rows.append(["the page's socket", *page_replies(server.url, count)])
    with (
        tempfile.TemporaryDirectory() as folder,
        mosquitto(port := free_port(), Path(folder), "allow_anonymous true", "set_tcp_nodelay true"),
        Server(*flags, "--mqtt", f"127.0.0.1:{port}") as server,
    ):
        server.says("connected")
        rows.append(["MQTT", *mqtt_replies(port, count)])
    with jack(128) as env:
        os.environ.update(env)
        with helper("midi-echo", 0):
            rows.append(["JACK MIDI, bare echo (2.7 ms periods)", *midi_replies("Echo", count)])
        with Server(*flags, midi=True):
            rows.append(["JACK MIDI", *midi_replies("Ripieno", count)])
    return rows


def beat_table(args):
    rows, flags = [], ("--novelty", 0.5, "--tempo", TEMPO)
    for peer in ("asyncio", "isobar"):
        with helper(peer, (osc := Osc()).port) as process:
            rows.append([peer, args.seconds, *beats(osc, process, args.seconds)])
    for name, load, length in (
        ("Ripieno", None, args.long),
        ("20 tabs open", "tabs", args.seconds),
        ("5,000 messages a second", "flood", args.loaded),
    ):
        with (
            Server(*flags) as server,
            helper(load, server.url if load == "tabs" else server.osc.to) if load else contextlib.nullcontext(),
        ):
            rows.append([name, length, *beats(server.osc, server, length)])
            server.osc.send("stop")
            server.osc.expect("running", 0, seconds=1)
    table(["beat lateness", "seconds", "median, ms", "99th", "drift, ms", "missed", "% of a core"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["helper"]:
        run_helper(*sys.argv[2:])
    else:
        given = arguments(__doc__, notes=1500, interfaces=1, seconds=100, long=600, loaded=1200, textures=0)
        if given.notes and not given.textures:
            reply_table(given.notes, given.interfaces)
        if given.seconds and not given.textures:
            beat_table(given)
        if each := given.textures or min(given.seconds, 30):
            texture_tables(each)
