import contextlib
import signal
import socket
import struct
import subprocess
import sys
import time
from itertools import count
from types import SimpleNamespace

import mido
import numpy as np
import pytest
from peers import RIPIENO, WINDOWS, Osc, Process, Server, linux, message, until
from pythonosc.osc_packet import OscPacket
from rigs import Rig, chorales, playing

from ripieno.music import Chord, RipienoError
from ripieno.server.config import Address, Destination
from ripieno.server.gallery.state import Store
from ripieno.server.osc import sender as osc_out
from ripieno.server.osc.packets import bundle, decode


@pytest.fixture(scope="module")
def shared():
    with Server("--tempo", 200) as server:
        yield server


@pytest.fixture
def osc(shared):
    for name, value in (("mode", "auto"), ("tempo", 200), ("stop", 1), ("ping", 1)):
        shared.osc.send(name, value)
    shared.osc.expect("pong")
    shared.osc.heard.clear()
    shared.osc.send("start")
    yield shared.osc
    assert shared.health()["faults"] == 0


def nested(depth):
    data = message("/ripieno/ping")
    for _ in range(depth):
        data = b"#bundle\0" + struct.pack(">Qi", 1, len(data)) + data
    return data


BAD_PACKETS = {
    "negative size": b"#bundle\0" + struct.pack(">Qi", 1, -4),
    "deep": nested(600),
    "not utf-8": b"/ripieno/key\0\0\0\0,s\0\0\xff\xfe\0\0",
    "missing float": b"/ripieno/novelty\0\0\0\0,f\0\0",
    "char": b"/ripieno/note\0\0\0,ci\0\0\0\0a\0\0\0\1",
    "empty": b"",
}


@pytest.mark.parametrize("name", BAD_PACKETS)
def test_packets_that_would_hang_or_mislead_python_osc_are_refused(name):
    with pytest.raises(RipienoError, match="OSC"):
        decode(BAD_PACKETS[name])


def test_a_symbol_does_not_corrupt_what_follows():
    assert decode(b"/a\0\0,Sif\0\0\0\0alto\0\0\0\0" + struct.pack(">if", 7, 0.3)) == [(None, "/a", ["alto", 7, 0.3])]
    assert decode(nested(3)) == [(None, "/ripieno/ping", [])]


def test_it_streams_four_voices_with_plain_types(osc):
    osc.listen(1.5)
    assert {note[1] for note in osc.of("note")} == {"soprano", "alto", "tenor", "bass"}
    assert {tuple(map(type, note[1:])) for note in osc.of("note")} == {(str, int, int)}
    assert {tuple(map(type, beat[1:])) for beat in osc.of("beat")} == {(int, int, float)}
    assert osc.of("key") and osc.of("chord") and len(osc.of("reward")[0]) == 7


def test_ints_and_floats_are_both_numbers_and_bad_values_name_the_range(osc):
    osc.send("tempo", 120)
    assert osc.expect("param", "tempo", 120.0)
    for value in (float("nan"), float("inf"), 5000, "fast"):
        osc.send("tempo", value)
        assert "20 to 300" in osc.expect("error")[0]
    osc.send("tempo")
    assert osc.expect("param", "tempo")[1] == 120
    osc.send("tempi", 3)
    assert "did you mean 'tempo'" in osc.expect("error")[0]
    osc.send("style", "/etc/passwd")
    assert "not a name" in osc.expect("error")[0]
    osc.send("mode", "accompany")
    osc.listen(0.3)
    osc.send("note", 60.0, 100.0)
    osc.listen(0.2)
    assert set(osc.sounding()) == {"alto", "tenor", "bass"}


def test_a_choice_goes_by_its_index_or_by_a_button_and_touches_are_no_errors(osc):
    for address, value, name, chosen in (
        ("mode", 2, "mode", "accompany"),
        ("mode", 1.0, "mode", "solo"),
        ("mode/duet", 1.0, "mode", "duet"),
        ("metre/3/4", 1, "metre", "3/4"),
        ("metre", 0, "metre", "4/4"),
        ("preset/still", 1, "tempo", 52),
        ("preset", 0, "tempo", 80),
    ):
        osc.send(address, value)
        osc.send("mode/answer", 0.0)
        osc.send(f"{address}/z", 1.0)
        osc.send("/1/fader1/z", 0.0)
        osc.send(name)
        osc.expect("param", name, chosen)
    assert not osc.of("error")
    for address, value, cause in (("mode", 5, "0 to 4"), ("mode", 0.5, "0 to 4"), ("mode/loud", 1, "one of auto")):
        osc.send(address, value)
        assert cause in osc.expect("error")[0]


