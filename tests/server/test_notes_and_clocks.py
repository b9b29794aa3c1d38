"""Faults that users of MIDI tools meet on stage, on a virtual clock."""

import logging

import numpy as np
import pytest
from rigs import Rig, keys_down

from ripieno.agent import Beat
from ripieno.server.midi.receiver import MidiIn, MidiSource
from ripieno.server.midi.sender import MidiOut, MidiTarget
from ripieno.server.output import Output


class Beats(Output):
    def __init__(self, rig, offset=0.0):
        super().__init__("beats", offset)
        self.rig, self.heard = rig, []
        rig.conductor.add(self)

    def beat(self, time, beat):
        self.heard.append((self.rig.time, beat.bar, beat.beat, beat.tempo))


class Page(Output):
    """Keeps the players' notes, as the page and the recorder are told them."""

    def __init__(self, rig):
        super().__init__("page")
        self.played = []
        rig.conductor.add(self)

    def announce(self, topic, values):
        self.played += [values[:2]] * (topic == "played")


def keys(rig):
    keyboard = rig.agent.stages.listener.keyboard
    return [pitch for _, pitch in keyboard.held], [pitch for _, pitch in keyboard.sustained]


def break_the_agent(rig):
    band = rig.agent.stages.chorale.band
    band.propose = lambda *_: delattr(band, "propose") or 1 / 0  # once
    rig.agent.stages.rethink()
    rig.run(0.2)


@pytest.mark.parametrize(
    "way_out", [lambda r: r.do("stop"), lambda r: r.do("panic"), lambda r: r.conductor.close(), break_the_agent]
)
def test_every_way_out_lifts_the_pedal_ends_each_note_then_clears(way_out):
    rig = Rig()
    assert [m[1:] for m in rig.sent if m[1] == 0xB0] == [
        (0xB0, 64, 0),
        (0xB0, 123, 0),
        (0xB0, 120, 0),
    ]  # at start-up too
    rig.run(0.05)
    assert len(rig.sounding()) == 4
    before = len(rig.sent)
    way_out(rig)
    assert [m[2] if m[1] == 0xB0 else "off" for m in rig.sent[before:] if m[1] & 15 == 0][:4] == [64, "off", 123, 120]
    assert not rig.sounding()


def test_it_plays_on_after_a_fault_in_a_step_an_output_or_a_chore():
    rig, bad = Rig(), Output("bad")
    bad.note = lambda *_: 1 / 0
    rig.conductor.add(bad)
    rig.conductor.every(1, lambda: 1 / 0)
    break_the_agent(rig)
    rig.run(5)
    assert rig.struck(4) and rig.conductor.counts["faults"] > 2 and bad.state.startswith("failed")


@pytest.mark.parametrize("change", [("transpose", 5), ("bass_channel", 9), ("mode", "accompany"), ("volume", 0)])
def test_a_change_during_a_note_releases_what_was_sent(change):
    rig = Rig()
    rig.run(0.1)
    sent, at = rig.sounding(), len(rig.sent)
    rig.do(*change)
    rig.run(4)
    assert sent <= {(m[1] & 15, m[2]) for m in rig.sent[at:] if m[1] >> 4 == 8}
    rig.do("stop")
    assert not rig.sounding()


def test_voices_in_unison_on_one_channel_do_not_cut_each_other_short():
    sent, settings = [], {"soprano_channel": 1, "alto_channel": 1}
    output = MidiOut(MidiTarget("a"), settings, sent.append)
    for time, voice, velocity, sounds in [(0, 0, 80, True), (1, 1, 80, True), (2, 0, 0, True), (3, 1, 0, False)]:
        output.note(time, voice, 60, velocity)
        assert bool(keys_down(sent)) == sounds
    rig = Rig(alto_channel=1, tenor_channel=1, bass_channel=1)
    rig.run(60)
    rig.do("stop")
    assert not rig.sounding()  # which also checks that a pitch is always released before it is struck again


@pytest.mark.parametrize("release", ["903C00", "803C00", "803C40", "B07B00"])
def test_each_kind_of_release_lets_go_and_none_is_a_panic(release):
    rig = Rig(mode="accompany")
    rig.midi("903C40", then=0.1)
    assert keys(rig) == ([60], [])
    rig.midi(release, then=0.01)
    assert keys(rig) == ([], []) and len(rig.sounding()) == 3


def test_the_pedal_is_down_from_64_and_keeps_sustained_keys_apart():
    rig = Rig(mode="accompany")
    rig.midi("B04014", "903C40", "803C00", then=0.1)
    assert keys(rig) == ([], [])
    rig.midi("B04046", "903C40", "803C00", "B0407F", "903E40", "803E00", "903C40", then=0.1)
    assert keys(rig) == ([60], [62])
    rig.midi("B0403C", "B04003")
    assert keys(rig) == ([60], [])


