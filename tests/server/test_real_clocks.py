"""MIDI through a real JACK server, and Link against a real peer. Phase is measured in benchmarks/clocks.py."""

import json
import sys
import time

import pytest
from midi_devices import JackDevice
from peers import ROOT, Process, Server, namespace, until
from rigs import TUNE, keys_down, playing


def test_a_melody_through_jack_gets_three_voices_back_and_sigterm_ends_them(jack_env):
    with JackDevice("Keys", plays=True) as keys, JackDevice("Synth") as synth:
        with Server("--mode", "accompany", midi=True) as server:
            server.osc.expect("beat")
            keys.connect("Ripieno in:Ripieno")
            synth.connect("Ripieno out:Ripieno")
            start = time.perf_counter()
            for event in playing(TUNE[:8], beat=0.3)[:-1]:
                server.osc.listen(start + event.time - time.perf_counter())
                keys.send(0x90, event.pitch, event.velocity)
            until(lambda: len(keys_down(synth.heard)) == 3)
        until(lambda: synth.heard[-1][1] == 120)
    assert {m[0] for m in synth.heard if m[0] >> 4 == 9} == {0x91, 0x92, 0x93} and not keys_down(synth.heard)
    assert server.returncode == 0


def test_it_follows_the_clock_of_a_port_that_appears_later_and_sends_its_own(jack_env):
    with Server("--clock", "midi", "--midi-in", "master", "--midi-out", "drums", "--midi-clock-out") as server:
        server.says("waiting for an input")
        with JackDevice("Drums") as drums, JackDevice("Master", plays=True) as master:
            server.says("(?s)(?=.*input: 'Master)(?=.*output: 'Drums)")
            master.send(0xFA)
            start = time.perf_counter()
            for n in range(24 * 6 + 6):
                server.osc.listen(start + n / 60 - time.perf_counter())
                master.send(0xF8)
            master.send(0xFC)
            until(lambda: b"\xfc" in drums.heard)
        until(lambda: server.health()["outputs"]["midi in master"] == "waiting")
    beats = server.osc.of("beat")
    assert [beat[1:3] for beat in beats] == [(1, 1), (1, 2), (1, 3), (1, 4), (2, 1), (2, 2), (2, 3)]
    assert beats[-1][3] == pytest.approx(150, rel=0.1)
    assert drums.heard.count(b"\xfa") == 1 and 24 * 6 <= drums.heard.count(b"\xf8") <= 24 * 7


def test_link_takes_a_peers_tempo_and_bar_lines():
    with namespace() as inside, Process(*inside, sys.executable, ROOT / "tests" / "link_peer.py", 8) as peer:
        beats = json.loads(peer.says(r"(?m)^\[.*\]$", 40)[0])
    for number, tempo, phase in beats:
        assert tempo == pytest.approx(171, abs=0.01) and round(phase) % 4 + 1 == number
