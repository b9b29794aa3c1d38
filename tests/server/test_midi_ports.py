"""The installed command, as MIDI devices come, go and fail. Windows is a stand-in; JACK is real."""

import contextlib
import threading

import numpy as np
import psutil
import pytest
from hymn import accompanied, misplacement, perform
from midi_devices import JackDevice, Winmm, WinmmDevice, left_sounding, struck
from peers import RIPIENO, Process, Server, jack, until
from rigs import TUNE, tune

from ripieno.server.midi.system import find_port


@pytest.fixture
def winmm(tmp_path):
    return Winmm(tmp_path)


def state(server, port):
    return server.health()["outputs"].get(port)


def plays_on(server, synth):
    before = len(struck(synth.heard))
    until(lambda: len(struck(synth.heard)) > before + 3)
    return server.poll() is None


def test_a_port_is_never_just_the_first_one():
    ports = ["Through 14:0", "Keys II 20:0", "Keys 24:0", "Port 10"]
    names = ("keys", "Keys 20:0", "II", "Organ", "", "Port 1", "port")
    assert [find_port(name, ports) for name in names] == [ports[2], ports[2], ports[1], None, None, None, ports[3]]
    assert find_port("keys\N{NO-BREAK SPACE}ii", ports) == ports[1]


def test_windows_indexes_never_choose_the_cable_or_interrupt_it(winmm):
    wavetable, first, second = map(WinmmDevice, ("Wavetable", "loopMIDI Port", "loopMIDI Port 1"))
    winmm.plug(wavetable, first)  # RtMidi lists the first cable as "loopMIDI Port 1"
    with Server("--midi-out", "loopMIDI Port 1", "--tempo", 240, midi=True, env=winmm.env) as server:
        server.osc.expect("beat")
        assert state(server, "midi out loopMIDI Port 1") == "waiting"
        winmm.plug(wavetable, first, second)
        assert plays_on(server, second)
        winmm.plug(first, second)
        assert plays_on(server, second) and plays_on(server, second)
        assert (first.openings, second.openings) == (0, 1) and server.said.count("make one with loopMIDI") == 1


def test_a_port_that_is_held_is_named_once_and_opened_when_it_is_free(winmm):
    synth = WinmmDevice("Synth")
    synth.fault = "held"
    winmm.plug(synth)
    with Server("--midi-out", "synth", "--tempo", 240, env=winmm.env) as server:
        server.says("close any program that holds it")
        server.osc.expect("beat")
        synth.fault = None
        winmm.plug(synth)
        assert plays_on(server, synth) and server.said.count("holds it") == 1


def test_a_crash_on_closing_an_unplugged_keyboard_releases_its_key_and_it_comes_back(winmm):
    keys, synth = WinmmDevice("Keys"), WinmmDevice("Synth")
    winmm.plug(keys, synth)
    flags = ("--midi-in", "Keys", "--midi-out", "Synth", "--mode", "accompany", "--tempo", 240)
    with Server(*flags, env=winmm.env) as server:
        server.osc.expect("beat")
        keys.send(0x90, 72, 80)
        until(lambda: len(left_sounding(synth.heard)) == 3)
        winmm.plug(synth)
        assert server.osc.expect("phrase")[1] == 1  # it has closed the piece
        winmm.plug(synth, keys)
        until(lambda: keys.openings == 2 and state(server, "midi in Keys") == "ok")
        keys.send(0x90, 74, 80)
        assert plays_on(server, synth) and synth.openings == 1


@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_a_fault_in_one_output_touches_no_other_and_leaves_no_note_on(winmm, fault):
    bad, good = WinmmDevice("Bad"), WinmmDevice("Good")
    winmm.plug(bad, good)
    with Server("--midi-out", "Bad", "--midi-out", "Good", "--tempo", 240, env=winmm.env) as server:
        assert plays_on(server, bad)
        bad.fault = fault
        winmm.plug(bad, good)
        assert plays_on(server, good) and plays_on(server, good)
        server.says("midi out Bad.*started again")
        bad.fault = None
        winmm.plug(bad, good)
        assert plays_on(server, bad)
        server.osc.send("stop")
        until(lambda: not left_sounding(bad.heard) and not left_sounding(good.heard))
        assert good.openings == 1


def test_a_killed_server_leaves_no_note_and_no_process(winmm):
    winmm.plug(synth := WinmmDevice("Synth"))
    with Server("--midi-out", "Synth", "--tempo", 20, env=winmm.env) as server:
        until(lambda: len(left_sounding(synth.heard)) == 4)
        (port,) = [p for p in psutil.Process(server.pid).children(True) if "midi.process" in " ".join(p.cmdline())]
        port.parent().kill()
        until(lambda: not left_sounding(synth.heard))
        with contextlib.suppress(psutil.NoSuchProcess):  # it may go between the two questions
            until(lambda: not port.is_running() or port.status() == psutil.STATUS_ZOMBIE)