def test_legato_rolls_and_clusters_give_one_melody_note_and_few_chords():
    rig = Rig(mode="accompany")

    def melody():
        return rig.agent.stages.listener.parts[0].pitch

    rig.midi("904C40", "904840", "804C00", then=0.4)
    assert melody() == 72
    rig.midi("903C40", "904040", "904F40", "904340", then=0.015)
    assert melody() == 79
    rig.run(0.5)
    start = rig.time
    rig.midi(*(f"90{pitch:02X}7F" for pitch in range(128)), then=0.001)
    rig.midi("900040", then=0.3)
    assert 55 <= melody() <= 84 and len(rig.struck(start)) <= 15
    assert all(36 <= m[2] <= 74 for m in rig.struck())


def test_active_sensing_is_neither_playing_nor_logged(caplog):
    rig = Rig(mode="accompany")
    with caplog.at_level(logging.DEBUG):
        rig.midi(*["FE"] * 20, then=0.3)
    assert not rig.struck() and not caplog.records and not rig.controls.heard


def test_output_wired_to_input_is_noticed_once_and_changes_nothing(caplog):
    looped, plain, done = Rig(), Rig(), 0
    for _ in range(1000):
        looped.run(0.02)
        for message in looped.sent[done : (done := len(looped.sent))]:
            looped.input.hear(looped.time, bytes(message[1:]))
    plain.run(looped.time)
    assert looped.sent == plain.sent and len(caplog.records) == 1 and "loop" in caplog.text


@pytest.mark.parametrize("chords", [False, True])
def test_with_no_loop_every_note_is_heard_even_at_the_ensembles_own_velocity(chords, caplog):
    rig, rng = Rig(mode="accompany", dynamics=1), np.random.default_rng(0)
    page, played = Page(rig), []
    for pitch in rng.choice([60, 62, 64, 65, 67, 69], 300).tolist():
        pitches = [pitch]
        rig.midi(f"90{pitch:02X}7F", then=0.004)
        if chords:  # the worst that an organist can do is to double every voice
            pitches += {sounding for _, sounding in rig.sounding()} - {pitch}
            rig.midi(*(f"90{other:02X}7F" for other in pitches[1:]), then=0.002)
        rig.run(0.2)
        rig.midi(*(f"80{each:02X}00" for each in pitches))
        played += pitches
    assert [pitch for pitch, velocity in page.played if velocity] == played and not caplog.records


def test_a_note_that_only_looks_like_an_echo_is_heard_and_so_is_its_release():
    rig = Rig()
    page = Page(rig)
    rig.run(0.05)
    _, _, pitch, velocity = rig.struck()[0]
    rig.midi(f"90{pitch:02X}{velocity:02X}", then=0.01)
    _, _, other, softer = next(m for m in rig.struck() if m[2] != pitch)
    rig.midi(f"90{other:02X}{softer:02X}", f"80{other:02X}00")
    assert page.played == [(pitch, velocity), (other, softer), (other, 0)]


def test_a_loop_of_one_voice_is_broken_and_a_player_on_that_input_is_still_heard(caplog):
    rig, done = Rig(), 0
    page = Page(rig)
    for _ in range(2000):
        rig.run(0.01)
        for message in rig.sent[done : (done := len(rig.sent))]:
            if message[1] & 15 == 3:
                rig.input.hear(rig.time, bytes(message[1:]))
    assert len(caplog.records) == 1 and sum(velocity > 0 for _, velocity in page.played) <= 4
    rig.midi("904F50")
    assert page.played[-1] == (79, 80)


def clocks(rig, count, period=1 / 48, jitter=0.0):
    start, rng = rig.time, np.random.default_rng(0)
    for n in range(count):
        rig.run(start + n * period + rng.uniform(-jitter, jitter) * bool(n) - rig.time)
        rig.midi("F8", then=1e-9)
    rig.run(start + count * period - rig.time - 1e-6)
    return start


def test_midi_clock_starts_on_the_first_clock_after_start_smooths_and_times_out():
    rig = Rig(clock="midi")
    beats = Beats(rig)
    clocks(rig, 50)
    assert not beats.heard and not rig.struck()
    rig.midi("FA")
    start = clocks(rig, 24 * 32, jitter=0.002)
    times, _, numbers, tempos = np.array(beats.heard[:32]).T
    assert numbers.tolist() == [1, 2, 3, 4] * 8 and rig.struck()
    np.testing.assert_allclose(times, start + np.arange(32) / 2, atol=0.001)
    np.testing.assert_allclose(tempos, 120, atol=0.3)
    rig.run(3)
    assert not rig.sounding() and len(beats.heard) <= 33
    start = clocks(rig, 24 * 8, period=1 / 36)
    assert rig.struck(start) and beats.heard[-1][3] == pytest.approx(90, abs=0.2)


def test_start_joins_a_clock_that_is_already_running():
    rig = Rig(clock="midi")
    beats = Beats(rig)
    clocks(rig, 50)
    rig.do("start")
    start = clocks(rig, 24 * 4)
    assert [(round(time - start, 3), beat) for time, _, beat, _ in beats.heard][:4] == [
        (n / 2, n + 1) for n in range(4)
    ]
    rig.do("stop")
    clocks(rig, 24)
    rig.do("start")  # it has kept count, so the bar lines stay where they were
    clocks(rig, 24 * 2)
    assert all(round((time - start) * 2) % 4 + 1 == beat for time, _, beat, _ in beats.heard) and len(beats.heard) > 5


