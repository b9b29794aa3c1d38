from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import Take, playing

from ripieno.agent import ACTIONS, PARAMETERS, Do, Harmony, LetGo, Pedal, Played, Set
from ripieno.agent.listening.replies import FLAM
from ripieno.music import Chord, Key
from ripieno.music.theory.chords import IS_CHORD, mask_of

STEADY = [(pitch, 1) for pitch in (72, 74, 76, 72, 77, 76, 74, 72, 71, 72, 74, 67)]


def is_chord(take, time, *played):
    return IS_CHORD[mask_of([*played, *take.sounding(time).values()])]


def attack_times(take, start=0.0):
    return sorted({n.time for n in take.struck(start)})


@pytest.mark.parametrize("clock", ["follow", "internal"])
def test_the_chord_goes_out_with_the_note_early_or_late(clock):
    events = playing(STEADY, 3)
    for event, off in zip(events[::2], [0, 0.02, -0.03, 0.02, -0.04, 0.01, 0, -0.02, 0.03, 0, -0.02, 0.02]):
        event.time += off
    take = Take(events, 11, mode="accompany", clock=clock, tempo=100)
    assert {e.time for e in events[::2]} <= set(attack_times(take))
    assert min(np.diff(attack_times(take))) >= FLAM - 1e-9
    assert {n.voice for n in take.struck()} == {1, 2, 3}
    assert np.mean([is_chord(take, e.time, e.pitch) for e in events[::2]]) > 0.8
    if clock == "internal":
        np.testing.assert_allclose(np.diff([b.time for b in take.beats()]), 0.6)


@pytest.mark.parametrize("late", [0.08, 0.1, 0.13])
def test_a_note_after_the_chord_has_gone_makes_no_flam(late):
    for seed in range(4):
        events = playing(STEADY, 3)
        events[14].time += late
        take = Take(events, 11, mode="accompany", clock="internal", tempo=100, seed=seed)
        assert min(np.diff(attack_times(take))) >= FLAM - 1e-9


def test_voices_move_under_a_held_note_then_cadence_then_carry_on_alone():
    take = Take(playing([*STEADY, (72, 14)], 1), 34)
    held_from, let_go = 1 + 12 * 0.6, 1 + 26 * 0.6
    assert len(attack_times(take, held_from + 1)) > len(attack_times(take, let_go)) + 2
    end = next(time for time, _, final in take.said("phrase") if final)
    assert let_go < end < let_go + 7 and take.sounding(end)[3] % 12 == 0
    assert not any(n.voice == 0 for n in take.struck(1.1, end)) and any(n.voice == 0 for n in take.struck(end))
    assert take.beats(end)[0].tempo == pytest.approx(100, abs=4)
    assert not Take(playing(STEADY, 1), 30, mode="accompany").sounding()


def test_solo_ignores_the_player():
    assert Take(playing(start=1), 12, mode="solo") == Take([], 12, mode="solo")


def test_notes_with_no_pulse_each_get_a_fitting_chord():
    rng = np.random.default_rng(0)
    times, pitches = np.cumsum(rng.uniform(0.45, 2.2, 60)), rng.choice([60, 62, 64, 65, 67, 69, 71, 72], 60)
    events = [Played(t + d, int(p), v) for t, p in zip(times, pitches) for d, v in ((0, 80), (0.3, 0))]
    take = Take(events, times[-1] + 1, mode="accompany")
    assert np.mean([is_chord(take, t + FLAM, p) for t, p in zip(times, pitches)]) >= 0.95


@pytest.mark.parametrize("shift", range(-6, 6))
def test_it_finds_the_key_and_follows_a_jump_of_a_tritone(shift):
    take = Take([*playing(start=1, shift=shift), *playing(start=1 + 16 * 0.6, shift=shift + 6)], 21, mode="accompany")

    def key_at(time):
        return [name for at, name in take.said("key") if at <= time][-1]

    assert (key_at(1 + 15 * 0.6), key_at(1 + 24.5 * 0.6)) == (str(Key(shift % 12)), str(Key((shift + 6) % 12)))


def test_it_follows_an_accelerando_and_the_players_loudness():
    times = np.cumsum(np.linspace(0.8, 0.55, 24))
    events = [Played(t, STEADY[n % 12][0], 40 if n < 12 else 115) for n, t in enumerate(times)]
    take = Take(events, times[-1] + 0.1, mode="accompany")
    assert all(min(abs(b.time - t) for b in take.beats()) < 0.05 for t in times[2:])
    assert take.beats()[-1].tempo == pytest.approx(60 / 0.55, rel=0.06)
    assert max(n.velocity for n in take.struck(0, times[11])) + 30 < min(n.velocity for n in take.struck(times[20]))


