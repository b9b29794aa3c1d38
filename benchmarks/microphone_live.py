"""A microphone through the installed server and JACK: its processor time, its replies, and the beats beside it.

A reply is timed from when JACK is handed the period in which a note starts, to when the kernel delivers the next attack
over OSC. With the buffer, it is timed from the note's first sample, which a sound card would hold until the end of
that period. Linux only.
"""

import contextlib
import os
import socket
import threading
import time
from itertools import cycle

import numpy as np
import psutil
from common import arguments, table
from peers import JackSinger, Server, jack
from pythonosc.osc_message import OscMessage
from recordings import tunes
from song_loading import TEMPO, Listener
from timing import SO_TIMESTAMPNS, delivery

from ripieno.models.hearing.training.sound import RATE, noise

JACK_RATE = 48000
_ROOM_NOISE = 0.002  # of full scale
_LATEST = 0.15  # seconds, after which an attack is no reply


def for_jack(samples):
    size = len(samples) * JACK_RATE // RATE
    return (np.fft.irfft(np.fft.rfft(samples), size) * JACK_RATE / RATE).astype(np.float32)


@contextlib.contextmanager
def listening(*flags):
    """The server, and its microphone's process."""
    with Server("--audio-in", "Singer", *flags) as server:
        server.says("Audio input: ")
        children = psutil.Process(server.pid).children(True)
        yield server, next(child for child in children if "audio.process" in " ".join(child.cmdline()))
        assert server.health()["faults"] == 0


def share_of_a_core(process):
    """A function that gives the percentage since now."""
    before = process.cpu_times()
    start = time.perf_counter()
    return lambda: 100 * (sum(process.cpu_times()[:2]) - sum(before[:2])) / (time.perf_counter() - start)


def attacks_while_singing(osc, singer):
    """On the `perf_counter` clock."""
    times = []
    osc.socket.settimeout(0.1)
    while singer.is_singing:
        with contextlib.suppress(TimeoutError):
            data, stamp = delivery(osc.socket)
            if data.startswith(b"/ripieno/out/note") and OscMessage(data).params[2]:
                times.append(stamp / 1e9 - time.time() + time.perf_counter())
    return np.array([*times, np.inf])


def replies(singer, recordings, period):
    """With no clock and the `chorale` texture, it strikes only in reply to a note."""
    waits = []
    buffered = []
    with listening("--mode", "accompany", "--clock", "osc", "--texture", "chorale") as (server, process):
        server.osc.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        share = share_of_a_core(process)
        for recording in recordings:
            singer.sing(for_jack(recording.samples))
            attacks = attacks_while_singing(server.osc, singer)
            for onset in (note.onset for note in recording.notes):
                number, place = divmod(round(onset * JACK_RATE), period)
                handed = singer.periods[number][0]
                if (wait := attacks[np.searchsorted(attacks, handed)] - handed) < _LATEST:
                    waits.append(1000 * wait)
                    buffered.append(1000 * (wait + (period - place) / JACK_RATE))
        used = share()
    notes = sum(len(recording.notes) for recording in recordings)
    return [notes, len(waits), *np.percentile(waits, [50, 90]).tolist(), float(np.median(buffered)), used]


def play_keys(osc, notes, seconds):
    start = time.perf_counter()
    strokes = [(at, note.pitch, velocity) for note in notes for at, velocity in ((note.onset, 90), (note.end, 0))]
    for at, pitch, velocity in sorted(strokes, key=lambda stroke: stroke[::2]):
        if at < seconds:
            time.sleep(max(start + at - time.perf_counter(), 0))
            osc.send("note", pitch, velocity)


def beats(server, singer, sound, seconds, keys=()):
    """The singer always sings, so that JACK's own work is the same."""
    server.osc.expect("beat")
    listener = Listener(server)
    singer.sing(for_jack(sound))
    player = threading.Thread(target=play_keys, args=(server.osc, keys, seconds))
    player.start()
    share = share_of_a_core(psutil.Process(server.pid))
    listener.listen(seconds)
    player.join()
    late = listener.lateness()
    return [len(late), *np.percentile(late, [50, 99, 100]).tolist(), share()]


def beat_rows(singer, recordings, seconds):
    """A beat under any player is decided as it falls due, so a microphone is set beside keys that play the same."""
    sound = np.zeros(0)
    notes = []
    for recording in cycle(recordings):
        if (start := len(sound) / RATE) > seconds:
            break
        notes += [note._replace(onset=start + note.onset, end=start + note.end) for note in recording.notes]
        sound = np.concatenate([sound, recording.samples])
    room = _ROOM_NOISE * noise(len(sound), np.random.default_rng(0))
    flags = ("--clock", "internal", "--tempo", TEMPO)
    for name, keys in (("alone", ()), ("under keys, by OSC", notes)):
        with Server(*flags) as server:
            yield [name, *beats(server, singer, sound, seconds, keys)]
    for name, heard in (("alone, with a microphone in a quiet room", room), ("under a microphone", sound)):
        with listening(*flags) as (server, _):
            yield [name, *beats(server, singer, heard, seconds)]


def main(data, count, seconds, period):
    recordings = {name: list(tunes(data, name, held_out=True, count=count)) for name in ("sax", "voice")}
    with jack(period) as env:
        os.environ.update(env)
        with JackSinger() as singer:
            header = ["", "notes", "replies", "median, ms", "90th", "median with the buffer", "the input's % of a core"]
            table(header, ([name, *replies(singer, each, period)] for name, each in recordings.items()))
            header = ["playing", "beats", "median lateness, ms", "99th", "most", "the server's % of a core"]
            table(header, beat_rows(singer, recordings["sax"], seconds))


if __name__ == "__main__":
    given = arguments(__doc__, count=6, seconds=60, period=128)
    if given.data:
        main(given.data, given.count, given.seconds, given.period)
    else:
        print("It needs --data, for the recordings.")
