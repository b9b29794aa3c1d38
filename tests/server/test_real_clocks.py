"""MIDI through a real JACK server, and Link against a real peer. Phase is measured in benchmarks/clocks.py."""

import contextlib
import json
import sys
import time

import pytest
from peers import RIPIENO, ROOT, Process, Server, jack, namespace, until
from rigs import TUNE, keys_down, playing

from ripieno.server.midi_system import MidiSystem, find_port


def test_jack_can_go_and_come_back():  # first, since it cannot share a JACK server with the others
    with contextlib.ExitStack() as stack:
        with jack() as env:
            server = stack.enter_context(Server("--tempo", 240, midi=True, env=env))
            server.says("MIDI output")
        server.says("JACK server has gone")
        with jack():
            server.says("(?s)has gone.*MIDI output")
            server.osc.listen(0.1)
            server.osc.expect("beat")
            assert server.health()["outputs"]["midi out (virtual)"] == "ok"
            stack.close()
    assert server.returncode == 0


@pytest.fixture
def system(jack_env):
    system = MidiSystem("Peer")
    yield system
    system.close()


def port_of(system, inputs):
    return until(lambda: find_port("Ripieno", [p for p in system.ports(inputs) if p.endswith(":Ripieno")]))


def test_a_melody_through_jack_gets_three_voices_back_and_sigterm_ends_them(system):
    heard = []
    with Server("--mode", "accompany", midi=True) as server:
        listening, keyboard = (system.open(port_of(system, True), heard.append), system.open(port_of(system, False)))
        start = time.perf_counter()
        for event in playing(TUNE[:8], beat=0.3)[:-1]:
            server.osc.listen(start + event.time - time.perf_counter())
            keyboard.send((0x90, event.pitch, event.velocity))
        until(lambda: len(keys_down(heard)) == 3)
    until(lambda: heard[-1][1] == 120)
    listening.close()
    keyboard.close()
    keyboard.send((0x90, 60, 1))  # RtMidi itself would crash here
    assert {m[0] for m in heard if m[0] >> 4 == 9} == {0x91, 0x92, 0x93} and not keys_down(heard)
    assert server.returncode == 0


def test_it_follows_the_clock_of_a_port_that_appears_later_and_sends_its_own(system):
    heard = []
    flags = ("--clock", "midi", "--midi-in", "peer out", "--midi-out", "peer in", "--midi-clock-out")
    with Server(*flags, midi=True) as server:
        server.says("waiting for an input")
        master, listening = system.open(None), system.open(None, heard.append)
        server.says("(?s)(?=.*input: 'Peer)(?=.*output: 'Peer)")
        master.send((0xFA,))
        start = time.perf_counter()
        for n in range(24 * 6 + 6):
            server.osc.listen(start + n / 60 - time.perf_counter())
            master.send((0xF8,))
        master.send((0xFC,))
        until(lambda: b"\xfc" in heard)
        master.close()
        until(lambda: server.health()["outputs"]["midi in peer out"] == "waiting")
    listening.close()
    beats = server.osc.of("beat")
    assert [beat[1:3] for beat in beats] == [(1, 1), (1, 2), (1, 3), (1, 4), (2, 1), (2, 2), (2, 3)]
    assert beats[-1][3] == pytest.approx(150, rel=0.1)
    assert heard.count(b"\xfa") == 1 and 24 * 6 <= heard.count(b"\xf8") <= 24 * 7


def test_doctor_finds_and_plays_a_port(system):
    heard = []
    synth = system.open(None, heard.append)
    with Process(RIPIENO, "doctor", "--osc-port", 0, "--web-port", 0, "--midi-in", "organ", "--listen", 0) as doctor:
        assert doctor.wait(20) == 1 and "no MIDI input has 'organ'" in doctor.said and "Peer in" in doctor.said
    synth.close()
    assert [m[1] for m in heard if m[0] == 0x90] == [60, 64, 67] and not keys_down(heard)


def test_link_takes_a_peers_tempo_and_bar_lines():
    with namespace() as inside, Process(*inside, sys.executable, ROOT / "tests" / "link_peer.py", 8) as peer:
        beats = json.loads(peer.says(r"(?m)^\[.*\]$", 40)[0])
    for number, tempo, phase in beats:
        assert tempo == pytest.approx(171, abs=0.01) and round(phase) % 4 + 1 == number