def test_a_count_in_gives_tempo_and_bar_position():
    taps = [Do(1 + 0.4 * n, "tap") for n in range(5)]
    take = Take([*taps, *playing(STEADY, 3, 0.4)], 7, mode="accompany", metre="3/4")
    assert [b.beat for b in take.beats(2.99)][:7] == [3, 1, 2, 3, 1, 2, 3]
    assert take.beats(2.99)[0].tempo == pytest.approx(150)


def test_long_notes_show_where_the_bar_line_is():
    waltz = [(67, 1), *[(72, 2), (74, 1), (76, 2), (74, 1)] * 4]
    take = Take(playing(waltz, 1.3, 0.5), 13, mode="accompany", metre="3/4")
    assert all(round((b.time - 1.8) / 0.5) % 3 + 1 == b.beat for b in take.beats(6, 13))


def test_the_left_hand_gives_chords():
    left = [Played(2.4, p, 70) for p in (44, 48, 51)]
    take = Take([*playing([(72, 1), (75, 1), (72, 1), (68, 1)], 3), *left], 5.4, mode="accompany", split=60)
    assert all(
        Chord.of(take.sounding(3 + FLAM + 0.6 * n).values()).mask & ~Chord.parse("Ab").mask == 0 for n in range(4)
    )


def test_two_players_each_take_a_voice():
    bass = [(48, 1), (43, 1), (48, 1), (45, 1), (41, 1), (48, 1), (43, 1), (45, 1)]
    take = Take([*playing(STEADY[:8], 1), *playing(bass, 1.015, voice=3)], 6, mode="accompany")
    assert {n.voice for n in take.struck(1.2)} == {1, 2}
    assert min(np.diff(attack_times(take))) >= FLAM - 1e-9
    assert sum(is_chord(take, 1.13 + 0.6 * n, STEADY[n][0], bass[n][0]) for n in range(8)) >= 7


def tapped(times, pitches, length=0.06):
    return [Played(t + d, int(p), v) for t, p in zip(times, pitches) for d, v in ((0, 80), (length, 0))]


def tempos(take, start=0.0, end=1e9):
    return [beat.tempo for beat in take.beats(start, end)]


@pytest.mark.parametrize("gap", [0.075, 0.1, 0.125, 0.16])
@pytest.mark.parametrize("figure", [[74, 76], [67, 79], list(range(60, 84))], ids=["trill", "tremolo", "run"])
def test_an_ornament_leaves_the_tempo_and_the_beats_where_they_were(gap, figure):
    quick = np.arange(9, 10.95, gap)
    events = [*playing(STEADY[:8], 1, 1), *tapped(quick, figure * 20), *playing(STEADY[:4], 11, 1)]
    take = Take(events, 14.5, mode="accompany")
    assert tempos(take, 8.5) == pytest.approx([60] * 6, abs=2)
    assert [beat.time for beat in take.beats(8.5)] == pytest.approx(range(9, 15), abs=0.07)


def test_a_trill_is_one_note_and_the_note_that_it_ends_on_is_harmonised():
    quick = np.arange(5, 6.95, 0.1)
    events = [*playing(STEADY[:4], 1, 1), *tapped(quick[:-1], [72, 73] * 10), Played(quick[-1], 73, 80)]
    take = Take(events, 16, mode="accompany")
    assert len(attack_times(take, 5.3)) - len(attack_times(take, 6.9)) <= 4
    assert is_chord(take, 6.2, 72) and np.mean([is_chord(take, beat.time + 0.1, 73) for beat in take.beats(7.5)]) > 0.7


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("gaps", [(0.03, 0.25), (0.02, 0.15)])
def test_bashing_does_not_move_the_tempo(gaps, seed):
    rng = np.random.default_rng(seed)
    times = 1 + np.cumsum(rng.uniform(*gaps, 200))
    take = Take(tapped(times[times < 11], rng.integers(40, 96, 200)), 16)
    assert set(np.round(tempos(take))) == {80}


def test_a_reel_is_still_followed():
    reel = [(pitch, 0.25) for pitch in (74, 76, 78, 81, 78, 76, 74, 71, 69, 71, 74, 78, 76, 74, 71, 69)]
    found = tempos(Take(playing(reel * 4, 1, 60 / 112), 9, mode="accompany"), 5)
    assert np.allclose(found, 112, atol=3) or np.allclose(found, 224, atol=6)  # as semiquavers, or as quavers