def test_only_one_inputs_clock_is_followed():
    rig = Rig(clock="midi")
    beats, other = Beats(rig), MidiIn(rig.controls, rig.mapper, MidiSource("drum machine"))
    rig.midi("FA")
    for n in range(24 * 8):
        rig.midi("F8", then=1 / 96)
        other.hear(rig.time, b"\xf8" if n != 50 else b"\xfa")
        rig.run(1 / 96)
    np.testing.assert_allclose(np.diff([beat[0] for beat in beats.heard]), [0.5] * 8, atol=0.001)


def test_song_position_and_continue():
    rig = Rig(clock="midi")
    beats = Beats(rig)
    rig.midi("FA")
    clocks(rig, 24 * 7)
    rig.midi("FC")
    assert not rig.sounding()
    clocks(rig, 30)
    rig.midi("F21000", "FB")
    start = clocks(rig, 48)
    assert [(round(t - start, 3), bar, beat) for t, bar, beat, _ in beats.heard if t >= start][:2] == [
        (0, 2, 1),
        (0.5, 2, 2),
    ]


def test_clock_out_sends_24_to_the_crotchet_between_start_and_stop():
    rig = Rig(MidiTarget("synth", clock=True), tempo=100)
    beats = Beats(rig)
    rig.run(3.1)
    rig.do("tempo", 140)
    rig.run(3)
    rig.do("stop")
    system = [m for m in rig.sent if m[1] >= 0xF0]
    ticks = [m[0] for m in system if m[1] == 0xF8]
    np.testing.assert_allclose(ticks[::24], [b[0] for b in beats.heard])
    opening = [(0xFA,)] if beats.heard[0][2] == 1 else [(0xF2, 4 * (beats.heard[0][2] - 1), 0), (0xFB,)]
    assert [m[1:] for m in system if m[1] != 0xF8] == [*opening, (0xFC,)]


def test_osc_ticks_give_one_beat_each():
    rig = Rig(clock="osc")
    beats, ticks = Beats(rig), []
    for gap in [0.5] * 6 + [0.3, 0.9, 0.5, 5.0]:
        ticks.append(rig.time)
        rig.do("tick")
        rig.run(gap)
    np.testing.assert_allclose([b[0] for b in beats.heard], ticks, atol=1e-6)
    assert rig.struck() and not rig.sounding()


def test_each_output_has_its_own_offset():
    rig = Rig()
    plain, early, late = Beats(rig), Beats(rig, -0.08), Beats(rig, 0.03)
    rig.run(5)
    for other, offset in ((early, -0.08), (late, 0.03)):
        np.testing.assert_allclose([b[0] - a[0] for a, b in zip(plain.heard, other.heard)][1:], offset)


def test_a_minute_of_sleep_brings_no_burst_and_the_wall_clock_is_not_used(monkeypatch):
    rig, twin = Rig(), Rig()
    twin.run(3)
    monkeypatch.setattr("time.time", lambda: 3600.0 * len(rig.sent))
    rig.run(3)
    assert rig.sent == twin.sent
    beats = Beats(rig)
    rig.time += 60
    rig.run(3)
    assert len(rig.struck(63)) < 40 and min(np.diff([b[0] for b in beats.heard])) > 0.7


def test_a_timer_that_wakes_early_sends_nothing():
    rig = Rig()
    rig.run(0.001)
    due = rig.conductor.exact_due()
    for rig.time in (due - 0.0156, due - 0.001, due - 1e-6):
        rig.conductor.tick()
    assert not rig.struck()
    rig.run(1e-5)
    assert rig.struck()


def test_a_controller_can_be_learnt():
    rig = Rig()
    rig.do("learn", "density")
    rig.midi("B0157F")
    assert rig.agent.settings["density"] == 1
    rig.midi("B01500", "B01640")
    assert rig.agent.settings["density"] == 0 and rig.mapper.learnt == {21: "density"}


def test_a_dated_release_never_precedes_its_note():
    output, dated = Output("bundles", ahead=0.05), []
    output.beat = lambda time, beat: dated.append(time)
    for time in (1.04, 1.0):
        output.put(Beat(time, 1, 1, 80))
        output.flush(1.0)
    assert dated == [1.04, 1.04]


@pytest.mark.parametrize(
    ("lose", "wait"), [(lambda r: r.input.gone(), 1), (lambda r: r.do("panic"), 1), (lambda r: None, 601)]
)
def test_the_page_and_the_recorder_hear_the_end_of_a_key_that_was_never_released(lose, wait):
    rig, page, told = Rig(mode="solo", tempo=20), Output("page"), []
    page.announce = lambda topic, values: topic == "played" and told.append(values[:2])
    rig.conductor.add(page)
    rig.midi("907F40")
    lose(rig)
    rig.run(wait)
    assert told == [(127, 64), (127, 0)]