def test_a_preset_whose_name_is_a_number_goes_by_that_name():
    rig = Rig()
    rig.controls.presets.own["1"] = {"tempo": 99.0}
    rig.do("preset", 1)
    assert rig.agent.settings["tempo"] == 99


def test_nil_and_impulse_are_a_bare_message(osc):
    osc.raw(b"/ripieno/ping\0\0\0,I\0\0")
    osc.expect("pong")
    osc.raw(b"/ripieno/tempo\0\0,N\0\0")
    assert osc.expect("param", "tempo") == ("tempo", 200) and not osc.of("error")
    assert decode(b"/a\0\0,iNiI\0\0\0" + struct.pack(">ii", 1, 2)) == [(None, "/a", [1, None, 2])]


def test_a_velocity_up_to_one_is_a_share_unless_the_sender_has_only_floats():
    rig, heard = Rig(), []
    rig.conductor.submit = lambda note: heard.append(note.velocity)
    for velocity in (0.8, 1.0, 1, 100, 1.0, 0.001, 0.0, 100.0, 1.0, 0.5, 1.0):
        rig.do("note", 60, velocity)
    assert heard == [102, 127, 1, 100, 127, 1, 0, 100, 1, 64, 127]


def test_a_note_with_a_duration_releases_itself_but_not_a_later_one():
    rig = Rig(mode="accompany")
    keyboard = rig.agent.stages.listener.keyboard
    rig.do("note", 72, 0.8, 0.5)
    rig.do("note", 48, 90, "bass", 2)
    rig.do("note", 60, 90, 0.2, "alto")
    rig.do("note", 60, 90, "alto")
    for seconds, pitches in ((0.49, [48, 60, 72]), (0.02, [48, 60]), (1.5, [60])):
        rig.run(seconds)
        assert sorted(pitch for _, pitch in keyboard.held) == pitches
    for duration in (-1, 1e6, float("nan")):
        with pytest.raises(RipienoError, match="duration must be 0.001 to 600"):
            rig.do("note", 50, 90, duration)


def test_a_broadcast_destination_is_sent_to(monkeypatch):
    sent = []

    class Socket:
        """Refuses a broadcast address as the system does, and sends nothing anywhere."""

        allowed = False

        def setsockopt(self, level, option, value):
            self.allowed |= (level, option, value) == (socket.SOL_SOCKET, socket.SO_BROADCAST, 1)

        def connect(self, address):
            if not self.allowed:
                raise PermissionError(13, "Permission denied")

        send = staticmethod(sent.append)
        setblocking = close = staticmethod(lambda *_: None)

    monkeypatch.setattr(socket, "socket", lambda *_: Socket())
    with contextlib.closing(osc_out.OscOut(Destination(Address("127.255.255.255", 9401)))) as output:
        output.note(0, 0, 60, 80)
    assert output.state == "ok" and decode(sent[0]) == [(None, "/ripieno/out/note", ["soprano", 60, 80])]