def test_jack_can_start_late_go_and_come_back():
    with contextlib.ExitStack() as stack:
        with jack() as env:
            pass
        server = stack.enter_context(Server("--tempo", 240, midi=True, env=env))
        server.says("no MIDI system")
        # Each port has its own process, and only the first to fail says so.
        until(lambda: state(server, "midi in (virtual)") == state(server, "midi out (virtual)") == "no MIDI system")
        with jack():
            until(lambda: state(server, "midi in (virtual)") == state(server, "midi out (virtual)") == "ok")
        server.says("JACK server has gone")
        with jack():
            server.says("(?s)has gone.*MIDI output")
            server.osc.listen(0.1)
            server.osc.expect("beat")
            assert state(server, "midi out (virtual)") == "ok"
            stack.close()
    assert server.returncode == 0


def test_replugs_under_aftertouch_however_quick_leave_it_playing_with_no_stuck_note(jack_env):
    with (
        JackDevice("Keys", plays=True, aftertouch=500) as keys,
        JackDevice("Synth") as synth,
        Server("--midi-in", "Keys", "--midi-out", "Synth", "--tempo", 240) as server,
    ):
        for n in range(12):
            until(lambda: keys.connected and synth.connected)
            keys.send(0x90, 72 + n % 3, 80)
            server.osc.expect("beat")
            device = keys if n % 3 == 2 else synth
            device.unplug()
            server.osc.listen(0.3 * (n % 2))
            device.plug()
        assert plays_on(server, synth) and server.health()["faults"] == 0, server.said
        server.osc.send("stop")
        until(lambda: not left_sounding(synth.heard))
    assert server.returncode == 0


def test_doctor_plays_a_synth_and_shows_a_busy_keyboard(jack_env):
    flags = ("--osc-port", 0, "--web-port", 0, "--midi-in", "organ", "--midi-in", "keys", "--listen", 0.2)
    with (
        JackDevice("Keys", plays=True, aftertouch=500),
        JackDevice("Synth") as synth,
        Process(RIPIENO, "doctor", *flags) as doctor,
    ):
        assert doctor.wait(20) == 1 and "no MIDI input has 'organ'" in doctor.said
        assert "Keys:midi: aftertouch" in doctor.said and "'Synth:midi'" in doctor.said
    assert [m[1] for m in struck(synth.heard)] == [60, 64, 67] and not left_sounding(synth.heard)


def test_it_says_why_a_midi_clock_leaves_it_silent_and_start_joins_the_clock(winmm):
    winmm.plug(master := WinmmDevice("Master"))

    def tick_until(condition):
        return until(lambda: master.send(0xF8) or server.osc.listen(0.001) or condition())

    with Server("--clock", "midi", "--midi-in", "Master", env=winmm.env) as server:
        server.says("Silent: waiting for MIDI clock")
        assert "waiting for MIDI clock" in state(server, "clock") and "MIDI clock" in server.osc.expect("error")[0]
        tick_until(lambda: "but no Start" in server.said)
        assert not server.osc.of("note")
        server.osc.send("start")
        tick_until(lambda: server.osc.of("note") and state(server, "clock") is None)


def test_a_hymn_is_accompanied_through_a_trill_and_a_replug_and_saved_on_its_bars(winmm):
    score = tune(shift=-5, start=3, notes=[(72, 1), *TUNE, *TUNE[:7]])
    keys, synth, again = map(WinmmDevice, ("Keys", "Synth", "Synth"))
    winmm.plug(keys, synth)

    def replug():
        winmm.plug(keys)
        threading.Timer(0.4, winmm.plug, (again, keys)).start()

    with Server("--midi-in", "Keys", "--midi-out", "Synth", "--mode", "accompany", env=winmm.env) as server:
        until(lambda: keys.openings and synth.openings)
        midi = perform(server, score, 90, keys.send, replug)
        server.osc.send("stop")
        until(lambda: struck(again.heard) and not left_sounding(synth.heard + again.heard))
    assert [(each.numerator, each.denominator) for each in midi.time_signatures] == [(4, 4)]
    assert max(misplacement(midi, score)) < 0.25 and accompanied(midi, score) > 0.9
    assert np.median([each.qpm for each in midi.tempos]) == pytest.approx(90, abs=4)
    assert midi.key_signatures[0].key == 1


def test_a_stop_that_comes_while_the_ports_are_opening_stands(winmm):
    with Server(midi=True, env=winmm.env) as server:
        server.osc.send("stop")
        server.osc.expect("running", 0)
        assert not server.health()["running"]