def test_a_players_tempo_lasts_for_one_piece_after_them():
    take = Take(playing(STEADY, 1), 150)
    _, piece, *_ = (time for time, _, final in take.said("phrase") if final)
    assert np.allclose(tempos(take, 8, piece), 100, atol=3) and set(np.round(tempos(take, piece + 0.01))) == {80}
    waiting = Take(playing(STEADY, 1), 30, mode="accompany")
    assert tempos(waiting, 16)[0] == pytest.approx(100, abs=3) and tempos(waiting)[-1] == pytest.approx(80)


@pytest.mark.parametrize("events", [[Set(9, "clock", "internal")], [Do(9, "stop"), Do(9.1, "start")]])
def test_leaving_the_players_clock_goes_back_to_the_tempo_at_once(events):
    assert set(np.round(tempos(Take([*playing(STEADY, 1), *events], 14), 9.1))) == {80}


@cache
def end_of_the_first_piece():
    return next(time for time, _, final in Take([], 60, tempo=120).said("phrase") if final)


@pytest.mark.parametrize("change", [("tempo", 20), ("tempo", 240), ("pause", 90), ("pause", 30)])
def test_a_pause_is_in_seconds_whatever_changes_during_it(change):
    end = end_of_the_first_piece()
    settings = {"tempo": 120, "pause": 60}
    changed = settings | dict([change])
    bar = 240 / changed["tempo"]
    take = Take([Set(end + 2, *change)], end + changed["pause"] + bar + 1, **settings)
    assert -0.5 < take.struck(end + 0.01)[0].time - end - changed["pause"] < bar + 0.5


def left_hand(down, up):
    return [Played(time, pitch, velocity) for time, velocity in ((down, 70), (up, 0)) for pitch in (44, 48, 51)]


@pytest.mark.parametrize("melody", [[], playing([(72, 1), (75, 1)], 3)])
def test_a_left_hand_chord_holds_while_it_is_down_and_then_lets_the_music_go_on(melody):
    take = Take([*left_hand(2.4, 14), *melody], 45, split=60)
    assert {name.partition("/")[0] for time, name in take.said("chord") if 4 < time < 14} <= {"Ab", "G#"}
    assert len({name.partition("/")[0] for time, name in take.said("chord") if time > 19}) > 4


def test_a_chord_sent_by_name_outlasts_a_player_with_or_without_a_split():
    for split in (0, 60):
        take = Take([Harmony(0.5, Chord.parse("F")), *playing(STEADY[:2], 1)], 25, split=split)
        assert {name.partition("/")[0] for time, name in take.said("chord") if time > 3} <= {"F"}
        on_beats = [pitch for beat in take.beats(15) for pitch in take.sounding(beat.time + 0.05).values()]
        assert {pitch % 12 for pitch in on_beats} == {5, 9, 0}


def test_a_drone_is_played_over_for_minutes_but_a_lost_release_does_not_hold_it_for_ever():
    take = Take([Played(1, 72, 80)], 630, tempo=40)
    assert all(len(attack_times(take, minute)) > len(attack_times(take, minute + 60)) + 9 for minute in (20, 300, 540))
    assert min(note.time for note in take.struck(2) if note.voice == 0) > 600


def test_when_a_tune_over_a_drone_stops_the_drone_is_harmonised():
    take = Take([Played(1, 67, 80), *playing([(72, 1), (74, 1), (73, 1)], 2)], 20, mode="accompany")
    assert np.mean([is_chord(take, beat.time + 0.15, 67) for beat in take.beats(7, 19)]) > 0.8


moments = st.floats(0, 12)
happenings = st.one_of(
    st.builds(
        Played, moments, st.integers(0, 127), st.sampled_from([0, 1, 90]), st.sampled_from([None, None, 0, 1, 2, 3])
    ),
    st.builds(Pedal, moments, st.booleans()),
    st.builds(LetGo, moments),
    st.builds(Harmony, moments, st.sampled_from([None, Chord.parse("F#m7/A"), Chord.of([60]), Chord.of([0, 1, 2])])),
    st.builds(Do, moments, st.sampled_from(list(ACTIONS))),
    st.builds(
        lambda time, p, at: Set(time, p.name, p.scaled(at)),
        moments,
        st.sampled_from(
            [*PARAMETERS.values(), *[PARAMETERS[n] for n in ("mode", "clock", "metre", "novelty", "texture")] * 4]
        ),
        st.floats(0, 1),
    ),
)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(happenings, min_size=10, max_size=60), st.sampled_from(["ensemble", "ensemble", "BS-AT"]))
def test_whatever_happens_notes_pair_up_and_stop_ends_them(events, network):
    take = Take([*events, Do(16, "stop")], 17, network=network)
    assert not take.sounding()
    assert all(0 <= n.pitch <= 127 and 1 <= n.velocity <= 127 for n in take.struck())