def test_time_tags_are_even_on_a_wall_clock_that_ticks_and_follow_it_when_it_is_set(monkeypatch):
    tick, readings, jump, peer = 1 / 64, count(), [0], Osc()
    monkeypatch.setattr(time, "perf_counter", lambda: next(readings) * 1e-5)
    monkeypatch.setattr(time, "time", lambda: 1.7e9 + time.perf_counter() // tick * tick + jump[0])
    monkeypatch.setattr(time, "get_clock_info", lambda name: SimpleNamespace(resolution=tick))
    output, errors = osc_out.OscOut(Destination(Address("127.0.0.1", peer.port), kind="bundles")), []
    for n in range(200):
        jump[0] = -3600 * (n >= 100)
        readings = count(next(readings) + 18_751)
        output.note(due := time.perf_counter() + 0.05, 0, 60, 80)
        errors.append(decode(peer.socket.recv(999))[0][0] - 1.7e9 - jump[0] - due)
    assert np.abs(errors[:100]).max() < 0.0002 and np.abs(errors[100:]).max() < tick
    assert np.abs(np.diff(errors[150:])).max() < 0.0002


def test_a_button_fires_once_and_a_pattern_fires_nothing(osc):
    for name, *value in (("ping", 1.0), ("ping", 0.0), ("stop", 0), ("*",)):
        osc.send(name, *value)
    osc.expect("error")
    osc.expect("beat")
    assert len(osc.of("pong")) == 1 and osc.of("running")[-1][1] == 1


def test_bundles_wait_without_blocking_and_stop_acts_now(osc):
    osc.raw(bundle(time.time() + 3600, message("/ripieno/start")))
    assert "10 s" in osc.expect("error")[0]
    sent = time.perf_counter()
    osc.raw(bundle(time.time() + 0.4, message("/ripieno/ping")))
    osc.expect("pong")
    assert osc.of("pong")[0][0] > sent + 0.39
    osc.raw(bundle(time.time() + 0.3, message("/ripieno/start")))
    osc.send("stop")
    osc.listen(0.6)
    assert not osc.sounding() and osc.of("running")[-1][1] == 0


def test_subscribers_get_time_tagged_bundles_or_superdirt(osc):
    for kind, address in (("bundles", "/ripieno/out/note"), ("dirt", "/dirt/play")):
        peer = Osc(osc.to)
        peer.send("subscribe", peer.port, kind)
        peer.socket.settimeout(10)
        while address.encode() not in (data := peer.socket.recv(999)):
            pass
        assert decode(data)[0][0] == pytest.approx(time.time(), abs=2)
        fields = OscPacket(data).messages[0].message.params
        assert kind != "dirt" or {"s", "n", "sustain", "orbit"} <= set(fields[::2])
        peer.send("unsubscribe", peer.port)


def test_styles_and_networks_load_while_it_plays(osc):
    for name, value in (("style", "ryans"), ("network", "S-B"), ("network", "ensemble"), ("style", "bach")):
        osc.send(name, value)
        osc.expect("param", name, value)
    osc.send("style", "bahc")
    assert "did you mean 'bach'" in osc.expect("error")[0]


def test_a_held_out_melody_is_accompanied_to_its_end(osc):
    score = chorales()[1][0]
    notes = [(n.pitch, n.duration) for n in score.melody][:16]
    notes[9] = (127, notes[9][1])
    start, events = time.perf_counter() + 0.2, playing(notes, beat=0.3)
    for event in events:
        osc.listen(start + event.time - time.perf_counter())
        osc.send("note", event.pitch, event.velocity)
    struck = [note for note in osc.of("note") if note[3] and note[0] > start + 0.3]
    assert {note[1] for note in struck} == {"alto", "tenor", "bass"} and struck[-1][0] >= start + events[-2].time - 0.4


def test_the_pad_says_what_it_expects_and_ends_when_asked(osc):
    try:
        for words in (("mode", "accompany"), ("texture", "pad"), ("key", "G"), ("note", 69, 80)):
            osc.send(*words)
        name, beats = osc.expect("next")
        assert Chord.parse(name) and isinstance(beats, float) and 1 <= beats <= 8
        for words in (("cadence",), ("note", 69, 0), ("note", 67, 80, 1.0)):
            osc.send(*words)
        until(lambda: osc.expect("phrase")[1])
        assert osc.of("chord")[-1][1] == "G"
    finally:
        osc.send("texture", "auto")
        osc.send("key", "auto")


def test_stop_works_in_a_flood(osc):
    flood = Osc(osc.to)
    burst = 3 if WINDOWS else 50  # under Wine each packet is a call to another process, and the rest would be lost
    for n in range(100 * burst):
        flood.raw(message("/ripieno/density", n / 5000) if n % 3 else b"junk")
        if n % burst == 0:
            osc.listen(0.01)
    osc.send("stop")
    osc.expect("running", 0)
    numbers = [beat[2] for beat in osc.of("beat")]
    assert not osc.sounding() and len(numbers) > 2 and all(b == a % 4 + 1 for a, b in zip(numbers, numbers[1:]))


def test_localhost_prefers_ipv4_and_is_resolved_once(monkeypatch):
    peer, asked = Osc(), []

    def both(host, port, **options):
        asked.append(host)
        return [(socket.AF_INET6, 0, 0, "", ("::1", port, 0, 0)), (socket.AF_INET, 0, 0, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", both)
    output = osc_out.OscOut(Destination(Address("localhost", peer.port)))
    for _ in range(3):
        output.note(0, 0, 60, 80)
        peer.expect("note")
    assert len(asked) == 1


@linux
@pytest.mark.parametrize("sign", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_note_sounding_though_another_destination_is_dead(sign):
    with Server("--osc-out", "127.0.0.1:9", "--tempo", 20, midi=True) as server:
        server.osc.expect("note")
        assert server.health()["outputs"]["osc 127.0.0.1:9"] == "nobody is listening"
        server.send_signal(getattr(signal, sign))
        assert server.wait(10) == 0
        server.osc.listen(0.05)
        assert server.osc.of("note") and not server.osc.sounding()
        assert len(server.said.splitlines()) == 4 and server.said.count("no MIDI system") == 1


# Does as Windows does: it calls the console's handlers on a thread of their own, and for a close then ends the process.
CONSOLE_EVENT = """
import ctypes, os, sys, threading
from ripieno.cli.main import main

def happen():
    event = int(os.read(0, 9))
    ctypes.windll.kernelbase.CtrlRoutine(event)
    if event == 2:
        os._exit(0)

import ripieno.cli.serve
threading.Thread(target=happen, daemon=True).start()
sys.exit(main())
"""


@pytest.mark.skipif(sys.platform != "win32", reason="a Windows console")
@pytest.mark.parametrize("event", [1, 2], ids=["break", "close"])
def test_closing_the_console_ends_the_notes_and_saves_the_state(event, tmp_path):
    with Server("--tempo", 20, "--state", tmp_path, program=(sys.executable, "-c", CONSOLE_EVENT)) as server:
        server.osc.send("density", 0.25)
        server.osc.expect("param", "density")
        until(lambda: server.osc.listen(0.05) or server.osc.sounding())
        server.stdin.write(b"%d" % event)
        server.stdin.flush()
        assert server.wait(10) == 0
        server.osc.listen(0.05)
    assert not server.osc.sounding() and Store(tmp_path).load().settings == {"density": 0.25}


@pytest.mark.parametrize("flag", ["--osc-port", "--web-port"])
def test_a_busy_port_is_named(shared, flag):
    port = shared.osc.to if flag == "--osc-port" else shared.url.split(":")[2].strip("/")
    with Process(RIPIENO, "serve", "--osc-port", 0, "--web-port", 0, flag, port) as second:
        assert (
            second.wait(20) == 1
            and second.said
            == f"ripieno: port {port} is in use, perhaps by another Ripieno: choose another with {flag}\n"
        )


@linux
def test_a_console_that_nobody_reads_stops_neither_the_music_nor_the_log_file(tmp_path):
    (tmp_path / "a.toml").write_text('log = "log"')
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    with pytest.raises(BlockingIOError):
        while True:
            theirs.send(bytes(4096))
    theirs.setblocking(True)
    with ours, theirs:
        server = Server("--tempo", 240, "--config", tmp_path / "a.toml", stderr=theirs, stdout=subprocess.DEVNULL)
        try:
            for _ in range(4):
                server.osc.expect("beat")
            assert "Stage page" in (tmp_path / "log").read_text()
        finally:
            server.terminate()
        assert server.wait(10) == 0


def test_a_recording_has_both_sides_and_survives_a_kill(tmp_path):
    def notes(name):
        files = list(tmp_path.glob("*.mid"))
        return [
            m for f in files for t in mido.MidiFile(f).tracks if t.name == name for m in t if m.type.startswith("note")
        ]

    with Server("--record", tmp_path) as server:
        server.osc.expect("note")
        server.osc.send("note", 97, 77)
        until(lambda: notes("player"), 5)
        server.kill()
    assert [(m.type, m.note) for m in notes("player")] == [("note_on", 97), ("note_off", 97)] and notes("bass")


def test_chords_as_people_type_them(osc):
    for name, notes in (("F♯7(b9)", {6, 10, 4}), ("A♭Δ7", {8, 0, 7})):
        osc.send("chord", name)
        until(lambda notes=notes: osc.read(0.01) is not None and {p % 12 for p in osc.sounding().values()} >= notes)
    osc.send("chord", "NC")
    osc.send("chord", "Cx")
    assert "'Cx' is not a chord" in str(osc.expect("error")) and len(osc.of("error")) == 1
